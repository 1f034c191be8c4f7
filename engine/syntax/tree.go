package syntax

import (
	"reflect"

	ast "github.com/dolthub/vitess/go/vt/sqlparser"
)

// Walk calls visit for every node of type T in a tree, parents first. Unlike
// the parser's own walk, it leaves out no clause.
func Walk[T any](tree ast.SQLNode, visit func(*T)) {
	Inspect(tree, func(node any) bool {
		if wanted, ok := node.(*T); ok {
			visit(wanted)
		}
		return true
	})
}

// Inspect calls visit with every pointer in a tree, and goes below it if visit returns true.
func Inspect(tree ast.SQLNode, visit func(node any) bool) {
	inspect(reflect.ValueOf(tree), 0, func(node any, _ int) bool { return visit(node) })
}

// Measure counts the nodes of a tree, and those on its longest path.
func Measure(tree ast.SQLNode) (nodes, depth int) {
	inspect(reflect.ValueOf(tree), 0, func(_ any, above int) bool {
		nodes, depth = nodes+1, max(depth, above+1)
		return true
	})
	return nodes, depth
}

func inspect(value reflect.Value, depth int, visit func(node any, depth int) bool) {
	switch value.Kind() {
	case reflect.Interface:
		inspect(value.Elem(), depth, visit)
	case reflect.Pointer:
		if !value.IsNil() && visit(value.Interface(), depth) {
			inspect(value.Elem(), depth+1, visit)
		}
	case reflect.Struct:
		for i := range value.NumField() {
			if field := value.Field(i); field.CanInterface() {
				inspect(field, depth, visit)
			}
		}
	case reflect.Slice:
		for i := 0; i < value.Len() && value.Type().Elem().Kind() != reflect.Uint8; i++ {
			inspect(value.Index(i), depth, visit)
		}
	}
}

// Replace changes the expressions of a tree. What enter returns is final; where
// it returns nil, the parts are changed and then leave is called. Either may be nil.
func Replace(tree any, enter, leave func(ast.Expr) ast.Expr) {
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

// Clone copies a tree, so that planning, which changes it, can be done again.
func Clone[T ast.SQLNode](tree T) T {
	detach(reflect.ValueOf(&tree).Elem())
	return tree
}

// detach replaces whatever a value points to with a copy.
func detach(value reflect.Value) {
	if !value.CanSet() || value.IsZero() {
		return
	}
	switch value.Kind() {
	case reflect.Interface, reflect.Pointer:
		fresh := reflect.New(value.Elem().Type())
		fresh.Elem().Set(value.Elem())
		detach(fresh.Elem())
		if value.Kind() == reflect.Interface {
			fresh = fresh.Elem()
		}
		value.Set(fresh)
	case reflect.Struct:
		for i := range value.NumField() {
			detach(value.Field(i))
		}
	case reflect.Slice:
		value.Set(reflect.AppendSlice(reflect.MakeSlice(value.Type(), 0, value.Len()), value))
		for i := 0; i < value.Len() && value.Type().Elem().Kind() != reflect.Uint8; i++ {
			detach(value.Index(i))
		}
	}
}

// Call builds a call of a function.
func Call(name string, args ...ast.Expr) *ast.FuncExpr {
	f := &ast.FuncExpr{Name: ast.NewColIdent(name)}
	for _, arg := range args {
		f.Exprs = append(f.Exprs, &ast.AliasedExpr{Expr: arg})
	}
	return f
}

// SelectAll is the query of all the columns of a table or subquery.
func SelectAll(from ast.SimpleTableExpr, alias string) *ast.Select {
	return &ast.Select{SelectExprs: ast.SelectExprs{&ast.StarExpr{}}, From: ast.TableExprs{&ast.AliasedTableExpr{Expr: from, As: ast.NewTableIdent(alias)}}}
}
