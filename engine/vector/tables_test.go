package vector_test

import (
	"context"
	"fmt"
	"maps"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"ccvfs/accounts"
	"ccvfs/batch"
	"ccvfs/batch/column"
	"ccvfs/catalog"
	"ccvfs/engine"
)

// The columns of every test table. Those with large values make arithmetic leave 64 bits.
var columns = []batch.Column{
	{Name: "id", Type: batch.Type{Kind: batch.BigInt}},
	{Name: "k", Type: batch.Type{Kind: batch.Integer}},
	{Name: "n", Type: batch.Type{Kind: batch.BigInt}},
	{Name: "huge", Type: batch.Type{Kind: batch.BigInt}},
	{Name: "price", Type: batch.Type{Kind: batch.Decimal, Size: 18, Scale: 2}},
	{Name: "wide", Type: batch.Type{Kind: batch.Decimal, Size: 38, Scale: 4}},
	{Name: "f", Type: batch.Type{Kind: batch.Double}},
	{Name: "flag", Type: batch.Type{Kind: batch.Boolean}},
	{Name: "s", Type: batch.Type{Kind: batch.Text}},
	{Name: "code", Type: batch.Type{Kind: batch.Text, Size: 40}},
	{Name: "d", Type: batch.Type{Kind: batch.Date}},
	{Name: "ts", Type: batch.Type{Kind: batch.DateTime}},
}

var words = []string{"", "a", "A", "ab", "abc", "a_c", "50%", "华北", "华南区", "seven77", "eight888", "a longer piece of text", "a longer piece of text!", "a\x00", "é"}

func oneOf[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

// table is rows in memory, which it streams in batches of uneven length.
type table struct {
	columns []batch.Column
	batches []*batch.Batch
	scans   atomic.Int64
}

func randomTable(r *rand.Rand, rows int) *table {
	t := &table{columns: columns}
	nullEvery := oneOf(r, 5, 20, math.MaxInt)
	for id := 0; id < rows; {
		b := batch.New(columns)
		for b.Rows = 0; id < rows && r.IntN(60) > 0; id, b.Rows = id+1, b.Rows+1 {
			for c, v := range b.Cols {
				if c > 0 && r.IntN(nullEvery) == 0 {
					v.AppendNull()
				} else {
					appendRandom(r, v, columns[c].Name, id)
				}
			}
		}
		code := b.Cols[9]
		for row := range b.Rows {
			code.Codes, code.CodeCount = append(code.Codes, uint32(slices.Index(words, string(code.Bytes(row))))), 5
		}
		t.batches = append(t.batches, b)
	}
	return t
}

func appendRandom(r *rand.Rand, v *batch.Vector, name string, id int) {
	switch name {
	case "id":
		v.AppendInt(int64(id))
	case "k":
		v.AppendInt(r.Int64N(7) - 2)
	case "n":
		v.AppendInt(oneOf(r, r.Int64N(60)-20, r.Int64N(60), r.Int64N(3)<<30))
	case "huge":
		v.AppendInt(oneOf(r, math.MaxInt64-r.Int64N(3), math.MinInt64+r.Int64N(3), r.Int64N(5), 1<<32))
	case "price":
		v.AppendInt(oneOf(r, r.Int64N(20)*50, r.Int64N(2000)-500))
	case "wide":
		v.AppendBig(new(big.Int).Lsh(big.NewInt((r.Int64N(9)-3)*5000), uint(70*column.Bit(r.IntN(50) == 0))))
	case "f":
		v.Floats = append(v.Floats, float64(r.IntN(41)-12)/4) // their sums are exact in any order
	case "flag":
		v.AppendInt(r.Int64N(2))
	case "s":
		v.AppendString(oneOf(r, words...))
	case "code":
		v.AppendString(oneOf(r, words[:5]...))
	case "d":
		v.AppendInt(batch.Days(2024, 12, 20) + r.Int64N(50))
	case "ts":
		v.AppendInt(oneOf(r, batch.Days(2024, 12, 25), batch.Days(2024, 2, 20), -10)*batch.Day + r.Int64N(20*24*4)*900*batch.Second + r.Int64N(2)*59*batch.Second)
	}
}

func (t *table) Columns() []batch.Column { return t.columns }

func (t *table) Scan(_ context.Context, _ *engine.Session, wanted []batch.Column) (batch.Stream, error) {
	t.scans.Add(1)
	var batches []*batch.Batch
	for _, whole := range t.batches {
		b := &batch.Batch{Rows: whole.Rows}
		for _, c := range wanted {
			b.Cols = append(b.Cols, whole.Cols[slices.Index(t.columns, c)])
		}
		batches = append(batches, b)
	}
	return batch.Of(batches...), nil
}

type schema map[string]*table

func (s schema) Tables(context.Context) ([]string, error) { return slices.Sorted(maps.Keys(s)), nil }

func (s schema) Table(_ context.Context, name string) (engine.Table, error) {
	if t, ok := s[name]; ok {
		return t, nil
	}
	return nil, catalog.ErrNoTable
}

// client is a session on the tables of a schema.
type client struct {
	t       *testing.T
	session *engine.Session
	workers int
}

// connect returns a client with batches on, and one with batches off.
func connect(t *testing.T, tables schema, workers int) (on, off client) {
	files, err := catalog.New(catalog.Config{})
	if err != nil {
		t.Fatal(err)
	}
	e, err := engine.New(engine.Config{Catalog: files, Schemas: map[string]engine.Schema{"test": tables}, EditableViews: true})
	if err != nil {
		t.Fatal(err)
	}
	on, off = client{t, e.NewSession(accounts.Owner()), workers}, client{t, e.NewSession(accounts.Owner()), workers}
	for _, c := range []client{on, off} {
		t.Cleanup(c.session.Close)
		c.must("USE test")
	}
	off.must("SET ccvfs_batch = 0")
	return on, off
}

func (c client) ask(query string) (rows []string, err error) {
	statement, err := c.session.Parse(query)
	if err != nil {
		c.t.Fatalf("%s: %v", query, err)
	}
	ctx := batch.WithWorkers(c.t.Context(), c.workers)
	result, err := c.session.Exec(ctx, statement)
	if err != nil || result.Rows == nil {
		return nil, err
	}
	err = batch.InOrder(ctx, result.Rows, func(b *batch.Batch) error {
		for row := range b.Rows {
			cells := make([]string, len(b.Cols))
			for i, v := range b.Cols {
				if cells[i] = "NULL"; v.Len() != b.Rows || v.Type.Scale != result.Columns[i].Type.Scale {
					return fmt.Errorf("column %d has %d rows of %s, not %d of %s", i, v.Len(), v.Type, b.Rows, result.Columns[i].Type)
				} else if !v.Nulls.Has(row) {
					cells[i] = string(v.AppendText(nil, row))
				}
			}
			rows = append(rows, strings.Join(cells, "|"))
		}
		return nil
	})
	return rows, err
}

func (c client) must(query string) []string {
	c.t.Helper()
	rows, err := c.ask(query)
	if err != nil {
		c.t.Fatalf("%s: %v", query, err)
	}
	return rows
}
