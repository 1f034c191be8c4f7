package engine

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/vitess/go/mysql"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"ccvfs/accounts"
	"ccvfs/batch"
	"ccvfs/catalog"
	"ccvfs/engine/syntax"
)

// ShowsWarnings reports whether the statement lists the warnings of the one before, and so leaves them in place.
func (s *Statement) ShowsWarnings() bool {
	show, ok := s.AST.(*ast.Show)
	return ok && strings.EqualFold(show.Type, "warnings")
}

func (r *run) show(show *ast.Show) (*Result, error) {
	schema, filter := cmp.Or(show.Database, show.Table.DbQualifier.String()), show.Filter
	if options := show.ShowTablesOpt; options != nil {
		schema, filter = cmp.Or(options.DbName, schema), options.Filter
	}
	schema = cmp.Or(schema, r.session.Schema())
	table := tableName(schema, show.Table.Name.String())

	switch strings.ToLower(show.Type) {
	case "databases", "schemas":
		return r.showQuery(filter, "SELECT SCHEMA_NAME AS `Database` FROM information_schema.SCHEMATA")
	case "tables":
		return r.showTables(schema, show.Full, filter)
	case ast.TableStatusStr:
		return r.showTableStatus(schema, filter)
	case "columns", "fields":
		return r.showColumns(table, show.Full, filter)
	case "index":
		return r.showIndex(table)
	case ast.CreateTableStr, ast.CreateViewStr:
		return r.showCreateTable(table)
	case "create database", "create schema":
		return r.showCreateSchema(schema, show.IfNotExists)
	case "processlist":
		return r.showQuery(nil, "SELECT ID AS Id, USER AS User, HOST AS Host, DB AS db, COMMAND AS Command, TIME AS Time, STATE AS State, INFO AS Info FROM information_schema.PROCESSLIST")
	case "warnings":
		return r.showWarnings(show)
	case "errors":
		return r.showRows(nil, nil, "Level", "Code", "Message")
	case "variables", "status", "collation", "charset", "engines", "plugins",
		"triggers", "events", ast.ProcedureStatusStr, ast.FunctionStatusStr, "replica status", "slave status", "binary log status":
		return r.query(show, verifyLate)
	}
	return nil, sqlError(mysql.ERNotSupportedYet, "SHOW %s is not supported", strings.ToUpper(show.Type))
}

// showQuery answers with the rows of a query that pass a filter, whose LIKE applies to the first column.
func (r *run) showQuery(filter *ast.ShowFilter, text string) (*Result, error) {
	inner, err := ast.Parse(text)
	if err != nil {
		return nil, err
	}
	query := inner.(*ast.Select)
	first := query.SelectExprs[0].(*ast.AliasedExpr).As.String()
	outer := syntax.SelectAll(&ast.Subquery{Select: query}, "shown")
	return r.query(filtered(outer, filter, first), verifyLate)
}

// showRows answers with the rows that pass a filter. A column holds numbers if it does in the first row.
func (r *run) showRows(filter *ast.ShowFilter, rows []sql.Row, names ...string) (*Result, error) {
	columns := make([]batch.Column, len(names))
	for i, name := range names {
		columns[i].Name = name
		if len(rows) > 0 {
			if _, number := rows[0][i].(int64); number {
				columns[i].Type.Kind = batch.BigInt
			}
		}
	}
	ref := reference{schema: catalog.Name, name: "shown"}
	shown := newListing(ref, columns, func(*sql.Context, *listing) ([]sql.Row, error) { return rows, nil })
	return r.query(filtered(syntax.SelectAll(r.handle(ref.schema, shown), ""), filter, names[0]), verifyLate)
}

func filtered(query *ast.Select, filter *ast.ShowFilter, first string) *ast.Select {
	switch {
	case filter == nil:
	case filter.Filter != nil:
		query.AddWhere(filter.Filter)
	default:
		query.AddWhere(&ast.ComparisonExpr{Operator: ast.LikeStr, Left: ast.NewColName(first), Right: ast.NewStrVal([]byte(filter.Like))})
	}
	return query
}

