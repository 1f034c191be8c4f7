package exact

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/dolthub/vitess/go/mysql"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"ccvfs/engine/exact/value"
	"ccvfs/engine/syntax"
)

// Rollup stands in for WITH ROLLUP, which the parser lacks.
const Rollup = ", `#rollup`"

// levelColumn counts the keys that a row of a rollup is grouped by.
const levelColumn = "#level"

// A grouping is the inner half of a SELECT that was split in two.
type grouping struct {
	selected ast.SelectExprs // of the outer half
	keys     []ast.Expr
	others   []ast.Expr // aggregates, and columns that are no key
	isRollup bool
	err      error
}

// regroup splits a SELECT that go-mysql-server cannot plan whole, one with ROLLUP or with
// windows over groups, into a derived table that groups and a query that does the rest.
func regroup(s *ast.Select) error {
	g := &grouping{selected: s.SelectExprs}
	if last := len(s.GroupBy) - 1; last > 0 {
		if column, ok := s.GroupBy[last].(*ast.ColName); ok && strings.Contains(Rollup, "`"+column.Name.String()+"`") {
			g.isRollup, s.GroupBy = true, s.GroupBy[:last]
		}
	}
	hasAggregate, hasWindow := callsIn(s.SelectExprs, s.Having, s.OrderBy, s.Window)
	if !g.isRollup && (!hasWindow || !hasAggregate && len(s.GroupBy) == 0) {
		return nil
	}
	for _, key := range s.GroupBy {
		g.keys = append(g.keys, syntax.Clone(g.resolveKey(key)))
	}
	for _, item := range s.SelectExprs {
		item, ok := item.(*ast.AliasedExpr)
		if !ok {
			return value.Unsupported("SELECT * with ROLLUP, or with both groups and windows,")
		}
		item.As = nameOf(item)
	}
	replace(s.SelectExprs, g.outside(false), nil)
	replace(s.Window, g.outside(false), nil)
	replace(s.Having, g.outside(true), nil)
	for _, order := range s.OrderBy {
		if g.aliased(order.Expr) == nil && atPosition(order.Expr, s.SelectExprs) == nil {
			replace(order, g.outside(true), nil)
		}
	}
	if g.isRollup && len(s.OrderBy) == 0 && !s.QueryOpts.Distinct {
		for i := range g.keys {
			s.OrderBy = append(s.OrderBy, &ast.Order{Expr: isRolledUp(i), Direction: ast.AscScr}, &ast.Order{Expr: innerColumn(i), Direction: ast.AscScr})
		}
	}
	s.From = derived(g.query(s))
	s.Where, s.GroupBy, s.Having = s.Having, nil, nil
	return g.err
}

// callsIn looks for aggregates and window functions outside subqueries.
func callsIn(clauses ...ast.SQLNode) (hasAggregate, hasWindow bool) {
	for _, clause := range clauses {
		syntax.Inspect(clause, func(node any) bool {
			if f, ok := node.(*ast.FuncExpr); ok {
				hasAggregate = hasAggregate || isAggregateCall(f)
				hasWindow = hasWindow || f.Over != nil
			}
			_, isSubquery := node.(*ast.Subquery)
			return !isSubquery
		})
	}
	return hasAggregate, hasWindow
}

func isAggregateCall(f *ast.FuncExpr) bool { return f.Over == nil && isAggregate(f.Name.Lowered()) }

// aliased returns the selected expression that e is the alias of, or nil.
func (g *grouping) aliased(e ast.Expr) ast.Expr {
	column, ok := e.(*ast.ColName)
	for _, item := range g.selected {
		if item, isExpr := item.(*ast.AliasedExpr); ok && isExpr && column.Qualifier.IsEmpty() && item.As.Equal(column.Name) {
			return item.Expr
		}
	}
	return nil
}

// resolveKey follows a position or an alias. A name that its own expression uses is a column, which comes first.
func (g *grouping) resolveKey(key ast.Expr) ast.Expr {
	target := g.aliased(key)
	if target != nil {
		syntax.Walk(target, func(column *ast.ColName) {
			if column.Name.Equal(key.(*ast.ColName).Name) {
				target = nil
			}
		})
	}
	return cmp.Or(atPosition(key, g.selected), target, key)
}

