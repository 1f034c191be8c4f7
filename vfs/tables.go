package vfs

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"time"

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

// schemaFolder has three files for each table and view of a schema.
type schemaFolder struct {
	*tree
	schema *catalog.Schema
}

func (schemaFolder) cheap() bool { return false }

func (f schemaFolder) find(ctx context.Context, name string) (item, error) {
	return findListed(ctx, f, name)
}

func (f schemaFolder) list(ctx context.Context) ([]item, error) {
	listings, err := f.schema.Tables(ctx)
	var items []item
	added := map[string]bool{}
	add := func(t table, modTime time.Time) {
		if modTime.IsZero() {
			modTime = f.mounted
		}
		if !added[t.name] && !strings.Contains(t.name, "/") {
			added[t.name] = true
			items = append(items,
				item{name: t.name + ".csv", modTime: modTime, render: t.csv},
				item{name: t.name + ".jsonl", modTime: modTime, render: t.jsonl},
				item{name: t.name + ".sql", modTime: modTime, render: t.sql})
		}
	}
	for _, name := range f.Engine.ViewNames(f.schema.Name) { // as in SQL, a view hides a table
		add(table{f, name, true}, time.Time{})
	}
	for _, listing := range listings {
		add(table{f, listing.Name, false}, listing.ModTime)
	}
	return items, err
}

type table struct {
	schemaFolder
	name   string
	isView bool
}

// csv takes a table's cells as they are spelled, so that its first rows need no pass to find its types.
func (t table) csv(ctx context.Context, to io.Writer) error {
	if t.isView {
		return t.query(ctx, to, "table.csv")
	}
	found, err := t.schema.Table(ctx, t.name)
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
		found, err := t.schema.Table(ctx, t.name)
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
	statement, err := session.Parse(start + " " + syntax.QuoteName(t.schema.Name) + "." + syntax.QuoteName(t.name))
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
