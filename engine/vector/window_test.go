package vector_test

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math/big"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"ccvfs/batch"
	"ccvfs/engine/exact/series"
	"ccvfs/engine/vector/compute"
	"ccvfs/engine/vector/group"
	"ccvfs/engine/vector/rel"
	"ccvfs/engine/vector/spill"
	"ccvfs/engine/vector/window"
)

func byKey(records []record) map[int64][]record {
	members := map[int64][]record{}
	for _, r := range records {
		members[r.key] = append(members[r.key], r)
	}
	return members
}

func rowsBetween(start, end int) series.Frame {
	return series.Frame{Start: series.Edge{Unit: series.ByRows, Distance: start}, End: series.Edge{Unit: series.ByRows, Distance: end}}
}

func TestWindowsKeepTheOrderOfRowsAtAnyMemoryLimit(t *testing.T) {
	for _, keys := range []int64{1, 3, 200, 20_000} {
		records, s := source(6, 20_000, keys, 1)
		want := make([]string, len(records))
		for _, rows := range byKey(records) {
			slices.SortStableFunc(rows, func(a, b record) int { return cmp.Compare(b.amount, a.amount) })
			rank := 0
			for i, r := range rows {
				if i == 0 || r.amount != rows[i-1].amount {
					rank = i + 1
				}
				least := slices.MinFunc(rows[max(i-3, 0):min(i+3, len(rows))], func(a, b record) int { return cmp.Compare(a.id, b.id) })
				want[r.id] = fmt.Sprintf("%s %d %d %d ", r.name, rank, least.id, r.id+1)
			}
		}
		id, over := s.Columns[0], rel.Over{Partition: s.Columns[1:2], Order: []rel.SortKey{{Expr: s.Columns[2], Descending: true}}}
		rank := rel.NewWindowCall("rank", window.Ordinal(series.Ordinal("rank", 0)), nil, over)
		least := rel.NewWindowCall("min", window.Extreme(bigint, rowsBetween(-3, 2), -1), []*compute.Expr{id, id}, over)
		number := rel.NewWindowCall("row_number", window.Ordinal(series.Ordinal("row_number", 0)), nil, rel.Over{})
		check(t, rel.Window(s, rank, least, number), []*compute.Expr{s.Columns[3], rank.Result, least.Result, number.Result}, want)
	}
}

func TestAggregatesOfPartitionsAgreeWhetherSortedOrJoined(t *testing.T) {
	records, s := source(7, 20_000, 900, 1)
	members := byKey(records)
	var want []string
	for _, r := range records {
		want = append(want, fmt.Sprintf("%d %d ", r.id, len(members[r.key])))
	}
	size := rel.NewWindowCall("count", window.Size(series.Frame{}), nil, rel.Over{Partition: s.Columns[1:2]})
	size.Aggregate = &rel.Aggregate{Func: group.Count, Type: bigint}
	for _, s.Rows = range []float64{1, 1e18} {
		check(t, rel.Window(s, size), []*compute.Expr{s.Columns[0], size.Result}, want)
	}
}

func concatenated(s *rel.Source, keys []*compute.Expr, arg *compute.Expr, distinct bool) (rel.Node, []*compute.Expr) {
	whole := &rel.Whole{Total: window.Concat(batch.Type{}, ",", distinct), Order: []rel.SortKey{{Expr: arg}}}
	node, _, results := rel.Group(s, keys, []rel.Aggregate{{Whole: whole, Args: []*compute.Expr{arg}}, {Func: group.Sum, Args: s.Columns[2:3], Type: total}})
	return node, results
}

func TestGroupsAreConcatenatedAtAnyMemoryLimit(t *testing.T) {
	records, s := source(8, 20_000, 700, 1)
	members := byKey(records)
	var want []string
	for _, r := range records {
		if all := members[r.key]; all[0] == r {
			names, sum := map[string]bool{}, new(big.Int)
			for _, member := range all {
				names[member.name] = true
				sum.Add(sum, big.NewInt(member.amount))
			}
			want = append(want, fmt.Sprintf("%s %d ", strings.Join(slices.Sorted(maps.Keys(names)), ","), sum))
		}
	}
	node, results := concatenated(s, s.Columns[1:2], s.Columns[3], true)
	check(t, node, results, want)
}

func TestOnlyWhatFunctionsHoldMustFitInMemory(t *testing.T) {
	const limit = 600 << 10
	_, s := source(9, 40_000, 3, 1)
	lag := rel.NewWindowCall("lag", window.Nth(batch.Type{}, rowsBetween(-1, -1), 1), s.Columns[3:], rel.Over{})
	if _, err := read(t, rel.Window(s, lag), []*compute.Expr{lag.Result}, limit, 2); !errors.Is(err, spill.ErrMemory) {
		t.Errorf("LAG beyond the limit gave %v", err)
	}
	node, results := concatenated(s, nil, s.Columns[3], false)
	if _, err := read(t, node, results[:1], limit, 2); !errors.Is(err, spill.ErrMemory) {
		t.Errorf("GROUP_CONCAT beyond the limit gave %v", err)
	}
	node, results = concatenated(s, nil, s.Columns[1], true)
	if got, err := read(t, node, results[:1], limit, 2); err != nil || !slices.Equal(got, []string{"0,1,2 "}) {
		t.Errorf("GROUP_CONCAT of few distinct values gave %v, %v", got, err)
	}
}

