package exact

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/vitess/go/mysql"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"ccvfs/engine/exact/value"
	"ccvfs/engine/syntax"
)

// The bounds of what is planned, as the planner's work grows faster than these.
const (
	maxJoined  = 200     // tables in one FROM, or branches of one chain of INTERSECT and EXCEPT
	maxSelects = 20_000  // in a statement, once it is restated
	maxCopied  = 100_000 // nodes of an expression that has to be stated twice
)

type refusal struct{ error }

// refuse ends Rewrite with an error.
func refuse(err error) { panic(refusal{err}) }

func tooLarge(format string, args ...any) error {
	return mysql.NewSQLError(mysql.ERTooManyTables, "HY000", "the statement is too large to plan: "+format, args...)
}

// duplicate copies an expression. Copies that are nested in copies would double at each level.
func duplicate[T ast.SQLNode](tree T) T {
	if nodes, _ := syntax.Measure(tree); nodes > maxCopied {
		refuse(tooLarge("an aggregate or alias has more than %d parts", maxCopied))
	}
	return syntax.Clone(tree)
}

// Rewrite corrects a parsed statement in place. Call it once, after any other change.
func Rewrite(statement ast.Statement, heading Heading) (err error) {
	defer func() {
		switch recovered := recover().(type) {
		case nil:
		case refusal:
			err = recovered.error
		default:
			panic(recovered)
		}
	}()
	readAssigned(statement)
	syntax.Replace(statement, nil, asCall)
	r := &rewriter{names: names{heading, map[string]*ast.CommonTableExpr{}}}
	syntax.Inspect(statement, r.visit)
	return nil
}

type rewriter struct {
	names
	labeler
}

func (r *rewriter) visit(node any) bool {
	switch node := node.(type) {
	case *ast.Where:
		checkNoWindow(node.Expr)
		node.Expr = condition(node.Expr)
	case *ast.Order:
		node.Expr = sortKey(node.Expr)
	case *ast.JoinTableExpr:
		checkNoWindow(node.Condition.On)
		node.Condition.On = condition(node.Condition.On)
		if isLateral(node.RightExpr) && sharesColumns(node) {
			refuse(value.Unsupported("USING or NATURAL with LATERAL or JSON_TABLE"))
		}
	case *ast.ParenTableExpr:
		for len(node.Exprs) > 1 { // the planner takes no list here
			node.Exprs = slices.Replace(node.Exprs, 0, 2, ast.TableExpr(&ast.JoinTableExpr{LeftExpr: node.Exprs[0], Join: ast.JoinStr, RightExpr: node.Exprs[1]}))
		}
	case *ast.AliasedTableExpr:
		if values, ok := node.Expr.(*ast.ValuesStatement); ok {
			node.Expr = &ast.Subquery{Select: rowsOf(values.Rows), Columns: values.Columns}
			node.As = cmp.Or(node.As, ast.NewTableIdent(derivedName))
		}
	case *ast.JSONTableExpr:
		node.Data = cast(node.Data, &ast.ConvertType{Type: "json"})
	case *ast.JSONTableColDef:
		if kind := strings.ToLower(node.Type.Type); node.Type.Charset+node.Type.Collate == "" && (strings.HasSuffix(kind, "char") || strings.HasSuffix(kind, "text")) {
			node.Type.Collate = sql.Collation_Default.Name()
		}
	case *ast.Select:
		r.restate(node)
	case *ast.SetOp:
		r.declare(node.With)
		if chainLength(node) > maxJoined {
			refuse(tooLarge("it chains more than %d set operations", maxJoined))
		}
		node.Left, node.Right = asBranch(node.Left, true), asBranch(node.Right, false)
		r.separateTwins(firstSelect(node))
		orderByName(node.OrderBy, firstSelect(node))
	case *ast.FuncExpr:
		if node.Distinct {
			refuse(value.Unsupported("DISTINCT in " + node.Name.String() + " here"))
		}
	}
	return true
}

