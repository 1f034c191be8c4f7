package batch

import (
	"context"
	"errors"
	"io"
	"sync"
)

// Finally closes the stream as soon as its last part has run, and then calls
// finish with complete set. An error from finish fails that part, so no consumer
// takes the stream for whole. A stream that ends early calls finish from Close.
func Finally(stream Stream, finish func(complete bool) error) Stream {
	return &finishing{stream: stream, finish: finish, pending: 1}
}

type finishing struct {
	mu      sync.Mutex
	stream  Stream
	finish  func(bool) error
	pending int // the parts that have not yet succeeded, and the end of the stream
}

func (f *finishing) Next(ctx context.Context) (Part, error) {
	f.mu.Lock()
	stream := f.stream
	f.mu.Unlock()
	if stream == nil {
		return nil, io.EOF
	}
	part, err := stream.Next(ctx)
	if err == io.EOF { //nolint:errorlint // see Run
		if err := f.add(-1); err != nil {
			return nil, err
		}
	}
	if err != nil {
		return nil, err
	}
	return func(ctx context.Context, emit Emit) error {
		if err := part(ctx, emit); err != nil {
			return err
		}
		return f.add(-1)
	}, f.add(1)
}

func (f *finishing) add(pending int) error {
	f.mu.Lock()
	f.pending += pending
	complete := f.pending == 0
	f.mu.Unlock()
	if complete {
		return f.end(true)
	}
	return nil
}

func (f *finishing) Close() error { return f.end(false) }

func (f *finishing) end(complete bool) error {
	f.mu.Lock()
	stream, finish := f.stream, f.finish
	f.stream, f.finish = nil, nil
	f.mu.Unlock()
	if stream == nil {
		return nil
	}
	err := stream.Close()
	return errors.Join(err, finish(complete && err == nil))
}

// Concat streams count streams one after another. Each is opened when its turn comes, and closed when it is done.
func Concat(count int, open func(i int) (Stream, error)) Stream {
	return &chain{count: count, open: open}
}

type chain struct {
	count   int
	open    func(int) (Stream, error)
	opened  []Stream
	current Stream
}

func (c *chain) Next(ctx context.Context) (Part, error) {
	for {
		if c.current != nil {
			if part, err := c.current.Next(ctx); err != io.EOF { //nolint:errorlint // see Run
				return part, err
			}
		}
		if c.current = nil; len(c.opened) == c.count {
			return nil, io.EOF
		}
		stream, err := c.open(len(c.opened))
		if err != nil {
			return nil, err
		}
		c.current = Finally(stream, func(bool) error { return nil })
		c.opened = append(c.opened, c.current)
	}
}

func (c *chain) Close() error {
	var errs []error
	for _, stream := range c.opened {
		errs = append(errs, stream.Close())
	}
	return errors.Join(errs...)
}

// MapErrors passes the stream's own errors through explain, but not those that its consumer returns from Emit.
func MapErrors(stream Stream, explain func(error) error) Stream { return &explained{stream, explain} }

type explained struct {
	Stream
	explain func(error) error
}

func (e *explained) Next(ctx context.Context) (Part, error) {
	part, err := e.Stream.Next(ctx)
	if err == io.EOF { //nolint:errorlint // see Run
		return nil, err
	} else if err != nil {
		return nil, e.explain(err)
	}
	return func(ctx context.Context, emit Emit) error {
		var consumerErr error
		err := Guard(func() error {
			return part(ctx, func(b *Batch) error {
				consumerErr = Guard(func() error { return emit(b) })
				return consumerErr
			})
		})
		if consumerErr != nil || err == nil {
			return consumerErr
		}
		return e.explain(err)
	}, nil
}
