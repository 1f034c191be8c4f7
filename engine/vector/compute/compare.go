package compute

import (
	"bytes"
	"encoding/binary"
	"math"

	"ccvfs/batch"
	"ccvfs/batch/column"
	"ccvfs/engine/vector/keys"
)

// The kernels here write each row to out and advance only past those that pass,
// so that they have no branch to mispredict. They may let NULL rows pass.

// test returns the rows of s.args for which n is want, in s.rows[0].
func (s *slot) test(n *node, want bool) []int32 {
	out, a := s.rows[0], s.args[0]
	switch n.Op {
	case Equal, Less, LessOrEqual, Same:
		return compare(out, n, a, s.args[1], want)
	case In:
		if !want && n.Value.Nulls.Count() > 0 {
			return nil
		}
		ids := n.list.Find(&s.scratch, s.args, len(out))
		return selectRows(out, want, func(row int) bool { return ids[row] != keys.Missing })
	case Like:
		return n.like.selectRows(out, a, want, &s.rows[1])
	case IsNull:
		return selectRows(out, want, a.Nulls.Has)
	}
	switch {
	case a.Wide():
		return selectRows(out, want, func(row int) bool { return a.Big[row].Sign() != 0 })
	case len(a.Floats) > 0:
		return selectRows(out, want, func(row int) bool { return a.Floats[row] != 0 })
	}
	return selectRange(out, a.Ints, 0, 0, !want)
}

// selectRows is small enough to be inlined together with its test.
func selectRows(out []int32, want bool, test func(row int) bool) []int32 {
	kept := 0
	for row := range out {
		out[kept] = int32(row)
		if test(row) == want {
			kept++
		}
	}
	return out[:kept]
}

func compare(out []int32, n *node, a, b *batch.Vector, want bool) []int32 {
	op, left, right := n.Op, n.args[0], n.args[1]
	if op == Same && len(a.Nulls)+len(b.Nulls) == 0 {
		op = Equal
	}
	if op == LessOrEqual {
		op, want = Less, !want
	}
	if n.Op == LessOrEqual || op == Equal && left.Op == Constant {
		a, b, left, right = b, a, right, left
	}
	switch {
	case op == Same || a.Wide() || b.Wide():
		order := -column.Bit(op == Less)
		return selectRows(out, want, func(row int) bool { return column.Compare(a, row, b, row) == order })
	case len(a.Floats) > 0:
		return compareNumbers(out, op, a.Floats, b.Floats, want)
	case len(a.Spans) > 0 && op == Less:
		return selectRows(out, want, func(row int) bool { return bytes.Compare(a.Bytes(row), b.Bytes(row)) < 0 })
	case len(a.Spans) > 0 && right.Op == Constant:
		return selectText(out, a, b.Bytes(0), want)
	case len(a.Spans) > 0:
		return selectRows(out, want, func(row int) bool { return bytes.Equal(a.Bytes(row), b.Bytes(row)) })
	case right.Op == Constant && op == Equal:
		return selectRange(out, a.Ints, b.Ints[0], b.Ints[0], want)
	case right.Op == Constant:
		return selectRange(out, a.Ints, b.Ints[0], math.MaxInt64, !want)
	case left.Op == Constant:
		return selectRange(out, b.Ints, math.MinInt64, a.Ints[0], !want)
	}
	return compareNumbers(out, op, a.Ints, b.Ints, want)
}

func compareNumbers[T int64 | float64](out []int32, op Op, a, b []T, want bool) []int32 {
	a, b = a[:len(out)], b[:len(out)]
	kept, unwanted := 0, column.Bit(!want)
	if op == Equal {
		for row := range out {
			out[kept] = int32(row)
			kept += column.Bit(a[row] == b[row]) ^ unwanted
		}
	} else {
		for row := range out {
			out[kept] = int32(row)
			kept += column.Bit(a[row] < b[row]) ^ unwanted
		}
	}
	return out[:kept]
}

// selectRange picks the values from low to high, or all others.
func selectRange(out []int32, values []int64, low, high int64, inside bool) []int32 {
	kept, outside, width := 0, column.Bit(!inside), uint64(high-low)
	for row, n := range values {
		out[kept] = int32(row)
		kept += column.Bit(uint64(n-low) <= width) ^ outside
	}
	return out[:kept]
}

// selectText tells most values from text by their length and first word.
func selectText(out []int32, v *batch.Vector, text []byte, want bool) []int32 {
	var padded [8]byte
	mask := uint64(1)<<(8*copy(padded[:], text)) - 1
	head, data := binary.LittleEndian.Uint64(padded[:]), v.Data
	kept, unwanted := 0, column.Bit(!want)
	for row, span := range v.Spans {
		start, equal := int(span.Start), column.Bit(int(span.End-span.Start) == len(text))
		nearEnd := start+8 > len(data)
		if !nearEnd {
			equal &= column.Bit(binary.LittleEndian.Uint64(data[start:start+8])&mask == head)
		}
		if (nearEnd || len(text) > 8) && equal != 0 {
			equal = column.Bit(bytes.Equal(data[start:span.End], text))
		}
		out[kept] = int32(row)
		kept += equal ^ unwanted
	}
	return out[:kept]
}
