package exact

import (
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
)

type change func(sql.Expression) (sql.Expression, error)

func (c change) all(exprs []sql.Expression) (changed []sql.Expression, err error) {
	changed = make([]sql.Expression, len(exprs))
	for i, e := range exprs {
		if changed[i], err = c(e); err != nil {
			return nil, err
		}
	}
	return changed, nil
}

func changeExpressions(ctx *sql.Context, node sql.Node, c change) (sql.Node, error) {
	holder, ok := node.(sql.Expressioner)
	if !ok || len(holder.Expressions()) == 0 {
		return node, nil
	}
	exprs, err := c.all(holder.Expressions())
	if err != nil {
		return nil, err
	}
	return holder.WithExpressions(ctx, exprs...)
}

// changeChildren keeps the id of an alias, which go-mysql-server's own transformations drop.
func changeChildren(ctx *sql.Context, e sql.Expression, c change) (sql.Expression, error) {
	if e == nil || len(e.Children()) == 0 {
		return e, nil
	}
	children, err := c.all(e.Children())
	if err != nil {
		return nil, err
	}
	if alias, ok := e.(*expression.Alias); ok {
		changed := *alias
		changed.Child = children[0]
		return &changed, nil
	}
	return e.WithChildren(ctx, children...)
}
