package columnar_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"ccvfs/batch"
	"ccvfs/tables"
	"ccvfs/tables/columnar"
)

var (
	codecs   = []string{"", "none", "gzip", "zstd", "lz4"}
	allTypes = []batch.Type{
		{Kind: batch.Text}, {Kind: batch.Text, Size: 40}, {Kind: batch.Bytes}, {Kind: batch.JSON}, {Kind: batch.Boolean},
		{Kind: batch.Integer}, {Kind: batch.BigInt}, {Kind: batch.Double}, {Kind: batch.Date},
		{Kind: batch.Decimal, Size: 9, Scale: 2}, {Kind: batch.Decimal, Size: 18}, {Kind: batch.Decimal, Size: 19, Scale: 19},
		{Kind: batch.Decimal, Size: 38, Scale: 10}, {Kind: batch.Decimal, Size: 65, Scale: 30},
		{Kind: batch.Time}, {Kind: batch.Time, Scale: 6}, {Kind: batch.DateTime}, {Kind: batch.DateTime, Scale: 6},
	}
)

// appendValue adds the value that a number stands for. Close numbers give close values.
func appendValue(v *batch.Vector, n int64) {
	tick := batch.Pow10[6-min(6, v.Type.Scale)]
	switch v.Type.Kind {
	case batch.Text, batch.Bytes:
		v.AppendString(strings.Repeat("é\x00", int(n&3)) + strings.TrimPrefix(strconv.FormatInt(n, 36), "0"))
	case batch.JSON:
		v.AppendString(fmt.Sprintf(`{"n":[%d.10]}`, n))
	case batch.Boolean:
		v.AppendInt(n & 1)
	case batch.Integer:
		v.AppendInt(int64(int32(n)))
	case batch.Double:
		v.Floats = append(v.Floats, [...]float64{float64(n) / 7, math.Float64frombits(uint64(n)), math.Inf(1), math.NaN()}[n>>1&n&3])
	case batch.Date:
		v.AppendInt(n % 700_000)
	case batch.Time:
		v.AppendInt(n & math.MaxInt64 % batch.Day / tick * tick)
	case batch.DateTime:
		v.AppendInt(n % (700_000 * batch.Day) / tick * tick)
	case batch.Decimal:
		cube := new(big.Int).Exp(big.NewInt(n), big.NewInt(3), nil)
		v.AppendBig(cube.Rem(cube, columnar.Pow10(v.Type.Size)))
	default:
		v.AppendInt(n)
	}
}

// randomTable has a column of every type. Each has its own share of NULLs, and its own pattern of values.
func randomTable(seed uint64, sizes ...int) (columns []batch.Column, batches []*batch.Batch) {
	random := rand.New(rand.NewPCG(seed, 0))
	for i, t := range allTypes {
		columns = append(columns, batch.Column{Name: fmt.Sprint("列 ", i), Type: t})
	}
	for _, size := range sizes {
		batches = append(batches, batch.New(columns))
		batches[len(batches)-1].Rows = size
	}
	for i := range columns {
		nulls, pattern, drop := []float64{0, 0, 0.02, 0.5, 1}[random.IntN(5)], random.IntN(5), random.IntN(64)
		n := int64(random.Uint64()) >> random.IntN(64)
		for _, b := range batches {
			for range b.Rows {
				some := int64(random.Uint64()) >> drop
				n = [...]int64{some, n + max(some, -some), n - 1<<drop, some % 5, []int64{math.MinInt64, math.MaxInt64, -1000, -999_001, -1_000_001}[random.IntN(5)]}[pattern]
				if random.Float64() < nulls {
					b.Cols[i].AppendNull()
				} else {
					appendValue(b.Cols[i], n)
				}
			}
		}
	}
	return columns, batches
}

func sameRows(t *testing.T, got, want []string) {
	t.Helper()
	for i := range min(len(got), len(want)) {
		if got[i] != want[i] {
			t.Fatalf("row %d is\n%.900s, want\n%.900s", i+1, got[i], want[i])
		}
	}
	if len(got) != len(want) {
		t.Fatalf("%d rows, want %d", len(got), len(want))
	}
}

func eachFormat(t *testing.T, test func(t *testing.T, f *memoryFile)) {
	for suffix := range formats {
		t.Run(suffix, func(t *testing.T) { test(t, newFile("t"+suffix, nil)) })
	}
}

func TestWhatIsWrittenReadsBack(t *testing.T) {
	eachFormat(t, func(t *testing.T, f *memoryFile) {
		for seed := range 40 {
			columns, batches := randomTable(uint64(seed), [][]int{{}, {1}, {3, 0, 61}, {700, 77}, {seed * 130}}[seed/2%5]...)
			f.settings.Compress = codecs[seed%len(codecs)]
			check(t, f.write(columns, batches...))
			got, err := f.read(t.Context())
			check(t, err)
			if !slices.Equal(got.columns, columns) {
				t.Fatalf("seed %d: the columns are %v", seed, got.columns)
			}
			sameRows(t, got.rows, rowsOf(batches...))
		}
	})
}

