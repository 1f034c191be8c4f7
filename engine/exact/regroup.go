package exact

import (
	"cmp"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/dolthub/vitess/go/mysql"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"ccvfs/engine/exact/aggregate"
	"ccvfs/engine/exact/value"
	"ccvfs/engine/syntax"
)

// Rollup stands in for WITH ROLLUP, which the parser lacks.
const Rollup = ", `#rollup`"

// levelColumn counts the keys that a row of a rollup is grouped by.
const levelColumn = "#level"

// A grouping is the inner half of a SELECT that was split in two.
type grouping struct {
	keys     []ast.Expr
	others   []ast.Expr // aggregates, subqueries, and columns that are no key
	isRollup bool
	err      error
}

// regroup splits a SELECT into a derived table that groups and a query that does the rest. The
// planner lacks ROLLUP and windows over groups, and misplaces names in HAVING and beside windows.
func regroup(s *ast.Select) error {
	g := &grouping{}
	if f, ok := cmp.Or(s.GroupBy...).(*ast.FuncExpr); ok && len(s.GroupBy) == 1 && f.Name.EqualString("rollup") {
		g.isRollup, s.GroupBy = true, argumentsOf(f)
	}
	if last := len(s.GroupBy) - 1; last > 0 {
		if column, ok := s.GroupBy[last].(*ast.ColName); ok && strings.Contains(Rollup, "`"+column.Name.String()+"`") {
			g.isRollup, s.GroupBy = true, s.GroupBy[:last]
		}
	}
	uses := usesOf(s)
	if i := slices.IndexFunc(s.GroupBy, isLiteral); i >= 0 && !uses.star {
		return mysql.NewSQLError(mysql.ERBadFieldError, "42S22", "Unknown column '%s' in 'group statement'", ast.String(s.GroupBy[i]))
	}
	isNeeded := g.isRollup || uses.window && isGrouped(s)
	if uses.star && isNeeded {
		return value.Unsupported("SELECT * with ROLLUP, or with both groups and windows,")
	} else if uses.star || !isNeeded && (s.Having == nil || !isGrouped(s)) && (!uses.window || !uses.subquery || s.Having != nil) {
		return nil
	}
	g.keys = s.GroupBy
	for _, item := range s.SelectExprs {
		item.(*ast.AliasedExpr).As = nameOf(item)
	}
	for _, clause := range []ast.SQLNode{s.SelectExprs, s.Window, s.Having} {
		replace(clause, g.outside, nil)
	}
	for _, key := range s.OrderBy {
		if aliased(s.SelectExprs, key.Expr) == nil && atPosition(key.Expr, s.SelectExprs) == nil {
			replace(key, g.outside, nil)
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

// uses says what the clauses of a SELECT that come after grouping hold.
type uses struct{ aggregate, window, subquery, star bool }

func usesOf(s *ast.Select) (found uses) {
	for _, clause := range []ast.SQLNode{s.SelectExprs, s.Having, s.OrderBy, s.Window} {
		syntax.Inspect(clause, func(node any) bool {
			if f, ok := node.(*ast.FuncExpr); ok {
				found.aggregate = found.aggregate || isAggregateCall(f)
				found.window = found.window || f.Over != nil
			}
			_, isSubquery := node.(*ast.Subquery)
			found.subquery = found.subquery || isSubquery
			return !isSubquery
		})
	}
	found.star = slices.ContainsFunc(s.SelectExprs, func(item ast.SelectExpr) bool {
		_, isExpr := item.(*ast.AliasedExpr)
		return !isExpr
	})
	return found
}

func isGrouped(s *ast.Select) bool { return len(s.GroupBy) > 0 || usesOf(s).aggregate }

func isAggregateCall(f *ast.FuncExpr) bool {
	return f.Over == nil && aggregate.IsAggregate(f.Name.Lowered())
}

func innerColumn(i int) ast.Expr { return ast.NewColName("#" + strconv.Itoa(i)) }

func isRolledUp(key int) ast.Expr { return call("<=", ast.NewColName(levelColumn), number(key)) }

// outside makes an expression read from the derived table, or returns nil if only its parts need to.
func (g *grouping) outside(e ast.Expr) ast.Expr {
	if i := indexOf(g.keys, e); i >= 0 {
		return innerColumn(i)
	}
	// A subquery goes inside, to the columns that it may use. In a rollup those have no single value.
	switch e := e.(type) {
	case *ast.Subquery, *ast.ExistsExpr:
		if g.isRollup {
			return e
		}
	case *ast.FuncExpr:
		if e.Name.EqualString("grouping") && g.isRollup {
			return g.rolledUpBits(e)
		} else if !isAggregateCall(e) && (!e.Name.EqualString("any") || g.isRollup) {
			return nil
		}
	case *ast.ColName:
	default:
		return nil
	}
	i := indexOf(g.others, e)
	if i < 0 {
		i, g.others = len(g.others), append(g.others, e)
	}
	return innerColumn(len(g.keys) + i)
}

// rolledUpBits is the value of GROUPING.
func (g *grouping) rolledUpBits(f *ast.FuncExpr) ast.Expr {
	bits := number(0)
	for _, arg := range argumentsOf(f) {
		i := indexOf(g.keys, arg)
		if i < 0 {
			g.err = mysql.NewSQLError(3602, "HY000", "An argument of GROUPING is not in GROUP BY")
		}
		bits = call("+", call("*", bits, number(2)), isRolledUp(i))
	}
	return bits
}

// indexOf finds an expression, whose columns may be written in another case or without their tables.
func indexOf(list []ast.Expr, e ast.Expr) int {
	if !slices.ContainsFunc(list, func(other ast.Expr) bool { return reflect.TypeOf(other) == reflect.TypeOf(e) }) {
		return -1
	}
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
	levels := []ast.SelectStatement{g.level(s, len(g.keys))}
	for level := len(g.keys) - 1; level >= 0 && g.isRollup; level-- {
		levels = append(levels, g.level(s, level))
	}
	return unionAll(levels)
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
	if level == 0 && g.isRollup { // one row, even where nothing else is aggregated
		keyCount = call("*", call("count", number(1)), keyCount)
	}
	inner.SelectExprs = append(inner.SelectExprs, &ast.AliasedExpr{Expr: keyCount, As: ast.NewColIdent(levelColumn)})
	return syntax.Clone(inner)
}
