package json_test

import (
	"bytes"
	"context"
	stdjson "encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"ccvfs/batch"
	"ccvfs/tables"
	"ccvfs/tables/json"
	"ccvfs/tables/tablestest"
)

var blockSizes = []string{"blockSize=1", "blockSize=7", "blockSize=50", "blockSize=256KiB"}

func read(ctx context.Context, name, text string, pairs ...string) (tablestest.Table, error) {
	return tablestest.Read(ctx, json.Format{}, tablestest.Input(name, []byte(text), pairs...))
}

func TestRead(t *testing.T) {
	const two = "a bigint|b text\n1|x\n2|NULL"
	for _, test := range []struct{ name, text, want string }{
		{"lines.jsonl", `{"a":1,"b":"x"}` + "\n" + `{"a":2}`, two},
		{"lines.json", "\ufeff\r\n" + ` { "a" : 1, "b": "x" } ` + "\r\n\r\n" + `{"b":null,"\u0061":2}` + "\r\n", two},
		{"joined.json", `{"a":1,"b":"x"}{"a":2}`, two},
		{"pretty.jsonl", "{\n \"a\": 1,\n \"b\": \"x\"\n}\n{\n \"a\": 2\n}\n", two},
		{"array.json", `[{"a":1,"b":"x"},{"a":2}]`, two},
		{"pretty array.jsonl", "\n[\n {\n  \"a\": 1,\n  \"b\": \"x\"\n },\n {\"a\": 2},\n]\n", two},
		{"pages.jsonl", `[{"a":1,"b":"x"}]` + "\n[]\n" + `[{"a":2}]`, two},
		{"object.json", "{\"a\": [1,\n2]}", "a json\n[1,\n2]"},
		{"empty.json", "", "c1 text"},
		{"none.json", " [ ] ", "c1 text"},
		{"values.json", `[1, 2.5, null]`, "value decimal(18,1)\n1.0\n2.5\nNULL"},
		{"arrays.jsonl", "[1,2]\n[3]\n", "value json\n[1,2]\n[3]"},
		{"digits.jsonl", `{"n":123456789012345678901234567890.5,"j":{"n":9007199254740993}}`,
			`n decimal(38,1)|j json` + "\n" + `123456789012345678901234567890.5|{"n":9007199254740993}`},
		{"strings stay.jsonl", `{"n":"12","e":"","w":"null","d":"2024-03-01","t":true}`, "n text|e text|w text|d date|t boolean\n12||null|2024-03-01|1"},
		{"escapes.json", `[{"s":"a\"],[\\"},{"s":"\u4e0a\ud83d\ude00\/\t"}]`, "s text\na\"],[\\\n上😀/\t"},
		{"late.jsonl", `{"k":8}` + "\n" + `{"k":"0042","z":1,"y":2}` + "\n" + `{"x":3}`, "k text|z bigint|y bigint|x bigint\n8|NULL|NULL|NULL\n0042|1|2|NULL\nNULL|NULL|NULL|3"},
		{"mixed.jsonl", `{"v":"a"}` + "\n" + `{"v":1}` + "\n" + `{"v":[]}`, "v json\n\"a\"\n1\n[]"},
		{"case.jsonl", `{"id":1,"ID":2}`, "id bigint|ID_2 bigint\n1|2"},
		{"python.jsonl", `{"v":NaN}` + "\n" + `{"v":-Infinity}`, "v text\nNaN\n-Infinity"},
	} {
		for _, size := range blockSizes {
			if got, err := read(t.Context(), test.name, test.text, size); err != nil || got.String() != test.want || got.Faults != nil {
				t.Errorf("%s, %s: %v %v\n%s\nwant:\n%s", test.name, size, err, got.Faults, got, test.want)
			}
		}
	}
}

// Only a large file is read in ranges, whose parts must guess where their records start.
func TestLargeArrayKeepsOrderAndLines(t *testing.T) {
	const count = 3000
	elements := make([]string, count)
	for i := range elements {
		elements[i] = fmt.Sprintf("{\"n\": %d, \"in\": [\n{\"s\": \"},\\\"{%s\"},\n{}]}", i, strings.Repeat("]", i%40*(i%3)*20))
	}
	got, err := read(t.Context(), "t.json", "["+strings.Join(elements, ",\n")+"]", "blockSize=3000")
	if err != nil || len(got.Rows) != count {
		t.Fatalf("%d rows, %v", len(got.Rows), err)
	}
	for i, row := range got.Rows {
		if !strings.HasPrefix(row, fmt.Sprint(i, "|[")) || got.Lines[i] != int64(3*i+1) {
			t.Fatalf("row %d, on line %d, is %q", i, got.Lines[i], row)
		}
	}
}