func counting(t batch.Type, rows int) *batch.Vector {
	v := &batch.Vector{Type: t}
	for n := range int64(rows) {
		switch t.Kind {
		case batch.Text:
			v.AppendString(fmt.Sprintf("%07d", n))
		case batch.Double:
			v.Floats = append(v.Floats, float64(n))
		case batch.DateTime:
			v.AppendInt(n * 60 * batch.Second)
		default:
			v.AppendInt(n - 200_000)
		}
	}
	return v
}

func TestGroupsKeepTheirOrderAndAreSkippedByBounds(t *testing.T) {
	const group = 128 << 10
	for _, kind := range []batch.Type{{Kind: batch.BigInt}, {Kind: batch.Text}, {Kind: batch.Double}, {Kind: batch.Date}, {Kind: batch.DateTime}, {Kind: batch.Decimal, Size: 30, Scale: 2}} {
		v := counting(kind, 2*group+10)
		columns, b := single(v)
		want := rowsOf(b)
		at := func(row int) *batch.Vector {
			bound := &batch.Vector{Type: kind}
			bound.AppendRow(v, row)
			return bound
		}
		eachFormat(t, func(t *testing.T, f *memoryFile) {
			check(t, f.write(columns, b))
			got, err := f.read(t.Context(), batch.Bound{Low: at(group - 1), High: at(2 * group)})
			check(t, err)
			sameRows(t, got.rows, want)
			got, err = f.read(t.Context(), batch.Bound{Low: at(group + 5000), High: at(group + 5000)})
			check(t, err)
			sameRows(t, got.rows, want[group:2*group])
		})
	}
}

func TestLargeValuesComeInSmallBatches(t *testing.T) {
	v := &batch.Vector{Type: batch.Type{Kind: batch.Bytes}, Data: bytes.Repeat([]byte("0123456789"), 20_000)}
	for row := range uint32(500) {
		v.Spans = append(v.Spans, batch.Span{Start: row, End: 200_000})
	}
	eachFormat(t, func(t *testing.T, f *memoryFile) {
		check(t, f.write(single(v)))
		layout, err := f.open(t.Context())
		check(t, err)
		stream, err := layout.Scan(t.Context(), f.input(), []int{0}, nil)
		check(t, err)
		check(t, batch.Each(t.Context(), stream, func(b *batch.Batch) error {
			for row := range b.Rows {
				if line := b.Origin.Line(row); !bytes.Equal(b.Cols[0].Bytes(row), v.Bytes(int(line-1))) || b.Rows > 100 {
					return fmt.Errorf("row %d differs, or is one of too many: %d", line, b.Rows)
				}
			}
			return nil
		}))
	})
}

func TestTimeZoneShiftsOnlyTimesThatHaveNone(t *testing.T) {
	eachFormat(t, func(t *testing.T, f *memoryFile) {
		columns, b := single(&batch.Vector{Type: batch.Type{Kind: batch.DateTime}, Ints: []int64{batch.Day}})
		for _, want := range []string{`["1970-01-01 16:00:00"]`, `["1970-01-02 00:00:00"]`} {
			check(t, f.write(columns, b)) // the second time, with the zone set
			f.settings.TimeZone = time.FixedZone("", 8*3600)
			got, err := f.read(t.Context())
			check(t, err)
			sameRows(t, got.rows, []string{want})
		}
	})
}

type failingWriter struct{ room int }

var errFull = errors.New("the disk is full")

func (w *failingWriter) Write(p []byte) (int, error) {
	if w.room -= len(p); w.room < 0 {
		return 0, errFull
	}
	return len(p), nil
}

func TestWritersFail(t *testing.T) {
	fails := func(t *testing.T, err error, want string) {
		t.Helper()
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("the error is %v, want %q", err, want)
		}
	}
	fails(t, newFile("t.parquet", nil).write(single(&batch.Vector{Type: batch.Type{Kind: batch.Time}, Ints: []int64{-batch.Second}})), "only times of day")
	columns, long := single(counting(batch.Type{Kind: batch.BigInt}, 1<<20))
	eachFormat(t, func(t *testing.T, f *memoryFile) {
		fails(t, f.write(single(&batch.Vector{Type: batch.Type{Kind: batch.Decimal, Size: 2}, Ints: []int64{100}})), "more digits")
		for _, room := range []int{0, 100} {
			out := tables.Output{To: &failingWriter{room}, Columns: columns, Rows: batch.Of(long), Settings: f.settings}
			fails(t, formats[f.name[1:]].Write(context.Background(), out), errFull.Error())
		}
		f.settings.Compress = "bzip2"
		fails(t, f.write(columns, long), "compress=bzip2")
	})
}

func TestWidenKeepsTheShortestSpelling(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	for i := range 500_000 {
		f := [...]float32{math.Float32frombits(random.Uint32()), float32(random.IntN(1e7)) / 100, float32(math.Ldexp(1, i%200-100)), random.Float32()}[i%4]
		want, _ := strconv.ParseFloat(strconv.FormatFloat(float64(f), 'g', -1, 32), 64)
		if got := columnar.Widen(f); got != want && !math.IsNaN(want) {
			t.Fatalf("%v became %v", f, got)
		}
	}
}
