package migrate

import (
	"testing"

	"pgregory.net/rapid"

	"ccvfs/backends/database"
	"ccvfs/batch"
	"ccvfs/engine/syntax"
	"ccvfs/tables/infer"
)

// TestShortcutsAgreeWithCast holds the fast paths of fit to the one definition of an exact conversion.
func TestShortcutsAgreeWithCast(t *testing.T) {
	numbers := []batch.Type{
		{Kind: batch.Integer}, {Kind: batch.BigInt}, {Kind: batch.Decimal, Size: 38}, {Kind: batch.Decimal, Size: 5, Scale: 2}, {Kind: batch.Decimal, Size: 2, Scale: 2},
		{Kind: batch.Decimal, Size: 18, Scale: 2}, {Kind: batch.Decimal, Size: 20, Scale: 2}, {Kind: batch.Decimal, Size: 65, Scale: 30}, {Kind: batch.Double},
	}
	moments := []batch.Type{{Kind: batch.Date}, {Kind: batch.DateTime, Scale: 6}, {Kind: batch.DateTime, Scale: 3}, {Kind: batch.DateTime}}
	rapid.Check(t, func(t *rapid.T) {
		family, text := numbers, rapid.StringMatching(`-?(9{1,21}|10{0,20}|[1-9][0-9]{0,20}|0)(\.[0-9]{1,2})?`)
		if rapid.Bool().Draw(t, "moments") {
			family, text = moments, rapid.StringMatching(`(1969|2024)-02-28( 00:00:0[01](\.(000|5|123456))?)?`)
		}
		cell, from := new(batch.Vector), &batch.Vector{Type: rapid.SampledFrom(family).Draw(t, "from")}
		if cell.AppendString(text.Draw(t, "value")); infer.Cast(from, cell, 0) != nil {
			from.AppendNull()
		}
		want := &batch.Vector{Type: rapid.SampledFrom(family).Draw(t, "to")}
		err := infer.Cast(want, from, 0)

		var f fitted
		f.fit(&batch.Batch{Rows: 1, Cols: []*batch.Vector{from}}, []database.Column{{Type: want.Type}})
		got := *f.Cols[0]
		got.Type = want.Type
		if (err != nil) != (len(f.misfits) > 0) || err == nil && string(got.AppendText(nil, 0)) != string(want.AppendText(nil, 0)) {
			t.Fatalf("fit gives %s and %v, Cast %v and %v", got.AppendText(nil, 0), f.misfits, want, err)
		}
	})
}

func FuzzVariables(f *testing.F) {
	f.Add(`-Da=1 -Db='x y' -Dc="$a"`, "${a} $b $c ${d}")
	f.Add("'\"`*/\n\\", "'$a")
	f.Fuzz(func(t *testing.T, words, text string) {
		variables := Variables{}
		if expanded, _ := variables.Expand(text); expanded != text {
			t.Errorf("without variables, %q became %q", text, expanded)
		}
		if variables.Add(words) == nil {
			variables.Expand(text)
			variables.ExpandSQL(text)
		}
		const script = "SELECT '${a}', \"$a\", `${a}` /* ${a} */ # $a\n"
		expanded, _ := Variables{"a": words}.ExpandSQL(script)
		if tokens := syntax.Tokens(expanded); len(tokens) != len(syntax.Tokens(script)) {
			t.Errorf("the value %q has left its quotes: %v", words, tokens)
		}
	})
}
