package main

import (
	"archive/zip"
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"

	"ccvfs/tables/codec"
)

func compressed(t *testing.T, c codec.Codec, text string) string {
	t.Helper()
	var packed strings.Builder
	w, err := c.Create(&packed)
	if err != nil {
		t.Fatal(err)
	}
	_, err = io.WriteString(w, text)
	if err := errors.Join(err, w.Close()); err != nil {
		t.Fatal(err)
	}
	return packed.String()
}

func monthlyWorkbook(t *testing.T) string {
	t.Helper()
	book := excelize.NewFile()
	defer book.Close()
	_, err := book.NewSheet("二月")
	var data strings.Builder
	err = errors.Join(err, book.SetSheetName("Sheet1", "Jan"),
		book.SetSheetRow("Jan", "A1", &[]any{"id", "qty"}), book.SetSheetRow("Jan", "A2", &[]any{1, 2}),
		book.SetSheetRow("二月", "A1", &[]any{"Stock report"}),
		book.SetSheetRow("二月", "B3", &[]any{"qty", "id"}), book.SetSheetRow("二月", "B4", &[]any{2.5, 2}), book.Write(&data))
	if err != nil {
		t.Fatal(err)
	}
	return data.String()
}

func TestSheetsAreTables(t *testing.T) {
	data := folder(t, map[string]string{"book.xlsx": monthlyWorkbook(t)})
	const sql = "SELECT * FROM book_xlsx; SELECT * FROM book_xlsx_二月"
	if got, want := query(t, sql, data), `{"id":1,"qty":2}`+"\n"+`{"qty":2.5,"id":2}`+"\n"; got != want {
		t.Errorf("each sheet:\n%s", got)
	}
	joined := query(t, "SELECT * FROM book_xlsx", data, "-o", "sheetRanges=Jan", "-o", "sheetRanges=二月")
	if want := `{"id":1,"qty":2.0}` + "\n" + `{"id":2,"qty":2.5}` + "\n"; joined != want {
		t.Errorf("joined:\n%s", joined)
	}
}

func TestCompressedFilesAndZipEntriesJoin(t *testing.T) {
	var archive strings.Builder
	w := zip.NewWriter(&archive)
	for _, name := range []string{"a.csv", "in/b.csv", "__MACOSX/._a.csv"} {
		entry, _ := w.Create(name)
		_, _ = io.WriteString(entry, "n\n100")
	}
	_ = w.Close()
	files := map[string]string{"t.zip": archive.String()}
	for _, c := range []codec.Codec{codec.Gzip, codec.Deflate, codec.Bzip2, codec.Zstd, codec.LZ4, codec.Snappy, codec.FramingSnappy} {
		files["t.jsonl"+c.Suffix()] = compressed(t, c, `{"n":1}`)
	}
	if got := query(t, "SELECT SUM(n) AS n FROM `t.*`", folder(t, files)); got != `{"n":207}`+"\n" {
		t.Error(got)
	}
}

func TestDamagedAndExpandingFilesAreListedWithTheReason(t *testing.T) {
	book := monthlyWorkbook(t)
	data := folder(t, map[string]string{
		"bomb.jsonl.gz": strings.Repeat(compressed(t, codec.Gzip, strings.Repeat("x", 1<<20)), 2000),
		"cut.csv.zst":   compressed(t, codec.Zstd, "n\n1\n")[:12],
		"cut.xlsx":      book[:len(book)/2],
		"page.xls":      "<html><table><tr><td>1",
		"sound.xlsx":    book,
	})
	listed := query(t, "SELECT table_name, error FROM cc_virtual_fs.files", data)
	for table, reason := range map[string]string{
		"bomb_jsonl_gz": "maxRecordSize", "cut_csv_zst": "cut short", "cut_xlsx": "cut short", "page_xls": "HTML", "sound_xlsx": `"error":null`,
	} {
		_, rest, _ := strings.Cut(listed, `"`+table+`"`)
		if line, _, _ := strings.Cut(rest, "\n"); !strings.Contains(line, reason) {
			t.Errorf("%s: %s", table, line)
		}
	}
}
