// Package grid finds the table among the rows of a CSV file or a sheet: the
// titles above it, its header and a total below it. Of this module it imports
// batch, settings and tables/infer.
package grid

import (
	"bytes"
	"fmt"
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

func (c Cell) evidence() (e infer.Evidence) {
	if c.filled() {
		e.Observe(new(infer.Style), c.Text, c.Mark)
	}
	return e
}

func (c Cell) typed() bool {
	e := c.evidence()
	return typed(&e)
}

// isWord reports whether a cell is text that stands neither for a number nor for a missing one.
func (c Cell) isWord() bool {
	e := c.evidence()
	return e.PlainText() && !e.Obstructed()
}

// Row is the cells of a record. A blank line has none. The other rows of a
// sheet should all have the same length.
type Row []Cell

// Filled is the number of cells that hold more than spaces.
func (r Row) Filled() int { return r.count(Cell.filled) }

// Typed is the number of cells that are more than text, such as numbers and dates.
func (r Row) Typed() int { return r.count(Cell.typed) }

func (r Row) count(holds func(Cell) bool) (n int) {
	for _, cell := range r {
		if holds(cell) {
			n++
		}
	}
	return n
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

	doubtful bool // the rows above might be data
	units    int  // rows under the names that seem to be more of the header
}

// Warnings is what the user should know about the choice.
func (t Top) Warnings() (warnings []string) {
	if t.doubtful {
		warnings = append(warnings, "the rows above the header were taken for a title and skipped; set skipRows=0 if they are data")
	}
	if t.units > 0 {
		warnings = append(warnings, fmt.Sprintf("what is just under the header looks like units or more names, and makes columns text; set headerRows=%d to leave it out", 1+t.units))
	}
	return warnings
}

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
	var top Top
	if !s.SkipRows.Given && s.Header.Or(true) {
		top = g.underTitles(first)
	}
	if !top.Header {
		top = Top{Skip: first, Header: s.Header.Value || !s.Header.Given && g.judge(first) != data}
	}
	if top.Header && s.HeaderRows == 1 {
		top.units = g.units(top.Skip)
	}
	return top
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

const digits = "0123456789"
