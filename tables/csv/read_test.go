package csv_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/unicode"

	"ccvfs/backends"
	"ccvfs/batch"
	"ccvfs/settings"
	"ccvfs/tables"
	"ccvfs/tables/formats"
	"ccvfs/tables/tablestest"
)

func input(name, text string, options ...string) tables.Input {
	return tablestest.Input(name, []byte(text), options...)
}

type growing struct{ backends.File }

func (growing) Check() (bool, error) { return true, nil }

// show reads a file as `names / row / row`, with | between cells, ∅ for NULL,
// and then each fault after ! and each warning after ?.
func show(ctx context.Context, in tables.Input) string {
	format := formats.For(in.Name, in.Settings).Format
	layout, err := format.Open(ctx, in)
	if discoverer, ok := layout.(tables.Discoverer); ok {
		layout, err = discoverer.Discover(ctx, in)
	}
	if err != nil {
		return "error: " + err.Error()
	}
	var names, notes []string
	var fields []int
	for i, field := range layout.Outline().Fields {
		names, fields = append(names, field.Name), append(fields, i)
	}
	lines := []string{strings.Join(names, "|")}
	warnings := layout.Outline().Warnings
	ctx = tables.WithWarnings(ctx, func(message string) { warnings = append(warnings, message) })
	rows, err := layout.Scan(ctx, in, fields, nil)
	if err == nil {
		err = batch.InOrder(ctx, rows, func(b *batch.Batch) error {
			lines = append(lines, showRows(b)...)
			for _, fault := range b.Origin.Unread() {
				notes = append(notes, fmt.Sprintf(" !%d%s %s", fault.Line, fault.Column, fault.Reason))
			}
			return nil
		})
	}
	if err != nil {
		return "error: " + err.Error()
	}
	for _, warning := range warnings {
		notes = append(notes, " ?"+warning)
	}
	return strings.Join(lines, " / ") + strings.Join(notes, "")
}

func showRows(b *batch.Batch) (lines []string) {
	for row := range b.Rows {
		cells := make([]string, len(b.Cols))
		for i, col := range b.Cols {
			if cells[i] = "∅"; !col.Nulls.Has(row) {
				cells[i] = string(col.AppendText(nil, row))
			}
		}
		lines = append(lines, strings.Join(cells, "|"))
	}
	return lines
}

// matches takes … in want for any text.
func matches(got, want string) bool {
	first, rest, open := strings.Cut(want, "…")
	got, ok := strings.CutPrefix(got, first)
	for at := 0; ok && open && at <= len(got); at++ {
		if matches(got[at:], rest) {
			return true
		}
	}
	return ok && !open && got == ""
}

// declare spells a schema of columns given as name or name:type.
func declare(columns ...string) string {
	for i, column := range columns {
		name, typeName, _ := strings.Cut(column+":text", ":")
		columns[i] = fmt.Sprintf(`{"column":%q,"typeName":%q}`, name, strings.TrimSuffix(typeName, ":text"))
	}
	return "defaultLineSchemaJson=[" + strings.Join(columns, ",") + "]"
}

type readCase struct {
	name, text, want string
	options          []string
}

func checkReads(t *testing.T, file string, cases []readCase) {
	for _, c := range cases {
		for _, blockSize := range []string{"1", "7", "256KiB"} {
			in := input(file, c.text, append(c.options, "blockSize="+blockSize)...)
			if got := show(t.Context(), in); !matches(got, c.want) {
				t.Errorf("%s, in blocks of %s:\n got %q\nwant %q", c.name, blockSize, got, c.want)
				break
			}
		}
	}
}

func with(options ...string) []string { return options }

