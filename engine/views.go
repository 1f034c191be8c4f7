package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/dolthub/vitess/go/mysql"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"ccvfs/accounts"
	"ccvfs/engine/syntax"
)

// view is a named query. It is checked when it is used, so a missing file stops no server from starting.
type view struct {
	name    string
	columns ast.Columns
	query   ast.SelectStatement
	text    string // of query
	base    string // the schema of its unqualified names
}

// views holds the views of each schema, under the schema's listed name.
type views struct {
	mu       sync.RWMutex
	bySchema map[string][]*view
}

func (v *views) in(schema string) []*view {
	v.mu.RLock()
	defer v.mu.RUnlock()
	return v.bySchema[schema]
}

func (v *views) find(schema, name string) *view {
	all := v.in(schema)
	if i := slices.IndexFunc(all, func(candidate *view) bool { return candidate.name == name }); i >= 0 {
		return all[i]
	}
	return nil
}

// replace drops the view of this name, if there is one, and adds others.
func (v *views) replace(schema, name string, with ...*view) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.bySchema == nil {
		v.bySchema = map[string][]*view{}
	}
	others := slices.DeleteFunc(slices.Clone(v.bySchema[schema]), func(old *view) bool { return old.name == name })
	v.bySchema[schema] = append(others, with...)
}

// Init defines the views of a script, with schema as the current one at its start.
func (e *Engine) Init(ctx context.Context, schema, script string) error {
	if err := syntax.CheckLineEnds(script); err != nil {
		return fmt.Errorf("init: %w", err)
	}
	s := e.NewSession(accounts.Owner())
	defer s.Close()
	s.state.SetCurrentDatabase(schema)
	for i, text := range syntax.Split(script) {
		statement, err := s.Parse(text)
		if err == nil {
			_, err = s.start(ctx, text, func(r *run) (*Result, error) { return &Result{}, r.initialize(statement) })
		}
		if err != nil {
			return fmt.Errorf("init, statement %d: %w", i+1, err)
		}
	}
	return nil
}

func (r *run) initialize(statement *Statement) error {
	switch tree := statement.AST.(type) {
	case *ast.Use:
		return r.session.Use(r.ctx, tree.DBName.String())
	case *syntax.CreateStream:
		return r.createStream(tree, true)
	case *ast.DDL:
		if tree.ViewSpec != nil {
			return r.editViews(tree, statement.Text)
		}
	}
	return errors.New("only CREATE VIEW, CREATE TABLE … WITH and USE may stand here; settings of a table belong in dbsJson")
}

func (r *run) editViews(ddl *ast.DDL, text string) error {
	names := ddl.FromViews
	if ddl.ViewSpec != nil {
		names = ast.TableNames{ddl.ViewSpec.ViewName}
	}
	views := &r.session.engine.views
	for _, written := range names {
		name, schema := written.Name.String(), cmp.Or(written.DbQualifier.String(), r.session.Schema())
		space, err := r.session.namespace(r.ctx, schema)
		if err != nil {
			return err
		}
		switch spec, exists := ddl.ViewSpec, views.find(space.name(), name) != nil; {
		case spec == nil && !exists && !ddl.IfExists:
			return sqlError(mysql.ERNoSuchTable, "View '%s.%s' doesn't exist", schema, name)
		case spec == nil:
			views.replace(space.name(), name)
		case !exists || ddl.OrReplace:
			views.replace(space.name(), name, &view{name, spec.Columns, spec.ViewExpr, afterAs(text), cmp.Or(r.session.Schema(), schema)})
		case !ddl.IfNotExists:
			return sqlError(mysql.ERTableExists, "View '%s' already exists", name)
		}
	}
	return nil
}

// afterAs is the query of a CREATE VIEW as its author spelled it.
func afterAs(text string) string {
	tokens := syntax.Tokens(text)
	as := slices.IndexFunc(tokens, func(token syntax.Token) bool { return token.Is("as") })
	return strings.TrimSpace(syntax.Join(tokens[as+1:]))
}

// visibleViews lists the views of a schema, but not those that read what the user may not.
func (r *run) visibleViews(space namespace) []*view {
	return slices.DeleteFunc(slices.Clone(r.session.engine.views.in(space.name())), func(v *view) bool { return !r.maySee(space, v) })
}

func (r *run) maySee(space namespace, v *view) bool {
	if slices.Contains(r.session.user.Read, accounts.Everything) {
		return true
	}
	_, err := r.session.describe(r.ctx, tableName(space.name(), v.name))
	return err == nil
}

// ViewNames lists the views of a schema, given by its listed name.
func (e *Engine) ViewNames(schema string) []string {
	var names []string
	for _, v := range e.views.in(schema) {
		names = append(names, v.name)
	}
	return names
}
