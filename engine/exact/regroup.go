package exact

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/dolthub/vitess/go/mysql"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"ccvfs/engine/exact/aggregate"
	"ccvfs/engine/exact/value"
	"ccvfs/engine/syntax"
)

// levelColumn counts the keys that a row of a rollup is grouped by.
const levelColumn = "#level"

// A grouping is the inner half of a SELECT that was split in two.
type grouping struct {
	keys     expressions
	others   expressions // aggregates, subqueries, and columns that are no key
	isRollup bool
}

// rollupKeys gives the keys of a GROUP BY, and whether it has ROLLUP.
func rollupKeys(s *ast.Select) (keys []ast.Expr, isRollup bool) {
	if f, ok := cmp.Or(s.GroupBy...).(*ast.FuncExpr); ok && len(s.GroupBy) == 1 && f.Name.EqualString("rollup") {
		return argumentsOf(f), true
	}
	return s.GroupBy, s.GroupByRollup
}

// needsSplit reports whether the planner cannot take a SELECT whole. It has ROLLUP and
// windows over groups only in part, and would assign variables before it sorts.
func needsSplit(s *ast.Select, u uses) bool {
	_, isRollup := rollupKeys(s)
	return isRollup || u.window && isGrouped(s) || u.assignment
}

// regroup splits a SELECT into a derived table that groups and a query that does the rest,
// where it must be, and where the planner would misplace names in HAVING and beside windows.
func regroup(s *ast.Select) {
	g, u := &grouping{}, usesOf(s)
	isNeeded := needsSplit(s, u)
	s.GroupBy, g.isRollup = rollupKeys(s)
	s.GroupByRollup = false
	if i := slices.IndexFunc(s.GroupBy, isLiteral); i >= 0 && !u.star {
		refuse(mysql.NewSQLError(mysql.ERBadFieldError, "42S22", "Unknown column '%s' in 'group statement'", ast.String(s.GroupBy[i])))
	}
	if u.star && isNeeded {
		refuse(value.Unsupported("SELECT * of a subquery whose columns share a name"))
	} else if u.star || !isNeeded && (s.Having == nil || !isGrouped(s)) && (!u.window || !u.subquery || s.Having != nil) {
		return
	}
	if s.Having != nil && !isGrouped(s) { // it would lose the aliases that it uses
		return
	}
	for _, key := range s.GroupBy {
		g.keys.add(key)
	}
	for _, item := range s.SelectExprs {
		item.(*ast.AliasedExpr).As = nameOf(item)
	}
	syntax.Replace(s.SelectExprs, g.outside, nil)
	syntax.Replace(s.Having, g.outside, nil)
	for _, key := range s.OrderBy {
		if aliased(s.SelectExprs, key.Expr) == nil && atPosition(key.Expr, s.SelectExprs) == nil {
			syntax.Replace(key, g.outside, nil)
		}
	}
	if g.isRollup && len(s.OrderBy) == 0 && !s.QueryOpts.Distinct {
		for i := range g.keys.list {
			s.OrderBy = append(s.OrderBy, &ast.Order{Expr: isRolledUp(i), Direction: ast.AscScr}, &ast.Order{Expr: innerColumn(i), Direction: ast.AscScr})
		}
	}
	s.From = syntax.SelectAll(&ast.Subquery{Select: g.query(s)}, derivedName).From
	s.Where, s.GroupBy, s.Having = s.Having, nil, nil
	if u.assignment {
		sortFirst(s)
	}
}

// uses says what the clauses of a SELECT that come after grouping hold.
type uses struct {
	aggregate, window, subquery, star, bareDefault bool
	// variable is the reading of one that the statement assigns, and assignment one that waits for its rows to be sorted.
	variable, assignment bool
}

func usesOf(s *ast.Select) (found uses) {
	inspectResults(s, func(node any) {
		switch node := node.(type) {
		case *ast.FuncExpr:
			found.aggregate = found.aggregate || isAggregateCall(node)
			found.window = found.window || node.Over != nil
			found.variable = found.variable || node.Name.EqualString("user variable")
			found.assignment = found.assignment || node.Name.EqualString(syntax.Assign) && s.From != nil
		case *ast.Subquery:
			found.subquery = true
		case *ast.Default:
			found.bareDefault = true
		}
	})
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

func innerName(i int) string { return "#" + strconv.Itoa(i) }

func innerColumn(i int) ast.Expr { return ast.NewColName(innerName(i)) }

func isRolledUp(key int) ast.Expr { return call("<=", ast.NewColName(levelColumn), number(key)) }

// outside makes an expression read from the derived table, or returns nil if only its parts need to.
func (g *grouping) outside(e ast.Expr) ast.Expr {
	if i := g.keys.index(e); i >= 0 {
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
	i := g.others.index(e)
	if i < 0 {
		i = g.others.add(e)
	}
	return innerColumn(len(g.keys.list) + i)
}

// rolledUpBits is the value of GROUPING.
func (g *grouping) rolledUpBits(f *ast.FuncExpr) ast.Expr {
	bits := number(0)
	for _, arg := range argumentsOf(f) {
		i := g.keys.index(arg)
		if i < 0 {
			refuse(mysql.NewSQLError(3602, "HY000", "An argument of GROUPING is not in GROUP BY"))
		}
		bits = call("+", call("*", bits, number(2)), isRolledUp(i))
	}
	return bits
}

// query builds the derived table: for a rollup, one grouping for each leading run of the keys.
func (g *grouping) query(s *ast.Select) ast.SelectStatement {
	levels := []ast.SelectStatement{g.level(s, len(g.keys.list))}
	for level := len(g.keys.list) - 1; level >= 0 && g.isRollup; level-- {
		levels = append(levels, g.level(s, level))
	}
	return syntax.Balanced(levels, syntax.UnionAll)
}

func (g *grouping) level(s *ast.Select, level int) *ast.Select {
	inner := &ast.Select{From: s.From, Where: s.Where}
	for i, e := range slices.Concat(g.keys.list, g.others.list) {
		if i < level {
			inner.GroupBy = append(inner.GroupBy, number(i+1))
		} else if i < len(g.keys.list) {
			e = &ast.NullVal{}
		}
		inner.SelectExprs = append(inner.SelectExprs, &ast.AliasedExpr{Expr: e, As: ast.NewColIdent(innerName(i))})
	}
	keyCount := number(level)
	if level == 0 && g.isRollup { // one row, even where nothing else is aggregated
		keyCount = call("*", call("count", number(1)), keyCount)
	}
	inner.SelectExprs = append(inner.SelectExprs, &ast.AliasedExpr{Expr: keyCount, As: ast.NewColIdent(levelColumn)})
	if !g.isRollup {
		return inner
	}
	return duplicate(inner)
}