func (r *rewriter) restate(s *ast.Select) {
	if r.selects == maxSelects {
		refuse(tooLarge("it has more than %d SELECTs", maxSelects))
	}
	r.declare(s.With)
	inlineWindows(s)
	dropAnyValues(s)
	from, u := r.scopeOf(s.From), usesOf(s)
	if u.bareDefault {
		refuse(value.Unsupported("DEFAULT as a value"))
	}
	if u.star && (from.shares || needsSplit(s, u)) {
		from.expandStars(s)
	}
	if isGrouped(s) {
		from.checkAmbiguity(s)
	}
	from.expandAliases(s)
	orderByName(s.OrderBy, s)
	regroup(s)
	r.assign(s)
}

func checkNoWindow(condition ast.Expr) {
	inspectLevel(condition, func(node any) {
		if f, ok := node.(*ast.FuncExpr); ok && f.Over != nil {
			refuse(mysql.NewSQLError(3593, "HY000", "A window function cannot stand in a condition: select it in a derived table, and filter that"))
		}
	})
}

// dropAnyValues leaves ANY_VALUE an aggregate only where it picks from a group. It makes no group by itself.
func dropAnyValues(s *ast.Select) {
	drop := func(node any) {
		if f, ok := node.(*ast.FuncExpr); ok && f.Name.EqualString("any_value") && len(f.Exprs) == 1 {
			f.Name = ast.NewColIdent("coalesce")
		}
	}
	inspectLevel(s.Where, drop)
	inspectLevel(s.GroupBy, drop)
	hasGroups := len(s.GroupBy) > 0
	eachCall(s, func(f *ast.FuncExpr) {
		if isAggregateCall(f) && !f.Name.EqualString("any_value") {
			hasGroups = true
			inspectLevel(f, drop)
		}
	})
	if !hasGroups {
		inspectResults(s, drop)
	}
}

// inlineWindows spells out each named window, whose frame the planner may lose.
func inlineWindows(s *ast.Select) {
	named := s.Window
	s.Window = nil
	eachCall(s, func(f *ast.FuncExpr) {
		for uses := 0; f.Over != nil && !f.Over.NameRef.IsEmpty(); uses++ {
			over := f.Over
			i := slices.IndexFunc(named, func(w *ast.WindowDef) bool { return w.Name.Equal(over.NameRef) })
			if i < 0 || uses == len(named) {
				refuse(mysql.NewSQLError(3579, "HY000", "Window name '%s' is not defined, or is defined by itself", over.NameRef))
			}
			base := duplicate(named[i])
			if over.PartitionBy != nil || over.OrderBy != nil && base.OrderBy != nil || over.Frame != nil && base.Frame != nil {
				refuse(mysql.NewSQLError(3583, "HY000", "A window can only add ORDER BY or a frame to '%s', which must lack them", over.NameRef))
			}
			f.Over = &ast.Over{NameRef: base.NameRef, PartitionBy: base.PartitionBy, OrderBy: append(over.OrderBy, base.OrderBy...), Frame: cmp.Or(over.Frame, base.Frame)}
		}
	})
}

// inspectResults visits the clauses of a SELECT that come after grouping, but does not enter their subqueries.
func inspectResults(s *ast.Select, visit func(node any)) {
	for _, clause := range []ast.SQLNode{s.SelectExprs, s.Having, s.OrderBy} {
		inspectLevel(clause, visit)
	}
}

func inspectLevel(tree ast.SQLNode, visit func(node any)) {
	syntax.Inspect(tree, func(node any) bool {
		visit(node)
		_, isSubquery := node.(*ast.Subquery)
		return !isSubquery
	})
}

func eachCall(s *ast.Select, visit func(*ast.FuncExpr)) {
	inspectResults(s, func(node any) {
		if f, ok := node.(*ast.FuncExpr); ok {
			visit(f)
		}
	})
}

// A labeler tells calls apart that the planner knows only by their text. It would take an aggregate
// for the same one of an outer query, and call a window in ORDER BY ambiguous that is also selected.
type labeler struct{ selects int }

