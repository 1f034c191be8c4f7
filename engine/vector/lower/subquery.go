package lower

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/plan"

	"ccvfs/batch"
	"ccvfs/engine/boxing"
	"ccvfs/engine/exact/scalar"
	"ccvfs/engine/vector/compute"
	"ccvfs/engine/vector/flow"
	"ccvfs/engine/vector/group"
	"ccvfs/engine/vector/rel"
)

// subquery lowers the whole of a subquery, with its conditions on the columns of b's row left pending.
func (b *binder) subquery(e sql.Expression) *relation {
	query, ok := e.(*plan.Subquery)
	require(ok && !query.Volatile())
	inner := scope{outer: slices.Clone(b.fields), parameters: b.scope.parameters, schema: b.scope.schema, row: b.scope.row}
	copy(inner.outer, b.reachable)
	clear(inner.outer[b.scope.parameters:len(b.scope.outer)]) // a join reaches out one level only
	d := b.draft(query.Query, inner)
	require(d.relation != nil)
	b.hasSubquery = true
	return new(*d.relation)
}

func (b *binder) exists(query *plan.Subquery) *compute.Expr {
	inner := b.subquery(query)
	require(!inner.aggregated)
	if len(inner.pending) == 0 {
		inner.node = rel.Limit(inner.node, 0, 1)
	}
	if inner.fault != nil && inner.correlatesByEquality() {
		// A mark would have to check each of the rows that share a key.
		require(b.input != nil)
		inner.node = rel.Unsorted(inner.node)
		count := inner.groupByCorrelation([]rel.Aggregate{{Func: group.Count, Type: countType}})[0]
		b.input.node = rel.LeftJoin(b.input.node, inner.node, inner.pending)
		return compute.Test(compute.IsTrue, count)
	}
	return b.mark(inner, nil)
}

// conjunct lowers a condition that rows must meet. Only there is IN of several columns
// a join on keys: telling false from NULL would take a test of every pair.
func (b *binder) conjunct(e sql.Expression) *compute.Expr {
	if call, ok := e.(*scalar.Call); ok && call.Name == "any =" {
		last := len(call.Args) - 1
		return b.inSubquery(call.Args[last].(*plan.ExistsSubquery).Query, call.Args[:last]...)
	}
	return b.condition(e)
}

func (b *binder) inSubquery(query sql.Expression, subjects ...sql.Expression) *compute.Expr {
	require(b.reachable == nil) // the subject may be of the other side
	correlated := b.correlated
	b.correlated = false
	sought, inner := b.exprs(subjects), b.subquery(query)
	require(!b.correlated && !inner.aggregated && !inner.onlyFirst && len(inner.outputs) == len(sought))
	b.correlated = correlated
	equal := b.comparison(compute.Equal, sought[0], inner.outputs[0])
	for i := 1; i < len(sought); i++ {
		equal = compute.Test(compute.And, equal, b.comparison(compute.Equal, sought[i], inner.outputs[i]))
	}
	return b.mark(inner, equal)
}

func (b *binder) mark(inner *relation, verdict *compute.Expr) (mark *compute.Expr) {
	require(b.input != nil)
	on := inner.pending
	if inner.fault != nil {
		// Repeating the conditions makes this one of pairs, which is not pushed down to the subquery's rows.
		unmatched := compute.Test(compute.Not, compute.Test(compute.And, on...))
		on = append(slices.Clip(on), compute.Test(compute.Or, unmatched, checked(compute.Int(1, compute.Boolean), inner.fault)))
	}
	b.input.node, mark = rel.Mark(b.input.node, rel.Unsorted(inner.node), on, verdict)
	return mark
}

