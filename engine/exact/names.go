package exact

import (
	"cmp"
	"reflect"
	"slices"
	"strconv"
	"strings"

	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"ccvfs/engine/exact/value"
	"ccvfs/engine/syntax"
)

// expandAliases puts expressions in the place of their aliases, by MySQL's order of preference.
// It leaves those that are a whole key of ORDER BY, which the planner finds by itself.
func (from *scope) expandAliases(s *ast.Select) {
	columnsFirst := func(e ast.Expr) ast.Expr {
		if _, ok := e.(*ast.Subquery); ok {
			return e
		}
		if target := aliased(s.SelectExprs, e); target != nil && from.count(e.(*ast.ColName).Name) == 0 && !mentions(target, e) {
			return notPosition(duplicate(target))
		}
		return nil
	}
	for i, key := range s.GroupBy {
		if target := atPosition(key, s.SelectExprs); target != nil {
			s.GroupBy[i] = duplicate(target)
		} else if literal, ok := key.(*ast.SQLVal); ok && literal.Type == ast.IntVal && literal.Val[0] != '-' {
			continue // a position beyond a star
		} else {
			syntax.Replace(s.GroupBy[i:i+1], columnsFirst, nil)
		}
		s.GroupBy[i] = notPosition(s.GroupBy[i])
	}
	for _, key := range s.OrderBy {
		if aliased(s.SelectExprs, key.Expr) == nil {
			syntax.Replace(key, columnsFirst, nil)
		}
	}
	if s.Having == nil || !isGrouped(s) {
		return
	}
	var keys expressions
	for _, key := range s.GroupBy {
		keys.add(key)
	}
	syntax.Replace(s.Having, func(e ast.Expr) ast.Expr {
		if f, ok := e.(*ast.FuncExpr); ok && isAggregateCall(f) {
			syntax.Replace(f, columnsFirst, nil)
			return f
		}
		if target := aliased(s.SelectExprs, e); target != nil && keys.index(e) < 0 {
			return duplicate(target)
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
	inspectLevel(e, func(node any) {
		column, ok := node.(*ast.ColName)
		found = found || ok && column.Name.Equal(name.(*ast.ColName).Name)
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

// twinMark follows the name of a column that an earlier one has too.
const twinMark = "#twin"

// separateTwins renames the columns of a set operation that share a name, which the planner would take for one another.
func (n names) separateTwins(first *ast.Select) {
	seen, hasTwins := map[string]bool{}, false
	for _, name := range n.columnsOf(&ast.Subquery{Select: first}) {
		hasTwins, seen[name.Lowered()] = hasTwins || seen[name.Lowered()], true
	}
	if !hasTwins {
		return
	}
	n.scopeOf(first.From).expandStars(first)
	if usesOf(first).star {
		refuse(value.Unsupported("SELECT * of a subquery whose columns share a name"))
	}
	clear(seen)
	for i, item := range first.SelectExprs {
		name := nameOf(item)
		if selected, ok := item.(*ast.AliasedExpr); ok && seen[name.Lowered()] {
			selected.As = ast.NewColIdent(name.String() + twinMark + strconv.Itoa(i))
		}
		seen[name.Lowered()] = true
	}
}

// ResultName is the name that a column of a rewritten statement had before.
func ResultName(name string) string {
	name, _, _ = strings.Cut(name, twinMark)
	return name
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

// expressions is a list in which one is found also if its columns are written in another case or without their tables.
type expressions struct {
	list   []ast.Expr
	tables [][]string
	// byShape has the indexes of the expressions under their outermost operator, and then their text.
	byShape map[string]map[string][]int
}

func operatorOf(e ast.Expr) string {
	if f, ok := e.(*ast.FuncExpr); ok {
		return f.Name.Lowered()
	}
	return reflect.TypeOf(e).String()
}

// shapeOf gives the text of an expression without the tables of its columns, and those tables.
func shapeOf(e ast.Expr) (text string, tables []string) {
	e = syntax.Clone(e)
	syntax.Walk(e, func(column *ast.ColName) {
		tables = append(tables, column.Qualifier.Name.String())
		*column = *ast.NewColName(column.Name.Lowered())
	})
	syntax.Walk(e, func(f *ast.FuncExpr) { f.Name = ast.NewColIdent(f.Name.Lowered()) })
	return ast.String(e), tables
}

func (l *expressions) add(e ast.Expr) (index int) {
	if l.byShape == nil {
		l.byShape = map[string]map[string][]int{}
	}
	operator := operatorOf(e)
	if l.byShape[operator] == nil {
		l.byShape[operator] = map[string][]int{}
	}
	text, tables := shapeOf(e)
	l.byShape[operator][text] = append(l.byShape[operator][text], len(l.list))
	l.list, l.tables = append(l.list, e), append(l.tables, tables)
	return len(l.list) - 1
}

func (l *expressions) index(e ast.Expr) int {
	if byText := l.byShape[operatorOf(e)]; byText != nil {
		text, tables := shapeOf(e)
		for _, i := range byText[text] {
			if slices.EqualFunc(tables, l.tables[i], func(a, b string) bool { return a == "" || b == "" || strings.EqualFold(a, b) }) {
				return i
			}
		}
	}
	return -1
}
