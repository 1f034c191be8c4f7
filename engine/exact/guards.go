package exact

import (
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/analyzer"
	"github.com/dolthub/go-mysql-server/sql/expression/function"
	"github.com/dolthub/go-mysql-server/sql/plan"
	"github.com/dolthub/go-mysql-server/sql/transform"

	"ccvfs/engine/exact/scalar"
	"ccvfs/engine/exact/value"
)

// A hazard reports whether a node is one that some rule of go-mysql-server would get wrong.
type hazard func(*sql.Context, sql.Node) bool

// unless keeps a rule away from plans that have a hazard.
func unless(hazards ...hazard) func(analyzer.RuleFunc) analyzer.RuleFunc {
	return func(apply analyzer.RuleFunc) analyzer.RuleFunc {
		return func(ctx *sql.Context, a *analyzer.Analyzer, node sql.Node, scope *plan.Scope, rules analyzer.RuleSelector, flags *sql.QueryFlags) (sql.Node, transform.TreeIdentity, error) {
			if slices.ContainsFunc(hazards, func(h hazard) bool { return h.within(ctx, node) }) {
				return node, transform.SameTree, nil
			}
			return apply(ctx, a, node, scope, rules, flags)
		}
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
	return hasExpression(ctx, node, isVolatileCall)
}

func isVolatileCall(e sql.Expression) bool {
	switch e := e.(type) {
	case *scalar.Call:
		return e.IsNonDeterministic()
	case *function.Rand, *function.UUIDFunc, *function.UUIDShortFunc, *function.RandomBytes:
		return true
	}
	return false
}

// isOuterLateral finds a join whose condition would be moved as if it were an inner one.
func isOuterLateral(_ *sql.Context, node sql.Node) bool {
	join, ok := node.(*plan.JoinNode)
	return ok && (join.Op == plan.JoinTypeLateralLeft || join.Op == plan.JoinTypeLateralRight)
}

// isLargeFilter finds a condition that is slow to move: its parts are compared in pairs, and it may double in each derived table.
func isLargeFilter(ctx *sql.Context, node sql.Node) bool {
	operators := 0
	_, ok := node.(*plan.Filter)
	return ok && hasExpression(ctx, node, func(e sql.Expression) bool {
		operators += min(len(e.Children()), 1)
		return operators > 1000
	})
}

// isFarLimit finds a LIMIT or OFFSET for which keeping the first rows of a sort would set aside too much room.
func isFarLimit(ctx *sql.Context, node sql.Node) bool {
	switch node.(type) {
	case *plan.Limit, *plan.Offset:
		return hasExpression(ctx, node, func(e sql.Expression) bool {
			rows, _ := e.Eval(ctx, nil)
			count, err := value.AsInt(rows)
			return err != nil || count > 2_000_000
		})
	}
	return false
}
