// Package grid finds the table among the rows of a CSV file or a sheet: the
// titles above it, its header and a total below it. Of this module it imports
// batch, settings and tables/infer.
package grid

import (
	"bytes"
	"slices"
	"strings"

	"ccvfs/batch"
	"ccvfs/settings"
	"ccvfs/tables/infer"
)

// Cell is the text of a cell, which is nil where a sheet has no cell.
type Cell struct {
	Text []byte
	Mark batch.Mark
}

func (c Cell) trimmed() []byte { return bytes.TrimSpace(c.Text) }

func (c Cell) filled() bool { return len(c.trimmed()) > 0 }

// Row is the cells of a record. A blank line has none. The other rows of a
// sheet should all have the same length.
type Row []Cell

// Filled is the number of cells that hold more than spaces.
func (r Row) Filled() int {
	filled := 0
	for _, cell := range r {
		if cell.filled() {
			filled++
		}
	}
	return filled
}

// WithoutEmpty lists the rows that have a filled cell.
func WithoutEmpty(rows []Row) []Row {
	return slices.DeleteFunc(slices.Clone(rows), Row.empty)
}

func (r Row) empty() bool { return !slices.ContainsFunc(r, Cell.filled) }

// Top is how a table starts.
type Top struct {
	// Skip is the number of rows above the table.
	Skip int
	// Header says that the row after those holds the names of the columns.
	Header bool
	// Doubtful says that the rows above might be data, which deserves DoubtWarning.
	Doubtful bool
}

// Warnings for the Outline.
const (
	DoubtWarning = "the rows above the header were taken for a title and skipped; set skipRows=0 if they are data"
	TotalWarning = "the last row looks like a total, and is read as data; set skipFooter=1 to leave it out"
)

// Find looks at the first rows that are left after a given skipRows. It obeys
// header, and looks for titles only where skipRows and the columns are not given.
func Find(rows []Row, s settings.Settings) Top {
	first := slices.IndexFunc(rows, func(row Row) bool { return !row.empty() })
	if len(s.Declared) > 0 {
		if first >= 0 && s.Header.Or(repeats(rows[first], s.Declared)) {
			return Top{Skip: first, Header: true}
		}
		return Top{}
	}
	if first < 0 {
		return Top{}
	}
	g := &grid{rows: rows, style: infer.NewStyle(s), width: Width(rows)}
	if !s.SkipRows.Given && s.Header.Or(true) {
		if top, ok := g.underTitles(first); ok {
			return top
		}
	}
	return Top{Skip: first, Header: s.Header.Given && s.Header.Value || !s.Header.Given && g.judge(first) != data}
}

// Width is the commonest length of the rows that are not empty, and the first such in a tie.
func Width(rows []Row) int {
	counts, width := map[int]int{}, 0
	for _, row := range slices.Backward(rows) {
		if !row.empty() {
			if counts[len(row)]++; counts[len(row)] >= counts[width] {
				width = len(row)
			}
		}
	}
	return width
}

// repeats reports whether a row has the name of each declared column in that column's field.
func repeats(row Row, columns []settings.Column) bool {
	found := false
	for _, column := range columns {
		if column.Constant.Given || column.Field >= len(row) {
			continue
		}
		if found = strings.EqualFold(string(row[column.Field].trimmed()), column.Name); !found {
			break
		}
	}
	return found
}

var totalLabels = []string{
	"total", "totals", "grand total", "subtotal", "sub total", "sum", "summe", "gesamt", "gesamtsumme", "gesamtergebnis",
	"total général", "total general", "totale", "totaal", "итого", "всего",
	"合计", "总计", "小计", "汇总", "总和", "共计", "合計", "總計", "総計", "합계",
}

// IsTotal reports whether a row looks like a total: a label that says so, and a number.
func IsTotal(row Row) bool {
	at := slices.IndexFunc(row, Cell.filled)
	if at < 0 {
		return false
	}
	label := strings.ToLower(string(row[at].trimmed()))
	if end := strings.IndexAny(label, ":：(（"); end >= 0 {
		label = label[:end]
	}
	unspaced := func(text string) string { return strings.Join(strings.Fields(text), "") }
	return slices.ContainsFunc(totalLabels, func(known string) bool { return unspaced(known) == unspaced(label) }) &&
		slices.ContainsFunc(row[at:], func(cell Cell) bool { return bytes.ContainsAny(cell.Text, digits) })
}

const digits = "0123456789"
