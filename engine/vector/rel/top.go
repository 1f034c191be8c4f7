package rel

import (
	"context"
	"math"

	"ccvfs/batch"
	"ccvfs/engine/vector/compute"
	"ccvfs/engine/vector/flow"
	"ccvfs/engine/vector/order"
)

// narrowed plans the input of a top-N. If that is a table, it first peeks at the rows that are likely to come
// first, and then skips all that lie behind the last of those. So the latest rows of a log are found without reading it.
func (s *sorting) narrowed(below request) *Step {
	const mostRows = 10_000
	key := s.keys[0]
	if source, ok := Unfiltered(s.Node).(*Source); !ok || !source.Peeks || s.limit < 1 || s.limit > mostRows || key.Op != compute.Column || !key.Type.Kind.HasInts() {
		return s.Node.plan(below)
	}
	peek := below.ask([]*Expr{key.Expr}, below.conditions)
	peek.peek = &key
	likely := s.Node.plan(peek)
	sieve := new(compute.Sieve)
	below.conditions = append([]*Expr{sieve.Sift(key.Expr)}, below.conditions...)
	input := s.Node.plan(below)
	spec := order.Spec{Types: []batch.Type{key.Type}, Keys: []order.Key{{Descending: key.Descending}}, Limit: s.limit}
	return &Step{Label: input.Label, Inputs: input.Inputs, Open: func() batch.Stream {
		return flow.Deferred(func(ctx context.Context) (batch.Stream, error) {
			// An error is left for the whole reading to meet, in its order.
			last, _ := batch.Collect(ctx, flow.Limit(order.By(likely.Open(), spec, below.budget), s.limit-1, 1))
			sieve.Store(meshUpTo(last, key.Descending))
			return input.Open(), nil
		})
	}}
}

// meshUpTo lets through what comes no later than the only row of last. It is nil if there is none to go by.
func meshUpTo(last []*batch.Batch, descending bool) *compute.Mesh {
	if len(last) == 0 {
		return nil
	}
	switch v := last[0].Cols[0]; {
	case v.Wide() || v.Nulls.Has(0):
		return nil
	case descending:
		return &compute.Mesh{Low: v.Ints[0], High: math.MaxInt64}
	default:
		return &compute.Mesh{Low: math.MinInt64, High: v.Ints[0], Nulls: true}
	}
}
