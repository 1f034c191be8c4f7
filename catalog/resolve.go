package catalog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"ccvfs/backends"
	"ccvfs/backends/glob"
	"ccvfs/settings"
	"ccvfs/tables"
	"ccvfs/tables/codec"
	"ccvfs/tables/formats"
)

// Listing is a table as a listing shows it.
type Listing struct {
	Name    string // as listed
	Path    string // full path, glob or path#sheet
	Size    int64
	ModTime time.Time
}

// reference is what a table's name stands for.
type reference struct {
	name   string // as listed
	source *Source
	// path is that of a file, or a glob when file is nil.
	path   string
	file   *backends.Entry
	member string // a sheet, or an entry of a zip
	// mapping is set for a table that dbsJson has named.
	mapping *mapping
}

func (r reference) fullPath() string { return withMember(r.source.fullPath(r.path), r.member) }

func withMember(name, member string) string {
	if member == "" {
		return name
	}
	return name + "#" + member
}

// identity is the same for every name of one table.
func (r reference) identity() string {
	if r.mapping != nil {
		return r.source.Name + "\x00" + r.mapping.dir + "\x00" + r.mapping.name
	}
	return r.source.Name + "\x00" + r.fullPath()
}

func (r reference) listing() Listing {
	listing := Listing{Name: r.name, Path: r.fullPath()}
	if r.file != nil {
		listing.Size, listing.ModTime = r.file.Size, r.file.ModTime
	}
	return listing
}

// Tables lists the folder's tables. It opens no file, except workbooks for their sheets.
func (s *Schema) Tables(ctx context.Context) ([]Listing, error) {
	if !s.view.reads(s.Source, s.Dir) {
		return s.streamListings(), nil
	}
	folder, err := s.browse(ctx)
	if err != nil {
		return nil, err
	}
	refs, _ := s.references(ctx, folder, upTo(len(folder.files)))
	for _, m := range s.mapped() {
		refs = append(refs, reference{name: m.name, source: s.Source, path: m.table})
	}
	listings := make([]Listing, len(refs))
	for i, ref := range refs {
		listings[i] = ref.listing()
	}
	listings = append(listings, s.streamListings()...)
	slices.SortFunc(listings, func(a, b Listing) int { return strings.Compare(a.Name, b.Name) })
	return listings, ctx.Err()
}

// mapped lists the tables that dbsJson has named in this folder.
func (s *Schema) mapped() []*mapping {
	var mappings []*mapping
	for i := range s.Source.mappings {
		if m := &s.Source.mappings[i]; m.name != "" && m.dir == s.Dir {
			mappings = append(mappings, m)
		}
	}
	return mappings
}

// references names the files at the given places, and their sheets. A workbook that cannot be read shows no sheets.
func (s *Schema) references(ctx context.Context, folder *folder, places []int) ([]reference, []named) {
	var refs []reference
	var things []named
	for _, i := range places {
		refs = append(refs, reference{source: s.Source, path: folder.files[i].Path, file: &folder.files[i]})
		things = append(things, folder.names[i])
	}
	sheets := make([][]tables.Sheet, len(refs))
	var group errgroup.Group
	group.SetLimit(openAtOnce)
	for i, ref := range refs {
		if _, ok := formats.For(ref.path, formatted(s.Source.Settings, *ref.file)).Format.(tables.Workbook); ok {
			group.Go(func() error { sheets[i], _ = s.Source.sheetsOf(ctx, *ref.file); return nil })
		}
	}
	_ = group.Wait() // none fails
	for i, book := range sheets {
		for _, sheet := range book {
			ref := refs[i]
			ref.member = sheet.Name
			refs = append(refs, ref)
			things = append(things, named{plainName(things[i].plain + "_" + sheet.Name), withMember(ref.path, sheet.Name)})
		}
	}
	var reserved []string
	for _, m := range s.mapped() {
		reserved = append(reserved, m.name)
	}
	for i, name := range listedNames(things, reserved...) {
		refs[i].name = name
	}
	return refs, things
}

func (s *Source) sheetsOf(ctx context.Context, entry backends.Entry) ([]tables.Sheet, error) {
	key := s.versionKey(entry)
	if sheets, ok := s.catalog.sheets.Get(key); ok {
		return sheets, nil
	}
	file := s.member(entry, s.Settings)
	var sheets []tables.Sheet
	err := file.use(ctx, "", func(in tables.Input, format tables.Format) (err error) {
		if workbook, ok := format.(tables.Workbook); ok {
			sheets, err = workbook.Sheets(ctx, in)
		}
		return err
	})
	if err == nil && file.settled {
		s.catalog.sheets.Put(key, sheets, int64(len(key)+64*len(sheets)))
	}
	return sheets, err
}

