package migrate

import (
	"context"
	"strings"

	"ccvfs/backends/database"
	"ccvfs/batch"
	"ccvfs/catalog"
)

// resultName stands in for the file of a row that a query made of many.
const resultName = "the query's result"

// The columns that a query which is row by row carries after its own.
const (
	carriedFile = iota
	carriedLine
	carriedRecord
)

// carried is nil for a column that the batch lacks.
func (f *fitted) carried(column int) *batch.Vector {
	if place := len(f.Cols) + column; place < len(f.source.Cols) {
		return f.source.Cols[place]
	}
	return nil
}

// file names the file of the batch, which never spans two.
func (f *fitted) file() []byte {
	if files := f.carried(carriedFile); files != nil {
		return files.Bytes(0)
	}
	return []byte(resultName)
}

// line is a row's line in its file or, failing that, its number in the input.
func (f *fitted) line(row int, ordinal int64) int64 {
	if lines := f.carried(carriedLine); lines != nil {
		return lines.Ints[row]
	}
	return ordinal + 1
}

// untilMisfit is the first misfit among the rows up to end, or else end.
func (f *fitted) untilMisfit(row, end int) int {
	for ; len(f.misfits) > 0 && row < end; row++ {
		if _, misfit := f.misfits[row]; misfit {
			return row
		}
	}
	return end
}

// appendRecord appends a row as its file spells it or, failing that, its values.
func (f *fitted) appendRecord(dst []byte, row int) []byte {
	if records := f.carried(carriedRecord); records != nil && len(records.Bytes(row)) > 0 {
		return append(dst, records.Bytes(row)...)
	}
	for _, v := range f.source.Cols[:len(f.Cols)] {
		if v.Nulls.Has(row) {
			dst = append(dst, `\N`...)
		} else {
			dst = database.Plain(dst, v, row)
		}
		dst = append(dst, '\t')
	}
	return dst[:len(dst)-1]
}

func (f *fitted) badRow(row int, ordinal int64) catalog.BadRow {
	return badRow(string(f.file()), f.line(row, ordinal), f.appendRecord(nil, row), f.misfits[row])
}

func badRow(file string, line int64, record []byte, why database.Refusal) catalog.BadRow {
	bad := catalog.BadRow{File: file, Line: line, Column: why.Column, Reason: why.Reason, Record: string(record)}
	if file == resultName {
		bad.Unit = "row"
	} else if strings.HasPrefix(file, "kafka://") {
		bad.Unit = "offset"
	}
	return bad
}

// sift streams the rows that fit the columns, counts them as written, and rejects the others.
func (c *change) sift(in *input, columns []database.Column) batch.Stream {
	rows := in.rows
	if !in.rowByRow && (c.target.db != nil || len(c.step.Numerals)+len(c.step.Types) > 0) {
		rows = sequential(rows) // so that a misfit's ordinal is known
	}
	return batch.Map(rows, func(_ context.Context, f *fitted, b *batch.Batch, emit batch.Emit) error {
		if f.fit(b, columns); c.changes {
			f.refuseWholeUpdates()
		}
		first := c.tally.given.Add(int64(b.Rows)) - int64(b.Rows)
		c.tally.written.Add(int64(b.Rows - len(f.misfits)))
		if len(f.misfits) == 0 {
			return emit(&f.Batch)
		}
		f.kept = f.kept[:0]
		for row := range b.Rows {
			if _, misfit := f.misfits[row]; !misfit {
				f.kept = append(f.kept, int32(row))
			} else if err := c.tally.refuse(f.badRow(row, first+int64(row))); err != nil {
				return err
			}
		}
		f.sifted.Gather(&f.Batch, f.kept)
		return emit(&f.sifted)
	})
}

// sequential gives all the batches of a stream in one part.
func sequential(rows batch.Stream) batch.Stream {
	whole := &onePart{part: func(ctx context.Context, emit batch.Emit) error { return batch.InOrder(ctx, rows, emit) }}
	return batch.Finally(whole, func(bool) error { return rows.Close() })
}
