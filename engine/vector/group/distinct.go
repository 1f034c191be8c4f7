package group

import (
	"context"
	"math"
	"slices"

	"ccvfs/batch"
	"ccvfs/engine/vector/flow"
	"ccvfs/engine/vector/spill"
)

// A Spec with distinct aggregates is taken apart into branches, which all gather in one pass over the input.
// The first branch has the other aggregates. Each further one groups by the keys and one list of
// distinct columns, and then aggregates those groups by the keys alone. A last grouping merges the branches.

type branch struct {
	distinct []int
	places   []int // of its aggregates in the Spec
}

func (s Spec) branches() []branch {
	branches := []branch{{}}
	for place, a := range s.Aggregates {
		i := slices.IndexFunc(branches, func(b branch) bool { return slices.Equal(b.distinct, a.Distinct) })
		if i < 0 {
			i, branches = len(branches), append(branches, branch{distinct: a.Distinct})
		}
		branches[i].places = append(branches[i].places, place)
	}
	return branches
}

// specs returns how the branch gathers the input, and for a distinct one how it then aggregates its groups.
func (b branch) specs(whole Spec) (gather, aggregate Spec) {
	aggregate = Spec{Types: whole.Types, Keys: whole.Keys, Rank: whole.Rank}
	for _, place := range b.places {
		aggregate.Aggregates = append(aggregate.Aggregates, whole.Aggregates[place])
	}
	if b.distinct == nil {
		return aggregate, Spec{}
	}
	gather = Spec{Types: whole.Types, Keys: slices.Concat(whole.Keys, b.distinct), Rank: Unwanted}
	aggregate.Types, aggregate.Keys, aggregate.Rank = gather.keyTypes(), leading(len(whole.Keys)), Unwanted
	for i := range aggregate.Aggregates {
		aggregate.Aggregates[i].Column, aggregate.Aggregates[i].Distinct = len(whole.Keys), nil
	}
	return gather, aggregate
}

func mergeBranches(ctx context.Context, input batch.Stream, spec Spec, budget *spill.Budget, store *spill.Store) (batch.Stream, error) {
	branches := spec.branches()
	gatherings, seconds := make([]*gathering, len(branches)), make([]Spec, len(branches))
	for i, b := range branches {
		var first Spec
		first, seconds[i] = b.specs(spec)
		gatherings[i] = newGathering(first, store, budget.Share(len(branches)*batch.Workers(ctx)))
	}
	parts, err := gather(ctx, input, gatherings...)
	if err != nil {
		return nil, err
	}
	merging := spec.merging()
	for i := range merging.Aggregates {
		merging.Aggregates[i].residue = 0 // only one branch has a value for each
	}
	return By(batch.Concat(len(branches), func(i int) (batch.Stream, error) {
		groups := flow.Deferred(gatherings[i].finish)
		if i > 0 {
			for a := range seconds[i].Aggregates {
				seconds[i].Aggregates[a].shuffled = parts > 1
			}
			groups = By(groups, seconds[i], budget)
		}
		return branches[i].padded(groups, merging), nil
	}), merging, budget), nil
}

// padding is a worker's memory for the columns that a branch lacks.
type padding struct {
	out    batch.Batch
	blanks []batch.Vector
}

// padded gives the groups of a branch all the columns that merging takes: NULL for the aggregates of others, and the last of all ranks.
func (b branch) padded(groups batch.Stream, merging Spec) batch.Stream {
	keys, blanks := len(merging.Keys), make([]batch.Vector, len(merging.Types))
	for c, t := range merging.Types {
		if blanks[c].Type = t; c == merging.Rank {
			blanks[c].AppendInt(math.MaxInt64)
		} else {
			blanks[c].AppendNull()
		}
	}
	return batch.Map(groups, func(_ context.Context, p *padding, in *batch.Batch, emit batch.Emit) error {
		p.out.Rows, p.out.Cols, p.blanks = in.Rows, append(p.out.Cols[:0], in.Cols[:keys]...), batch.Resize(p.blanks, len(blanks))
		for c := keys; c < len(blanks); c++ {
			v := &p.blanks[c]
			if own := slices.Index(b.places, c-keys); own >= 0 {
				v = in.Cols[keys+own]
			} else if c == merging.Rank && b.distinct == nil {
				v = in.Cols[len(in.Cols)-1]
			} else {
				v.Repeat(&blanks[c], 0, in.Rows)
			}
			p.out.Cols = append(p.out.Cols, v)
		}
		return emit(&p.out)
	})
}
