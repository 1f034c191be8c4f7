package exact

import (
	"reflect"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"
)

// replace changes the expressions of a tree. What enter returns is final; where
// it returns nil, the parts are changed and then leave is called. Either may be nil.
func replace(tree any, enter, leave func(ast.Expr) ast.Expr) {
	var visit func(reflect.Value)
	visit = func(v reflect.Value) {
		switch v.Kind() {
		case reflect.Interface:
			if v.IsNil() || v.Type() != reflect.TypeFor[ast.Expr]() || !v.CanSet() {
				visit(v.Elem())
				return
			}
			if enter != nil {
				if final := enter(v.Interface().(ast.Expr)); final != nil {
					v.Set(reflect.ValueOf(final))
					return
				}
			}
			if visit(v.Elem()); leave != nil {
				v.Set(reflect.ValueOf(leave(v.Interface().(ast.Expr))))
			}
		case reflect.Pointer:
			visit(v.Elem())
		case reflect.Struct:
			for i := range v.NumField() {
				if v.Field(i).CanInterface() {
					visit(v.Field(i))
				}
			}
		case reflect.Slice:
			for i := 0; i < v.Len() && v.Type().Elem().Kind() != reflect.Uint8; i++ {
				visit(v.Index(i))
			}
		}
	}
	visit(reflect.ValueOf(tree))
}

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
