package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/vitess/go/mysql"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"ccvfs/batch"
	"ccvfs/catalog"
	"ccvfs/engine/syntax"
)

// Statement is one parsed statement. Running it does not change it.
type Statement struct {
	Text string
	// AST is nil for a statement that is only comments.
	AST ast.Statement
}

// Result is what a statement gives.
type Result struct {
	Columns []batch.Column
	// Rows is nil for a statement without a result set. Otherwise the statement runs until Rows is closed.
	Rows batch.Stream
	// Affected is the number of rows written.
	Affected int64

	// Tables are the tables of files that a query reads.
	Tables []*catalog.Table
	// Origins says, for each column, which table it shows.
	Origins []Origin
	// Plan is the query as analyzed, before it was moved onto batches.
	Plan sql.Node
	// RowByRow says that Hooks.Carry was granted.
	RowByRow bool
	// Changes says that the query reads a table of changes, and does not name the column that has their kind.
	Changes bool

	planned sql.Node
}

// Origin is the table that a column of a result comes from. It is empty for a computed column.
type Origin struct{ Schema, Table string }

// Hooks let a job follow the scans of a query.
type Hooks struct {
	// Reject and Progress are those of catalog.Scan.
	Reject   func(ctx context.Context, bad catalog.BadRow) error
	Progress func(rows int)
	// Carry, if not nil, asks for a stream whose part n is made from part n of
	// one scan, with these columns of its table added at the end. See vector.RowByRow.
	Carry []string
}

// Parse reads one statement, under the session's sql_mode.
func (s *Session) Parse(text string) (*Statement, error) {
	mode := sql.LoadSqlMode(sql.NewContext(s.life, sql.WithSession(s.state)))
	tree, err := syntax.Parse(text, syntax.Dialect{ParserOptions: mode.ParserOptions(), Catalog: catalog.Name})
	if err != nil && !errors.Is(err, ast.ErrEmpty) {
		return nil, sqlError(mysql.ERParseError, "%s", strings.TrimSpace(strings.TrimPrefix(err.Error(), "Code: INVALID_ARGUMENT")))
	}
	return &Statement{text, tree}, nil
}

// Exec runs a statement. ctx must last until the result's rows are closed.
func (s *Session) Exec(ctx context.Context, statement *Statement) (*Result, error) {
	if !statement.ShowsWarnings() {
		s.state.keepWarnings(0)
	}
	return s.start(ctx, statement.Text, func(r *run) (*Result, error) { return r.exec(statement) })
}

// Select runs a query whose types are verified before it starts, so that it reads each row once.
func (s *Session) Select(ctx context.Context, query ast.SelectStatement, hooks Hooks) (*Result, error) {
	return s.start(ctx, "", func(r *run) (*Result, error) {
		r.hooks = hooks
		return r.query(query, verifyFirst)
	})
}

// Plan checks a query and finds its tables. It reads no rows, and samples no more files than it must.
func (s *Session) Plan(ctx context.Context, query ast.SelectStatement) (*Result, error) {
	return s.start(ctx, "", func(r *run) (*Result, error) { return r.query(query, planOnly) })
}

// Describe checks a statement and, for a query, gives its columns as sampled. It reads no rows.
func (s *Session) Describe(ctx context.Context, statement *Statement) (*Result, error) {
	query, ok := statement.AST.(ast.SelectStatement)
	if _, isDo := query.(*syntax.Do); !ok || isDo || query.GetInto() != nil {
		return &Result{}, nil
	}
	return s.start(ctx, statement.Text, func(r *run) (*Result, error) { return r.query(query, describeOnly) })
}

// exec is the list of the statements that may run.
func (r *run) exec(statement *Statement) (*Result, error) {
	s := r.session
	switch tree := statement.AST.(type) {
	case nil, *ast.LockTables, *ast.UnlockTables: // each statement pins its own files
		return &Result{}, nil
	case *syntax.Do:
		return r.query(tree.Select, forEffect)
	case ast.SelectStatement:
		return r.selectRows(tree)
	case *ast.Explain:
		return r.explain(tree)
	case *ast.Show:
		return r.show(tree)
	case *ast.ShowGrants:
		return r.showGrants()
	case *ast.Analyze:
		return r.analyzeTables(tree)
	case *ast.Use:
		return &Result{}, s.Use(r.ctx, tree.DBName.String())
	case *ast.Set:
		return &Result{}, r.set(tree)
	case *ast.Kill:
		return &Result{}, s.kill(tree)
	case *ast.Begin, *ast.Commit, *ast.Rollback, *ast.Savepoint, *ast.RollbackSavepoint, *ast.ReleaseSavepoint:
		return &Result{}, s.transaction.step(tree)
	case *ast.Prepare:
		return &Result{}, r.prepare(tree)
	case *ast.Execute:
		return r.execute(tree)
	case *ast.Deallocate:
		_, err := s.template(tree.Name)
		delete(s.prepared, strings.ToLower(tree.Name))
		return &Result{}, err
	case *ast.Insert:
		return r.write(tree, tree.Table)
	case *syntax.CreateStream:
		return &Result{}, r.createStream(tree, false)
	case *ast.DDL:
		return r.define(tree, statement.Text)
	}
	return nil, refuse(verb(statement.Text))
}

func (r *run) selectRows(query ast.SelectStatement) (*Result, error) {
	if query.GetInto() != nil {
		return &Result{}, r.selectInto(query)
	}
	// The variable's type is signed, so MySQL's own default, the largest unsigned number, is negative here.
	if isDefault, _ := sql.HasDefaultValue(r.ctx, r.ctx.Session, selectLimit); !isDefault && r.session.Number(selectLimit) >= 0 {
		query = limited(syntax.Clone(query), r.session.Number(selectLimit))
	}
	if simple, ok := query.(*ast.Select); ok && simple.Limit != nil && ast.String(simple.Limit.Rowcount) == "0" {
		result, err := r.query(query, describeOnly)
		if err == nil {
			result.Rows = batch.Of()
		}
		return result, err
	}
	return r.query(query, verifyLate)
}

const selectLimit = "sql_select_limit"

// limited gives a query a limit, unless it has one of its own.
func limited(query ast.SelectStatement, rows int64) ast.SelectStatement {
	limit := &ast.Limit{Rowcount: ast.NewIntVal(fmt.Append(nil, rows))}
	switch query := query.(type) {
	case *ast.Select:
		query.Limit = cmp.Or(query.Limit, limit)
	case *ast.SetOp:
		query.Limit = cmp.Or(query.Limit, limit)
	}
	return query
}

func (r *run) explain(explain *ast.Explain) (*Result, error) {
	if _, ok := explain.Statement.(ast.SelectStatement); !ok || explain.Analyze {
		return nil, sqlError(mysql.ERNotSupportedYet, "only EXPLAIN SELECT is supported")
	}
	result, err := r.query(explain.Statement, planOnly)
	if err != nil {
		return nil, err
	}
	var rows []sql.Row
	for line := range strings.Lines(withPublicNames(result.planned.String())) {
		rows = append(rows, sql.Row{validText(strings.TrimRight(line, "\n"))})
	}
	return r.showRows(nil, rows, "plan")
}

// verb is the first word of a statement.
func verb(text string) string {
	for _, token := range syntax.Tokens(text) {
		if token.Kind == syntax.Word {
			return strings.ToUpper(token.Text)
		}
	}
	return "This statement"
}
