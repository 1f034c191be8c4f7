package order

import (
	"context"
	"io"
	"slices"
	"sort"

	"ccvfs/batch"
	"ccvfs/batch/column"
	"ccvfs/engine/vector/flow"
)

// blocksPerRange is how many blocks end within the range of one part.
const blocksPerRange = 32

// cursor is the unread rows of a run.
type cursor struct {
	block *batch.Batch
	start int
	rest  run
}

// merge streams the rows of the runs in order. Claiming a part only finds the
// pieces of the runs that fall within its range, and running it sorts them.
func (s *sorting) merge(runs []run) (batch.Stream, error) {
	var cursors []*cursor
	for _, sorted := range runs {
		c := &cursor{rest: sorted}
		if more, err := s.advance(c); err != nil {
			return nil, err
		} else if more {
			cursors = append(cursors, c)
		}
	}
	return flow.Parts(func(context.Context) (batch.Part, error) {
		if len(cursors) == 0 {
			return nil, io.EOF
		}
		pieces, err := s.nextRange(&cursors)
		return func(_ context.Context, emit batch.Emit) error { return s.emitRange(pieces, emit) }, err
	}), nil
}

// advance moves to the next block, and reports whether there was one.
func (s *sorting) advance(c *cursor) (more bool, err error) {
	if len(c.rest) == 0 {
		return false, nil
	}
	c.block, err = s.store.Take(c.rest[0])
	c.start, c.rest = 0, c.rest[1:]
	return true, err
}

// nextRange takes the blocks that end first, and from the other runs the rows up to the last of those ends.
func (s *sorting) nextRange(cursors *[]*cursor) (pieces []*batch.Batch, err error) {
	var last *batch.Batch
	for len(pieces) < blocksPerRange && len(*cursors) > 0 {
		first := slices.MinFunc(*cursors, func(a, b *cursor) int {
			return compare(s.Keys, a.block, a.block.Rows-1, b.block, b.block.Rows-1)
		})
		last = first.block
		pieces = append(pieces, column.Slice(last, first.start, last.Rows))
		if more, err := s.advance(first); err != nil {
			return nil, err
		} else if !more {
			*cursors = slices.DeleteFunc(*cursors, func(c *cursor) bool { return c == first })
		}
	}
	for _, c := range *cursors {
		end := c.start + sort.Search(c.block.Rows-c.start, func(i int) bool {
			return compare(s.Keys, c.block, c.start+i, last, last.Rows-1) >= 0
		})
		pieces = append(pieces, column.Slice(c.block, c.start, end))
		c.start = end
	}
	return pieces, nil
}

func (s *sorting) emitRange(pieces []*batch.Batch, emit batch.Emit) error {
	w := s.takeWorker()
	defer s.workers.Give(w)
	column.Empty(w.pile)
	for _, piece := range pieces {
		column.AppendBatch(w.pile, piece)
	}
	for rows := range slices.Chunk(w.sort(w.pile, s.Keys), column.BatchRows) {
		w.view.Gather(w.pile, rows)
		if err := emit(&w.view); err != nil {
			return err
		}
	}
	return nil
}
