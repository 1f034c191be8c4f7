package vector_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

var (
	seeds     = flag.Int("seeds", 8, "how many sets of tables the random queries run on")
	firstSeed = flag.Int("seed", 0, "the first seed")
)

func randomSchema(r *rand.Rand) schema {
	return schema{"t": randomTable(r, oneOf(r, 0, 150, 150, 150, 300)), "u": randomTable(r, oneOf(r, 0, 40, 40, 60)), "v": randomTable(r, 12)}
}

func TestRandomQueriesAgreeWithTheRowPath(t *testing.T) {
	const queriesPerSeed = 100
	compared := 0
	for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
		r := rand.New(rand.NewPCG(uint64(seed), 1))
		on, off := connect(t, randomSchema(r), 1+seed%4)
		for range queriesPerSeed {
			kind := oneOf(r, "ordered", "unordered")
			query := spell(r, kind, "", 0)
			want, err := off.ask(query)
			if err != nil {
				continue // batches may skip the row that failed
			}
			got, err := on.ask(query)
			if (len(want) == 0 || strings.Contains(query, "LIMIT")) && err != nil && strings.Contains(err.Error(), "1690") {
				continue // batches run past a LIMIT, and read the hashed side of a join whose other side is empty
			}
			if compared++; kind == "unordered" {
				slices.Sort(want)
				slices.Sort(got)
			}
			if err != nil || !slices.Equal(got, want) {
				t.Errorf("seed %d: %s\n%v: %s", seed, query, err, difference(got, want))
			}
		}
	}
	if compared < *seeds*queriesPerSeed*3/4 {
		t.Errorf("only %d queries ran on the row path", compared)
	}
}

func difference(got, want []string) string {
	same := 0
	for same < min(len(got), len(want)) && got[same] == want[same] {
		same++
	}
	return fmt.Sprintf("%d rows for %d, from row %d on %q for %q", len(got), len(want), same, got[same:min(same+3, len(got))], want[same:min(same+3, len(want))])
}

func TestJoinKeysThatDifferOnlyBeyond64Bits(t *testing.T) {
	on, _ := connect(t, schema{"t": randomTable(rand.New(rand.NewPCG(5, 2)), 6)}, 1)
	const keyed = "(SELECT id, id % 3 * 18446744073709551616 + id DIV 3 AS wide FROM t)"
	got := on.must("SELECT a.id, b.id FROM " + keyed + " a JOIN " + keyed + " b USING (wide) ORDER BY 1")
	if want := []string{"0|0", "1|1", "2|2", "3|3", "4|4", "5|5"}; !slices.Equal(got, want) {
		t.Error(difference(got, want))
	}
}

func TestFunctionsOfAConstantThatIsSortedBy(t *testing.T) {
	on, off := connect(t, schema{"t": randomTable(rand.New(rand.NewPCG(5, 2)), 300)}, 2)
	for _, column := range []string{"SOUNDEX(origin)", "MD5(CONCAT(origin, s))", "s REGEXP origin", "huge * 1.5 + one"} {
		query := "SELECT " + column + " FROM (SELECT *, 'a' AS origin, 1 AS one FROM t) x ORDER BY origin, one, id"
		if got, want := on.must(query), off.must(query); !slices.Equal(got, want) {
			t.Errorf("%s: %s", query, difference(got, want))
		}
	}
}

func TestRangeJoinsSortOneSide(t *testing.T) {
	on, off := connect(t, schema{"t": randomTable(rand.New(rand.NewPCG(6, 2)), 200), "u": randomTable(rand.New(rand.NewPCG(7, 2)), 60)}, 2)
	for _, condition := range []string{"a.id BETWEEN b.n AND b.n + 3", "b.price > a.k AND b.price < a.n", "a.ts < b.d + INTERVAL 1 DAY AND b.ts <= a.d", "a.s BETWEEN b.code AND b.s AND a.k <> b.k"} {
		for _, shape := range []string{
			"SELECT a.id, b.id FROM t a JOIN u b ON %s ORDER BY 1, 2",
			"SELECT a.id, b.id FROM t a LEFT JOIN u b ON %s ORDER BY 1, 2",
			"SELECT a.id, EXISTS (SELECT 1 FROM u b WHERE %s) FROM t a",
			"SELECT a.id, a.k IN (SELECT b.k FROM u b WHERE %s) FROM t a",
		} {
			query := fmt.Sprintf(shape, condition)
			if plan := strings.Join(on.must("EXPLAIN PLAN "+query), "\n"); !strings.Contains(plan, "sorting the") {
				t.Errorf("%s\n%s", query, plan)
			}
			if got, want := on.must(query), off.must(query); len(got) == 0 || !slices.Equal(got, want) {
				t.Errorf("%s: %s", query, difference(got, want))
			}
		}
	}
}

