package excel_test

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"maps"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"

	"ccvfs/batch"
	"ccvfs/tables"
	"ccvfs/tables/excel"
	"ccvfs/tables/tablestest"
)

// The styles of the workbooks that xlsx makes.
const styles = `<styleSheet><numFmts><numFmt numFmtId="164" formatCode="yyyy&quot;年&quot;m&quot;月&quot;;@"/>` +
	`<numFmt numFmtId="165" formatCode="[Red]0.0&quot; days&quot;\h"/><numFmt numFmtId="166" formatCode="[$-409]d/m/yy h:mm:ss.000 AM/PM"/></numFmts>` +
	`<cellStyleXfs><xf numFmtId="14"/></cellStyleXfs><cellXfs><xf/><xf numFmtId="14"/><xf numFmtId="22"/><xf numFmtId="21"/><xf numFmtId="46"/>` +
	`<xf numFmtId="164"/><xf numFmtId="165"/><xf numFmtId="166"/><xf numFmtId="31"/></cellXfs></styleSheet>`

type parts map[string]string

// xlsx makes a workbook of one sheet, with any parts replaced.
func xlsx(rows string, replaced parts) []byte {
	all := parts{
		"_rels/.rels":     `<Relationships><Relationship Type="x/officeDocument" Target="/xl/workbook.xml"/></Relationships>`,
		"xl/workbook.xml": `<workbook xmlns:r="r"><sheets><sheet name="S" r:id="1"/></sheets></workbook>`,
		"xl/_rels/workbook.xml.rels": `<Relationships><Relationship Id="1" Type="x/worksheet" Target="Sheet.xml"/>` +
			`<Relationship Type="x/styles" Target="styles.xml"/><Relationship Type="x/sharedStrings" Target="../xl/strings.xml"/></Relationships>`,
		"xl/styles.xml":  styles,
		"xl/strings.xml": `<sst><si><t>zero</t></si><si/><si><r><t>ri</t></r><r><t xml:space="preserve">ch </t></r><rPh><t>hint</t></rPh></si></sst>`,
		"xl/sheet.xml":   `<?xml version="1.0"?><worksheet><sheetData>` + rows + `</sheetData><rowBreaks/></worksheet>`,
	}
	maps.Copy(all, replaced)
	return zipped(all)
}

func zipped(all parts) []byte {
	var data bytes.Buffer
	w := zip.NewWriter(&data)
	for _, name := range slices.Sorted(maps.Keys(all)) {
		entry, _ := w.Create(name)
		_, _ = io.WriteString(entry, all[name])
	}
	_ = w.Close()
	return data.Bytes()
}

// sheetOf spells rows of values between bars. Those that start with a digit are numbers.
func sheetOf(rows ...string) string {
	var text strings.Builder
	for _, row := range rows {
		text.WriteString("<row>")
		for value := range strings.SplitSeq(row, "|") {
			switch {
			case value == "":
				text.WriteString(`<c s="1"/>`)
			case value[0]-'0' <= 9:
				fmt.Fprintf(&text, "<c><v>%s</v></c>", value)
			default:
				fmt.Fprintf(&text, `<c t="inlineStr"><is><t>%s</t></is></c>`, value)
			}
		}
		text.WriteString("</row>")
	}
	return text.String()
}

// read checks that the size of the blocks makes no difference.
func read(t *testing.T, name string, data []byte, pairs ...string) (tablestest.Table, error) {
	t.Helper()
	table, err := tablestest.Read(t.Context(), excel.Format{}, tablestest.Input(name, data, pairs...))
	cut, cutErr := tablestest.Read(t.Context(), excel.Format{}, tablestest.Input(name, data, append(pairs, "blockSize=23")...))
	if (err == nil) != (cutErr == nil) || err == nil && (cut.String() != table.String() || !slices.Equal(cut.Lines, table.Lines) || !slices.Equal(cut.Warnings, table.Warnings)) {
		t.Errorf("in small blocks: %.300q, %q, %v\nin large ones: %.300q, %q, %v", cut, cut.Warnings, cutErr, table, table.Warnings, err)
	}
	return table, err
}

