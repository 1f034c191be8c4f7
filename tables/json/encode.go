package json

import (
	"bytes"
	"context"
	"slices"

	"ccvfs/batch"
	"ccvfs/settings"
	"ccvfs/tables"
	"ccvfs/tables/blocks"
)

// Encoder spells some columns of a row as one message.
type Encoder struct {
	places   []int
	keys     [][]byte
	isoTimes bool
}

// NewEncoder returns an encoder for the columns at the given places.
func NewEncoder(columns []batch.Column, places []int, s settings.Settings) Encoder {
	picked := make([]batch.Column, len(places))
	for i, place := range places {
		picked[i] = columns[place]
	}
	return Encoder{places, spellKeys(picked), s.Stream.ISOTimes}
}

// AppendObject appends a row as an object.
func (e Encoder) AppendObject(dst []byte, cols []*batch.Vector, row int) []byte {
	dst = append(dst, '{')
	for i, place := range e.places {
		start := len(dst) + len(e.keys[i])
		dst = AppendValue(append(dst, e.keys[i]...), cols[place], row)
		if e.isoTimes && cols[place].Type.Kind == batch.DateTime {
			dst = append(dst[:start], bytes.Replace(dst[start:], []byte(" "), []byte("T"), 1)...)
		}
	}
	return append(dst, '}')
}

// AppendChange appends a row as canal-json in the form that Flink writes, where an update is a DELETE and an INSERT.
func (e Encoder) AppendChange(dst []byte, cols []*batch.Vector, row int, retracts bool) []byte {
	dst = e.AppendObject(append(dst, `{"data":[`...), cols, row)
	if retracts {
		return append(dst, `],"type":"DELETE"}`...)
	}
	return append(dst, `],"type":"INSERT"}`...)
}

// Write writes a message to a line for each row: an insert, unless the row has a tables.OpColumn that says otherwise.
func (Canal) Write(ctx context.Context, out tables.Output) error {
	op := slices.IndexFunc(out.Columns, func(column batch.Column) bool {
		return column.Name == tables.OpColumn && column.Type.Kind == batch.Text
	})
	var places []int
	for place := range out.Columns {
		if place != op {
			places = append(places, place)
		}
	}
	encoder := NewEncoder(out.Columns, places, out.Settings)
	encode := func(text []byte, b *batch.Batch) ([]byte, error) {
		for row := range b.Rows {
			text = append(encoder.AppendChange(text, b.Cols, row, op >= 0 && tables.Retracts(b.Cols[op].Bytes(row))), '\n')
		}
		return text, nil
	}
	return encoded(out, func(out tables.Output) error {
		return blocks.Write(ctx, out.Rows, encode, func(text []byte) error {
			_, err := out.To.Write(text)
			return err
		})
	})
}
