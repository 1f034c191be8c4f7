package catalog

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"ccvfs/backends"
	"ccvfs/batch"
)

// many is more lines than any sample holds.
func many(line string) string { return strings.Repeat(line+"\n", 400_000/len(line+"\n")) }

func TestALateValueWidensTheColumn(t *testing.T) {
	for _, c := range []struct{ early, late, want string }{
		{"4", "2.75", "4.00|x 2.75|x"},
		{"12", "0012", "12|x 0012|x"},
		{"", "7", "∅|x 7|x"},
		{"2024-03-01", "2024-03-01 09:30", "2024-03-01 00:00:00|x 2024-03-01 09:30:00|x"},
		{"03/02/2024", "02/13/2024", "2024-03-02|x 2024-02-13|x"},
		{"13/02/2024", "02/13/2024", "13/02/2024|x 02/13/2024|x"},
		{"1.250", `"1.000,5"`, "1250.0|x 1000.5|x"},
		{"true", "maybe", "true|x maybe|x"},
	} {
		f := newFixture(t, map[string]string{"t.csv": "v,w\n" + many(c.early+",x") + c.late + ",x\n"})
		f.expect("data", "t", c.want)
		f.expect("data", "t", c.want)
	}
}

func TestAGlobWidensAcrossFiles(t *testing.T) {
	f := newFixture(t, map[string]string{
		"day=1/a.csv": "n,at\n" + many("5,03/02/2024") + "123456789012345678,03/02/2024\n",
		"day=2/b.csv": "AT,n,day\n31/01/2024,0.25,x\n",
		"day=2/c.csv": "",
	})
	f.expect("data", "**/*.csv", "5.00|2024-02-03|∅|1 123456789012345678.00|2024-02-03|∅|1 0.25|2024-01-31|x|2")
}

func TestManySmallFilesAreOpenedOnceAndKeepTheirOrder(t *testing.T) {
	files, want := map[string]string{}, []string{}
	for n := range 3 * manyFiles {
		files[fmt.Sprintf("%03d.csv", n)], want = fmt.Sprintf("n\n%d\n", n), append(want, fmt.Sprintf("%d.0", n))
	}
	files["large.csv"], files["last.csv"] = "n\n"+many("7"), "n\n0.5\n"
	f := newFixture(t, files)
	f.expect("data", "*.csv", strings.Join(want, " ")+" 7.0 0.5")
	if opens := int(f.opens.Load()); opens > len(files)+2 { // the large one is sampled, verified and scanned
		t.Errorf("%d files took %d opens", len(files), opens)
	}
	f.write("050.csv", "n\n"+strings.Repeat("1\n", 9)+"\xff\n")
	f.expect("data", "*.csv", "error: 050.csv")
}

func TestSkippedFilesAreNotOpened(t *testing.T) {
	f := newFixture(t, map[string]string{"k=1/t.csv": "n\n1\n", "k=2/t.csv": "\xff", "k=3/t.csv": "n\n3\n"})
	table, err := f.table("data", "*/t.csv")
	f.must(err)
	got, err := rows(t.Context(), table, func(scan *Scan) {
		scan.KeepFiles = func(files *batch.Batch) ([]int32, error) {
			return []int32{int32(slices.Index(files.Cols[0].Ints, 3))}, nil
		}
	})
	if err != nil || !slices.Equal(got, []string{"3|3"}) {
		t.Fatal(got, err)
	}
}

func TestTheFirstBadRowIsReportedWhateverItsFault(t *testing.T) {
	const declared = `defaultLineSchemaJson=[{"column":"id","typeName":"integer"},{"column":"s","typeName":"text"}]`
	files := map[string]string{"t.csv": "1,a\nx,b\n3,c,d\n4,e\n" + many("5,f") + "y,g\n"}
	newFixture(t, files, declared).expect("data", "t", `error: data/t.csv, line 2, column id: "x" does not fit integer`)
	newFixture(t, files, declared, "errorLimit=2").expect("data", "t", "error: errorLimit (2)")
	newFixture(t, files, declared, "errorLimit=0.001%").expect("data", "t", "error: 3 of 100005 rows are bad")
	f := newFixture(t, files, declared, "errorLimit=3")
	f.expect("data", "t", "1|a 4|e 5|f")
	f.expect("data", "t", "1|a 4|e 5|f")
}

