package excel_test

import (
	"encoding/binary"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"

	"ccvfs/testkit"
)

// record spells a BIFF record whose fields are numbers of fixed size, or strings of bytes.
func record(kind uint16, fields ...any) []byte {
	var body []byte
	for _, field := range fields {
		if text, ok := field.(string); ok {
			field = []byte(text)
		}
		body, _ = binary.Append(body, binary.LittleEndian, field)
	}
	head, _ := binary.Append(nil, binary.LittleEndian, []uint16{kind, uint16(len(body))})
	return append(head, body...)
}

type words = []uint16

var bof, eof = record(0x809, words{0x600, 0}), record(0x0a)

// biff makes the stream of a workbook with one sheet, whose style 1 is a date.
func biff(globals []byte, cells ...[]byte) []byte {
	head := slices.Concat(bof, record(0xe0, words{0, 0}), record(0xe0, words{0, 14}), globals)
	sheet := func(offset int) []byte { return record(0x85, uint32(offset), "\x00\x00\x01\x00S") }
	return slices.Concat(head, sheet(len(head)+len(sheet(0))+len(eof)), eof, bof, slices.Concat(cells...), eof)
}

func everyRecord() []byte {
	// The first string has a formatting run, and goes on in wide letters amid a surrogate pair.
	shared := slices.Concat(
		record(0xfc, []uint32{2, 2}, words{6}, "\x08", words{1}, "caf\xe9"),
		record(0x3c, "\x01", words{0xd83d}), record(0x3c, "\x01", words{0xde00}, "ru"), record(0x3c, "ns", words{1}, "\x00z"))
	formula := func(row, column uint16, result any) []byte {
		return record(0x06, words{row, column, 0}, result, words{0, 0, 0, 0})
	}
	negative := int32(-1234)
	return biff(shared,
		record(0xfd, words{1, 0, 0}, uint32(1)), // out of order
		record(0xfd, words{0, 0, 0}, uint32(0)),
		record(0xbd, words{0, 1}, words{0}, negative<<2|3, words{1}, uint32(45352<<2|2), words{2}),
		record(0x205, words{0, 3, 0}, "\x01\x00"),
		record(0x27e, words{1, 1, 0}, uint32(0x3ff80000)),
		record(0x203, words{1, 2, 1}, 45353.0),
		record(0x205, words{1, 3, 0}, "\x07\x01"),
		bof, record(0x203, words{0, 0, 0}, 9.0), eof, // a chart
		formula(2, 0, words{0, 0, 0, 0xffff}), record(0x4bc), record(0x207, words{2}, "\x00hi"),
		formula(2, 1, 0.30000000000000004),
		formula(2, 3, words{1, 0, 0, 0xffff}),
		record(0x204, words{3, 0, 0, 1}, "\x01", words{'上'}))
}

func TestEveryRecord(t *testing.T) {
	const want = "c1 text|c2 decimal(18,2)|c3 date|c4 boolean\ncafé😀|-12.34|2024-03-01|1\nz|1.50|2024-03-02|NULL\nhi|0.30|NULL|0\n上|NULL|NULL|NULL"
	if got, err := read(t, "t.xls", everyRecord()); err != nil || got.String() != want || !strings.Contains(fmt.Sprint(got.Warnings), "D2 (#DIV/0!)") {
		t.Errorf("%q, %q, %v", got, got.Warnings, err)
	}
}

func TestEveryCutOfAnXLSIsAnError(t *testing.T) {
	stream := everyRecord()
	for cut := len(bof); cut < len(stream); cut++ {
		if got, err := read(t, "t.xls", stream[:cut]); err == nil || !strings.Contains(err.Error(), "damaged") {
			t.Errorf("at %d: %q, %v", cut, got, err)
		}
	}
}

func TestLockedAndOldWorkbooksAreNamed(t *testing.T) {
	encrypted, err := excelize.Encrypt(xlsx("", nil), &excelize.Options{Password: "secret"})
	if err != nil {
		t.Fatal(err)
	}
	for _, test := range []struct {
		want string
		data []byte
	}{{"password", encrypted}, {"password", biff(record(0x2f))}, {"Excel 95", record(0x809, words{0x500, 0})}} {
		if _, err := read(t, "t.xls", test.data); err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("%s: %v", test.want, err)
		}
	}
}

func TestReadsWhatXlwtWrites(t *testing.T) {
	const script = `
import datetime, sys, xlwt
book = xlwt.Workbook()
book.dates_1904 = True
book.add_sheet("hidden").visibility = 1
sheet, day = book.add_sheet("数据"), xlwt.easyxf(num_format_str="dd/mm/yyyy")
for column, name in enumerate(["n", "text", "day"]):
    sheet.write(0, column, name)
for n in range(1, 6001):
    sheet.write(n, 0, -n / 4)
    sheet.write(n, 1, ("零件é", "café")[n % 2] * (n % 7 if n % 1000 else 5000) + "#%d" % n)
    sheet.write(n, 2, datetime.date(2024, 1, 1 + n % 28), day)
book.save(sys.stdout.buffer)`
	data, err := exec.CommandContext(t.Context(), testkit.Python(t, "xlwt"), "-c", script).Output()
	if err != nil {
		t.Fatal(err)
	}
	got, err := read(t, "t.xls", data)
	if err != nil || len(got.Rows) != 6000 {
		t.Fatalf("%.100q, %v", got, err)
	}
	for i, row := range got.Rows {
		n, times := i+1, (i+1)%7
		if n%1000 == 0 {
			times = 5000
		}
		if want := fmt.Sprintf("%.2f|%s#%d|2024-01-%02d", float64(-n)/4, strings.Repeat([]string{"零件é", "café"}[n%2], times), n, 1+n%28); row != want {
			t.Fatalf("%.100s, want %.100s", row, want)
		}
	}
	if _, err := read(t, "t.xls", data[:len(data)/2]); err == nil || !strings.Contains(err.Error(), "damaged") {
		t.Errorf("cut: %v", err)
	}
}

func FuzzXLS(f *testing.F) {
	f.Add(everyRecord())
	f.Fuzz(func(t *testing.T, data []byte) { checkSurvives(t, data) })
}
