package vector_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"ccvfs/accounts"
	"ccvfs/catalog"
	"ccvfs/engine"
	"ccvfs/settings"
)

// writeLog writes a table like the others, whose ids and times mostly rise, so that whole blocks can be skipped.
func writeLog(t *testing.T, path string, r *rand.Rand, rows int) {
	text := []byte("id,k,n,huge,price,wide,f,flag,s,code,d,ts\n")
	for id := range rows {
		moment := time.Date(2024, 2, 20, 0, 7*id+r.IntN(9000), r.IntN(2), 0, time.UTC)
		cells := strings.Split(fmt.Sprintf("%d,%d,%d,%d,%d.%02d,%d%s.5,%de-3,%t,%s,%s,%s,%s",
			id, r.IntN(7)-2, r.IntN(id+1)-500, r.Int64()>>r.IntN(64), r.IntN(900)-100, r.IntN(100), id+1, strings.Repeat("0", 20*(r.IntN(20_000)/19_999)),
			r.IntN(1e6), r.IntN(2) == 0, oneOf(r, words[1:13]...)+strings.Repeat(fmt.Sprint(r.IntN(9000)), id/20_000%2), oneOf(r, words[1:5]...),
			moment.Format(time.DateOnly), moment.Format(time.DateTime)), ",")
		if id/9000%3 == 1 && r.IntN(50) == 0 {
			cells[1+r.IntN(len(cells)-1)] = ""
		}
		text = append(append(text, strings.Join(cells, ",")...), '\n')
	}
	if err := os.WriteFile(path, text, 0o644); err != nil {
		t.Fatal(err)
	}
}

func connectToFiles(t *testing.T, dir string, cacheBytes int64) client {
	files, err := catalog.New(catalog.Config{Sources: []catalog.SourceConfig{{Name: "files", Location: dir, Settings: settings.Default()}}, CacheBytes: cacheBytes})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = files.Close() })
	e, err := engine.New(engine.Config{Catalog: files})
	if err != nil {
		t.Fatal(err)
	}
	c := client{t, e.NewSession(accounts.Owner()), 3}
	t.Cleanup(c.session.Close)
	c.must("USE files")
	return c
}

func TestCachedColumnsGiveTheAnswersOfTheirFile(t *testing.T) {
	r, dir := rand.New(rand.NewPCG(uint64(*firstSeed), 9)), t.TempDir()
	writeLog(t, filepath.Join(dir, "t.csv"), r, 100_000)
	writeLog(t, filepath.Join(dir, "u.csv"), r, 60)
	time.Sleep(100 * time.Millisecond) // a file this new is not cached
	cached, cold := connectToFiles(t, dir, 1<<30), connectToFiles(t, dir, 0)
	queries := []string{
		"SELECT SUM(f), STDDEV(f), SUM(DISTINCT f) FROM t",
		"SELECT k, SUM(f), AVG(f) FROM t WHERE id > 41000 GROUP BY k",
		"SELECT s, COUNT(*), COUNT(DISTINCT n), MIN(ts) FROM t GROUP BY s ORDER BY 2 DESC LIMIT 50",
		"SELECT t.id, u.s FROM t JOIN u ON t.id = u.n + 30000 JOIN u v ON v.id = u.k ORDER BY 1, 2",
		"SELECT t.id, t.s FROM t WHERE n IN (SELECT n FROM u WHERE k > 0)",
		"SELECT (SELECT id FROM t WHERE t.k = u.k ORDER BY ts DESC LIMIT 1 OFFSET 1) FROM u WHERE id < 6",
	}
	for _, key := range []string{"id", "k", "n", "wide", "d", "ts"} {
		for _, direction := range []string{"", "DESC"} {
			queries = append(queries, fmt.Sprintf("SELECT id, s FROM t a %s ORDER BY %s %s %s", oneOf(r, "", "WHERE s LIKE '%b%'", "WHERE id < 50000"), key, direction, oneOf(r, grammar["limit"][1:]...)))
		}
	}
	for range 2 * *seeds {
		queries = append(queries, "SELECT "+spell(r, "aggregate", "a", 1)+" FROM t a WHERE "+spell(r, "test", "a", 1))
	}
	cached.must("SELECT COUNT(id), COUNT(s) FROM t") // so that the other columns are added to some that are there
	for i, query := range queries {
		want, err := cold.ask(query)
		if err != nil && i < len(queries)-2**seeds {
			t.Fatalf("%s: %v", query, err)
		}
		for run := 0; err == nil && run < 2; run++ {
			if got := cached.must(query); !slices.Equal(got, want) {
				t.Errorf("%s: run %d: %s", query, run, difference(got, want))
			}
		}
	}
}
