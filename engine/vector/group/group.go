// Package group aggregates batches. Each worker gathers groups in a table of its
// own; the tables are then cut into partitions by hash, and each partition is
// merged alone, in parallel and from disk if need be. It may import batch, column,
// flow, keys, spill and engine/exact/series.
package group

import (
	"context"
	"slices"
	"sync"

	"ccvfs/batch"
	"ccvfs/batch/column"
	"ccvfs/engine/vector/flow"
	"ccvfs/engine/vector/spill"
)

// Func is an aggregate function.
type Func uint8

// The functions. All but First ignore NULL.
const (
	Count Func = iota
	Sum
	Min
	Max
	First
	// And, Or and Xor combine the bits of integers.
	And
	Or
	Xor
	// Moments gives the state of a variance of doubles, for MomentsIn.
	Moments
)

func (f Func) String() string {
	return [...]string{"count", "sum", "min", "max", "first", "bit_and", "bit_or", "bit_xor", "moments"}[f]
}

// Merged is the function that combines the results of f for parts of a group.
func (f Func) Merged() Func {
	if f == Count {
		return Sum
	}
	return f
}

// None stands for no column.
const None = -1

// Aggregate is a function of one input column. A Count of None counts rows.
type Aggregate struct {
	Func   Func
	Column int
	Type   batch.Type

	residue int // the column with what a partial sum of doubles lost to rounding; 0 for none
}

// Spec says how to group a stream whose first columns are the keys.
type Spec struct {
	Keys       []batch.Type
	Aggregates []Aggregate
	// Rank is a column of numbers that gives the order of the rows, or None if they come in order.
	Rank int
}

// merging is the Spec that combines the partial groups made under s.
func (s Spec) merging() Spec {
	merged := Spec{Keys: s.Keys, Rank: len(s.Keys) + len(s.Aggregates)}
	residue := merged.Rank
	for i, a := range s.Aggregates {
		if a.Func == Sum && a.Type.Kind == batch.Double {
			residue++
			a.residue = residue
		}
		a.Func, a.Column = a.Func.Merged(), len(s.Keys)+i
		merged.Aggregates = append(merged.Aggregates, a)
	}
	return merged
}

const (
	partitionBits = 6
	maxLevel      = 32/partitionBits - 1 // a table's slots go by the upper half of the hash
	// fewGroups are merged sooner than they are partitioned.
	fewGroups = 1 << 14
	// maxTable is the size at which a worker's table gains too little from further rows to be worth its cache misses.
	maxTable = 48 << 20
	// maxPartition keeps the text of a table within reach of its spans.
	maxPartition = 1 << 30
)

// By streams a row for each group, in no fixed order: its keys, its aggregates and
// the rank of its first row. Without keys there is one group, even of no rows.
func By(input batch.Stream, spec Spec, budget *spill.Budget) batch.Stream {
	store := budget.NewStore()
	return flow.Deferred(func(ctx context.Context) (batch.Stream, error) {
		share := budget.Share(batch.Workers(ctx))
		g := &grouping{merging: spec.merging(), store: store, share: min(share, maxPartition)}
		cut := &partitions{grouping: g}
		tables, err := cut.gather(ctx, input, spec, min(share, maxTable))
		if err != nil {
			return nil, err
		}
		groups := 0
		for _, t := range tables {
			groups += t.groups
		}
		switch {
		case !cut.used && groups == 0 && len(spec.Keys) == 0:
			return batch.Of(emptyGroup(spec)), nil
		case !cut.used && (groups <= fewGroups || len(tables) == 1):
			return flow.Count(1, func(_ context.Context, _ int, emit batch.Emit) error { return g.mergeTables(tables, emit) }), nil
		}
		err = batch.Each(ctx, flow.Count(len(tables), func(_ context.Context, i int, _ batch.Emit) error {
			return cut.add(tables[i])
		}), nil)
		return flow.Count(len(cut.blocks), cut.merge), err
	}, input, store)
}

