package engine

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"
	"golang.org/x/sync/errgroup"

	"ccvfs/batch"
	"ccvfs/engine/boxing"
	"ccvfs/engine/syntax"
)

// describe gives the visible columns of a table or view, as sampled.
func (s *Session) describe(ctx *sql.Context, table ast.TableName) ([]columnInfo, error) {
	// A run of its own lets go of each table of a long listing.
	result, err := s.Describe(ctx, &Statement{AST: syntax.SelectAll(table, "")})
	if err != nil {
		return nil, err
	}
	var columns []columnInfo
	for _, column := range result.Plan.Schema(ctx) {
		info := columnInfo{Name: column.Name, Type: boxing.BatchType(column.Type)}
		if info.Type.Kind == batch.Text {
			info.collation = sql.Collation_Default.Name()
			if text, ok := column.Type.(sql.TypeWithCollation); ok && text.Collation().CharacterSet() == sql.CharacterSet_utf8mb4 {
				info.collation = text.Collation().Name()
			}
		}
		columns = append(columns, info)
	}
	return columns, nil
}

func tableName(schema, name string) ast.TableName {
	return ast.TableName{DbQualifier: ast.NewTableIdent(schema), Name: ast.NewTableIdent(name)}
}

// columnInfo is a column as listings show it.
type columnInfo struct {
	batch.Column
	collation string // empty unless it holds text
}

// typeName spells the type as MySQL does.
func (c columnInfo) typeName() string {
	switch t := c.Type; {
	case t.Kind == batch.Text && t.Size == 0:
		return "longtext"
	case t.Kind == batch.Bytes && t.Size == 0:
		return "longblob"
	case t.Kind == batch.Bytes:
		return fmt.Sprintf("varbinary(%d)", t.Size)
	case t.Kind == batch.Boolean:
		return "tinyint(1)"
	case t.Kind == batch.Integer:
		return "int"
	default:
		return t.String()
	}
}

// definition is the column's line in CREATE TABLE, after its name.
func (c columnInfo) definition() string {
	text := c.typeName()
	if c.collation != "" && c.collation != sql.Collation_Default.Name() {
		text += " COLLATE " + c.collation
	}
	return text + " DEFAULT NULL"
}

// fields are the column's values in information_schema.COLUMNS.
func (c columnInfo) fields() fields {
	dataType, _, _ := strings.Cut(c.typeName(), "(")
	values := fields{
		"TABLE_CATALOG": "def", "COLUMN_NAME": c.Name, "IS_NULLABLE": "YES", "DATA_TYPE": dataType, "COLUMN_TYPE": c.typeName(),
		"COLUMN_KEY": "", "EXTRA": "", "PRIVILEGES": "select", "COLUMN_COMMENT": "", "GENERATION_EXPRESSION": "",
	}
	size, scale := int64(c.Type.Size), int64(c.Type.Scale)
	switch kind := c.Type.Kind; kind {
	case batch.Text, batch.Bytes:
		octets := size
		if kind == batch.Text {
			octets *= 4
			values["CHARACTER_SET_NAME"], values["COLLATION_NAME"] = "utf8mb4", c.collation
		}
		if size == 0 {
			size, octets = math.MaxUint32, math.MaxUint32
		}
		values["CHARACTER_MAXIMUM_LENGTH"], values["CHARACTER_OCTET_LENGTH"] = size, octets
	case batch.Boolean, batch.Integer, batch.BigInt, batch.Decimal:
		digits := [...]int64{batch.Boolean: 3, batch.Integer: 10, batch.BigInt: 19, batch.Decimal: size}
		values["NUMERIC_PRECISION"], values["NUMERIC_SCALE"] = digits[kind], scale
	case batch.Double:
		values["NUMERIC_PRECISION"] = int64(22)
	case batch.Time, batch.DateTime:
		values["DATETIME_PRECISION"] = scale
	}
	return values
}

// listColumns gives the rows of information_schema.COLUMNS. It opens only the tables that the filters admit.
func (r *run) listColumns(ctx *sql.Context, l *listing) (rows []sql.Row, err error) {
	err = l.eachSchema(ctx, "TABLE_SCHEMA", func(schema string, space namespace) error {
		names, named := l.demanded(ctx, "TABLE_NAME")
		if !named {
			entries, err := r.entries(space)
			if err != nil {
				return err
			}
			for _, e := range entries {
				names = append(names, e.Name)
			}
		}
		names = slices.DeleteFunc(names, func(name string) bool { return !l.admits(ctx, fields{"TABLE_SCHEMA": schema, "TABLE_NAME": name}) })
		tables, err := r.describeAll(schema, names)
		for t, columns := range tables {
			for i, column := range columns {
				values := column.fields()
				values["TABLE_SCHEMA"], values["TABLE_NAME"], values["ORDINAL_POSITION"] = schema, names[t], int64(i+1)
				rows = append(rows, l.row(values))
			}
		}
		return err
	})
	return rows, err
}

// describeAll describes several tables at once, as their files may be far away. One that cannot be read has no columns.
func (r *run) describeAll(schema string, names []string) ([][]columnInfo, error) {
	tables := make([][]columnInfo, len(names))
	var group errgroup.Group
	group.SetLimit(8)
	for i := 0; i < len(names) && r.ctx.Err() == nil; i++ {
		group.Go(func() (err error) {
			tables[i], err = r.session.describe(r.ctx, tableName(schema, names[i]))
			return r.tolerate(names[i], err)
		})
	}
	return tables, cmp.Or(group.Wait(), r.ctx.Err())
}
