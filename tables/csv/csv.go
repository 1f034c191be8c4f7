// Package csv reads and writes CSV, TSV and their dialects. Of this module it
// imports tables, tables/delimited and tables/grid.
package csv

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"math"
	"path"
	"slices"
	"strings"

	"ccvfs/tables"
	"ccvfs/tables/delimited"
	"ccvfs/tables/grid"
)

// Format is the csv format.
type Format struct{}

// Open detects what the settings leave open.
func (Format) Open(_ context.Context, in tables.Input) (tables.Layout, error) {
	d := delimited.Dialect{Sep: in.Settings.ColSep, Quote: in.Settings.Quote.Or('"'), Escape: in.Settings.Escape}
	return delimited.Open(in, d.Quote, func(head *delimited.Head) delimited.Dialect {
		if sep, ok := announcedSeparator(head.FirstLine()); ok {
			head.SkipFirstLine()
			if d.Sep == "" {
				d.Sep = sep
			}
		}
		if d.Sep != "" {
			return withSpacing(head, d)
		}
		return detect(head, d, usualSeparator(in.Name))
	})
}

// Write writes a header unless the settings say otherwise.
func (Format) Write(ctx context.Context, out tables.Output) error {
	s := out.Settings
	d := delimited.Dialect{Sep: cmp.Or(s.ColSep, usualSeparator(out.Name)), Quote: s.Quote.Or('"'), Escape: s.Escape}
	alsoQuoted := ""
	if len(out.Columns) == 1 {
		alsoQuoted = separators // or else one of them could be detected
	}
	return delimited.Write(ctx, out, d, s.Header.Or(true), alsoQuoted)
}

func usualSeparator(name string) string {
	switch strings.ToLower(path.Ext(name)) {
	case ".tsv", ".tab":
		return "\t"
	case ".psv":
		return "|"
	}
	return ","
}

// announcedSeparator reads the line `sep=;` that Excel understands, which a spreadsheet may have quoted or padded.
func announcedSeparator(line []byte) (string, bool) {
	line = bytes.Trim(line, `"`)
	const prefix = "sep="
	if len(line) <= len(prefix) || !bytes.EqualFold(line[:len(prefix)], []byte(prefix)) {
		return "", false
	}
	sep := string(line[len(prefix)])
	return sep, len(bytes.Trim(line[len(prefix):], sep+`" `)) == 0
}

// separators are those that are detected. The last is Hive's.
const separators = ",\t;|\x01"

// detect picks the separator that makes the most regular table of several columns.
func detect(head *delimited.Head, d delimited.Dialect, usual string) delimited.Dialect {
	var best *delimited.Table
	var rival string // a separator that makes a table as regular
	d.Sep = usual
	chosen := d
	for sep := range strings.SplitSeq(usual+strings.Replace(separators, usual, "", 1), "") {
		if d.Sep = sep; !head.Contains(sep) {
			continue
		}
		candidate := withSpacing(head, d)
		t := head.Trial(candidate)
		switch {
		case !slices.ContainsFunc(t.Rows[t.Top.Skip:], func(row grid.Row) bool { return len(row) > 1 }):
		case t.Width > 1 && (best == nil || t.Fit() > best.Fit()):
			best, chosen, rival = t, candidate, ""
		case t.Width > 1 && t.Fit() == best.Fit():
			if rival = sep; slices.Compare(merits(t), merits(best)) > 0 {
				best, chosen, rival = t, candidate, chosen.Sep
			}
		case best != nil:
		case len(t.Rows[t.Top.Skip]) > 1 && t.Fit() == len(t.Rows[t.Top.Skip:]): // one column and a trailing separator
			chosen = candidate
		case sep == "," && areDecimals(t.Body()):
			chosen.Sep = ";"
		}
	}
	if head.Warning = ""; rival != "" && merits(best)[0] == 0 {
		head.Warning = fmt.Sprintf("the fields were split at %q, but %q would do as well; set colSep to choose", chosen.Sep, rival)
	}
	return chosen
}

// withSpacing finds out whether a space follows every separator.
func withSpacing(head *delimited.Head, d delimited.Dialect) delimited.Dialect {
	if d.Spaced = d.Sep != " " && head.Contains(d.Sep+" "); d.Spaced {
		d.Spaced = head.Trial(d).AllSpaced()
	}
	return d
}

// merits ranks tables that are equally regular: by whether all cells are tidy, then by how many have a
// type, then by the share that is tidy. Those hold no other separator, commas in numbers and prose aside.
func merits(t *delimited.Table) []float64 {
	var typed, tidy, all float64
	for _, row := range t.Rows[t.Top.Skip:] {
		typed += float64(row.Typed())
		for _, cell := range row {
			text := bytes.ReplaceAll(cell.Text, []byte(", "), nil)
			if all++; !bytes.ContainsAny(text, separators+`"`) || isNumeric(text) {
				tidy++
			}
		}
	}
	return []float64{math.Floor(tidy / all), typed, tidy / all}
}

func isNumeric(text []byte) bool { return len(bytes.Trim(text, "0123456789+-., ")) == 0 }

// areDecimals reports whether rows that were split at commas are one column of numbers, most of them with a comma.
func areDecimals(rows []grid.Row) bool {
	split := 0
	for _, row := range rows {
		if len(row) > 1 {
			if split++; slices.ContainsFunc(row, func(cell grid.Cell) bool { return len(cell.Text) == 0 || !isNumeric(cell.Text) }) {
				return false
			}
		}
	}
	return split > 1 && 2*split > len(rows)
}
