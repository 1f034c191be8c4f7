package vfs

import (
	"context"
	"errors"
	"io"
	"math"
	"os"
	"sync"

	"ccvfs/batch"
)

// renderer writes the whole of a file.
type renderer func(ctx context.Context, to io.Writer) error

// lead is how far rendering may run ahead of what has been asked for.
const lead = 2 << 20

// spool renders into a nameless file, so that readers can seek while memory stays bounded.
type spool struct {
	scratch *os.File
	ctx     context.Context
	cancel  context.CancelFunc

	mu      sync.Mutex
	changed chan struct{} // closed, and replaced, when any of the following changes
	wanted  int64
	length  int64
	ended   bool
	err     error
}

func (t *tree) startSpool(path string, render renderer) (*spool, error) {
	if err := os.MkdirAll(t.Scratch, 0o700); err != nil {
		return nil, err
	}
	scratch, err := os.CreateTemp(t.Scratch, "table-")
	if err != nil {
		return nil, err
	}
	if err := os.Remove(scratch.Name()); err != nil {
		return nil, errors.Join(err, scratch.Close())
	}
	s := &spool{scratch: scratch, changed: make(chan struct{})}
	s.ctx, s.cancel = t.detach(path)
	go func() {
		err := batch.Guard(func() error { return render(s.ctx, s) })
		s.change(func() { s.ended, s.err = true, err })
	}()
	return s, nil
}

func (s *spool) change(apply func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	apply()
	close(s.changed)
	s.changed = make(chan struct{})
}

// until waits for a condition, which it tests under the lock.
func (s *spool) until(ctx context.Context, holds func() bool) error {
	for {
		s.mu.Lock()
		held, changed := holds(), s.changed
		s.mu.Unlock()
		if held {
			return nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (s *spool) Write(p []byte) (int, error) {
	if err := s.until(s.ctx, func() bool { return s.length-lead < s.wanted }); err != nil {
		return 0, err
	}
	n, err := s.scratch.Write(p)
	s.change(func() { s.length += int64(n) })
	return n, err
}

// await returns how much there is, once that is at least want or the whole file.
func (s *spool) await(request context.Context, want int64) (length int64, err error) {
	s.change(func() { s.wanted = max(s.wanted, want) })
	waited := s.until(request, func() bool {
		if length = s.length; length < want {
			err = s.err
		}
		return length >= want || s.ended
	})
	return length, errors.Join(waited, err)
}

func (s *spool) size(request context.Context) (int64, error) { return s.await(request, math.MaxInt64) }

// close stops the rendering, and frees its room.
func (s *spool) close() {
	s.cancel()
	_ = s.scratch.Close()
}
