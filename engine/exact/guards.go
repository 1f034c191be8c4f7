package exact

import (
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/analyzer"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/expression/function"
	"github.com/dolthub/go-mysql-server/sql/plan"
	"github.com/dolthub/go-mysql-server/sql/transform"

	"ccvfs/engine/exact/scalar"
	"ccvfs/engine/exact/value"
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

// joinsOnCollation finds a join of text that may be equal though its bytes differ, which a hash join would go by.
func joinsOnCollation(ctx *sql.Context, node sql.Node) bool {
	_, ok := node.(*plan.JoinNode)
	return ok && hasExpression(ctx, node, func(e sql.Expression) bool {
		comparison, ok := e.(expression.Comparer)
		return ok && isCollated(&sql.Column{Type: comparison.Left().Type(ctx)})
	})
}

// isLongJoin finds a join of which trying every order takes minutes. Batch operators order joins by themselves.
func isLongJoin(_ *sql.Context, node sql.Node) bool {
	const most = 8
	_, ok := node.(*plan.JoinNode)
	return ok && countJoins(node, isAny) > most
}

// isMixedJoin finds an outer join or an EXISTS among other joins, where a new order can lose a condition.
func isMixedJoin(_ *sql.Context, node sql.Node) bool {
	_, ok := node.(*plan.JoinNode)
	return ok && countJoins(node, isAny) > 1 && countJoins(node, func(op plan.JoinType) bool { return !op.IsInner() && !op.IsCross() }) > 0
}

func isAny(plan.JoinType) bool { return true }

// countJoins leaves out subqueries, which are searched on their own.
func countJoins(node sql.Node, counts func(plan.JoinType) bool) (joins int) {
	if sql.IsOpaque(node) {
		return 0
	}
	if join, ok := node.(*plan.JoinNode); ok && counts(join.Op) {
		joins++
	}
	for _, child := range node.Children() {
		joins += countJoins(child, counts)
	}
	return joins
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

// stoppable lets KILL and the time limit end an analysis.
func stoppable(rule analyzer.Rule) analyzer.Rule {
	apply := rule.Apply
	rule.Apply = func(ctx *sql.Context, a *analyzer.Analyzer, node sql.Node, scope *plan.Scope, rules analyzer.RuleSelector, flags *sql.QueryFlags) (sql.Node, transform.TreeIdentity, error) {
		if err := ctx.Err(); err != nil {
			return nil, transform.SameTree, err
		}
		return apply(ctx, a, node, scope, rules, flags)
	}
	return rule
}
