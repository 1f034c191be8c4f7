package column

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// randomInts are near some value, which may be at either end of int64, and multiples of step.
func randomInts(r *rand.Rand, count int, step int64) []int64 {
	centre, spread := []int64{0, math.MaxInt64, math.MinInt64, r.Int64()}[r.IntN(4)], 1+r.IntN(63)
	values := make([]int64, count)
	for i := range values {
		values[i] = (centre + r.Int64()>>spread) / step * step
	}
	return values
}

func rowsWhere(count int, test func(row int32) bool) []int32 {
	return slices.DeleteFunc(Sequence(nil, count), func(row int32) bool { return !test(row) })
}

func TestKernelsAgreeWithPlainLoops(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 3000 {
		count, want := 1+r.IntN(70), r.IntN(2) == 0
		a, out := randomInts(r, count, 1), make([]int32, count)
		b := slices.Clone(a)
		r.Shuffle(count, func(i, j int) { b[i], b[j] = b[j], b[i] })
		low, high := b[0], a[0]
		if got := SelectRange(out, a, low, high, want); !slices.Equal(got, rowsWhere(count, func(row int32) bool { return (low <= a[row] && a[row] <= high) == want })) {
			t.Fatalf("%v from %d to %d, %t: %v", a, low, high, want, got)
		}
		if got := SelectLess(out, a, b, want); !slices.Equal(got, rowsWhere(count, func(row int32) bool { return a[row] < b[row] == want })) {
			t.Fatalf("%v < %v, %t: %v", a, b, want, got)
		}
		if low, high := Range(a); low != slices.Min(a) || high != slices.Max(a) {
			t.Fatalf("%v: from %d to %d", a, low, high)
		}
	}
}

func TestPackedValuesComeBack(t *testing.T) {
	r, widths := rand.New(rand.NewPCG(2, 1)), map[int]bool{}
	for range 3000 {
		values := randomInts(r, 1+r.IntN(70), []int64{1, 1000}[r.IntN(2)])
		packed, ok := Pack(values, 1000)
		if widths[packed.width] = true; !ok {
			continue
		}
		got := make([]int64, len(values))
		if packed.Unpack(got); !slices.Equal(got, values) {
			t.Fatalf("%v came back as %v", values, got)
		}
	}
	if len(widths) != 4 {
		t.Errorf("only the widths %v were tried", widths)
	}
}
