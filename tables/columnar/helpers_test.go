package columnar_test

import (
	"bytes"
	"context"
	"fmt"
	"path"
	"strings"
	"sync/atomic"

	"ccvfs/backends"
	"ccvfs/batch"
	"ccvfs/settings"
	"ccvfs/tables"
	"ccvfs/tables/json"
	"ccvfs/tables/orc"
	"ccvfs/tables/parquet"
	"ccvfs/tables/tablestest"
)

type format interface {
	tables.Format
	tables.Writer
}

var formats = map[string]format{".parquet": parquet.Format{}, ".orc": orc.Format{}}

type fataler interface {
	Helper()
	Fatal(...any)
}

func check(t fataler, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// memoryFile counts what is read of it.
type memoryFile struct {
	name         string
	data         []byte
	settings     settings.Settings
	reads, bytes atomic.Int64
}

func newFile(name string, data []byte) *memoryFile {
	return &memoryFile{name: name, data: data, settings: settings.Default()}
}

type countedFile struct {
	backends.File
	counts *memoryFile
}

func (f countedFile) ReadAt(p []byte, offset int64) (int, error) {
	f.counts.reads.Add(1)
	f.counts.bytes.Add(int64(len(p)))
	return f.File.ReadAt(p, offset)
}

func (f *memoryFile) input() tables.Input {
	in := tablestest.Input(f.name, f.data)
	in.File, in.Settings = countedFile{in.File, f}, f.settings
	return in
}

func (f *memoryFile) write(columns []batch.Column, batches ...*batch.Batch) error {
	var out bytes.Buffer
	err := formats[path.Ext(f.name)].Write(context.Background(), tables.Output{To: &out, Columns: columns, Rows: batch.Of(batches...), Settings: f.settings})
	f.data = out.Bytes()
	return err
}

func (f *memoryFile) open(ctx context.Context) (tables.Layout, error) {
	layout, err := formats[path.Ext(f.name)].Open(ctx, f.input())
	if discoverer, ok := layout.(tables.Discoverer); ok {
		return discoverer.Discover(ctx, f.input())
	}
	return layout, err
}

// content is a file's columns, each row as a JSON array, and the rows that are faults.
type content struct {
	columns      []batch.Column
	rows, faults []string
}

func (f *memoryFile) read(ctx context.Context, bounds ...batch.Bound) (c content, err error) {
	layout, err := f.open(ctx)
	if err != nil {
		return c, err
	}
	var fields []int
	for i, field := range layout.Outline().Fields {
		fields, c.columns = append(fields, i), append(c.columns, field.Column)
	}
	stream, err := layout.Scan(ctx, f.input(), fields, bounds)
	if err != nil {
		return c, err
	}
	err = batch.InOrder(ctx, stream, func(b *batch.Batch) error {
		for i, col := range b.Cols {
			if col.Type != c.columns[i].Type || col.Len() != b.Rows {
				panic(fmt.Sprintf("%d of %s in %d rows of %s", col.Len(), col.Type, b.Rows, c.columns[i].Type))
			}
		}
		c.rows = append(c.rows, rowsOf(b)...)
		for _, fault := range b.Origin.Unread() {
			c.faults = append(c.faults, fmt.Sprintf("%d %s: %s", fault.Line, fault.Column, fault.Reason))
		}
		return nil
	})
	return c, err
}

func rowsOf(batches ...*batch.Batch) (rows []string) {
	for _, b := range batches {
		for row := range b.Rows {
			text := []byte{'['}
			for _, col := range b.Cols {
				text = append(json.AppendValue(text, col, row), ',')
			}
			rows = append(rows, strings.TrimSuffix(string(text), ",")+"]")
		}
	}
	return rows
}

// single is a table of one column, named v.
func single(v *batch.Vector) ([]batch.Column, *batch.Batch) {
	return []batch.Column{{Name: "v", Type: v.Type}}, &batch.Batch{Rows: v.Len(), Cols: []*batch.Vector{v}}
}
