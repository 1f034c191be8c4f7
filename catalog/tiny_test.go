package catalog

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"ccvfs/batch"
)

// A few files among hundreds differ in a way that may change how all the others are read.
func TestTinyFilesReadTheSameWhetherOrNotAllAreSampledFirst(t *testing.T) {
	kinds := [][]string{
		{"7", "-12", "", "2.5", "007", "123456789012345678901"},
		{`"1,234"`, `"1,5"`, "1.234", `"1,234.5"`, "1e3"},
		{"03/02/2024", "31/01/2024", "01/31/2024", "2024-03-01 09:30", "NULL"},
		{"", "true", "x", "1\n2,3", "1\n\xff"},
	}
	random := rand.New(rand.NewPCG(5, 6))
	f := newFixture(t, map[string]string{"t.txt": ""})
	name := func(n int) string { return fmt.Sprintf("%03d.csv", n) }
	for _, values := range kinds {
		for n := range veryManyFiles {
			f.write(name(n), fmt.Sprintf("id,v\n%d,%s\n", n, values[0]))
		}
		for round := range 12 {
			header := []string{"id,v", "id,v", "id,v", "ID,V", "id,w"}[random.IntN(5)]
			f.write(name([]int{1, 100, 200}[random.IntN(3)]), fmt.Sprintf("%s\n%d,%s\n", header, 1000+round, values[random.IntN(len(values))]))
			hasty, err := f.table("data", "*.csv")
			f.must(err)
			careful, err := f.table("data", "*.csv")
			f.must(err)
			_ = careful.Analyze(t.Context()) // the scan fails in the same way
			want, wantErr := rows(t.Context(), careful, nil)
			got, err := rows(t.Context(), hasty, nil)
			if (err == nil) != (wantErr == nil) || err == nil && (!slices.Equal(got, want) || !reflect.DeepEqual(hasty.Columns(), careful.Columns())) {
				t.Fatalf("got %v, %v, want %v, %v", got, err, want, wantErr)
			}
		}
	}
}

func TestALargeFileAmongTinyOnesDoesNotDecideTheOrderOfColumns(t *testing.T) {
	files := map[string]string{}
	for n := range veryManyFiles {
		files[fmt.Sprintf("%03d.csv", n)] = "id\n1\n"
	}
	files["100.csv"] = "id,x,y\n1,2,3\n"
	files["200.csv"] = "id,y,x\n" + strings.Repeat("1,3,2\n", 20_000)
	newFixture(t, files).expect("data", "*.csv", "1|∅|∅ 1|2|3 1|∅|∅ 1|2|3 1|∅|∅")
}

func TestTinyFilesAreReadOnceAndNotKept(t *testing.T) {
	files := map[string]string{}
	for n := range veryManyFiles {
		files[fmt.Sprintf("%03d.jsonl", n)] = fmt.Sprintf(`{"n":%d}`, n)
	}
	files["002.jsonl"] = `{"n":0.5}`
	f := newFixture(t, files)
	table, err := f.table("data", "*.jsonl")
	f.must(err)
	got, err := rows(t.Context(), table, nil)
	f.must(err)
	stale, err := table.Verify(t.Context(), visible(table))
	if err != nil || stale || len(got) != len(files) || int(f.opens.Load()) != len(files) || len(piecesOf(table.members)) != manyFiles {
		t.Errorf("%d rows from %d opens and %d samples; then Verify gives %v, %v", len(got), f.opens.Load(), len(piecesOf(table.members)), stale, err)
	}
}

func TestAScanOfTinyFilesThatIsVerifiedMidwayIsStale(t *testing.T) {
	files := map[string]string{}
	for n := range veryManyFiles {
		files[fmt.Sprintf("%03d.csv", n)] = "id,day\n1,03/02/2024\n2,13/02/2024\n"
	}
	files["last.csv"] = "id,day\n1,02/13/2024\n" // of the same type, yet no schema of the others admits it
	f := newFixture(t, files)
	table, err := f.table("data", "*.csv")
	f.must(err)
	stream, err := table.Scan(t.Context(), visible(table))
	f.must(err)
	defer stream.Close()
	if stale, err := table.Verify(t.Context(), visible(table)); !stale || err != nil {
		t.Fatal(stale, err)
	}
	stream, err = table.Scan(t.Context(), visible(table))
	f.must(err)
	_, err = batch.Collect(t.Context(), stream)
	f.must(err)
}
