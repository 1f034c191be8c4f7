// Package flow has the operators that only pass batches on, and the plumbing that
// the others share. It may import batch, column and spill.
package flow

import (
	"context"
	"errors"
	"io"
	"slices"

	"ccvfs/batch"
	"ccvfs/batch/column"
	"ccvfs/engine/vector/spill"
)

// Deferred calls start when the first part is claimed. The stream closes what
// start returns, and then the resources, which must bear being closed twice.
func Deferred(start func(context.Context) (batch.Stream, error), resources ...io.Closer) batch.Stream {
	return &deferred{start: start, resources: resources}
}

type deferred struct {
	start     func(context.Context) (batch.Stream, error)
	started   batch.Stream
	resources []io.Closer
}

func (d *deferred) Next(ctx context.Context) (batch.Part, error) {
	if d.started == nil {
		started, err := d.start(ctx)
		if err != nil {
			return nil, err
		}
		d.started, d.resources = started, slices.Insert(d.resources, 0, io.Closer(started))
	}
	return d.started.Next(ctx)
}

func (d *deferred) Close() (err error) {
	for _, resource := range d.resources {
		err = errors.Join(err, resource.Close())
	}
	d.resources = nil
	return err
}

// Parts is a stream that holds nothing to close. It is called for each part.
type Parts func(context.Context) (batch.Part, error)

// Next claims a part.
func (p Parts) Next(ctx context.Context) (batch.Part, error) { return p(ctx) }

// Close does nothing.
func (Parts) Close() error { return nil }

// Count streams the parts numbered from 0 to n-1.
func Count(n int, part func(ctx context.Context, i int, emit batch.Emit) error) batch.Stream {
	claimed := 0
	return Parts(func(context.Context) (batch.Part, error) {
		if claimed == n {
			return nil, io.EOF
		}
		i := claimed
		claimed++
		return func(ctx context.Context, emit batch.Emit) error { return part(ctx, i, emit) }, nil
	})
}

var errEnough = errors.New("enough rows")

// Limit skips offset rows, passes on count rows and then stops its input.
func Limit(input batch.Stream, offset, count int64) batch.Stream {
	cut := func(ctx context.Context, _ int, emit batch.Emit) error {
		err := batch.InOrder(ctx, input, func(b *batch.Batch) error {
			skipped := min(offset, int64(b.Rows))
			taken := min(count, int64(b.Rows)-skipped)
			offset, count = offset-skipped, count-taken
			if taken < int64(b.Rows) {
				b = column.Slice(b, int(skipped), int(skipped+taken))
			}
			if err := emit(b); err != nil || count > 0 {
				return err
			}
			return errEnough
		})
		if count == 0 && errors.Is(err, errEnough) {
			return nil
		}
		return err
	}
	return &deferred{started: Count(int(min(count, 1)), cut), resources: []io.Closer{input}}
}

// Rank is a number for the first row of a part. Adding a row's place within its
// part gives numbers that rise in row order, whichever worker runs it.
func Rank(seq int) int64 { return int64(seq) << 36 }

// Ranks returns the ranks of so many rows, in the memory of dst.
func Ranks(dst []int64, first int64, rows int) []int64 {
	dst = batch.Resize(dst, rows)
	for i := range dst {
		dst[i] = first + int64(i)
	}
	return dst
}

// Ranked adds a last column with each row's Rank.
func Ranked(input batch.Stream) batch.Stream {
	var scratch batch.Locals[batch.Vector]
	claimed := 0
	return &deferred{resources: []io.Closer{input}, started: Parts(func(ctx context.Context) (batch.Part, error) {
		part, err := input.Next(ctx)
		if err != nil {
			return nil, err
		}
		next := Rank(claimed)
		claimed++
		return func(ctx context.Context, emit batch.Emit) error {
			ranks := scratch.Take()
			defer scratch.Give(ranks)
			var ranked batch.Batch
			return part(ctx, func(b *batch.Batch) error {
				ranks.Type, ranks.Ints = batch.Type{Kind: batch.BigInt}, Ranks(ranks.Ints, next, b.Rows)
				next += int64(b.Rows)
				ranked.Rows, ranked.Cols = b.Rows, append(append(ranked.Cols[:0], b.Cols...), ranks)
				return emit(&ranked)
			})
		}, nil
	})}
}

// Gather runs the parts of a stream in parallel, and returns what keep makes of each batch with rows, in row order.
func Gather[T any](ctx context.Context, input batch.Stream, keep func(*batch.Batch) (T, error)) ([]T, error) {
	type kept struct {
		seq  int
		item T
	}
	var workers batch.Locals[[]kept]
	err := batch.Run(ctx, input, func(ctx context.Context, seq int, part batch.Part) error {
		mine := workers.Take()
		defer workers.Give(mine)
		return part(ctx, func(b *batch.Batch) error {
			if b.Rows == 0 {
				return nil
			}
			item, err := keep(b)
			*mine = append(*mine, kept{seq, item})
			return err
		})
	})
	var all []kept
	for _, mine := range workers.All() {
		all = append(all, *mine...)
	}
	slices.SortStableFunc(all, func(a, b kept) int { return a.seq - b.seq })
	items := make([]T, len(all))
	for i := range all {
		items[i] = all[i].item
	}
	return items, err
}

// Record reads a stream into a store, and returns a function that streams it again as often as wanted.
func Record(ctx context.Context, input batch.Stream, store *spill.Store) (replay func() batch.Stream, err error) {
	blocks, err := Gather(ctx, input, func(b *batch.Batch) (*spill.Block, error) { return store.Put(b.Clone()) })
	return func() batch.Stream {
		return Count(len(blocks), func(_ context.Context, i int, emit batch.Emit) error {
			b, err := store.Get(blocks[i])
			if err != nil {
				return err
			}
			return emit(b)
		})
	}, err
}
