package group

import (
	"math/big"

	"ccvfs/batch"
	"ccvfs/batch/column"
)

// choice keeps one of the values of each group: the least, the greatest or the first.
type choice struct {
	Aggregate
	presence
	values batch.Vector // without Nulls
}

func (c *choice) add(u *update) {
	v := u.rows.Cols[c.Column]
	c.extend(u.groups, v.Wide())
	switch {
	case c.Func == First:
		for _, row := range u.firsts {
			c.set(u.ids[row], v, int(row))
		}
	case len(c.values.Ints) == 1:
		if low, high := column.RangeOf(v); low <= high {
			chooseNumbers(c, c.values.Ints, []int64{low, high}, nil, []int32{0, 0})
		}
	case len(c.values.Ints) > 0:
		chooseNumbers(c, c.values.Ints, v.Ints, v.Nulls, u.ids)
	case len(c.values.Floats) > 0:
		chooseNumbers(c, c.values.Floats, v.Floats, v.Nulls, u.ids)
	default:
		better := column.Bit(c.Func == Max) - column.Bit(c.Func == Min)
		for row, id := range u.ids {
			if !v.Nulls.Has(row) && (!c.has[id] || column.Compare(v, row, &c.values, int(id)) == better) {
				c.set(id, v, row)
			}
		}
	}
}

func chooseNumbers[T int64 | float64](c *choice, best, values []T, nulls batch.Nulls, ids []int32) {
	has, least := c.has[:len(best)], c.Func == Min
	values = values[:len(ids)]
	for row, id := range ids {
		n := values[row]
		if (least && n < best[id] || !least && n > best[id] || !has[id]) && !nulls.Has(row) {
			best[id] = n
			c.mark(id)
		}
	}
}

func (c *choice) extend(groups int, wide bool) {
	c.has = column.Extend(c.has, groups)
	switch v := &c.values; {
	case v.Type.Kind.HasSpans():
		v.Spans = column.Extend(v.Spans, groups)
	case v.Type.Kind == batch.Double:
		v.Floats = column.Extend(v.Floats, groups)
	case wide || v.Wide():
		for _, n := range v.Ints {
			v.Big = append(v.Big, big.NewInt(n))
		}
		for v.Ints = nil; len(v.Big) < groups; {
			v.Big = append(v.Big, new(big.Int))
		}
	default:
		v.Ints = column.Extend(v.Ints, groups)
	}
}

func (c *choice) set(id int32, from *batch.Vector, row int) {
	c.mark(id)
	if from.Nulls.Has(row) {
		c.has[id] = false
		c.count--
	}
	switch v := &c.values; {
	case len(v.Ints) > 0:
		v.Ints[id] = from.Ints[row]
	case len(v.Floats) > 0:
		v.Floats[id] = from.Floats[row]
	case v.Wide():
		v.Big[id] = from.Unscaled(row)
	default:
		text, span := from.Bytes(row), &v.Spans[id]
		if len(text) > int(span.End-span.Start) {
			span.Start = uint32(len(v.Data))
			v.Data = append(v.Data, text...)
		} else {
			copy(v.Data[span.Start:], text)
		}
		span.End = span.Start + uint32(len(text))
	}
}

func (c *choice) result() *batch.Vector {
	v := c.values
	v.Nulls = c.nulls()
	return &v
}

func (c *choice) footprint() int64 { return column.Filled([]*batch.Vector{&c.values}) }

func (c *choice) reset() {
	c.presence.reset()
	c.values.Reset(c.Type)
}
