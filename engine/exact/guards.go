package exact

import (
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/analyzer"
	"github.com/dolthub/go-mysql-server/sql/expression/function"
	"github.com/dolthub/go-mysql-server/sql/plan"
	"github.com/dolthub/go-mysql-server/sql/transform"

	"ccvfs/engine/exact/scalar"
)

// A hazard reports whether a node is one that some rule of go-mysql-server would get wrong.
type hazard func(*sql.Context, sql.Node) bool

// unless keeps a rule away from plans that have a hazard.
func unless(apply analyzer.RuleFunc, hazards ...hazard) analyzer.RuleFunc {
	return func(ctx *sql.Context, a *analyzer.Analyzer, node sql.Node, scope *plan.Scope, rules analyzer.RuleSelector, flags *sql.QueryFlags) (sql.Node, transform.TreeIdentity, error) {
		if slices.ContainsFunc(hazards, func(h hazard) bool { return h.within(ctx, node) }) {
			return node, transform.SameTree, nil
		}
		return apply(ctx, a, node, scope, rules, flags)
	}
}

// unlessCorrelated keeps the search for joins out of a subquery that runs for each outer row.
// A hash join would keep the table that it built for the first of them.
func unlessCorrelated(apply analyzer.RuleFunc) analyzer.RuleFunc {
	return func(ctx *sql.Context, a *analyzer.Analyzer, node sql.Node, scope *plan.Scope, rules analyzer.RuleSelector, flags *sql.QueryFlags) (sql.Node, transform.TreeIdentity, error) {
		if scope != nil && !scope.Correlated().Empty() {
			return node, transform.SameTree, nil
		}
		return apply(ctx, a, node, scope, rules, flags)
	}
}

// within looks at a node and all below it, subqueries included.
func (h hazard) within(ctx *sql.Context, node sql.Node) bool {
	return h(ctx, node) || slices.ContainsFunc(node.Children(), func(child sql.Node) bool { return h.within(ctx, child) }) ||
		hasExpression(ctx, node, func(e sql.Expression) bool {
			subquery, ok := e.(*plan.Subquery)
			return ok && h.within(ctx, subquery.Query)
		})
}

func hasExpression(ctx *sql.Context, node sql.Node, matches func(sql.Expression) bool) bool {
	holder, ok := node.(sql.Expressioner)
	return ok && slices.ContainsFunc(holder.Expressions(), func(e sql.Expression) bool {
		return e != nil && transform.InspectExpr(ctx, e, func(_ *sql.Context, e sql.Expression) bool { return matches(e) })
	})
}

// isVolatile finds the likes of RAND, which must be neither folded nor moved.
func isVolatile(ctx *sql.Context, node sql.Node) bool {
	return hasExpression(ctx, node, func(e sql.Expression) bool {
		switch e := e.(type) {
		case *scalar.Call:
			return e.IsNonDeterministic()
		case *function.Rand, *function.UUIDFunc, *function.UUIDShortFunc, *function.RandomBytes:
			return true
		}
		return false
	})
}

// isOuterLateral finds a join whose condition would be moved as if it were an inner one.
func isOuterLateral(_ *sql.Context, node sql.Node) bool {
	join, ok := node.(*plan.JoinNode)
	return ok && (join.Op == plan.JoinTypeLateralLeft || join.Op == plan.JoinTypeLateralRight)
}

// joinsOnSubquery finds a join with a subquery in it, which the search for an order of joins does not look into.
func joinsOnSubquery(ctx *sql.Context, node sql.Node) bool {
	join, ok := node.(*plan.JoinNode)
	return ok && (join.Op.IsLateral() || hasExpression(ctx, join, func(e sql.Expression) bool {
		_, ok := e.(*plan.Subquery)
		return ok
	}))
}
