package join

import (
	"context"
	"fmt"
	"math"
	"slices"

	"ccvfs/batch"
	"ccvfs/batch/column"
	"ccvfs/engine/vector/flow"
	"ccvfs/engine/vector/keys"
	"ccvfs/engine/vector/spill"
)

const (
	purpose = "the smaller side of a join"
	// maxDenseSpan is the range up to which a key is indexed by value, however few its rows.
	maxDenseSpan = 1 << 18
	// Text with so few values gets codes, which spare later operators from reading it.
	fewValues = column.BatchRows / 4
)

// build reads the hashed side. It then indexes the keys and joins up each column, all in parallel.
func (j *joining) build(ctx context.Context, store *spill.Store, denseSpan int) error {
	batches, err := flow.Gather(ctx, j.hashed.Rows, func(b *batch.Batch) (*batch.Batch, error) {
		b = b.Clone()
		return b, store.Reserve(column.Footprint(b.Cols), purpose)
	})
	if err != nil {
		return err
	}
	j.rows = column.NewBatch(j.hashed.Types[j.keyCount:])
	pieces := make([][]*batch.Vector, len(j.hashed.Types))
	for _, b := range batches {
		j.rows.Rows += b.Rows
		for c, v := range b.Cols {
			pieces[c] = append(pieces[c], v)
		}
	}
	if j.rows.Rows >= math.MaxInt32 || slices.ContainsFunc(pieces, func(pieces []*batch.Vector) bool { return textSize(pieces) >= math.MaxUint32 }) {
		return fmt.Errorf("%w: %s has over 2 billion rows, or 4 GiB in one column", spill.ErrMemory, purpose)
	}
	clear(pieces[:j.keyCount])
	return batch.Each(ctx, flow.Count(1+len(j.rows.Cols), func(_ context.Context, i int, _ batch.Emit) error {
		if i == 0 {
			return j.index(batches, store, denseSpan)
		}
		c := j.keyCount + i - 1
		v := j.rows.Cols[i-1]
		if !concatCoded(v, pieces[c]) {
			concat(v, pieces[c], j.rows.Rows)
		}
		size := v.Footprint() - column.Footprint(pieces[c])
		for b := range batches {
			batches[b].Cols[c], pieces[c][b] = nil, nil
		}
		return store.Reserve(size, purpose)
	}), nil)
}

func textSize(pieces []*batch.Vector) (size int) {
	for _, piece := range pieces {
		size += column.TextSize(piece.Spans)
	}
	return size
}

// concat fills v with the pieces and then a NULL.
func concat(v *batch.Vector, pieces []*batch.Vector, rows int) {
	column.Reserve(v, rows+1, textSize(pieces))
	for _, piece := range pieces {
		column.Append(v, piece)
	}
	v.AppendNull()
}

// concatCoded is concat for text with few values. It declines anything else.
func concatCoded(v *batch.Vector, pieces []*batch.Vector) bool {
	if !v.Type.Kind.HasSpans() {
		return false
	}
	values := keys.New([]batch.Type{v.Type}, 0)
	null := &batch.Vector{Type: v.Type}
	null.AppendNull()
	var scratch keys.Scratch
	var ids []int32
	for _, piece := range append(slices.Clip(pieces), null) {
		added, _ := values.Add(&scratch, []*batch.Vector{piece}, piece.Len())
		if ids = append(ids, added...); values.Len() > fewValues {
			return false
		}
	}
	column.GatherCoded(v, values.Keys.Cols[0], ids)
	return true
}

func (j *joining) index(batches []*batch.Batch, store *spill.Store, denseSpan int) error {
	j.table = keys.New(j.hashed.Types[:j.keyCount], max(denseSpan, keys.MaxGap*j.rows.Rows))
	ids := make([]int32, 0, j.rows.Rows)
	var scratch keys.Scratch
	var reserved int64
	for _, b := range batches {
		added, _ := j.table.Add(&scratch, b.Cols[:j.keyCount], b.Rows)
		ids = append(ids, added...)
		size := j.table.Footprint() + int64(12*len(ids))
		if err := store.Reserve(size-reserved-column.Footprint(b.Cols[:j.keyCount]), purpose); err != nil {
			return err
		}
		reserved = size
		clear(b.Cols[:j.keyCount])
	}
	if j.table.Len() < len(ids) || !slices.IsSorted(ids) {
		j.listMembers(ids)
	}
	return nil
}

func (j *joining) listMembers(ids []int32) {
	ends := make([]int32, j.table.Len()+2)
	for _, id := range ids {
		ends[id+2]++
	}
	for id := 2; id < len(ends); id++ {
		ends[id] += ends[id-1]
	}
	j.starts, j.members = ends, make([]int32, len(ids))
	for row, id := range ids {
		j.members[ends[id+1]] = int32(row)
		ends[id+1]++
	}
}
