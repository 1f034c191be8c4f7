package exact_test

import (
	"fmt"
	"strings"
	"testing"

	"ccvfs/engine/syntax"
)

// series joins n pieces, in each of which # stands for its number.
func series(n int, piece, separator string) string {
	pieces := make([]string, n)
	for i := range pieces {
		pieces[i] = strings.ReplaceAll(piece, "#", fmt.Sprint(i))
	}
	return strings.Join(pieces, separator)
}

func nest(n int, before, inner, after string) string {
	return strings.Repeat(before, n) + inner + strings.Repeat(after, n)
}

// TestSizes gives each statement at a size that once ended the process, or never finished. ! starts part of an error.
func TestSizes(t *testing.T) {
	session := sessionOver(t, map[string]string{
		"t.csv": "id\n1\n2\n", "wide.csv": series(2000, "c#", ",") + "\n" + series(2000, "#", ",") + "\n",
	})
	deepViews := "CREATE VIEW v AS SELECT 1 a; "
	for i := range 10 {
		deepViews += fmt.Sprintf("CREATE VIEW v%s AS SELECT (SELECT a FROM v%s)%s a; ", strings.Repeat("v", i+1), strings.Repeat("v", i), strings.Repeat("+1", 1000))
	}
	for name, c := range map[string][2]string{
		"or":            {"SELECT id FROM t WHERE " + series(20_000, "id = -#", " OR ") + " OR id = 2", "2"},
		"and":           {"SELECT id FROM t WHERE " + series(10_000, "id <> 1 - #", " AND "), "2"},
		"rows in":       {"SELECT id FROM t WHERE (id, 2) IN (" + series(10_000, "(#, #)", ", ") + ")", "2"},
		"union":         {"SELECT COUNT(*) FROM (" + series(2000, "SELECT # DIV 2", " UNION ") + ") u", "1000"},
		"values":        {"SELECT SUM(column_1) FROM (VALUES " + series(40_000, "ROW('a', #)", ", ") + ") v", "799980000"},
		"wide sum":      {"SELECT " + series(2000, "SUM(c#)", " + ") + " FROM wide HAVING COUNT(*)", "1999000"},
		"nested exists": {nest(20, "SELECT id FROM t WHERE id = 1 AND EXISTS (", "SELECT 1 FROM t", ")"), "1"},
		"nested filter": {nest(20, "SELECT id + id - id id FROM (", "SELECT id FROM t", ") x WHERE id > 1"), "2"},
		"long sum":      {"SELECT " + series(20_000, "id", "+") + " FROM t", "!levels deep"},
		"parentheses":   {"SELECT " + nest(100_000, "(", "1", ")"), "!nested more than"},
		"deep views":    {deepViews + "SELECT * FROM " + strings.Repeat("v", 11), "!levels deep"},
		"cyclic views":  {"CREATE VIEW a AS SELECT * FROM b; CREATE VIEW b AS SELECT * FROM a; SELECT * FROM a", "!refers to itself"},
		"joins":         {"SELECT 1 FROM " + series(500, "t t#", ", "), "!too large"},
		"except":        {series(500, "SELECT #", " EXCEPT "), "!too large"},
		"averages":      {nest(40, "SELECT AVG((", "SELECT 1", "))"), "!too large"},
		"rollups":       {nest(40, "SELECT id FROM (", "SELECT id FROM t", ") x GROUP BY id WITH ROLLUP"), "!too large"},
		"column ids":    {series(40, "SELECT * FROM wide", " UNION ALL "), "!columns in all"},
		"json path":     {"SELECT JSON_SET('1', CONCAT('$', REPEAT('[0]', 10000000)), 2)", "!steps"},
	} {
		var got answer
		for _, statement := range syntax.Split(c[0]) {
			got = ask(t, session, statement)
		}
		if !got.is(c[1]) {
			t.Errorf("%s: got %q, %v; want %s", name, got.rows, got.err, c[1])
		}
	}
}
