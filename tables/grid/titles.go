package grid

import (
	"bytes"
	"slices"

	"ccvfs/tables/infer"
)

// maxTitleRows is how far down a header is looked for.
const maxTitleRows = 50

// underTitles finds a header with titles or notes above it, if there is one. Rows are
// skipped only for the sake of a header, and only if they do not look like the table's own.
func (g *grid) underTitles(first int) Top {
	if top := g.rows[first]; len(top) == 2 && !top[0].filled() && g.width == 2 {
		return Top{} // no title, but the name of a column beside row labels
	}
	used := g.usedColumns()
	for at := first; at < min(len(g.rows)-1, first+maxTitleRows); at++ {
		row, next := g.rows[at], WithoutEmpty(g.rows[at+1:min(len(g.rows), at+maxTitleRows)])
		// A header names most columns, and is short of the rows below by no more than a trailing separator.
		if len(next) == 0 || 2*row.Filled() < used || row.Filled() < min(used, 2) || len(row) < min(g.width, len(next[0]))-1 {
			continue
		}
		if at > first {
			if top, ok := g.asHeader(at, next, used); ok {
				return top
			}
		} else if len(row) == len(next[0]) && len(row) >= g.width && g.judge(at) == headings {
			break
		}
	}
	return Top{}
}

// asHeader weighs a row against those above it. The less they are set off from it, the more it must look like a header.
func (g *grid) asHeader(at int, next []Row, used int) (Top, bool) {
	row, above, filled := g.rows[at], WithoutEmpty(g.rows[:at]), g.rows[at].Filled()
	all := func(holds func(Row) bool) bool {
		return !slices.ContainsFunc(above, func(r Row) bool { return !holds(r) })
	}
	gap := g.rows[at-1]
	apart := gap.Filled() == 0 && (filled > 1 || len(gap) == 0 || gap[0].Text == nil) // in one column, "" is a value
	titles := filled > 1 && all(func(r Row) bool { return r.Filled() == 1 })
	comments := filled > 1 && all(func(r Row) bool { return bytes.HasPrefix(r[0].Text, []byte("#")) && len(r) < len(row) })
	sparse := all(func(r Row) bool { return len(r) != len(row) || 2*r.Filled() <= filled })
	smaller := len(above) == 1 || all(func(r Row) bool { return len(r) != len(row) || r.Filled() < filled })
	titled := len(above) > 1 && above[0].Filled() == 1
	if !sparse && (!smaller || !apart && !titled) || slices.ContainsFunc(above, g.startsWithValue) {
		return Top{}, false
	}
	top := Top{Skip: at, Header: true, doubtful: !titles && !comments}
	switch g.judge(at) {
	case headings:
		return top, true
	case unlike:
		return top, apart && titles
	case allText:
		top.doubtful = top.doubtful || !apart && !comments
		inTable := len(next[0]) > 1 && len(above) <= len(next) && filled >= used-1
		return top, inTable && (comments || titles && (apart || filled > 2) || sparse && apart && filled > 2)
	}
	return Top{}, false
}

// startsWithValue reports whether a row has several cells and no label first, as no note would.
func (g *grid) startsWithValue(row Row) bool {
	var first infer.Evidence
	g.observe(&first, row[0])
	return row.Filled() > 1 && typed(&first)
}

// usedColumns is the most cells that are filled in a row as long as most, or as the last.
func (g *grid) usedColumns() int {
	used := 0
	for _, row := range g.rows {
		if len(row) == g.width || len(row) == len(g.rows[len(g.rows)-1]) {
			used = max(used, row.Filled())
		}
	}
	return used
}
