package lower

import (
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/plan"
)

// neededOfChildren tells which columns of each child a node of the row path reads
// to make those that are needed of it. It is nil, for all, where the node is not known.
func (d *draft) neededOfChildren(needed []bool) [][]bool {
	byChild := make([][]bool, len(d.children))
	start, row := len(d.scope.outer), make([]bool, len(d.row()))
	var read []sql.Expression
	passesOn := true
	switch n := d.node.(type) {
	case *plan.Project:
		for i, e := range n.Projections {
			if alias, ok := e.(*expression.Alias); ok {
				e = alias.Child
			}
			if _, isField := e.(*expression.GetField); !isField || needed == nil || needed[i] {
				read = append(read, e)
			}
		}
		passesOn = false
	case *plan.GroupBy, *plan.Window:
		read, passesOn = expressionsOf(n), false
	case *plan.Filter, *plan.Having, *plan.Sort, *plan.TopN:
		read = expressionsOf(n)
	case *plan.Limit, *plan.Offset, *plan.TableAlias, *plan.CachedResults, *plan.HashLookup:
		// The keys of the last are in the condition of its join.
	case *plan.SubqueryAlias:
		return [][]bool{needed}
	case *plan.JoinNode:
		if n.Op.IsLateral() || n.Op.IsFullOuter() {
			return byChild
		}
		read, start = expressionsOf(n), start+len(d.scope.lateral)
	default:
		return byChild
	}
	if passesOn && needed == nil {
		return byChild
	} else if passesOn {
		copy(row[start:], needed)
	}
	markFields(d.ctx, read, row)
	for i, child := range d.children {
		end := start + len(child.node.Schema(d.ctx))
		byChild[i], start = row[start:end], end
	}
	return byChild
}

func expressionsOf(n sql.Node) []sql.Expression {
	if n, ok := n.(sql.Expressioner); ok {
		return n.Expressions()
	}
	return nil
}

// markFields marks the columns of row that the expressions read, in subqueries too.
func markFields(ctx *sql.Context, exprs []sql.Expression, row []bool) {
	for _, e := range exprs {
		sql.Inspect(ctx, e, func(_ *sql.Context, e sql.Expression) bool {
			switch e := e.(type) {
			case *expression.GetField:
				if e.Index() >= 0 && e.Index() < len(row) {
					row[e.Index()] = true
				}
			case *plan.Subquery:
				markOuterFields(ctx, e.Query, row)
			}
			return true
		})
	}
}

func markOuterFields(ctx *sql.Context, n sql.Node, row []bool) {
	if alias, ok := n.(*plan.SubqueryAlias); ok && !alias.OuterScopeVisibility && !alias.IsLateral {
		return
	}
	markFields(ctx, expressionsOf(n), row)
	for _, child := range n.Children() {
		markOuterFields(ctx, child, row)
	}
}

func subqueriesIn(ctx *sql.Context, exprs ...sql.Expression) (found []*plan.Subquery) {
	for _, e := range exprs {
		sql.Inspect(ctx, e, func(_ *sql.Context, e sql.Expression) bool {
			if query, ok := e.(*plan.Subquery); ok {
				found = append(found, query)
			}
			return true
		})
	}
	return found
}
