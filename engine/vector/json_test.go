package vector_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"ccvfs/batch"
)

func randomDocument(r *rand.Rand, depth int) string {
	parts := make([]string, r.IntN(4))
	for i := range parts {
		if depth > 0 {
			parts[i] = oneOf(r, "", " ", "\n") + randomDocument(r, depth-1)
		}
	}
	switch kind := r.IntN(5); {
	case depth == 0 || kind == 0:
		return oneOf(r, `"a"`, `""`, `"上\n\u4e0a\""`, `"<é>"`, `"\ud83d"`, "true", "null", "0", "-0", "-0.0", "-70", "12", "1.50", "0.25", "-1.5",
			"0.0000001", "1e2", "2.5E-9", "9007199254740993", "18446744073709551616", "0.12345678901234567")
	case kind == 1:
		return "[" + strings.Join(parts, ",") + "]"
	}
	for i := range parts {
		parts[i] = oneOf(r, `"a"`, `"a"`, `"b"`, `"\u0061"`, `"x y" `) + ":" + parts[i]
	}
	return "{" + strings.Join(parts, ", ") + " }"
}

func TestPathsIntoJSONAgreeWithTheRowPath(t *testing.T) {
	r := rand.New(rand.NewPCG(7, 8))
	documents := &table{columns: []batch.Column{{Name: "j", Type: batch.Type{Kind: batch.JSON}}, {Name: "s"}, {Name: "broken"}}}
	b := batch.New(documents.columns)
	for b.Rows = 0; b.Rows < 600; b.Rows++ {
		document := randomDocument(r, 3)
		for i, v := range b.Cols {
			if b.Rows%50 == 0 {
				v.AppendNull()
			} else {
				v.AppendString(document + strings.Repeat("]", i/2*r.IntN(2)))
			}
		}
	}
	documents.batches = []*batch.Batch{b}
	on, off := connect(t, schema{"t": documents}, 2)
	for _, path := range []string{"$", "$.a", "$.a.b", `$."x y"`, "$[0]", "$[1].a", "$.a[0][1]", "$[last]", "$.*"} {
		for _, form := range []string{
			"j->'%s'", "j->>'%s'", "s->>'%s'", "JSON_LENGTH(j, '%s')", "JSON_LENGTH(j), JSON_TYPE(s->'%s')", "JSON_VALUE(j, '%s')", "j->'%s' = 12",
			"JSON_UNQUOTE(CAST(j->'%s' AS CHAR(3)))", "IF(JSON_VALID(broken), broken->>'%s', 'no')",
		} {
			query := "SELECT " + fmt.Sprintf(form, path) + " FROM t"
			if got, want := on.must(query), off.must(query); !slices.Equal(got, want) {
				t.Errorf("%s: %s", query, difference(got, want))
			}
		}
	}
	if _, err := on.ask("SELECT broken->>'$.a' FROM t"); err == nil || !strings.Contains(err.Error(), "Invalid JSON") {
		t.Errorf("text that is no JSON gave %v", err)
	}
}
