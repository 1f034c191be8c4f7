package json

import (
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// checkFollow holds a kernel to the scanner: it may leave a value alone, but what it takes is that value.
func checkFollow(t rapid.TB, value string) {
	text := []byte(`,"a":` + value + "," + strings.Repeat(" ", 100))
	s := scanner{text: text}
	want := s.scalar(5)
	for i, kernel := range []func([]byte, int, *lead, uint64) (int, *lead){follow, followPortably} {
		var first lead
		m := new(member)
		first.learn(text[:5], m)
		at, next := kernel(text, 0, &first, 1)
		common := want != failed && want < 30 && !strings.ContainsAny(string(text[5:want]), `\eE`)
		if taken := next != &first; taken && (at != want || s.escaped || m.start != 5 || int(m.end) != want) || !taken && (at != 0 || common) {
			t.Fatalf("kernel %d stopped at %d of %q, whose value ends at %d", i, at, value, want)
		}
	}
}

func TestKernelsTakeOnlyWhatTheScannerWould(t *testing.T) {
	values := rapid.OneOf(
		rapid.StringMatching(`-?[0-9]{0,35}\.?[0-9]{0,35}(e1)?`), rapid.StringMatching(`[-+.0-2eE/:]{0,4}`),
		rapid.StringMatching(`"[a !é]{0,70}[\\\x00\x1f"]?[n"]?`), rapid.StringMatching(`[tfn]?(rue|(als)e?|ull|null)`),
	)
	rapid.Check(t, func(t *rapid.T) {
		for _, value := range rapid.SliceOfN(values, 30, 30).Draw(t, "values") {
			checkFollow(t, value)
		}
	})
}

func FuzzFollow(f *testing.F) {
	f.Add("-10.25")
	f.Add(`"a\n"`)
	f.Fuzz(func(t *testing.T, value string) { checkFollow(t, value) })
}
