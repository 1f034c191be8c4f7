package batch

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"runtime"
	"runtime/debug"
	"sync"
)

// Stream is a table on the move: a series of parts, which are claimed in row
// order and then run in parallel. The same input always gives the same rows in
// the same order.
type Stream interface {
	// Next claims the next part, or returns io.EOF. Calls do not overlap, so
	// Next does only the work that cannot be done in parallel. A part may wait
	// for an earlier one: the caller must run each part it claims without
	// waiting for later ones, or cancel the contexts of all those after it.
	Next(ctx context.Context) (Part, error)
	// Close releases the stream once no part is running.
	Close() error
}

// Part produces one stretch of a stream, in order. It is run at most once.
type Part func(ctx context.Context, emit Emit) error

// Emit receives a batch, which may be empty. The batch is only lent: it must
// not be changed, and it is valid until Emit returns.
type Emit func(*Batch) error

type workersKey struct{}

// WithWorkers sets how many parts Run runs at once.
func WithWorkers(ctx context.Context, workers int) context.Context {
	return context.WithValue(ctx, workersKey{}, workers)
}

// Workers is how many parts Run runs at once: by default, one for each core.
func Workers(ctx context.Context) int {
	if workers, ok := ctx.Value(workersKey{}).(int); ok {
		return workers
	}
	return runtime.GOMAXPROCS(0)
}

// Run hands each part of the stream to visit, in parallel, numbered from 0, and
// then closes the stream. A failure cancels the parts after it but not those
// before, so the error returned is the first in row order.
func Run(ctx context.Context, stream Stream, visit func(ctx context.Context, seq int, part Part) error) error {
	r := &run{stream: stream, visit: visit, workers: make([]worker, Workers(ctx))}
	var running sync.WaitGroup
	for i := range r.workers {
		w := &r.workers[i]
		workerCtx, cancel := context.WithCancel(ctx)
		defer cancel()
		r.mu.Lock()
		w.cancel = cancel
		r.mu.Unlock()
		running.Go(func() { r.work(workerCtx, w) })
	}
	running.Wait()
	if err := stream.Close(); r.err == nil {
		return err
	}
	return r.err
}

type run struct {
	stream Stream
	visit  func(context.Context, int, Part) error

	claiming sync.Mutex // held through Stream.Next, which may block
	drained  bool

	mu      sync.Mutex
	workers []worker
	claimed int
	err     error
	errSeq  int
}

type worker struct {
	seq    int
	cancel context.CancelFunc
}

func (r *run) work(ctx context.Context, w *worker) {
	err := Guard(func() error {
		for {
			part, err := r.claim(ctx, w)
			if part == nil {
				return err
			}
			if err := r.visit(ctx, w.seq, part); err != nil {
				return err
			}
		}
	})
	if err != nil {
		r.fail(w.seq, err)
	}
}

// claim returns no part once the stream has ended or failed.
func (r *run) claim(ctx context.Context, w *worker) (Part, error) {
	r.claiming.Lock()
	defer r.claiming.Unlock()
	r.mu.Lock()
	w.seq = r.claimed
	r.claimed++
	failed := r.err != nil
	r.mu.Unlock()
	if failed || r.drained {
		return nil, nil
	}
	r.drained = true // stays so if Next fails or panics
	if err := context.Cause(ctx); err != nil {
		return nil, err
	}
	part, err := r.stream.Next(ctx)
	if err == io.EOF { //nolint:errorlint // a wrapped EOF is a cut file, not the end of the stream
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	r.drained = false
	return part, nil
}

func (r *run) fail(seq int, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.err != nil && r.errSeq < seq {
		return
	}
	r.err, r.errSeq = err, seq
	for i := range r.workers {
		if w := &r.workers[i]; w.seq > seq {
			w.cancel()
		}
	}
}

// ErrPanic marks a panic that Guard turned into an error.
var ErrPanic = errors.New("internal error")

// Guard turns a panic in f into an error, so that a damaged file or a bug fails
// one statement and not the server.
func Guard(f func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			slog.Debug("recovered from a panic", "cause", cause, "stack", string(debug.Stack()))
			err = fmt.Errorf("%w: %v", ErrPanic, cause)
		}
	}()
	return f()
}

// Each passes every batch of the stream to emit, in parallel and in no fixed order.
func Each(ctx context.Context, stream Stream, emit Emit) error {
	return Run(ctx, stream, func(ctx context.Context, _ int, part Part) error { return part(ctx, emit) })
}

// InOrder passes every batch of the stream to emit, one at a time and in row order.
func InOrder(ctx context.Context, stream Stream, emit Emit) error {
	var turns Turns
	return Run(ctx, stream, func(ctx context.Context, seq int, part Part) error {
		err := part(ctx, func(b *Batch) error {
			if err := turns.Wait(ctx, seq); err != nil {
				return err
			}
			return emit(b)
		})
		if err == nil {
			turns.Done(seq)
		}
		return err
	})
}

// Collect copies a whole stream into memory, leaving out empty batches.
func Collect(ctx context.Context, stream Stream) ([]*Batch, error) {
	var batches []*Batch
	err := InOrder(ctx, stream, func(b *Batch) error {
		if b.Rows > 0 {
			batches = append(batches, b.Clone())
		}
		return nil
	})
	return batches, err
}

// Of streams batches that are already in memory, each as a part.
func Of(batches ...*Batch) Stream { return &held{batches} }

type held struct{ batches []*Batch }

func (h *held) Next(context.Context) (Part, error) {
	if len(h.batches) == 0 {
		return nil, io.EOF
	}
	b := h.batches[0]
	h.batches = h.batches[1:]
	return func(_ context.Context, emit Emit) error { return emit(b) }, nil
}

func (*held) Close() error { return nil }

// Map streams what step makes of each batch. Each running part has a State to
// itself, which starts as the zero value and is reused by later parts.
func Map[State any](stream Stream, step func(ctx context.Context, state *State, b *Batch, emit Emit) error) Stream {
	return &mapped[State]{Stream: stream, step: step}
}

type mapped[State any] struct {
	Stream
	step   func(context.Context, *State, *Batch, Emit) error
	states Locals[State]
}

func (m *mapped[State]) Next(ctx context.Context) (Part, error) {
	part, err := m.Stream.Next(ctx)
	if err != nil {
		return nil, err
	}
	return func(ctx context.Context, emit Emit) error {
		state := m.states.Take()
		defer m.states.Give(state)
		return part(ctx, func(b *Batch) error { return m.step(ctx, state, b, emit) })
	}, nil
}
