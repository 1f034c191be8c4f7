package delimited

import (
	"bytes"
	"slices"

	"ccvfs/settings"
	"ccvfs/tables/grid"
)

// Table is the head as one dialect reads it.
type Table struct {
	// Rows has a row for each record.
	Rows []grid.Row
	Top  grid.Top
	// Width is the number of fields that a record should have.
	Width int

	*splitter
	records    []record
	next       int  // where the text after the records starts
	cut        bool // the head may have more records
	headerRows int
	trailing   bool // a separator may follow the last field
	// unfinishedFields counts those of a record that goes on beyond the head.
	unfinishedFields int
}

// Trial reads the first few records.
func (h *Head) Trial(d Dialect) *Table {
	if h.trials[d] == nil {
		h.trials[d] = h.table(d, trialRecords)
	}
	return h.trials[d]
}

// settled is a Trial if that leaves nothing open, and otherwise a table of many more records.
func (h *Head) settled(d Dialect) *Table {
	t := h.Trial(d)
	known := t.Top.Skip == 0 && (t.Top.Header || len(h.settings.Declared) > 0) && !t.trailing && t.Fit() == len(t.Rows)
	if !t.cut || known || d.Verbatim {
		return t
	}
	return h.table(d, mostRecords)
}

func (h *Head) table(d Dialect, most int) *Table {
	t := &Table{splitter: newSplitter(d, h.ends, h.settings), headerRows: h.settings.HeaderRows}
	text := h.text
	if h.ended {
		text = t.body(text, h.final, h.settings.SkipFooter)
	}
	var cells []cell
	for t.next < len(text) && len(t.records) < most {
		r, found, next := t.split(text, t.next, h.final, cells[:0])
		if next < 0 {
			t.unfinishedFields = int(r.fields)
			break
		}
		var row grid.Row
		if cells = found; r.end > r.start {
			row = t.row(text, cells)
		}
		t.records, t.Rows, t.next = append(t.records, r), append(t.Rows, row), next
	}
	if t.cut = len(t.records) == most; d.Verbatim {
		t.Top.Header, t.Width = h.settings.Header.Value && len(t.Rows) > 0, 1
		return t
	}
	t.Top = grid.Find(t.Rows, h.settings)
	for t.Top.Skip < len(t.Rows) && len(t.Rows[t.Top.Skip]) == 0 {
		t.Top.Skip++
	}
	t.measure(h.settings)
	return t
}

// Body is the rows below the header.
func (t *Table) Body() []grid.Row { return t.Rows[t.bodyStart():] }

func (t *Table) bodyStart() int {
	if t.Top.Header {
		return min(t.Top.Skip+t.headerRows, len(t.Rows))
	}
	return t.Top.Skip
}

// measure works out how many fields a record has, and whether a separator follows the last.
func (t *Table) measure(s settings.Settings) {
	needed := neededFields(s)
	body := grid.WithoutEmpty(t.Body())
	allEndEmpty := func(width int) bool {
		return !slices.ContainsFunc(body, func(row grid.Row) bool { return len(row) == width && len(row[width-1].Text) > 0 })
	}
	common := grid.Width(body)
	switch {
	case t.Top.Header:
		header := t.Rows[t.Top.Skip]
		t.Width = len(header)
		if t.Width > max(needed, 1) && len(bytes.TrimSpace(header[t.Width-1].Text)) == 0 && allEndEmpty(t.Width) {
			t.Width--
			t.trailing = true
		} else {
			t.trailing = t.Width > 1 && common == t.Width+1 && allEndEmpty(common)
		}
	case len(body) > 0 && len(body[0]) == needed:
		t.Width = needed
	case needed > 0:
		t.Width = common
	default:
		t.Width = common
		for _, row := range body {
			if s.PadShortRows {
				t.Width = max(t.Width, len(row))
			}
		}
		if t.trailing = t.Width > 1 && len(body) > 1 && allEndEmpty(t.Width); t.trailing {
			t.Width--
		}
	}
	if len(s.Declared) > 0 {
		t.Width = max(t.Width, needed, 1)
	}
}

// neededFields is how many fields it takes to hold every declared column.
func neededFields(s settings.Settings) (needed int) {
	for _, column := range s.Declared {
		if !column.Constant.Given {
			needed = max(needed, column.Field+1)
		}
	}
	return needed
}

// Fit is the number of the table's rows that have its width, less the number that have not.
func (t *Table) Fit() int {
	fit := 0
	for i := t.Top.Skip; i < len(t.Rows); i++ {
		switch row := t.Rows[i]; {
		case row.Filled() == 0:
		case t.records[i].flaw == sound && (len(row) == t.Width || t.trailing && len(row) == t.Width+1):
			fit++
		default:
			fit--
		}
	}
	return fit
}

// AllSpaced reports whether, in a Spaced dialect, a space did follow each of the table's separators.
func (t *Table) AllSpaced() bool {
	records := t.records[t.Top.Skip:]
	return len(records) > 0 && records[0].spaced && !slices.ContainsFunc(records, func(r record) bool { return r.tight })
}
