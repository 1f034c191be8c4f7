// Package tablestest reads and writes files in memory as a statement would.
// Only tests import it. It may import tables and the packages below it.
package tablestest

import (
	"bytes"
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"

	"ccvfs/backends"
	"ccvfs/batch"
	"ccvfs/settings"
	"ccvfs/tables"
	"ccvfs/tables/codec"
)

type file struct{ *bytes.Reader }

func (file) Close() error            { return nil }
func (file) Check() (bool, error)    { return false, nil }
func (f file) Entry() backends.Entry { return backends.Entry{Size: f.Size()} }

// Settings applies pairs such as "header=false" to the defaults, and panics at a wrong one.
func Settings(pairs ...string) settings.Settings {
	layer := make([]settings.Pair, len(pairs))
	for i, pair := range pairs {
		layer[i].Key, layer[i].Value, _ = strings.Cut(pair, "=")
	}
	s, err := settings.Default().With(layer...)
	if err != nil {
		panic(err)
	}
	return s
}

// Input is a file in memory. Its name may end in #member.
func Input(name string, data []byte, pairs ...string) tables.Input {
	in := tables.Input{File: file{bytes.NewReader(data)}, Settings: Settings(pairs...)}
	name, in.Member, _ = strings.Cut(name, "#")
	in.Codec, in.Name = codec.For(name, in.Settings.Compress)
	return in
}

// Table is all that a statement learns from a file.
type Table struct {
	Columns []batch.Column
	// Rows has each row's values, joined by |.
	Rows     []string
	Lines    []int64
	Faults   []batch.Fault
	Warnings []string
}

// String has a line for the columns and their types, and one for each row.
func (t Table) String() string {
	columns := make([]string, len(t.Columns))
	for i, column := range t.Columns {
		columns[i] = column.Name + " " + column.Type.String()
	}
	return strings.Join(append([]string{strings.Join(columns, "|")}, t.Rows...), "\n")
}

// Read verifies every column, and then reads every row.
func Read(ctx context.Context, format tables.Format, in tables.Input) (table Table, err error) {
	opened, err := tables.Open(ctx, format, in)
	if err != nil {
		return table, err
	}
	for range 10 {
		schema := tables.Unify([]*tables.File{opened})
		reader, all := schema.Readers[0], tables.AllFields(len(schema.Columns))
		if reader.Verified(all) {
			table.Columns, table.Warnings = schema.Columns, reader.Warnings(all)
			err = table.scan(ctx, reader, in, all)
			return table, err
		}
		if err := reader.Verify(ctx, in, all); err != nil {
			return table, err
		}
	}
	return table, tables.ErrGuess
}

func (t *Table) scan(ctx context.Context, reader *tables.Reader, in tables.Input, columns []int) error {
	var mu sync.Mutex
	ctx = tables.WithWarnings(ctx, func(message string) {
		mu.Lock()
		defer mu.Unlock()
		t.Warnings = append(t.Warnings, message)
	})
	reject := func(_ context.Context, fault batch.Fault) error {
		mu.Lock()
		defer mu.Unlock()
		t.Faults = append(t.Faults, fault)
		return nil
	}
	stream, err := reader.Scan(ctx, in, tables.Want{Columns: append([]int{tables.LinePlace}, columns...), Reject: reject})
	if err != nil {
		return err
	}
	err = batch.InOrder(ctx, stream, func(b *batch.Batch) error {
		t.Lines = append(t.Lines, b.Cols[0].Ints...)
		t.Rows = append(t.Rows, Spell(&batch.Batch{Rows: b.Rows, Cols: b.Cols[1:]})...)
		return nil
	})
	slices.SortStableFunc(t.Faults, func(a, b batch.Fault) int { return cmp.Compare(a.Line, b.Line) })
	return err
}

// Spell gives the rows of a batch as Table has them.
func Spell(b *batch.Batch) []string {
	rows, values := make([]string, b.Rows), make([]string, len(b.Cols))
	for row := range rows {
		for i, col := range b.Cols {
			if values[i] = "NULL"; !col.Nulls.Has(row) {
				values[i] = string(col.AppendShortText(nil, row))
			}
		}
		rows[row] = strings.Join(values, "|")
	}
	return rows
}

// Write returns the file that a format makes of the batches.
func Write(ctx context.Context, format tables.Writer, name string, columns []batch.Column, batches ...*batch.Batch) ([]byte, error) {
	var data bytes.Buffer
	err := format.Write(ctx, tables.Output{To: &data, Name: name, Columns: columns, Rows: batch.Of(batches...), Settings: Settings()})
	return data.Bytes(), err
}
