package infer

import (
	"math"
	"math/bits"
	"slices"

	"github.com/parquet-go/bitpack/unsafecast"

	"ccvfs/batch"
)

// window is how many cells are converted at a time: one for each bit of a mask.
const window = 64

// plainRule is a Rule for the hot path, which reads values as programs print
// them, eight bytes at a time. It takes nothing that appendCell would not.
type plainRule struct {
	// read is given a cell that is not empty and has eight bytes after it. A double comes as its bits.
	read         func(p *plainRule, data []byte, cell batch.Span) (int64, bool)
	point, group byte
	order        Order
	scale        int
	largest      uint64
	// short says that readShort can have the first try. Its factors take each number of places to the scale.
	short   bool
	factors [8]uint32
}

// plain returns nil if the cells have no hot path.
func (r Rule) plain(style *Style, cells *batch.Vector) *plainRule {
	p := &plainRule{point: '.', order: r.Spelling.Order, scale: r.Type.Scale, largest: r.largest()}
	switch r.Spelling.DecimalSep {
	case '.':
		p.group = ','
	case ',':
		p.point, p.group = ',', '.'
	}
	switch kind := r.Type.Kind; {
	case style.nullFormatIsPlain(), kind >= batch.Date && len(style.patterns) > 0, kind == batch.DateTime && style.zone != nil:
		return nil
	case kind == batch.Date:
		p.read = (*plainRule).readDate
	case kind == batch.Time:
		p.read = (*plainRule).readTime
	case kind == batch.DateTime:
		p.read = (*plainRule).readDateTime
	case len(cells.Marks) > 0 && (p.point != '.' || !r.Declared && slices.Contains(cells.Marks, batch.String)), p.scale > 18:
		return nil
	case kind == batch.Boolean:
		p.read = (*plainRule).readBoolean
	case kind == batch.Double:
		p.read = (*plainRule).readDouble
	default:
		const mostPlaces = 9 // with a factor of 32 bits
		p.read, p.short = (*plainRule).readExact, canReadShort() && p.scale <= mostPlaces && len(cells.Data) >= 8
		for places := range min(p.scale+1, len(p.factors)) {
			p.factors[places] = uint32(batch.Pow10[p.scale-places])
		}
	}
	return p
}

// nullFormatIsPlain reports whether a word for NULL, such as -999, could pass for a value.
func (s *Style) nullFormatIsPlain() bool {
	return slices.ContainsFunc(s.nullFormat, func(word string) bool { return word != "" && (isDigit(word[0]) || isDigit(word[len(word)-1])) })
}

// largest is the greatest stored value that the hot path may accept.
func (r Rule) largest() uint64 {
	switch {
	case r.Type.Kind == batch.Integer:
		return math.MaxInt32
	case r.Type.Kind == batch.Decimal && r.Type.Size <= 18:
		return uint64(batch.Pow10[r.Type.Size] - 1)
	}
	return math.MaxInt64
}

// appendPlain converts cells into an empty vector, until one makes it Wide.
func (r Rule) appendPlain(p *plainRule, style *Style, cells, to *batch.Vector, misfits []int32) []int32 {
	rows := len(cells.Spans)
	var values []int64
	cut := func(rows int) { to.Ints = values[:rows] }
	if r.Type.Kind == batch.Double {
		to.Floats = batch.Resize(to.Floats, rows)
		values, cut = unsafecast.Slice[int64](to.Floats), func(rows int) { to.Floats = to.Floats[:rows] }
	} else {
		values = batch.Resize(to.Ints, rows)
	}
	to.Nulls = append(to.Nulls, cells.Nulls...)
	for first := 0; first < rows; first += window {
		count := min(window, rows-first)
		some, spans, left := values[first:][:count], cells.Spans[first:][:count], ^uint64(0)>>(window-count)
		if p.short && count == window {
			left = readShort((*[window]int64)(some), (*[window]batch.Span)(spans), cells.Data, p)
		}
		if first/window < len(cells.Nulls) {
			nulls := cells.Nulls[first/window]
			for left &^= nulls; nulls != 0; nulls &= nulls - 1 {
				some[bits.TrailingZeros64(nulls)] = 0
			}
		}
		for left = p.readEach(some, spans, cells.Data, left); left != 0; left &= left - 1 {
			row := first + bits.TrailingZeros64(left)
			cut(row)
			if misfits = r.appendEach(style, cells, to, row+1, misfits); to.Wide() {
				return misfits
			}
		}
	}
	cut(rows)
	return misfits
}

// AppendPlain converts cells from row to.Len() on, for as long as they are NULL or spelled as programs print the type of to.
func AppendPlain(to, cells *batch.Vector) {
	p := Rule{Type: to.Type}.plain(new(Style), cells)
	for row := to.Len(); row < len(cells.Spans) && p != nil; row++ {
		if cells.Nulls.Has(row) {
			to.AppendNull()
			continue
		}
		var value [1]int64
		switch {
		case p.readEach(value[:], cells.Spans[row:], cells.Data, 1) != 0:
			return
		case to.Type.Kind == batch.Double:
			to.Floats = append(to.Floats, math.Float64frombits(uint64(value[0])))
		default:
			to.AppendInt(value[0])
		}
	}
}

// readEach reads the cells that have a bit in wanted, and returns the bits of those that it could not.
func (p *plainRule) readEach(values []int64, spans []batch.Span, data []byte, wanted uint64) (left uint64) {
	for ; wanted != 0; wanted &= wanted - 1 {
		i, ok := bits.TrailingZeros64(wanted), false
		if cell := spans[i]; readable(data, cell) {
			values[i], ok = p.read(p, data, cell)
		}
		if !ok {
			left |= 1 << i
		}
	}
	return left
}

func readable(data []byte, cell batch.Span) bool {
	return cell.Start < cell.End && int(cell.End)+8 <= len(data)
}

func (*plainRule) readBoolean(data []byte, cell batch.Span) (int64, bool) {
	const lowerCase, spellsTrue, spellsFalse = 0x20 * ones, 0x65757274, 0x65736c6166
	size := cell.End - cell.Start
	word := (wordAt(data, cell.Start) | lowerCase) & (1<<(8*size&63) - 1)
	return int64(5 - size), size-4 <= 1 && word == [...]uint64{spellsTrue, spellsFalse}[size&1]
}