func (r *run) showTables(schema string, full bool, filter *ast.ShowFilter) (*Result, error) {
	space, err := r.session.namespace(r.ctx, schema)
	if err != nil {
		return nil, err
	}
	entries, err := r.entries(space)
	if err != nil {
		return nil, err
	}
	names := []string{"Tables_in_" + schema}
	if full {
		names = append(names, "Table_type")
	}
	rows := make([]sql.Row, len(entries))
	for i, e := range entries {
		rows[i] = sql.Row{e.Name, e.kind}[:len(names)]
	}
	return r.showRows(filter, rows, names...)
}

func (r *run) showTableStatus(schema string, filter *ast.ShowFilter) (*Result, error) {
	if _, err := r.session.namespace(r.ctx, schema); err != nil {
		return nil, err
	}
	return r.showQuery(filter, "SELECT TABLE_NAME AS `Name`, `ENGINE` AS `Engine`, `VERSION` AS `Version`, `ROW_FORMAT` AS `Row_format`, "+
		"TABLE_ROWS AS `Rows`, `AVG_ROW_LENGTH` AS `Avg_row_length`, DATA_LENGTH AS Data_length, MAX_DATA_LENGTH AS Max_data_length, "+
		"INDEX_LENGTH AS Index_length, DATA_FREE AS Data_free, `AUTO_INCREMENT` AS `Auto_increment`, CREATE_TIME AS Create_time, "+
		"UPDATE_TIME AS Update_time, CHECK_TIME AS Check_time, TABLE_COLLATION AS `Collation`, `CHECKSUM` AS `Checksum`, "+
		"CREATE_OPTIONS AS Create_options, IF(TABLE_TYPE = 'VIEW', 'VIEW', TABLE_COMMENT) AS `Comment` "+
		"FROM information_schema.TABLES WHERE TABLE_SCHEMA = "+syntax.QuoteString(schema))
}

func (r *run) showColumns(table ast.TableName, full bool, filter *ast.ShowFilter) (*Result, error) {
	columns, err := r.session.describe(r.ctx, table)
	if err != nil {
		return nil, err
	}
	rows := make([]sql.Row, len(columns))
	for i, c := range columns {
		if rows[i] = (sql.Row{c.Name, c.typeName(), "YES", "", nil, ""}); full {
			rows[i] = sql.Row{c.Name, c.typeName(), orNull(c.collation), "YES", "", nil, "", "select", ""}
		}
	}
	if full {
		return r.showRows(filter, rows, "Field", "Type", "Collation", "Null", "Key", "Default", "Extra", "Privileges", "Comment")
	}
	return r.showRows(filter, rows, "Field", "Type", "Null", "Key", "Default", "Extra")
}

func (r *run) showIndex(table ast.TableName) (*Result, error) {
	if _, err := r.session.describe(r.ctx, table); err != nil {
		return nil, err
	}
	return r.showRows(nil, nil, "Table", "Non_unique", "Key_name", "Seq_in_index", "Column_name", "Collation", "Cardinality",
		"Sub_part", "Packed", "Null", "Index_type", "Comment", "Index_comment", "Visible", "Expression")
}

