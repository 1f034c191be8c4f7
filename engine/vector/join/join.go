// Package join joins two streams by hashing the keys of one and looking up the
// rows of the other, in parallel. It may import batch, compute, flow, keys and spill.
package join

import (
	"context"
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
	// Low and High are the ends of a row's range, as places after the keys, if the Spec says Overlap.
	Low, High int
}

// Spec describes a join. A pair is the columns of the left row and then those of the right, without the keys.
type Spec struct {
	Kind        Kind
	Left, Right Side
	// NullMatches has an element for each key.
	NullMatches []bool
	// Residual, if set, has the conditions that a pair must meet besides.
	Residual *compute.Program
	// Overlap says of a join without keys that Residual holds only where the ranges of the two rows overlap.
	Overlap bool
	// HashLeft keeps the left side in memory. Otherwise the right is kept, and rows come in the order of the left.
	HashLeft bool
	// Sieves has an element for each key. Those that are not nil get the hashed values before the other side is read.
	Sieves []*compute.Sieve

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
		for c, sieve := range spec.Sieves {
			if sieve != nil {
				sieve.Store(j.mesh(c))
			}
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
	// furthest has for each of the members of an Overlap the row with the highest end so far.
	furthest []int32
	matched  []atomic.Bool // of a hashed left side
}

func (j *joining) mesh(key int) *compute.Mesh {
	if v := j.table.Keys.Cols[key]; !v.Wide() {
		return compute.MeshOf(v)
	}
	return nil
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
