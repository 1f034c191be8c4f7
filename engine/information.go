package engine

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"ccvfs/batch"
	"ccvfs/catalog"
	"ccvfs/engine/boxing"
)

const informationSchema = "information_schema"

// information is information_schema. The tables that describe schemas, tables
// and sessions are listings; those about collations, keywords and the like are
// go-mysql-server's own.
type information struct{ engine *Engine }

func (information) name() string { return informationSchema }

func (i information) list(ctx *sql.Context) ([]catalog.Listing, error) {
	names, err := i.engine.stock.GetTableNames(ctx)
	for n, name := range names {
		names[n] = strings.ToUpper(name)
	}
	return listings(names), err
}

func (i information) open(r *run, ref reference) (sql.Table, error) {
	stock, ok, err := i.engine.stock.GetTableInsensitive(r.ctx, ref.name)
	if !ok || err != nil {
		return nil, fmt.Errorf("%w %s", catalog.ErrNoTable, ref.name)
	}
	l := newListing(ref, nil, nil)
	for _, column := range stock.Schema(r.ctx) {
		l.schema = append(l.schema, &sql.Column{Name: column.Name, Type: column.Type, Nullable: true, Source: ref.name, DatabaseSource: ref.schema})
	}
	switch strings.ToLower(ref.name) {
	case "schemata":
		l.list = r.listSchemata
	case "tables":
		l.list = r.listTables
	case "columns":
		l.list = r.listColumns
	case "views":
		l.list = r.listViews
	case "processlist":
		l.list = r.listProcesses
	case "character_sets", "collations", "collation_character_set_applicability", "engines", "keywords":
		l.list = func(ctx *sql.Context, _ *listing) ([]sql.Row, error) { return i.stockRows(ctx, stock) }
		return l, nil
	default: // files have no keys, triggers or routines
		l.list = func(*sql.Context, *listing) ([]sql.Row, error) { return nil, nil }
	}
	for _, column := range l.schema {
		column.Type = plainType(column)
	}
	return l, nil
}

// plainType is a column's type without ENUM and unsigned numbers, and with room for any name.
func plainType(column *sql.Column) sql.Type {
	switch t := boxing.BatchType(column.Type); {
	case t.Kind.Exact():
		return types.Int64
	case t.Kind == batch.DateTime:
		return types.Datetime
	case strings.HasSuffix(column.Name, "_SCHEMA"), column.Name == "SCHEMA_NAME", strings.HasSuffix(column.Name, "TABLE_NAME"):
		return boxing.SQLType(batch.Type{Size: 512}, sql.Collation_Default) // names that differ in case stay apart
	default:
		return boxing.SQLType(batch.Type{Size: t.Size}, sql.Collation_utf8mb4_0900_ai_ci)
	}
}

func (i information) stockRows(ctx *sql.Context, stock sql.Table) ([]sql.Row, error) {
	i.engine.stockMu.Lock()
	defer i.engine.stockMu.Unlock()
	stock = stock.(sql.CatalogTable).AssignCatalog(i.engine.analyzer.Catalog)
	partitions, err := stock.Partitions(ctx)
	if err != nil {
		return nil, err
	}
	return sql.RowIterToRows(ctx, sql.NewTableRowIter(ctx, stock, partitions))
}

func (r *run) listSchemata(ctx *sql.Context, l *listing) (rows []sql.Row, err error) {
	err = l.eachSchema(ctx, "SCHEMA_NAME", func(name string, _ namespace) error {
		rows = append(rows, l.row(fields{
			"CATALOG_NAME": "def", "SCHEMA_NAME": name, "DEFAULT_CHARACTER_SET_NAME": "utf8mb4",
			"DEFAULT_COLLATION_NAME": sql.Collation_Default.Name(), "DEFAULT_ENCRYPTION": "NO",
		}))
		return nil
	})
	return rows, err
}

// entry is a table or a view in a schema.
type entry struct {
	catalog.Listing
	kind string
}

// entries lists a schema by name, without reading its files.
func (r *run) entries(space namespace) ([]entry, error) {
	tables, err := space.list(r.ctx)
	kind := "BASE TABLE"
	if space.name() == informationSchema {
		kind = "SYSTEM VIEW"
	}
	entries := make([]entry, 0, len(tables))
	for _, v := range r.visibleViews(space) {
		entries = append(entries, entry{catalog.Listing{Name: v.name}, "VIEW"})
	}
	for _, t := range tables {
		entries = append(entries, entry{t, kind})
	}
	slices.SortStableFunc(entries, func(a, b entry) int { return strings.Compare(a.Name, b.Name) })
	return slices.CompactFunc(entries, func(a, b entry) bool { return a.Name == b.Name }), err // a view hides a file
}

func (r *run) listTables(ctx *sql.Context, l *listing) (rows []sql.Row, err error) {
	err = l.eachSchema(ctx, "TABLE_SCHEMA", func(schema string, space namespace) error {
		entries, err := r.entries(space)
		for _, e := range entries {
			values := fields{"TABLE_CATALOG": "def", "TABLE_SCHEMA": schema, "TABLE_NAME": e.Name, "TABLE_TYPE": e.kind, "TABLE_COMMENT": e.Path}
			if e.kind == "BASE TABLE" {
				values["ENGINE"], values["VERSION"], values["ROW_FORMAT"] = "InnoDB", int64(10), "Dynamic"
				values["DATA_LENGTH"], values["INDEX_LENGTH"] = e.Size, int64(0)
				values["TABLE_COLLATION"], values["CREATE_OPTIONS"] = sql.Collation_Default.Name(), ""
			}
			if !e.ModTime.IsZero() {
				changed := e.ModTime.UTC().Truncate(time.Second)
				values["CREATE_TIME"], values["UPDATE_TIME"] = changed, changed
			}
			rows = append(rows, l.row(values))
		}
		return err
	})
	return rows, err
}

func (r *run) listViews(ctx *sql.Context, l *listing) (rows []sql.Row, err error) {
	err = l.eachSchema(ctx, "TABLE_SCHEMA", func(schema string, space namespace) error {
		for _, v := range r.visibleViews(space) {
			rows = append(rows, l.row(fields{
				"TABLE_CATALOG": "def", "TABLE_SCHEMA": schema, "TABLE_NAME": v.name, "VIEW_DEFINITION": v.text,
				"CHECK_OPTION": "NONE", "IS_UPDATABLE": "NO", "DEFINER": "root@%", "SECURITY_TYPE": "INVOKER",
				"CHARACTER_SET_CLIENT": "utf8mb4", "COLLATION_CONNECTION": sql.Collation_Default.Name(),
			}))
		}
		return nil
	})
	return rows, err
}
