package catalog

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"ccvfs/backends"
	"ccvfs/backends/glob"
	"ccvfs/batch"
	"ccvfs/settings"
	"ccvfs/tables"
)

// Table is the files behind one name, each pinned to one version. Its columns
// start as a guess, from a sample of its first file, and are refined by Verify.
type Table struct {
	Listing
	Settings settings.Settings

	members []*member
	// paths has a row for each member and a vector for each PerFile column.
	paths       func() *batch.Batch
	pathColumns []Column
	folders     []folderColumn
	portion     Portion

	mu      sync.Mutex
	columns []Column       // those of the files come first, in the places that their Readers know
	schema  *tables.Schema // of the files that have been sampled
	own     int            // how many columns that has
	places  map[string]int // of columns, by their names in lower case
	// trusted is the first schema with which a scan has begun before all its files were sampled.
	trusted *tables.Schema
	// outgrown says that such a scan could not begin, as its leaders changed the columns.
	outgrown bool
	// gained says that a scan has found columns that its plan's * lacks. Until Verify, the plan's other scans fail too.
	gained bool
}

// Column is a column of a table.
type Column struct {
	batch.Column
	// Hidden columns can be selected by name, but are left out of * and of listings.
	Hidden bool
	// PerFile columns come from a file's path, so a filter on them can skip files.
	PerFile bool
}

// Table finds a table by any of its names, as its files are now. One statement
// keeps the result through all its plans and scans.
func (s *Schema) Table(ctx context.Context, name string) (*Table, error) {
	t, err := s.pin(ctx, name)
	if err != nil {
		return nil, err
	}
	if t.members[0].source.cluster() != nil {
		return t, t.sampleTopic(ctx)
	}
	// A filter may yet skip a file that cannot be read, so any of the first few will do.
	const tries = 64
	firstErr := t.sample(ctx, t.members[:1])
	err = firstErr
	for i := 1; i < min(len(t.members), tries) && (err != nil || t.schema.Blank); i++ {
		err = t.sample(ctx, t.members[i:i+1])
	}
	if err != nil && firstErr != nil {
		return nil, firstErr
	}
	return t, nil
}

// pin finds a table's files without opening any.
func (s *Schema) pin(ctx context.Context, name string) (*Table, error) {
	ref, err := s.resolve(ctx, name)
	if err != nil {
		return nil, err
	}
	t := &Table{Listing: ref.listing(), portion: s.view.portionOf(ref)}
	entries, overrides := t.portion.entries(), t.portion.over(s.view.overridesOf(ref))
	if entries == nil {
		if entries, err = s.view.filesOf(ctx, ref); err != nil {
			return nil, err
		}
	}
	layers := newLayers(ref, overrides)
	if t.Settings, err = layers.ofTable(ctx); err != nil {
		return nil, err
	}
	t.Size = 0
	for _, entry := range entries {
		under, err := layers.ofFile(ctx, entry)
		switch {
		case err != nil:
		case ref.source.cluster() != nil:
			err = t.addTopic(ctx, ref.source, entry, under.Settings)
		default:
			t.members, t.Size = append(t.members, ref.source.member(entry, under)), t.Size+entry.Size
		}
		if err != nil {
			return nil, err
		}
	}
	t.portion.confine(t.members)
	t.readPaths()
	return t, nil
}

func (v *View) filesOf(ctx context.Context, ref reference) ([]backends.Entry, error) {
	if ref.file != nil {
		return []backends.Entry{*ref.file}, nil
	}
	if ref.mapping != nil && len(ref.mapping.files) > 0 {
		entries := make([]backends.Entry, len(ref.mapping.files))
		return entries, each(len(entries), openAtOnce, func(i int) (err error) {
			entries[i], err = ref.source.Stat(ctx, ref.mapping.files[i])
			return err
		})
	}
	entries, err := glob.Files(ctx, ref.source, ref.path, func(entry backends.Entry) bool { return !v.sees(ref.source, entry) })
	if err == nil && len(entries) == 0 {
		err = fmt.Errorf("%w: no file matches %s", ErrNoTable, ref.fullPath())
	}
	return entries, err
}

