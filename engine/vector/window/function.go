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
	// Start is given the arguments for some whole partitions. Calls may overlap.
	Start func(Args) Step
	// RowBytes is the working memory that it may take for each row of a partition.
	RowBytes int
}

// Step appends the result for each row in turn.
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
	return Function{Type: countType, Start: func(Args) Step {
		return func(out *batch.Vector, p *series.Place) error {
			out.Ints = append(out.Ints, int64(ordinal(p)))
			return nil
		}
	}}
}

// Fraction places the rows between 0 and 1.
func Fraction(fraction func(*series.Place) float64) Function {
	return Function{Type: doubleType, Start: func(Args) Step {
		return func(out *batch.Vector, p *series.Place) error {
			out.Floats = append(out.Floats, fraction(p))
			return nil
		}
	}}
}

// Size counts the rows of the frame.
func Size(frame series.Frame) Function {
	return Function{Type: countType, Start: func(args Args) Step {
		framer := series.Framer{Frame: frame, Columns: args}
		return func(out *batch.Vector, p *series.Place) error {
			out.Ints = append(out.Ints, int64(framer.Around(p).Len()))
			return nil
		}
	}}
}

// Nth is the first argument in one row of the frame.
func Nth(t batch.Type, frame series.Frame, n int) Function {
	return Function{Type: t, Start: func(args Args) Step {
		framer := series.Framer{Frame: frame, Columns: args}
		return func(out *batch.Vector, p *series.Place) error {
			row, ok := framer.Around(p).Nth(n)
			borrow(out, args[0], row, ok)
			return nil
		}
	}}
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

// QueueBytes is what a series.Queue takes for each row of a partition, if a state has so many bytes.
func QueueBytes(frame series.Frame, state int) int {
	const longFrame = 1 << 16
	byRows := frame.Start.Unit == series.ByRows && frame.End.Unit == series.ByRows
	if frame.Start.Unit == series.Unbounded || byRows && frame.End.Distance-frame.Start.Distance < longFrame {
		return 0
	}
	return state + 8
}

// sliding folds the rows of each frame in which the first argument is not NULL.
func sliding[S any](frame series.Frame, args Args, lift func(row int) S, merge func(a, b S) S, finish func(out *batch.Vector, state S, ok bool) error) Step {
	framer, nulls := series.Framer{Frame: frame, Columns: args}, args[0].Nulls
	queue := series.Queue[S]{Merge: merge, Lift: func(row int) (S, bool) { return lift(row), !nulls.Has(row) }}
	return func(out *batch.Vector, p *series.Place) error {
		state, ok := queue.Slide(framer.Around(p))
		return finish(out, state, ok)
	}
}

func add[T int64 | float64](a, b T) T { return a + b }

// Count counts the rows of the frame in which the first argument is not NULL.
func Count(frame series.Frame) Function {
	return Function{Type: countType, RowBytes: QueueBytes(frame, 8), Start: func(args Args) Step {
		if len(args[0].Nulls) == 0 {
			return Size(frame).Start(args)
		}
		return sliding(frame, args, func(int) int64 { return 1 }, add, func(out *batch.Vector, count int64, ok bool) error {
			out.Ints = append(out.Ints, count*int64(column.Bit(ok)))
			return nil
		})
	}}
}

// Sum adds the first argument over the frame. It leaves to general the partitions in which a sum might overflow.
func Sum(frame series.Frame, general Function) Function {
	return Function{Type: general.Type, RowBytes: QueueBytes(frame, 8), Start: func(args Args) Step {
		switch v := args[0]; {
		case len(v.Ints) > 0 && magnitude(v.Ints) < math.MaxInt64/2:
			return sum(frame, args, v.Ints, func(out *batch.Vector, n int64) { out.Ints = append(out.Ints, n) })
		case len(v.Floats) > 0 && magnitude(v.Floats) < math.MaxFloat64/2:
			return sum(frame, args, v.Floats, func(out *batch.Vector, f float64) { out.Floats = append(out.Floats, f) })
		}
		return general.Start(args)
	}}
}

// magnitude is about the most that any of the values can add up to.
func magnitude[T int64 | float64](values []T) (total float64) {
	for _, n := range values {
		total += math.Abs(float64(n))
	}
	return total
}

func sum[T int64 | float64](frame series.Frame, args Args, values []T, push func(*batch.Vector, T)) Step {
	return sliding(frame, args, func(row int) T { return values[row] }, add, func(out *batch.Vector, total T, ok bool) error {
		if ok {
			push(out, total)
		} else {
			out.AppendNull()
		}
		return nil
	})
}

// Extreme is the first argument in the row of the frame where the second is least, for sign -1, or greatest, for 1.
func Extreme(t batch.Type, frame series.Frame, sign int) Function {
	return Function{Type: t, RowBytes: QueueBytes(frame, 8), Start: func(args Args) Step {
		key := args[1]
		return sliding(frame, args, func(row int) int { return row }, func(a, b int) int {
			if column.Compare(key, b, key, a) == sign {
				return b
			}
			return a
		}, func(out *batch.Vector, row int, ok bool) error {
			borrow(out, args[0], row, ok)
			return nil
		})
	}}
}

// Spread is a variance or standard deviation of the first argument over the frame. It may not be finite.
func Spread(frame series.Frame, spread series.Spread) Function {
	return Function{Type: doubleType, RowBytes: QueueBytes(frame, 24), Start: func(args Args) Step {
		lift := func(row int) series.Moments { return series.MomentsOf(args[0].Floats[row]) }
		return sliding(frame, args, lift, series.Moments.Merge, func(out *batch.Vector, m series.Moments, ok bool) error {
			if result, enough := spread.Of(m); ok && enough {
				out.Floats = append(out.Floats, result)
			} else {
				out.AppendNull()
			}
			return nil
		})
	}}
}

// Total gives the first row of each partition what total appends for the whole of it, and the other rows NULL.
func Total(t batch.Type, rowBytes int, start func(Args) func(out *batch.Vector, rows series.Span) error) Function {
	return Function{Type: t, RowBytes: rowBytes, Start: func(args Args) Step {
		total := start(args)
		return func(out *batch.Vector, p *series.Place) error {
			if p.Row == p.Partition.Start {
				return total(out, p.Partition)
			}
			out.AppendNull()
			return nil
		}
	}}
}

// Concat is a Total that joins the values of the first argument that are not NULL. If distinct, it leaves out those that repeat the last.
func Concat(t batch.Type, separator string, distinct bool) Function {
	const valueBytes = 32
	return Total(t, valueBytes+len(separator), func(args Args) func(*batch.Vector, series.Span) error {
		return func(out *batch.Vector, rows series.Span) error {
			start, found := len(out.Data), false
			for row := rows.Start; row < rows.End; row++ {
				if args[0].Nulls.Has(row) || distinct && found && args.Compare(0, row, 0, row-1) == 0 {
					continue
				} else if found {
					out.Data = append(out.Data, separator...)
				}
				out.Data, found = args[0].AppendText(out.Data, row), true
			}
			if found {
				out.EndValue(start)
			} else {
				out.AppendNull()
			}
			return nil
		}
	})
}
