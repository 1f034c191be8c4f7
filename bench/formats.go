package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/xuri/excelize/v2"
)

func init() { suites["formats"] = formatsSuite }

func formatsSuite(b *Bench) error {
	const flat = `{"id":%d,"region":"%s","day":"2024-03-%02d","qty":%d,"price":%d.%02d,"paid":%t,"note":"%s"}`
	const nested = `{"id": %d, "region": "%s", "customer": {"since": "2024-03-%02d", "tags": ["retail", "\u4f1a\u5458"], "score": null}, "qty": %d, "price": %d.%02d, "paid": %t, "note": "%s"}`
	return errors.Join(
		compareJSON(b, "JSON lines: group", "flat.jsonl", flat),
		compareJSON(b, "JSON lines, nested: group", "nested.jsonl", nested),
		compareJSON(b, "JSON array: group", "array.json", flat),
		compareGzip(b, "gzip CSV, numeric: group", csvShapes()[0]),
		compareGzip(b, "gzip CSV, quoted: group", csvShapes()[2]),
		compareXLSX(b, "xlsx: group"),
	)
}

// order is a row of the JSON files and the workbook.
type order struct {
	region, note    string
	day, qty, cents int
	paid            bool
}

var (
	orderRegions = []string{"north", "south", "east", "west", "central", "coast", "hills", "islands"}
	orderNotes   = []string{"", "leave at the door", "call before noon", "shipped late, refund asked for", "gift", "fragile: this side up"}
)

func randomOrder(r *rand.Rand) order {
	return order{
		orderRegions[r.IntN(len(orderRegions))], orderNotes[r.IntN(len(orderNotes))],
		1 + r.IntN(31), r.IntN(100), r.IntN(100_000), r.IntN(4) > 0,
	}
}

var orderShape = csvShape{region: "region", qty: "qty", price: "price"}

// groupInPolars is csvGroup over a lazy frame.
func groupInPolars(name, frame string) Contender {
	group := strings.NewReplacer("{region}", "region", "{qty}", "qty", "{price}", "price").Replace(csvGroup.polars)
	return Python(name, "import polars as pl", fmt.Sprintf("print(%s.%s.collect(engine='streaming').write_csv(), end='')", frame, group))
}

func compareJSON(b *Bench, name, file, record string) error {
	if !b.Wants(name) {
		return nil
	}
	open, between, end, frame := "", "\n", "\n", "pl.scan_ndjson(%q)"
	if filepath.Ext(file) == ".json" {
		open, between, end, frame = "[", ",", "]", "pl.read_json(%q).lazy()"
	}
	path, err := b.File(file, func(w *bufio.Writer) error {
		r := rand.New(rand.NewPCG(1, 2))
		for id := range b.Scaled(3_000_000) {
			o := randomOrder(r)
			fmt.Fprintf(w, open+record, id, o.region, o.day, o.qty, o.cents/100, o.cents%100, o.paid, o.note)
			open = between
		}
		_, err := w.WriteString(end)
		return err
	})
	if err == nil {
		ours, duckDB, _ := csvGroup.contenders(b, orderShape, path)
		_, err = b.Compare(name, 2, ours, duckDB, groupInPolars("Polars", fmt.Sprintf(frame, path)))
	}
	return err
}

func compareGzip(b *Bench, name string, s csvShape) error {
	if !b.Wants(name) {
		return nil
	}
	plainPath, err := s.file(b, b.Scaled(300_000_000))
	if err != nil {
		return err
	}
	path, err := b.File(filepath.Base(plainPath)+".gz", func(w *bufio.Writer) error {
		plain, err := os.Open(plainPath)
		if err != nil {
			return err
		}
		packer := gzip.NewWriter(w)
		_, err = io.Copy(packer, plain)
		return errors.Join(err, packer.Close(), plain.Close())
	})
	if err == nil {
		ours, duckDB, _ := csvGroup.contenders(b, s, path)
		_, err = b.Compare(name, 1, ours, duckDB)
	}
	return err
}

// calamineGroup is csvGroup in plain Python, which takes a small part of the time that reading does.
const calamineGroup = `
rows = CalamineWorkbook.from_path(%q).get_sheet_by_index(0).iter_rows()
next(rows)
groups = {}
for _, region, _, qty, price, _, _ in rows:
    group = groups.get(region) or groups.setdefault(region, [0, 0, 0, price])
    group[0] += 1
    group[1] += qty
    group[2] += price
    if price > group[3]:
        group[3] = price
print("region,n,units,mean,top")
for region, (n, units, total, top) in sorted(groups.items()):
    print(region, n, int(units), total / n, top, sep=",")`

func compareXLSX(b *Bench, name string) error {
	if !b.Wants(name) {
		return nil
	}
	path, err := b.File("orders.xlsx", func(w *bufio.Writer) error { return writeOrderBook(w, min(b.Scaled(300_000), excelize.TotalRows-1)) })
	if err == nil {
		ours, _, _ := csvGroup.contenders(b, orderShape, path)
		_, err = b.Compare(name, 2, ours, Python("python-calamine", "from python_calamine import CalamineWorkbook", fmt.Sprintf(calamineGroup, path)))
	}
	return err
}

// writeOrderBook keeps its text in shared strings, as Excel does, and has a different one in each row.
func writeOrderBook(w io.Writer, rows int) error {
	book := excelize.NewFile()
	defer book.Close()
	r := rand.New(rand.NewPCG(1, 2))
	err := book.SetSheetRow("Sheet1", "A1", &[]any{"id", "region", "day", "qty", "price", "paid", "note"})
	for id := 0; id < rows && err == nil; id++ {
		o := randomOrder(r)
		err = book.SetSheetRow("Sheet1", fmt.Sprint("A", id+2), &[]any{id, o.region, 45351 + o.day, o.qty, float64(o.cents) / 100, o.paid, fmt.Sprint(o.note, " #", id)})
	}
	const shortDate = 14
	style, styleErr := book.NewStyle(&excelize.Style{NumFmt: shortDate})
	return errors.Join(err, styleErr, book.SetCellStyle("Sheet1", "C2", fmt.Sprint("C", rows+1), style), book.Write(w))
}
