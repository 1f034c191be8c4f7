package json_test

import (
	stdjson "encoding/json"
	"math"
	"testing"

	"pgregory.net/rapid"

	"ccvfs/batch"
	"ccvfs/tables/json"
	"ccvfs/tables/tablestest"
)

func write(t *testing.T, name string, columns []batch.Column, batches ...*batch.Batch) string {
	t.Helper()
	text, err := tablestest.Write(t.Context(), json.Format{}, name, columns, batches...)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestWriteSpellsEveryKind(t *testing.T) {
	of := func(name string, kind batch.Kind, scale int) batch.Column {
		return batch.Column{Name: name, Type: batch.Type{Kind: kind, Scale: scale}}
	}
	columns := []batch.Column{
		of("s", batch.Text, 0), of("y", batch.Bytes, 0), of("j", batch.JSON, 0), of("b", batch.Boolean, 0),
		of("n", batch.Decimal, 2), of("n", batch.Double, 0), of("at", batch.DateTime, 6), of("none", batch.Date, 0),
	}
	b := batch.New(columns)
	b.Rows = 1
	b.Cols[0].AppendString("a\"\n\x01é")
	b.Cols[1].AppendString("\xff\x00")
	b.Cols[2].AppendString("{\r\n  \"a b\": 1\n}")
	b.Cols[3].AppendInt(1)
	b.Cols[4].AppendInt(900719925474099310)
	b.Cols[5].Floats = []float64{math.NaN()}
	b.Cols[6].AppendInt(batch.Day + batch.Second)
	b.Cols[7].AppendNull()
	const row = `{"s":"a\"\n\u0001é","y":"/wA=","j":{"a b": 1},"b":true,"n":9007199254740993.10,"n_2":"NaN","at":"1970-01-02 00:00:01","none":null}`
	for name, want := range map[string]string{"t.jsonl": row + "\n" + row + "\n", "t.JSON": "[\n" + row + ",\n" + row + "\n]\n"} {
		if got := write(t, name, columns, batch.New(columns), b, b); got != want {
			t.Errorf("%s:\n%s\nwant:\n%s", name, got, want)
		}
	}
	if got := write(t, "t.json", columns); got != "[]\n" {
		t.Errorf("no rows: %q", got)
	}
}

func TestAppendStringReadsBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want, got := rapid.String().Draw(t, "text"), ""
		if err := stdjson.Unmarshal(json.AppendString(nil, []byte(want)), &got); err != nil || got != want {
			t.Fatalf("got %q, %v", got, err)
		}
	})
}

func TestARepeatedNameTakesNoOtherColumnsKey(t *testing.T) {
	columns := []batch.Column{{Name: "a"}, {Name: "a"}, {Name: "a_2"}}
	b := batch.New(columns)
	b.Rows = 1
	for i, value := range []string{"x", "y", "z"} {
		b.Cols[i].AppendString(value)
	}
	if got, want := write(t, "t.jsonl", columns, b), `{"a":"x","a_3":"y","a_2":"z"}`+"\n"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
