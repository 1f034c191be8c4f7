package infer

import (
	"math/bits"
	"slices"

	"golang.org/x/sys/cpu"

	"ccvfs/batch"
)

// window is how many cells the kernel takes at a time: one for each bit of a mask.
const window = 64

// shortRule is a Rule as the kernel needs it.
type shortRule struct {
	// factors has, for each number of places that a cell may have, what takes it to the scale.
	factors        [8]uint32
	scale, largest uint64
	point          byte // less '0'
}

// readShort is plainDecimals for cells of up to eight bytes, four at a time. It
// does not stop at those it cannot read, but returns a bit for each.
//
//go:noescape
func readShort(values *[window]int64, spans *[window]batch.Span, data []byte, rule *shortRule) (left uint64)

// appendShort converts the first rows of a column of exact numbers, for as long as most are short.
func (r Rule) appendShort(style *Style, cells, to *batch.Vector, misfits []int32) []int32 {
	const mostPlaces = 9 // with a factor of 32 bits
	if kind := r.Type.Kind; !cpu.X86.HasAVX2 || !kind.Exact() || kind == batch.Boolean || r.Type.Scale > mostPlaces || len(cells.Data) < 8 ||
		style.nullFormatIsPlain() || len(cells.Marks) > 0 && (r.point() != '.' || slices.Contains(cells.Marks, batch.String)) {
		return misfits
	}
	rule := shortRule{scale: uint64(r.Type.Scale), largest: r.largest(), point: r.point() ^ '0'}
	for places := range min(r.Type.Scale+1, len(rule.factors)) {
		rule.factors[places] = uint32(batch.Pow10[r.Type.Scale-places])
	}
	values := batch.Resize(to.Ints, len(cells.Spans))
	for first := 0; first+window <= len(values); first += window {
		left := readShort((*[window]int64)(values[first:]), (*[window]batch.Span)(cells.Spans[first:]), cells.Data, &rule)
		for others := 0; left != 0; left &= left - 1 {
			row := first + bits.TrailingZeros64(left)
			if cells.Nulls.Has(row) {
				values[row] = 0
				to.Nulls.Set(row)
				continue
			}
			to.Ints = values[:row]
			if others++; others > window/2 {
				return misfits
			}
			if plainDecimals(values[row:], cells.Spans[row:row+1], cells.Data, rule.largest, r.Type.Scale, r.point()) == 0 {
				if misfits = r.appendEach(style, cells, to, row+1, misfits); to.Wide() {
					return misfits
				}
			}
		}
		to.Ints = values[:first+window]
	}
	return misfits
}
