package window

import (
	"math"
	"slices"

	"ccvfs/batch"
	"ccvfs/batch/column"
	"ccvfs/engine/exact/series"
	"ccvfs/engine/vector/spill"
)

// evaluation goes through the rows of whole partitions.
type evaluation struct {
	*operator
	running []running
	row     int // the next

	pieces []*spill.Block // yet to come, of a stored partition
	// fixed is the memory that it needs beside that of totals.
	fixed, reserved int64
}

// running is a call on its way through the rows.
type running struct {
	Call
	place series.Place
	step  Step
	total Total
}

func (c *Call) argsIn(b *batch.Batch) Args {
	args := make(Args, len(c.Args))
	for i, place := range c.Args {
		args[i] = b.Cols[place]
	}
	return args
}

func (e *evaluation) start(whole *batch.Batch, breaks []series.Break) {
	for _, c := range e.Calls {
		r := running{Call: c, place: series.Before(breaks)}
		if c.newTotal != nil {
			r.total = c.newTotal()
		} else {
			r.step = c.start(c.argsIn(whole))
		}
		e.running = append(e.running, r)
	}
}

// reserve raises the evaluation's claim on the budget. As in other operators, crumbs are always allowed.
func (e *evaluation) reserve(size int64) error {
	if size <= max(e.reserved, e.share/8) {
		return nil
	}
	err := e.store.Reserve(size-e.reserved, purpose)
	e.reserved = size
	return err
}

func (e *evaluation) done() bool { return len(e.pieces) == 0 }

// next returns the next stored piece with its results.
func (e *evaluation) next() (*batch.Batch, error) {
	b, err := e.store.Take(e.pieces[0])
	if err != nil {
		return nil, err
	}
	size := e.fixed
	for _, r := range e.running {
		if r.total != nil {
			size += r.total.Footprint()
		}
	}
	if err := e.reserve(size); err != nil {
		return nil, err
	}
	if e.pieces = e.pieces[1:]; e.done() {
		defer e.store.Release(e.reserved)
	}
	return e.extend(b)
}

// extend returns the next rows, which are b, with their results.
func (e *evaluation) extend(b *batch.Batch) (_ *batch.Batch, err error) {
	extended, rows := &batch.Batch{Rows: b.Rows, Cols: slices.Clone(b.Cols)}, series.Span{Start: e.row, End: e.row + b.Rows}
	e.row = rows.End
	for i := range e.running {
		r := &e.running[i]
		out := &batch.Vector{Type: r.Type}
		if column.Reserve(out, b.Rows, 0); r.total != nil {
			err = r.addTotals(out, rows, r.argsIn(b))
		} else {
			err = r.addSteps(out, rows)
		}
		if err != nil {
			return nil, err
		} else if len(out.Data) > math.MaxUint32 {
			return nil, errText
		}
		extended.Cols = append(extended.Cols, out)
	}
	return extended, nil
}

func (r *running) addSteps(out *batch.Vector, rows series.Span) error {
	for row := rows.Start; row < rows.End; row++ {
		r.place.MoveTo(row)
		if err := r.step(out, &r.place); err != nil {
			return err
		}
		if peers := min(r.place.Peers.End, rows.End) - row - 1; r.sameForPeers && peers > 0 {
			repeatLast(out, peers)
			row += peers
		}
	}
	return nil
}

func repeatLast(v *batch.Vector, count int) {
	if last := v.Len() - 1; v.Nulls.Has(last) {
		for i := range count {
			v.Nulls.Set(last + 1 + i)
		}
	}
	v.Ints, v.Floats, v.Big, v.Spans = repeated(v.Ints, count), repeated(v.Floats, count), repeated(v.Big, count), repeated(v.Spans, count)
}

func repeated[T any](s []T, count int) []T {
	for last := len(s) - 1; last >= 0 && count > 0; count-- {
		s = append(s, s[last])
	}
	return s
}

// addTotals is given the arguments of only these rows.
func (r *running) addTotals(out *batch.Vector, rows series.Span, args Args) error {
	for row := rows.Start; row < rows.End; {
		r.place.MoveTo(row)
		end := min(r.place.Partition.End, rows.End)
		if err := r.total.Add(args, series.Span{Start: row - rows.Start, End: end - rows.Start}); err != nil {
			return err
		}
		for ; row < min(end, r.place.Partition.End-1); row++ {
			out.AppendNull()
		}
		if row < end {
			if err := r.total.Finish(out); err != nil {
				return err
			}
			row++
		}
	}
	return nil
}
