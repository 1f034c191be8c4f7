package lower

import (
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/plan"

	"ccvfs/engine/vector/compute"
	"ccvfs/engine/vector/rel"
)

func (d *draft) join(n *plan.JoinNode) *relation {
	op := n.Op
	require(!op.IsLateral() && !op.IsFullOuter() && !op.IsPlaceholder() && !op.IsLookup() && !op.IsMerge())
	sides := [2]*relation{d.anyInput(0), d.anyInput(1)}
	require(sides[0].plain() && sides[1].plain())
	if op.IsRange() {
		// go-mysql-server sorts both sides, which pays only when both are large.
		const fewRanges = 2000
		sides[0].node, sides[1].node = rel.Unsorted(sides[0].node), rel.Unsorted(sides[1].node)
		require(min(rel.Rows(sides[0].node), rel.Rows(sides[1].node)) <= fewRanges || hasEquality(d.ctx, n.Filter))
	}
	switch {
	case op.IsPartial():
		return d.sift(n, sides, 0, op.IsSemi())
	case op.IsLeftOuter() && (op.IsExcludeNulls() || isAntiSide(d.children[1].unwrapped().node)):
		r := d.sift(n, sides, 0, false)
		r.outputs = slices.Concat(r.outputs, nullsFor(sides[1].outputs))
		return r
	case op.IsLeftOuter():
		return d.leftJoin(n, sides[0], sides[1])
	}
	for i, child := range d.children {
		// go-mysql-server may spell a semi join as an inner join with DISTINCT, below a projection of the other side.
		// One that the query asks for is always within a derived table.
		distinct := child.unwrapped()
		if _, ok := distinct.node.(*plan.Distinct); ok && distinct.children[0].relation != nil {
			sides[i] = distinct.input(0)
			r, outputs := d.sift(n, sides, 1-i, true), [2][]typed{sides[0].outputs, sides[1].outputs}
			outputs[i] = nullsFor(outputs[i])
			r.outputs = slices.Concat(outputs[:]...)
			return r
		}
	}
	r := d.pair(sides[0], sides[1])
	r.node, r.pending = rel.Product(sides[0].node, sides[1].node), slices.Concat(sides[0].pending, sides[1].pending)
	r.fault = sides[0].fault
	r.addFault(sides[1].fault)
	if !op.IsCross() && n.Filter != nil {
		r = d.filter(r, n.Filter)
	}
	r.outputs = r.outputs[len(d.scope.lateral):]
	return r
}

// unwrapped is the side of a join, without what the row path would put around it to run that join.
func (d *draft) unwrapped() *draft {
	switch d.node.(type) {
	case *plan.HashLookup, *plan.CachedResults, *plan.RangeHeap:
		return d.children[0].unwrapped()
	}
	return d
}

// isAntiSide knows how go-mysql-server may spell an anti join: as a left join with
// a projection that ends in a constant, below a filter that keeps the rows where that is NULL.
func isAntiSide(n sql.Node) bool {
	project, ok := n.(*plan.Project)
	if ok {
		_, ok = project.Projections[len(project.Projections)-1].(*expression.Literal)
	}
	return ok
}

func nullsFor(outputs []typed) []typed {
	nulls := make([]typed, len(outputs))
	for i, e := range outputs {
		nulls[i] = typed{compute.Null(e.Type), e.boxed}
	}
	return nulls
}

// pair has the columns that a join's condition indexes into: those to the left in enclosing joins, and then its own.
func (d *draft) pair(left, right *relation) *relation {
	return &relation{outputs: slices.Concat(make([]typed, len(d.scope.lateral)), left.outputs, right.outputs)}
}

func (d *draft) on(n *plan.JoinNode, left, right *relation) []*compute.Expr {
	if n.Filter == nil {
		return nil
	}
	b := d.binder(d.scope, d.pair(left, right))
	b.input = nil
	return []*compute.Expr{b.condition(n.Filter)}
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

// sift keeps the rows of one side that have a match in the other, or those that have none.
func (d *draft) sift(n *plan.JoinNode, sides [2]*relation, kept int, matching bool) *relation {
	r, other, on := sides[kept], sides[1-kept], d.on(n, sides[0], sides[1])
	require(len(other.pending) == 0)
	var verdict, mark *compute.Expr
	if n.Op.IsExcludeNulls() && len(on) > 0 {
		on, verdict = nil, on[0]
	}
	if r.node, mark = rel.Mark(r.node, other.node, on, verdict); !matching {
		mark = compute.Test(compute.Not, mark)
	}
	r.node = rel.Filter(r.node, mark)
	return r
}

func hasEquality(ctx *sql.Context, condition sql.Expression) bool {
	return slices.ContainsFunc(expression.SplitConjunction(ctx, condition), func(e sql.Expression) bool {
		_, ok := e.(*expression.Equals)
		return ok
	})
}