// resolve tries a name as one given in dbsJson, as a path, and as a listed name.
func (s *Schema) resolve(ctx context.Context, name string) (reference, error) {
	if stream := s.view.Stream(s.Name, name); stream != nil {
		return stream.reference(), nil
	}
	for _, m := range s.mapped() {
		if strings.EqualFold(m.name, name) && s.view.reads(s.Source, s.Dir) {
			if m.files != nil {
				return reference{name: m.name, source: s.Source, path: m.table, mapping: m}, nil
			}
			ref, err := s.view.resolvePath(ctx, s.Source, m.table)
			ref.name, ref.mapping = m.name, m
			return ref, err
		}
	}
	sources := append([]*Source{s.Source}, s.view.catalog.sources...)
	ref, err := reference{}, ErrNoTable
	if !path.IsAbs(name) && !strings.Contains(name, "://") {
		ref, err = s.view.resolveIn(ctx, s.Source, s.Dir, name)
	}
	for i := 0; i < len(sources) && errors.Is(err, ErrNoTable); i++ {
		if inside, ok := sources[i].within(name); ok && strings.Contains(name, "/") {
			ref, err = s.view.resolvePath(ctx, sources[i], inside)
		}
	}
	if first, inside, ok := strings.Cut(name, "/"); ok && first != "" && errors.Is(err, ErrNoTable) {
		if source := s.view.catalog.source(first); source != nil {
			ref, err = s.view.resolvePath(ctx, source, inside)
		}
	}
	if !errors.Is(err, ErrNoTable) {
		return ref, err
	}
	if strings.Contains(name, "/") || !s.view.reads(s.Source, s.Dir) {
		return ref, fmt.Errorf("%w %s", ErrNoTable, name)
	}
	if ref, err = s.resolveListed(ctx, name, recent); errors.Is(err, ErrNoTable) && s.Source.Remote {
		return s.resolveListed(ctx, name, current)
	}
	return ref, err
}

func (v *View) resolvePath(ctx context.Context, source *Source, name string) (reference, error) {
	return v.resolveIn(ctx, source, ".", name)
}

// resolveIn takes a literal file over file#sheet, and both over a glob. Nothing in dir is a wildcard.
func (v *View) resolveIn(ctx context.Context, source *Source, dir, written string) (reference, error) {
	name := path.Join(dir, written)
	if !fs.ValidPath(name) {
		return reference{}, ErrNoTable
	}
	for end := len(name); end > 0; end = strings.LastIndexByte(name[:end], '#') {
		ref := reference{source: source, path: name[:end], member: name[min(end+1, len(name)):]}
		if !v.sees(source, backends.Entry{Path: ref.path, Dir: true}) || !v.reads(source, ref.path) {
			continue
		}
		entry, err := source.Stat(ctx, ref.path)
		if err == nil && !entry.Dir && source.offers(entry) {
			ref.file, ref.name = &entry, named{plainName(path.Base(name)), name}.listed(false)
			return ref, nil
		}
		if err != nil && !isMissing(err) {
			return ref, fmt.Errorf("%s: %w", source.fullPath(ref.path), err)
		}
	}
	ref := reference{name: name, source: source}
	if hash := strings.LastIndexByte(written, '#'); hash > 0 && !glob.IsPattern(written[hash:]) && hasMembers(written[:hash], source.Settings) {
		written, ref.member = written[:hash], written[hash+1:]
	}
	if ref.path = path.Join(glob.Escape(dir), written); !glob.IsPattern(written) {
		return ref, fmt.Errorf("%w %s", ErrNoTable, source.fullPath(name))
	}
	return ref, nil
}

// formatted fills in the format that a store has told.
func formatted(s settings.Settings, entry backends.Entry) settings.Settings {
	s.Format = cmp.Or(s.Format, entry.Format)
	return s
}

func hasMembers(name string, s settings.Settings) bool {
	choice := formats.For(name, s)
	_, isWorkbook := choice.Format.(tables.Workbook)
	return isWorkbook || choice.Codec == codec.Zip
}

// resolveListed takes a listed name, a file's name in another case, or else its stem.
func (s *Schema) resolveListed(ctx context.Context, name string, age freshness) (reference, error) {
	folder, err := s.Source.folder(ctx, s.Dir, age)
	if err != nil {
		return reference{}, err
	}
	plain := plainName(name)
	refs, things := s.references(ctx, folder, folder.fileIndex.leadingTo(plain))
	for _, matches := range []func(reference, named) bool{
		func(_ reference, thing named) bool {
			return thing.answersTo(name) || strings.EqualFold(path.Base(thing.path), name)
		},
		func(ref reference, _ named) bool {
			return ref.member == "" && strings.EqualFold(plainStem(ref.path), plain)
		},
	} {
		var found []named
		var ref reference
		for i, thing := range things {
			if matches(refs[i], thing) {
				found, ref = append(found, thing), refs[i]
			}
		}
		if len(found) > 1 {
			return ref, clashError(name, found)
		}
		if len(found) == 1 {
			now, err := s.Source.Stat(ctx, ref.path) // the listing may be older than the file
			if ref.file = &now; isMissing(err) {
				break
			}
			return ref, err
		}
	}
	return reference{}, fmt.Errorf("%w %s", ErrNoTable, name)
}
