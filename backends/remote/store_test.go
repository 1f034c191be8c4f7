package remote

import (
	"bytes"
	"context"
	"errors"
	"io"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"ccvfs/backends"
	"ccvfs/settings"
)

// scripted is a driver that does what a test says.
type scripted struct {
	Driver
	stat func(context.Context) error
	read func(p []byte, offset int64) (int, error)
}

func (scripted) Traits() Traits { return Traits{Calls: 3, Pinned: true} }

func (s scripted) Stat(ctx context.Context, _ string) (backends.Entry, error) {
	return backends.Entry{}, s.stat(ctx)
}

func (s scripted) Read(_ context.Context, _ backends.Entry, p []byte, offset int64) (int, error) {
	return s.read(p, offset)
}

func (s scripted) store() *Store {
	link, _ := NewLink(settings.Store{})
	return New(s, link, "test://host", "/", Folder)
}

func TestBrokenReadResumesAtItsOffset(t *testing.T) {
	data := []byte("more pieces than there are attempts")
	var offsets []int64
	file, _ := scripted{read: func(p []byte, offset int64) (int, error) {
		offsets = append(offsets, offset)
		return copy(p, data[offset:min(offset+4, int64(len(data)))]), io.ErrUnexpectedEOF
	}}.store().Open(t.Context(), backends.Entry{Path: "f", Size: int64(len(data))})
	defer file.Close()
	got := make([]byte, len(data))
	if _, err := file.ReadAt(got, 0); err != nil || !bytes.Equal(got, data) || !slices.Equal(offsets, []int64{0, 4, 8, 12, 16, 20, 24, 28, 32}) {
		t.Errorf("read %q, %v, from the offsets %v", got, err, offsets)
	}
}

func TestGivingUp(t *testing.T) {
	hang := func(ctx context.Context) error { <-ctx.Done(); return ctx.Err() }
	answer := func(status int) func(context.Context) error {
		return func(context.Context) error { return Status(status, "") }
	}
	for name, c := range map[string]struct {
		stat        func(context.Context) error
		calls       int
		least, most time.Duration
	}{
		"a refusal": {answer(403), 1, 0, 0},
		"an outage": {answer(503), 6, time.Second, 3 * time.Second},
		"a quota":   {answer(429), 12, 55 * time.Second, 100 * time.Second},
		"silence":   {hang, 1, 10 * time.Second, 10 * time.Second},
	} {
		synctest.Test(t, func(t *testing.T) {
			calls, started := 0, time.Now()
			_, err := scripted{stat: func(ctx context.Context) error { calls++; return c.stat(ctx) }}.store().Stat(t.Context(), "f")
			if took := time.Since(started); err == nil || errors.Is(err, context.Canceled) || calls != c.calls || took < c.least || took > c.most {
				t.Errorf("%s: %d calls in %v, then %v", name, calls, took, err)
			}
		})
	}
}

func TestLimitOnCalls(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var running atomic.Int64
		release := make(chan struct{})
		store := scripted{stat: func(context.Context) error { running.Add(1); <-release; return nil }}.store()
		var callers sync.WaitGroup
		for range 10 {
			callers.Go(func() { _, _ = store.Stat(t.Context(), "f") })
		}
		if synctest.Wait(); running.Load() != 3 {
			t.Errorf("%d calls run at once, want 3", running.Load())
		}
		close(release)
		callers.Wait()
	})
}
