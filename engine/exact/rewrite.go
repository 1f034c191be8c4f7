package exact

import (
	"slices"
	"strconv"
	"strings"

	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"ccvfs/engine/exact/value"
	"ccvfs/engine/syntax"
)

// Rewrite corrects a parsed statement in place. Call it once, after any other change.
func Rewrite(statement ast.Statement, has HasColumn) (err error) {
	replace(statement, nil, asCall)
	var labels labeler
	syntax.Inspect(statement, func(node any) bool {
		switch node := node.(type) {
		case *ast.Where:
			node.Expr = condition(node.Expr)
		case *ast.JoinTableExpr:
			node.Condition.On = condition(node.Condition.On)
			if isLateral(node.RightExpr) && (node.Condition.Using != nil || strings.HasPrefix(node.Join, "natural")) {
				err = value.Unsupported("USING or NATURAL with LATERAL or JSON_TABLE")
			}
		case *ast.ParenTableExpr:
			for len(node.Exprs) > 1 { // the planner takes no list here
				node.Exprs = slices.Replace(node.Exprs, 0, 2, ast.TableExpr(&ast.JoinTableExpr{LeftExpr: node.Exprs[0], Join: ast.JoinStr, RightExpr: node.Exprs[1]}))
			}
		case *ast.AliasedTableExpr:
			if values, ok := node.Expr.(*ast.ValuesStatement); ok {
				node.Expr = &ast.Subquery{Select: rowsOf(values.Rows), Columns: values.Columns}
				if node.As.IsEmpty() {
					node.As = ast.NewTableIdent(derivedName)
				}
			}
		case *ast.JSONTableExpr:
			node.Data = cast(node.Data, &ast.ConvertType{Type: "json"})
		case *ast.Select:
			has.expandAliases(node)
			orderByName(node.OrderBy, node)
			err = regroup(node)
			labels.assign(node)
		case *ast.SetOp:
			balance(node)
			node.Left, node.Right = asBranch(node.Left), asBranch(node.Right)
			orderByName(node.OrderBy, firstSelect(node))
		case *ast.FuncExpr:
			if node.Distinct {
				err = value.Unsupported("DISTINCT in " + node.Name.String() + " here")
			}
		}
		return err == nil
	})
	return err
}

// A labeler tells calls apart that the planner knows only by their text. It would take an aggregate
// for the same one of an outer query, and call a window in ORDER BY ambiguous that is also selected.
type labeler struct{ selects int }

func (l *labeler) assign(s *ast.Select) {
	label, windows := strconv.Itoa(l.selects), 0
	for _, clause := range []ast.SQLNode{s.SelectExprs, s.Having, s.OrderBy} {
		_, isOrder := clause.(ast.OrderBy)
		syntax.Inspect(clause, func(node any) bool {
			if f, ok := node.(*ast.FuncExpr); ok && f.Over != nil && isOrder {
				windows++
				f.Qualifier = ast.NewTableIdent("#" + label + "#" + strconv.Itoa(windows))
			} else if ok && l.selects > 0 && (f.Over != nil || isAggregateCall(f)) {
				f.Qualifier = ast.NewTableIdent("#" + label)
			}
			_, isSubquery := node.(*ast.Subquery)
			return !isSubquery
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

// isPlainSelect reports whether a subquery only filters the rows of tables. The planner turns others into joins wrongly.
func isPlainSelect(query ast.SelectStatement) bool {
	s, ok := query.(*ast.Select)
	return ok && !isGrouped(s) && !usesOf(s).window && s.Having == nil && s.Limit == nil && !slices.ContainsFunc(s.From, func(from ast.TableExpr) bool {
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

// asBranch prepares a side of a set operation. The planner would move the
// LIMIT of a nested one outward, and cannot tell unnamed columns apart.
func asBranch(query ast.SelectStatement) ast.SelectStatement {
	for _, item := range firstSelect(query).SelectExprs {
		nameOf(item)
	}
	inner := query
	for parenthesized, ok := inner.(*ast.ParenSelect); ok; parenthesized, ok = inner.(*ast.ParenSelect) {
		inner = parenthesized.Select
	}
	if nested, ok := inner.(*ast.SetOp); ok && (nested.Limit != nil || nested.OrderBy != nil) {
		return &ast.Select{SelectExprs: ast.SelectExprs{&ast.StarExpr{}}, From: derived(nested)}
	}
	return query
}

const derivedName = "#derived"

func derived(query ast.SelectStatement) ast.TableExprs {
	return ast.TableExprs{&ast.AliasedTableExpr{Expr: &ast.Subquery{Select: query}, As: ast.NewTableIdent(derivedName)}}
}

// rowsOf restates VALUES, whose rows the planner would all cut to the types of the first.
func rowsOf(values ast.Values) ast.SelectStatement {
	var rows []ast.SelectStatement
	for _, tuple := range values {
		row := &ast.Select{}
		for i, e := range tuple {
			row.SelectExprs = append(row.SelectExprs, &ast.AliasedExpr{Expr: e, As: ast.NewColIdent("column_" + strconv.Itoa(i))})
		}
		rows = append(rows, row)
	}
	return unionAll(rows)
}

// unionAll builds a balanced tree, as the planner's work on each branch grows with its depth.
func unionAll(branches []ast.SelectStatement) ast.SelectStatement {
	if half := len(branches) / 2; half > 0 {
		return &ast.SetOp{Type: ast.UnionAllStr, Left: unionAll(branches[:half]), Right: unionAll(branches[half:])}
	}
	return branches[0]
}

// balance rebuilds a long chain of UNION ALL.
func balance(chain *ast.SetOp) {
	const longChain = 32
	branches, first := []ast.SelectStatement{}, ast.SelectStatement(chain)
	for link, ok := chain, true; ok && link.Type == ast.UnionAllStr; link, ok = first.(*ast.SetOp) {
		if link != chain && (link.With != nil || link.OrderBy != nil || link.Limit != nil) {
			break
		}
		branches, first = append(branches, link.Right), link.Left
	}
	if len(branches) >= longChain {
		branches = append(branches, first)
		slices.Reverse(branches)
		balanced := unionAll(branches).(*ast.SetOp)
		chain.Left, chain.Right = balanced.Left, balanced.Right
	}
}
