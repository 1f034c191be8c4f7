package catalog

import (
	"context"
	"slices"

	"ccvfs/backends"
	"ccvfs/batch"
	"ccvfs/settings"
	"ccvfs/tables"
)

// Portion is all that another process needs to read some files of a table
// just as this one would, without listing or opening the others. It holds no secret.
type Portion struct {
	// Table is the Listing's Path.
	Table   string
	Reading []settings.Pair
	// Files is empty for the whole table, which is then listed and typed as usual.
	Files   []portionFile  `json:",omitempty"`
	Columns []batch.Column `json:",omitempty"`
	Folders []folderColumn `json:",omitempty"`
	// Rulings are the different ways in which the files supply the Columns.
	Rulings [][]tables.Ruling `json:",omitempty"`
}

type portionFile struct {
	backends.Entry
	// Pieces has, for each piece of the file, a place in Rulings.
	Pieces []int
	Slice  tables.Slice `json:",omitzero"`
}

// IsTopic reports whether the table is one of messages, which no Portion describes.
func (t *Table) IsTopic() bool { return t.members[0].source.cluster() != nil }

// Whole is the portion that has every file.
func (t *Table) Whole() Portion {
	return Portion{Table: t.Path, Reading: t.Settings.Given(settings.Reading)}
}

// Portion takes the files from first up to end, once a scan has been verified.
// It leaves out those that the scan skips unopened, and reports whether any are left.
func (t *Table) Portion(first, end int) (Portion, bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	portion := t.Whole()
	portion.Columns, portion.Folders = t.schema.Columns, t.folders
	for _, m := range t.members[first:end] {
		if m.pieces == nil {
			continue
		}
		file := portionFile{Entry: m.opened}
		for _, p := range m.pieces {
			rulings := p.reader.Rulings()
			place := slices.IndexFunc(portion.Rulings, func(known []tables.Ruling) bool { return slices.Equal(known, rulings) })
			if place < 0 {
				place, portion.Rulings = len(portion.Rulings), append(portion.Rulings, rulings)
			}
			file.Pieces = append(file.Pieces, place)
		}
		portion.Files = append(portion.Files, file)
	}
	return portion, len(portion.Files) > 0
}

// Seams finds where one of the files can be cut into slices of about so many bytes, once a scan has been verified.
func (t *Table) Seams(ctx context.Context, file int, distance int64) (seams []tables.Seam, err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if pieces := t.members[file].pieces; len(pieces) == 1 {
		err = t.eachPiece(ctx, pieces, func(p *piece, in tables.Input) error {
			seams, err = p.file.Seams(ctx, in, distance)
			return err
		})
	}
	return seams, err
}

// Sliced narrows a portion to a slice of its first file.
func (p Portion) Sliced(slice tables.Slice) Portion {
	p.Files = slices.Clone(p.Files)
	p.Files[0].Slice = slice
	return p
}

// confine keeps a file to its slice. What is learnt of one is not cached, since it need not hold for the whole.
func (p Portion) confine(members []*member) {
	for i, file := range p.Files {
		if file.Slice != (tables.Slice{}) {
			members[i].slice, members[i].settled = &file.Slice, false
		}
	}
}

// Confine makes each portion stand for its table. Call it before the view is used.
func (v *View) Confine(portions []Portion) { v.portions = portions }

// portionOf is the zero Portion for a table that is not confined.
func (v *View) portionOf(ref reference) Portion {
	for _, portion := range v.portions {
		if portion.Table == ref.fullPath() {
			return portion
		}
	}
	return Portion{}
}

// over puts the portion's settings in the place of any overrides of the same keys.
func (p Portion) over(overrides []settings.Pair) []settings.Pair {
	return append(slices.DeleteFunc(slices.Clone(overrides), func(old settings.Pair) bool {
		return slices.ContainsFunc(p.Reading, func(pair settings.Pair) bool { return pair.Key == old.Key })
	}), p.Reading...)
}

func (p Portion) entries() (entries []backends.Entry) {
	for _, file := range p.Files {
		entries = append(entries, file.Entry)
	}
	return entries
}

// schemaOf gives the sampled files their columns.
func (t *Table) schemaOf(files []*tables.File) tables.Schema {
	if len(t.portion.Files) == 0 {
		return tables.Unify(files)
	}
	var rulings [][]tables.Ruling
	for i, m := range t.members {
		for piece := range m.pieces {
			rulings = append(rulings, t.portion.Rulings[t.portion.Files[i].Pieces[piece]])
		}
	}
	return tables.Impose(t.portion.Columns, files, rulings)
}
