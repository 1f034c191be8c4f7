package engine

import (
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/expression/function"
	"github.com/dolthub/go-mysql-server/sql/types"
)

// provider is all that go-mysql-server knows of the catalog: the tables that bind has found.
type provider struct{}

func (provider) Database(_ *sql.Context, name string) (sql.Database, error) {
	return database(name), nil
}
func (provider) HasDatabase(*sql.Context, string) bool    { return true }
func (provider) AllDatabases(*sql.Context) []sql.Database { return nil }

// Function overrides the functions that depend on the host, or on a count that is not kept.
func (provider) Function(_ *sql.Context, _, name string) (sql.Function, bool) {
	switch name {
	case "load_file":
		return sql.FunctionN{Name: name, Fn: func(*sql.Context, ...sql.Expression) (sql.Expression, error) {
			return nil, refuse("LOAD_FILE")
		}}, true
	case "found_rows", "row_count":
		return sql.FunctionN{Name: name, Fn: func(*sql.Context, ...sql.Expression) (sql.Expression, error) {
			return nil, sql.ErrUnsupportedFeature.New(name + "(); use COUNT(*)")
		}}, true
	case "session_user", "system_user":
		return sql.NewFunction0(name, function.NewUser), true
	case "version":
		return sql.Function0{Name: name, Fn: func(*sql.Context) sql.Expression {
			return expression.NewLiteral(ServerVersion, types.LongText)
		}}, true
	}
	return nil, false
}

type database string

func (d database) Name() string                               { return string(d) }
func (database) GetTableNames(*sql.Context) ([]string, error) { return nil, nil }

// GetTableInsensitive takes a handle. Only go-mysql-server's own SHOW statements come with a name.
func (d database) GetTableInsensitive(ctx *sql.Context, handle string) (sql.Table, bool, error) {
	r := runOf(ctx)
	if table, ok := r.bound[handle]; ok || d != informationSchema {
		return table, ok, nil
	}
	table, err := information{r.session.engine}.open(r, reference{schema: informationSchema, name: handle})
	return table, err == nil, err
}
