package group

import (
	"encoding/binary"
	"math"

	"ccvfs/batch"
	"ccvfs/batch/column"
	"ccvfs/engine/exact/series"
	"ccvfs/engine/vector/flow"
)

// MomentsType is the type of the states that Moments gives, and merges when it is given them.
var MomentsType = batch.Type{Kind: batch.Bytes}

// MomentsIn reads a row of states.
func MomentsIn(states *batch.Vector, row int) series.Moments {
	m := decodeMoments(states, row)
	return series.Moments{Count: m.count, Mean: m.mean.high, Squares: m.squares.high}
}

// moments takes the rows of one part in order, and merges the parts in twice the precision, as doubleSum does.
type moments struct {
	Aggregate
	groups []runningMoments
}

type runningMoments struct {
	part    int64
	inPart  series.Moments
	earlier preciseMoments
}

func (r *runningMoments) endPart() {
	r.earlier.merge(preciseMoments{r.inPart.Count, precise{high: r.inPart.Mean}, precise{high: r.inPart.Squares}})
	r.inPart = series.Moments{}
}

func (m *moments) add(u *update) {
	m.groups = column.Extend(m.groups, u.groups)
	v, part := u.rows.Cols[m.Column], u.rank/flow.Rank(1)
	if v.Type == MomentsType {
		for row, id := range u.ids {
			m.groups[id].earlier.merge(decodeMoments(v, row))
		}
		return
	}
	for row, id := range u.ids {
		g := &m.groups[id]
		if g.part != part {
			g.endPart()
			g.part = part
		}
		if !v.Nulls.Has(row) {
			g.inPart = g.inPart.Merge(series.MomentsOf(v.Floats[row]))
		}
	}
}

func (m *moments) result() *batch.Vector {
	v := &batch.Vector{Type: MomentsType}
	column.Reserve(v, len(m.groups), 8*momentsWords*len(m.groups))
	for id := range m.groups {
		m.groups[id].endPart()
		start := len(v.Data)
		for _, f := range m.groups[id].earlier.words() {
			v.Data = binary.NativeEndian.AppendUint64(v.Data, math.Float64bits(*f))
		}
		v.EndValue(start)
	}
	return v
}

func (m *moments) footprint() int64 { return int64(120 * len(m.groups)) }
func (m *moments) reset()           { m.groups = m.groups[:0] }

type preciseMoments struct {
	count         float64
	mean, squares precise
}

const momentsWords = 5

func (m *preciseMoments) words() [momentsWords]*float64 {
	return [...]*float64{&m.count, &m.mean.high, &m.mean.low, &m.squares.high, &m.squares.low}
}

func decodeMoments(states *batch.Vector, row int) (m preciseMoments) {
	if states.Nulls.Has(row) {
		return m
	}
	for i, f := range m.words() {
		*f = math.Float64frombits(binary.NativeEndian.Uint64(states.Bytes(row)[8*i:]))
	}
	return m
}

func (m *preciseMoments) merge(b preciseMoments) {
	if m.count == 0 {
		*m = b
	} else if b.count > 0 {
		count, gap := m.count+b.count, b.mean.plus(precise{-m.mean.high, -m.mean.low})
		shift := gap.times(ratio(b.count, count))
		*m = preciseMoments{count, m.mean.plus(shift), m.squares.plus(b.squares).plus(gap.times(shift).times(precise{high: m.count}))}
	}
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
	return exactly(sum.high, sum.low+a.low+b.low)
}

func (a precise) times(b precise) precise {
	product := float64(a.high * b.high) // the conversion keeps it from being fused
	return exactly(product, math.FMA(a.high, b.high, -product)+a.high*b.low+a.low*b.high)
}
