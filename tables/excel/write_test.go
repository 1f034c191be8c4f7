package excel_test

import (
	"bytes"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"
	"pgregory.net/rapid"

	"ccvfs/batch"
	"ccvfs/tables/excel"
	"ccvfs/tables/infer"
	"ccvfs/tables/tablestest"
	"ccvfs/testkit"
)

var everyKind = []batch.Column{
	{Name: "s"},
	{Name: "b", Type: batch.Type{Kind: batch.Boolean}},
	{Name: "n", Type: batch.Type{Kind: batch.BigInt}},
	{Name: "d", Type: batch.Type{Kind: batch.Decimal, Size: 38, Scale: 2}},
	{Name: "f", Type: batch.Type{Kind: batch.Double}},
	{Name: "day", Type: batch.Type{Kind: batch.Date}},
	{Name: "clock", Type: batch.Type{Kind: batch.Time, Scale: 6}},
	{Name: "at", Type: batch.Type{Kind: batch.DateTime, Scale: 6}},
}

var awkwardRows = []string{
	"=1+1|1|-7|12.50|0.30000000000000004|2024-03-01|09:30:00|2024-03-01 09:30:00.123000",
	"NULL|NULL|NULL|NULL|NULL|NULL|NULL|NULL",
	" a\r\nb |0|9007199254740993|12345678901234567890.01|1e300|1899-12-31|23:59:59.999999|9999-12-31 23:59:59.999999",
	"|NULL|NULL|NULL|NULL|NULL|NULL|NULL",
}

func batchOf(t *testing.T, columns []batch.Column, rows ...string) *batch.Batch {
	t.Helper()
	b := batch.New(columns)
	for _, row := range rows {
		for i, value := range strings.Split(row, "|") {
			var text batch.Vector
			if text.AppendString(value); value == "NULL" {
				b.Cols[i].AppendNull()
			} else if err := infer.Cast(b.Cols[i], &text, 0); err != nil {
				t.Fatal(err)
			}
		}
		b.Rows++
	}
	return b
}

func write(t *testing.T, columns []batch.Column, rows ...string) []byte {
	t.Helper()
	data, err := tablestest.Write(t.Context(), excel.Format{}, "t.xlsx", columns, batchOf(t, columns, rows...))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestWrittenValuesReadBack(t *testing.T) {
	data := write(t, everyKind, awkwardRows...)
	got, err := read(t, "t.xlsx", data)
	if err != nil || !slices.Equal(got.Columns, everyKind) || !slices.Equal(got.Rows, awkwardRows) {
		t.Errorf("%q, %v", got, err)
	}
	file, err := excelize.OpenReader(bytes.NewReader(data))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	const shown = "=1+1|TRUE|-7|12.50|0.3|2024-03-01|09:30:00.000|2024-03-01 09:30:00"
	if rows, err := file.GetRows("Sheet1"); err != nil || !strings.HasPrefix(strings.Join(rows[1], "|"), shown) {
		t.Errorf("excelize shows %q, %v", rows, err)
	}
}

func TestWrittenTextReadsBack(t *testing.T) {
	pieces := rapid.SampledFrom([]string{"_x", "005F", "0041", "_", "&", "amp;", "<", "]]>", "\r", "\n", " ", "\t", "\x00", "\uffff", "😀", "\ufffd", `"`, "="})
	rapid.Check(t, func(t *rapid.T) {
		b := batch.New(everyKind[:1])
		want := []string{"text", strings.Join(rapid.SliceOf(pieces).Draw(t, "pieces"), "")}
		for _, text := range want {
			b.Rows++
			b.Cols[0].AppendString(text)
		}
		data, err := tablestest.Write(t.Context(), excel.Format{}, "t.xlsx", everyKind[:1], b)
		if err != nil {
			t.Fatal(err)
		}
		if got, err := tablestest.Read(t.Context(), excel.Format{}, tablestest.Input("t.xlsx", data)); err != nil || !slices.Equal(got.Rows, want) {
			t.Fatalf("%q, %v", got, err)
		}
	})
}

func TestOpenpyxlReadsOursAndWeReadIts(t *testing.T) {
	const script = `
import io, sys, openpyxl
book = openpyxl.load_workbook(io.BytesIO(sys.stdin.buffer.read()))
assert book.active["A2"].data_type == "s", "text became a formula"
for row in book.active.iter_rows(values_only=True):
    print("|".join(str(value) for value in row), file=sys.stderr)
saved = io.BytesIO()
book.save(saved)
sys.stdout.buffer.write(saved.getvalue())`
	const want = "s|b|n|d|f|day|clock|at\n" +
		"=1+1|True|-7|12.5|0.30000000000000004|2024-03-01 00:00:00|09:30:00|2024-03-01 09:30:00.123000\n" +
		"None|None|None|None|None|None|None|None\n" +
		" a\r\nb |False|9007199254740993|12345678901234567890.01|1e+300|1899-12-31|23:59:59.999999|9999-12-31 23:59:59.999999\n"
	var printed strings.Builder
	command := exec.CommandContext(t.Context(), testkit.Python(t, "openpyxl"), "-c", script)
	command.Stdin, command.Stderr = bytes.NewReader(write(t, everyKind, awkwardRows[:3]...)), &printed
	saved, err := command.Output()
	if err != nil || printed.String() != want {
		t.Fatalf("%v\n%s", err, &printed)
	}
	// openpyxl saves numbers to 16 digits.
	first := strings.Replace(awkwardRows[0], "0.30000000000000004", "0.3", 1)
	if got, err := read(t, "t.xlsx", saved); err != nil || !slices.Equal(got.Columns, everyKind) || len(got.Rows) != 3 || got.Rows[0] != first {
		t.Errorf("%q, %v", got, err)
	}
}

func TestWriteRefusesWhatASheetCannotHold(t *testing.T) {
	text := everyKind[:1]
	for want, b := range map[string]*batch.Batch{
		"row 2, column s: a cell cannot hold": batchOf(t, []batch.Column{{Type: batch.Type{Kind: batch.Bytes}}}, "a\xff"),
		"at most 32767":                       batchOf(t, text, strings.Repeat("😀", 16384)),
		"at most 1048576 rows":                {Rows: 1 << 20},
	} {
		if _, err := tablestest.Write(t.Context(), excel.Format{}, "t.xlsx", text[:len(b.Cols)], b); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", want, err)
		}
	}
}
