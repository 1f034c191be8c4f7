package boxing

import (
	"context"
	"io"
	"slices"

	"github.com/dolthub/go-mysql-server/sql"

	"ccvfs/batch"
)

// BoxRows copies a batch into rows of the schema. Column i of the batch goes to
// position places[i], and other positions stay nil; nil places keep the order.
func BoxRows(b *batch.Batch, schema sql.Schema, places []int) []sql.Row {
	width := len(schema)
	values := make([]any, b.Rows*width)
	rows := make([]sql.Row, b.Rows)
	for row := range rows {
		rows[row] = values[row*width : (row+1)*width : (row+1)*width]
	}
	for place, v := range b.Cols {
		if places != nil {
			place = places[place]
		}
		for row := range rows {
			rows[row][place] = Box(v, row, schema[place].Type)
		}
	}
	return rows
}

// Rows iterates over a stream in row order, while its parts run and are boxed in
// parallel. Closing the iterator stops and closes the stream. places are as for BoxRows.
func Rows(ctx context.Context, stream batch.Stream, schema sql.Schema, places []int) sql.RowIter {
	ctx, stop := context.WithCancel(ctx)
	it := &rowIter{runs: make(chan []sql.Row), stop: stop}
	go func() {
		defer close(it.runs)
		var turns batch.Turns
		it.err = batch.Run(ctx, stream, func(ctx context.Context, seq int, part batch.Part) error {
			err := part(ctx, func(b *batch.Batch) error {
				rows := BoxRows(b, schema, places)
				if len(rows) == 0 {
					return nil
				}
				if err := turns.Wait(ctx, seq); err != nil {
					return err
				}
				select {
				case it.runs <- rows:
					return nil
				case <-ctx.Done():
					return context.Cause(ctx)
				}
			})
			if err == nil {
				turns.Done(seq)
			}
			return err
		})
	}()
	return it
}

type rowIter struct {
	runs chan []sql.Row
	err  error // set before runs is closed
	stop context.CancelFunc
	rows []sql.Row
}

func (it *rowIter) Next(*sql.Context) (sql.Row, error) {
	if len(it.rows) == 0 {
		var open bool
		if it.rows, open = <-it.runs; !open {
			if it.err != nil {
				return nil, it.err
			}
			return nil, io.EOF
		}
	}
	row := it.rows[0]
	it.rows = it.rows[1:]
	return row, nil
}

func (it *rowIter) Close(*sql.Context) error {
	it.stop()
	for range it.runs {
	}
	return nil
}

// A batch made of rows ends at whichever of these it reaches first.
const (
	batchRows  = 2048
	batchBytes = 4 << 20
)

// Stream turns rows of the schema into batches of its columns at the given places, or of all if those are nil.
// Closing it closes the iterator.
func Stream(ctx *sql.Context, rows sql.RowIter, schema sql.Schema, places []int) batch.Stream {
	s := &rowStream{ctx: ctx, rows: rows, schema: schema}
	for place, column := range Columns(schema) {
		if places == nil || slices.Contains(places, place) {
			s.places, s.columns = append(s.places, place), append(s.columns, column)
		}
	}
	return s
}

type rowStream struct {
	ctx     *sql.Context
	rows    sql.RowIter
	schema  sql.Schema
	places  []int
	columns []batch.Column
	err     error // what follows the rows already handed out
}

func (s *rowStream) Next(context.Context) (batch.Part, error) {
	b := batch.New(s.columns)
	for size := 0; s.err == nil && b.Rows < batchRows && size < batchBytes; {
		var row sql.Row
		if row, s.err = s.rows.Next(s.ctx); s.err != nil {
			break
		}
		size = 0
		for i, v := range b.Cols {
			place := s.places[i]
			if err := Unbox(s.ctx, v, s.schema[place].Type, row[place]); err != nil {
				return nil, err
			}
			size += len(v.Data)
		}
		b.Rows++
	}
	if b.Rows == 0 {
		return nil, s.err
	}
	return func(_ context.Context, emit batch.Emit) error { return emit(b) }, nil
}

func (s *rowStream) Close() error { return s.rows.Close(s.ctx) }