func TestCells(t *testing.T) {
	for cell, want := range map[string]string{
		`<c><v>7.2999999999999998</v></c>`:                "decimal(18,1)\n7.3",
		`<c t="n"><v> 12.0 </v></c>`:                      "bigint\n12",
		`<c><v>1.5E-3</v></c>`:                            "decimal(18,4)\n0.0015",
		`<c><v>1.2345678901234568E+17</v></c>`:            "bigint\n123456789012345680",
		`<c><v>9007199254740993</v></c>`:                  "bigint\n9007199254740993",
		`<c><v>1E+300</v></c>`:                            "double\n1e300",
		`<c><v>0.30000000000000004</v></c>`:               "decimal(18,17)\n0.30000000000000004",
		`<c><f>0.1+0.2</f><v>0.30000000000000004</v></c>`: "decimal(18,1)\n0.3",
		`<c><f>1/3</f><v>0.33333333333333331</v></c>`:     "decimal(18,16)\n0.3333333333333333",
		`<c s="6"><v>45352</v></c>`:                       "bigint\n45352",
		`<c t="b"><v>1</v></c>`:                           "boolean\n1",

		`<c s="1"><v>45352</v></c>`:              "date\n2024-03-01",
		`<c s='5'><v>45352</v></c>`:              "date\n2024-03-01",
		`<c s = "8"><v>59</v></c>`:               "date\n1900-02-28",
		`<c s="1"><v>61</v></c>`:                 "date\n1900-03-01",
		`<c s="1"><v>-1</v></c>`:                 "date\n1899-12-29",
		`<c s="1"><v>60</v></c>`:                 "bigint\n60",
		`<c s="1"><v>20240301</v></c>`:           "bigint\n20240301",
		`<c s="1"><v>45352.3958333333</v></c>`:   "datetime\n2024-03-01 09:30:00",
		`<c s="2"><v>45352</v></c>`:              "datetime\n2024-03-01 00:00:00",
		`<c s="7"><v>45352.000001423614</v></c>`: "datetime(6)\n2024-03-01 00:00:00.123000",
		`<c s="3"><v>0.5</v></c>`:                "time\n12:00:00",
		`<c s="4"><v>1.5</v></c>`:                "text\n36:00:00",

		`<c t="d" s="1"><v>2024-03-01T00:00:00Z</v></c>`: "date\n2024-03-01",
		`<c t="d"><v>09:30:00.00000018</v></c>`:          "time\n09:30:00",

		`<c t="s"><v>2</v></c>`:                                              "text\nrich ",
		`<c t="str"><f>a&lt;b</f><v>007</v></c>`:                             "text\n007",
		`<x:c t="inlineStr"><x:is><x:t>a&amp;lt;&#x4e0a;</x:t></x:is></x:c>`: "text\na&lt;上",
		"<c t=\"str\"><v>a\r\nb_x000D_&#13;_x005F_x0041_</v></c>":            "text\na\nb\r\r_x0041_",
		`<c t="str"><v>_xD83D__xDE00_<![CDATA[<row r="9">&amp;]]>!</v></c>`:  "text\n😀<row r=\"9\">&amp;!",
	} {
		if got, err := read(t, "t.xlsx", xlsx(sheetOf("v")+"<row>"+cell+"</row>", nil), "header=true"); err != nil || got.String() != "v "+want {
			t.Errorf("%s: %q, %v", cell, got, err)
		}
	}
}

func TestTableIsFound(t *testing.T) {
	const declared = `defaultLineSchemaJson=[{"column":"qty","typeName":"integer","idx":2},{"column":"far","typeName":"text","idx":5}]`
	report := sheetOf("Stock report", "", "|id|qty||note", "|1|5||x", "||||", "|2|6", "|Total|11") + `<row><c t="s"><v>1</v></c><c t="str"><f>""</f><v/></c></row>`
	for _, test := range []struct {
		settings      []string
		want, warning string
	}{
		{nil, "id text|qty bigint|c3 text|note text\n1|5|NULL|x\n2|6|NULL|NULL\nTotal|11|NULL|NULL", "skipFooter"},
		{[]string{"skipFooter=1"}, "id bigint|qty bigint|c3 text|note text\n1|5|NULL|x\n2|6|NULL|NULL", ""},
		{[]string{"skipRows=5", "skipFooter=1", "header=false"}, "c1 bigint|c2 bigint\n2|6", ""},
		{[]string{"skipFooter=9"}, "c1 text", ""},
		{[]string{declared, "skipRows=2", "skipFooter=1"}, "qty integer|far text\n5|NULL\n6|NULL", ""},
	} {
		got, err := read(t, "t.xlsx", xlsx(report, nil), test.settings...)
		if warnings := strings.Join(got.Warnings, ";"); err != nil || got.String() != test.want || !strings.Contains(warnings, test.warning) || (warnings == "") != (test.warning == "") {
			t.Errorf("%q: %q, %q, %v", test.settings, got, warnings, err)
		}
	}
}

