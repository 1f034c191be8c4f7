// Package write reads the SQL statements that change a target. Of this module
// it may import engine/syntax and backends/database.
package write

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"

	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"ccvfs/backends/database"
	"ccvfs/engine/syntax"
)

// Action is what a statement does to its table.
type Action uint8

// The actions.
const (
	Insert Action = iota
	Create
	Drop
	Truncate
)

// Statement changes one table.
type Statement struct {
	Action        Action
	Target, Table string
	// Columns are the columns that Query fills; empty means all.
	Columns []string
	// Query gives the rows of an Insert or a Create.
	Query ast.SelectStatement
	// Like says that a Create takes only the columns of Query.
	Like bool
	// Optional is IF EXISTS or IF NOT EXISTS.
	Optional bool
	database.Conflict
}

// Loads reports whether the statement writes rows.
func (s *Statement) Loads() bool { return s.Query != nil && !s.Like }

func (s *Statement) String() string { return s.Target + "." + s.Table }

// Read returns nil for a statement that changes no table. schema is the current one.
func Read(tree ast.Statement, schema string) (s *Statement, err error) {
	var table ast.TableName
	switch tree := tree.(type) {
	case *ast.Insert:
		table = tree.Table
		s, err = readInsert(tree)
	case *ast.DDL:
		if table = tree.Table; len(tree.FromTables) == 1 {
			table = tree.FromTables[0]
		}
		s, err = readDDL(tree)
	}
	if s != nil {
		s.Target, s.Table = cmp.Or(table.DbQualifier.String(), schema), table.Name.String()
	}
	return s, err
}

func readDDL(ddl *ast.DDL) (*Statement, error) {
	switch {
	case ddl.Temporary:
	case ddl.Action == ast.TruncateStr:
		return &Statement{Action: Truncate}, nil
	case ddl.Action == ast.DropStr && len(ddl.FromTables) == 1:
		return &Statement{Action: Drop, Optional: ddl.IfExists}, nil
	case ddl.Action != ast.CreateStr:
	case ddl.TableSpec != nil && len(ddl.TableSpec.Columns)+len(ddl.TableSpec.Indexes)+len(ddl.TableSpec.TableOpts) > 0:
		return nil, errors.New("CREATE TABLE takes its columns from AS SELECT or LIKE; define any other table with the database's own client")
	case ddl.OptSelect != nil:
		return &Statement{Action: Create, Query: ddl.OptSelect.Select, Optional: ddl.IfNotExists}, nil
	case ddl.OptLike != nil && len(ddl.OptLike.LikeTables) == 1:
		from := &ast.AliasedTableExpr{Expr: ddl.OptLike.LikeTables[0]}
		query := &ast.Select{SelectExprs: ast.SelectExprs{&ast.StarExpr{}}, From: ast.TableExprs{from}}
		return &Statement{Action: Create, Query: query, Like: true, Optional: ddl.IfNotExists}, nil
	}
	return nil, nil
}

func readInsert(insert *ast.Insert) (*Statement, error) {
	if len(insert.Partitions) > 0 || len(insert.Returning) > 0 {
		return nil, errors.New("INSERT supports neither PARTITION nor RETURNING")
	}
	s := &Statement{Replace: insert.Action == ast.ReplaceStr}
	for _, column := range insert.Columns {
		s.Columns = append(s.Columns, column.String())
	}
	switch rows := insert.Rows.(type) {
	case ast.SelectStatement:
		s.Query = syntax.Clone(rows)
	case *ast.AliasedValues:
		s.Query = query(rows.Values)
	case ast.Values:
		s.Query = query(rows)
	}
	if s.Query == nil || s.Query.GetInto() != nil {
		return nil, errors.New("INSERT takes a SELECT or VALUES")
	}
	if insert.With != nil {
		s.Query.SetWith(insert.With)
	}
	for _, assignment := range insert.OnDup {
		column := assignment.Name.Name.String()
		if from, ok := assignment.Expr.(*ast.ValuesFuncExpr); ok {
			s.Updates = append(s.Updates, database.Update{Column: column, From: from.Name.Name.String()})
		} else if same, ok := assignment.Expr.(*ast.ColName); !ok || !same.Qualifier.IsEmpty() || !strings.EqualFold(same.Name.String(), column) {
			return nil, fmt.Errorf("ON DUPLICATE KEY UPDATE takes only column = VALUES(column); compute %s in the SELECT", column)
		}
	}
	s.Ignore = (insert.Ignore != "" || len(insert.OnDup) > 0) && len(s.Updates) == 0
	return s, nil
}

// query makes a query of VALUES, whose columns are named as those of a file without a header.
func query(rows ast.Values) ast.SelectStatement {
	values := &ast.ValuesStatement{Rows: rows}
	for i := range rows[0] {
		values.Columns = append(values.Columns, ast.NewColIdent("c"+strconv.Itoa(i+1)))
	}
	return syntax.SelectAll(values, "#values")
}

// Schemas lists the schemas of the tables that a statement reads. schema is the current one.
func Schemas(tree ast.SQLNode, schema string) (schemas []string) {
	syntax.Walk(tree, func(item *ast.AliasedTableExpr) {
		if table, ok := item.Expr.(ast.TableName); ok {
			schemas = append(schemas, cmp.Or(table.DbQualifier.String(), schema))
		}
	})
	return schemas
}
