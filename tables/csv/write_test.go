package csv_test

import (
	"context"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"ccvfs/batch"
	"ccvfs/tables"
	"ccvfs/tables/formats"
	"ccvfs/tables/tablestest"
)

func write(ctx context.Context, name string, options []string, columns []batch.Column, batches ...*batch.Batch) string {
	var text strings.Builder
	out := tables.Output{To: &text, Name: name, Columns: columns, Rows: batch.Of(batches...), Settings: tablestest.Settings(options...)}
	if err := formats.Write(ctx, out); err != nil {
		return "error: " + err.Error()
	}
	return text.String()
}

// textRows makes columns a, b and so on. ∅ is NULL.
func textRows(width int, cells ...string) ([]batch.Column, *batch.Batch) {
	columns := make([]batch.Column, width)
	for i := range columns {
		columns[i].Name = string(rune('a' + i))
	}
	b := batch.New(columns)
	b.Rows = len(cells) / width
	for i, cell := range cells[:b.Rows*width] {
		if cell == "∅" {
			b.Cols[i%width].AppendNull()
		} else {
			b.Cols[i%width].AppendString(cell)
		}
	}
	return columns, b
}

func TestWriteText(t *testing.T) {
	for _, c := range []struct {
		file           string
		width          int
		cells, options []string
		want           string
	}{
		{"t.csv", 2, with("x", "∅", "", `\N`, "∅", "∅", `a,"b"`, " c"), nil, "a,b\nx,\n\"\",\"\\N\"\n\\N,\\N\n\"a,\"\"b\"\"\",\" c\"\n"},
		{"t.csv", 2, nil, nil, "a,b\n"},
		{"t.tsv", 2, with("x,y", "∅"), with("header=false", "nullFormat=NULL", `lineSep=\r\n`), "x,y\tNULL\r\n"},
		{"t.csv", 2, with("x", "∅"), with("quoteAll=true"), "\"a\",\"b\"\n\"x\",\n"},
		{"t.csv", 2, with("", "∅", "", ""), with("keepEmpty=true"), "a,b\n,\\N\n\"\",\n"},
		{"t.csv", 1, with("億"), with("encoding=gbk"), "a\n\x83\x7c\n"},
		{"t.csv", 1, with("ok😀"), with("encoding=gbk"), "error: '😀' (U+1F600) …"},
		{"t.csv", 2, with("x,y", "z"), with("quote=none"), `error: column a: "x,y" holds a separator…`},
		{"t.txt", 1, with(`"x", y`, "", `\N`), nil, "\"x\", y\n\n\\N\n"},
		{"t.txt", 1, with("x\ny"), nil, "error: …line end…"},
		{"t.txt", 1, with("∅"), nil, "error: …nullFormat…"},
		{"t.txt", 2, with("x$y", "z"), with("format=text", "colSep=$$"), "x$y$$z\n"},
		{"t.txt", 2, with("x$", "z"), with("format=text", "colSep=$$"), "error: …separator…"},
		{"t.txt", 2, with("", "z"), nil, "error: …keepEmpty…"},
	} {
		columns, b := textRows(c.width, c.cells...)
		if got := write(t.Context(), c.file, c.options, columns, b); !matches(got, c.want) {
			t.Errorf("%q with %q:\n got %q\nwant %q", c.cells, c.options, got, c.want)
		}
	}
}

func TestWriteNumbersAndTimes(t *testing.T) {
	columns := []batch.Column{
		{Type: batch.Type{Kind: batch.Boolean}}, {Type: batch.Type{Kind: batch.Decimal, Size: 9, Scale: 2}},
		{Type: batch.Type{Kind: batch.Date}}, {Name: "at", Type: batch.Type{Kind: batch.DateTime, Scale: 6}},
	}
	b := batch.New(columns)
	b.Rows = 1
	for i, value := range []int64{1, -150, 31, batch.Day - batch.Second} {
		b.Cols[i].AppendInt(value)
	}
	for options, want := range map[string]string{
		"trim=false":                 "true,-1.50,1970-02-01,1970-01-01 23:59:59\n",
		"decimalSep=,":               "true,\"-1,50\",1970-02-01,1970-01-01 23:59:59\n",
		"colSep=-":                   "true-\"-1.50\"-\"1970-02-01\"-\"1970-01-01 23:59:59\"\n",
		"timeZone=+08:00":            "true,-1.50,1970-02-01,1970-01-02 07:59:59\n",
		"dateFormat=dd/MM/yyyy":      "true,-1.50,01/02/1970,01/01/1970\n?column at has times finer…",
		"dateFormat=yyyyMMdd HHmmss": "true,-1.50,19700201 000000,19700101 235959\n",
	} {
		warnings := ""
		ctx := tables.WithWarnings(t.Context(), func(message string) { warnings += "?" + message })
		if got := write(ctx, "t.csv", with("header=false", options), columns, b); !matches(got+warnings, want) {
			t.Errorf("%s: got %q, want %q", options, got+warnings, want)
		}
	}
}

func TestWhatIsWrittenReadsBack(t *testing.T) {
	piece := rapid.SampledFrom(with("x", "1", "億", ",", ";", "\t", "|", "$", "~", `"`, "'", `\`, `\N`, "n", "nil", " ", "\n", "\r", "\x1a"))
	cell := rapid.OneOf(rapid.Just("∅"), rapid.Map(rapid.SliceOfN(piece, 0, 4), func(pieces []string) string { return strings.Join(pieces, "") }))
	dialect := rapid.SampledFrom([][]string{
		nil, nil, {"quoteAll=true"}, {"colSep=$$"}, {"quote='"}, {`escape=\`}, {`lineSep=\r\n`}, {"lineSep=~"}, {"nullFormat=nil"},
		{"nullFormat="}, {"keepEmpty=true"}, {"encoding=gbk"}, {"encoding=utf-16"}, {"quote=none", `escape=\`, "keepEmpty=true", `colSep=\t`},
	})
	rapid.Check(t, func(t *rapid.T) {
		columns, b := textRows(rapid.IntRange(1, 3).Draw(t, "width"), rapid.SliceOfN(cell, 0, 18).Draw(t, "cells")...)
		options := dialect.Draw(t, "options")
		text := write(t.Context(), "t.csv", options, columns, b, b)
		want := append(with("a|b|c"[:2*len(columns)-1]), append(showRows(b), showRows(b)...)...)
		got, _, _ := strings.Cut(show(t.Context(), input("t.csv", text, options...)), " ?the table seems to end in notes") // as a word below numbers does
		if got != strings.Join(want, " / ") {
			t.Fatalf("%q reads as %q", text, got)
		}
	})
}
