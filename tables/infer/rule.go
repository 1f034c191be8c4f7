package infer

import (
	"bytes"
	"encoding/json"
	"encoding/json/jsontext"
	"math"
	"slices"
	"strconv"
	"unicode/utf8"

	"ccvfs/batch"
)

// Rule says how the cells of one column become values.
type Rule struct {
	Type     batch.Type
	Spelling Spelling
	// Declared types also take spellings that would keep an inferred column text, such as 007.
	Declared bool
	// Vacant is the guess that a column has no values, which any value refutes.
	Vacant bool
}

// Convert converts cells, and appends to misfits the rows that the type cannot
// hold exactly. The result is cells itself or scratch, which serves one rule only.
func (r Rule) Convert(style *Style, cells, scratch *batch.Vector, misfits []int32) (*batch.Vector, []int32) {
	switch r.Type.Kind {
	case batch.Text, batch.Bytes:
		return r.convertText(style, cells, scratch, misfits)
	case batch.JSON:
		scratch.Reset(r.Type)
		return scratch, r.appendEach(style, cells, scratch, len(cells.Spans), misfits)
	}
	scratch.Reset(r.Type)
	if p := r.plain(style, cells); p != nil {
		misfits = r.appendPlain(p, style, cells, scratch, misfits)
	}
	return scratch, r.appendEach(style, cells, scratch, len(cells.Spans), misfits)
}

// appendEach converts the next rows, up to stop, in any spelling.
func (r Rule) appendEach(style *Style, cells, to *batch.Vector, stop int, misfits []int32) []int32 {
	for row := to.Len(); row < stop; row++ {
		if cells.Nulls.Has(row) {
			to.AppendNull()
		} else if !r.appendCell(style, to, cells.Bytes(row), markOf(cells, row)) {
			to.AppendNull()
			misfits = append(misfits, int32(row))
		}
	}
	return misfits
}

func (r Rule) convertText(style *Style, cells, scratch *batch.Vector, misfits []int32) (*batch.Vector, []int32) {
	marked := len(cells.Marks) > 0
	if r.Type == cells.Type && !r.Vacant && !style.trim && !style.nullsInText && !marked {
		return cells, misfits
	}
	scratch.Reset(r.Type)
	scratch.Data, scratch.Spans, scratch.Nulls = cells.Data, append(scratch.Spans, cells.Spans...), append(scratch.Nulls, cells.Nulls...)
	if r.Type.Size == 0 && !r.Vacant && !style.trim && len(style.nullFormat) == 0 && !slices.Contains(cells.Marks, batch.Nested) {
		return scratch, misfits
	}
	for row := range scratch.Spans {
		if cells.Nulls.Has(row) {
			continue
		}
		cell, mark, span := cells.Bytes(row), markOf(cells, row), &scratch.Spans[row]
		if style.trim && r.Type.Kind == batch.Text {
			cell = bytes.TrimLeft(cell, " \t")
			span.Start = span.End - uint32(len(cell))
			cell = bytes.TrimRight(cell, " \t")
			span.End = span.Start + uint32(len(cell))
		}
		switch {
		case (style.nullsInText || marked) && style.isNullFormat(cell):
			scratch.Nulls.Set(row)
			*span = batch.Span{}
		case !r.fits(cell), r.Vacant && !style.absent(bytes.TrimSpace(cell), mark),
			mark == batch.Nested && !r.Declared && r.Type.Kind == batch.Text:
			misfits = append(misfits, int32(row))
		}
	}
	return scratch, misfits
}

// fits checks the length of text or bytes.
func (r Rule) fits(cell []byte) bool {
	size := r.Type.Size
	return size == 0 || len(cell) <= size || r.Type.Kind == batch.Text && utf8.RuneCount(cell) <= size
}

// appendCell converts a cell to any type but text and bytes. It appends nothing if the cell does not fit.
func (r Rule) appendCell(style *Style, to *batch.Vector, cell []byte, mark batch.Mark) bool {
	kind := r.Type.Kind
	if kind == batch.JSON {
		return r.appendJSON(to, cell, mark)
	}
	if mark == batch.String && r.Declared {
		mark = batch.Spelled
	}
	cell = tidy(cell, mark)
	var value int64
	var ok bool
	switch {
	case style.absent(cell, mark):
		to.AppendNull()
		return true
	case kind >= batch.Date:
		value, ok = r.parseMoment(style, cell, mark)
	case mark == batch.String:
	case kind == batch.Boolean:
		value, ok = r.parseBoolean(cell)
	default:
		return r.appendNumber(style, to, cell, mark)
	}
	if ok {
		to.AppendInt(value)
	}
	return ok
}