func TestLateSurprises(t *testing.T) {
	rows := sheetOf("|n") + strings.Repeat(sheetOf("|1"), 12_000) +
		`<row r="20000"><c r="B20000" t="e"><v>#DIV/0!</v></c></row><row><c r="B20001"><f>1+1</f><v/></c></row>` + sheetOf("left|2.5||right", "|Total|7")
	got, err := read(t, "t.xlsx", xlsx(rows, nil), "skipFooter=0")
	if err != nil || !strings.HasPrefix(got.String(), "c1 text|n text|c3 bigint|c4 text\nNULL|1|NULL|NULL") || got.Rows[12_002] != "left|2.5|NULL|right" || got.Lines[12_002] != 20002 {
		t.Fatalf("%.100q, %v", got, err)
	}
	for _, want := range []string{"B20000 (#DIV/0!)", "B20001", "skipFooter"} {
		if !strings.Contains(strings.Join(got.Warnings, ";"), want) {
			t.Errorf("no warning of %s in %q", want, got.Warnings)
		}
	}
	if got, err := read(t, "t.xlsx", xlsx(rows, nil), "skipFooter=2"); err != nil || !strings.HasPrefix(got.String(), "n bigint\n") || len(got.Rows) != 12_002 {
		t.Errorf("without the footer: %.100q, %v", got, err)
	}
}

func TestReadsWhatExcelizeWrites(t *testing.T) {
	file := excelize.NewFile()
	defer file.Close()
	_, err := file.NewSheet("二月")
	file.SetActiveSheet(1)
	err = errors.Join(err, file.SetWorkbookProps(&excelize.WorkbookPropsOptions{Date1904: new(true)}), file.SetSheetVisible("Sheet1", false),
		file.SetSheetRow("Sheet1", "A1", &[]any{1, 2}),
		file.SetSheetRow("二月", "AA3", &[]any{"name", "at", "ok"}),
		file.SetSheetRow("二月", "AA4", &[]any{" <nut> ", time.Date(2024, 3, 1, 9, 30, 0, 0, time.UTC), true}),
		file.AddChartSheet("Chart", &excelize.Chart{Type: excelize.Line, Series: []excelize.ChartSeries{{Values: "Sheet1!$A$1:$B$1"}}}))
	data, writeErr := file.WriteToBuffer()
	if err := errors.Join(err, writeErr); err != nil {
		t.Fatal(err)
	}
	sheets, err := excel.Format{}.Sheets(t.Context(), tablestest.Input("t.xlsx", data.Bytes()))
	if want := []tables.Sheet{{Name: "Sheet1", Hidden: true}, {Name: "二月"}}; err != nil || !slices.Equal(sheets, want) {
		t.Errorf("%v, %v", sheets, err)
	}
	const visible = "name text|at datetime|ok boolean\n <nut> |2024-03-01 09:30:00|1"
	for name, want := range map[string]string{"t.xlsx": visible, "t.xls#二月": visible, "t.xlsx#sheet1": "c1 bigint|c2 bigint\n1|2"} {
		if got, err := read(t, name, data.Bytes()); err != nil || got.String() != want {
			t.Errorf("%s: %q, %v", name, got, err)
		}
	}
}

