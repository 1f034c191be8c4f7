package delimited

import (
	"bytes"
	"math"
	"slices"

	"ccvfs/batch"
)

// index is the fields of a block in which every record has the same number.
type index struct {
	// marks has the place before the block, and then that of each separator and
	// line feed outside quotes. Field f of row r lies after marks[r*stride+f].
	marks        []uint32
	stride, rows int
	returns      int  // how many carriage returns a line end may have
	ascii        bool // the block is
	doubled      bool // some quotes are
}

// parseRegular indexes the records of data, unless the dialect or any record calls for the plain parser.
func (p *parser) parseRegular(data []byte, final bool) (size, lines int, ok bool) {
	needsReturn := len(p.ends) == 1 && p.ends[0] == "\r\n"
	if p.kernel == noKernel || p.width == 0 || len(p.Sep) > 1 || p.Sep == "\x00" || p.Sep == string(p.Quote) ||
		!needsReturn && !slices.Equal(p.ends, lineFeeds) ||
		p.Escape != 0 && bytes.IndexByte(data, p.Escape) >= 0 {
		return 0, 0, false
	}
	whole := data[:bytes.LastIndexByte(data, '\n')+1]
	x := &p.index
	x.marks = batch.Resize(x.marks, 1+len(whole)+2*chunk)
	x.marks[0] = math.MaxUint32 // one more is 0
	found := p.kernel.mark(whole, (p.Sep + "\n")[0], p.Quote, x.marks[1:])
	x.rows, x.stride, x.returns = int(found.records), p.width, len(p.ends[0])-1
	x.ascii, x.doubled = found.high == 0, found.doubled != 0
	if p.trailing {
		x.stride++
	}
	if found.odd != 0 || int(found.marks) < x.rows*x.stride {
		return 0, 0, false
	}
	// With as many line feeds as rows, one at the end of each row leaves none for elsewhere.
	start := uint32(0)
	for i := x.stride; i <= x.rows*x.stride; i += x.stride {
		end := x.marks[i]
		if data[end] != '\n' || (needsReturn || p.trailing || p.special[data[start]]) && !p.isRow(data, i, needsReturn) {
			return 0, 0, false
		}
		start = end + 1
	}
	if size = int(start); final && size < len(data) {
		return 0, 0, false
	}
	return size, int(found.lines) - bytes.Count(whole[size:], []byte{'\n'}), true
}

// isRow takes a closer look at the record that ends at the given mark.
func (p *parser) isRow(data []byte, last int, needsReturn bool) bool {
	x := &p.index
	start, feed := x.marks[last-x.stride]+1, x.marks[last]
	end := withoutReturns(data, start, feed, x.returns)
	return (!needsReturn || end < feed) && (!p.trailing || x.marks[last-1]+1 == end) &&
		(x.stride == 1 || data[start] == p.Quote || !p.onlySeparators(data[start:end]))
}

func withoutReturns(data []byte, start, end uint32, most int) uint32 {
	for ; most > 0 && end > start && data[end-1] == '\r'; most-- {
		end--
	}
	return end
}

func (p *parser) fillFromIndex(col *batch.Vector, field, first int) {
	x, data, spans, special := &p.index, p.data, col.Spans, &p.special
	marks, stride, atLineEnd := x.marks, x.stride, field == x.stride-1
	i := first*stride + field
	for row := range spans {
		span := batch.Span{Start: marks[i] + 1, End: marks[i+1]}
		i += stride
		if atLineEnd {
			span.End = withoutReturns(data, span.Start, span.End, x.returns)
		}
		spans[row] = span
		if lead := data[span.Start]; special[lead] {
			c := cell{Span: span}
			if lead == p.Quote && lead != 0 {
				c = cell{Span: batch.Span{Start: span.Start + 1, End: span.End - 1}, quoted: true}
				c.escaped = x.doubled && bytes.IndexByte(data[c.Start:c.End], lead) >= 0
			} else if lead == ' ' && p.Spaced && field > 0 {
				c.Start++
			}
			p.store(col, row, c)
		}
	}
}