func TestAFileThatChangesDuringAScan(t *testing.T) {
	content := "n\n" + many("1") + "2\n"
	for name, c := range map[string]struct {
		change func(path string) error
		want   error
	}{
		"cut":       {func(path string) error { return os.Truncate(path, 100) }, backends.ErrChanged},
		"removed":   {os.Remove, backends.ErrChanged},
		"rewritten": {func(path string) error { return os.WriteFile(path, []byte("n\n"+many("3")+many("4")), 0o644) }, backends.ErrChanged},
		"appended": {func(path string) error {
			file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
			if err == nil {
				_, err = file.WriteString("9\n")
			}
			return errors.Join(err, file.Close())
		}, nil},
	} {
		f := newFixture(t, map[string]string{"t.csv": content}, "blockSize=4096")
		table, err := f.table("data", "t")
		f.must(err)
		var once sync.Once
		got, err := rows(t.Context(), table, func(scan *Scan) {
			scan.Progress = func(int) { once.Do(func() { f.must(c.change(filepath.Join(f.dir, "t.csv"))) }) }
		})
		if !errors.Is(err, c.want) || err == nil && got[len(got)-1] != "2" {
			t.Errorf("%s: %d rows, error %v", name, len(got), err)
		}
	}
}

func TestTheCacheSparesTheFileButNeverOutlivesIt(t *testing.T) {
	f := newFixture(t, map[string]string{"t.csv": "n,s\n" + many("1,a")})
	f.expect("data", "t", "1|a")
	opens := f.opens.Load()
	f.expect("data", "t", "1|a")
	if f.opens.Load() != opens {
		t.Error("the file was opened again")
	}
	time.Sleep(20 * time.Millisecond) // a tick of the clock that stamps the change time
	f.write("t.csv", "n,s\n"+many("2,b"))
	f.expect("data", "t", "2|b")
	for digit := range 10 {
		f.must(os.WriteFile(filepath.Join(f.dir, "t.csv"), fmt.Appendf(nil, "n\n%d\n", digit), 0o644))
		f.expect("data", "t", fmt.Sprint(digit))
	}
}

func TestSimultaneousScansParseAFileOnce(t *testing.T) {
	f := newFixture(t, map[string]string{"t.csv": "n\n" + many("1")})
	table, err := f.table("data", "t")
	f.must(err)
	opens := f.opens.Load()
	var scans sync.WaitGroup
	for range 4 {
		scans.Go(func() {
			stream, err := table.Scan(t.Context(), visible(table))
			if err == nil {
				_, err = batch.Collect(t.Context(), stream)
			}
			if err != nil {
				t.Error(err)
			}
		})
	}
	scans.Wait()
	if got := f.opens.Load() - opens; got != 1 {
		t.Errorf("opened %d times", got)
	}
}

func TestCachedBlocksAreSkippedOnlyOutsideTheBounds(t *testing.T) {
	random, content := rand.New(rand.NewPCG(3, 4)), []byte("n,s\n")
	for n := range 100_000 {
		content = fmt.Appendf(content, "%d,%c\n", n, 'a'+random.IntN(3))
	}
	f := newFixture(t, map[string]string{"t.csv": string(content)}, "blockSize=4096")
	table, err := f.table("data", "t")
	f.must(err)
	all, err := rows(t.Context(), table, nil)
	f.must(err)
	for range 50 {
		low := random.Int64N(99_000)
		high := low + random.Int64N(1000)
		got, err := rows(t.Context(), table, func(scan *Scan) {
			scan.Bounds = []batch.Bound{{Low: &batch.Vector{Ints: []int64{low}}, High: &batch.Vector{Ints: []int64{high}}}}
		})
		f.must(err)
		if at := slices.Index(got, all[low]); at < 0 || len(got) > len(all)/10 || !slices.Equal(got[at:][:high-low+1], all[low:high+1]) {
			t.Fatalf("%d to %d: got %d rows", low, high, len(got))
		}
	}
}

func TestAPeekGivesOnlyCachedRowsNearOneEnd(t *testing.T) {
	content := []byte("n\n")
	for n := range 200_000 {
		content = fmt.Appendf(content, "%d\n", n)
	}
	f := newFixture(t, map[string]string{"t.csv": string(content)}, "blockSize=4096")
	table, err := f.table("data", "t")
	f.must(err)
	peek := func(high bool) []string {
		got, err := rows(t.Context(), table, func(scan *Scan) { scan.Peek = &batch.End{High: high} })
		f.must(err)
		return got
	}
	if got := peek(true); len(got) > 0 {
		t.Errorf("%d rows were read from the file", len(got))
	}
	_, err = rows(t.Context(), table, nil)
	f.must(err)
	if low, high := peek(false), peek(true); !slices.Contains(low, "0") || !slices.Contains(high, "199999") || len(low)+len(high) > 30_000 {
		t.Errorf("peeked at %d low and %d high rows", len(low), len(high))
	}
}
