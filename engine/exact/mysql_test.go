package exact_test

import (
	"cmp"
	"database/sql"
	_ "embed"
	"errors"
	"flag"
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	driver "github.com/go-sql-driver/mysql"

	"ccvfs/batch"
	"ccvfs/engine"
	"ccvfs/engine/syntax"
	"ccvfs/testkit"
)

var (
	seed    = flag.Uint64("seed", 1, "of the generated tables and queries")
	queries = flag.Int("queries", 10_000, "how many to generate")
)

// oracle is a connection to a database of its own on a real MySQL.
type oracle struct {
	*sql.Conn
	t *testing.T
}

func connect(t *testing.T) oracle {
	location := check(url.Parse(testkit.Env(t, "CCVFS_TEST_MYSQL")))(t)
	db := check(sql.Open("mysql", fmt.Sprintf("%s@tcp(%s)/", location.User, location.Host)))(t)
	o := oracle{check(db.Conn(t.Context()))(t), t}
	name := fmt.Sprint("exact", rand.Uint64())
	t.Cleanup(func() {
		check(db.Exec("DROP DATABASE " + name))(t)
		check(0, errors.Join(o.Close(), db.Close()))(t)
	})
	o.exec("CREATE DATABASE " + name + " COLLATE utf8mb4_0900_bin")
	o.exec("USE " + name)
	o.exec("SET NAMES utf8mb4 COLLATE utf8mb4_0900_bin")
	o.exec("SET group_concat_max_len = 1000000")
	// With these on, MySQL itself takes the NULL of an outer join for a constant of a derived table.
	o.exec("SET optimizer_switch = 'derived_merge=off,derived_condition_pushdown=off'")
	return o
}

func (o oracle) exec(query string, args ...any) {
	check(o.ExecContext(o.t.Context(), query, args...))(o.t)
}

// create makes an empty table with the types that we infer.
func (o oracle) create(name string, header []string, inferred answer) {
	check(0, inferred.err)(o.t)
	var columns []string
	for i, typ := range inferred.types {
		columns = append(columns, syntax.QuoteName(header[i])+" "+strings.Replace(typ.String(), "text", "varchar(300)", 1))
	}
	o.exec(fmt.Sprintf("CREATE TABLE %s (%s)", name, strings.Join(columns, ", ")))
}

func (o oracle) insert(table string, row []any) {
	o.exec("INSERT INTO "+table+" VALUES (?"+strings.Repeat(", ?", len(row)-1)+")", row...)
}

func (o oracle) ask(query string) (a answer) {
	rows, err := o.QueryContext(o.t.Context(), query)
	if err != nil {
		return answer{err: err}
	}
	defer rows.Close()
	var targets []any
	for _, column := range check(rows.ColumnTypes())(o.t) {
		_, scale, _ := column.DecimalSize()
		kinds := map[string]batch.Kind{
			"INT": batch.BigInt, "BIGINT": batch.BigInt, "TINYINT": batch.BigInt, "SMALLINT": batch.BigInt, "YEAR": batch.BigInt, "DECIMAL": batch.Decimal,
			"DOUBLE": batch.Double, "DATE": batch.Date, "DATETIME": batch.DateTime, "TIME": batch.Time, "JSON": batch.JSON,
		}
		a.types = append(a.types, batch.Type{Kind: kinds[strings.TrimPrefix(column.DatabaseTypeName(), "UNSIGNED ")], Scale: int(scale)})
		targets = append(targets, new(sql.NullString))
	}
	for rows.Next() {
		check(0, rows.Scan(targets...))(o.t)
		var row []string
		for _, target := range targets {
			if cell := target.(*sql.NullString); cell.Valid {
				row = append(row, cell.String)
			} else {
				row = append(row, null)
			}
		}
		a.rows = append(a.rows, row)
	}
	a.err = rows.Err()
	return a
}

// setUp gives both sides the same tables.
func setUp(t *testing.T, g *generator) (*engine.Session, oracle) {
	mysql := connect(t)
	files, headers, tables := map[string]string{}, map[string][]string{}, map[string][][]any{}
	for i, name := range []string{"t", "u"} {
		headers[name], tables[name] = g.table(24 - 12*i)
		text := strings.Join(headers[name], ",") + "\n"
		for _, row := range tables[name] {
			cells := make([]string, len(row))
			for i, cell := range row {
				if cells[i], _ = cell.(string); cell == "" || strings.ContainsAny(cells[i], `", `) {
					cells[i] = `"` + strings.ReplaceAll(cells[i], `"`, `""`) + `"`
				}
			}
			text += strings.Join(cells, ",") + "\n"
		}
		files[name+".csv"] = text
		t.Logf("%s.csv\n%s", name, text)
	}
	session := sessionOver(t, files)
	for name, header := range headers {
		mysql.create(name, header, ask(t, session, "SELECT * FROM "+name))
		for _, row := range tables[name] {
			if i := slices.Index(header, "b"); row[i] != nil {
				row[i] = row[i] == "true"
			}
			mysql.insert(name, row)
		}
	}
	return session, mysql
}

var trailingZeros = regexp.MustCompile(`(\.\d*[1-9])0+$|\.0+$`)

