package exact

import (
	"cmp"

	"github.com/dolthub/vitess/go/mysql"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"ccvfs/engine/syntax"
)

// readAssigned makes a call of each use of a variable that the statement assigns, so that it is read anew for every row.
func readAssigned(statement ast.Statement) {
	assigned := map[string]bool{}
	syntax.Walk(statement, func(f *ast.FuncExpr) {
		if f.Name.EqualString(syntax.Assign) && len(f.Exprs) == 2 {
			name, ok := syntax.Variable(argumentsOf(f)[0])
			if !ok {
				refuse(mysql.NewSQLError(mysql.ERParseError, "42000", "only a user variable may stand before :=; put the assignment in parentheses"))
			}
			assigned[name], f.Exprs[0] = true, &ast.AliasedExpr{Expr: word(name)}
		}
	})
	if len(assigned) > 0 {
		syntax.Walk(statement, func(item *ast.AliasedExpr) {
			if _, ok := syntax.Variable(item.Expr); ok {
				item.As = writtenName(item)
			}
		})
		syntax.Replace(statement, nil, func(e ast.Expr) ast.Expr {
			if name, _ := syntax.Variable(e); assigned[name] {
				return call("user variable", word(name))
			}
			return e
		})
	}
}

// sortFirst moves the filter and the order of a split SELECT below the variables that it assigns, unless the order depends on them.
func sortFirst(s *ast.Select) {
	sorted := syntax.SelectAll(nil, "")
	sorted.From, sorted.Where, sorted.OrderBy = s.From, s.Where, duplicate(s.OrderBy)
	for _, key := range sorted.OrderBy {
		key.Expr = notPosition(duplicate(cmp.Or(aliased(s.SelectExprs, key.Expr), atPosition(key.Expr, s.SelectExprs), key.Expr)))
	}
	if u := usesOf(sorted); !u.assignment && !u.variable && !usesOf(s).window {
		s.From, s.Where, s.OrderBy = syntax.SelectAll(&ast.Subquery{Select: sorted}, derivedName).From, nil, nil
	}
}