func TestBadLinesAreFaults(t *testing.T) {
	for line, reason := range map[string]string{
		`{"a":2,`: "cut short", `{"a":`: "cut short", `{"a":"x`: "cut short", `{"a":2,}`: "a key", `{'a':2}`: "a key", `{"a" 2}`: "a colon",
		`{"a":02}`: "starts with 0", `{"a":2.}`: "a digit", `{"a":2e}`: "a digit", `{"a":tru}`: "a value", `{"a":2} x`: "end of the line",
		`{"a":2,"new":[1,]}`: "a value", `{"new":{"b":1]}`: "a comma or }", `{"a":"\q"}`: "no whole character", `{"a":"\ud83d"}`: "no whole character",
		"{\"a\":\"\t\"}": "closing quote", `{"a":2,"a":2}`: "twice", `7`: "not an object", `{"a":[NaN]}`: "a value",
		`{"a":` + strings.Repeat("[", 200) + strings.Repeat("]", 200) + `}`: "maxJsonDepth",
	} {
		for _, size := range blockSizes {
			got, err := read(t.Context(), "t.jsonl", "{\"a\":1}\n\n"+line+"\r\n{\"a\":3}"+strings.Repeat(" ", 40), size)
			if err != nil || got.String() != "a bigint\n1\n3" || !slices.Equal(got.Lines, []int64{1, 4}) || len(got.Faults) != 1 ||
				got.Faults[0].Line != 3 || got.Faults[0].Record != line || !strings.Contains(got.Faults[0].Reason, reason) {
				t.Errorf("%s, %s: %q, %v, %v", line, size, got, got.Faults, err)
			}
		}
	}
}

// A nested value is checked by comparing it with an earlier one, so each differs from the first in a byte or two.
func TestNestedValuesThatAreNearlyAlike(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		first := rapid.SampledFrom([]string{
			`{"a": [1, -2.5e3, "x\n"], "a key that is rather long": {"c": null, "d": []}, "e": true}`, `[[1],{"a":"b"},-0.5]`, "[" + strings.Repeat("1,", 70) + "[2]]",
		}).Draw(t, "first")
		values, valid := []string{first}, 1
		for range 40 {
			at := rapid.IntRange(1, len(first)-1).Draw(t, "at")
			value := first[:at] + rapid.SampledFrom([]string{"", " ", ",", "]", "}", "[", "{", `"`, ":", "0", "-", "[1]", ",3"}).Draw(t, "new") + first[at+rapid.IntRange(0, 1).Draw(t, "cut"):]
			if values = append(values, value); stdjson.Valid([]byte(`{"v":` + value + `,"padding":"0123456789"}`)) {
				valid++
			}
		}
		text := `{"v":` + strings.Join(values, `,"padding":"0123456789"}`+"\n"+`{"v":`) + `,"padding":"0123456789"}`
		if rows, faults, err := cells(t.Context(), tablestest.Input("t.jsonl", []byte(text))); err != nil || len(rows) != valid || faults != len(values)-valid {
			t.Fatalf("%s\n%d rows and %d faults, %v; want %d rows", text, len(rows), faults, err, valid)
		}
	})
}

func TestUnitEscapesTakeOnlyHexadecimalDigits(t *testing.T) {
	for c := range byte(128) {
		quoted, want := fmt.Sprintf(`"\u4%c0A"`, c), ""
		valid := stdjson.Unmarshal([]byte(quoted), &want) == nil
		got, err := read(t.Context(), "t.jsonl", `{"s":"x"}`+"\n"+`{"s":`+quoted+"}")
		if err != nil || valid != (got.Faults == nil) || valid && got.Rows[1] != want {
			t.Errorf("%s: %q, %v, %v", quoted, got, got.Faults, err)
		}
	}
}

func TestBrokenFirstLineIsAFault(t *testing.T) {
	got, err := read(t.Context(), "t.json", "{\"a\":\n{\"a\":2}\n")
	if err != nil || got.String() != "a bigint\n2" || len(got.Faults) != 1 {
		t.Errorf("%q, %v, %v", got, got.Faults, err)
	}
}