func TestOverflowFailsOnlyForRowsThatAreEvaluated(t *testing.T) {
	on, _ := connect(t, schema{"t": randomTable(rand.New(rand.NewPCG(1, 2)), 500)}, 2)
	for _, query := range []string{"SELECT huge + 5 FROM t", "SELECT SUM(huge * 2) FROM t", "SELECT id FROM t WHERE huge - 5 < 0", "SELECT -huge FROM t", "SELECT SUM(ABS(f) * 1e307) FROM t"} {
		if _, err := on.ask(query); err == nil || !strings.Contains(err.Error(), "1690") {
			t.Errorf("%s: got %v, want error 1690", query, err)
		}
	}
	for _, query := range []string{
		"SELECT SUM(huge), AVG(huge) FROM t",
		"SELECT huge * 2 FROM t WHERE huge BETWEEN 0 AND 9",
		"SELECT id FROM t WHERE huge BETWEEN 0 AND 9 AND huge * 2 > 3",
		"SELECT id FROM t WHERE huge NOT BETWEEN 0 AND 9 OR huge * 2 > 3",
		"SELECT CASE WHEN huge BETWEEN 0 AND 9 THEN huge * 2 ELSE 0 END FROM t",
		"SELECT COALESCE(id, huge * 2) FROM t",
		"SELECT IF(id < 0, (SELECT id FROM t), 1) FROM t",
	} {
		if len(on.must(query)) == 0 {
			t.Errorf("%s: no rows", query)
		}
	}
}

func TestSubqueriesFailOnlyForRowsThatAreAskedFor(t *testing.T) {
	on, off := connect(t, schema{"t": randomTable(rand.New(rand.NewPCG(1, 2)), 500)}, 2)
	for _, subquery := range []string{
		"(SELECT MAX(b.n) FROM t b WHERE b.id = a.id AND b.huge * 2 > 3)",
		"(SELECT SUM(b.huge * 2) + COUNT(*) FROM t b WHERE b.id = a.id)",
		"(SELECT b.huge * 2 FROM t b WHERE b.id = a.id)",
		"(SELECT b.n FROM t b WHERE b.id = a.id AND b.huge * 2 > 3 ORDER BY b.k LIMIT 1)",
		"EXISTS (SELECT 1 FROM t b WHERE b.id = a.id AND b.huge * 2 > 3)",
		"EXISTS (SELECT 1 FROM t b WHERE b.id = a.id AND b.n <= a.n AND b.huge * 2 > 3)",
		"a.k IN (SELECT b.k FROM t b WHERE b.id = a.id AND b.huge * 2 > 3)",
	} {
		all := "SELECT a.id, " + subquery + " FROM t a"
		if _, err := on.ask(all); err == nil || !strings.Contains(err.Error(), "1690") {
			t.Errorf("%s: got %v, want error 1690", all, err)
		}
		some := all + " WHERE a.huge BETWEEN 0 AND 9 ORDER BY a.id"
		if plan := strings.Join(on.must("EXPLAIN PLAN "+some), "\n"); !strings.Contains(plan, "join on") {
			t.Errorf("%s\n%s", some, plan)
		}
		if got, want := on.must(some), off.must(some); len(got) == 0 || !slices.Equal(got, want) {
			t.Errorf("%s: %s", some, difference(got, want))
		}
	}
}