func TestAnalyticalQueriesRunWhollyOnBatches(t *testing.T) {
	on, off := connect(t, schema{"t": randomTable(rand.New(rand.NewPCG(6, 2)), 300), "u": randomTable(rand.New(rand.NewPCG(7, 2)), 50)}, 2)
	for _, query := range []string{
		"SELECT * FROM (SELECT t.*, ROW_NUMBER() OVER (PARTITION BY k ORDER BY ts DESC) AS latest FROM t) r WHERE latest = 1",
		"SELECT price / SUM(price) OVER (PARTITION BY code), AVG(n) OVER (), price - LAG(price, 1, 0) OVER w, NTILE(4) OVER w FROM t WINDOW w AS (ORDER BY d)",
		"SELECT d, SUM(SUM(price)) OVER (ORDER BY d RANGE INTERVAL 6 DAY PRECEDING), STDDEV(COUNT(*)) OVER (ORDER BY d ROWS 6 PRECEDING) FROM t GROUP BY d",
		"SELECT k, ROUND(STD(price), 3), BIT_XOR(n), ANY_VALUE(s), GROUP_CONCAT(DISTINCT code), COUNT(DISTINCT n), JSON_OBJECTAGG(id, d) FROM t GROUP BY k",
		"SELECT n FROM t EXCEPT SELECT id FROM u",
		"SELECT k, code FROM t INTERSECT ALL SELECT k, code FROM u",
	} {
		if plan := strings.Join(on.must("EXPLAIN PLAN "+query), "\n"); !strings.HasPrefix(plan, "Batches") || strings.Contains(plan, "Rows of") {
			t.Errorf("%s\n%s", query, plan)
		}
		if got, want := on.must(query), off.must(query); len(got) == 0 || !slices.Equal(got, want) {
			t.Errorf("%s: %s", query, difference(got, want))
		}
	}
	const ranked = "EXPLAIN PLAN SELECT x FROM (SELECT k, RANK() OVER (PARTITION BY k ORDER BY n) AS x, LAG(s) OVER () AS y FROM t) r WHERE k = 1"
	if plan := strings.Join(on.must(ranked), "\n"); strings.Count(plan, "Window") != 1 || strings.Index(plan, "Filter") < strings.Index(plan, "Window") {
		t.Errorf("the unused window should go, and the filter be below the other:\n%s", plan)
	}
}

func TestVariancesDoNotDependOnTheWorkers(t *testing.T) {
	tables := schema{"t": randomTable(rand.New(rand.NewPCG(8, 2)), 20_000)}
	const query = "SELECT k, VAR_SAMP(price + 1e9), STDDEV(n), VARIANCE(k / 3) FROM t GROUP BY k"
	alone, _ := connect(t, tables, 1)
	want := alone.must(query)
	for workers := 2; workers < 6; workers++ {
		if on, _ := connect(t, tables, workers); !slices.Equal(on.must(query), want) {
			t.Errorf("%d workers: %s", workers, difference(on.must(query), want))
		}
	}
	if !strings.HasSuffix(want[0], "|0") && !strings.HasSuffix(want[1], "|0") {
		t.Errorf("equal values vary: %q", want)
	}
}

func TestEdgeCasesOfWindows(t *testing.T) {
	on, off := connect(t, schema{"t": randomTable(rand.New(rand.NewPCG(9, 2)), 3)}, 2)
	const lastDays = "DATE '9999-12-29' + INTERVAL id DAY"
	for _, c := range []client{on, off} {
		for query, want := range map[string][]string{
			"SELECT COUNT(*) OVER (ORDER BY " + lastDays + " RANGE BETWEEN CURRENT ROW AND INTERVAL 2 DAY FOLLOWING) FROM t":         {"3", "2", "1"},
			"SELECT COUNT(*) OVER (ORDER BY " + lastDays + " RANGE BETWEEN INTERVAL 2 DAY FOLLOWING AND UNBOUNDED FOLLOWING) FROM t": {"1", "0", "0"},
			"SELECT SUM(9223372036854775807 - id) OVER (ORDER BY id) FROM t":                                                         {"9223372036854775807", "18446744073709551613", "27670116110564327418"},
			"SELECT ANY_VALUE(NULLIF(id, 0)), BIT_AND(NULL), BIT_OR(-1), STDDEV_SAMP(IF(id, NULL, 1)) FROM t":                        {"NULL|18446744073709551615|18446744073709551615|NULL"},
		} {
			if got := c.must(query); !slices.Equal(got, want) {
				t.Errorf("%s: %s", query, difference(got, want))
			}
		}
		for query, code := range map[string]string{
			"SELECT LAG(id, id) OVER () FROM t":         "1210",
			"SELECT NTILE(0) OVER () FROM t":            "1210",
			"SELECT SUM(id * 8e307) OVER () FROM t":     "1690",
			"SELECT VAR_POP(id * 1e300) OVER () FROM t": "1690",
			"SELECT VAR_POP(id * 1e300) FROM t":         "1690",
		} {
			if _, err := c.ask(query); err == nil || !strings.Contains(err.Error(), code) {
				t.Errorf("%s: got %v, want error %s", query, err, code)
			}
		}
	}
}
