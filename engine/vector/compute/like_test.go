package compute

import (
	"math/rand/v2"
	"slices"
	"testing"

	"ccvfs/batch"
)

func TestLikeOverAVectorAgreesWithEachRow(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	spell := func(letters string, length int) (text []byte) {
		for range length {
			text = append(text, letters[random.IntN(len(letters))])
		}
		return text
	}
	for range 2000 {
		var v batch.Vector
		for range 1 + random.IntN(20) {
			v.AppendBytes(spell("abxxxxxx", random.IntN(100)))
		}
		text, want := spell("abx%%_", random.IntN(7)), random.IntN(2) == 0
		p := parsePattern(text)
		got := (&slot{args: []*batch.Vector{&v}}).test(&node{Expr: &Expr{Op: Like}, like: p}, make([]int32, v.Len()), want)
		if each := selectRows(make([]int32, v.Len()), want, func(row int) bool { return p.matches(v.Bytes(row)) }); !slices.Equal(got, each) {
			t.Fatalf("%s: rows %v, want %v", text, got, each)
		}
	}
}
