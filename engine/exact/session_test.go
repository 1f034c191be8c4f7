package exact_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"ccvfs/accounts"
	"ccvfs/batch"
	"ccvfs/catalog"
	"ccvfs/engine"
	"ccvfs/settings"
)

func check[T any](v T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return v
	}
}

// An answer is a result as text, or an error.
type answer struct {
	types []batch.Type
	rows  [][]string
	err   error
}

const null = "<null>"

// sessionOver returns a session whose current schema holds these files.
func sessionOver(t testing.TB, files map[string]string) *engine.Session {
	dir := t.TempDir()
	for name, content := range files {
		check(0, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644))(t)
	}
	source := catalog.SourceConfig{Name: "data", Location: dir, Settings: settings.Default()}
	tables := check(catalog.New(catalog.Config{Settings: source.Settings, Sources: []catalog.SourceConfig{source}}))(t)
	t.Cleanup(func() { check(0, tables.Close())(t) })
	session := check(engine.New(engine.Config{Catalog: tables, EditableViews: true}))(t).NewSession(accounts.Owner())
	t.Cleanup(session.Close)
	check(0, session.Use(t.Context(), "data"))(t)
	return session
}

func ask(t testing.TB, session *engine.Session, query string) (a answer) {
	statement, err := session.Parse(query)
	if err != nil {
		return answer{err: err}
	}
	result, err := session.Exec(t.Context(), statement)
	if err != nil || result.Rows == nil {
		return answer{err: err}
	}
	for _, column := range result.Columns {
		a.types = append(a.types, column.Type)
	}
	batches, err := batch.Collect(t.Context(), result.Rows)
	for _, b := range batches {
		for i := range b.Rows {
			var row []string
			for _, column := range b.Cols {
				switch {
				case column.Nulls.Has(i):
					row = append(row, null)
				case column.Type.Kind == batch.Boolean:
					row = append(row, fmt.Sprint(column.Ints[i]))
				default:
					row = append(row, string(column.AppendText(nil, i)))
				}
			}
			a.rows = append(a.rows, row)
		}
	}
	a.err = err
	return a
}
