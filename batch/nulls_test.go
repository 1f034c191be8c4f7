package batch

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestNullsAreMovedAsOneRowAtATimeWould(t *testing.T) {
	r := rand.New(rand.NewPCG(7, 8))
	for range 2000 {
		var source, placed, gathered, want Nulls
		for range r.IntN(200) {
			source.Set(r.IntN(200))
		}
		start, from := r.IntN(130), r.IntN(200)
		var rows []int32
		for i := range r.IntN(200) {
			if rows = append(rows, int32(from+i)); source.Has(from + i) {
				want.Set(start + i)
			}
		}
		placed.Place(start, source, from, from+len(rows))
		if gathered.Gather(start, source, rows); !slices.Equal(placed, want) || !slices.Equal(gathered, want) {
			t.Fatalf("%d rows from %d of %x at %d: placed %x and gathered %x, want %x", len(rows), from, source, start, placed, gathered, want)
		}
	}
}
