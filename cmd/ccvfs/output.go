package main

import (
	"bufio"
	"context"
	"encoding/hex"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/width"

	"ccvfs/batch"
	"ccvfs/engine"
	"ccvfs/settings"
	"ccvfs/tables"
	"ccvfs/tables/formats"
)

// outputFormats are the values of --format. All but the first are suffixes of files.
var outputFormats = []string{"table", "csv", "tsv", "jsonl"}

func printResult(ctx context.Context, to io.Writer, result *engine.Result, format string) error {
	if format == "table" {
		return printTable(ctx, to, result)
	}
	columns := slices.Clone(result.Columns)
	for i := range columns {
		if columns[i].Type.Kind == batch.Boolean {
			columns[i].Type.Kind = batch.Integer
		}
	}
	return formats.Write(ctx, tables.Output{
		To: to, Name: "result." + format, Columns: columns, Rows: batch.Map(result.Rows, booleansAsNumbers), Settings: settings.Default(),
	})
}

// booleansAsNumbers makes results show 0 and 1, as MySQL's do, where a file would have false and true.
func booleansAsNumbers(_ context.Context, out *batch.Batch, b *batch.Batch, emit batch.Emit) error {
	out.Rows, out.Cols = b.Rows, append(out.Cols[:0], b.Cols...)
	for i, v := range b.Cols {
		if v.Type.Kind == batch.Boolean {
			number := *v
			number.Type.Kind = batch.Integer
			out.Cols[i] = &number
		}
	}
	return emit(out)
}

// measuredRows is how many rows decide the widths of a table. A longer cell further down sticks out.
const measuredRows = 10_000

func printTable(ctx context.Context, to io.Writer, result *engine.Result) error {
	t := &textTable{out: bufio.NewWriter(to), columns: result.Columns, widths: make([]int, len(result.Columns))}
	header := make([]string, len(t.columns))
	for i, column := range t.columns {
		header[i] = printable(column.Name)
	}
	t.held = [][]string{header}
	err := batch.InOrder(ctx, result.Rows, func(b *batch.Batch) error {
		for row := range b.Rows {
			cells := make([]string, len(b.Cols))
			for i, v := range b.Cols {
				cells[i] = cell(v, row)
			}
			t.held = append(t.held, cells)
		}
		if !t.begun && len(t.held) < measuredRows {
			return nil
		}
		return t.flush()
	})
	if err != nil {
		return err
	}
	if err := t.flush(); err != nil {
		return err
	}
	t.rule()
	return t.out.Flush()
}

type textTable struct {
	out     *bufio.Writer
	columns []batch.Column
	widths  []int
	held    [][]string // starts with the header
	begun   bool
}

func (t *textTable) flush() error {
	if !t.begun {
		for _, cells := range t.held {
			for i, text := range cells {
				t.widths[i] = max(t.widths[i], displayWidth(text))
			}
		}
		t.rule()
		t.line(t.held[0])
		t.rule()
		t.held, t.begun = t.held[1:], true
	}
	for _, cells := range t.held {
		t.line(cells)
	}
	t.held = t.held[:0]
	return t.out.Flush()
}

func (t *textTable) rule() {
	for _, w := range t.widths {
		fmt.Fprint(t.out, "+"+strings.Repeat("-", w+2))
	}
	fmt.Fprint(t.out, "+\n")
}

func (t *textTable) line(cells []string) {
	for i, text := range cells {
		padding := strings.Repeat(" ", max(0, t.widths[i]-displayWidth(text)))
		if kind := t.columns[i].Type.Kind; t.begun && (kind.Exact() || kind == batch.Double) {
			text, padding = padding, text
		}
		fmt.Fprint(t.out, "| "+text+padding+" ")
	}
	fmt.Fprint(t.out, "|\n")
}

func cell(v *batch.Vector, row int) string {
	switch {
	case v.Nulls.Has(row):
		return "NULL"
	case v.Type.Kind == batch.Bytes && !utf8.Valid(v.Bytes(row)):
		return "0x" + strings.ToUpper(hex.EncodeToString(v.Bytes(row)))
	}
	return printable(string(v.AppendShortText(nil, row)))
}

// printable spells out control characters, which would break the grid or command the terminal.
func printable(text string) string {
	if !strings.ContainsFunc(text, unicode.IsControl) {
		return text
	}
	var spelled strings.Builder
	for _, r := range text {
		if unicode.IsControl(r) {
			spelled.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		} else {
			spelled.WriteRune(r)
		}
	}
	return spelled.String()
}

func displayWidth(text string) (cells int) {
	for _, r := range text {
		switch kind := width.LookupRune(r).Kind(); {
		case r >= utf8.RuneSelf && unicode.In(r, unicode.Mn, unicode.Cf):
		case kind == width.EastAsianWide, kind == width.EastAsianFullwidth:
			cells += 2
		default:
			cells++
		}
	}
	return cells
}