func TestRefusals(t *testing.T) {
	for _, test := range []struct{ text, setting, want string }{
		{"[\n{\"a\":1},\n{\"a\":2}\n", "trim=false", "line 4: the JSON is cut short"},
		{"[\n{\"a\":1},\n", "trim=false", "line 3: the JSON is cut short"},
		{"[\n{\"a\":1}\n{\"a\":2}]", "trim=false", "line 3: invalid JSON: expected a comma or ]"},
		{"[{\"a\":1}],\n{\"a\":2}]", "trim=false", "line 1: invalid JSON"},
		{"{\n\"a\":1\n\"b\":2\n}", "trim=false", "line 3: invalid JSON: expected a comma or }"},
		{"[{\"a\":1},\n{\"a\":\"\xff\"}]", "trim=false", "encoding"},
		{`[{"a":"` + strings.Repeat("x", 200) + `"}]`, "maxRecordSize=100", "maxRecordSize"},
		{"{\"a\":1}\n{\"b\":1}\n{\"c\":1}\n", "maxColumns=2", "maxColumns"},
	} {
		for _, size := range blockSizes {
			if got, err := read(t.Context(), "t.json", test.text, test.setting, size); err == nil || !strings.Contains(err.Error(), test.want) {
				t.Errorf("%q, %s: %q, %v", test.text, size, got, err)
			}
		}
	}
}

func TestDeclaredColumnsFindKeysByName(t *testing.T) {
	const schema = `defaultLineSchemaJson=[{"column":"late","typeName":"text"},{"column":"ID","typeName":"integer"}]`
	for _, size := range blockSizes {
		got, err := read(t.Context(), "t.jsonl", "{\"id\":1}\n{\"id\":\"2\",\"late\":\"x\"}\n{\"id\":3,\"other\":0}\n{\"id\":3.5}", schema, size)
		if err != nil || got.String() != "late text|ID integer\nNULL|1\nx|2\nNULL|3" || len(got.Faults) != 1 || got.Faults[0].Line != 4 {
			t.Errorf("%s: %q, %v, %v", size, got, got.Faults, err)
		}
	}
}

// cells reads each record as the cells that the format yields, before any typing.
func cells(ctx context.Context, in tables.Input) (records []map[string]any, faults int, err error) {
	layout, err := json.Format{}.Open(ctx, in)
	if sampled, ok := layout.(tables.Discoverer); ok {
		layout, err = sampled.Discover(ctx, in)
	}
	if err != nil {
		return nil, 0, err
	}
	fields := layout.Outline().Fields
	all := make([]int, len(fields))
	for i := range all {
		all[i] = i
	}
	stream, err := layout.Scan(ctx, in, all, nil)
	if err != nil {
		return nil, 0, err
	}
	err = batch.InOrder(ctx, stream, func(b *batch.Batch) error {
		faults += len(b.Origin.Unread())
		for row := range b.Rows {
			record := map[string]any{}
			for i, col := range b.Cols {
				if col.Marks[row] == batch.String {
					record[fields[i].Name] = string(col.Bytes(row))
				} else if !col.Nulls.Has(row) {
					record[fields[i].Name], _ = decode[any](col.Bytes(row))
				}
			}
			records = append(records, record)
		}
		return nil
	})
	return records, faults, err
}

func decode[T any](text []byte) (value T, ok bool) {
	decoder := stdjson.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	ok = stdjson.Valid(text) && decoder.Decode(&value) == nil
	return value, ok
}

func values(depth int) *rapid.Generator[any] {
	kinds := []*rapid.Generator[any]{
		rapid.Bool().AsAny(), rapid.Int64().AsAny(), rapid.Float64().AsAny(), rapid.String().AsAny(), rapid.StringMatching(`[\\"\[\]{},\n a]*`).AsAny(),
	}
	if depth > 0 {
		kinds = append(kinds, rapid.SliceOfN(values(depth-1), 0, 3).AsAny(), objects(depth-1).AsAny())
	}
	return rapid.OneOf(kinds...)
}

func objects(depth int) *rapid.Generator[map[string]any] {
	keys := rapid.SampledFrom([]string{"a", "ab", "", `"`, "键", "a key that is longer than a lead's words", "a key that is longer than a lead's wordS"})
	return rapid.MapOfN(keys, values(depth), 0, 5)
}