// scalarSubquery joins a correlated subquery as one row for each value of the columns that it is correlated by.
func (b *binder) scalarSubquery(query *plan.Subquery) typed {
	uses := b.parameterUses
	inner := b.subquery(query)
	require(len(inner.outputs) == 1)
	result := inner.outputs[0]
	if len(inner.pending) == 0 {
		require(b.parameterUses == uses)
		return typed{b.once(inner), result.boxed}
	}
	require(b.input != nil)
	if !inner.aggregated {
		results := inner.groupByCorrelation([]rel.Aggregate{
			{Func: group.First, Args: []*compute.Expr{result.Expr}, Type: result.Type},
			{Func: group.Count, Type: countType},
		})
		if result.Expr = results[0]; !inner.onlyFirst {
			several := compute.Test(compute.Less, compute.Int(1, countType), results[1])
			result.Expr = &compute.Expr{Op: compute.Case, Type: result.Type, Args: []*compute.Expr{
				several, failure(result.Type, sql.ErrExpectedSingleRow.New()), results[0],
			}}
		}
	}
	b.input.node = rel.LeftJoin(b.input.node, inner.node, inner.pending)
	return result
}

func (r *relation) correlatesByEquality() bool {
	return !slices.ContainsFunc(r.pending, func(condition *compute.Expr) bool {
		_, _, ok := rel.Sides(condition, r.node)
		return !ok
	})
}

// groupByCorrelation aggregates a relation for every value that its pending equalities could ask for.
func (r *relation) groupByCorrelation(aggregates []rel.Aggregate) (results []*compute.Expr) {
	require(r.correlatesByEquality())
	var keys, asked []*compute.Expr
	for _, condition := range r.pending {
		key, outer, _ := rel.Sides(condition, r.node)
		keys, asked = append(keys, key), append(asked, outer)
	}
	var held []rel.Aggregate
	for _, a := range aggregates {
		a.Args = slices.Clone(a.Args)
		for i, arg := range a.Args {
			a.Args[i] = r.holdValue(arg)
		}
		held = append(held, a)
	}
	if r.fault != nil {
		held = append(held, rel.Aggregate{Func: group.Max, Args: []*compute.Expr{r.fault}, Type: faultType})
	}
	r.node, keys, results = rel.Group(r.node, keys, held)
	for i := 0; r.fault != nil && i < len(aggregates); i++ {
		results[i] = checked(results[i], results[len(aggregates)])
	}
	r.pending = slices.Clone(r.pending)
	for i, condition := range r.pending {
		r.pending[i] = compute.Test(condition.Op, asked[i], keys[i])
	}
	r.fault = nil
	return results[:len(aggregates)]
}

// fixed is a value that is the same for all rows, and found only if a row needs it.
func fixed(name string, t batch.Type, find func(out *batch.Vector) error) *compute.Expr {
	function := func(out *batch.Vector, _ []*batch.Vector, rows []int32) error {
		for range rows {
			if err := find(out); err != nil {
				return err
			}
		}
		return nil
	}
	return &compute.Expr{Op: compute.Call, Type: t, Name: name, Function: func() compute.Function { return function }}
}

func failure(t batch.Type, err error) *compute.Expr {
	return fixed("error", t, func(*batch.Vector) error { return err })
}

// once is the value of a subquery that is not correlated.
func (s *statement) once(inner *relation) *compute.Expr {
	result := inner.outputs[0].Expr
	step := rel.Plan(inner.node, []*compute.Expr{result}, s.budget)
	s.subqueries = append(s.subqueries, step)
	read := sync.OnceValues(func() ([]*batch.Batch, error) { return batch.Collect(s.ctx, flow.Limit(step.Open(), 0, 2)) })
	return fixed("subquery", result.Type, func(out *batch.Vector) error {
		switch found, err := read(); {
		case err != nil:
			return err
		case len(found) == 0:
			out.AppendNull()
		case len(found) > 1 || found[0].Rows > 1:
			return sql.ErrExpectedSingleRow.New()
		default:
			out.AppendRow(found[0].Cols[0], 0)
		}
		return nil
	})
}

// parameterScope is the scope of a subquery that the row path runs for each of its rows, which have the given types.
func (s *statement) parameterScope(outer sql.Schema) scope {
	sc := scope{schema: outer, outer: make([]typed, len(outer)), parameters: len(outer), row: new(atomic.Pointer[sql.Row])}
	for i, column := range outer {
		if sc.outer[i].boxed = column.Type; fitsVector(column.Type) {
			sc.outer[i].Expr = fixed(column.Name, boxing.BatchType(column.Type), func(out *batch.Vector) error {
				return boxing.Unbox(s.ctx, out, column.Type, (*sc.row.Load())[i])
			})
		}
	}
	return sc
}
