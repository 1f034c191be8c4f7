package delimited

import (
	"bytes"
	"math"
	"slices"
	"strings"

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
// This loop and those that fill vectors are kept from being inlined, which would cost them their registers.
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
