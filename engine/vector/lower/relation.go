package lower

import (
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/plan"
	"github.com/dolthub/go-mysql-server/sql/types"

	"ccvfs/engine/vector/compute"
	"ccvfs/engine/vector/rel"
)

// relation is a node of the row path, on batches.
type relation struct {
	node    rel.Node
	outputs []typed

	// pending are the conditions of a subquery that read the row around it. They go into a join with that row.
	pending []*compute.Expr
	// fault, if set, is the error that a row raises once it meets the pending conditions.
	fault *compute.Expr
	// aggregated says that the subquery has one row for each outer row, with NULL columns if that join finds none.
	aggregated bool
	// onlyFirst says that of the rows that the join finds, the subquery keeps the first.
	onlyFirst bool
}

// plain reports whether more conditions, or a join, can be added without changing what the pending ones select.
func (r *relation) plain() bool { return !r.aggregated && !r.onlyFirst }

// relate lowers a draft's node over the relations of its children, or declines.
func (d *draft) relate() *relation {
	switch n := d.node.(type) {
	case *plan.ResolvedTable:
		return d.scan(n)
	case *plan.TableAlias:
		return d.input(0)
	}
	require(d.enabled)
	switch n := d.node.(type) {
	case *plan.SubqueryAlias, *plan.HashLookup, *plan.CachedResults:
		return d.input(0)
	case *plan.Project:
		r := d.input(0)
		b := d.binder(d.scope, r)
		r.outputs = nil
		for _, e := range n.Projections {
			r.outputs = append(r.outputs, b.projected(b.expr(e)))
		}
		return r
	case *plan.Filter:
		return d.filter(d.input(0), n.Expression)
	case *plan.Having:
		return d.filter(d.input(0), n.Cond)
	case *plan.Limit:
		require(!n.CalcFoundRows)
		return limit(d.input(0), 0, d.count(n.Limit))
	case *plan.Offset:
		return limit(d.input(0), d.count(n.Offset), rel.NoLimit)
	case *plan.Sort:
		return d.sort(d.anyInput(0), n.SortConditions)
	case *plan.TopN:
		require(!n.CalcFoundRows)
		return limit(d.sort(d.anyInput(0), n.SortConditions), 0, d.count(n.Limit))
	case *plan.Distinct:
		return d.distinct(d.anyInput(0))
	case *plan.GroupBy:
		return d.group(d.anyInput(0), n)
	case *plan.Window:
		return d.window(d.anyInput(0), n)
	case *plan.JoinNode:
		return d.join(n)
	case *plan.SetOp:
		return d.setOp(n)
	}
	panic(declined{})
}

// input is a copy of the relation of a child.
func (d *draft) input(i int) *relation {
	require(d.children[i].relation != nil)
	return new(*d.children[i].relation)
}

// anyInput also takes a child from the row path, for the operators that gain enough to be worth unboxing its rows.
func (d *draft) anyInput(i int) *relation {
	if d.children[i].relation == nil {
		require(d.readsTable)
		return d.children[i].unwrapped().unboxed()
	}
	return d.input(i)
}

func (d *draft) filter(r *relation, condition sql.Expression) *relation {
	require(r.plain())
	b := d.binder(d.scope, r)
	b.mayCorrelate = true
	var conditions []*compute.Expr
	isJoin := rel.IsProduct(r.node) // whose conditions have no order, and must stay equalities to be hashed
	for _, e := range expression.SplitConjunction(d.ctx, condition) {
		b.correlated = false
		switch lowered := b.conjunct(e); {
		case b.correlated:
			r.pending = append(slices.Clip(r.pending), lowered)
		case len(r.pending) > 0 && !isJoin:
			conditions = append(conditions, r.holdCondition(lowered))
		default:
			conditions = append(conditions, lowered)
		}
	}
	r.node = rel.Filter(r.node, conditions...)
	return r
}

// count evaluates the operand of LIMIT or OFFSET. go-mysql-server adds the two for a top-N.
func (s *statement) count(e sql.Expression) int64 {
	if sum, ok := e.(*expression.Arithmetic); ok {
		a, b := s.count(sum.LeftChild), s.count(sum.RightChild)
		return min(a, rel.NoLimit-b) + b
	}
	literal, ok := e.(*expression.Literal)
	require(ok)
	n, _, err := types.Uint64.Convert(s.ctx, literal.Value())
	count, ok := n.(uint64)
	require(err == nil && ok)
	return int64(min(count, rel.NoLimit))
}

func limit(r *relation, offset, count int64) *relation {
	if len(r.pending) > 0 {
		require(offset == 0 && count == 1)
		r.onlyFirst = true
	} else {
		r.node = rel.Limit(r.node, offset, count)
	}
	return r
}

func (d *draft) sort(r *relation, conditions sql.SortConditions) *relation {
	require(r.plain())
	keys := d.binder(d.scope, r).sortKeys(conditions)
	r.node = rel.Sort(r.node, keys)
	return r
}

func (b *binder) sortKeys(conditions sql.SortConditions) []rel.SortKey {
	keys := make([]rel.SortKey, len(conditions))
	for i, condition := range conditions {
		require(condition.NullOrdering == sql.NullsFirst)
		keys[i] = rel.SortKey{Expr: b.key(b.expr(condition.Expr)), Descending: condition.Order == sql.Descending}
	}
	return keys
}

// conformed casts outputs to the types of a schema.
func (s *statement) conformed(outputs []typed, schema sql.Schema) []typed {
	require(len(outputs) == len(schema))
	cast := make([]typed, len(outputs))
	for i, column := range schema {
		require(fitsVector(column.Type))
		cast[i] = s.convert(outputs[i], column.Type)
	}
	return cast
}
