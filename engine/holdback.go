package engine

import (
	"context"
	"io"
	"sync/atomic"

	"ccvfs/batch"
)

// holdBytes is how much of a result is held back. Within it a statement can
// still be planned again, or fail, without its reader having seen a row.
const holdBytes = 4 << 20

// heldStream is a stream whose start has been read ahead. It gives the batches
// held, then the rest of the parts that were running, then the parts unclaimed.
type heldStream struct {
	rest batch.Stream
	held []*batch.Batch
	// whole says that the stream ended within what is held.
	whole bool

	full    atomic.Bool
	running chan *batch.Batch
	err     error // set before running is closed
	ended   bool  // likewise
	stop    context.CancelFunc
}

// holdBack reads the start of a stream. The result must be closed, even after an error.
func holdBack(ctx context.Context, rows batch.Stream) (*heldStream, error) {
	h := &heldStream{rest: rows, running: make(chan *batch.Batch)}
	head := headStream{h, ctx}
	ctx, h.stop = context.WithCancel(ctx)
	go func() {
		defer close(h.running)
		h.err = batch.InOrder(ctx, head, func(b *batch.Batch) error {
			if b.Rows > 0 {
				h.running <- b.Clone()
			}
			return ctx.Err()
		})
	}()
	var size int64
	for b := range h.running {
		h.held = append(h.held, b)
		for _, v := range b.Cols {
			size += v.Footprint()
		}
		if size > holdBytes {
			h.full.Store(true)
			return h, nil
		}
	}
	if h.whole = true; h.err != nil {
		return h, h.err
	}
	// A scan may find fault as it closes, with too many bad rows for instance.
	h.rest = batch.Of()
	return h, rows.Close()
}

func (h *heldStream) Next(ctx context.Context) (batch.Part, error) {
	if len(h.held) > 0 {
		b := h.held[0]
		h.held[0], h.held = nil, h.held[1:]
		return batch.Of(b).Next(ctx)
	}
	if b, ok := <-h.running; ok {
		return batch.Of(b).Next(ctx)
	}
	if h.err != nil {
		return nil, h.err
	}
	if h.ended {
		return nil, io.EOF
	}
	return h.rest.Next(ctx)
}

func (h *heldStream) Close() error {
	h.stop()
	for range h.running {
	}
	return h.rest.Close()
}

// headStream is the parts that are claimed while there is room to hold them.
type headStream struct {
	*heldStream
	// statement outlasts the head, as the files that Next opens must.
	statement context.Context
}

func (h headStream) Next(context.Context) (batch.Part, error) {
	if h.full.Load() {
		return nil, io.EOF
	}
	part, err := h.rest.Next(h.statement)
	if err == io.EOF { //nolint:errorlint // as batch.Stream defines it
		h.ended = true
	}
	return part, err
}

func (headStream) Close() error { return nil }
