package mysql

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"math"
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"ccvfs/backends/database"
	"ccvfs/batch"
)

func (c *conn) Tables(ctx context.Context) ([]string, error) {
	return database.Values(ctx, c, "SHOW TABLES")
}

func (c *conn) Place(ctx context.Context, name string) (database.Name, error) {
	if schema, table, qualified := strings.Cut(name, "."); qualified {
		found, err := database.Values(ctx, c, "SELECT schema_name FROM information_schema.schemata WHERE schema_name = ?", schema)
		if err != nil || len(found) > 0 {
			return database.Name{Schema: schema, Table: table}, err
		}
	}
	return database.Name{Schema: c.db.config.DBName, Table: name}, nil
}

const (
	findTables = `SELECT table_name, IF(e.transactions = 'NO', t.engine, '')
		FROM information_schema.tables t LEFT JOIN information_schema.engines e ON e.engine = t.engine
		WHERE table_schema = ? AND LOWER(table_name) = LOWER(?)`
	listColumns = `SELECT column_name, data_type, column_type, is_nullable, extra,
			character_maximum_length, numeric_precision, numeric_scale, datetime_precision
		FROM information_schema.columns WHERE table_schema = ? AND table_name = ? ORDER BY ordinal_position`
	listKeys = `SELECT index_name, column_name FROM information_schema.statistics
		WHERE table_schema = ? AND table_name = ? AND non_unique = 0 ORDER BY index_name <> 'PRIMARY', index_name, seq_in_index`
	listTriggers = `SELECT 1 FROM information_schema.triggers WHERE event_object_schema = ? AND event_object_table = ?`
	listSelfKeys = `SELECT 1 FROM information_schema.key_column_usage
		WHERE table_schema = ? AND table_name = ? AND referenced_table_name = table_name`
)

func (c *conn) Describe(ctx context.Context, name string) (*database.Table, error) {
	place, err := c.Place(ctx, name)
	if err != nil {
		return nil, err
	}
	ask := func(query string) (rows [][]string) {
		if err == nil {
			rows, err = database.Strings(ctx, c, query, place.Schema, place.Table)
		}
		return rows
	}
	found := ask(findTables)
	if len(found) == 0 {
		return nil, cmp.Or(err, database.ErrNoTable)
	}
	best := found[max(0, slices.IndexFunc(found, func(row []string) bool { return row[0] == place.Table }))]
	place.Table = best[0]
	table := &database.Table{
		Name: place, NoRollback: best[1], Keys: database.GroupKeys(ask(listKeys)),
		Triggers: len(ask(listTriggers)) > 0, SelfReferring: len(ask(listSelfKeys)) > 0,
	}
	table.Unique = len(table.Keys) > 0
	for _, row := range ask(listColumns) {
		column, extra := describeType(row[1], row[2], row[5:]), strings.ToLower(row[4])
		column.Name, column.Generated = row[0], strings.Contains(extra, " generated")
		// A NULL for a TIMESTAMP would become the present time, without a warning.
		column.NotNull = row[3] == "NO" && !strings.Contains(extra, "auto_increment") && (!table.Triggers || column.Native == "timestamp")
		table.Columns = append(table.Columns, column)
	}
	return table, err
}

// describeType takes the length, precision, scale and fraction as information_schema gives them.
func describeType(native, full string, sizes []string) database.Column {
	size := func(i int) int {
		n, _ := strconv.Atoi(sizes[i]) // 0 where it does not apply
		return n
	}
	length, precision, scale, fraction := size(0), size(1), size(2), size(3)
	column := database.Column{Native: native}
	t := &column.Type
	switch native {
	case "tinyint", "smallint", "mediumint", "int", "bigint", "bit":
		describeInteger(&column, full, precision)
	case "year":
		t.Kind, column.Check = batch.Integer, database.Between(native, 1901, 2155)
	case "decimal":
		*t = batch.Type{Kind: batch.Decimal, Size: precision, Scale: min(scale, batch.MaxScale)}
	case "float", "double":
		t.Kind, column.Check = batch.Double, floatCheck(native, full, scale)
	case "date":
		t.Kind = batch.Date
	case "time":
		*t = batch.Type{Kind: batch.Time, Scale: fraction}
	case "datetime", "timestamp":
		*t = batch.Type{Kind: batch.DateTime, Scale: fraction}
	case "varchar":
		t.Size = length
	case "char":
		t.Size, column.Check = length, database.Where(full+", which drops spaces at the end", func(v *batch.Vector, row int) bool {
			return !bytes.HasSuffix(v.Bytes(row), []byte(" "))
		})
	case "enum", "set":
		column.Check = memberCheck(native, full)
	case "binary":
		*t = batch.Type{Kind: batch.Bytes, Size: length}
		column.Check = database.Where(full, func(v *batch.Vector, row int) bool { return len(v.Bytes(row)) == length })
	case "varbinary":
		*t = batch.Type{Kind: batch.Bytes, Size: length}
	case "tinyblob", "blob", "mediumblob", "longblob", "geometry", "point", "linestring", "polygon":
		t.Kind = batch.Bytes
	case "json":
		t.Kind, column.Check = batch.JSON, database.Where("json, which keeps only what a double holds of a number", keepsNumbers)
	}
	return column
}

