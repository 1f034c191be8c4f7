package postgres

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"ccvfs/backends/database"
	"ccvfs/batch"
)

const relations = ` FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
	WHERE c.relkind IN ('r', 'p', 'v', 'm', 'f') `

func (c *conn) Tables(ctx context.Context) ([]string, error) {
	return database.Values(ctx, c, "SELECT c.relname"+relations+"AND pg_table_is_visible(c.oid) AND n.nspname <> 'pg_catalog' ORDER BY 1")
}

func (c *conn) Place(ctx context.Context, name string) (database.Name, error) {
	schema, table, qualified := strings.Cut(name, ".")
	rows, err := database.Strings(ctx, c, "SELECT current_schema(), (SELECT nspname FROM pg_namespace WHERE nspname::text = ?)", schema)
	switch {
	case err != nil:
		return database.Name{}, err
	case qualified && rows[0][1] != "":
		return database.Name{Schema: schema, Table: table}, checkName(table)
	case rows[0][0] == "":
		return database.Name{}, errors.New("no schema of the search_path exists")
	}
	return database.Name{Schema: rows[0][0], Table: name}, checkName(name)
}

// findTable prefers the name as given, then in lower case, as unquoted SQL would read it.
const findTable = `SELECT c.oid, n.nspname, c.relname,
	EXISTS (SELECT 1 FROM pg_index WHERE indrelid = c.oid AND (indisunique OR indisexclusion)),
	EXISTS (SELECT 1 FROM pg_constraint WHERE conrelid = c.oid AND confrelid = c.oid),
	EXISTS (SELECT 1 FROM pg_trigger WHERE tgrelid = c.oid AND NOT tgisinternal),
	version() LIKE '%Greenplum%'` + relations + `
	AND (lower(c.relname) = lower(?) AND pg_table_is_visible(c.oid) OR lower(n.nspname || '.' || c.relname) = lower($1))
	ORDER BY $1 IN (c.relname::text, n.nspname || '.' || c.relname) DESC, c.relname = lower(c.relname) DESC LIMIT 1`

// listColumns follows each domain down to its base type.
const listColumns = `WITH RECURSIVE typed AS (
		SELECT attnum, attname, attnotnull, atttypid AS type, atttypmod AS modifier
		FROM pg_attribute WHERE attrelid = ? AND attnum > 0 AND NOT attisdropped
		UNION ALL SELECT attnum, attname, attnotnull, typbasetype, typtypmod FROM typed JOIN pg_type t ON t.oid = type AND typtype = 'd')
	SELECT attname, CASE WHEN typtype = 'e' THEN 'text' ELSE typname END, modifier, attnotnull,
		(SELECT row_to_json(a) ->> 'attgenerated' FROM pg_attribute a WHERE attrelid = $1 AND a.attnum = typed.attnum)
	FROM typed JOIN pg_type t ON t.oid = type AND typtype <> 'd' ORDER BY attnum`

const listKeys = `SELECT conname, attname FROM pg_constraint JOIN pg_attribute ON attrelid = conrelid AND attnum = ANY (conkey)
		WHERE conrelid = ? AND contype = 'p'
	UNION ALL (SELECT indexrelid::text::name, attname FROM pg_index JOIN pg_attribute ON attrelid = indrelid AND attnum = ANY (indkey)
		WHERE indrelid = $1 AND indisunique AND NOT indisprimary AND indexprs IS NULL AND indpred IS NULL ORDER BY indexrelid)`

func (c *conn) Describe(ctx context.Context, name string) (*database.Table, error) {
	found, err := database.Strings(ctx, c, findTable, name)
	if len(found) == 0 {
		return nil, cmp.Or(err, database.ErrNoTable)
	}
	row := found[0]
	table := &database.Table{
		Schema: row[1], Table: row[2],
		Unique: row[3] == "t", SelfReferring: row[4] == "t", Triggers: row[5] == "t", TextOnly: row[6] == "t",
	}
	columns, err := database.Strings(ctx, c, listColumns, row[0])
	if err != nil {
		return nil, err
	}
	for _, row := range columns {
		modifier, _ := strconv.Atoi(row[2])
		column := describeType(row[1], modifier)
		column.Name, column.NotNull, column.Generated = row[0], row[3] == "t" && !table.Triggers, row[4] != ""
		table.Columns = append(table.Columns, column)
	}
	keys, err := database.Strings(ctx, c, listKeys, row[0])
	table.Keys = database.GroupKeys(keys)
	return table, err
}

