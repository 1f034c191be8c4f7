package cache

import (
	"cmp"
	"context"
	"io"
	"slices"
	"sort"

	"ccvfs/batch"
	"ccvfs/batch/column"
)

// serving streams cached columns. Each part is a range of rows.
type serving struct {
	columns []*kept
	starts  []int  // the first row of each block, and then the number of rows
	skipped []bool // for each block
	parts   []int  // the rows of each part yet to be claimed
	next    int    // the first row of those
	workers batch.Locals[unpacked]
}

// unpacked is the block that a worker had last.
type unpacked struct {
	batch.Batch
	block   int
	vectors []batch.Vector
}

func serve(found []*kept, request Request) *serving {
	file := found[0]
	for _, warning := range file.warnings {
		request.Warn(warning)
	}
	s := &serving{columns: found[1:], starts: make([]int, 1, len(file.rows)+1), skipped: make([]bool, len(file.rows)), parts: file.rows}
	if request.SameParts {
		s.parts = file.partRows
	}
	for i, rows := range file.rows {
		s.starts = append(s.starts, s.starts[i]+rows)
		s.skipped[i] = slices.ContainsFunc(request.Bounds, func(bound batch.Bound) bool { return s.columns[bound.Column].blocks[i].outside(bound) })
	}
	return s
}

// Peek streams the few blocks that reach furthest in one column. It streams nothing unless all columns are in memory.
func (c *Columns) Peek(request Request, end batch.End) batch.Stream {
	const share, most = 16, 4
	found := c.lookup(request)
	if end.Column < 0 || slices.Contains(found, nil) {
		return batch.Of()
	}
	s, blocks := serve(found, request), found[1+end.Column].blocks
	best := slices.DeleteFunc(column.Sequence(nil, len(blocks)), func(i int32) bool { return s.skipped[i] })
	slices.SortFunc(best, func(i, j int32) int {
		if end.High {
			return cmp.Compare(blocks[j].high, blocks[i].high)
		}
		return cmp.Compare(blocks[i].low, blocks[j].low)
	})
	for _, i := range best[min(len(best)/share, most):] {
		s.skipped[i] = true
	}
	return s
}

func (s *serving) Next(context.Context) (batch.Part, error) {
	for len(s.parts) > 0 {
		start, end := s.next, s.next+s.parts[0]
		s.next, s.parts = end, s.parts[1:]
		first, beyond := sort.SearchInts(s.starts, start+1)-1, sort.SearchInts(s.starts, end)
		if start < end && slices.Contains(s.skipped[first:beyond], false) {
			return func(_ context.Context, emit batch.Emit) error { return s.emit(first, start, end, emit) }, nil
		}
	}
	return nil, io.EOF
}

// emit passes on the rows from start up to end, which begin in block i.
func (s *serving) emit(i, start, end int, emit batch.Emit) error {
	w := s.workers.Take()
	defer s.workers.Give(w)
	for ; s.starts[i] < end; i++ {
		if s.skipped[i] {
			continue
		}
		b := s.unpack(w, i)
		if from, to := max(start-s.starts[i], 0), min(end-s.starts[i], b.Rows); to-from < b.Rows {
			b = column.Slice(b, from, to)
		}
		if err := emit(b); err != nil {
			return err
		}
	}
	return nil
}

func (s *serving) unpack(w *unpacked, i int) *batch.Batch {
	if w.Rows > 0 && w.block == i {
		return &w.Batch
	}
	w.block, w.Rows = i, s.starts[i+1]-s.starts[i]
	w.Cols, w.vectors = batch.Resize(w.Cols, len(s.columns)), batch.Resize(w.vectors, len(s.columns))
	for c, cached := range s.columns {
		w.Cols[c] = cached.blocks[i].unpack(&w.vectors[c], w.Rows)
	}
	return &w.Batch
}

func (*serving) Close() error { return nil }
