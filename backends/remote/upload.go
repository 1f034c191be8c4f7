package remote

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"sync"

	"ccvfs/backends"
)

// Create starts a file that is sent in parts, in the background, while it is written.
func (s *Store) Create(ctx context.Context, name string) (backends.Upload, error) {
	writer, full, err := s.writer(ctx, name)
	if err != nil {
		return nil, err
	}
	u := &upload{store: s, name: name, full: full, draft: writer.Draft(full), part: Part{Number: 1}}
	u.ctx, u.fail = context.WithCancelCause(ctx)
	return u, nil
}

type upload struct {
	store      *Store
	name, full string
	draft      Draft
	ctx        context.Context // ends at the first part that fails
	fail       context.CancelCauseFunc

	part      Part // being filled
	putting   sync.WaitGroup
	err       error // of Finish
	published bool
}

// partSize grows, so that the 10,000 parts which S3 allows hold any object.
func partSize(number int) int { return 8 << 20 << (number / 1000) }

func (u *upload) Write(p []byte) (int, error) {
	for rest := p; len(rest) > 0 && u.ctx.Err() == nil; {
		if len(u.part.Data) == partSize(u.part.Number) {
			u.send()
		}
		data := u.part.Data
		n := min(len(rest), partSize(u.part.Number)-len(data))
		if len(data)+n > cap(data) {
			data = append(takeBuffer(len(data) + n)[:0], data...)
			giveBuffer(u.part.Data)
		}
		u.part.Data, rest = append(data, rest[:n]...), rest[n:]
	}
	if err := context.Cause(u.ctx); err != nil {
		return 0, u.store.explain(u.name, err)
	}
	return len(p), nil
}

// send puts the full part in the background, once there is room for it.
func (u *upload) send() {
	part := u.part
	if u.store.traits.InOrder {
		u.putting.Wait()
	}
	u.store.parts <- struct{}{}
	u.putting.Go(func() {
		u.put(part, u.store.link.Do)
		<-u.store.parts
	})
	next := part.Number + 1
	u.part = Part{Number: next, Offset: part.Offset + int64(len(part.Data)), Data: takeBuffer(partSize(next))[:0]}
}

func (u *upload) put(part Part, do func(context.Context, func(context.Context) error) error) {
	clean := true
	err := do(u.ctx, func(ctx context.Context) error {
		err := u.draft.Put(ctx, part)
		clean = clean && err == nil
		return err
	})
	if err != nil {
		u.fail(err)
	} else if clean { // an HTTP request that failed may still be reading its body
		giveBuffer(part.Data)
	}
}

func (u *upload) Finish() error {
	u.putting.Wait()
	if !u.part.Last {
		u.part.Last = true
		u.put(u.part, u.store.link.doSlow)
		u.part.Data, u.err = nil, u.store.explain(u.name, context.Cause(u.ctx))
	}
	return u.err
}

// Publish is not cut short by the upload's context, which would leave its outcome unknown.
func (u *upload) Publish(replace bool) error {
	if err := u.Finish(); err != nil {
		return err
	}
	ctx := context.WithoutCancel(u.ctx)
	if !replace {
		// Not every server can refuse a taken name, and some only pretend to.
		if _, err := u.store.stat(ctx, u.full); err == nil {
			return u.store.explain(u.name, fs.ErrExist)
		} else if !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrPermission) {
			return u.store.explain(u.name, err)
		}
	}
	var broken error
	err := u.store.link.doSlow(ctx, func(ctx context.Context) error {
		err := u.draft.Publish(ctx, replace)
		if err != nil && !permanent(err) {
			broken = err
		}
		return err
	})
	if err != nil && broken != nil {
		// If only the answer was lost, the next attempt was refused because of this very file.
		err = fmt.Errorf("the file may or may not have been published: %w", broken)
	}
	if u.published = err == nil; u.published {
		u.fail(fs.ErrClosed)
	}
	return u.store.explain(u.name, err)
}

func (u *upload) Discard() error {
	if u.published {
		return nil
	}
	u.fail(fs.ErrClosed)
	u.putting.Wait()
	u.err = fs.ErrClosed
	if err := u.store.link.Do(context.WithoutCancel(u.ctx), u.draft.Discard); !errors.Is(err, fs.ErrNotExist) {
		return u.store.explain(u.name, err)
	}
	return nil
}
