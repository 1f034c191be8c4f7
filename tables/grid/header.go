package grid

import (
	"bytes"
	"slices"
	"strconv"

	"ccvfs/batch"
	"ccvfs/tables/infer"
)

type grid struct {
	rows  []Row
	style *infer.Style
	width int
}

// verdict is what the rows below a row say about it.
type verdict int

const (
	data     verdict = iota // it fits the types of the columns, and not all are text
	allText                 // there are no types to tell by
	unlike                  // it does not fit, though some of its values do
	headings                // it does not fit, nor does any value in it
)

func (g *grid) judge(at int) verdict {
	row, below := g.rows[at], g.rows[at+1:]
	if isRunOfPeriods(row, below) {
		return headings
	}
	var fits, misfit, holdsValue bool
	for i, cell := range row {
		var own infer.Evidence
		g.observe(&own, cell)
		if misfit && !typed(&own) {
			continue
		}
		column := g.evidence(below, i, len(row))
		wasTyped := typed(&column)
		g.observe(&column, cell)
		switch {
		case typed(&column):
			// A table's corner is often left empty above its row labels.
			fits, holdsValue = fits || i > 0 || !own.Empty(), holdsValue || !own.Empty()
		case wasTyped && cell.Mark == batch.Spelled && len(bytes.Trim(cell.trimmed(), digits)) == 0:
			fits, holdsValue = true, true // a code with leading zeros, above others without
		case wasTyped:
			misfit = true
		}
	}
	switch {
	case misfit && holdsValue:
		return unlike
	case misfit:
		return headings
	case fits:
		return data
	}
	return allText
}

func typed(e *infer.Evidence) bool { return !e.Empty() && e.Kind() != batch.Text }

func (g *grid) observe(e *infer.Evidence, cell Cell) {
	if text := cell.trimmed(); len(text) > 0 {
		e.Observe(g.style, text, cell.Mark)
	}
}

// evidence observes one column, leaving out totals and rows too short to belong to the table.
func (g *grid) evidence(rows []Row, column, width int) (e infer.Evidence) {
	for i, row := range rows {
		if column < len(row) && len(row) >= min(width, g.width) && (i < len(rows)-1 || !isTotal(row)) {
			if g.observe(&e, row[column]); e.PlainText() {
				break
			}
		}
	}
	return e
}

// units counts the rows under a header that have no values, and have words or rules above some column of values.
func (g *grid) units(header int) int {
	const most = 3
	below := g.rows[header+1:]
	count := slices.IndexFunc(below[:min(len(below), most+1)], func(row Row) bool { return row.empty() || row.Typed() > 0 })
	if count < 1 || len(below) < count+2 {
		return 0
	}
	for i, cell := range below[0] {
		if cell.isWord() || bytes.HasPrefix(cell.Text, []byte("--")) {
			if column := g.evidence(below[count:], i, len(below[0])); typed(&column) {
				return count
			}
		}
	}
	return 0
}

// isRunOfPeriods reports whether a row is labels and then years, months or days
// in order, such as 2023, 2024, above numbers that are something else.
func isRunOfPeriods(row Row, below []Row) bool {
	differs := false
	for i, cell := range row {
		if _, ok := period(cell); ok {
			differs = differs || slices.ContainsFunc(below, func(r Row) bool { return i < len(r) && isOtherThanPeriod(r[i]) })
		} else if text := cell.trimmed(); len(text) > 0 && len(bytes.Trim(text, digits+"+-.,:/ ")) == 0 {
			return false
		}
	}
	run := periods(row)
	if differs || len(below) == 0 {
		return inSteps(run, decade)
	}
	// Amounts such as 1950 pass for years too, but seldom lie as close together in every row.
	return inSteps(run, 1) && run[0] < 10_000 && slices.ContainsFunc(below, func(r Row) bool {
		amounts := periods(r)
		return len(amounts) > 1 && amounts[0] != amounts[1] && !inSteps(amounts, decade)
	})
}

const decade = 10

// inSteps reports whether several periods all rise or all fall, years by no more than most at a time.
func inSteps(run []int, most int) bool {
	if len(run) < 2 {
		return false
	}
	if run[0] > run[1] {
		slices.Reverse(run)
	}
	for i, n := range run[1:] {
		if step := n - run[i]; step <= 0 || n < 10_000 && step > most {
			return false
		}
	}
	return true
}

func periods(row Row) (run []int) {
	for _, cell := range row {
		if n, ok := period(cell); ok {
			run = append(run, n)
		}
	}
	return run
}

func isOtherThanPeriod(cell Cell) bool {
	_, ok := period(cell)
	return !ok && cell.filled()
}

// period reads yyyy, yyyyMM or yyyyMMdd.
func period(cell Cell) (int, bool) {
	text := cell.trimmed()
	if len(text) != 4 && len(text) != 6 && len(text) != 8 || len(bytes.Trim(text, digits)) > 0 {
		return 0, false
	}
	n, _ := strconv.Atoi(string(text))
	full, _ := strconv.Atoi((string(text) + "0101")[:8])
	year, month, day := full/10000, full/100%100, full%100
	return n, year >= 1900 && year <= 2100 && month >= 1 && month <= 12 && day >= 1 && day <= 31
}
