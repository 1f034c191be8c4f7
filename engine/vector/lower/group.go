package lower

import (
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/expression/function/aggregation"
	"github.com/dolthub/go-mysql-server/sql/plan"

	"ccvfs/batch"
	"ccvfs/engine/boxing"
	"ccvfs/engine/exact/aggregate"
	"ccvfs/engine/vector/compute"
	"ccvfs/engine/vector/group"
	"ccvfs/engine/vector/rel"
)

var countType = batch.Type{Kind: batch.BigInt}

func first(e typed) rel.Aggregate {
	return rel.Aggregate{Func: group.First, Args: []*compute.Expr{e.Expr}, Type: e.Type}
}

// distinct keeps the first of equal rows.
func (d *draft) distinct(r *relation) *relation {
	require(len(r.pending) == 0)
	var keys, results []*compute.Expr
	var firsts []rel.Aggregate
	for _, e := range r.outputs {
		firsts, keys = append(firsts, first(e)), append(keys, d.key(e))
	}
	r.node, _, results = rel.Group(r.node, keys, firsts)
	r.outputs = retyped(results, r.outputs)
	return r
}

func (d *draft) group(r *relation, n *plan.GroupBy) *relation {
	require(r.plain() && !n.Rollup)
	b := d.binder(d.scope, r)
	var keys, results []*compute.Expr
	for _, e := range n.GroupByExprs {
		keys = append(keys, b.key(b.expr(e)))
	}
	aggregates, outputs := make([]rel.Aggregate, len(n.SelectDeps)), make([]typed, len(n.SelectDeps))
	aggregating := len(keys) > 0
	for i, e := range n.SelectDeps {
		if _, ok := e.(sql.Aggregation); ok {
			aggregates[i], outputs[i].boxed, aggregating = b.aggregate(e), e.Type(d.ctx), true
		} else {
			outputs[i] = b.expr(e)
			aggregates[i] = first(outputs[i])
		}
	}
	require(aggregating)
	if r.aggregated = len(r.pending) > 0; r.aggregated {
		require(len(keys) == 0)
		results = r.groupByCorrelation(aggregates)
	} else {
		r.node, _, results = rel.Group(r.node, keys, aggregates)
	}
	for i, a := range aggregates {
		if call, ok := n.SelectDeps[i].(*aggregate.Call); ok {
			results[i] = d.finished(call, a, results[i])
		}
		if a.Func == group.Count && a.Whole == nil && r.aggregated {
			results[i] = rel.OrZero(results[i])
		}
	}
	r.outputs = retyped(results, outputs)
	return r
}

func (b *binder) aggregate(e sql.Expression) rel.Aggregate {
	require(fitsVector(e.Type(b.ctx)))
	a := rel.Aggregate{Func: group.Count, Type: boxing.BatchType(e.Type(b.ctx))}
	args := e.Children()
	switch e := e.(type) {
	case *aggregation.Count:
	case *aggregation.CountDistinct:
		a.Distinct = true
	case *aggregate.Call:
		function, known := map[string]group.Func{"count": group.Count, "sum": group.Sum, "min": group.Min, "max": group.Max}[e.Name]
		if !known {
			return b.otherAggregate(e)
		}
		a.Func, a.Distinct, args = function, e.Distinct && function <= group.Sum, e.Args
	default:
		require(false)
	}
	for _, arg := range args {
		_, isStar := arg.(*expression.Star)
		literal, isLiteral := arg.(*expression.Literal)
		if a.Func == group.Count && !a.Distinct && (isStar || isLiteral && literal.Value() != nil) {
			continue
		}
		lowered := b.projected(b.expr(arg))
		switch {
		case a.Func != group.Count:
			require(byBytes(lowered.boxed) && storedAlike(lowered.Type, a.Type))
		case a.Distinct:
			lowered.Expr = b.key(lowered)
		}
		a.Args = append(a.Args, lowered.Expr)
	}
	require(len(a.Args) <= 1 || a.Distinct && a.Func == group.Count)
	return a
}
