package delimited

import (
	"bytes"
	"encoding/binary"
	"slices"
	"unsafe"

	"ccvfs/batch"
)

// fill points the batch's vectors at the cells of the rows from first on.
func (p *parser) fill(first int) {
	block := p.data
	p.index.swapHidden(block)
	for i, col := range p.batch.Cols {
		col.Spans, col.Nulls = batch.Resize(col.Spans, p.batch.Rows), col.Nulls[:0]
		if p.indexed {
			p.fillFromIndex(col, p.fields[i], first)
			continue
		}
		for row, r := range p.records[first:][:p.batch.Rows] {
			if field := p.fields[i]; field < int(r.fields) {
				p.store(col, row, p.cells[int(r.first)+field])
			} else {
				col.Spans[row] = batch.Span{}
				col.Nulls.Set(row)
			}
		}
	}
	p.index.swapHidden(block)
	if len(p.index.hidden) > 0 && &block[0] != &p.data[0] { // unescaped values have made it move
		copy(p.data, block)
	}
	for _, col := range p.batch.Cols {
		col.Data = p.data
	}
}

func (p *parser) store(col *batch.Vector, row int, c cell) {
	if p.outline.Trimmed && !c.quoted {
		c.Span = trim(p.data, c.Span)
	}
	text := p.data[c.Start:c.End]
	switch {
	case !c.quoted && (len(text) == 0 || p.special[text[0]]) && isOneOf(text, p.nulls):
		col.Nulls.Set(row)
		c.Span = batch.Span{}
	case c.escaped:
		c.Start = uint32(len(p.data))
		p.data = p.appendUnescaped(slices.Grow(p.data, len(text)), text, c.quoted)
		c.End = uint32(len(p.data))
	}
	col.Spans[row] = c.Span
}

// trim takes the spaces and tabs off both ends of a span.
func trim(data []byte, span batch.Span) batch.Span {
	for span.Start < span.End && (data[span.Start] == ' ' || data[span.Start] == '\t') {
		span.Start++
	}
	for span.Start < span.End && (data[span.End-1] == ' ' || data[span.End-1] == '\t') {
		span.End--
	}
	return span
}

// fillFromIndex makes a few tight passes, each only where the block calls for it.
func (p *parser) fillFromIndex(col *batch.Vector, field, first int) {
	x, data, spans := &p.index, p.data, col.Spans
	if len(spans) == 0 {
		return
	}
	gap := uint32(1)
	if field > 0 {
		gap = uint32(len(p.Sep))
	}
	special := gather(spans, x.marks[first*x.stride+field:], x.stride, gap, data, &p.special)
	if field == x.stride-1 {
		dropReturns(data, spans, x.returns)
	}
	for i := 0; x.spaces && i < len(spans); i++ {
		if trimmed := trim(data, spans[i]); trimmed != spans[i] {
			spans[i], special = trimmed, true
		}
	}
	if !special && !p.Spaced {
		return
	}
	if p.Spaced && field > 0 && !p.outline.Trimmed {
		for i, span := range spans {
			if data[span.Start] == ' ' {
				spans[i].Start++
			}
		}
	}
	if col.Nulls, special = findEmpty(col.Nulls, spans, data, &p.special); !p.emptyIsNull {
		col.Nulls = col.Nulls[:0]
	}
	for row := 0; special; row++ {
		if row += skipPlain(spans[row:], data, &p.special, p.Quote, x.doubled); row == len(spans) {
			return
		}
		c := cell{Span: spans[row]}
		if data[c.Start] == p.Quote && p.Quote != 0 {
			c = cell{Start: c.Start + 1, End: c.End - 1, quoted: true}
			c.escaped = bytes.IndexByte(data[c.Start:c.End], p.Quote) >= 0
		}
		p.store(col, row, c)
	}
}

// findEmpty lists the empty fields, without a branch on each, and reports whether any other starts with a special byte.
//
//go:noinline
func findEmpty(empty batch.Nulls, spans []batch.Span, data []byte, special *[256]bool) (_ batch.Nulls, others bool) {
	var all, found uint64
	for ; len(spans) > 0; spans = spans[min(len(spans), 64):] {
		var word uint64
		for _, span := range slices.Backward(spans[:min(len(spans), 64)]) {
			var isSpecial uint64
			if special[data[span.Start]] {
				isSpecial = 1
			}
			isEmpty := (uint64(span.End-span.Start) - 1) >> 63
			word, found = word<<1|isEmpty, found|isSpecial&^isEmpty
		}
		empty, all = append(empty, word), all|word
	}
	if all == 0 {
		empty = empty[:0]
	}
	return empty, found != 0
}

// gather takes the field that starts gap bytes after the first of the marks from each row, and reports whether any starts with a special byte.
//
//go:noinline
func gather(spans []batch.Span, marks []uint32, stride int, gap uint32, data []byte, special *[256]bool) (found bool) {
	// Marks ascend, so checking the bounds of the last row does for all, at half the time.
	last := (len(spans) - 1) * stride
	_, _ = data[marks[last+1]], special[0]
	firstPair, text := unsafe.Pointer(&marks[0]), unsafe.Pointer(&data[0])
	for i, at := 0, 0; i < len(spans); i, at = i+1, at+4*stride {
		pair := (*[2]uint32)(unsafe.Add(firstPair, at))
		span := batch.Span{Start: pair[0] + gap, End: pair[1]}
		if spans[i] = span; special[*(*byte)(unsafe.Add(text, span.Start))] {
			found = true
		}
	}
	return found
}

//go:noinline
func dropReturns(data []byte, spans []batch.Span, most int) {
	for i, span := range spans {
		spans[i].End = withoutReturns(data, span.Start, span.End, most)
	}
}

// skipPlain takes the quotes off fields, up to the first that may be a word for NULL or have a doubled quote.
func skipPlain(spans []batch.Span, data []byte, special *[256]bool, quote byte, doubled bool) int {
	for i, span := range spans {
		if lead := data[span.Start]; lead == quote && quote != 0 {
			span = batch.Span{Start: span.Start + 1, End: span.End - 1}
			if doubled && mayHold(data, span.Start, span.End, quote) {
				return i
			}
			spans[i] = span
		} else if special[lead] && span.Start < span.End {
			return i
		}
	}
	return len(spans)
}

// mayHold rules a byte out of a short field, without a call.
func mayHold(data []byte, start, end uint32, c byte) bool {
	if end-start > 8 || end < 8 {
		return true
	}
	word := binary.BigEndian.Uint64(data[end-8:end]) ^ ones*uint64(c)
	return (word-ones)&^word&(0x80*ones)<<((64-8*(end-start))&63) != 0
}
