package batch

import (
	"math"
	"math/big"
	"math/rand/v2"
	"testing"
)

func TestExactNumbersPrintAsFractionsDo(t *testing.T) {
	r := rand.New(rand.NewPCG(9, 9))
	values := []int64{0, math.MinInt64, math.MaxInt64}
	for _, power := range Pow10 {
		values = append(values, power-1, power, -power)
	}
	for range 5000 {
		values = append(values, int64(r.Uint64())>>r.IntN(64))
	}
	for row, n := range values {
		for scale := range 11 {
			v := Vector{Type: Type{Kind: Decimal, Size: 38, Scale: scale}, Ints: values}
			if got, want := string(v.AppendText([]byte("="), row)), "="+big.NewRat(n, Pow10[scale]).FloatString(scale); got != want {
				t.Fatalf("%d at scale %d: got %s, want %s", n, scale, got, want)
			}
		}
	}
}
