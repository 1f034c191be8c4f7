package vector_test

import (
	"cmp"
	"errors"
	"fmt"
	"math/big"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"ccvfs/batch"
	"ccvfs/engine/vector/compute"
	"ccvfs/engine/vector/group"
	"ccvfs/engine/vector/rel"
	"ccvfs/engine/vector/spill"
)

// These tests run the operators on more rows than the row path could check, and
// on less memory than an engine would accept, against plain Go.

type record struct {
	id, key, amount int64
	name            string
}

var (
	bigint = batch.Type{Kind: batch.BigInt}
	total  = batch.Type{Kind: batch.Decimal, Size: 41}
)

// source returns random records, and a node with their id, key, amount and name. Keys are step apart.
func source(seed uint64, rows int, keys, step int64) ([]record, *rel.Source) {
	r := rand.New(rand.NewPCG(seed, 3))
	records := make([]record, rows)
	for i := range records {
		key := r.Int64N(keys)
		records[i] = record{int64(i), key * step, r.Int64() >> r.IntN(64), fmt.Sprint(strings.Repeat("same start ", int(key%3*key%13)), r.Int64N(keys))}
	}
	s := &rel.Source{Rows: float64(rows), Columns: []*compute.Expr{
		compute.NewColumn("id", bigint), compute.NewColumn("key", bigint), compute.NewColumn("amount", bigint), compute.NewColumn("name", batch.Type{}),
	}}
	s.Read = func(reading rel.Reading) *rel.Step {
		var batches []*batch.Batch
		for chunk := range slices.Chunk(records, 120) {
			all := batch.New([]batch.Column{{Type: bigint}, {Type: bigint}, {Type: bigint}, {}}).Cols
			for _, record := range chunk {
				all[0].AppendInt(record.id)
				all[1].AppendInt(record.key)
				all[2].AppendInt(record.amount)
				all[3].AppendString(record.name)
			}
			b := &batch.Batch{Rows: len(chunk)}
			for _, place := range reading.Places {
				b.Cols = append(b.Cols, all[place])
			}
			batches = append(batches, b)
		}
		return &rel.Step{Open: func() batch.Stream { return batch.Of(batches...) }}
	}
	return records, s
}

func read(t *testing.T, node rel.Node, outputs []*compute.Expr, limit int64, workers int) (rows []string, err error) {
	budget := spill.NewBudget(limit)
	err = batch.InOrder(batch.WithWorkers(t.Context(), workers), rel.Plan(node, outputs, budget).Open(), func(b *batch.Batch) error {
		for row := range b.Rows {
			var line []byte
			for _, v := range b.Cols {
				if !v.Nulls.Has(row) {
					line = v.AppendText(line, row)
				}
				line = append(line, ' ')
			}
			rows = append(rows, string(line))
		}
		return nil
	})
	if budget.Used() != 0 {
		t.Errorf("%d bytes of the budget were not given back", budget.Used())
	}
	return rows, err
}

// check reads a node without a limit, and with limits that make it spill once and repeatedly.
func check(t *testing.T, node rel.Node, outputs []*compute.Expr, want []string) {
	t.Helper()
	dir := t.TempDir()
	t.Setenv("TMPDIR", dir)
	for workers, limit := range []int64{0, 0, 3 << 20, 600 << 10} {
		if got, err := read(t, node, outputs, limit, workers+1); err != nil || !slices.Equal(got, want) {
			t.Errorf("limit %d: %v: %s", limit, err, difference(got, want))
		}
	}
	if left, _ := os.ReadDir(dir); len(left) > 0 {
		t.Errorf("%s was left behind", left[0].Name())
	}
}

func TestSortsAreStableAtAnyMemoryLimit(t *testing.T) {
	records, s := source(1, 35_000, 300, 1)
	id, key, name := s.Columns[0], s.Columns[1], s.Columns[3]
	slices.SortStableFunc(records, func(a, b record) int { return cmp.Or(cmp.Compare(b.name, a.name), cmp.Compare(a.key, b.key)) })
	var want []string
	for _, r := range records {
		want = append(want, fmt.Sprintf("%d %s ", r.id, r.name))
	}
	sorted := rel.Sort(s, []rel.SortKey{{Expr: name, Descending: true}, {Expr: key}})
	check(t, sorted, []*compute.Expr{id, name}, want)
	check(t, rel.Limit(sorted, 5, 10), []*compute.Expr{id, name}, want[5:15])
	check(t, rel.Limit(sorted, 9000, 100), []*compute.Expr{id, name}, want[9000:9100])
	// Each batch becomes a run, and they are too many for one merge.
	if got, err := read(t, sorted, []*compute.Expr{id, name}, 60<<10, 2); err != nil || !slices.Equal(got, want) {
		t.Errorf("%v: %s", err, difference(got, want))
	}
}

func TestGroupsComeInOrderOfFirstAppearanceAtAnyMemoryLimit(t *testing.T) {
	for _, step := range []int64{1, 1 << 40} {
		records, s := source(2, 40_000, 30_000, step)
		members := map[int64][]record{}
		for _, r := range records {
			members[r.key] = append(members[r.key], r)
		}
		var want []string
		for _, r := range records {
			if all := members[r.key]; all[0] == r {
				sum, last := new(big.Int), ""
				for _, member := range all {
					sum, last = sum.Add(sum, big.NewInt(member.amount)), max(last, member.name)
				}
				want = append(want, fmt.Sprintf("%d %d %d %s %s ", r.key, len(all), sum, last, r.name))
			}
		}
		node, keys, results := rel.Group(s, s.Columns[1:2], []rel.Aggregate{
			{Func: group.Count, Type: bigint}, {Func: group.Sum, Args: s.Columns[2:3], Type: total},
			{Func: group.Max, Args: s.Columns[3:]}, {Func: group.First, Args: s.Columns[3:]},
		})
		check(t, node, append(keys, results...), want)
	}
}

