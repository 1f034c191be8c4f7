package delimited

import (
	"bytes"
	"encoding/binary"
	"math"
	"slices"
	"strings"
	"unsafe"

	"ccvfs/batch"
	"ccvfs/tables/blocks"
)

// index is the fields of a block in which every record has the same number.
type index struct {
	// marks has the place before the block, and then that of each separator and
	// line feed outside quotes. Field f of row r lies after the one at marks[r*stride+f].
	marks        []uint32
	stride, rows int
	returns      int  // how many carriage returns a line end may have
	ascii        bool // the block is all ASCII
	doubled      bool // it has a doubled quote
	spaces       bool // it has a space or a tab, and they are trimmed
	flat         bool // each record is one line
	hidden       []hidden
}

// kernelFor picks the fastest kernel, if kernels can read the dialect at all.
func kernelFor(s *splitter) kernel {
	if strings.ContainsAny(s.Sep, "\x00"+string(s.Quote)) || !slices.Equal(s.ends, lineFeeds) && !s.ends.needReturn() {
		return noKernel
	}
	return kernels()[0]
}

// parseRegular indexes the records of data, unless any of them calls for the plain parser.
func (p *parser) parseRegular(data []byte, final bool) (size, lines int, ok bool) {
	if p.kernel == noKernel || p.width == 0 || len(data) > blocks.Stretch(p.settings) || p.Escape != 0 && bytes.IndexByte(data, p.Escape) >= 0 {
		return 0, 0, false
	}
	whole := data[:bytes.LastIndexByte(data, '\n')+1]
	x := &p.index
	most := len(whole)
	if final && x.marks == nil { // for a small file, counting costs less than memory
		most = bytes.Count(whole, []byte{p.lead()}) + bytes.Count(whole, []byte{'\n'})
	}
	x.marks = batch.Resize(x.marks, 1+most+2*chunk)
	x.marks[0] = math.MaxUint32 // one more is 0
	found, ok := p.mark(whole)
	x.rows, x.stride, x.returns = int(found.records), p.width, len(p.ends[0])-1
	x.ascii, x.doubled, x.flat = found.high == 0, found.doubled != 0, found.lines == found.records
	x.spaces = p.outline.Trimmed && (bytes.IndexByte(whole, ' ') >= 0 || bytes.IndexByte(whole, '\t') >= 0)
	if p.trailing {
		x.stride++
	}
	if !ok || int(found.marks) < x.rows*x.stride {
		return 0, 0, false
	}
	// With as many line feeds as rows, one at the end of each row leaves none for elsewhere.
	marks := x.marks[:x.rows*x.stride+1]
	regular, short := checkRows(data, marks, x.stride, uint32((len(p.Sep)+1)*x.stride+x.returns))
	if !regular {
		return 0, 0, false
	}
	if needsReturn := p.ends.needReturn(); short && x.stride > 1 || needsReturn || p.trailing {
		for i := x.stride; i < len(marks); i += x.stride {
			if !p.isRow(data, i, needsReturn) {
				return 0, 0, false
			}
		}
	}
	if size = int(marks[len(marks)-1] + 1); final && size < len(data) {
		return 0, 0, false
	}
	x.hidden = slices.DeleteFunc(x.hidden, func(h hidden) bool { return int(h.at) >= size })
	return size, int(found.lines) - bytes.Count(whole[size:], []byte{'\n'}), true
}

// lead is the byte that a kernel takes for the separator.
func (s *splitter) lead() byte {
	if s.Sep == "" {
		return '\n'
	}
	return s.Sep[0]
}

// mark runs the kernel, and makes up for what that does not know: stray quotes and long separators.
func (p *parser) mark(lines []byte) (found marker, ok bool) {
	x := &p.index
	x.hidden = x.hidden[:0]
	if found = p.kernel.mark(lines, p.lead(), p.Quote, x.marks[1:]); found.odd == 0 && len(p.Sep) <= 1 {
		return found, true
	}
	if !p.findStrays(lines) {
		return found, false
	}
	if high := found.high; len(x.hidden) > 0 {
		x.swapHidden(lines)
		found = p.kernel.mark(lines, p.lead(), p.Quote, x.marks[1:])
		found.high = high
		x.swapHidden(lines)
	}
	if len(p.Sep) > 1 {
		found.marks = uint64(keepWholeSeparators(x.marks[1:][:found.marks], lines, p.Sep))
	}
	return found, true
}

// checkRows reports whether each row ends at a line feed, and whether any is as short as an empty one may be.
// This loop and those below are kept from being inlined, which would cost them their registers.
//
//go:noinline
func checkRows(data []byte, marks []uint32, stride int, empty uint32) (regular, short bool) {
	previous := marks[0]
	for i := uint(stride); i < uint(len(marks)); i += uint(stride) {
		end := marks[i]
		if data[end] != '\n' {
			return false, false
		}
		short, previous = short || end-previous <= empty, end
	}
	return true, short
}

// isRow takes a closer look at the record that ends at the given mark.
func (p *parser) isRow(data []byte, last int, needsReturn bool) bool {
	x := &p.index
	start, feed := x.marks[last-x.stride]+1, x.marks[last]
	end := withoutReturns(data, start, feed, x.returns)
	return (!needsReturn || end < feed) && (!p.trailing || x.marks[last-1]+uint32(len(p.Sep)) == end) &&
		(x.stride == 1 || !p.onlySeparators(data[start:end]))
}

func withoutReturns(data []byte, start, end uint32, most int) uint32 {
	for ; most > 0 && end > start && data[end-1] == '\r'; most-- {
		end--
	}
	return end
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
