package exact

import (
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/analyzer"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/plan"
	"github.com/dolthub/go-mysql-server/sql/transform"
)

// onColumnsOnly narrows the check that what is selected is grouped, which would
// also refuse subqueries, variables and columns of an outer query.
func onColumnsOnly(validate analyzer.RuleFunc) analyzer.RuleFunc {
	return func(ctx *sql.Context, a *analyzer.Analyzer, node sql.Node, scope *plan.Scope, rules analyzer.RuleSelector, flags *sql.QueryFlags) (sql.Node, transform.TreeIdentity, error) {
		if !flags.IsSet(sql.QFlagAggregation) {
			return node, transform.SameTree, nil
		}
		masked, _, err := transform.NodeWithOpaque(ctx, node, func(ctx *sql.Context, node sql.Node) (sql.Node, transform.TreeIdentity, error) {
			node, err := changeExpressions(ctx, node, func(e sql.Expression) (sql.Expression, error) { return mask(ctx, e, scope) })
			return node, transform.NewTree, err
		})
		if err == nil {
			_, _, err = validate(ctx, a, masked, scope, rules, flags)
		}
		return node, transform.SameTree, err
	}
}

// mask turns whatever is constant within a group into NULL.
func mask(ctx *sql.Context, e sql.Expression, scope *plan.Scope) (sql.Expression, error) {
	isConstant := len(e.Children()) == 0
	switch e := e.(type) {
	case *expression.GetField:
		isConstant = scope != nil && scope.Correlated().Contains(e.Id())
	case *expression.Literal, sql.WindowAdaptableExpression:
		return e, nil
	case *plan.ExistsSubquery:
		isConstant = true
	}
	if isConstant {
		return expression.NewLiteral(nil, e.Type(ctx)), nil
	}
	return changeChildren(ctx, e, func(child sql.Expression) (sql.Expression, error) { return mask(ctx, child, scope) })
}

// filtersOnItsResults reports whether a subquery below a grouping reads one of the grouping's aggregates.
// The planner gives an aggregate to the query whose columns it reads, even from that query's WHERE.
func filtersOnItsResults(ctx *sql.Context, group *plan.GroupBy) bool {
	var results sql.ColSet
	for _, e := range group.SelectDeps {
		if result, ok := e.(sql.Aggregation); ok {
			results.Add(result.Id())
		}
	}
	return hazard(func(ctx *sql.Context, node sql.Node) bool {
		return hasExpression(ctx, node, func(e sql.Expression) bool {
			subquery, ok := e.(*plan.Subquery)
			return ok && subquery.Correlated().Intersects(results)
		})
	}).within(ctx, group.Child)
}
