package engine

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/vitess/go/mysql"

	"ccvfs/catalog"
)

// namespace is a schema of any kind.
type namespace interface {
	// name is the name that listings show.
	name() string
	list(ctx *sql.Context) ([]catalog.Listing, error)
	// open fails with catalog.ErrNoTable for an unknown name.
	open(r *run, ref reference) (sql.Table, error)
}

// namespace finds a schema that the session may see, by any of its names.
func (s *Session) namespace(ctx context.Context, name string) (namespace, error) {
	e := s.engine
	switch provided := e.config.Schemas[name]; {
	case name == "":
		return nil, errNoSchema
	case strings.EqualFold(name, informationSchema):
		return information{e}, nil
	case strings.EqualFold(name, catalog.Name):
		return system{e}, nil
	case provided != nil && s.user.MayRead(name):
		return target{name, provided}, nil
	}
	schema, err := s.view.Schema(ctx, name)
	return folder{schema}, err
}

// namespaces lists the schemas that the session may see.
func (s *Session) namespaces(ctx context.Context) ([]namespace, error) {
	e := s.engine
	spaces := []namespace{system{e}, information{e}}
	for name, provided := range e.config.Schemas {
		if s.user.MayRead(name) {
			spaces = append(spaces, target{name, provided})
		}
	}
	schemas, err := s.view.Schemas(ctx)
	for _, schema := range schemas {
		spaces = append(spaces, folder{schema})
	}
	slices.SortFunc(spaces, func(a, b namespace) int { return strings.Compare(a.name(), b.name()) })
	return spaces, err
}

// noSuchTable gives a name that leads nowhere the number that tools look for.
func noSuchTable(err error, schema, name string) error {
	if errors.Is(err, catalog.ErrNoTable) {
		hint := strings.TrimPrefix(": "+err.Error(), fmt.Sprintf(": %v %s", catalog.ErrNoTable, name))
		return sqlError(mysql.ERNoSuchTable, "Table '%s.%s' doesn't exist%s", schema, name, hint)
	}
	return err
}

func listings(names []string) []catalog.Listing {
	tables := make([]catalog.Listing, len(names))
	for i, name := range names {
		tables[i].Name = name
	}
	return tables
}

// folder is a schema of files.
type folder struct{ *catalog.Schema }

func (f folder) name() string                                     { return f.Name }
func (f folder) list(ctx *sql.Context) ([]catalog.Listing, error) { return f.Tables(ctx) }

func (f folder) open(r *run, ref reference) (sql.Table, error) {
	key := Origin{f.Name, ref.name}
	files := r.pinned[key]
	if files == nil {
		var err error
		if files, err = f.Table(r.ctx, ref.name); err != nil {
			return nil, err
		}
		r.pinned[key], r.files = files, append(r.files, files)
	}
	if ref.describe {
		if err := files.Describe(r.ctx); err != nil {
			return nil, err
		}
	}
	return r.filesTable(ref, files)
}

// target is a schema that a higher layer provides.
type target struct {
	listed string
	Schema
}

func (t target) name() string { return t.listed }

func (t target) list(ctx *sql.Context) ([]catalog.Listing, error) {
	names, err := t.Tables(ctx)
	return listings(names), err
}

func (t target) open(r *run, ref reference) (sql.Table, error) {
	provided, err := t.Table(r.ctx, ref.name)
	if err != nil {
		return nil, err
	}
	return r.providedTable(ref, provided), nil
}

// system is the catalog's own schema.
type system struct{ engine *Engine }

func (system) name() string { return catalog.Name }

func (s system) list(*sql.Context) ([]catalog.Listing, error) {
	return listings(slices.AppendSeq([]string{"files", "rejects"}, maps.Keys(s.engine.config.SystemTables))), nil
}

func (s system) open(r *run, ref reference) (sql.Table, error) {
	switch name := strings.ToLower(ref.name); {
	case name == "files":
		return newListing(ref, catalog.FilesColumns, r.listFiles), nil
	case name == "rejects":
		return newListing(ref, rejectsColumns(), r.listRejects), nil
	case s.engine.config.SystemTables[name] != nil:
		return r.providedTable(ref, s.engine.config.SystemTables[name]), nil
	}
	return nil, fmt.Errorf("%w %s", catalog.ErrNoTable, ref.name)
}
