package window

import (
	"math"

	"ccvfs/batch"
	"ccvfs/batch/column"
	"ccvfs/engine/exact/series"
)

// Function is a window function.
type Function struct {
	Type batch.Type

	// Either start or newTotal is set. Calls of them may overlap.
	start    func(Args) Step
	newTotal func() Total
	// sameForPeers spares the step all but the first of the rows that sort as equal.
	sameForPeers bool
	// rowBytes is the working memory that the step may take for each row of a partition.
	rowBytes int
}

// Step appends the result for a row of some whole partitions, whose rows come in order.
type Step func(out *batch.Vector, p *series.Place) error

// Args are the arguments of a function.
type Args []*batch.Vector

// IsNull implements series.Columns.
func (a Args) IsNull(arg, row int) bool { return a[arg].Nulls.Has(row) }

// Compare implements series.Columns.
func (a Args) Compare(arg, row, otherArg, otherRow int) int {
	return column.Compare(a[arg], row, a[otherArg], otherRow)
}

var (
	countType  = batch.Type{Kind: batch.BigInt}
	doubleType = batch.Type{Kind: batch.Double}
)

// Ordinal numbers the rows.
func Ordinal(ordinal func(*series.Place) int) Function {
	return Function{Type: countType, start: func(Args) Step {
		return func(out *batch.Vector, p *series.Place) error {
			out.Ints = append(out.Ints, int64(ordinal(p)))
			return nil
		}
	}}
}

// Fraction places the rows between 0 and 1.
func Fraction(fraction func(*series.Place) float64) Function {
	return Function{Type: doubleType, sameForPeers: true, start: func(Args) Step {
		return func(out *batch.Vector, p *series.Place) error {
			out.Floats = append(out.Floats, fraction(p))
			return nil
		}
	}}
}

// Framed is a function of the frame, whose edges read the last arguments.
// If it keeps a series.Queue, stateBytes is the size of a state.
func Framed(t batch.Type, frame series.Frame, stateBytes int, start func(Args, *series.Framer) Step) Function {
	const longFrame = 1 << 16
	f := Function{Type: t, sameForPeers: frame.SameForPeers(), start: func(args Args) Step {
		return start(args, &series.Framer{Frame: frame, Columns: args[len(args)-frame.Width:]})
	}}
	isShort := frame.Start.Unit == series.ByRows && frame.End.Unit == series.ByRows && frame.End.Distance-frame.Start.Distance < longFrame
	if frame.Start.Unit != series.Unbounded && !isShort {
		f.rowBytes = 2 * stateBytes
	}
	return f
}

// Size counts the rows of the frame.
func Size(frame series.Frame) Function { return Framed(countType, frame, 0, size) }

func size(_ Args, framer *series.Framer) Step {
	return func(out *batch.Vector, p *series.Place) error {
		out.Ints = append(out.Ints, int64(framer.Around(p).Len()))
		return nil
	}
}

// Nth is the first argument in one row of the frame.
func Nth(t batch.Type, frame series.Frame, n int) Function {
	return Framed(t, frame, 0, func(args Args, framer *series.Framer) Step {
		return func(out *batch.Vector, p *series.Place) error {
			row, ok := framer.Around(p).Nth(n)
			borrow(out, args[0], row, ok)
			return nil
		}
	})
}

// borrow appends a row of v if there is one, or else NULL. It does not copy text, which may be repeated for every row.
func borrow(out, v *batch.Vector, row int, ok bool) {
	switch {
	case !ok || v.Nulls.Has(row):
		out.AppendNull()
	case len(v.Spans) > 0:
		out.Data, out.Spans = v.Data, append(out.Spans, v.Spans[row])
	default:
		out.AppendRow(v, row)
	}
}

// sliding folds the rows of each frame in which v is not NULL. Of no such rows, finish gets the zero state.
func sliding[S any](v *batch.Vector, framer *series.Framer, lift func(row int) S, merge func(a, b S) S, finish func(out *batch.Vector, state S, ok bool)) Step {
	queue := series.Queue[S]{Merge: merge, Lift: func(row int) (state S, ok bool) {
		if v.Nulls.Has(row) {
			return state, false
		}
		return lift(row), true
	}}
	return func(out *batch.Vector, p *series.Place) error {
		state, ok := queue.Slide(framer.Around(p))
		finish(out, state, ok)
		return nil
	}
}

func add[T int64 | float64](a, b T) T { return a + b }

func appendDouble(out *batch.Vector, f float64, ok bool) {
	if ok {
		out.Floats = append(out.Floats, f)
	} else {
		out.AppendNull()
	}
}

func appendInt(out *batch.Vector, n int64, ok bool) {
	if ok {
		out.Ints = append(out.Ints, n)
	} else {
		out.AppendNull()
	}
}

// Count counts the rows of the frame in which the first argument is not NULL.
func Count(frame series.Frame) Function {
	return Framed(countType, frame, 8, func(args Args, framer *series.Framer) Step {
		if len(args[0].Nulls) == 0 {
			return size(args, framer)
		}
		return sliding(args[0], framer, func(int) int64 { return 1 }, add, func(out *batch.Vector, n int64, _ bool) { out.AppendInt(n) })
	})
}

// Sum adds the first argument over the frame. It leaves to general the partitions in which a sum might overflow.
func Sum(frame series.Frame, general Function) Function {
	return Framed(general.Type, frame, 8, func(args Args, framer *series.Framer) Step {
		switch v := args[0]; {
		case len(v.Ints) > 0 && magnitude(v.Ints) < math.MaxInt64/2:
			return sliding(v, framer, func(row int) int64 { return v.Ints[row] }, add, appendInt)
		case len(v.Floats) > 0 && magnitude(v.Floats) < math.MaxFloat64/2:
			return sliding(v, framer, func(row int) float64 { return v.Floats[row] }, add, appendDouble)
		}
		return general.start(args)
	})
}

// magnitude is about the most that any of the values can add up to.
func magnitude[T int64 | float64](values []T) (total float64) {
	for _, n := range values {
		total += math.Abs(float64(n))
	}
	return total
}

// Extreme is the first argument in the row of the frame where the second is least, for sign -1, or greatest, for 1.
func Extreme(t batch.Type, frame series.Frame, sign int) Function {
	return Framed(t, frame, 8, func(args Args, framer *series.Framer) Step {
		return sliding(args[0], framer, func(row int) int { return row }, func(a, b int) int {
			if args.Compare(1, b, 1, a) == sign {
				return b
			}
			return a
		}, func(out *batch.Vector, row int, ok bool) { borrow(out, args[0], row, ok) })
	})
}

// Spread is a variance or standard deviation of the first argument over the frame. It may not be finite.
func Spread(frame series.Frame, spread series.Spread) Function {
	return Framed(doubleType, frame, 24, func(args Args, framer *series.Framer) Step {
		lift := func(row int) series.Moments { return series.MomentsOf(args[0].Floats[row]) }
		return sliding(args[0], framer, lift, series.Moments.Merge, func(out *batch.Vector, m series.Moments, _ bool) {
			result, ok := spread.Of(m)
			appendDouble(out, result, ok)
		})
	})
}
