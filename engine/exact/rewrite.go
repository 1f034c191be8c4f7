package exact

import (
	"cmp"
	"slices"
	"strconv"

	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"ccvfs/engine/exact/value"
	"ccvfs/engine/syntax"
)

// Rewrite corrects a parsed statement in place. Call it once, after any other change.
func Rewrite(statement ast.Statement) (err error) {
	replace(statement, nil, asCall)
	syntax.Inspect(statement, func(node any) bool {
		switch node := node.(type) {
		case *ast.Where:
			node.Expr = condition(node.Expr)
		case *ast.JoinTableExpr:
			node.Condition.On = condition(node.Condition.On)
		case *ast.Select:
			orderByName(node.OrderBy, node)
			for i, key := range node.GroupBy {
				if literal, ok := key.(*ast.SQLVal); ok && (literal.Type != ast.IntVal || literal.Val[0] == '-') {
					node.GroupBy[i] = &ast.ParenExpr{Expr: key} // not a position
				}
			}
			err = regroup(node)
		case *ast.SetOp:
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

// isPlainSelect reports whether a subquery only filters rows. The planner turns others into joins wrongly.
func isPlainSelect(query ast.SelectStatement) bool {
	s, ok := query.(*ast.Select)
	if !ok {
		return false
	}
	hasAggregate, hasWindow := callsIn(s.SelectExprs)
	return !hasAggregate && !hasWindow && s.GroupBy == nil && s.Having == nil && s.Limit == nil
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

func derived(query ast.SelectStatement) ast.TableExprs {
	return ast.TableExprs{&ast.AliasedTableExpr{Expr: &ast.Subquery{Select: query}, As: ast.NewTableIdent("#derived")}}
}

// nameOf returns the name of a selected expression, and makes that its alias. That of a star is empty.
func nameOf(item ast.SelectExpr) ast.ColIdent {
	selected, ok := item.(*ast.AliasedExpr)
	if !ok {
		return ast.ColIdent{}
	}
	if column, ok := selected.Expr.(*ast.ColName); ok && selected.As.IsEmpty() {
		return column.Name
	} else if selected.As.IsEmpty() {
		selected.As = ast.NewColIdent(cmp.Or(selected.InputExpression, ast.String(selected.Expr)))
	}
	return selected.As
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
