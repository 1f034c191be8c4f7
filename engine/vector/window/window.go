// Package window computes window functions over sorted batches. A partition that lies within a
// batch is finished where it is. The others are stored in pieces, which spill, so that only the
// arguments of the functions must fit in memory. It may import batch, column, flow, spill and engine/exact/series.
package window

import (
	"context"
	"io"
	"sort"

	"ccvfs/batch"
	"ccvfs/batch/column"
	"ccvfs/engine/vector/flow"
	"ccvfs/engine/vector/spill"
)

// Spec says what to compute over a stream that is sorted by the columns Partition and then Order.
type Spec struct {
	Types            []batch.Type
	Partition, Order []int
	Calls            []Call
}

// Call is a function of some columns.
type Call struct {
	Function
	Args []int
}

// Over streams the rows of input with a column added for each call. Partitions come in no fixed order.
func Over(input batch.Stream, spec Spec, budget *spill.Budget) batch.Stream {
	store := budget.NewStore()
	return flow.Deferred(func(ctx context.Context) (batch.Stream, error) {
		o := &operator{Spec: spec, input: input, store: store, share: budget.Share(batch.Workers(ctx)), open: new(partition)}
		return flow.Parts(o.next), nil
	}, input, store)
}

type operator struct {
	Spec
	input batch.Stream
	store *spill.Store
	share int64

	claimed int
	turns   batch.Turns
	// open is the last partition of the parts that have had their turn.
	open *partition
	// last is that partition once the input has ended.
	last *evaluation
}

func (o *operator) next(ctx context.Context) (batch.Part, error) {
	if o.last == nil {
		part, err := o.input.Next(ctx)
		if err != io.EOF { //nolint:errorlint // see batch.Run
			seq := o.claimed
			o.claimed++
			return func(ctx context.Context, emit batch.Emit) error { return o.run(ctx, seq, part, emit) }, err
		}
		if err = o.turns.Wait(ctx, o.claimed); err != nil {
			return nil, err
		}
		if o.last, err = o.load(ctx, o.open); err != nil {
			return nil, err
		}
	}
	// The last partition may be the only one, so each of its pieces is a part, for the consumer to work on in parallel.
	if o.last.done() {
		return nil, io.EOF
	}
	b, err := o.last.next()
	return func(_ context.Context, emit batch.Emit) error { return emit(b) }, err
}

// run finishes the partitions that lie within a part. Its first and last may go on in its neighbours.
func (o *operator) run(ctx context.Context, seq int, part batch.Part, emit batch.Emit) error {
	head := new(partition)
	tail := head
	err := part(ctx, func(b *batch.Batch) error {
		if b.Rows == 0 {
			return nil
		} else if tail.sample == nil {
			tail.sample = column.Copy(b, []int32{0})
		}
		first := sort.Search(b.Rows, func(row int) bool { return differ(o.Partition, tail.sample, 0, b, row) })
		if err := o.keep(tail, column.Slice(b, 0, first)); err != nil || first == b.Rows {
			return err
		}
		if tail != head {
			if err := o.finish(ctx, tail, emit); err != nil {
				return err
			}
		}
		last := sort.Search(b.Rows, func(row int) bool { return !differ(o.Partition, b, row, b, b.Rows-1) })
		if err := o.finishWithin(column.Slice(b, first, last), emit); err != nil {
			return err
		}
		tail = &partition{sample: column.Copy(b, []int32{int32(last)})}
		return o.keep(tail, column.Slice(b, last, b.Rows))
	})
	if err != nil {
		return err
	}
	return o.stitch(ctx, seq, head, tail, emit)
}

// stitch joins the ends of a part to the open partition, in the part's turn, and finishes the partitions that this closes.
func (o *operator) stitch(ctx context.Context, seq int, head, tail *partition, emit batch.Emit) error {
	if err := o.turns.Wait(ctx, seq); err != nil {
		return err
	}
	var closed []*partition
	for i, end := range []*partition{head, tail} {
		switch {
		case end.sample == nil || i > 0 && tail == head:
		case o.open.sample == nil || !differ(o.Partition, o.open.sample, 0, end.sample, 0):
			o.open.extend(end)
		case o.footprint(o.open) <= o.share:
			closed, o.open = append(closed, o.open), end
		default: // Large partitions are finished one at a time, so that each may fill the budget.
			if err := o.finish(ctx, o.open, emit); err != nil {
				return err
			}
			o.open = end
		}
	}
	o.turns.Done(seq)
	for _, p := range closed {
		if err := o.finish(ctx, p, emit); err != nil {
			return err
		}
	}
	return nil
}

func differ(keys []int, a *batch.Batch, i int, b *batch.Batch, j int) bool {
	for _, key := range keys {
		if column.Compare(a.Cols[key], i, b.Cols[key], j) != 0 {
			return true
		}
	}
	return false
}
