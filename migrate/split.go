package migrate

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"math"
	"time"

	"ccvfs/batch"
	"ccvfs/tables"
	"ccvfs/tables/formats"
)

// splitter deals the rows of an output to files of at most maxFileSize, at a Pace.
// It goes by the size of the rows as text, so compressed files come out smaller.
type splitter struct {
	batches chan *batch.Batch
	err     error // set when batches is closed
	stop    func()

	limit, heading, overhead int64
	throttle                 throttle

	held    *batch.Batch
	row     int   // the first of held that is not dealt
	room    int64 // left in the current file
	started bool  // whether the current file has a row
	text    []byte
}

func split(ctx context.Context, out tables.Output, pace Pace) *splitter {
	s := &splitter{
		batches: make(chan *batch.Batch), limit: cmp.Or(out.Settings.MaxFileSize, math.MaxInt64),
		throttle: throttle{Pace: pace, start: time.Now()},
	}
	keyed := formats.For(out.Name, out.Settings).Name == "json"
	for _, column := range out.Columns {
		// Each value may get two quotes and a separator, or be a word for NULL.
		around := int64(2 + max(1, len(out.Settings.ColSep)))
		if name := int64(len(column.Name)) + around; keyed {
			s.overhead += name + around
		} else {
			s.heading, s.overhead = s.heading+name, s.overhead+around
		}
	}
	ctx, cancel := context.WithCancel(ctx)
	s.stop = func() {
		cancel()
		for range s.batches {
		}
	}
	go func() {
		defer close(s.batches)
		s.err = batch.InOrder(ctx, out.Rows, func(b *batch.Batch) error {
			select {
			case s.batches <- b.Clone():
				return nil
			case <-ctx.Done():
				return context.Cause(ctx)
			}
		})
	}()
	return s
}

// more reports whether there is a row, or an error, for another file.
func (s *splitter) more() bool {
	for s.held == nil || s.row == s.held.Rows {
		if s.held, s.row = <-s.batches, 0; s.held == nil {
			return s.err != nil
		}
	}
	return true
}

// next is the stream of the next file.
func (s *splitter) next() batch.Stream {
	s.room, s.started = s.limit-s.heading, false
	return s
}

func (s *splitter) Next(ctx context.Context) (batch.Part, error) {
	if s.more(); s.held == nil {
		return nil, cmp.Or(s.err, io.EOF)
	}
	var rows []int32
	before := s.room
	for ; s.row < s.held.Rows && len(rows) < cmp.Or(s.throttle.RowsPerSecond, math.MaxInt); s.row++ {
		size := s.size(s.row)
		if size > s.room && s.started {
			break
		}
		rows, s.room, s.started = append(rows, int32(s.row)), s.room-size, true
	}
	if len(rows) == 0 {
		return nil, io.EOF
	}
	dealt := new(batch.Batch)
	dealt.Gather(s.held, rows)
	return func(_ context.Context, emit batch.Emit) error { return emit(dealt) }, s.throttle.wait(ctx, len(rows), int(before-s.room))
}

func (s *splitter) size(row int) int64 {
	s.text = s.text[:0]
	for _, v := range s.held.Cols {
		if v.Nulls.Has(row) || v.Type.Kind == batch.Boolean {
			s.text = append(s.text, "false"...)
		} else {
			s.text = v.AppendText(s.text, row)
		}
	}
	return s.overhead + int64(len(s.text)+bytes.Count(s.text, []byte(`"`)))
}

func (*splitter) Close() error { return nil }