func innerColumn(i int) ast.Expr { return ast.NewColName("#" + strconv.Itoa(i)) }

func isRolledUp(key int) ast.Expr { return call("<=", ast.NewColName(levelColumn), number(key)) }

// outside returns the change that makes an expression read from the derived table.
func (g *grouping) outside(seesAliases bool) func(ast.Expr) ast.Expr {
	return func(e ast.Expr) ast.Expr {
		if i := indexOf(g.keys, e); i >= 0 {
			return innerColumn(i)
		}
		switch e := e.(type) {
		case *ast.Subquery, *ast.ExistsExpr:
			return e
		case *ast.ColName:
			if target := g.aliased(e); target != nil && seesAliases {
				return syntax.Clone(target)
			}
		case *ast.FuncExpr:
			if e.Name.EqualString("grouping") && g.isRollup {
				return g.rolledUpBits(e)
			} else if !isAggregateCall(e) {
				return nil
			}
		default:
			return nil
		}
		i := indexOf(g.others, e)
		if i < 0 {
			i, g.others = len(g.others), append(g.others, e)
		}
		return innerColumn(len(g.keys) + i)
	}
}

// rolledUpBits is the value of GROUPING.
func (g *grouping) rolledUpBits(f *ast.FuncExpr) ast.Expr {
	bits := number(0)
	for _, arg := range f.Exprs {
		i := -1
		if arg, ok := arg.(*ast.AliasedExpr); ok {
			i = indexOf(g.keys, arg.Expr)
		}
		if i < 0 {
			g.err = mysql.NewSQLError(3602, "HY000", "An argument of GROUPING is not in GROUP BY")
		}
		bits = call("+", call("*", bits, number(2)), isRolledUp(i))
	}
	return bits
}

// indexOf finds an expression, whose columns may be written in another case or without their tables.
func indexOf(list []ast.Expr, e ast.Expr) int {
	shape := func(e ast.Expr) (text string, tables []string) {
		e = syntax.Clone(e)
		syntax.Walk(e, func(column *ast.ColName) {
			tables = append(tables, column.Qualifier.Name.String())
			*column = *ast.NewColName(column.Name.Lowered())
		})
		syntax.Walk(e, func(f *ast.FuncExpr) { f.Name = ast.NewColIdent(f.Name.Lowered()) })
		return ast.String(e), tables
	}
	text, tables := shape(e)
	return slices.IndexFunc(list, func(other ast.Expr) bool {
		otherText, otherTables := shape(other)
		return text == otherText && slices.EqualFunc(tables, otherTables, func(a, b string) bool {
			return a == "" || b == "" || strings.EqualFold(a, b)
		})
	})
}

// query builds the derived table: for a rollup, one grouping for each leading run of the keys.
func (g *grouping) query(s *ast.Select) ast.SelectStatement {
	var all ast.SelectStatement = g.level(s, len(g.keys))
	for level := len(g.keys) - 1; level >= 0 && g.isRollup; level-- {
		all = &ast.SetOp{Type: ast.UnionAllStr, Left: all, Right: g.level(s, level)}
	}
	return all
}

func (g *grouping) level(s *ast.Select, level int) *ast.Select {
	inner := &ast.Select{From: s.From, Where: s.Where}
	for i, e := range slices.Concat(g.keys, g.others) {
		name := innerColumn(i).(*ast.ColName)
		if i < level {
			inner.GroupBy = append(inner.GroupBy, number(i+1))
		} else if i < len(g.keys) {
			e = &ast.NullVal{}
		}
		inner.SelectExprs = append(inner.SelectExprs, &ast.AliasedExpr{Expr: e, As: name.Name})
	}
	keyCount := number(level)
	if level == 0 { // one row, even where nothing else is aggregated
		keyCount = call("*", call("count", number(1)), keyCount)
	}
	inner.SelectExprs = append(inner.SelectExprs, &ast.AliasedExpr{Expr: keyCount, As: ast.NewColIdent(levelColumn)})
	return syntax.Clone(inner)
}
