package migrate

import (
	"encoding/json"
	"testing"

	"ccvfs/catalog"
	"ccvfs/settings"
)

func wantWhole[T any](t *testing.T, stored string) {
	t.Helper()
	var value T
	err := decode("entry", []byte(stored), &value)
	if again, _ := json.Marshal(value); err != nil || string(again) != stored {
		t.Errorf("%s\nopens as\n%s, %v", stored, again, err)
	}
}

func TestEntriesOfVersion1OpenWhole(t *testing.T) {
	const counts = `{"read":3,"written":1,"filtered":0,"rejected":2}`
	const rejects = `[{"file":"/in/t.csv","unit":"line","line":4,"column":"id","reason":"\"x\" does not fit bigint","record":"x,c","at":"2025-01-31T09:30:00Z"},` +
		`{"file":"/in/t.csv","line":5,"reason":"not UTF-8","raw":"Yf8=","at":"2025-01-31T09:30:00Z"}]`
	const everything = `{"version":1,"state":"done","run":"20250131T093000524_sktj6b","input":"5b627318245d081fb6115155","route":"e88cb2ff6c8b50fcc06ff5d6",` +
		`"files":["t.csv"],"counts":` + counts + `,"progress":{"offsets":{"0":7},"rounds":2,"columns":"89280c9faf7238b1f2478648","before":` + counts + `},` +
		`"shares":2,"seams":{"0":[{"offset":90,"lines":9,"seen":100}]},"rejects":` + rejects + `}`
	wantWhole[mark](t, everything)
	wantWhole[manifestFile](t, `{"version":1,"shares":{"1":`+everything+`}}`)
	wantWhole[partEntry](t, `{"version":1,"first":1,"end":4,"written":1,"refused":`+rejects+`,"skipped":`+rejects+`}`)
}

// If this digest changed, a finished job would take its input for new and load it again.
func TestSettingsKeepTheirDigestOfVersion1(t *testing.T) {
	s, err := settings.Default().With(settings.Pair{Key: "trim", Value: "true"}, settings.Pair{Key: "errorLimit", Value: "1"}, settings.Pair{Key: "colSep", Value: ";"})
	s.Declared = []settings.Column{{Field: 1, DateFormat: "yyyy"}}
	if got := digest(meaning(&catalog.Table{Settings: s})); err != nil || got != "f107b1be733b2545655b7c6d" {
		t.Errorf("the digest is %s, %v", got, err)
	}
}