func TestAgreesWithTheStandardLibrary(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		records := rapid.SliceOfN(objects(2), 1, 30).Draw(t, "records")
		var text bytes.Buffer
		encoder := stdjson.NewEncoder(&text)
		encoder.SetIndent("", rapid.SampledFrom([]string{"", "\t"}).Draw(t, "indent"))
		if rapid.Bool().Draw(t, "array") {
			_ = encoder.Encode(records)
		} else {
			records = slices.Insert(records, 0, map[string]any{"a": 1}) // shows how they are laid out
			for _, record := range records {
				_ = encoder.Encode(record)
			}
		}
		compact, _ := stdjson.Marshal(records)
		want, _ := decode[[]map[string]any](compact)
		size := fmt.Sprint("blockSize=", rapid.IntRange(1, 2000).Draw(t, "blockSize"))
		got, faults, err := cells(t.Context(), tablestest.Input("t.json", text.Bytes(), size))
		if err != nil || faults > 0 || !reflect.DeepEqual(got, want) {
			t.Fatalf("%s\n%v, %d faults, %v", &text, got, faults, err)
		}
	})
}

// FuzzRead checks that no block size changes the result, and that only valid JSON becomes a row.
func FuzzRead(f *testing.F) {
	f.Add(`{"a":1.5,"b":"x\n","c":[{"d":null}]}`, uint8(9))
	f.Add(`[{"a":1},{"a":"\"]"}]`, uint8(3))
	f.Fuzz(func(t *testing.T, text string, size uint8) {
		whole, wholeFaults, wholeErr := cells(t.Context(), tablestest.Input("t.json", []byte(text)))
		cut, cutFaults, cutErr := cells(t.Context(), tablestest.Input("t.json", []byte(text), fmt.Sprint("blockSize=", int(size)+1)))
		if errors.Is(errors.Join(wholeErr, cutErr), batch.ErrPanic) || (wholeErr == nil) != (cutErr == nil) || wholeErr == nil && len(whole)+wholeFaults != len(cut)+cutFaults {
			t.Fatalf("%v, %v; in blocks %v, %v", whole, wholeErr, cut, cutErr)
		}
		const known = `{"a":1,"b":"x","c":[]}` + "\n"
		if strings.ContainsAny(text, "\nNI") || strings.Count(text, "{") != 1 {
			return
		}
		rows, faults, err := cells(t.Context(), tablestest.Input("t.jsonl", []byte(known+text+"\n"+known)))
		if err == nil && faults == 0 && len(rows) == 3 && !stdjson.Valid([]byte(text)) {
			t.Fatalf("read %v", rows[1])
		}
	})
}

func TestObjectsThatAreAllBadStayObjects(t *testing.T) {
	if got, err := read(t.Context(), "t.jsonl", `{"a":1,"a":2}`); err != nil || len(got.Rows) != 0 || len(got.Faults) != 1 {
		t.Errorf("got %s, %v, %v", got, got.Faults, err)
	}
}

func TestDeclaredColumnsAmongKeysThatDifferInCase(t *testing.T) {
	declare := func(names ...string) string {
		return `defaultLineSchemaJson=[{"typeName":"text","column":"` + strings.Join(names, `"},{"typeName":"text","column":"`) + `"}]`
	}
	const both = `{"e":"trade","E":17}`
	if got, err := read(t.Context(), "t.jsonl", both, declare("E")); err != nil || got.String() != "E text\n17" ||
		!slices.Equal(got.Warnings, []string{`column E takes the key "E", and leaves out "e"`}) {
		t.Errorf("got %s, %q, %v", got, got.Warnings, err)
	}
	if got, err := read(t.Context(), "t.jsonl", both, declare("e", "E_2")); err != nil || got.String() != "e text|E_2 text\ntrade|17" || len(got.Warnings) > 0 {
		t.Errorf("got %s, %q, %v", got, got.Warnings, err)
	}
	late := strings.Repeat(`{"id":1,"x":0}`+"\n", 9) + `{"ID":2,"x":0,"X":0}` + "\n" + `{"id":3,"ID":4}`
	if got, err := read(t.Context(), "t.jsonl", late, declare("id"), "blockSize=50"); err != nil || len(got.Rows) != 10 || got.Rows[9] != "2" || len(got.Faults) != 1 {
		t.Errorf("got %s, %v, %v", got, got.Faults, err)
	}
}