func TestDisguises(t *testing.T) {
	book := xlsx(sheetOf("a|b", "1|x"), nil)
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, _ = w.Write(book)
	_ = w.Close()
	for name, data := range map[string][]byte{"tabs.xls": []byte("a\tb\r\n1\tx\r\n"), "t.xlsx.gz": packed.Bytes(), "t.zip#in.xlsx": zipped(parts{"in.xlsx": string(book)})} {
		if got, err := read(t, name, data); err != nil || got.String() != "a bigint|b text\n1|x" {
			t.Errorf("%s: %q, %v", name, got, err)
		}
	}
}

func TestRefusals(t *testing.T) {
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(64 << 20))
	sound, long := xlsx(sheetOf("a"), nil), strings.Repeat("x", 600_000)
	for want, data := range map[string][]byte{
		"empty":             nil,
		"HTML":              []byte("\ufeff\n<html><table>"),
		"neither":           {0, 1, 2},
		"cut short":         sound[:len(sound)/2],
		"no xlsx":           zipped(parts{"content.xml": ""}),
		"xlsb":              xlsx("", parts{"_rels/.rels": `<R><Relationship Type="officeDocument" Target="xl/workbook.bin"/></R>`}),
		"is missing":        xlsx("", parts{"xl/_rels/workbook.xml.rels": "<R/>"}),
		"does not end":      xlsx("", parts{"xl/sheet.xml": "<worksheet><sheetData>" + sheetOf("1")}),
		"malformed":         xlsx("<row><c><v>1</v>", nil),
		"follows row 2":     xlsx(`<row r="2"/><row r="1"><c><v>1</v></c></row>`, nil),
		"1048576 rows":      xlsx(`<row r="1048576"/><row/>`, nil),
		"16384 columns":     xlsx(`<row><c r="ZZZZZZZZZZZZZZZZ1"><v>1</v></c></row>`, nil),
		"cell B1: \"x\"":    xlsx(`<row><c r="B1"><v>x</v></c></row>`, nil),
		"shared string 3":   xlsx(`<row><c t="s"><v>3</v></c></row>`, nil),
		"UTF-8":             xlsx(sheetOf("\xff"), nil),
		"row or string":     xlsx(sheetOf(strings.Repeat(long, 5)), nil),
		"row 1 holds":       xlsx(`<row><c t="s"><v>0</v></c><c t="s"><v>0</v></c></row>`, parts{"xl/strings.xml": "<sst><si><t>" + long + "</t></si></sst>"}),
		"strings take more": xlsx(`<row><c t="s"><v>99</v></c></row>`, parts{"xl/strings.xml": "<sst>" + strings.Repeat("<si><t>"+long+"</t></si>", 30) + "</sst>"}),
		"styles.xml takes":  xlsx("", parts{"xl/styles.xml": long + long}),
	} {
		if got, err := read(t, "t.xlsx", data, "maxRecordSize=1MiB"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %.100q, %v", want, got, err)
		}
	}
	if _, err := read(t, "t.xlsx#Other", sound); err == nil || !strings.Contains(err.Error(), `only ["S"]`) {
		t.Error(err)
	}
}

func checkSurvives(t *testing.T, data []byte, pairs ...string) {
	t.Helper()
	_, err := tablestest.Read(t.Context(), excel.Format{}, tablestest.Input("t.xlsx", data, pairs...))
	if errors.Is(err, batch.ErrPanic) || errors.Is(err, tables.ErrGuess) {
		t.Fatal(err)
	}
}

func FuzzXLSX(f *testing.F) {
	f.Add(sheetOf("a|b", "1|x")+`<row r="7"><c r="C7" s="1"><f/><v>4.5</v></c><c t="s"><v>0</v></c></row>`,
		`<si><r><t>_x0041_&amp;<![CDATA[x]]></t></r></si><!-- -->`, `[h]"x"\y;0`, uint8(20))
	f.Fuzz(func(t *testing.T, rows, shared, format string, size uint8) {
		checkSurvives(t, xlsx(rows, parts{
			"xl/strings.xml": "<sst>" + shared + "</sst>",
			"xl/styles.xml":  `<s><numFmts><numFmt formatCode='` + format + `'/></numFmts><cellXfs><xf/><xf numFmtId="14"/></cellXfs></s>`,
		}), fmt.Sprint("blockSize=", int(size)+1))
	})
}
