package vfs

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strings"

	"ccvfs/accounts"
	"ccvfs/batch"
	"ccvfs/catalog"
	"ccvfs/engine"
	"ccvfs/engine/syntax"
	"ccvfs/settings"
	"ccvfs/tables"
	"ccvfs/tables/formats"
)

// schemas is the folder tables/.
type schemas struct{ *tree }

func (schemas) cheap() bool { return false }

func (s schemas) list(ctx context.Context) ([]item, error) {
	all, err := s.view.Schemas(ctx)
	items := make([]item, len(all))
	for i, schema := range all {
		items[i] = s.describe(schema)
	}
	return items, err
}

func (s schemas) find(ctx context.Context, name string) (item, error) {
	schema, err := s.view.Schema(ctx, name)
	if err != nil {
		return item{}, err
	} else if schema.Name != name {
		return item{}, fs.ErrNotExist
	}
	return s.describe(schema), nil
}

func (s schemas) describe(schema *catalog.Schema) item {
	return item{name: schema.Name, modTime: s.mounted, folder: schemaFolder{s.tree, schema}}
}

// schemaFolder has a few files for each table and view of a schema.
type schemaFolder struct {
	*tree
	schema *catalog.Schema
}

func (schemaFolder) cheap() bool { return false }

// find also finds what the listing lacks: sheets, and files that are newer than it.
func (f schemaFolder) find(ctx context.Context, name string) (item, error) {
	l := f.startListing("tables/"+f.schema.Name, f)
	if err := l.wait(ctx); err != nil {
		return item{}, err
	} else if found, ok := l.find(name); ok {
		return found, nil
	}
	listing, err := f.schema.Listing(ctx, strings.TrimSuffix(name, path.Ext(name)))
	if err != nil {
		return item{}, err
	}
	return pick(table{f, listing, false}.items(), name)
}

// list leaves out the sheets of workbooks, which it would have to open.
func (f schemaFolder) list(ctx context.Context) (items []item, err error) {
	added := map[string]bool{}
	add := func(t table) {
		if !added[t.Name] && !strings.Contains(t.Name, "/") {
			added[t.Name], items = true, append(items, t.items()...)
		}
	}
	for _, name := range f.Engine.ViewNames(f.schema.Name) { // as in SQL, a view hides a table
		add(table{f, catalog.Listing{Name: name}, true})
	}
	listings, err := f.schema.TablesButSheets(ctx)
	for _, listing := range listings {
		add(table{f, listing, false})
	}
	return items, err
}

type table struct {
	schemaFolder
	catalog.Listing
	isView bool
}

func (t table) items() []item {
	file := func(suffix string, render renderer) item {
		return item{name: t.Name + suffix, modTime: cmp.Or(t.ModTime, t.mounted), render: render}
	}
	items := []item{file(".csv", t.csv), file(".jsonl", t.jsonl), file(".sql", t.sql)}
	if t.Workbook {
		items = append(items, file(".sheets", t.sheets))
	}
	return items
}

func (t table) sheets(ctx context.Context, to io.Writer) error {
	sheets, err := t.schema.Sheets(ctx, t.Listing)
	for i := 0; i < len(sheets) && err == nil; i++ {
		_, err = fmt.Fprintln(to, sheets[i].Name)
	}
	return err
}

// csv takes a table's cells as they are spelled, so that its first rows need no pass to find its types.
func (t table) csv(ctx context.Context, to io.Writer) error {
	if t.isView {
		return t.query(ctx, to, "table.csv")
	}
	found, err := t.schema.Table(ctx, t.Name)
	if err != nil {
		return err
	}
	columns, rows, err := found.Cells(ctx)
	if err != nil {
		return err
	}
	return write(ctx, to, "table.csv", columns, rows)
}

func (t table) jsonl(ctx context.Context, to io.Writer) error { return t.query(ctx, to, "table.jsonl") }

func (t table) query(ctx context.Context, to io.Writer, file string) error {
	return t.exec(ctx, "SELECT * FROM", func(result *engine.Result) error { return write(ctx, to, file, result.Columns, result.Rows) })
}

func write(ctx context.Context, to io.Writer, file string, columns []batch.Column, rows batch.Stream) error {
	return formats.Write(ctx, tables.Output{To: to, Name: file, Columns: columns, Rows: rows, Settings: settings.Default()})
}

// sql verifies the types first: someone may load the table with this statement.
func (t table) sql(ctx context.Context, to io.Writer) error {
	if !t.isView {
		found, err := t.schema.Table(ctx, t.Name)
		if err == nil {
			err = found.Analyze(ctx)
		}
		if err != nil {
			return err
		}
	}
	return t.exec(ctx, "SHOW CREATE TABLE", func(result *engine.Result) error {
		return batch.InOrder(ctx, result.Rows, func(b *batch.Batch) (err error) {
			if b.Rows > 0 {
				_, err = fmt.Fprintf(to, "%s;\n", b.Cols[1].Bytes(0))
			}
			return err
		})
	})
}

// exec runs a statement that ends in the table's name. consume closes its rows.
func (t table) exec(ctx context.Context, start string, consume func(*engine.Result) error) error {
	session := t.Engine.NewSession(accounts.Owner())
	defer session.Close()
	statement, err := session.Parse(start + " " + syntax.QuoteName(t.schema.Name) + "." + syntax.QuoteName(t.Name))
	if err != nil {
		return err
	}
	result, err := session.Exec(ctx, statement)
	if err == nil {
		err = consume(result)
	}
	for _, warning := range session.Warnings() {
		tables.Warn(ctx, warning)
	}
	return err
}