func emptyGroup(spec Spec) *batch.Batch {
	b := &batch.Batch{Rows: 1}
	for _, a := range append(slices.Clone(spec.Aggregates), Aggregate{Func: Count, Type: rankType}) {
		v := &batch.Vector{Type: a.Type}
		if a.Func == Count {
			v.AppendInt(0)
		} else {
			v.AppendNull()
		}
		b.Cols = append(b.Cols, v)
	}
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
	b.Cols = b.Cols[:g.merging.Rank+1]
	return column.EmitSlices(b, emit)
}

// partitions holds partial groups by some bits of their hash. Each level uses other bits.
type partitions struct {
	*grouping
	level int

	mu     sync.Mutex
	used   bool
	blocks [1 << partitionBits][]*spill.Block
}

// gather aggregates the input into a table for each worker, and moves a table that passes its share into the partitions.
func (p *partitions) gather(ctx context.Context, input batch.Stream, spec Spec, share int64) ([]*table, error) {
	var tables batch.Locals[table]
	err := batch.Run(ctx, input, func(ctx context.Context, seq int, part batch.Part) error {
		t := tables.Take().prepare(spec, int(min(share/16, 1<<21)))
		defer tables.Give(t)
		rank := flow.Rank(seq)
		return part(ctx, func(b *batch.Batch) error {
			t.add(b, rank)
			rank += int64(b.Rows)
			if p.store.Fits(&t.lease, t.footprint(), share) && !t.futile() {
				return nil
			}
			return p.add(t)
		})
	})
	return tables.All(), err
}

// add moves the groups of a table into the partitions.
func (p *partitions) add(t *table) error {
	partial := t.partial()
	var members [len(p.blocks)][]int32
	for i := range members {
		members[i] = make([]int32, 0, t.groups*5/4/len(members))
	}
	group := int32(0)
	_ = column.EmitSlices(t.keys.Keys, func(b *batch.Batch) error {
		for _, hash := range t.scratch.Hashes(b.Cols, b.Rows) {
			i := hash >> (32 - partitionBits*(p.level+1)) % uint64(len(members))
			members[i] = append(members[i], group)
			group++
		}
		return nil
	})
	// One column is dealt out at a time, so that it stays in cache.
	var pieces [len(members)]batch.Batch
	for _, v := range partial.Cols {
		for i, rows := range members {
			piece := &batch.Vector{Type: v.Type}
			column.AppendRows(piece, v, rows)
			pieces[i] = batch.Batch{Rows: len(rows), Cols: append(pieces[i].Cols, piece)}
		}
	}
	for i, piece := range pieces {
		if piece.Rows == 0 {
			continue
		}
		block, err := p.store.Put(&piece)
		if err != nil {
			return err
		}
		p.mu.Lock()
		p.used, p.blocks[i] = true, append(p.blocks[i], block)
		p.mu.Unlock()
	}
	t.reset()
	p.store.Fits(&t.lease, 0, 0)
	return nil
}

// merge emits the groups of one partition, which it cuts again if they do not fit.
func (p *partitions) merge(ctx context.Context, i int, emit batch.Emit) error {
	t := p.mergers.Take().prepare(p.merging, 0)
	finer := &partitions{grouping: p.grouping, level: p.level + 1}
	for _, block := range p.blocks[i] {
		b, err := p.store.Take(block)
		if err != nil {
			return err
		}
		err = column.EmitSlices(b, func(b *batch.Batch) error {
			t.add(b, 0)
			if p.store.Fits(&t.lease, t.footprint(), p.share) || p.level == maxLevel {
				return context.Cause(ctx)
			}
			return finer.add(t)
		})
		if err != nil {
			return err
		}
	}
	if !finer.used {
		defer p.mergers.Give(t)
		defer t.reset()
		return p.emit(t, emit)
	}
	err := finer.add(t)
	p.mergers.Give(t)
	for i := 0; err == nil && i < len(finer.blocks); i++ {
		err = finer.merge(ctx, i, emit)
	}
	return err
}
