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
func Inspect(tree ast.SQLNode, visit func(node any) bool) { inspect(reflect.ValueOf(tree), visit) }

func inspect(value reflect.Value, visit func(any) bool) {
	switch value.Kind() {
	case reflect.Interface:
		inspect(value.Elem(), visit)
	case reflect.Pointer:
		if !value.IsNil() && visit(value.Interface()) {
			inspect(value.Elem(), visit)
		}
	case reflect.Struct:
		for i := range value.NumField() {
			if field := value.Field(i); field.CanInterface() {
				inspect(field, visit)
			}
		}
	case reflect.Slice:
		for i := 0; i < value.Len() && value.Type().Elem().Kind() != reflect.Uint8; i++ {
			inspect(value.Index(i), visit)
		}
	}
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
