// Package join joins two streams by hashing the keys of one and looking up the
// rows of the other, in parallel. It may import batch, column, compute, flow, keys and spill.
package join

import (
	"context"
	"fmt"
	"math"
	"slices"
	"sync/atomic"

	"ccvfs/batch"
	"ccvfs/batch/column"
	"ccvfs/engine/vector/compute"
	"ccvfs/engine/vector/flow"
	"ccvfs/engine/vector/keys"
	"ccvfs/engine/vector/spill"
)

// Kind says what a join makes of the pairs of rows that match.
type Kind uint8

// The kinds.
const (
	Inner Kind = iota // each pair
	Left              // each pair, and each left row without one, with NULLs for the right
	Mark              // each left row once, with a last column that says whether it has a match
)

// Side is an input. Its batches hold the keys, and then the columns that are passed on.
type Side struct {
	Rows  batch.Stream
	Types []batch.Type
}

// Spec describes a join. A pair is the columns of the left row and then those of the right, without the keys.
type Spec struct {
	Kind        Kind
	Left, Right Side
	// NullMatches has an element for each key.
	NullMatches []bool
	// Residual, if set, has the conditions that a pair must meet besides.
	Residual *compute.Program
	// HashLeft keeps the left side in memory. Otherwise the right is kept, and rows come in the order of the left.
	HashLeft bool

	// The rest gives a Mark the three values of IN, and rules out HashLeft.

	// Verdict, if set, makes a condition of each pair. A row without a true one, but with one that is NULL, is marked NULL.
	Verdict *compute.Program
	// KeyIsVerdict does the same for the comparison of the only key, in a join without Residual.
	KeyIsVerdict bool
}

// Hash streams the join.
func Hash(spec Spec, budget *spill.Budget) batch.Stream {
	store := budget.NewStore()
	return flow.Deferred(func(ctx context.Context) (batch.Stream, error) {
		j := &joining{Spec: spec, keyCount: len(spec.NullMatches), hashed: spec.Right, probed: spec.Left}
		if spec.HashLeft {
			j.hashed, j.probed = j.probed, j.hashed
		}
		if err := j.build(ctx, store, int(min(budget.Share(1)/8, maxDenseSpan))); err != nil {
			return nil, err
		}
		probing := batch.Map(j.probed.Rows, j.probe)
		if !spec.HashLeft || spec.Kind == Inner {
			return probing, nil
		}
		j.matched = make([]atomic.Bool, j.rows.Rows)
		return j.withLeftovers(probing), nil
	}, spec.Left.Rows, spec.Right.Rows, store)
}

type joining struct {
	Spec
	keyCount       int
	hashed, probed Side

	table *keys.Table
	// rows are the hashed side without its keys, followed by a row of NULLs that Rows does not count.
	rows *batch.Batch
	// The rows with key id are members[starts[id]:starts[id+1]]. Both are nil if each id is its own row.
	starts, members []int32
	matched         []atomic.Bool // of a hashed left side
}

const (
	purpose = "the smaller side of a join"
	// maxDenseSpan is the range up to which a key is indexed by value, however few its rows.
	maxDenseSpan = 1 << 23
)

func (j *joining) build(ctx context.Context, store *spill.Store, denseSpan int) error {
	batches, err := flow.Gather(ctx, j.hashed.Rows, func(b *batch.Batch) (*batch.Batch, error) {
		b = b.Clone()
		return b, store.Reserve(column.Footprint(b.Cols), purpose)
	})
	if err != nil {
		return err
	}
	if err := j.allocate(batches); err != nil {
		return err
	}
	j.table = keys.New(j.hashed.Types[:j.keyCount], min(denseSpan, 1<<20+1024*j.rows.Rows))
	ids := make([]int32, 0, j.rows.Rows)
	var scratch keys.Scratch
	var reserved int64
	for i, b := range batches {
		added, _ := j.table.Add(&scratch, b.Cols[:j.keyCount], b.Rows)
		ids = append(ids, added...)
		for c, v := range j.rows.Cols {
			column.Append(v, b.Cols[j.keyCount+c])
		}
		batches[i] = nil
		size := j.table.Footprint() + column.Filled(j.rows.Cols) + int64(12*len(ids))
		if err := store.Reserve(size-reserved-column.Footprint(b.Cols), purpose); err != nil {
			return err
		}
		reserved = size
	}
	for _, v := range j.rows.Cols {
		v.AppendNull()
	}
	if j.table.Len() < len(ids) || !slices.IsSorted(ids) {
		j.listMembers(ids)
	}
	return nil
}

// allocate makes room for all the hashed rows at once.
func (j *joining) allocate(batches []*batch.Batch) error {
	j.rows = column.NewBatch(j.hashed.Types[j.keyCount:])
	text := make([]int, len(j.hashed.Types))
	for _, b := range batches {
		j.rows.Rows += b.Rows
		for c, v := range b.Cols {
			for _, span := range v.Spans {
				text[c] += int(span.End - span.Start)
			}
			if text[c] >= math.MaxUint32 || j.rows.Rows >= math.MaxInt32 {
				return fmt.Errorf("%w: %s has over 2 billion rows, or 4 GiB in one column", spill.ErrMemory, purpose)
			}
		}
	}
	for c, v := range j.rows.Cols {
		column.Reserve(v, j.rows.Rows+1, text[j.keyCount+c])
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

// withLeftovers follows the probing with the rows of a hashed left side that are still owed, once all of it is done.
func (j *joining) withLeftovers(probing batch.Stream) batch.Stream {
	var turns batch.Turns
	probes := 0
	counted := flow.Parts(func(ctx context.Context) (batch.Part, error) {
		part, err := probing.Next(ctx)
		if err != nil {
			return nil, err
		}
		seq := probes
		probes++
		return func(ctx context.Context, emit batch.Emit) error {
			err := part(ctx, emit)
			if err == nil {
				turns.Done(seq)
			}
			return err
		}, nil
	})
	parts := (j.rows.Rows + column.BatchRows - 1) / column.BatchRows
	owed := flow.Count(parts, func(ctx context.Context, i int, emit batch.Emit) error {
		if err := turns.Wait(ctx, probes+i); err != nil {
			return err
		}
		turns.Done(probes + i)
		return emit(j.leftovers(i*column.BatchRows, min((i+1)*column.BatchRows, j.rows.Rows)))
	})
	return batch.Concat(2, func(i int) (batch.Stream, error) { return []batch.Stream{counted, owed}[i], nil })
}

func (j *joining) leftovers(start, end int) *batch.Batch {
	if j.Kind == Mark {
		b, marks := column.Slice(j.rows, start, end), &batch.Vector{Type: compute.Boolean}
		for row := start; row < end; row++ {
			marks.Ints = append(marks.Ints, int64(column.Bit(j.matched[row].Load())))
		}
		b.Cols = append(b.Cols, marks)
		return b
	}
	var unmatched []int32
	for row := start; row < end; row++ {
		if !j.matched[row].Load() {
			unmatched = append(unmatched, int32(row))
		}
	}
	b := new(batch.Batch)
	b.Gather(j.rows, unmatched)
	for _, t := range j.probed.Types[j.keyCount:] {
		nulls := new(batch.Vector)
		nulls.Repeat(compute.Null(t).Value, 0, b.Rows)
		b.Cols = append(b.Cols, nulls)
	}
	return b
}
