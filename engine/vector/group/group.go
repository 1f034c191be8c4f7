// Package group aggregates batches. Each worker gathers groups in a table of its
// own; the tables are then cut into partitions by hash, and each partition is
// merged alone, in parallel and from disk if need be. It may import batch,
// flow, keys, spill and engine/exact/series.
package group

import (
	"context"
	"sync/atomic"

	"ccvfs/batch"
	"ccvfs/batch/column"
	"ccvfs/engine/vector/flow"
	"ccvfs/engine/vector/spill"
)

const (
	// fewGroups are merged sooner than they are partitioned.
	fewGroups = 1 << 14
	// maxTable is the size at which a worker's table gains too little from further rows to be worth its cache misses.
	maxTable = 48 << 20
	// maxDenseSpan is the range up to which a key is indexed by value, however few the groups.
	maxDenseSpan = 1 << 21
	// maxPartition keeps the text of a table within reach of its spans.
	maxPartition = 1 << 30
)

// By streams a row for each group, in no fixed order: its keys, its aggregates and, if
// wanted, the rank of its first row. Without keys there is one group, even of no rows.
func By(input batch.Stream, spec Spec, budget *spill.Budget) batch.Stream {
	store := budget.NewStore()
	return flow.Deferred(func(ctx context.Context) (batch.Stream, error) {
		if len(spec.branches()) > 1 {
			return mergeBranches(ctx, input, spec, budget, store)
		}
		g := newGathering(spec, store, budget.Share(batch.Workers(ctx)))
		if _, err := gather(ctx, input, g); err != nil {
			return nil, err
		}
		return g.finish(ctx)
	}, input, store)
}

// gathering is the first phase of a grouping: a table for each worker, which moves into the partitions when it passes its share.
type gathering struct {
	partitions
	spec   Spec
	tables batch.Locals[table]
}

func newGathering(spec Spec, store *spill.Store, share int64) *gathering {
	return &gathering{spec: spec, grouping: &grouping{merging: spec.merging(), store: store, share: min(share, maxPartition)}}
}

// gather reads the input into each gathering, and returns how many parts it had.
func gather(ctx context.Context, input batch.Stream, gatherings ...*gathering) (int64, error) {
	var parts atomic.Int64
	err := batch.Run(ctx, input, func(ctx context.Context, seq int, part batch.Part) error {
		parts.Add(1)
		tables, rank := make([]*table, len(gatherings)), flow.Rank(seq)
		for i, g := range gatherings {
			tables[i] = g.tables.Take().prepare(g.spec, int(min(g.share/16, maxDenseSpan)))
			defer g.tables.Give(tables[i])
		}
		return part(ctx, func(b *batch.Batch) error {
			for i, g := range gatherings {
				t := tables[i]
				if t.add(b, rank); g.store.Fits(&t.lease, t.footprint(), min(g.share, maxTable)) && !t.headsBeyond(g.worthwhile()) {
					continue
				}
				if err := g.add(t); err != nil {
					return err
				}
			}
			rank += int64(b.Rows)
			return nil
		})
	})
	return parts.Load(), err
}

// worthwhile is how many groups a worker's table may grow to. It is faster to keep it in
// cache and merge more, but not once partial groups pile up that a larger table would have combined.
func (g *gathering) worthwhile() int {
	if g.size.Load() < min(g.share, 2*maxTable) {
		return 100_000
	}
	return 1_000_000
}

// finish streams the groups.
func (g *gathering) finish(ctx context.Context) (batch.Stream, error) {
	tables, groups := g.tables.All(), 0
	for _, t := range tables {
		groups += t.groups
	}
	switch {
	case g.size.Load() == 0 && groups == 0 && len(g.spec.Keys) == 0:
		return batch.Of(g.emptyGroup()), nil
	case g.size.Load() == 0 && (groups <= fewGroups || len(tables) == 1):
		return flow.Count(1, func(_ context.Context, _ int, emit batch.Emit) error { return g.mergeTables(tables, emit) }), nil
	}
	err := batch.Each(ctx, flow.Count(len(tables), func(_ context.Context, i int, _ batch.Emit) error { return g.add(tables[i]) }), nil)
	g.tables = batch.Locals[table]{}
	return flow.Count(len(g.blocks), g.merge), err
}

func (g *gathering) emptyGroup() *batch.Batch {
	b := column.NewBatch(g.merging.Types)
	for i, v := range b.Cols {
		if i == g.merging.Rank || g.spec.Aggregates[i].Func == Count {
			v.AppendInt(0)
		} else {
			v.AppendNull()
		}
	}
	b.Rows = 1
	return b
}

// grouping is what the phases of one operator share.
type grouping struct {
	merging Spec
	store   *spill.Store
	share   int64
	mergers batch.Locals[table]
}

func (g *grouping) mergeTables(tables []*table, emit batch.Emit) error {
	if len(tables) == 1 {
		return g.emit(tables[0], emit)
	}
	merged := new(table).prepare(g.merging, 0)
	for _, t := range tables {
		merged.add(t.partial(), 0)
	}
	return g.emit(merged, emit)
}

func (g *grouping) emit(t *table, emit batch.Emit) error {
	b := t.partial()
	b.Cols = b.Cols[:len(g.merging.Types)]
	return column.EmitSlices(b, emit)
}
