package join

import (
	"context"
	"fmt"
	"math"
	"slices"

	"ccvfs/batch"
	"ccvfs/batch/column"
	"ccvfs/engine/vector/compute"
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

// build reads the hashed side. It then joins up the pieces of each column, and indexes the keys.
func (j *joining) build(ctx context.Context, store *spill.Store, denseSpan int) error {
	batches, err := flow.Gather(ctx, j.hashed.Rows, func(b *batch.Batch) (*batch.Batch, error) {
		b = b.Clone()
		return b, store.Reserve(column.Footprint(b.Cols), purpose)
	})
	if err != nil {
		return err
	}
	all := column.NewBatch(j.hashed.Types)
	pieces := make([][]*batch.Vector, len(j.hashed.Types))
	for _, b := range batches {
		all.Rows += b.Rows
		for c, v := range b.Cols {
			pieces[c] = append(pieces[c], v)
		}
	}
	if all.Rows >= math.MaxInt32 || slices.ContainsFunc(pieces, func(pieces []*batch.Vector) bool { return textSize(pieces) >= math.MaxUint32 }) {
		return fmt.Errorf("%w: %s has over 2 billion rows, or 4 GiB in one column", spill.ErrMemory, purpose)
	}
	err = batch.Each(ctx, flow.Count(len(all.Cols), func(_ context.Context, c int, _ batch.Emit) error {
		v, size := all.Cols[c], column.Footprint(pieces[c])
		if c >= j.keyCount {
			pieces[c] = append(pieces[c], compute.Null(v.Type).Value)
		}
		if !concatCoded(v, pieces[c]) {
			concat(v, pieces[c])
		}
		pieces[c] = nil
		return store.Reserve(v.Footprint()-size, purpose)
	}), nil)
	if err != nil {
		return err
	}
	j.rows = &batch.Batch{Rows: all.Rows, Cols: all.Cols[j.keyCount:]}
	return j.index(ctx, &batch.Batch{Rows: all.Rows, Cols: all.Cols[:j.keyCount]}, store, denseSpan)
}

func textSize(pieces []*batch.Vector) (size int) {
	for _, piece := range pieces {
		size += column.TextSize(piece.Spans)
	}
	return size
}

func concat(v *batch.Vector, pieces []*batch.Vector) {
	rows := 0
	for _, piece := range pieces {
		rows += piece.Len()
	}
	column.Reserve(v, rows, textSize(pieces))
	for _, piece := range pieces {
		column.Append(v, piece)
	}
}

// concatCoded is concat for text with few values. It declines anything else.
func concatCoded(v *batch.Vector, pieces []*batch.Vector) bool {
	if !v.Type.Kind.HasSpans() {
		return false
	}
	values := keys.New([]batch.Type{v.Type}, 0)
	var scratch keys.Scratch
	var ids []int32
	for _, piece := range pieces {
		added, _ := values.Add(&scratch, []*batch.Vector{piece}, piece.Len())
		if ids = append(ids, added...); values.Len() > fewValues {
			return false
		}
	}
	column.GatherCoded(v, values.Keys.Cols[0], ids)
	return true
}

func (j *joining) index(ctx context.Context, hashed *batch.Batch, store *spill.Store, denseSpan int) (err error) {
	var ids []int32
	if j.table, ids, err = keys.Index(ctx, j.hashed.Types[:j.keyCount], hashed, denseSpan); err != nil {
		return err
	}
	for row, id := range ids {
		if int(id) != row {
			j.listMembers(ids)
			break
		}
	}
	if j.Overlap {
		j.sortRanges()
	}
	return store.Reserve(j.table.Footprint()-column.Filled(hashed.Cols)+int64(4*(len(j.starts)+len(j.members)+len(j.furthest))), purpose)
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
