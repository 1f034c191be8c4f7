package batch

import (
	"context"
	"sync"
)

// Turns lets parallel parts do something in row order. The zero value is ready for part 0.
type Turns struct {
	mu      sync.Mutex
	current int
	early   map[int]bool // parts that were done before their turn
	waiting map[int]chan struct{}
}

// Wait returns when every part before seq is done.
func (t *Turns) Wait(ctx context.Context, seq int) error {
	t.mu.Lock()
	if t.current >= seq {
		t.mu.Unlock()
		return nil
	}
	if t.waiting == nil {
		t.waiting = map[int]chan struct{}{}
	}
	ready := make(chan struct{})
	t.waiting[seq] = ready
	t.mu.Unlock()
	select {
	case <-ready:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// Done ends the turn of part seq, whether or not that turn has come.
func (t *Turns) Done(seq int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if seq != t.current {
		if t.early == nil {
			t.early = map[int]bool{}
		}
		t.early[seq] = true
		return
	}
	for t.current++; t.early[t.current]; t.current++ {
		delete(t.early, t.current)
	}
	if ready, ok := t.waiting[t.current]; ok {
		delete(t.waiting, t.current)
		close(ready)
	}
}

// Locals lends each running part a T of its own, such as buffers or partial
// sums. There are never more of them than parts that ran at once.
type Locals[T any] struct {
	mu   sync.Mutex
	free []*T
}

// Take returns a T that an earlier part gave back, or else a zero one.
func (l *Locals[T]) Take() *T {
	l.mu.Lock()
	defer l.mu.Unlock()
	last := len(l.free) - 1
	if last < 0 {
		return new(T)
	}
	local := l.free[last]
	l.free = l.free[:last]
	return local
}

// Give returns a T for reuse.
func (l *Locals[T]) Give(local *T) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.free = append(l.free, local)
}

// All lists every T, once no part is running.
func (l *Locals[T]) All() []*T { return l.free }