func (l *labeler) assign(s *ast.Select) {
	label, windows := strconv.Itoa(l.selects), 0
	for _, clause := range []ast.SQLNode{s.SelectExprs, s.Having, s.OrderBy} {
		_, isOrder := clause.(ast.OrderBy)
		inspectLevel(clause, func(node any) {
			if f, ok := node.(*ast.FuncExpr); ok && f.Over != nil && isOrder {
				windows++
				f.Qualifier = ast.NewTableIdent("#" + label + "#" + strconv.Itoa(windows))
			} else if ok && l.selects > 0 && (f.Over != nil || isAggregateCall(f)) {
				f.Qualifier = ast.NewTableIdent("#" + label)
			}
		})
	}
	l.selects++
}

func firstSelect(query ast.SelectStatement) *ast.Select {
	switch query := query.(type) {
	case *ast.ParenSelect:
		return firstSelect(query.Select)
	case *ast.SetOp:
		return firstSelect(query.Left)
	case *ast.Select:
		return query
	}
	return &ast.Select{}
}

// isPlainSelect reports whether a subquery only filters the rows of tables. The planner turns
// others into joins wrongly, and takes time that multiplies with each subquery nested in one.
func isPlainSelect(query ast.SelectStatement) bool {
	const mostNested = 3
	s, ok := query.(*ast.Select)
	nested := 0
	syntax.Walk(query, func(*ast.Subquery) { nested++ })
	return ok && nested <= mostNested && !isGrouped(s) && !usesOf(s).window && s.Having == nil && s.Limit == nil && !slices.ContainsFunc(s.From, func(from ast.TableExpr) bool {
		table, ok := from.(*ast.AliasedTableExpr)
		if ok {
			_, ok = table.Expr.(ast.TableName)
		}
		return !ok
	})
}

func isLateral(from ast.TableExpr) bool {
	table, isTable := from.(*ast.AliasedTableExpr)
	_, isJSON := from.(*ast.JSONTableExpr)
	return isJSON || isTable && table.Lateral
}

func chainLength(last *ast.SetOp) (links int) {
	for ok := true; ok; last, ok = last.Left.(*ast.SetOp) {
		links++
	}
	return links
}

// asBranch prepares a side of a set operation. The planner would move the
// LIMIT of a nested one outward, and cannot tell unnamed columns apart.
func asBranch(query ast.SelectStatement, namesResult bool) ast.SelectStatement {
	for i, item := range firstSelect(query).SelectExprs {
		if selected, ok := item.(*ast.AliasedExpr); ok && !namesResult && isLiteral(selected.Expr) && selected.As.IsEmpty() {
			selected.As = ast.NewColIdent(innerName(i)) // its text could hide a column of an outer query
		}
		nameOf(item)
	}
	inner := query
	for parenthesized, ok := inner.(*ast.ParenSelect); ok; parenthesized, ok = inner.(*ast.ParenSelect) {
		inner = parenthesized.Select
	}
	if nested, ok := inner.(*ast.SetOp); ok && (nested.Limit != nil || nested.OrderBy != nil) {
		return syntax.SelectAll(&ast.Subquery{Select: nested}, derivedName)
	}
	return query
}

const derivedName = "#derived"

// rowsOf restates VALUES, whose rows the planner would all cut to the types of
// the first, as a count of the rows and a choice among the values of each column.
func rowsOf(rows ast.Values) ast.SelectStatement {
	counting, _ := ast.Parse("SELECT 1 FROM JSON_TABLE('[0" + strings.Repeat(",0", len(rows)-1) + "]', '$[*]' COLUMNS (`#row` FOR ORDINALITY)) `#rows`")
	query := &ast.Select{From: counting.(*ast.Select).From}
	for i := range rows[0] {
		args := []ast.Expr{ast.NewColName("#row")}
		for n, row := range rows {
			if len(row) != len(rows[0]) {
				refuse(mysql.NewSQLError(mysql.ERWrongValueCountOnRow, "21S01", "Column count doesn't match value count at row %d", n+1))
			}
			args = append(args, row[i])
		}
		query.SelectExprs = append(query.SelectExprs, &ast.AliasedExpr{Expr: call("nth of", args...), As: ast.NewColIdent(valuesName(i))})
	}
	return query
}

func valuesName(column int) string { return "column_" + strconv.Itoa(column) }