func TestJoinsAgreeWhicheverSideIsHashed(t *testing.T) {
	left, l := source(3, 9000, 8000, 1)
	right, r := source(4, 12_000, 12_000, 1)
	byKey := map[int64][]record{}
	for _, record := range right {
		byKey[record.key] = append(byKey[record.key], record)
	}
	var padded, marked []string
	for _, a := range left {
		matches := slices.DeleteFunc(slices.Clone(byKey[a.key]), func(b record) bool { return a.amount >= b.amount })
		for _, b := range matches {
			padded = append(padded, fmt.Sprintf("%d %s ", a.id, b.name))
		}
		if len(matches) == 0 {
			padded = append(padded, fmt.Sprintf("%d  ", a.id))
		}
		marked = append(marked, fmt.Sprintf("%d %d ", a.id, min(len(matches), 1)))
	}
	slices.Sort(padded)
	on := []*compute.Expr{compute.Test(compute.Equal, l.Columns[1], r.Columns[1]), compute.Test(compute.Less, l.Columns[2], r.Columns[2])}
	for _, r.Rows = range []float64{1, 1e9} {
		got, err := read(t, rel.LeftJoin(l, r, on), []*compute.Expr{l.Columns[0], r.Columns[3]}, 0, 3)
		if slices.Sort(got); err != nil || !slices.Equal(got, padded) {
			t.Errorf("left join: %v: %s", err, difference(got, padded))
		}
		node, mark := rel.Mark(l, r, on, nil)
		if got, err = read(t, node, []*compute.Expr{l.Columns[0], mark}, 0, 3); err != nil || !slices.Equal(got, marked) {
			t.Errorf("mark join: %v: %s", err, difference(got, marked))
		}
	}
	if _, err := read(t, rel.LeftJoin(l, r, on), r.Columns, 100<<10, 2); !errors.Is(err, spill.ErrMemory) {
		t.Errorf("a join beyond the limit gave %v", err)
	}
}

func TestSmallTablesAreJoinedThroughTheLargeOneThatLinksThem(t *testing.T) {
	orders, o := source(9, 9000, 2000, 1)
	customers, c := source(10, 2000, 3, 1)
	suppliers, s := source(11, 2000, 3, 1)
	want := 0
	for _, order := range orders {
		if order.id < 2000 && customers[order.key].key == suppliers[order.id].key {
			want++
		}
	}
	joined := rel.Filter(rel.Product(rel.Product(o, c), s), compute.Test(compute.Equal, c.Columns[1], s.Columns[1]),
		compute.Test(compute.Equal, o.Columns[1], c.Columns[0]), compute.Test(compute.Equal, o.Columns[0], s.Columns[0]))
	if got, err := read(t, joined, o.Columns[:1], 2<<20, 2); err != nil || len(got) != want {
		t.Errorf("%v: %d rows, want %d", err, len(got), want)
	}
}

func TestSpillingNamesTheFolderItCannotUse(t *testing.T) {
	t.Setenv("TMPDIR", filepath.Join(t.TempDir(), "missing"))
	_, s := source(5, 20_000, 100, 1)
	if _, err := read(t, rel.Sort(s, []rel.SortKey{{Expr: s.Columns[3]}}), s.Columns, 400<<10, 2); err == nil || !strings.Contains(err.Error(), "TMPDIR") {
		t.Errorf("got %v", err)
	}
}

func TestLargeHashedSidesPairEveryRow(t *testing.T) {
	left, l := source(6, 3000, 50_000, 1<<33)
	right, r := source(7, 70_000, 50_000, 1<<33)
	l.Rows = 1e9
	for _, key := range []int{1, 3} {
		keyOf := func(r record) string { return []string{1: fmt.Sprint(r.key), 3: r.name}[key] }
		byKey := map[string][]record{}
		for _, b := range right {
			byKey[keyOf(b)] = append(byKey[keyOf(b)], b)
		}
		var want []string
		for _, a := range left {
			for _, b := range byKey[keyOf(a)] {
				want = append(want, fmt.Sprintf("%d %d ", a.id, b.id))
			}
		}
		joined := rel.Filter(rel.Product(l, r), compute.Test(compute.Equal, l.Columns[key], r.Columns[key]))
		if got, err := read(t, joined, []*compute.Expr{l.Columns[0], r.Columns[0]}, 0, 3); err != nil || len(want) == 0 || !slices.Equal(got, want) {
			t.Errorf("on column %d: %v: %s", key, err, difference(got, want))
		}
	}
}

func TestDistinctAggregatesAtAnyMemoryLimit(t *testing.T) {
	records, s := source(8, 40_000, 3000, 7)
	names, rows := map[int64]map[string]bool{}, map[int64]int{}
	for _, r := range records {
		if rows[r.key]++; names[r.key] == nil {
			names[r.key] = map[string]bool{}
		}
		names[r.key][r.name] = true
	}
	var want []string
	for _, r := range records {
		if rows[r.key] > 0 {
			want = append(want, fmt.Sprintf("%d %d %d %d %d ", r.key, len(names[r.key]), rows[r.key], r.id, rows[r.key]))
			rows[r.key] = 0
		}
	}
	node, keys, results := rel.Group(s, s.Columns[1:2], []rel.Aggregate{
		{Func: group.Count, Args: s.Columns[3:], Distinct: true, Type: bigint}, {Func: group.Count, Type: bigint},
		{Func: group.First, Args: s.Columns[:1], Type: bigint}, {Func: group.Count, Args: s.Columns[:2], Distinct: true, Type: bigint},
	})
	check(t, node, append(keys, results...), want)
}
