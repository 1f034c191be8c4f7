package engine

import (
	"cmp"

	"github.com/dolthub/vitess/go/mysql"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"
)

// define runs the statements that create and drop tables and views.
func (r *run) define(ddl *ast.DDL, text string) (*Result, error) {
	switch {
	case r.session.DropsStream(ddl):
		r.session.view.Undefine(cmp.Or(ddl.FromTables[0].DbQualifier.String(), r.session.Schema()), ddl.FromTables[0].Name.String())
		return &Result{}, nil
	case ddl.Temporary:
		return nil, refuse("A temporary table")
	case ddl.ViewSpec != nil || len(ddl.FromViews) > 0:
		if !r.session.engine.config.EditableViews {
			return nil, sqlError(mysql.EROptionPreventsStatement, "views are shared by all users: define them in the init script of the config file")
		}
		return &Result{}, r.editViews(ddl, text)
	case ddl.Action == ast.CreateStr && (ddl.TableSpec != nil || ddl.OptSelect != nil || ddl.OptLike != nil), ddl.Action == ast.TruncateStr:
		return r.write(ddl, ddl.Table)
	case ddl.Action == ast.DropStr && len(ddl.FromTables) == 1:
		return r.write(ddl, ddl.FromTables[0])
	}
	return nil, refuse("This form of " + verb(text))
}

// write hands a statement to the layer that writes, if the user may change the table.
func (r *run) write(statement ast.Statement, table ast.TableName) (*Result, error) {
	s, config := r.session, r.session.engine.config
	target := cmp.Or(table.DbQualifier.String(), s.Schema())
	switch {
	case target == "":
		return nil, errNoSchema
	case !s.mayWrite(target, table) || config.Write == nil:
		return nil, sqlError(mysql.ERDBAccessDenied, "%s is read-only for user '%s': sources are never written, and a target needs --target and a write grant", target, s.user.Name)
	case s.transaction.readOnly || s.Number("transaction_read_only") != 0:
		return nil, sqlError(codeReadOnlyMode, "Cannot execute statement in a READ ONLY transaction")
	}
	rows, err := config.Write(r.ctx, s, target, statement)
	if err == nil && (s.transaction.open || s.Number("autocommit") == 0) {
		s.transaction.wrote = true
	}
	return &Result{Affected: rows}, err
}

// transaction follows the statements that tools send around their work. Each
// write commits by itself, so all it has to know is whether ROLLBACK would lie.
type transaction struct{ open, readOnly, wrote bool }

func (t *transaction) step(statement ast.Statement) error {
	wrote := t.wrote
	switch statement := statement.(type) {
	case *ast.Begin:
		*t = transaction{open: true, readOnly: statement.TransactionCharacteristic == ast.TxReadOnly}
		return nil
	case *ast.Commit:
		*t = transaction{}
		return nil
	case *ast.Rollback:
		*t = transaction{}
	case *ast.Savepoint, *ast.ReleaseSavepoint:
		return nil
	}
	if wrote {
		return sqlError(codeNoRollback, "nothing was rolled back: each write commits when it ends")
	}
	return nil
}

// InTransaction reports whether the client has a transaction to end.
func (s *Session) InTransaction() bool { return s.transaction.open || s.transaction.wrote }
