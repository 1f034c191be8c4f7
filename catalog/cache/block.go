package cache

import (
	"math"

	"ccvfs/batch"
)

// block is one column of one batch.
type block struct {
	*batch.Vector
	// low and high bound the values of a vector that uses Ints.
	low, high int64
}

func newBlock(lent *batch.Vector) block {
	b := block{low: math.MinInt64, high: math.MaxInt64}
	if b.Vector = withDictionary(lent); b.Vector == nil {
		b.Vector = lent.Clone()
	}
	if len(b.Ints) > 0 {
		b.low, b.high = math.MaxInt64, math.MinInt64
		for row, value := range b.Ints {
			if value != 0 || !b.Nulls.Has(row) {
				b.low, b.high = min(b.low, value), max(b.high, value)
			}
		}
	}
	return b
}

// withDictionary copies text that repeats with each value held once, which also speeds up grouping. It is nil for other vectors.
func withDictionary(lent *batch.Vector) *batch.Vector {
	const trial = 256 // rows after which most values must be repeats
	if len(lent.Spans) == 0 || len(lent.Codes) > 0 {
		return nil
	}
	var values batch.Vector
	known := map[string]uint32{}
	codes := make([]uint32, len(lent.Spans))
	for row := range codes {
		code, ok := known[string(lent.Bytes(row))]
		if !ok {
			if code = uint32(len(known)); int(code) > trial/2+row/8 {
				return nil
			}
			known[string(lent.Bytes(row))] = code
			values.AppendBytes(lent.Bytes(row))
		}
		codes[row] = code
	}
	spans := make([]batch.Span, len(codes))
	for row, code := range codes {
		spans[row] = values.Spans[code]
	}
	return &batch.Vector{Type: lent.Type, Nulls: append(batch.Nulls(nil), lent.Nulls...), Spans: spans, Data: values.Data, Codes: codes, CodeCount: len(known)}
}

// outside reports whether no value of the block lies within the bound.
func (b block) outside(bound batch.Bound) bool {
	return bound.Low != nil && len(bound.Low.Ints) == 1 && b.high < bound.Low.Ints[0] ||
		bound.High != nil && len(bound.High.Ints) == 1 && b.low > bound.High.Ints[0]
}
