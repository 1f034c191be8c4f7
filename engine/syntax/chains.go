package syntax

import (
	"slices"
	"strings"

	ast "github.com/dolthub/vitess/go/vt/sqlparser"
)

// Assign is the function that stands in for :=. Its arguments are the variable and the value.
const Assign = "#assign"

// assignMark replaces := until the statement is parsed. No other operator binds as loosely as OR.
const assignMark = " OR `" + Assign + "` OR "

// Variable gives the lower-case name of the user variable that an expression is, if it is one.
func Variable(e ast.Expr) (name string, ok bool) {
	if column, isName := e.(*ast.ColName); isName && column.Qualifier.IsEmpty() {
		if name, ok = strings.CutPrefix(column.Name.Lowered(), "@"); ok && !strings.HasPrefix(name, "@") {
			return strings.Trim(name, "`'\""), true
		}
	}
	return "", false
}

// balanceLogic rebuilds a chain of AND or OR as a shallow tree, with the assignments that it stands for. It returns nil for anything else.
func balanceLogic(e ast.Expr) ast.Expr {
	var operands []ast.Expr
	join := func(left, right ast.Expr) ast.Expr { return &ast.OrExpr{Left: left, Right: right} }
	for link, ok := e.(*ast.OrExpr); ok; link, ok = e.(*ast.OrExpr) {
		operands, e = append(operands, link.Right), link.Left
	}
	if operands == nil {
		join = func(left, right ast.Expr) ast.Expr { return &ast.AndExpr{Left: left, Right: right} }
		for link, ok := e.(*ast.AndExpr); ok; link, ok = e.(*ast.AndExpr) {
			operands, e = append(operands, link.Right), link.Left
		}
	}
	if operands == nil {
		return nil
	}
	operands = append(operands, e)
	slices.Reverse(operands)
	Replace(operands, balanceLogic, nil)
	for i := len(operands) - 2; i > 0; i-- {
		if column, ok := operands[i].(*ast.ColName); ok && column.Name.EqualString(Assign) {
			operands = append(operands[:i-1], Call(Assign, operands[i-1], Balanced(operands[i+1:], join)))
			i--
		}
	}
	return Balanced(operands, join)
}

// Balanced joins items, in their order, into the shallowest tree.
func Balanced[T any](items []T, join func(left, right T) T) T {
	if half := (len(items) + 1) / 2; half < len(items) {
		return join(Balanced(items[:half], join), Balanced(items[half:], join))
	}
	return items[0]
}

// UnionAll joins two queries.
func UnionAll(left, right ast.SelectStatement) ast.SelectStatement {
	return &ast.SetOp{Type: ast.UnionAllStr, Left: left, Right: right}
}

// balanceUnions rebuilds a long chain of UNION, as the planner's work on each branch grows with its depth.
func balanceUnions(chain *ast.SetOp) {
	const longChain = 32
	var branches []ast.SelectStatement
	first := ast.SelectStatement(chain)
	// A UNION that drops repeats does so for all those before it.
	for link, ok := chain, true; ok && strings.HasPrefix(link.Type, ast.UnionStr); link, ok = first.(*ast.SetOp) {
		if link != chain && (link.With != nil || link.OrderBy != nil || link.Limit != nil || chain.Type == ast.UnionAllStr && link.Type != ast.UnionAllStr) {
			break
		}
		branches, first = append(branches, link.Right), link.Left
	}
	if len(branches) >= longChain {
		branches = append(branches, first)
		slices.Reverse(branches)
		balanced := Balanced(branches, UnionAll).(*ast.SetOp)
		chain.Left, chain.Right = balanced.Left, balanced.Right
	}
}
