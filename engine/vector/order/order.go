// Package order sorts batches. Workers make sorted runs, which go to disk when
// memory is short; the runs are then cut into ranges of keys, and each range is
// sorted by itself, in parallel. It may import batch, flow and spill.
package order

import (
	"context"
	"math"
	"slices"
	"sync"

	"ccvfs/batch"
	"ccvfs/batch/column"
	"ccvfs/engine/vector/flow"
	"ccvfs/engine/vector/spill"
)

// All is the limit that keeps every row.
const All = math.MaxInt64

// Spec says how to sort a stream.
type Spec struct {
	Types []batch.Type
	// Keys leave rows that tie on all of them in no fixed order: end them with a rank.
	Keys []Key
	// Limit says that only so many of the first rows are wanted. More may come.
	Limit int64
}

const (
	// maxRun is small enough for the rows of a run to be gathered from cache.
	maxRun = 16 << 20
	// A merge holds one block of each run, and so takes as much memory as two full runs.
	blocksPerRun = 128
	maxFanIn     = 2 * blocksPerRun
	// itemSize is what the sorter needs for a row.
	itemSize = 36
)

// By streams the rows of input in order.
func By(input batch.Stream, spec Spec, budget *spill.Budget) batch.Stream {
	store := budget.NewStore()
	return flow.Deferred(func(ctx context.Context) (batch.Stream, error) {
		s := &sorting{Spec: spec, store: store, runSize: min(budget.Share(batch.Workers(ctx)), maxRun)}
		if err := s.makeRuns(ctx, input); err != nil {
			return nil, err
		}
		for len(s.runs) > maxFanIn {
			if err := s.lengthenRuns(ctx); err != nil {
				return nil, err
			}
		}
		return s.merge(s.runs)
	}, input, store)
}

// run is sorted rows.
type run []*spill.Block

type sorting struct {
	Spec
	store   *spill.Store
	runSize int64
	workers batch.Locals[worker]

	mu   sync.Mutex
	runs []run
}

type worker struct {
	sorter
	pile  *batch.Batch
	lease spill.Lease
	// cutoff is a row that Limit rows precede or equal, once so many were seen.
	cutoff     *batch.Batch
	contenders []int32
	view       batch.Batch
}

func (s *sorting) takeWorker() *worker {
	w := s.workers.Take()
	if w.pile == nil {
		w.pile = column.NewBatch(s.Types)
	}
	return w
}

func (s *sorting) makeRuns(ctx context.Context, input batch.Stream) error {
	err := batch.Run(ctx, input, func(ctx context.Context, _ int, part batch.Part) error {
		w := s.takeWorker()
		defer s.workers.Give(w)
		return part(ctx, func(b *batch.Batch) error { return s.add(w, b) })
	})
	if err != nil {
		return err
	}
	workers := s.workers.All()
	return batch.Each(ctx, flow.Count(len(workers), func(_ context.Context, i int, _ batch.Emit) error {
		return s.endRun(workers[i])
	}), nil)
}

func (s *sorting) add(w *worker, b *batch.Batch) error {
	if w.cutoff != nil {
		w.view.Gather(b, w.beforeCutoff(b, s.Keys))
		b = &w.view
	}
	column.AppendBatch(w.pile, b)
	if int64(w.pile.Rows/2) > s.Limit {
		w.pile = column.Copy(w.pile, s.sortPile(w))
	}
	if s.store.Fits(&w.lease, column.Filled(w.pile.Cols)+int64(itemSize*w.pile.Rows), s.runSize) {
		return nil
	}
	return s.endRun(w)
}

// sortPile returns the rows of the pile that are within the limit, in order.
func (s *sorting) sortPile(w *worker) []int32 {
	rows := w.sort(w.pile, s.Keys)
	if int64(len(rows)) > s.Limit {
		w.cutoff = column.Copy(w.pile, rows[s.Limit:s.Limit+1])
		return rows[:s.Limit]
	}
	return rows
}

// endRun stores the worker's pile as a run.
func (s *sorting) endRun(w *worker) error {
	if w.pile.Rows == 0 {
		return nil
	}
	sorted, err := s.appendBlocks(nil, w.pile, s.sortPile(w))
	column.Empty(w.pile)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.runs = append(s.runs, sorted)
	return err
}

// appendBlocks stores the given rows of a batch that owns its text at the end of a run.
func (s *sorting) appendBlocks(sorted run, b *batch.Batch, rows []int32) (run, error) {
	blockRows := s.runSize / blocksPerRun * int64(b.Rows) / (column.Filled(b.Cols) + 1)
	for rows := range slices.Chunk(rows, int(max(blockRows, 1))) {
		block, err := s.store.Put(column.Copy(b, rows))
		if err != nil {
			return nil, err
		}
		sorted = append(sorted, block)
	}
	return sorted, nil
}

// lengthenRuns merges the oldest runs into one.
func (s *sorting) lengthenRuns(ctx context.Context) error {
	count := min(maxFanIn, len(s.runs)-maxFanIn+1)
	merged, err := s.merge(s.runs[:count])
	if err != nil {
		return err
	}
	pieces, err := flow.Gather(ctx, merged, func(b *batch.Batch) (run, error) {
		return s.appendBlocks(nil, b.Clone(), column.Sequence(nil, b.Rows))
	})
	s.runs = append(s.runs[count:], slices.Concat(pieces...))
	return err
}