func TestCommonQueriesRunWhollyOnBatches(t *testing.T) {
	on, off := connect(t, schema{"t": randomTable(rand.New(rand.NewPCG(2, 2)), 300), "u": randomTable(rand.New(rand.NewPCG(3, 2)), 50)}, 2)
	on.must("CREATE VIEW recent AS SELECT * FROM t WHERE d > '2025-01-01'")
	month := "STR_TO_DATE(CONCAT(DATE_FORMAT(source.ts, '%Y-%m'), '-01'), '%Y-%m-%d')"
	for _, query := range []string{
		"SELECT " + month + " AS ts, SUM(source.price) FROM (SELECT t.ts AS ts, t.price AS price FROM t) AS source GROUP BY " + month + " ORDER BY " + month,
		"SELECT STR_TO_DATE(CONCAT(YEARWEEK(ts), ' Sunday'), '%X%V %W'), MAKEDATE(YEAR(ts), 1) FROM t LIMIT 2000",
		"SELECT DATE(DATE_SUB(ts, INTERVAL DAYOFMONTH(ts) - 1 DAY)) AS m, SUM(price) AS `SUM(price)` FROM (SELECT * FROM t) AS virtual_table " +
			"WHERE ts >= STR_TO_DATE('2024-03-01 00:00:00.000000', '%Y-%m-%d %H:%i:%s.%f') GROUP BY 1 ORDER BY `SUM(price)` DESC LIMIT 10000",
		"SELECT MAKEDATE(YEAR(ts), 1) + INTERVAL QUARTER(ts) QUARTER - INTERVAL 1 QUARTER FROM t",
		"SELECT ADDDATE(DATE_FORMAT(ts, '%Y-01-01 00:00:00'), INTERVAL 0 SECOND), ADDDATE(FROM_DAYS(TO_DAYS(ts) - (DAYOFWEEK(ts) - 1)), INTERVAL 0 SECOND), SUM(price) FROM t GROUP BY 1, 2",
		"SELECT SUM(1) AS n FROM t HAVING COUNT(1) > 0",
		"SELECT UNIX_TIMESTAMP(ts) DIV 300 * 300 AS time, AVG(price) FROM t WHERE ts BETWEEN FROM_UNIXTIME(1700000000) AND FROM_UNIXTIME(1740873600) GROUP BY 1 ORDER BY 1",
		"SELECT code, COUNT(DISTINCT n), COUNT(DISTINCT s), AVG(f) FROM recent GROUP BY code",
		"SELECT t.id FROM t JOIN (SELECT k, SUM(price) AS total FROM t GROUP BY k ORDER BY total DESC LIMIT 3) top ON t.k = top.k ORDER BY t.id",
		"WITH a AS (SELECT k, s FROM t UNION ALL SELECT k, s FROM u) SELECT DISTINCT s FROM a WHERE k > 0 ORDER BY s",
		"SELECT id FROM t WHERE n NOT IN (SELECT id FROM u) AND EXISTS (SELECT 1 FROM u WHERE u.k = t.k AND u.id <> t.id) ORDER BY id",
		"SELECT id FROM t WHERE (code, ts) IN (SELECT code, MAX(ts) FROM t GROUP BY code) AND id > 0 ORDER BY id",
		"SELECT id, (SELECT COUNT(*) FROM u WHERE u.k = t.k) FROM t WHERE price < (SELECT AVG(price) FROM u WHERE u.code = t.code) ORDER BY id",
		"SELECT t.id, u.id FROM t LEFT JOIN u ON t.n = u.id WHERE t.price > (SELECT AVG(price) FROM t) ORDER BY 1, 2",
	} {
		plan := strings.Join(on.must("EXPLAIN PLAN "+query), "\n")
		if !strings.HasPrefix(plan, "Batches") || strings.Contains(plan, "Rows of") {
			t.Errorf("%s\n%s", query, plan)
		}
		if got, want := on.must(query), off.must(query); len(got) == 0 || !slices.Equal(got, want) {
			t.Errorf("%s: %s", query, difference(got, want))
		}
	}
}

func TestNoTableIsScannedForEachRow(t *testing.T) {
	r := rand.New(rand.NewPCG(4, 2))
	tables := schema{"t": randomTable(r, 100), "u": randomTable(r, 30)}
	on, off := connect(t, tables, 2)
	for _, query := range []string{
		"SELECT (SELECT SUM(u.n) FROM u WHERE u.id < t.id) FROM t",
		"SELECT t.id, x.m FROM t, LATERAL (SELECT MAX(u.n) AS m FROM u WHERE u.k < t.k) x",
		"SELECT t.id FROM t JOIN u ON t.id < u.id + RAND()",
		"WITH RECURSIVE c (x) AS (SELECT 0 UNION ALL SELECT u.id + 1 FROM c JOIN u ON u.id = c.x) SELECT * FROM c",
	} {
		for _, c := range []client{on, off} {
			tables["u"].scans.Store(0)
			if rows, scans := len(c.must(query)), tables["u"].scans.Load(); rows < 30 || scans > 2 {
				t.Errorf("%s: %d rows from %d scans", query, rows, scans)
			}
		}
	}
}