// showCreateTable keeps MySQL's layout, which tools parse.
func (r *run) showCreateTable(table ast.TableName) (*Result, error) {
	name, collation := table.Name.String(), sql.Collation_Default.Name()
	space, err := r.session.namespace(r.ctx, table.DbQualifier.String())
	if err != nil {
		return nil, err
	}
	if v := r.session.engine.views.find(space.name(), name); v != nil && r.maySee(space, v) {
		text := fmt.Sprintf("CREATE ALGORITHM=UNDEFINED SQL SECURITY INVOKER VIEW %s%s AS %s", syntax.QuoteName(name), ast.String(v.columns), v.text)
		return r.showRows(nil, []sql.Row{{name, text, "utf8mb4", collation}}, "View", "Create View", "character_set_client", "collation_connection")
	}
	if r.session.dumping() {
		if err := r.analyzeTable(table); err != nil {
			return nil, err
		}
	}
	columns, err := r.session.describe(r.ctx, table)
	if err != nil {
		return nil, err
	}
	lines := make([]string, len(columns))
	for i, column := range columns {
		lines[i] = "  " + syntax.QuoteName(column.Name) + " " + column.definition()
	}
	text := fmt.Sprintf("CREATE TABLE %s (\n%s\n) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=%s", syntax.QuoteName(name), strings.Join(lines, ",\n"), collation)
	return r.showRows(nil, []sql.Row{{name, text}}, "Table", "Create Table")
}

// dumping reports whether the client is mysqldump, which alone asks for a table's
// definition as raw bytes. A dump is restored into those types, so they must be verified.
func (s *Session) dumping() bool {
	charset, _ := s.state.GetSessionVariable(nil, "character_set_results")
	return charset == "binary"
}

func (r *run) showCreateSchema(schema string, ifNotExists bool) (*Result, error) {
	if _, err := r.session.namespace(r.ctx, schema); err != nil {
		return nil, err
	}
	text := "CREATE DATABASE "
	if ifNotExists {
		text += "/*!32312 IF NOT EXISTS*/ "
	}
	text += syntax.QuoteName(schema) + " /*!40100 DEFAULT CHARACTER SET utf8mb4 COLLATE " + sql.Collation_Default.Name() + " */"
	return r.showRows(nil, []sql.Row{{schema, text}}, "Database", "Create Database")
}

func (r *run) showWarnings(show *ast.Show) (*Result, error) {
	var rows []sql.Row
	for _, warning := range r.session.state.Warnings() {
		rows = append(rows, sql.Row{warning.Level, int64(warning.Code), validText(warning.Message)})
	}
	if show.CountStar {
		return r.showRows(nil, []sql.Row{{int64(len(rows))}}, "@@session.warning_count")
	}
	return r.showRows(nil, rows, "Level", "Code", "Message")
}

func (r *run) showGrants() (*Result, error) {
	user := r.session.user
	var rows []sql.Row
	grant := func(privileges string, names []string) {
		for _, name := range names {
			if name != accounts.Everything {
				name = syntax.QuoteName(name)
			}
			rows = append(rows, sql.Row{fmt.Sprintf("GRANT %s ON %s.* TO %s@`%%`", privileges, name, syntax.QuoteName(user.Name))})
		}
	}
	grant("SELECT", user.Read)
	grant("SELECT, INSERT, CREATE, DROP", slices.DeleteFunc(slices.Clone(r.session.engine.config.Targets), func(t string) bool { return !user.MayWrite(t) }))
	return r.showRows(nil, rows, "Grants for "+user.Name+"@%")
}

// analyzeTables verifies the types of every column of the tables.
func (r *run) analyzeTables(analyze *ast.Analyze) (*Result, error) {
	if analyze.Action != "" {
		return nil, sqlError(mysql.ERNotSupportedYet, "histograms are not supported")
	}
	var rows []sql.Row
	for _, table := range analyze.Tables {
		if err := r.analyzeTable(table); err != nil {
			return nil, err
		}
		rows = append(rows, sql.Row{cmp.Or(table.DbQualifier.String(), r.session.Schema()) + "." + table.Name.String(), "analyze", "status", "OK"})
	}
	return r.showRows(nil, rows, "Table", "Op", "Msg_type", "Msg_text")
}

func (r *run) analyzeTable(table ast.TableName) error {
	_, err := r.bind(syntax.SelectAll(table, ""), false)
	for i := 0; i < len(r.files) && err == nil; i++ {
		err = r.files[i].Analyze(r.ctx)
	}
	return err
}