// each calls f for every index below count, many at once, and returns the error of the lowest that fails.
func each(count, atOnce int, f func(i int) error) error {
	var workers sync.WaitGroup
	var claimed atomic.Int64
	errs := make([]error, count)
	for range min(count, atOnce) {
		workers.Go(func() {
			for i := int(claimed.Add(1)) - 1; i < count; i = int(claimed.Add(1)) - 1 {
				if errs[i] = f(i); errs[i] != nil {
					claimed.Add(int64(count))
				}
			}
		})
	}
	workers.Wait()
	if i := slices.IndexFunc(errs, func(err error) bool { return err != nil }); i >= 0 {
		return errs[i]
	}
	return nil
}

// atOnce is how many of the table's files are worked on together.
func (t *Table) atOnce(ctx context.Context) int {
	if t.members[0].source.Remote {
		return openAtOnce
	}
	return batch.Workers(ctx)
}

// sample adds the members' columns to the table's.
func (t *Table) sample(ctx context.Context, members []*member) error {
	return t.sampleWith(ctx, members, func(err error) error { return err })
}

// sampleWith goes on for as long as judge makes nothing of a member's error.
func (t *Table) sampleWith(ctx context.Context, members []*member, judge func(error) error) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	members = slices.DeleteFunc(slices.Clone(members), func(m *member) bool { return m.pieces != nil })
	if len(members) == 0 {
		return nil
	}
	var held atomic.Int64
	err := each(len(members), t.atOnce(ctx), func(i int) error {
		m := members[i]
		err := m.sample(ctx)
		if m.small() && held.Add(m.entry.Size) > m.source.mostHeld() {
			m.release()
		}
		return cmp.Or(judge(err), ctx.Err())
	})
	t.unify()
	return err
}

// unify works out the columns from what the sampled files know now.
func (t *Table) unify() {
	pieces := piecesOf(t.members)
	files := make([]*tables.File, len(pieces))
	for i, p := range pieces {
		files[i] = p.file
	}
	schema := t.schemaOf(files)
	for i, p := range pieces {
		p.reader = schema.Readers[i]
	}
	var names tables.Names
	for _, column := range schema.Columns {
		names.Reserve(column.Name)
	}
	for _, column := range t.pathColumns {
		names.Add(column.Name)
	}
	t.columns, t.schema, t.own = nil, &schema, len(schema.Columns)
	for _, column := range schema.Columns {
		hidden := column.Name == tables.OpColumn && slices.ContainsFunc(files, (*tables.File).HasChanges)
		t.columns = append(t.columns, Column{Name: names.Add(column.Name), Type: column.Type, Hidden: hidden})
	}
	t.columns = append(t.columns, t.pathColumns...)
	t.places = make(map[string]int, len(t.columns))
	for place, column := range t.columns {
		t.places[strings.ToLower(column.Name)] = place
	}
}

func piecesOf(members []*member) []*piece {
	pieces := make([]*piece, 0, len(members))
	for _, m := range members {
		pieces = append(pieces, m.pieces...)
	}
	return pieces
}

// Columns lists the columns as far as they are known.
func (t *Table) Columns() []Column {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.columns
}

// find is the place of a column, or -1.
func (t *Table) find(name string) int {
	if place, ok := t.places[strings.ToLower(name)]; ok {
		return place
	}
	return -1
}

// Rows estimates the number of rows.
func (t *Table) Rows() int64 {
	t.mu.Lock()
	defer t.mu.Unlock()
	var rows, size int64
	for _, m := range t.members {
		for _, p := range m.pieces {
			rows += p.file.Outline().Rows
		}
		if m.pieces != nil {
			size += m.entry.Size
		}
	}
	if size == 0 {
		return rows
	}
	return int64(float64(rows) * float64(t.Size) / float64(size))
}

// Files lists the files, pinned.
func (t *Table) Files() []backends.Entry {
	entries := make([]backends.Entry, len(t.members))
	for i, m := range t.members {
		entries[i] = m.entry
	}
	return entries
}
