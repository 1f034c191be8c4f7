package cache

import (
	"math"
	"slices"

	"ccvfs/batch"
	"ccvfs/batch/column"
)

// block is a few thousand rows of one column. Packing them makes room for more,
// and is faster to scan, as unpacking into a core's cache takes less time than reading from memory.
type block struct {
	rest batch.Vector // all but what the fields below stand for
	ints column.Packed
	// codes pick the text of each row from dictionary.
	codes      []uint16
	dictionary []batch.Span
	// low and high bound the values of a vector that uses Ints.
	low, high int64
}

func pack(lent *batch.Vector, dictionary *column.Dictionary) *block {
	b := &block{rest: batch.Vector{Type: lent.Type, Nulls: slices.Clone(lent.Nulls)}, low: math.MinInt64, high: math.MaxInt64}
	if len(lent.Ints) > 0 {
		b.low, b.high = column.RangeOf(lent)
	}
	step := int64(1)
	if lent.Type.Kind >= batch.Time {
		step = batch.Second
	}
	var packed bool
	if b.ints, packed = column.Pack(lent.Ints, step); packed {
		return b
	}
	if len(lent.Spans) == 0 || !dictionary.Build(lent) || len(dictionary.Entries.Spans) > math.MaxUint16 {
		b.rest = *lent.Clone()
		return b
	}
	entries := dictionary.Entries.Clone()
	b.rest.Data, b.dictionary, b.codes = entries.Data, entries.Spans, make([]uint16, len(lent.Spans))
	for row, code := range dictionary.Codes {
		b.codes[row] = uint16(code)
	}
	return b
}

// unpack returns the block's rows, in the memory of v if they need any.
func (b *block) unpack(v *batch.Vector, rows int) *batch.Vector {
	if b.ints.Size()+len(b.codes) == 0 {
		return &b.rest
	}
	v.Reset(b.rest.Type)
	v.Nulls, v.Data = b.rest.Nulls, b.rest.Data
	if len(b.codes) == 0 {
		v.Ints = batch.Resize(v.Ints, rows)
		b.ints.Unpack(v.Ints)
		return v
	}
	v.Codes, v.Spans, v.CodeCount = batch.Resize(v.Codes, rows), batch.Resize(v.Spans, rows), len(b.dictionary)
	codes, spans, dictionary := v.Codes[:len(b.codes)], v.Spans[:len(b.codes)], b.dictionary
	for row, code := range b.codes {
		codes[row], spans[row] = uint32(code), dictionary[code]
	}
	return v
}

func (b *block) footprint() int64 {
	const header = 128
	return b.rest.Footprint() + int64(header+b.ints.Size()+2*cap(b.codes)+8*cap(b.dictionary))
}

// outside reports whether no value of the block lies within the bound.
func (b *block) outside(bound batch.Bound) bool {
	if bound.Nulls && len(b.rest.Nulls) > 0 {
		return false
	}
	return bound.Low != nil && len(bound.Low.Ints) == 1 && b.high < bound.Low.Ints[0] ||
		bound.High != nil && len(bound.High.Ints) == 1 && b.low > bound.High.Ints[0]
}
