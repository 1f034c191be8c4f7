package infer

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"unicode/utf8"

	"ccvfs/batch"
)

// Cast appends one row of from to the vector to, as to's type, if that changes
// no value. Text is read as a declared column is. The error says why it does not fit.
func Cast(to, from *batch.Vector, row int) error {
	if from.Nulls.Has(row) || to.Type == from.Type {
		to.AppendRow(from, row)
		return nil
	}
	var space [96]byte
	cell, mark := space[:0], batch.Literal
	switch kind := from.Type.Kind; {
	case kind.HasSpans():
		cell, mark = from.Bytes(row), batch.Spelled
	case kind == batch.Boolean && to.Type.Kind.HasSpans():
		cell = strconv.AppendBool(cell, from.Ints[row] != 0)
	default:
		cell = from.AppendShortText(cell, row)
	}
	rule, style := Rule{Type: to.Type, Declared: true}, new(Style)
	switch kind := to.Type.Kind; {
	case kind != batch.Bytes && !utf8.Valid(cell):
	case kind > batch.Bytes:
		if rule.appendCell(style, to, cell, mark) {
			return nil
		}
	case rule.fits(cell):
		to.AppendBytes(cell)
		return nil
	}
	return errors.New(rule.Explain(style, bytes.Clone(cell)))
}

// Explain says why a cell is a misfit, and which setting might help.
func (r Rule) Explain(style *Style, cell []byte) string {
	reason := fmt.Sprintf("%s does not fit %s", Quote(cell), r.Type)
	cell = tidy(cell, batch.Spelled)
	m, _, isMoment := style.readMoment(cell, batch.Spelled)
	var n number
	inner, sign := style.unwrap(cell, batch.Spelled)
	switch kind := r.Type.Kind; {
	case kind.HasSpans():
	case slices.ContainsFunc(style.nullFormat, func(word string) bool { return is(cell, word) }):
		return reason + "; " + nullAdvice(cell)
	case adviceOn(cell) != "":
		return reason + "; " + adviceOn(cell)
	case kind >= batch.Date && (!isMoment || m.unordered || m.shortYear):
		return reason + "; dateFormat sets how dates are spelled"
	case kind < batch.Date && !n.parse(cell, r.Spelling.DecimalSep) && (n.parseSigned(inner, sign, '.') || n.parseSigned(inner, sign, ',')) && (!sign.accounting || style.decimalSep == 0):
		return reason + "; decimalSep sets how numbers are spelled"
	}
	return reason
}

// Quote shows the start of a cell in a message.
func Quote(cell []byte) string {
	const most = 80
	if utf8.RuneCount(cell) > most {
		return fmt.Sprintf("%.*q…", most, cell)
	}
	return fmt.Sprintf("%q", cell)
}
