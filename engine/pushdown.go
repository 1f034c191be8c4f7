package engine

import (
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/plan"
	"github.com/dolthub/go-mysql-server/sql/transform"
)

// pushFilters gives each listing in a plan the conditions directly above it.
func pushFilters(ctx *sql.Context, root sql.Node) {
	eachNode(ctx, root, func(node sql.Node) {
		if l := listingOf(node); l != nil {
			l.uses++
		}
	})
	eachNode(ctx, root, func(node sql.Node) {
		above, ok := node.(*plan.Filter)
		if !ok {
			return
		}
		child := above.Child
		if alias, ok := child.(*plan.TableAlias); ok {
			child = alias.Child
		}
		// A recursive common table expression may be used twice, under different conditions.
		if l := listingOf(child); l != nil && l.uses == 1 {
			for _, condition := range expression.SplitConjunction(ctx, above.Expression) {
				l.push(ctx, condition, above.Child.(sql.Nameable).Name())
			}
		}
	})
}

func listingOf(node sql.Node) *listing {
	if resolved, ok := node.(*plan.ResolvedTable); ok {
		l, _ := resolved.UnderlyingTable().(*listing)
		return l
	}
	return nil
}

// push keeps a condition that depends on nothing but the listing's own columns.
func (l *listing) push(ctx *sql.Context, condition sql.Expression, alias string) {
	var f filter
	usable := true
	f.Expression, _, _ = transform.Expr(ctx, condition, func(_ *sql.Context, e sql.Expression) (sql.Expression, transform.TreeIdentity, error) {
		switch e := e.(type) {
		case *expression.GetField:
			column := l.schema.IndexOfColName(e.Name())
			usable = usable && column >= 0 && strings.EqualFold(e.Table(), alias)
			f.columns = append(f.columns, column)
			return e.WithIndex(column), transform.NewTree, nil
		case *plan.Subquery:
			usable = false
		case sql.FunctionExpression:
			usable = usable && !strings.EqualFold(e.FunctionName(), "rand")
		}
		return e, transform.SameTree, nil
	})
	if usable && f.Expression != nil {
		l.filters = append(l.filters, f)
	}
}