func describeInteger(column *database.Column, full string, precision int) {
	bits := map[string]int{"tinyint": 8, "smallint": 16, "mediumint": 24, "int": 32, "bigint": 64, "bit": precision}[column.Native]
	unsigned := strings.Contains(full, "unsigned") || column.Native == "bit"
	column.Truth = bits <= 8
	switch {
	case unsigned && bits == 64:
		column.Type = batch.Type{Kind: batch.Decimal, Size: 20}
		column.Check = database.Where(full, func(v *batch.Vector, row int) bool { return v.Unscaled(row).IsUint64() })
	case bits > 32 || unsigned && bits == 32:
		column.Type.Kind = batch.BigInt
	default:
		column.Type.Kind = batch.Integer
	}
	if unsigned && bits < 64 {
		column.Check = database.Between(full, 0, 1<<bits-1)
	} else if bits < 32 {
		column.Check = database.Between(full, -1<<(bits-1), 1<<(bits-1)-1)
	}
}

// keepsNumbers reports whether each number of a document is a 64-bit integer, or a double to the last digit.
func keepsNumbers(v *batch.Vector, row int) bool {
	document, digits := v.Bytes(row), 0
	const alwaysKept = 15
	if !slices.ContainsFunc(document, func(c byte) bool {
		if digits++; c != '.' && c-'0' > 9 {
			digits = 0
		}
		return digits > alwaysKept
	}) {
		return true
	}
	decoder := json.NewDecoder(bytes.NewReader(document))
	decoder.UseNumber()
	for token, err := decoder.Token(); err == nil; token, err = decoder.Token() {
		number, ok := token.(json.Number)
		if whole, isWhole := new(big.Int).SetString(number.String(), 10); !ok || isWhole && (whole.IsInt64() || whole.IsUint64()) {
			continue
		}
		double, _ := number.Float64() // a number out of range gives an infinity, which is no Rat
		kept, _ := new(big.Rat).SetString(strconv.FormatFloat(double, 'e', -1, 64))
		if given, _ := new(big.Rat).SetString(number.String()); kept == nil || given == nil || kept.Cmp(given) != 0 {
			return false
		}
	}
	return true
}

// floatCheck knows that FLOAT(M,D) rounds to D places.
func floatCheck(native, full string, scale int) database.Check {
	rounds := strings.Contains(full, ",")
	digits := database.Where(full, func(v *batch.Vector, row int) bool {
		value := v.Floats[row]
		if rounds {
			value, _ = strconv.ParseFloat(strconv.FormatFloat(value, 'f', scale, 64), 64)
		}
		return value == v.Floats[row] && !math.IsInf(value, 0)
	})
	if native == "double" {
		return digits
	}
	single := database.Single(full)
	return func(v *batch.Vector, row int) error { return cmp.Or(digits(v, row), single(v, row)) }
}

// memberCheck keeps the server from reading 2 as the second member, or "A" as "a".
func memberCheck(native, full string) database.Check {
	members := map[string]bool{}
	unquote := strings.NewReplacer(`''`, `'`, `\\`, `\`, `\n`, "\n", `\r`, "\r")
	for _, match := range regexp.MustCompile(`'((?:[^']|'')*)'`).FindAllStringSubmatch(full, -1) {
		members[unquote.Replace(match[1])] = true
	}
	return database.Where(full, func(v *batch.Vector, row int) bool {
		value := v.Bytes(row)
		if native == "enum" {
			return members[string(value)] || beyondBMP(value)
		}
		return len(value) == 0 || !slices.ContainsFunc(bytes.Split(value, []byte(",")), func(item []byte) bool {
			return !members[string(item)] && !beyondBMP(item)
		})
	})
}

// beyondBMP reports whether text has a character that information_schema would show as "?".
func beyondBMP(text []byte) bool {
	return bytes.ContainsFunc(text, func(r rune) bool { return r > 0xffff })
}

func typeName(t batch.Type) string {
	const longestInRow = 1024 // all the columns of a row share 65,535 bytes
	inRow := t.Size > 0 && t.Size <= longestInRow
	switch {
	case t.Kind == batch.Text && !inRow:
		return "longtext"
	case t.Kind == batch.Bytes && !inRow:
		return "longblob"
	case t.Kind == batch.Bytes:
		return fmt.Sprintf("varbinary(%d)", t.Size)
	}
	return t.String()
}
