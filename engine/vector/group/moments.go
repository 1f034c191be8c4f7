package group

import (
	"encoding/binary"
	"math"

	"github.com/parquet-go/bitpack/unsafecast"

	"ccvfs/batch"
	"ccvfs/batch/column"
	"ccvfs/engine/exact/series"
	"ccvfs/engine/vector/flow"
)

// MomentsType is the type of the states that Moments gives, and merges when it is given them.
var MomentsType = batch.Type{Kind: batch.Bytes}

// MomentsIn reads a row of states.
func MomentsIn(states *batch.Vector, row int) series.Moments {
	count, mean, squares := decodeMoments(states, row)
	return series.Moments{Count: count, Mean: mean.high, Squares: squares.high}
}

// moments takes the rows of one part in order, and merges the parts in twice the precision, as doubleSum does.
type moments struct {
	Aggregate
	earlier []preciseMoments
	latest  []partMoments // empty while only states come
	spans   []batch.Span
}

type partMoments struct {
	part int64
	series.Moments
}

func (m *moments) endPart(id int) {
	if latest := &m.latest[id]; latest.Count > 0 {
		m.earlier[id].merge(latest.Count, precise{high: latest.Mean}, precise{high: latest.Squares})
		latest.Moments = series.Moments{}
	}
}

func (m *moments) add(u *update) {
	m.earlier = column.Extend(m.earlier, u.groups)
	v, part := u.rows.Cols[m.Column], u.rank/flow.Rank(1)
	if v.Type == MomentsType {
		for row, id := range u.ids {
			m.earlier[id].merge(decodeMoments(v, row))
		}
		return
	}
	m.latest = column.Extend(m.latest, u.groups)
	for row, id := range u.ids {
		latest := &m.latest[id]
		if latest.part != part {
			m.endPart(int(id))
			latest.part = part
		}
		if !v.Nulls.Has(row) {
			latest.Moments = latest.Merge(series.MomentsOf(v.Floats[row]))
		}
	}
}

// result has the states as they lie in memory.
func (m *moments) result() *batch.Vector {
	for id := range m.latest {
		m.endPart(id)
	}
	for id := len(m.spans); id < len(m.earlier); id++ {
		m.spans = append(m.spans, batch.Span{Start: uint32(id * stateBytes), End: uint32((id + 1) * stateBytes)})
	}
	return &batch.Vector{Type: MomentsType, Spans: m.spans[:len(m.earlier)], Data: unsafecast.Slice[byte](m.earlier)}
}

func (m *moments) footprint() int64 { return int64((stateBytes+8)*len(m.earlier) + 32*len(m.latest)) }
func (m *moments) reset()           { m.earlier, m.latest = m.earlier[:0], m.latest[:0] }

// preciseMoments is handed on field by field, which keeps it in registers.
type preciseMoments struct {
	count         float64
	mean, squares precise
}

const stateBytes = 40

func decodeMoments(states *batch.Vector, row int) (count float64, mean, squares precise) {
	if states.Nulls.Has(row) {
		return 0, precise{}, precise{}
	}
	state := (*[stateBytes]byte)(states.Bytes(row))
	word := func(i int) float64 { return math.Float64frombits(binary.NativeEndian.Uint64(state[8*i:])) }
	return word(0), precise{word(1), word(2)}, precise{word(3), word(4)}
}

func (m *preciseMoments) merge(count float64, mean, squares precise) {
	if m.count == 0 {
		m.mean, m.squares = mean, squares
	} else if count > 0 {
		gap := mean.plus(precise{-m.mean.high, -m.mean.low})
		shift := gap.times(ratio(count, m.count+count))
		m.mean, m.squares = m.mean.plus(shift), m.squares.plus(squares).plus(gap.times(shift).times(precise{high: m.count}))
	}
	m.count += count
}

// precise is a double and what that lost to rounding.
type precise struct{ high, low float64 }

func exactly(a, b float64) precise {
	sum := a + b
	added := sum - a
	return precise{sum, (a - (sum - added)) + (b - added)}
}

func ratio(a, b float64) precise { return precise{a / b, math.FMA(-(a/b), b, a) / b} }

func (a precise) plus(b precise) precise {
	sum := exactly(a.high, b.high)
	low := sum.low + a.low + b.low
	high := sum.high + low
	return precise{high, low - (high - sum.high)}
}

func (a precise) times(b precise) precise {
	product := float64(a.high * b.high) // the conversion keeps it from being fused
	return precise{product, math.FMA(a.high, b.high, -product) + a.high*b.low + a.low*b.high}
}
