package lower

import (
	"slices"

	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/plan"

	"ccvfs/engine/vector/compute"
	"ccvfs/engine/vector/rel"
)

func (d *draft) join(n *plan.JoinNode) *relation {
	op := n.Op
	require(!op.IsLateral() && !op.IsFullOuter() && !op.IsPlaceholder() && !op.IsExcludeNulls())
	left, right := d.anyInput(0), d.anyInput(1)
	require(left.plain() && right.plain())
	switch {
	case op.IsPartial():
		return d.semiJoin(n, left, right)
	case op.IsLeftOuter():
		return d.leftJoin(n, left, right)
	}
	r := d.pair(left, right)
	r.node, r.pending = rel.Product(left.node, right.node), slices.Concat(left.pending, right.pending)
	r.fault = left.fault
	r.addFault(right.fault)
	if !op.IsCross() && n.Filter != nil {
		r = d.filter(r, n.Filter)
	}
	r.outputs = r.outputs[len(d.scope.lateral):]
	return r
}

// unwrapped is the side of a join, without what the row path would put around it to run that join.
func (d *draft) unwrapped() *draft {
	switch d.node.(type) {
	case *plan.HashLookup, *plan.CachedResults:
		return d.children[0].unwrapped()
	}
	return d
}

// pair has the columns that a join's condition indexes into: those to the left in enclosing joins, and then its own.
func (d *draft) pair(left, right *relation) *relation {
	return &relation{outputs: slices.Concat(make([]typed, len(d.scope.lateral)), left.outputs, right.outputs)}
}

func (d *draft) leftJoin(n *plan.JoinNode, left, right *relation) *relation {
	require(len(right.pending) == 0)
	padded, columns := rel.Union(rel.Branch{Node: right.node, Outputs: exprsOf(right.outputs)})
	right.outputs = retyped(columns, right.outputs)
	sides := [2]rel.Node{left.node, padded}
	var on []*compute.Expr
	for _, e := range expression.SplitConjunction(d.ctx, n.Filter) {
		// A subquery is joined beforehand to the one side whose columns it uses.
		joinedTo := func(side int) bool {
			b := d.binder(d.scope, d.pair(left, right))
			b.input, b.reachable = &relation{node: sides[side]}, slices.Clone(b.fields)
			own := b.reachable[len(b.fields)-len(left.outputs)-len(right.outputs):]
			clear([2][]typed{own[len(left.outputs):], own[:len(left.outputs)]}[side])
			return attempt(func() { on = append(on, b.condition(e)); sides[side] = b.input.node })
		}
		require(joinedTo(0) || joinedTo(1))
	}
	left.node, left.outputs = rel.LeftJoin(sides[0], sides[1], on), slices.Concat(left.outputs, right.outputs)
	return left
}

// semiJoin keeps the left rows that have a match, or for an anti join those that have none.
func (d *draft) semiJoin(n *plan.JoinNode, left, right *relation) *relation {
	require(len(right.pending) == 0)
	var on []*compute.Expr
	if n.Filter != nil {
		b := d.binder(d.scope, d.pair(left, right))
		b.input = nil
		on = append(on, b.condition(n.Filter))
	}
	marked, kept := rel.Mark(left.node, right.node, on, nil)
	if n.Op.IsAnti() {
		kept = compute.Test(compute.Not, kept)
	}
	left.node = rel.Filter(marked, kept)
	return left
}
