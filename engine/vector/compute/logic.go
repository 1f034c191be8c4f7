package compute

import (
	"slices"

	"ccvfs/batch"
	"ccvfs/batch/column"
)

// where returns, in order, the rows for which n is true, or those for which it is false. NULL is neither.
func (f *frame) where(n *node, want bool) (rows []int32, err error) {
	s := f.slot(n)
	switch {
	case f.rows == 0:
		return nil, nil
	case n.Op == Not:
		return f.where(n.args[0], !want)
	case n.Op == And && want, n.Op == Or && !want:
		return f.whereAll(n.args, want, s)
	case n.Op == And, n.Op == Or:
		return f.whereAny(n.args, want, s)
	case n.Op == Sifted:
		return f.sift(n, s)
	case n.Op == IsTrue:
		if rows, err = f.where(n.args[0], true); want || err != nil {
			return rows, err
		}
		s.rows[0] = without(column.Sequence(s.rows[0], f.rows), rows)
		return s.rows[0], nil
	}
	operands := n.args
	if n.Op < Equal || n.Op > IsNull {
		operands = []*node{n}
	}
	if s.args, err = f.evalAll(s.args, operands); err != nil {
		return nil, err
	}
	s.rows[0] = batch.Resize(s.rows[0], f.rows)
	if s.findVarying(operands); len(s.varying) != 1 || !s.coded.Reduce(s.varying, f.rows) {
		return s.testValues(n, s.rows[0], want), nil
	}
	s.args[slices.Index(s.args, s.varying[0])] = s.coded.Distinct.Cols[0]
	return s.coded.Select(s.rows[0], s.testValues(n, s.rows[0][:s.coded.Distinct.Rows], want)), nil
}

// testValues is test, less the rows that a NULL leaves open.
func (s *slot) testValues(n *node, out []int32, want bool) []int32 {
	rows := s.test(n, out, want)
	if n.Op != IsNull && n.Op != Same {
		for _, v := range s.args {
			rows = withoutNulls(rows, v.Nulls)
		}
	}
	return rows
}

// whereAll tests each condition only on the rows that passed those before.
func (f *frame) whereAll(conditions []*node, want bool, s *slot) ([]int32, error) {
	rows := s.all(f.rows)
	for _, condition := range conditions {
		passed, err := f.narrow(rows).where(condition, want)
		switch {
		case err != nil:
			return nil, err
		case len(passed) == len(rows):
		case len(rows) == f.rows:
			s.rows[0] = append(s.rows[0][:0], passed...)
			rows = s.rows[0]
		default:
			rows = pick(rows, rows, passed)
		}
	}
	return rows, nil
}

// whereAny tests each condition only on the rows that failed those before.
func (f *frame) whereAny(conditions []*node, want bool, s *slot) ([]int32, error) {
	s.rows[1] = column.Sequence(s.rows[1], f.rows)
	failed := s.rows[1]
	for _, condition := range conditions {
		passed, err := f.narrow(failed).where(condition, want)
		if err != nil {
			return nil, err
		}
		failed = without(failed, passed)
	}
	s.rows[0] = without(column.Sequence(s.rows[0], f.rows), failed)
	return s.rows[0], nil
}

// pick returns the rows at the given places, in dst, which may be rows.
func pick(dst, rows, places []int32) []int32 {
	dst = batch.Resize(dst, len(places))
	for i, place := range places {
		dst[i] = rows[place]
	}
	return dst
}

// without removes the rows at the given places.
func without(rows, places []int32) []int32 {
	for _, place := range places {
		rows[place] = -1
	}
	kept := 0
	for _, row := range rows {
		rows[kept] = row
		kept += column.Bit(row >= 0)
	}
	return rows[:kept]
}

func withoutNulls(rows []int32, nulls batch.Nulls) []int32 {
	if len(nulls) == 0 {
		return rows
	}
	kept := 0
	for _, row := range rows {
		rows[kept] = row
		kept += column.Bit(!nulls.Has(int(row)))
	}
	return rows[:kept]
}

// truth is a condition as a vector.
func (f *frame) truth(n *node, s *slot) (*batch.Vector, error) {
	const unknown = -1
	v := &s.own
	v.Reset(n.Type)
	v.Ints = batch.Resize(v.Ints, f.rows)
	for row := range v.Ints {
		v.Ints[row] = unknown
	}
	for _, want := range [...]bool{true, false} {
		rows, err := f.where(n, want)
		if err != nil {
			return nil, err
		}
		for _, row := range rows {
			v.Ints[row] = int64(column.Bit(want))
		}
	}
	for row, truth := range v.Ints {
		if truth == unknown {
			v.Ints[row] = 0
			v.Nulls.Set(row)
		}
	}
	return v, nil
}

// choose evaluates each value of a Case or Coalesce for the rows that take it,
// piles those results up, and gathers them back into row order.
func (f *frame) choose(n *node, s *slot) (*batch.Vector, error) {
	s.own.Reset(n.Type)
	s.rows[0], s.rows[1] = column.Sequence(s.rows[0], f.rows), batch.Resize(s.rows[1], f.rows)
	open, places := s.rows[0], s.rows[1]
	for args := n.args; len(open) > 0; args = args[1:] {
		s.rows[2] = append(s.rows[2][:0], open...)
		taking := s.rows[2]
		if n.Op == Case && len(args) > 1 {
			met, err := f.narrow(open).where(args[0], true)
			if err != nil {
				return nil, err
			}
			taking, open, args = pick(taking, taking, met), without(open, met), args[1:]
		} else {
			open = open[:0]
		}
		if len(taking) == 0 {
			continue
		}
		v, step := args[0].Value, int32(0)
		if args[0].Op != Constant {
			var err error
			if v, err = f.narrow(taking).eval(args[0]); err != nil {
				return nil, err
			}
			step = 1
		}
		start := int32(s.own.Len())
		column.Append(&s.own, v)
		for i, row := range taking {
			places[row] = start + int32(i)*step
		}
		for i := 0; n.Op == Coalesce && len(args) > 1 && len(v.Nulls) > 0 && i < len(taking); i++ {
			if v.Nulls.Has(i * int(step)) {
				open = append(open, taking[i])
			}
		}
	}
	return s.gatherCoded(&s.own, places), nil
}

func (s *slot) gatherCoded(values *batch.Vector, rows []int32) *batch.Vector {
	column.GatherCoded(&s.borrowed, values, rows)
	return &s.borrowed
}
