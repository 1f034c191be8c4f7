package boxing_test

import (
	"context"
	"errors"
	"math/big"
	"testing"

	"github.com/dolthub/go-mysql-server/sql"

	"ccvfs/batch"
	"ccvfs/engine/boxing"
)

func TestEveryKindComesBackFromRowsUnchanged(t *testing.T) {
	ints := func(kind batch.Kind, size, scale int, n int64) *batch.Vector {
		return &batch.Vector{Type: batch.Type{Kind: kind, Size: size, Scale: scale}, Ints: []int64{n}}
	}
	text := func(kind batch.Kind, size int, value string) *batch.Vector {
		v := &batch.Vector{Type: batch.Type{Kind: kind, Size: size}}
		v.AppendString(value)
		return v
	}
	sent := &batch.Batch{Rows: 2, Cols: []*batch.Vector{
		text(batch.Text, 0, ""), text(batch.Text, 9, "数量"), text(batch.Bytes, 0, "\xff\x00"),
		text(batch.JSON, 0, `[9007199254740993, 0.12345678901234567890123]`),
		ints(batch.Boolean, 0, 0, 1), ints(batch.Integer, 0, 0, -1<<31), ints(batch.BigInt, 0, 0, -1<<63), ints(batch.Decimal, 18, 2, -5),
		{Type: batch.Type{Kind: batch.Decimal, Size: 38, Scale: 4}, Big: []*big.Int{new(big.Int).Lsh(big.NewInt(-3), 100)}},
		{Type: batch.Type{Kind: batch.Double}, Floats: []float64{0.1}},
		ints(batch.Date, 0, 0, batch.MinDate), ints(batch.Time, 0, 3, -1500), ints(batch.DateTime, 0, 6, -1),
	}}
	var schema sql.Schema
	for _, v := range sent.Cols {
		v.AppendNull()
		schema = append(schema, &sql.Column{Type: boxing.SQLType(v.Type, sql.Collation_Default)})
	}
	ctx := sql.NewEmptyContext()
	got, err := batch.Collect(ctx, boxing.Stream(ctx, boxing.Rows(ctx, batch.Of(sent), schema, nil), schema, nil))
	if err != nil || len(got) != 1 || got[0].Rows != 2 {
		t.Fatalf("got %v, %v", got, err)
	}
	for i, v := range got[0].Cols {
		if want := sent.Cols[i]; v.Type != want.Type || string(v.AppendText(nil, 0)) != string(want.AppendText(nil, 0)) || v.Nulls.Has(0) || !v.Nulls.Has(1) {
			t.Errorf("%s %s came back as %s %s", want.Type, want.AppendText(nil, 0), v.Type, v.AppendText(nil, 0))
		}
	}
}

// failing is endless rows without columns, of which the third part fails.
type failing struct{ parts, closed int }

var errThird = errors.New("the third part")

func (f *failing) Next(context.Context) (batch.Part, error) {
	f.parts++
	fails := f.parts == 3
	return func(_ context.Context, emit batch.Emit) error {
		if fails {
			return errThird
		}
		return emit(&batch.Batch{Rows: 1})
	}, nil
}

func (f *failing) Close() error { f.closed++; return nil }

func TestRowsEndAtAnErrorOrWhenClosed(t *testing.T) {
	ctx := sql.NewEmptyContext()
	for wanted, want := range []error{nil, nil, nil, errThird} {
		stream := new(failing)
		rows := boxing.Rows(ctx, stream, nil, nil)
		var err error
		for range wanted {
			_, err = rows.Next(ctx)
		}
		if !errors.Is(err, want) || rows.Close(ctx) != nil || stream.closed != 1 {
			t.Errorf("after %d rows: %v, closed %d times", wanted, err, stream.closed)
		}
	}
}
