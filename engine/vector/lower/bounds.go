package lower

import (
	"cmp"
	"math"
	"slices"

	"ccvfs/batch"
	"ccvfs/batch/column"
	"ccvfs/engine/vector/compute"
)

// bounds finds the conditions that compare a column with constants.
func bounds(read, conditions []*compute.Expr) (all []batch.Bound) {
	for _, e := range conditions {
		bound := batch.Bound{Column: -1}
		limit := func(subject *compute.Expr, values *batch.Vector, row int) *batch.Vector {
			if values.Nulls.Has(row) || values.Wide() && subject.Type.Kind != batch.Decimal {
				return nil
			}
			v := &batch.Vector{Type: subject.Type}
			v.AppendRow(values, row)
			bound.Column = slices.Index(read, subject)
			return v
		}
		switch e.Op {
		case compute.In:
			rows, order := column.Sequence(nil, e.Value.Len()), func(a, b int32) int { return column.Compare(e.Value, int(a), e.Value, int(b)) }
			bound.Low = limit(e.Args[0], e.Value, int(slices.MinFunc(rows, order)))
			bound.High = limit(e.Args[0], e.Value, int(slices.MaxFunc(rows, order)))
		case compute.Equal, compute.Less, compute.LessOrEqual:
			if left, right := e.Args[0], e.Args[1]; right.Op == compute.Constant {
				bound.High = limit(left, right.Value, 0)
			} else if left.Op == compute.Constant {
				bound.Low = limit(right, left.Value, 0)
			}
			if e.Op == compute.Equal {
				bound.Low = cmp.Or(bound.Low, bound.High)
				bound.High = bound.Low
			}
		}
		if bound.Column >= 0 {
			all = append(all, bound)
		}
	}
	return all
}

// meshBounds finds the bounds that sieves have by now.
func meshBounds(read, conditions []*compute.Expr) (all []batch.Bound) {
	for _, e := range conditions {
		if e.Op != compute.Sifted {
			continue
		}
		if mesh, place := e.Sieve.Load(), slices.Index(read, e.Args[0]); mesh != nil && place >= 0 {
			bound := batch.Bound{Column: place, Nulls: mesh.Nulls}
			// A wide decimal may lie beyond either end of int64.
			if mesh.Low != math.MinInt64 {
				bound.Low = compute.Int(mesh.Low, e.Args[0].Type).Value
			}
			if mesh.High != math.MaxInt64 {
				bound.High = compute.Int(mesh.High, e.Args[0].Type).Value
			}
			all = append(all, bound)
		}
	}
	return all
}
