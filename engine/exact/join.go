package exact

import (
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/analyzer"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/plan"
	"github.com/dolthub/go-mysql-server/sql/transform"
	"github.com/dolthub/go-mysql-server/sql/types"

	"ccvfs/engine/exact/scalar"
	"ccvfs/engine/exact/value"
)

// planJoins stands in for go-mysql-server's search for an order of joins, which can lose a condition.
// Batch operators choose their own order. The row path keeps the written one, and hashes each right side.
func planJoins(ctx *sql.Context, _ *analyzer.Analyzer, node sql.Node, scope *plan.Scope, _ analyzer.RuleSelector, _ *sql.QueryFlags) (sql.Node, transform.TreeIdentity, error) {
	// A hash table would keep the rows that it got for the first outer row.
	isCorrelated := scope != nil && !scope.Correlated().Empty()
	return transform.Node(ctx, node, func(ctx *sql.Context, node sql.Node) (sql.Node, transform.TreeIdentity, error) {
		join, ok := node.(*plan.JoinNode)
		switch {
		case !ok || join.Op.IsCross() || join.Op.IsLateral():
			return node, transform.SameTree, nil
		case join.Filter == nil: // it has been pushed down, but the row path needs one
			return plan.NewJoin(ctx, join.Left(), join.Right(), join.Op, expression.NewLiteral(true, types.Boolean)), transform.NewTree, nil
		case join.Op.IsFullOuter(): // it reads the right side once more, with no row to look up
			return node, transform.SameTree, nil
		case isCorrelated || hazard(variesByRow).within(ctx, join.Right()):
			return node, transform.SameTree, nil
		}
		node, err := hashed(ctx, join)
		return node, transform.NewTree, err
	})
}

// variesByRow finds a table that may have other rows each time that it is read.
func variesByRow(_ *sql.Context, node sql.Node) bool {
	switch node := node.(type) {
	case *plan.RecursiveTable, *plan.JSONTable:
		return true
	case *plan.SubqueryAlias:
		return node.IsLateral
	}
	return false
}

// hashed looks up the right side of a join by the equalities between its sides, if it has any.
func hashed(ctx *sql.Context, join *plan.JoinNode) (sql.Node, error) {
	left, right := offeredBy(join.Left()), offeredBy(join.Right())
	// The keys of rows with a NULL differ, as those match nothing.
	probe := []sql.Expression{expression.NewLiteral("left", types.LongText)}
	entry := []sql.Expression{expression.NewLiteral("right", types.LongText)}
	for _, condition := range expression.SplitConjunction(ctx, join.Filter) {
		if _, ok := condition.(*expression.Equals); !ok {
			continue
		}
		operands, typ := scalar.Unify(ctx, condition.Children()...)
		for i, operand := range operands {
			if other := operands[1-i]; value.KindOf(typ) != value.Other && readsOnly(ctx, operand, left) && readsOnly(ctx, other, right) {
				probe, entry = append(probe, operand), append(entry, other)
			}
		}
	}
	if len(probe) == 1 {
		return join, nil
	}
	probeKey, err := scalar.Bind(ctx, "join key", probe...)
	if err != nil {
		return nil, err
	}
	entryKey, err := scalar.Bind(ctx, "join key", entry...)
	if err != nil {
		return nil, err
	}
	return join.WithChildren(ctx, join.Left(), plan.NewHashLookup(ctx, join.Right(), entryKey, probeKey, join.Op))
}

// offeredBy gives the columns of the tables on one side of a join.
func offeredBy(side sql.Node) (columns sql.ColSet) {
	if table, ok := side.(plan.TableIdNode); ok {
		return table.Columns()
	}
	for _, child := range side.Children() {
		columns = columns.Union(offeredBy(child))
	}
	return columns
}

// readsOnly reports whether an expression depends on some of these columns, and on nothing else.
func readsOnly(ctx *sql.Context, e sql.Expression, columns sql.ColSet) (reads bool) {
	strays := transform.InspectExpr(ctx, e, func(_ *sql.Context, e sql.Expression) bool {
		switch e := e.(type) {
		case *expression.GetField:
			reads = true
			return !columns.Contains(e.Id())
		case *plan.Subquery:
			return true
		}
		return isVolatileCall(e)
	})
	return reads && !strays
}