func TestDialects(t *testing.T) {
	checkReads(t, "t.csv", []readCase{
		{"empty", "", "", nil},
		{"header only", "id,item", "id|item", nil},
		{"nulls", "a,b,c\n,\"\",\\N\n1,\"\\N\",NULL\n", `a|b|c / ∅||∅ / 1|\N|NULL`, nil},
		{"nullFormat", "a,b,c\nnil,\"nil\",\\N\n", `a|b|c / ∅|nil|\N`, with("nullFormat=nil")},
		{"keepEmpty", "a,b\n,\\N\n", `a|b / |∅`, with("keepEmpty=true")},
		{"quotes", "a,b\n\"x,\"\"y\"\"\r\nz\",5\" nail\n\"Big\" Joe,\"q\" \n", "a|b / x,\"y\"\r\nz|5\" nail / \"Big\" Joe|q", nil},
		{"line ends", "a,b\r\n1,x\r\r\n2,\"y\"\r\n3,z\n\x1a", "a|b / 1|x / 2|y / 3|z", nil},
		{"returns", "a,b\r1,\"x\ny\"\r2\r3,z\r", "a|b / 1|x\ny / 3|z !4 1 field…", nil},
		{"semicolons", "item;price\nbolt;1.234,50\nnut;0,25\n", "item|price / bolt|1.234,50 / nut|0,25", nil},
		{"semicolons, no header", "1,5;2,5\n3,5;4,5\n", "| / 1,5|2,5 / 3,5|4,5", nil},
		{"tabs and prose", "Roe, Jo\t30\nLee, Al\t41\n", "| / Roe, Jo|30 / Lee, Al|41", nil},
		{"lists in cells", "1,a|b,3\n2,c|d,4\n", "|| / 1|a|b|3 / 2|c|d|4 ?…colSep…", nil},
		{"a list in the last cell", "1,a;b;c\n2,d;e;f\n", "| / 1|a;b;c / 2|d;e;f ?…colSep…", nil},
		{"one row with a list", "1,a;b;c\n", "| / 1|a;b;c ?…colSep…", nil},
		{"hive", "1\x01a,b\n2\x01c\n", "| / 1|a,b / 2|c", nil},
		{"announced", "\ufeffsep=:\r\na:b\r\n1,2:3\r\n4\r\n", "a|b / 1,2|3 !4 …", nil},
		{"spaced", "a, b, c\n1, \"x, y\",  z\n2, , \\N\n", "a|b|c / 1|x, y| z / 2|∅|∅", nil},
		{"spaced but for quotes", "a, b\n1,\"x\"\n2, y\n", "a|b / 1|x / 2|y", nil},
		{"some spaces", "a,b\n1, x\n2,y\n", "a|b / 1| x / 2|y", nil},
		{"trailing separator", "a,b,\n1,x,\n2,y,\n", "a|b / 1|x / 2|y", nil},
		{"trailing separator below the header", "a,b\n1,x,\n2,y,\n", "a|b / 1|x / 2|y", nil},
		{"trailing separator, no header", "1|x|\n2|y|\n", "| / 1|x / 2|y", nil},
		{"empty last column", "a,b\n1,\n2,\n", "a|b / 1|∅ / 2|∅", nil},
		{"one column", "\ntag\nred\n\nblue;teal\n\n\n", "tag / red / ∅ / blue;teal", nil},
		{"one column of decimals", "price\n1,5\n2\n0,25\n", "price / 1,5 / 2 / 0,25", nil},
		{"one column and a surplus field", "n\n1\n2,3\n", "n / 1 !3 2 fields…", nil},
		{"long separator", "a$$b\n1$$x$y\n2$$\"$$\"\n", "a|b / 1|x$y / 2|$$", with(`colSep=\$\$`)},
		{"line separators", "1,'a,b'~2,'c'^^3,d", "| / 1|a,b / 2|c / 3|d", with("quote='", "lineSep=~", "lineSep=^^")},
		{"CRLF only", "a,b\r\n1,x\ny\r\n", "a|b / 1|x\ny", with(`lineSep=\r\n`)},
		{"no quote", "a,b\n\"1,2\"\n", "a|b / \"1|2\"", with("quote=none")},
		{"escape", `a,b` + "\n" + `"x\"y\\",C:\dir\,2` + "\n" + `\N,"\\N"`, `a|b / x"y\|C:\dir,2 / ∅|\N`, with(`escape=\`)},
		{"dump", "a\tb\nx\\ty\\n\t\\N\n", "a|b / x\ty\n|∅", with(`escape=\`, "quote=none")},
		{"a stray NUL", "a,b\n1,x\x00y\n", "a|b / 1|x\x00y", nil},
	})
}

func TestHeadersTitlesAndFooters(t *testing.T) {
	checkReads(t, "t.csv", []readCase{
		{"no header", "1,bolt\n2,nut\n", "| / 1|bolt / 2|nut", nil},
		{"one row", "1,bolt", "| / 1|bolt", nil},
		{"no header, a NULL first", "ann,\nbo,5\n", "| / ann|∅ / bo|5", nil},
		{"no header, a leading zero first", "007,x\n123,y\n", "| / 007|x / 123|y", nil},
		{"empty corner", ",name\n0,x\n1,y\n", "|name / 0|x / 1|y", nil},
		{"years", "region,2023,2024\nnorth,5,6\n", "region|2023|2024 / north|5|6", nil},
		{"months", "region,202412,202501\nnorth,5,6\n", "region|202412|202501 / north|5|6", nil},
		{"years as data", "a,2023,2024\nb,2019,2021\n", "|| / a|2023|2024 / b|2019|2021", nil},
		{"told", "1,2\n3,4\n", "1|2 / 3|4", with("header=true")},
		{"told otherwise", "a,b\n3,4\n", "| / a|b / 3|4", with("header=false")},
		{"padded title", "Stock,,\n,,\nid,item,qty\n1,bolt,4\n,,\n \n", "id|item|qty / 1|bolt|4 ?skipped 1 row …", nil},
		{"titles", "Stock\n# made today\n\nid;qty\n1;4\n", "id|qty / 1|4", nil},
		{"title above text", "Staff\n\nname,city\nAl,Oslo\n", "name|city / Al|Oslo", nil},
		{"comments above text", "# Staff\n# 2024\nname,city\nAl,Oslo\nBo,Rome\n", "name|city / Al|Oslo / Bo|Rome", nil},
		{"title above one column", "Stock\n\nqty\n1\n", "qty / 1 ?…skipRows=0…", nil},
		{"names that hold commas", "name\nRoe, Jo\nLee, Al\n", "name !2 2 fields… !3 …", nil},
		{"title above dates", "Sales,,\nregion,2024-01-01,2024-02-01\nnorth,5,6\n", "region|2024-01-01|2024-02-01 / north|5|6", nil},
		{"title above a year", "Sales\n\nid,2024\n1,5\n", "id|2024 / 1|5", nil},
		{"padded notes", "Sales,,\nBy Al,,Day: 1\nitem,qty,price\nbolt,3,1.5\n", "item|qty|price / bolt|3|1.5 ?…", nil},
		{"two tables", "a,b\n1,2\n\nc,d,e\n1,2,3\n", "a|b / 1|2 !4 3 fields… !5 …", nil},
		{"empty corner above text", ",n\nr1,unknown\nr2,3\n", "|n / r1|unknown / r2|3", nil},
		{"title with a comma", "Stock, March\n\nid,qty\n1,4\n", "id|qty / 1|4 ?…skipRows=0…", nil},
		{"notes", "Account,12\nYear,2024\nid,item,qty\n1,bolt,4\n", "id|item|qty / 1|bolt|4 ?…skipRows=0…", nil},
		{"short header", "a,b\n1,2,3\n4,5,6\n", "a|b !2 3 fields… !3 3 fields…", nil},
		{"sparse first row", "1,,\n2,a,b\n3,c,d\n", "|| / 1|∅|∅ / 2|a|b / 3|c|d", nil},
		{"skipRows", "\"x\n\ny,z\na,b\n1,2\n3\n", "a|b / 1|2 !6 …", with("skipRows=3")},
		{"skipRows past the end", "a,b\n", "", with("skipRows=9")},
		{"total", "item,qty\na,1\nb,2\nTotal:,3\n", "item|qty / a|1 / b|2 / Total:|3 ?…skipFooter=1…", nil},
		{"total and notes", "item,qty\na,1\nb,2\n合 计,3\nby Al,\n", "item|qty / a|1 / b|2 / 合 计|3 / by Al|∅ ?…skipFooter=2…", nil},
		{"notes", "id,qty\n1,1\n2,2\nby Al,\n", "id|qty / 1|1 / 2|2 / by Al|∅ ?…skipFooter=1…", nil},
		{"sparse last row", "item,qty\na,1\nb,\n", "item|qty / a|1 / b|∅", nil},
		{"units", "id,mass\n,kg\n1,2\n3,4\n", "id|mass / ∅|kg / 1|2 / 3|4 ?…headerRows=2…", nil},
		{"a rule and more names", "id,n\n--,-\n编号,数\n1,2\n3,4\n", "id|n / … ?…headerRows=3…", nil},
		{"no value is no unit", "item,n\na,-\nb,2\nc,4\n", "item|n / a|- / b|2 / c|4", nil},
		{"headerRows", "Stock\n\nid,mass\n,kg\n1,2\n", "id|mass / 1|2", with("headerRows=2")},
		{"headerRows past the end", "id,mass\n", "id|mass", with("headerRows=3")},
		{"skipFooter", "item,qty\na,1\n\n合计,1\nmade today\n,\n\n", "item|qty / a|1", with("skipFooter=2")},
		{"footer", "item,qty\na,1\nmade today\n", "item|qty / a|1 !3 …skipFooter…", nil},
	})
}

func TestBadRecords(t *testing.T) {
	checkReads(t, "t.csv", []readCase{
		{"wrong widths", "a,b\n1,\"x\ny\"\n2,x,y\n3\n4,z\n", "a|b / 1|x\ny / 4|z !4 3 fields where 2 should be… !5 …padShortRows…", nil},
		{"padShortRows", "a,b\n3\n4,z\n", "a|b / 3|∅ / 4|z", with("padShortRows=true")},
		{"unclosed quote", "a,b\n1,\"x\n2,y\n", "a|b / 2|y !2 a quote is never closed…", nil},
		{"unclosed quote before others", "a,b\n1,\"x\n2,y\n3,\"z\"\n", "a|b / 2|y / 3|z !2 a quote is never closed…", nil},
		{"unclosed quote in the header", "a,\"b\n1,2\n", "error: line 1: a quote…", with("header=true")},
		{"backslashes", "a,b\n1,\"x\\\"y\"\n", `a|b !2 …escape=\…`, nil},
		{"long record", "a,b\n1,2\n3," + strings.Repeat("x", 99) + "\n4,5\n", "error: line 3: …maxRecordSize", with("maxRecordSize=100")},
		{"longest record", "a,b\n3," + strings.Repeat("x", 98) + "\r\n", "a|b / 3|x…", with("maxRecordSize=100")},
		{"many columns", "a,b,c,d,e\n1,2,3,4,5\n", "error: line 1: …maxColumns", with("maxColumns=3")},
		{"binary", "PK\x03\x04\x00\x00\x08\xff\xfe", "error: this is not a text file…", nil},
	})
}

func TestDeclaredColumns(t *testing.T) {
	schema := declare("id:integer", "item")
	checkReads(t, "t.csv", []readCase{
		{"names repeated", " ID ,Item,more\n1,x,y\n", "ID|Item|more / 1|x|y", with(schema)},
		{"other names", "no,name\n1,x\n", "| / no|name / 1|x", with(schema)},
		{"separators only", ",\n1,x\n\n,\n", "| / ∅|∅ / 1|x / ∅|∅", with(schema)},
		{"skipEmptyRows", "1,x\n,\n", "| / 1|x ?skipped…", with(schema, "skipEmptyRows=true")},
		{"shifted row", "1,x\n2,y,z\n3,y,z\n", "| / 1|x !2 3 fields… !3 …", with(schema)},
		{"ignoreExtraFields", "1,x,y\n2,y\n3,y,z,w\n4\n", "|| / 1|x|y / 2|y|∅ / 3|y|z !4item …", with(schema, "ignoreExtraFields=true")},
		{"idx past the end", "1\n", "| !1item idx 1 is past…", with(schema)},
		{"bytes", "1,\xff\x00\n", "| / 1|\xff\x00", with(declare("id", "raw:bytes"))},
		{"text beside bytes", "1,x\n\xff,x\n", "error: line 2: …encoding…", with(declare("id", "raw:bytes"))},
	})
}

func TestText(t *testing.T) {
	checkReads(t, "t.log", []readCase{
		{"verbatim", "\na, b\r\n\n\"half\n\\N\n\nend", "line /  / a, b /  / \"half / \\N /  / end", nil},
		{"progress", "10%\r90%\rdone\n", "line / 10%\r90%\rdone", nil},
		{"returns", "a\rb\r", "line / a / b", nil},
		{"last line blank", "a\n\n", "line / a / ", nil},
		{"skipped", "a\nb\nc\n", "line / b", with("skipRows=1", "skipFooter=1")},
		{"declared line", "l\n\na,b\n", " / l /  / a,b", with(declare("l"))},
		{"declared number", "1\n\\N\n\n", " / 1 / ∅", with(declare("n:integer"))},
		{"split", "1#\"a#\n\n2#b,c#d\n", "|| / 1|\"a|∅ / 2|b,c|d", with(declare("a", "b", "c"), "colSep=#")},
		{"not split", "1,2\n", "| !1b …colSep…", with(declare("a", "b"))},
	})
}

func TestEncodings(t *testing.T) {
	gbk, _ := simplifiedchinese.GBK.NewEncoder().String("id|word\n1|億\n")
	utf16, _ := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String("名\t数\r\n\ufffd\t3\r\n")
	checkReads(t, "t.csv", []readCase{
		{"gbk", gbk, "id|word / 1|億", with("encoding=gbk")},
		{"gbk unnamed", gbk, "error: line 2: …encoding…", nil},
		{"gbk damaged", gbk + "2|\x81\n", "error: line 3: …encoding…", with("encoding=gbk")},
		{"the mark wins", "\ufeffa\n億\n", "a / 億", with("encoding=gbk")},
		{"utf-16", utf16, "名|数 / \ufffd|3", nil},
		{"utf-16 damaged", "\xfe\xff\x00a\x00\n\xd8\x00\x00x", "error: line 2: …", nil},
		{"utf-16 without a mark", "a\x00,\x00b\x00\n\x00", "error: …encoding=utf-16le…", nil},
	})
}

func TestALargeFileIsDecodedInPieces(t *testing.T) {
	lines := strings.Repeat("1,億上ਊ😀\n", 40_000) + "2," + strings.Repeat("ਊĀ😀a", 60_000) + "\n3,z"
	for name, from := range map[string]encoding.Encoding{
		"gb18030": simplifiedchinese.GB18030, "utf-16le": unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM), "utf-16be": unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
	} {
		stored, _ := from.NewEncoder().String("a,b\n" + lines)
		if got := show(t.Context(), input("t.csv", stored, "encoding="+name)); got != "a|b / "+strings.NewReplacer(",", "|", "\n", " / ").Replace(lines) {
			t.Errorf("%s: got %.80q", name, got)
		}
		if got := show(t.Context(), input("t.csv", stored+"\x81", "encoding="+name)); !matches(got, "error: line 40003: …") {
			t.Errorf("%s, cut short: got %.80q", name, got)
		}
	}
}

func TestALetterCutShortAtTheEndOfAPiece(t *testing.T) {
	const piece = 64 << 10
	for _, c := range [][2]string{{"gb18030", "\x81\x30"}, {"euc-jp", "\x8f"}} {
		text := "a,b\n1," + strings.Repeat("x", piece-20) + c[1] + "\n" + strings.Repeat("y", 20) + "\n2,z\n"
		if got := show(t.Context(), input("t.csv", text, "encoding="+c[0])); !matches(got, "error: line 2: …encoding…") {
			t.Errorf("%s: got …%q", c[0], got[max(len(got)-60, 0):])
		}
	}
}

// A column's type must not depend on whether the sample has the cell that could be read two ways.
func TestAnAmbiguousCellBeyondTheSample(t *testing.T) {
	for usual, late := range map[string]string{"12.50": "(1)", "(12.50)": "12-", "2024-03-01 09:00": "2024-03-01 09:00-10:00"} {
		in := input("t.csv", "id,v\n"+strings.Repeat("1,"+usual+"\n", 30_000)+"2,"+late+"\n3,"+usual+"\n")
		table, err := tablestest.Read(t.Context(), formats.For(in.Name, in.Settings).Format, in)
		if err != nil {
			t.Fatal(err)
		}
		if got := table.Rows[30_000]; got != "2|"+late || len(table.Warnings) != 1 {
			t.Errorf("%s after %s: got %s, with warnings %q", late, usual, got, table.Warnings)
		}
	}
}

// Beyond the sample, only the scan can tell.
func TestTheEndOfALargeFile(t *testing.T) {
	const rows = 30_000
	body := strings.Repeat("1,abc\n", rows)
	var zipped bytes.Buffer
	zipper := gzip.NewWriter(&zipped)
	_, err := zipper.Write([]byte("a,b\n" + body + "Total,9\n"))
	if err = errors.Join(err, zipper.Close()); err != nil {
		t.Fatal(err)
	}
	grown := input("t.csv", "a,b\n"+body+"2,x\n3,ab")
	grown.File = growing{grown.File}
	last := strconv.Itoa(rows + 2)
	for want, in := range map[string]tables.Input{
		"…1|abc / Total|9 ?…skipFooter=1…":               input("t.csv.gz", zipped.String()),
		"…1|abc":                                         input("t.csv", "a,b\n"+body+"Total,9\n", "skipFooter=1"),
		"…1|abc / 2|x":                                   grown,
		"error: line " + last + ": …encoding…":           input("t.csv", "a,b\n"+body+"2,\xb2\n"),
		"…1|abc / 3|y !" + last + " a quote is…":         input("t.csv", "a,b\n"+body+"2,\"x\n3,y\n"),
		"error: line 40002: …maxRecordSize":              input("t.csv", "a,b\n"+body+body[:60000]+"2,\"x\n"+body, "maxRecordSize=1000"),
		"a|b| / 1|x|∅ … / 2|y|late":                      input("t.csv", "a,b,\n"+strings.Repeat("1,x,\n", rows)+"2,y,late\n"),
		"a|b / 1|x…x / 1|abc … / 2|\"y !600004 1 field…": input("t.csv", "a,b\n1,\""+strings.Repeat("x", 3<<20)+"\"\n"+strings.Repeat(body, 20)+"2,\"\"\"y\"\n3\n"),
		"a|b / 1|2 !70003 1 field…":                      input("t.csv", strings.Repeat("\n", 70000)+"a,b\n1,2\n3"),
		"c|d / 5|6":                                      input("t.csv", body+"c,d\n5,6\n", "skipRows="+strconv.Itoa(rows)),
	} {
		if got := show(t.Context(), in); !matches(got, want) {
			t.Errorf("got %.80q ... %q, want %q", got, got[max(len(got)-200, 0):], want)
		}
	}
}

func TestDetectedSettingsReadTheSameRows(t *testing.T) {
	for _, text := range []string{
		"sep=|\nStock\n\nid|qty\n1|2\n", "Stock;\r;\rid;qty\r1;2\r", "1\t2\n", "\n\nid, qty,\n1, 2,\n", "\"A\nB\",\n\nid,qty\n1,2\n",
	} {
		in := input("t.csv", text)
		layout, err := formats.For(in.Name, in.Settings).Format.Open(t.Context(), in)
		if err != nil {
			t.Fatal(err)
		}
		key, value, _ := strings.Cut(declare("x", "y"), "=")
		if in.Settings, err = in.Settings.With(append(layout.Outline().Detected, settings.Pair{Key: key, Value: value})...); err != nil {
			t.Fatal(err)
		}
		if _, rows, _ := strings.Cut(show(t.Context(), in), " / "); rows != "1|2" {
			t.Errorf("%q with %v: %q", text, layout.Outline().Detected, rows)
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, text := range []string{"a,b\n1,\"x\"\"\n\"\r\n", "T\n\na; b;\n1; 2;\n", "sep=|\r1|'\r", "\xff\xfea\x00"} {
		f.Add(text, uint8(3))
	}
	f.Fuzz(func(t *testing.T, text string, blockSize uint8) {
		want := show(t.Context(), input("t.csv", text))
		got := show(t.Context(), input("t.csv", text, fmt.Sprint("blockSize=", int(blockSize)+1)))
		const hint = "; skipFooter leaves out a footer" // given only in the last block
		if strings.ReplaceAll(got, hint, "") != strings.ReplaceAll(want, hint, "") || strings.Contains(want, batch.ErrPanic.Error()) {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}
