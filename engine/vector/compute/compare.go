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

// test returns the rows of s.args for which n is want, in out, which has an element for each.
func (s *slot) test(n *node, out []int32, want bool) []int32 {
	a := s.args[0]
	switch n.Op {
	case Equal, Less, LessOrEqual, Same:
		return compare(out, n, a, s.args[1], want)
	case In:
		if !want && n.Value.Nulls.Count() > 0 {
			return nil
		}
		ids := n.list.Find(&s.scratch, s.args, len(out))
		return selectRows(out, want, func(row int) bool { return ids[row] != keys.Missing })
	case within:
		low, high := n.Value.Ints[0], n.Value.Ints[1]
		if !a.Wide() {
			return column.SelectRange(out, a.Ints, low, high, want)
		}
		return selectRows(out, want, func(row int) bool {
			return a.Big[row].IsInt64() && low <= a.Big[row].Int64() && a.Big[row].Int64() <= high
		})
	case Like:
		if want {
			return n.like.matching(out, a)
		}
		s.rows[1] = n.like.matching(batch.Resize(s.rows[1], len(out)), a)
		return without(column.Sequence(out, len(out)), s.rows[1])
	case IsNull:
		return selectRows(out, want, a.Nulls.Has)
	}
	switch {
	case a.Wide():
		return selectRows(out, want, func(row int) bool { return a.Big[row].Sign() != 0 })
	case len(a.Floats) > 0:
		return selectRows(out, want, func(row int) bool { return a.Floats[row] != 0 })
	}
	return column.SelectRange(out, a.Ints, 0, 0, !want)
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
		return column.SelectRange(out, a.Ints, b.Ints[0], b.Ints[0], want)
	case right.Op == Constant:
		return column.SelectRange(out, a.Ints, b.Ints[0], math.MaxInt64, !want)
	case left.Op == Constant:
		return column.SelectRange(out, b.Ints, math.MinInt64, a.Ints[0], !want)
	case op == Less:
		return column.SelectLess(out, a.Ints, b.Ints, want)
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

// fuseRanges makes one test of a lower limit on a whole number and an upper one that follows it.
func fuseRanges(conditions []*Expr) (fused []*Expr) {
	for _, e := range Conjuncts(Test(And, conditions...)) {
		if last := len(fused) - 1; last >= 0 {
			subject, low, isLower := limitOf(fused[last], 0)
			if same, high, isUpper := limitOf(e, 1); isLower && isUpper && same == subject {
				fused[last] = &Expr{Op: within, Type: Boolean, Args: []*Expr{subject}, Value: &batch.Vector{Ints: []int64{low, high}}}
				continue
			}
		}
		fused = append(fused, e)
	}
	return fused
}

// limitOf finds the last value that a comparison allows, if it has a whole constant on the given side.
func limitOf(e *Expr, side int) (subject *Expr, limit int64, ok bool) {
	if e.Op != Less && e.Op != LessOrEqual || e.Args[side].Op != Constant {
		return nil, 0, false
	}
	v := e.Args[side].Value
	if len(v.Ints) == 0 || v.Nulls.Has(0) || v.Ints[0] == math.MinInt64 || v.Ints[0] == math.MaxInt64 {
		return nil, 0, false
	}
	return e.Args[1-side], v.Ints[0] + int64(column.Bit(e.Op == Less)*(1-2*side)), true
}
