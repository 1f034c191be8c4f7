package blocks

import (
	"context"

	"ccvfs/batch"
)

// heldBack is how much text a part may encode before it waits for its turn.
const heldBack = 4 << 20

// Write encodes batches in parallel, and passes their text to write in row order. It closes rows.
func Write(ctx context.Context, rows batch.Stream, encode func(dst []byte, b *batch.Batch) ([]byte, error), write func([]byte) error) error {
	var turns batch.Turns
	var buffers batch.Locals[[]byte]
	return batch.Run(ctx, rows, func(ctx context.Context, seq int, part batch.Part) error {
		buffer := buffers.Take()
		defer buffers.Give(buffer)
		*buffer = (*buffer)[:0]
		flush := func() error {
			text := *buffer
			*buffer = text[:0]
			if err := turns.Wait(ctx, seq); err != nil || len(text) == 0 {
				return err
			}
			return write(text)
		}
		err := part(ctx, func(b *batch.Batch) (err error) {
			if *buffer, err = encode(*buffer, b); err != nil || seq > 0 && len(*buffer) < heldBack {
				return err
			}
			return flush()
		})
		if err == nil {
			err = flush()
		}
		if err == nil {
			turns.Done(seq)
		}
		return err
	})
}
