package engine

import (
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/plan"
	"github.com/dolthub/go-mysql-server/sql/transform"
)

// eachNode visits every node of a plan, those of its subqueries included.
func eachNode(ctx *sql.Context, node sql.Node, visit func(sql.Node)) {
	visit(node)
	for _, child := range node.Children() {
		eachNode(ctx, child, visit)
	}
	eachExpression(ctx, node, func(e sql.Expression) {
		if subquery, ok := e.(*plan.Subquery); ok {
			eachNode(ctx, subquery.Query, visit)
		}
	})
}

// eachExpression visits every expression of one node, however deep.
func eachExpression(ctx *sql.Context, node sql.Node, visit func(sql.Expression)) {
	if holder, ok := node.(sql.Expressioner); ok {
		for _, e := range holder.Expressions() {
			transform.InspectExpr(ctx, e, func(_ *sql.Context, e sql.Expression) bool {
				visit(e)
				return false
			})
		}
	}
}
