package catalog

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"ccvfs/backends"
	"ccvfs/batch"
	"ccvfs/settings"
	"ccvfs/tables"
)

// fixture is a catalog over a scratch folder called data.
type fixture struct {
	*testing.T
	dir     string
	catalog *Catalog
	view    *View
	opens   atomic.Int64
}

type countingStore struct {
	backends.Store
	opens *atomic.Int64
}

func (s countingStore) Open(ctx context.Context, entry backends.Entry) (backends.File, error) {
	s.opens.Add(1)
	return s.Store.Open(ctx, entry)
}

func newFixture(t *testing.T, files map[string]string, options ...string) *fixture {
	f := &fixture{T: t, dir: filepath.Join(t.TempDir(), "data")}
	for name, content := range files {
		f.write(name, content)
	}
	var pairs []settings.Pair
	for _, option := range options {
		key, value, _ := strings.Cut(option, "=")
		pairs = append(pairs, settings.Pair{Key: key, Value: value})
	}
	s, err := settings.Default().With(pairs...)
	f.must(err)
	f.catalog, err = New(Config{Sources: []SourceConfig{{Location: f.dir, Settings: s}}, CacheBytes: 64 << 20})
	f.must(err)
	t.Cleanup(func() { f.must(f.catalog.Close()) })
	source := f.catalog.sources[0]
	source.Store = countingStore{source.Store, &f.opens}
	f.view = f.catalog.View("*")
	return f
}

func (f *fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

// write gives every version of a file the same old time, as rsync -t might.
func (f *fixture) write(name, content string) {
	name, old := filepath.Join(f.dir, name), time.Unix(1_700_000_000, 1)
	f.must(os.MkdirAll(filepath.Dir(name), 0o755))
	f.must(os.WriteFile(name, []byte(content), 0o644))
	f.must(os.Chtimes(name, old, old))
}

func (f *fixture) table(schema, name string) (*Table, error) {
	s, err := f.view.Schema(f.Context(), schema)
	if err != nil {
		return nil, err
	}
	return s.Table(f.Context(), name)
}

func visible(t *Table) Scan {
	var scan Scan
	for _, column := range t.Columns() {
		if !column.Hidden {
			scan.Columns = append(scan.Columns, column.Column)
		}
	}
	return scan
}

// rows does what a statement does: it scans, and plans again after a wrong guess.
func rows(ctx context.Context, t *Table, adjust func(*Scan)) ([]string, error) {
	for {
		scan := visible(t)
		if adjust != nil {
			adjust(&scan)
		}
		var lines []string
		stream, err := t.Scan(ctx, scan)
		if err == nil {
			err = batch.InOrder(ctx, stream, func(b *batch.Batch) error {
				for row := range b.Rows {
					var line []byte
					for _, column := range b.Cols {
						if line = append(line, '|'); column.Nulls.Has(row) {
							line = append(line, "∅"...)
						} else {
							line = column.AppendText(line, row)
						}
					}
					lines = append(lines, string(line[1:]))
				}
				return nil
			})
		}
		if !errors.Is(err, tables.ErrGuess) {
			return lines, err
		}
		if _, err := t.Verify(ctx, scan); err != nil {
			return nil, err
		}
	}
}

// read is a table's distinct rows in order of appearance, or the error.
func (f *fixture) read(schema, name string) string {
	t, err := f.table(schema, name)
	var lines []string
	if err == nil {
		lines, err = rows(f.Context(), t, nil)
	}
	if err != nil {
		return "error: " + strings.ReplaceAll(err.Error(), f.dir, "data")
	}
	return strings.Join(slices.Compact(lines), " ")
}

func (f *fixture) expect(schema, name, want string) {
	f.Helper()
	got := f.read(schema, name)
	if problem, isError := strings.CutPrefix(want, "error: "); got != want && (!isError || !strings.HasPrefix(got, "error: ") || !strings.Contains(got, problem)) {
		f.Errorf("%s.%s: got %.300s, want %s", schema, name, got, want)
	}
}
