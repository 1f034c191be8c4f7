// Package binary reads a whole file, such as an image, as one bytes value, and
// writes one value as a file. It may import tables and the packages below it.
package binary

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/dustin/go-humanize"

	"ccvfs/batch"
	"ccvfs/tables"
)

// Format is a table of one row and one column, content.
type Format struct{}

var content = batch.Column{Name: "content", Type: batch.Type{Kind: batch.Bytes}}

// Open reads nothing.
func (Format) Open(context.Context, tables.Input) (tables.Layout, error) { return whole{}, nil }

// whole is the layout of every file, and the origin of its one row.
type whole struct{}

func (whole) Outline() tables.Outline {
	return tables.Outline{Fields: []tables.Field{{Column: content}}, Rows: 1, Unit: "row"}
}

func (whole) Line(int) int64        { return 1 }
func (whole) Record(int) []byte     { return nil }
func (whole) Unread() []batch.Fault { return nil }

func (whole) Scan(_ context.Context, in tables.Input, fields []int, _ []batch.Bound) (batch.Stream, error) {
	row := &batch.Batch{Rows: 1, Origin: whole{}}
	return batch.Map(batch.Of(row), func(_ context.Context, value *batch.Vector, row *batch.Batch, emit batch.Emit) (err error) {
		if len(fields) > 0 {
			if value.Data, err = read(in); err != nil {
				return err
			}
			value.Type = content.Type
			value.EndValue(0)
		}
		for range fields {
			row.Cols = append(row.Cols, value)
		}
		return emit(row)
	}), nil
}

func read(in tables.Input) ([]byte, error) {
	most := in.Settings.MaxRecordSize
	plain, err := in.Plain()
	if err != nil {
		return nil, err
	}
	defer plain.Close()
	var data bytes.Buffer
	if in.Size() <= most {
		data.Grow(int(in.Size()) + bytes.MinRead)
		if n, err := data.ReadFrom(io.LimitReader(plain, most+1)); n <= most {
			return data.Bytes(), err
		}
	}
	return nil, fmt.Errorf("the file holds more than %s; raise maxRecordSize", humanize.IBytes(uint64(most)))
}

var errOneValue = errors.New("a binary file holds one value: select one row with one column of bytes or text that is not NULL")

// Write writes the only value of the only row.
func (Format) Write(ctx context.Context, out tables.Output) error {
	rows := 0
	err := batch.InOrder(ctx, out.Rows, func(b *batch.Batch) error {
		if rows += b.Rows; b.Rows == 0 {
			return nil
		}
		if rows > 1 || len(b.Cols) != 1 || !b.Cols[0].Type.Kind.HasSpans() || b.Cols[0].Nulls.Has(0) {
			return errOneValue
		}
		_, err := out.To.Write(b.Cols[0].Bytes(0))
		return err
	})
	if err == nil && rows == 0 {
		return errOneValue
	}
	return err
}