func (r Rule) appendJSON(to *batch.Vector, cell []byte, mark batch.Mark) bool {
	switch {
	case mark == batch.Nested, (mark == batch.Literal || mark == batch.Spelled && r.Declared) && json.Valid(cell):
		to.AppendBytes(cell)
	case mark == batch.Spelled && r.Declared:
		return false
	default:
		quoted, _ := jsontext.AppendQuote(nil, cell) // cells are valid UTF-8
		to.AppendBytes(quoted)
	}
	return true
}

func (r Rule) parseBoolean(cell []byte) (int64, bool) {
	words := []string{"false", "true", "0", "1", "f", "t", "no", "yes", "n", "y"}
	if !r.Declared {
		words = words[:2]
	}
	for i, word := range words {
		if is(cell, word) {
			return int64(i % 2), true
		}
	}
	return 0, false
}

func (r Rule) appendNumber(style *Style, to *batch.Vector, cell []byte, mark batch.Mark) bool {
	separator := r.Spelling.DecimalSep
	if mark == batch.Literal {
		separator = 0
	}
	var n number
	inner, sign := style.unwrap(cell, mark)
	if !n.parseSigned(inner, sign, separator) || sign.accounting && separator == 0 || sign.mayBeLabel(inner) && style.decimalSep == 0 {
		return r.Declared && r.Type.Kind == batch.Double && appendNonFinite(to, cell)
	}
	if !r.Declared && (n.codeLike || isAddress(inner, &n)) {
		return false
	}
	if r.Type.Kind == batch.Double {
		value, lossless := n.double()
		// A declared double also takes 0.10000000000000001, which is 0.1 printed at length.
		if lossless = lossless || r.Declared && n.spells(value, n.count); lossless {
			to.Floats = append(to.Floats, value)
		}
		return lossless
	}
	scale := r.Type.Scale
	if n.count > 0 && n.exponent+scale < 0 || !r.Declared && (n.places > scale && scale < batch.MaxScale) {
		return false
	}
	value, small := n.scaled(scale)
	switch kind := r.Type.Kind; {
	case kind == batch.Decimal && n.whole() > r.Type.Size-scale, kind != batch.Decimal && !small,
		kind == batch.Integer && int64(int32(value)) != value:
		return false
	case small:
		to.AppendInt(value)
	default:
		to.AppendBig(n.scaledBig(scale))
	}
	return true
}

func appendNonFinite(to *batch.Vector, cell []byte) bool {
	value, err := strconv.ParseFloat(string(cell), 64)
	if err != nil || !math.IsNaN(value) && !math.IsInf(value, 0) {
		return false
	}
	to.Floats = append(to.Floats, value)
	return true
}

func (r Rule) parseMoment(style *Style, cell []byte, mark batch.Mark) (int64, bool) {
	m, _, ok := style.readMoment(cell, mark)
	if !ok && r.Declared {
		m, ok = readCompact(cell)
	}
	if m.unordered && r.Spelling.Order == MonthFirst {
		m = m.swapped()
	}
	unsettled := m.shortYear || m.period && !r.Declared || m.unordered && (r.Spelling.Order == 0 && m.Day != m.Month || len(style.patterns) > 0)
	ok = ok && !unsettled && m.Valid()
	var value int64
	switch r.Type.Kind {
	case batch.Date:
		atMidnight := !m.HasClock || r.Declared && m.Clock() == 0 && m.Offset == 0
		return batch.Days(m.Year, m.Month, m.Day), ok && m.HasDate && atMidnight
	case batch.Time:
		if value, ok = m.Clock(), ok && !m.HasDate; !ok && r.Declared {
			value, ok = readDuration(cell)
		}
	default:
		value = m.DateTime(style.zone)
		ok = ok && m.HasDate && inRange(value)
	}
	return value, ok && value%batch.Pow10[6-r.Type.Scale] == 0
}