// normal drops what two right answers may differ in: zeros that end a fraction, and the last digits of a double.
func normal(cell string, kind batch.Kind) string {
	switch kind {
	case batch.Double:
		if f, err := strconv.ParseFloat(cell, 64); err == nil {
			return strconv.FormatFloat(f+0, 'e', 6, 64)
		}
	case batch.BigInt, batch.Decimal:
		if r, ok := new(big.Rat).SetString(cell); ok {
			return r.RatString()
		}
	case batch.Time, batch.DateTime:
		return trailingZeros.ReplaceAllString(cell, "$1")
	}
	return cell
}

// difference describes how our answer departs from MySQL's, or is empty.
func difference(ours, theirs answer, isOrdered bool) string {
	if len(ours.rows) != len(theirs.rows) {
		return fmt.Sprintf("%d rows, want %d", len(ours.rows), len(theirs.rows))
	}
	arrange := func(rows [][]string) [][]string {
		rows = slices.Clone(rows)
		byNormal := func(a, b []string) (order int) {
			for i, typ := range theirs.types {
				order = cmp.Or(order, cmp.Compare(normal(a[i], typ.Kind), normal(b[i], typ.Kind)))
			}
			return order
		}
		if !isOrdered {
			slices.SortFunc(rows, byNormal)
		}
		return rows
	}
	got, want := arrange(ours.rows), arrange(theirs.rows)
	for r := range got {
		for i, typ := range theirs.types {
			if !sameCell(got[r][i], want[r][i], ours.types[i], typ) {
				return fmt.Sprintf("row %q of %v, want %q of %v", got[r], ours.types, want[r], theirs.types)
			}
		}
	}
	return ""
}

func sameCell(got, want string, ours, theirs batch.Type) bool {
	switch {
	case got == null || want == null:
		return got == want
	case theirs.Kind == batch.Double:
		x, err := strconv.ParseFloat(got, 64)
		y, _ := strconv.ParseFloat(want, 64)
		return err == nil && math.Abs(x-y) <= max(1e-11*max(math.Abs(y), 1), math.Pow10(-theirs.Scale))
	case theirs.Kind == batch.Decimal && ours.Scale != theirs.Scale:
		return false
	}
	return normal(got, theirs.Kind) == normal(want, theirs.Kind)
}

// refusal names the kind of an error that docs/sql.md lists as deliberate, or is empty.
func refusal(err error) string {
	switch engine.SQLError(err).Num {
	case 1292:
		return "text that is no number or date"
	case 1690:
		return "out of range"
	case 1235:
		return "not supported"
	}
	return ""
}

// stricterInMySQL are its errors for a mix of collations, for grouped expressions
// that it does not recognise, and for a window ordered by a constant.
var stricterInMySQL = []uint16{1267, 1270, 1271, 3995, 1055, 1056, 3065, 3592}

// knownDifferences has generated queries that we answer differently on purpose, each under its reason.
//
//go:embed testdata/known-differences.txt
var knownDifferences string

// judge says how a query ended, or else what is wrong with our answer.
func judge(query string, isOrdered bool, ours, theirs answer) (outcome, fault string) {
	var refused *driver.MySQLError
	errors.As(theirs.err, &refused)
	switch {
	case slices.Contains(strings.Split(knownDifferences, "\n"), query) && ours.err == nil:
		return "a known difference", ""
	case theirs.err != nil && (refused == nil || refused.Number == 1064):
		return "", fmt.Sprint("MySQL did not run it: ", theirs.err)
	case ours.err != nil && theirs.err != nil:
		return "an error on both sides", ""
	case theirs.err != nil && slices.Contains(stricterInMySQL, refused.Number):
		return "refused by MySQL alone", ""
	case theirs.err != nil:
		return "", fmt.Sprint("no error, want ", theirs.err)
	case ours.err != nil && refusal(ours.err) != "":
		return "refused: " + refusal(ours.err), ""
	case ours.err != nil:
		return "", ours.err.Error()
	}
	return "the same rows", difference(ours, theirs, isOrdered)
}

func TestAgreesWithMySQL(t *testing.T) {
	g := &generator{Rand: rand.New(rand.NewPCG(*seed, 0)), rules: parseGrammar(grammarText)}
	session, mysql := setUp(t, g)
	tally := map[string]int{}
	for n := range *queries {
		if n%500 == 0 {
			zone := "SET time_zone = " + g.pick([]string{"'+00:00'", "'+08:00'", "'-03:30'"})
			mysql.exec(zone)
			check(0, ask(t, session, zone).err)(t)
		}
		query, isOrdered := g.query()
		theirs := mysql.ask(query)
		var outcome, fault string
		for _, batches := range []string{"0", "1"} {
			check(0, ask(t, session, "SET ccvfs_batch = "+batches).err)(t)
			if outcome, fault = judge(query, isOrdered, ask(t, session, query), theirs); fault != "" {
				outcome = "different"
				t.Errorf("%s\nwith ccvfs_batch = %s: %s", query, batches, fault)
				break
			}
		}
		tally[outcome]++
	}
	t.Log(tally)
	if same := tally["the same rows"]; same < *queries*97/100 {
		t.Errorf("only %d queries gave the same rows", same)
	}
}
