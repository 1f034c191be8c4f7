package delimited

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"ccvfs/batch"
	"ccvfs/tables"
	"ccvfs/tables/tablestest"
)

// read lists every row and fault of a file, with its line and its text.
func read(ctx context.Context, in tables.Input, d Dialect, k kernel) ([]string, error) {
	opened, err := Open(in, d.Quote, func(*Head) Dialect { return d })
	if err != nil {
		return nil, err
	}
	l, ok := opened.(*layout)
	if !ok {
		l = opened.(guessedWidth).layout
	}
	l.kernel = min(l.kernel, k)
	stream, err := l.Scan(ctx, in, tables.AllFields(l.width), nil)
	if err != nil {
		return nil, err
	}
	var rows, faults []string
	err = batch.InOrder(ctx, stream, func(b *batch.Batch) error {
		for row := range b.Rows {
			text := fmt.Append(nil, b.Origin.Line(row), string(b.Origin.Record(row)))
			for _, col := range b.Cols {
				if text = append(append(text, '|'), col.Bytes(row)...); col.Nulls.Has(row) {
					text = append(text, "NULL"...)
				}
			}
			rows = append(rows, string(text))
		}
		for _, fault := range b.Origin.Unread() {
			faults = append(faults, fmt.Sprint(fault.Line, fault.Record))
		}
		return nil
	})
	return append(rows, faults...), err
}

func checkSame(t rapid.TB, text string, d Dialect, options []string, blockSize, workers int) {
	ctx := context.Background()
	want, wantErr := read(ctx, tablestest.Input("t", []byte(text), append(options, "blockSize=64MiB")...), d, noKernel)
	for _, k := range kernels() {
		in := tablestest.Input("t", []byte(text), append(options, fmt.Sprint("blockSize=", blockSize))...)
		got, err := read(batch.WithWorkers(ctx, workers), in, d, k)
		if fmt.Sprint(err) != fmt.Sprint(wantErr) || err == nil && !slices.Equal(got, want) {
			same := 0
			for same < min(len(got), len(want)) && got[same] == want[same] {
				same++
			}
			t.Fatalf("kernel %d: got %q, %v; want %q, %v", k, got[same:min(same+3, len(got))], err, want[same:min(same+3, len(want))], wantErr)
		}
	}
}

var dialects = []Dialect{
	{Sep: ",", Quote: '"'}, {Sep: ",", Quote: '"', Spaced: true}, {Sep: ",", Quote: '"', Escape: '\\'},
	{Sep: ","}, {Sep: ",,", Quote: '"'}, {Verbatim: true}, {Sep: ",;,", Quote: '"'}, {Sep: "，", Quote: '"', Spaced: true},
}

var optionSets = [][]string{
	nil, {"header=false"}, {"skipFooter=2"}, {"padShortRows=true"}, {"trim=true"}, {"keepEmpty=true"},
	{`lineSep=\r\n`}, {`lineSep=\r`, `lineSep=\r\n`, `lineSep=\n`},
}

func TestSameRowsForAnyBlockSizeWorkersAndKernel(t *testing.T) {
	regular := []string{"", "1", "word", "仓库", " x", `\N`, `""`, `"a,b"`, `"a ""b"""`, "\"1,x\n2,y\n\"", "\"\r\n\"", strings.Repeat("long ", 30)}
	odd := []string{`5" nail`, `"open`, `"a"b`, `"a" `, ` "a,b"`, "\"a\"\r", `"a\"b"`, "\n", "\r", ",", `\`}
	strays := []string{`5" nail`, `a "b" c`, `"a,，" b`, `"a "b" c"`, `x""`, ",;", "！"}
	rapid.Check(t, func(t *rapid.T) {
		fields := regular
		if kind := rapid.IntRange(0, 2).Draw(t, "odd"); kind > 0 {
			fields = slices.Concat(regular, regular, strays, [][]string{nil, odd}[kind-1])
		}
		dialect := rapid.SampledFrom(dialects).Draw(t, "dialect")
		width := rapid.IntRange(1, 4).Draw(t, "width")
		record := rapid.Custom(func(t *rapid.T) string {
			return strings.Join(rapid.SliceOfN(rapid.SampledFrom(fields), width, width).Draw(t, "fields"), cmp.Or(dialect.Sep, ",")) +
				rapid.SampledFrom([]string{"\n", "\n", "\r\n", "\r\n", "\r\r\n"}).Draw(t, "end")
		})
		text := strings.Join(rapid.SliceOfN(record, 1, 30).Draw(t, "records"), "")
		least := 1
		if rapid.IntRange(0, 3).Draw(t, "size") == 3 { // large enough to be read in ranges
			text, least = strings.Repeat(text, 70_000/len(text)+1), 100
		}
		text = text[:len(text)-rapid.IntRange(0, 1).Draw(t, "cut")]
		checkSame(t, text, dialect, rapid.SampledFrom(optionSets).Draw(t, "options"),
			rapid.IntRange(least, 3000).Draw(t, "blockSize"), rapid.IntRange(1, 5).Draw(t, "workers"))
	})
}

func FuzzKernels(f *testing.F) {
	f.Add(strings.Repeat("1,\"a\"\"\n\",仓\r\n,\\N,\"\"\r\n", 9), uint8(0), uint8(0), uint8(200))
	f.Fuzz(func(t *testing.T, text string, dialect, options, blockSize uint8) {
		d := dialects[int(dialect)%len(dialects)]
		want := make([]uint32, len(text)+2*chunk)
		wanted := portable.mark([]byte(text), ',', d.Quote, want)
		for _, k := range kernels() {
			got := make([]uint32, len(want))
			found := k.mark([]byte(text), ',', d.Quote, got)
			if (found.high == 0) != (wanted.high == 0) {
				t.Errorf("kernel %d is wrong about ASCII", k)
			}
			if found.high = wanted.high; found != wanted || !slices.Equal(got[:found.marks], want[:found.marks]) {
				t.Errorf("kernel %d: got %+v, want %+v", k, found, wanted)
			}
		}
		checkSame(t, text, d, optionSets[int(options)%len(optionSets)], int(blockSize)+1, 2)
	})
}
