package group

import (
	"context"
	"sync"
	"sync/atomic"

	"ccvfs/batch"
	"ccvfs/batch/column"
	"ccvfs/engine/vector/spill"
)

const (
	partitionBits = 6
	maxLevel      = 32/partitionBits - 1 // a table's slots go by the upper half of the hash
)

// partitions holds partial groups by some bits of their hash. Each level uses other bits.
type partitions struct {
	*grouping
	level int
	size  atomic.Int64 // in bytes

	mu     sync.Mutex
	blocks [1 << partitionBits][]*spill.Block
}

// add moves the groups of a table into the partitions.
func (p *partitions) add(t *table) error {
	partial := t.partial()
	var members [len(p.blocks)][]int32
	for i := range members {
		members[i] = make([]int32, 0, t.groups*5/4/len(members))
	}
	group := int32(0)
	_ = column.EmitSlices(t.keys.Words(), func(b *batch.Batch) error {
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
		p.size.Add(1 + column.Filled(piece.Cols))
		block, err := p.store.Put(&piece)
		if err != nil {
			return err
		}
		p.mu.Lock()
		p.blocks[i] = append(p.blocks[i], block)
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
	if finer.size.Load() == 0 {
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
