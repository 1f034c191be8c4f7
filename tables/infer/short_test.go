package infer

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"ccvfs/batch"
)

func TestShortNumbersConvertAsEachCellDoes(t *testing.T) {
	number := rapid.OneOf(
		rapid.StringMatching(`-?[0-9]{1,4}([.,][0-9]{1,3})?`), rapid.StringMatching(`-?[1-9][0-9]{0,5}(\.[0-9]{2})?`),
		rapid.StringMatching(`[-0019.,/: a]{0,9}`), rapid.StringMatching(`[1-9][0-9]{0,21}`),
	)
	types := []batch.Type{
		{Kind: batch.BigInt}, {Kind: batch.Integer}, {Kind: batch.Decimal, Size: 4, Scale: 2},
		{Kind: batch.Decimal, Size: 18, Scale: 2}, {Kind: batch.Decimal, Size: 38, Scale: 9},
	}
	style := styleOf(t, "")
	rapid.Check(t, func(t *rapid.T) {
		cells := new(batch.Vector)
		for _, text := range rapid.SliceOfN(number, 64, 200).Draw(t, "cells") {
			if text == "" {
				cells.AppendNull()
			} else {
				cells.AppendString(text)
			}
		}
		rule := Rule{Type: rapid.SampledFrom(types).Draw(t, "type"), Declared: rapid.Bool().Draw(t, "declared")}
		rule.Spelling.DecimalSep = rapid.SampledFrom([]byte(".,")).Draw(t, "decimalSep")
		want := &batch.Vector{Type: rule.Type}
		wantMisfits := rule.appendEach(style, cells, want, cells.Len(), nil)
		got, misfits := rule.Convert(style, cells, new(batch.Vector), nil)
		if show(got) != show(want) || !slices.Equal(got.Ints, want.Ints) || !slices.Equal(misfits, wantMisfits) {
			t.Fatalf("got %s %v\nwant %s %v", show(got), misfits, show(want), wantMisfits)
		}
	})
}
