package json_test

import (
	"bytes"
	stdjson "encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"ccvfs/batch"
	"ccvfs/tables"
	"ccvfs/tables/csv"
	"ccvfs/tables/json"
	"ccvfs/tables/tablestest"
)

func TestChangesAgreeWithAModel(t *testing.T) {
	value := rapid.Custom(func(t *rapid.T) *string {
		if text := rapid.StringOfN(rapid.SampledFrom([]rune("x\"\\\n]}é")), 0, 20, -1).Draw(t, "text"); text != "" {
			return &text
		}
		return nil
	})
	image := rapid.MapOf(rapid.SampledFrom([]string{"a", "b"}), value)
	spell := func(row map[string]*string, op string) (line string) {
		for _, key := range []string{"a", "b"} {
			if row[key] == nil {
				line += "NULL|"
			} else {
				line += *row[key] + "|"
			}
		}
		return line + op
	}
	rapid.Check(t, func(t *rapid.T) {
		var file bytes.Buffer
		var want []string
		for range rapid.IntRange(1, 30).Draw(t, "messages") {
			kind, data := rapid.SampledFrom([]string{"INSERT", "UPDATE", "DELETE"}).Draw(t, "type"), rapid.SliceOfN(image, 1, 3).Draw(t, "data")
			old := rapid.SliceOfN(image, len(data), len(data)).Draw(t, "old")
			for i, row := range data {
				if before := maps.Clone(row); kind == "UPDATE" {
					maps.Copy(before, old[i])
					want = append(want, spell(before, tables.UpdateBefore), spell(row, tables.UpdateAfter))
				} else {
					want = append(want, spell(row, kind))
				}
			}
			var members []string
			for _, key := range rapid.Permutation([]string{"type", "data", "old", "sqlType"}).Draw(t, "order") {
				text, _ := stdjson.Marshal(map[string]any{"type": kind, "data": data, "old": old, "sqlType": data[0]}[key])
				members = append(members, fmt.Sprintf("%q:%s", key, text))
			}
			fmt.Fprintf(&file, "{%s}\n", strings.Join(members, ","))
		}
		got, err := tablestest.Read(t.Context(), json.Canal{}, tablestest.Input("t", file.Bytes(), "blockSize=256",
			`defaultLineSchemaJson=[{"column":"a","typeName":"text"},{"column":"b","typeName":"text"}]`))
		if err != nil || len(got.Faults) > 0 || !slices.Equal(got.Rows, want) {
			t.Fatalf("got %q, %v, %v\nwant %q", got.Rows, got.Faults, err, want)
		}
	})
}

// FuzzMessages checks that a message never spoils the next, and that no invalid JSON makes a row.
func FuzzMessages(f *testing.F) {
	f.Add([]byte(`{"data":[{"a":"1","b":"\u00e9"}],"old":[{"a":null}],"sqlType":{"a":4},"es":1,"table":"t","type":"UPDATE"}`))
	f.Add([]byte(`{"data":[{"a":[1,{"b":2}]},3],"type":"INSERT"`))
	f.Add([]byte("1,\"a\nb"))
	f.Fuzz(func(t *testing.T, message []byte) {
		for format, good := range map[tables.MessageFormat]string{
			json.Canal{}: `{"data":[{"a":1}],"type":"INSERT"}`, json.Format{}: `{"a":1}`, csv.Format{}: "1,2",
		} {
			messages, s := &batch.Vector{Type: batch.Type{Kind: batch.Bytes}}, tablestest.Settings()
			for _, value := range []string{good, string(message), good} {
				messages.AppendString(value)
			}
			fields, err := format.MessageFields(nil, messages, s)
			if err != nil {
				t.Fatal(err)
			}
			all, rows := make([]int, len(fields)), [3]int{}
			for i := range all {
				all[i] = i
			}
			err = format.Decoder(fields, all, s)(messages, func(b *batch.Batch) error {
				for row := range tablestest.Spell(b) {
					rows[b.Origin.Line(row)]++
				}
				return nil
			})
			lenient := format == csv.Format{} || bytes.Contains(message, []byte("NaN")) || bytes.Contains(message, []byte("Infinity"))
			if err != nil || rows[0] != 1 || rows[2] != 1 || rows[1] > 0 && !lenient && !stdjson.Valid(message) {
				t.Errorf("%T: %v rows, %v", format, rows, err)
			}
		}
	})
}
