package exact

import (
	"cmp"
	"slices"
	"strconv"

	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"ccvfs/engine/syntax"
)

// HasColumn reports whether a table has a column of this name, in any case.
type HasColumn func(table ast.TableName, column string) bool

// inTables reports whether a FROM clause has a column of this name.
func (has HasColumn) inTables(from ast.TableExprs, name ast.ColIdent) (found bool) {
	syntax.Inspect(from, func(node any) bool {
		item, isTable := node.(*ast.AliasedTableExpr)
		if !isTable {
			_, isInCondition := node.(*ast.Subquery)
			return !isInCondition
		}
		switch table := item.Expr.(type) {
		case ast.TableName:
			found = found || has(table, name.String())
		case *ast.Subquery:
			found = found || slices.ContainsFunc(table.Columns, name.Equal) || table.Columns == nil && has.inResults(firstSelect(table.Select), name)
		}
		return false
	})
	return found
}

func (has HasColumn) inResults(s *ast.Select, name ast.ColIdent) bool {
	return slices.ContainsFunc(s.SelectExprs, func(item ast.SelectExpr) bool {
		if selected, ok := item.(*ast.AliasedExpr); ok {
			return writtenName(selected).Equal(name)
		}
		return has.inTables(s.From, name)
	})
}

// expandAliases puts expressions in the place of their aliases, by MySQL's order of preference.
// It leaves those that are a whole key of ORDER BY, which the planner finds by itself.
func (has HasColumn) expandAliases(s *ast.Select) {
	columnsFirst := func(e ast.Expr) ast.Expr {
		if _, ok := e.(*ast.Subquery); ok {
			return e
		}
		if target := aliased(s.SelectExprs, e); target != nil && !has.inTables(s.From, e.(*ast.ColName).Name) && !mentions(target, e) {
			return notPosition(syntax.Clone(target))
		}
		return nil
	}
	for i, key := range s.GroupBy {
		if target := atPosition(key, s.SelectExprs); target != nil {
			s.GroupBy[i] = syntax.Clone(target)
		} else if literal, ok := key.(*ast.SQLVal); ok && literal.Type == ast.IntVal && literal.Val[0] != '-' {
			continue // a position beyond a star
		} else {
			replace(s.GroupBy[i:i+1], columnsFirst, nil)
		}
		s.GroupBy[i] = notPosition(s.GroupBy[i])
	}
	for _, key := range s.OrderBy {
		if aliased(s.SelectExprs, key.Expr) == nil {
			replace(key, columnsFirst, nil)
		}
	}
	if !isGrouped(s) {
		return
	}
	replace(s.Having, func(e ast.Expr) ast.Expr {
		if f, ok := e.(*ast.FuncExpr); ok && isAggregateCall(f) {
			replace(f, columnsFirst, nil)
			return f
		}
		if target := aliased(s.SelectExprs, e); target != nil && indexOf(s.GroupBy, e) < 0 {
			return syntax.Clone(target)
		}
		return columnsFirst(e)
	}, nil)
}

// notPosition keeps a literal from being taken for a position.
func notPosition(e ast.Expr) ast.Expr {
	if isLiteral(e) {
		return &ast.ParenExpr{Expr: e}
	}
	return e
}

func isLiteral(e ast.Expr) bool {
	_, ok := e.(*ast.SQLVal)
	return ok
}

// aliased returns the selected expression that e is the alias of, or nil.
func aliased(list ast.SelectExprs, e ast.Expr) ast.Expr {
	column, ok := e.(*ast.ColName)
	for _, item := range list {
		if item, isExpr := item.(*ast.AliasedExpr); ok && isExpr && column.Qualifier.IsEmpty() && item.As.Equal(column.Name) {
			return item.Expr
		}
	}
	return nil
}

// mentions reports whether e uses a name, which must then be that of a column.
func mentions(e, name ast.Expr) (found bool) {
	syntax.Inspect(e, func(node any) bool {
		column, ok := node.(*ast.ColName)
		found = found || ok && column.Name.Equal(name.(*ast.ColName).Name)
		_, isSubquery := node.(*ast.Subquery)
		return !isSubquery
	})
	return found
}

// writtenName returns the alias of a selected expression, or the name of a selected column.
func writtenName(selected *ast.AliasedExpr) ast.ColIdent {
	if column, ok := selected.Expr.(*ast.ColName); ok && selected.As.IsEmpty() {
		return column.Name
	}
	return selected.As
}

// nameOf returns the name of a selected item, and gives an expression that has none its text as an alias.
func nameOf(item ast.SelectExpr) ast.ColIdent {
	selected, ok := item.(*ast.AliasedExpr)
	if !ok {
		return ast.ColIdent{}
	}
	if writtenName(selected).IsEmpty() {
		selected.As = ast.NewColIdent(cmp.Or(selected.InputExpression, ast.String(selected.Expr)))
	}
	return writtenName(selected)
}

// orderByName sorts by the alias of an expression rather than by its position, for
// which the planner would compute it again, even where its columns are gone.
func orderByName(order ast.OrderBy, s *ast.Select) {
	for _, key := range order {
		position := positionIn(s.SelectExprs, key.Expr)
		if position < 0 {
			continue
		}
		var names []ast.ColIdent
		for _, item := range s.SelectExprs {
			names = append(names, nameOf(item))
		}
		name, others := names[position], slices.Delete(slices.Clone(names), position, position+1)
		if !s.SelectExprs[position].(*ast.AliasedExpr).As.IsEmpty() && !slices.ContainsFunc(others, name.Equal) {
			key.Expr = &ast.ColName{Name: name}
		}
	}
}

// positionIn returns the index of the expression that an integer literal stands for, or -1.
func positionIn(list ast.SelectExprs, e ast.Expr) int {
	literal, ok := e.(*ast.SQLVal)
	for i, item := range list {
		if _, isExpr := item.(*ast.AliasedExpr); !isExpr || !ok || literal.Type != ast.IntVal {
			break
		} else if string(literal.Val) == strconv.Itoa(i+1) {
			return i
		}
	}
	return -1
}

// atPosition returns the expression that an integer literal stands for, or nil.
func atPosition(e ast.Expr, list ast.SelectExprs) ast.Expr {
	if i := positionIn(list, e); i >= 0 {
		return list[i].(*ast.AliasedExpr).Expr
	}
	return nil
}
