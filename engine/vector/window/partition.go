package window

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"ccvfs/batch"
	"ccvfs/batch/column"
	"ccvfs/engine/exact/series"
	"ccvfs/engine/vector/spill"
)

const purpose = "a partition of a window function, or a group of GROUP_CONCAT or its like,"

var errText = fmt.Errorf("%w: %s has over 4 GiB in one column", spill.ErrMemory, purpose)

// partition is stored rows with the same partition keys.
type partition struct {
	sample *batch.Batch // one of the rows
	pieces []*spill.Block
	rows   int
	// argBytes is the size of the columns that are arguments.
	argBytes int64
}

func (p *partition) extend(more *partition) {
	*p = partition{more.sample, append(p.pieces, more.pieces...), p.rows + more.rows, p.argBytes + more.argBytes}
}

// isArg reports whether a function needs the whole of a column at once.
func (s *Spec) isArg(place int) bool {
	return slices.ContainsFunc(s.Calls, func(c Call) bool { return c.start != nil && slices.Contains(c.Args, place) })
}

// keep stores a copy of some rows.
func (o *operator) keep(p *partition, b *batch.Batch) error {
	if b.Rows == 0 {
		return nil
	}
	piece := column.NewBatch(o.Types)
	column.AppendBatch(piece, b)
	for place := range piece.Cols {
		if o.isArg(place) {
			p.argBytes += column.Filled(piece.Cols[place : place+1])
		}
	}
	block, err := o.store.Put(piece)
	p.pieces, p.rows = append(p.pieces, block), p.rows+b.Rows
	return err
}

// footprint is about the memory that finishing a partition takes.
func (s *Spec) footprint(p *partition) int64 {
	rowBytes := 1 // its Break
	for _, c := range s.Calls {
		rowBytes += c.rowBytes
	}
	return p.argBytes + int64(p.rows*rowBytes)
}

func (o *operator) finish(ctx context.Context, p *partition, emit batch.Emit) error {
	e, err := o.load(ctx, p)
	for err == nil && !e.done() {
		var b *batch.Batch
		if b, err = e.next(); err == nil {
			err = cmp.Or(emit(b), context.Cause(ctx))
		}
	}
	return err
}

// finishWithin finishes a batch of whole partitions.
func (o *operator) finishWithin(b *batch.Batch, emit batch.Emit) error {
	if b.Rows == 0 {
		return nil
	}
	breaks := make([]series.Break, b.Rows)
	markBreaks(breaks, b, o.Order, series.NewPeers)
	markBreaks(breaks, b, o.Partition, series.NewPartition)
	e := &evaluation{operator: o}
	e.start(b, breaks)
	extended, err := e.extend(b)
	if err != nil {
		return err
	}
	return emit(extended)
}

// load gathers the arguments of a stored partition, and finds its peers.
func (o *operator) load(ctx context.Context, p *partition) (*evaluation, error) {
	e := &evaluation{operator: o, pieces: p.pieces, fixed: o.footprint(p)}
	if err := e.reserve(e.fixed); err != nil {
		return nil, err
	}
	args, breaks := column.NewBatch(o.Types), make([]series.Break, p.rows)
	var previous *batch.Batch
	for _, block := range p.pieces {
		b, err := o.store.Get(block)
		if err = cmp.Or(err, context.Cause(ctx)); err != nil {
			return nil, err
		}
		markBreaks(breaks[args.Rows:][:b.Rows], b, o.Order, series.NewPeers)
		if previous != nil && differ(o.Order, previous, previous.Rows-1, b, 0) {
			breaks[args.Rows] = series.NewPeers
		}
		for place, v := range args.Cols {
			if len(v.Data)+len(b.Cols[place].Data) >= math.MaxUint32 {
				return nil, errText
			} else if o.isArg(place) {
				column.Reserve(v, p.rows-args.Rows, 0)
				column.Append(v, b.Cols[place])
			}
		}
		previous, args.Rows = b, args.Rows+b.Rows
	}
	e.start(args, breaks)
	return e, nil
}

// markBreaks marks each row but the first that differs from the one before it in any of the keys.
func markBreaks(breaks []series.Break, b *batch.Batch, keys []int, mark series.Break) {
	for _, key := range keys {
		v := b.Cols[key]
		if len(v.Ints) > 0 && len(v.Nulls) == 0 {
			for row := 1; row < len(breaks); row++ {
				breaks[row] = max(breaks[row], mark*series.Break(column.Bit(v.Ints[row] != v.Ints[row-1])))
			}
			continue
		}
		for row := 1; row < len(breaks); row++ {
			if breaks[row] < mark && column.Compare(v, row, v, row-1) != 0 {
				breaks[row] = mark
			}
		}
	}
}
