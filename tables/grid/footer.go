package grid

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"ccvfs/tables/infer"
)

// FooterRows is how many of a table's last rows FooterWarnings looks at.
const FooterRows = 6

// FooterWarnings says so if the last rows, none of which is empty, end in a total or in notes.
func FooterWarnings(rows []Row) []string {
	rows = rows[max(len(rows)-FooterRows, 0):]
	last := len(rows) - 1
	for last >= 0 && !isTotal(rows[last]) && rows[last].Typed() == 0 && isSparse(rows[last].Filled(), len(rows[last])) {
		last--
	}
	switch notes := rows[last+1:]; {
	case last < 0:
	case isTotal(rows[last]) && len(notes) == 0:
		return []string{"the last row looks like a total, and is read as data; set skipFooter=1 to leave it out"}
	case isTotal(rows[last]):
		return []string{fmt.Sprintf("the last rows look like a total and notes, and are read as data; set skipFooter=%d to leave them out", len(notes)+1)}
	case slices.ContainsFunc(notes, func(note Row) bool { return hasWordBelowValues(note, rows[:last+1]) }):
		return []string{fmt.Sprintf("the table seems to end in notes, which are read as data; set skipFooter=%d to leave them out", len(notes))}
	}
	return nil
}

// MayBeFooter reports whether FooterWarnings could object to a last row with this first value and this many values.
func MayBeFooter(first []byte, values, width int) bool {
	return isSparse(values, width) || saysTotal(first)
}

func isSparse(values, width int) bool { return 2*values <= width }

func hasWordBelowValues(note Row, above []Row) bool {
	g := grid{style: new(infer.Style)}
	for i, cell := range note {
		if cell.isWord() {
			if column := g.evidence(above, i, 0); typed(&column) {
				return true
			}
		}
	}
	return false
}

// isTotal reports whether a row has a label that says so, and a number.
func isTotal(row Row) bool {
	at := slices.IndexFunc(row, Cell.filled)
	return at >= 0 && saysTotal(row[at].Text) &&
		slices.ContainsFunc(row[at:], func(cell Cell) bool { return bytes.ContainsAny(cell.Text, digits) })
}

func saysTotal(text []byte) bool {
	labels := [...]string{
		"total", "totals", "grandtotal", "subtotal", "sum", "summe", "gesamt", "gesamtsumme", "gesamtergebnis",
		"totalgénéral", "totalgeneral", "totale", "totaal", "итого", "всего",
		"合计", "总计", "小计", "汇总", "总和", "共计", "合計", "總計", "総計", "합계",
	}
	label := strings.ToLower(string(text))
	if end := strings.IndexAny(label, ":：(（"); end >= 0 {
		label = label[:end]
	}
	return slices.Contains(labels[:], strings.Join(strings.Fields(label), ""))
}