// describeType treats what it does not know as text, which the server parses.
func describeType(native string, modifier int) database.Column {
	const header = 4 // added to the modifiers of types of varying length
	column := database.Column{Native: native}
	fraction := modifier
	if modifier < 0 {
		fraction = 6
	}
	t := &column.Type
	switch native {
	case "bool":
		t.Kind = batch.Boolean
	case "int2":
		t.Kind, column.Check = batch.Integer, database.Between("smallint", math.MinInt16, math.MaxInt16)
	case "int4":
		t.Kind = batch.Integer
	case "int8":
		t.Kind = batch.BigInt
	case "float4":
		t.Kind, column.Check = batch.Double, database.Single("real")
	case "float8":
		t.Kind = batch.Double
	case "money":
		*t = batch.Type{Kind: batch.Decimal, Size: 19, Scale: 2}
	case "numeric":
		describeNumeric(&column, modifier-header)
	case "date":
		t.Kind, column.Check = batch.Date, database.Between("date", batch.Days(1, 1, 1), batch.MaxDate)
	case "time":
		*t, column.Check = batch.Type{Kind: batch.Time, Scale: fraction}, database.Between("time", 0, batch.Day)
	case "timestamp", "timestamptz":
		*t = batch.Type{Kind: batch.DateTime, Scale: fraction}
		column.Check = database.Between("timestamp", batch.Days(1, 1, 1)*batch.Day, math.MaxInt64)
	case "varchar", "bpchar":
		t.Size = max(modifier-header, 0)
	case "name":
		column.Check = atMost("name", maxNameBytes)
	case "char":
		column.Check = atMost(`"char"`, 1)
	case "bytea":
		t.Kind = batch.Bytes
	case "json", "jsonb":
		t.Kind = batch.JSON
	}
	return column
}

func describeNumeric(column *database.Column, modifier int) {
	precision, scale := modifier>>16, (modifier&0x7ff^0x400)-0x400
	switch {
	case modifier < 0:
		column.Type, column.AnyNumber = batch.Type{Kind: batch.Decimal, Size: batch.MaxPrecision, Scale: batch.MaxScale}, true
	case scale < 0:
		column.Type = batch.Type{Kind: batch.Decimal, Size: min(precision-scale, batch.MaxPrecision)}
		column.Check = database.Where(fmt.Sprintf("numeric(%d,%d)", precision, scale), func(v *batch.Vector, row int) bool {
			digits := v.Unscaled(row).String()
			return digits == "0" || strings.HasSuffix(digits, strings.Repeat("0", -scale))
		})
	default:
		kept := min(scale, batch.MaxScale)
		column.Type = batch.Type{Kind: batch.Decimal, Size: min(max(precision-scale, 0)+kept, batch.MaxPrecision), Scale: kept}
	}
}

func atMost(typeName string, bytes int) database.Check {
	return database.Where(typeName, func(v *batch.Vector, row int) bool { return len(v.Bytes(row)) <= bytes })
}

func typeName(t batch.Type) string {
	const longestVarchar = 10 << 20
	switch {
	case t.Kind == batch.Text && t.Size > longestVarchar:
		return "text"
	case t.Kind == batch.Bytes:
		return "bytea"
	case t.Kind == batch.Double:
		return "double precision"
	case t.Kind == batch.Time:
		return fmt.Sprintf("time(%d)", t.Scale)
	case t.Kind == batch.DateTime:
		return fmt.Sprintf("timestamp(%d)", t.Scale)
	}
	return t.String()
}
