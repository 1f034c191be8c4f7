package engine

import (
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/vitess/go/mysql"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"ccvfs/batch"
	"ccvfs/engine/boxing"
	"ccvfs/engine/exact/scalar"
	"ccvfs/engine/syntax"
)

// assign sets a user variable.
func (r *run) assign(name string, value ast.Expr) error {
	return r.store([]string{name}, &ast.Select{SelectExprs: ast.SelectExprs{&ast.AliasedExpr{Expr: value}}})
}

// selectInto sets user variables to the only row of a query.
func (r *run) selectInto(query ast.SelectStatement) error {
	var names []string
	for _, written := range query.GetInto().Variables {
		name, ok := syntax.Variable(&ast.ColName{Name: written})
		if !ok {
			return sqlError(mysql.ERParseError, "INTO takes user variables, such as @%s", written)
		}
		names = append(names, name)
	}
	if names == nil {
		return refuse("SELECT INTO a file")
	}
	query = syntax.Clone(query)
	syntax.Walk(query, func(s *ast.Select) { s.Into = nil })
	syntax.Walk(query, func(s *ast.SetOp) { s.Into = nil })
	return r.store(names, query)
}

// store leaves the variables as they are if the query has no row.
func (r *run) store(names []string, query ast.SelectStatement) error {
	result, err := r.query(query, verifyFirst)
	if err != nil {
		return err
	}
	var rows []sql.Row
	schema := result.Plan.Schema(r.ctx)
	err = batch.InOrder(r.ctx, result.Rows, func(b *batch.Batch) error {
		if rows = append(rows, boxing.BoxRows(b.Clone(), schema, nil)...); len(rows) > 1 {
			return sqlError(mysql.ERTooManyRows, "Result consisted of more than one row")
		}
		return nil
	})
	if err == nil && len(schema) != len(names) {
		err = sqlError(mysql.ERWrongNumberOfColumnsInSelect, "The query has %d columns for %d variables", len(schema), len(names))
	}
	for i := 0; i < len(names) && len(rows) == 1 && err == nil; i++ {
		err = scalar.Store(r.ctx, names[i], rows[0][i], schema[i].Type)
	}
	return err
}

// assigns reports whether a statement has :=.
func assigns(tree ast.Statement) (found bool) {
	syntax.Walk(tree, func(f *ast.FuncExpr) { found = found || f.Name.EqualString(syntax.Assign) })
	return found
}

// assignConstants runs the assignments of each derived table without FROM, such as
// (SELECT @n := 0) start. They come before the plan, which needs their types, and only once.
func (r *run) assignConstants(tree ast.Statement) (err error) {
	syntax.Walk(tree, func(item *ast.AliasedTableExpr) {
		subquery, ok := item.Expr.(*ast.Subquery)
		if !ok || item.Lateral {
			return
		}
		if constants, ok := subquery.Select.(*ast.Select); ok && constants.From == nil && assigns(constants) {
			syntax.Replace(constants.SelectExprs, nil, func(e ast.Expr) ast.Expr {
				f, ok := e.(*ast.FuncExpr)
				if !ok || !f.Name.EqualString(syntax.Assign) || err != nil {
					return e
				}
				_, err = r.query(&ast.Select{SelectExprs: ast.SelectExprs{&ast.AliasedExpr{Expr: f}}}, forEffect)
				return f.Exprs[0].(*ast.AliasedExpr).Expr
			})
		}
	})
	return err
}
