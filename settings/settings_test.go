package settings_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"ccvfs/settings"
)

func with(s settings.Settings, pairs ...string) (settings.Settings, error) {
	layer := make([]settings.Pair, len(pairs))
	for i, pair := range pairs {
		layer[i].Key, layer[i].Value, _ = strings.Cut(pair, "=")
	}
	return s.With(layer...)
}

func TestLaterLayersWinAndListsRepeat(t *testing.T) {
	first, err := with(settings.Default(), "lineSep=~", `LINESEP=\r\n`, `colSep=\$\|`, "errorLimit=2%")
	if err != nil || !slices.Equal(first.LineSeps, []string{"~", "\r\n"}) || first.ColSep != "$|" {
		t.Fatal(first, err)
	}
	second, err := with(first, "lineSep=^", "colSep=")
	if err != nil || !slices.Equal(second.LineSeps, []string{"^"}) || second.ColSep != "$|" || len(first.LineSeps) != 2 {
		t.Fatal(second, err)
	}
	if first.Fingerprint() == second.Fingerprint() {
		t.Error("the fingerprints are equal")
	}
	if limit := second.ErrorLimit; !limit.Allows(2, 100) || limit.Allows(3, 100) {
		t.Error(limit)
	}
}

func TestAnEmptySeparatorKeepsTheFingerprintsApart(t *testing.T) {
	var prints []string
	for _, separator := range []string{"#", "$"} {
		source, _ := with(settings.Default(), "colSep="+separator)
		table, _ := with(source, "colSep=")
		prints = append(prints, table.Fingerprint())
	}
	if prints[0] == prints[1] {
		t.Error(prints)
	}
}

func TestMistakesAreNamed(t *testing.T) {
	for pair, want := range map[string]string{
		"colsepp=;":                   "did you mean colSep?",
		"delimiter=;":                 "did you mean colSep?",
		"skipRows=-1":                 "at least 0",
		"encoding=klingon":            "gbk",
		"dateFormat=yyyy-mm-dd":       "MM is the month",
		"dateFormat=YYYY-MM-DD":       "the letter Y",
		"dateFormat=yyyy-mm":          "no hour",
		"dateFormat=dd/MM/yyyy HH:MM": "two months",
		"dateFormat=HH:mm:SS":         "its fraction",
		"dateFormat=HH:mm:ss.sss":     "its fraction",
		"encoding=iso-2022-kr":        "gbk",
		"errorLimit=0.02":             "2%",
		"timeZone=Mars":               "Asia/Shanghai",
		`defaultLineSchemaJson=[{"column":"a","typeName":"money"}]`:        "typeName",
		`defaultLineSchemaJson=[{"column":"a","typeName":"text","ix":1}]`:  `"ix"`,
		`defaultLineSchemaJson=[{"column":"a","typeName":"varchar"}]`:      "precise",
		"defaultLineSchemaJson=[\n{\"column\":\"a\",\n\"typeName\":text}]": "line 3",
	} {
		if _, err := with(settings.Default(), pair); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", pair, err, want)
		}
	}
}

func TestEveryKeyIsDocumented(t *testing.T) {
	var manual string
	for _, page := range []string{"settings", "stores", "streams"} {
		text, _ := os.ReadFile("../docs/" + page + ".md")
		manual += string(text)
	}
	for _, key := range settings.Keys() {
		if !strings.Contains(manual, "`"+key.Name+"`") {
			t.Errorf("the docs lack %s", key.Name)
		}
	}
}

func FuzzSeparatorsSurviveLiteral(f *testing.F) {
	for _, seed := range []string{",", "\t", `\`, `\t`, "\x01", "$$", `"`, "，", "\xa6"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, separator string) {
		if s, err := with(settings.Default(), "lineSep="+settings.Literal(separator)); separator != "" && (err != nil || s.LineSeps[0] != separator) {
			t.Errorf("%q came back as %q, %v", separator, s.LineSeps, err)
		}
	})
}
