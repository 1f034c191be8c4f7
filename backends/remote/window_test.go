package remote

import (
	"bytes"
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"
)

// counter is a file whose bytes follow from their offsets, and that counts what is fetched.
type counter struct{ requests, bytes, held atomic.Int64 }

func mark(p []byte, offset int64) {
	const stride = 509 // marking every byte would only be slower
	clear(p)
	for i := (stride - offset%stride) % stride; i < int64(len(p)); i += stride {
		p[i] = byte((offset+i)/stride%251 + 1)
	}
}

func (c *counter) open(t *testing.T, size int64) *window {
	w := newWindow(t.Context(), size, mostRequest, &c.held, func(_ context.Context, p []byte, offset int64) error {
		mark(p, offset)
		return nil
	})
	t.Cleanup(func() {
		if w.Close(); c.held.Load() != 0 {
			t.Errorf("%d bytes are still held", c.held.Load())
		}
	})
	return w
}

// read checks one read. It counts the requests that it started, whether or not they have run yet.
func (c *counter) read(t *testing.T, w *window, offset int64, length int, seen map[*extent]bool) {
	got, want := make([]byte, length), make([]byte, max(min(int64(length), w.size-offset), 0))
	mark(want, offset)
	if n, err := w.ReadAt(got, offset); !bytes.Equal(got[:n], want) || errors.Is(err, io.EOF) != (n < length) {
		t.Errorf("%d bytes at %d: got %d, %v", length, offset, n, err)
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.held > mostAhead+2*mostBehind {
		t.Errorf("the window holds %d bytes", w.held)
	}
	for _, e := range w.extents {
		if seen != nil && !seen[e] {
			seen[e] = true
			c.requests.Add(1)
			c.bytes.Add(e.end - e.start)
		}
	}
}

func TestWindowFetchesLittleMoreThanIsRead(t *testing.T) {
	const kb, mb = 1 << 10, 1 << 20
	for name, c := range map[string]struct {
		size, step              int64
		reads                   []int // one after another, at each step
		steps                   int
		mostRequests, mostBytes int64
	}{
		"a small file":         {mb, 4 * kb, []int{4 * kb}, 256, 1, mb},
		"the start of a scan":  {1 << 30, 256 * kb, []int{257 * kb}, 8, 16, 5 * mb},
		"a whole scan":         {200 * mb, 256 * kb, []int{257 * kb}, 800, 60, 200 * mb},
		"small reads":          {20 * mb, 4 * kb, []int{4 * kb}, 5120, 40, 20 * mb},
		"one column":           {1 << 30, 10 * mb, []int{mb}, 50, 50, 50 * mb},
		"neighbouring columns": {1 << 30, 10 * mb, []int{mb, mb}, 50, 110, 102 * mb},
	} {
		t.Run(name, func(t *testing.T) {
			var file counter
			w, seen := file.open(t, c.size), map[*extent]bool{}
			for step := range int64(c.steps) {
				offset := step * c.step
				for _, length := range c.reads {
					file.read(t, w, offset, length, seen)
					offset += int64(length)
				}
			}
			if file.requests.Load() > c.mostRequests || file.bytes.Load() > c.mostBytes {
				t.Errorf("%d requests for %d bytes, want at most %d for %d", file.requests.Load(), file.bytes.Load(), c.mostRequests, c.mostBytes)
			}
		})
	}
}

func TestWindowUnderRandomReads(t *testing.T) {
	var file counter
	w := file.open(t, 300<<20+17)
	var readers sync.WaitGroup
	for seed := range uint64(4) {
		readers.Go(func() {
			r, offset := rand.New(rand.NewPCG(seed, 1)), int64(0)
			for range 200 {
				if r.IntN(12) == 0 {
					offset = r.Int64N(w.size + 100)
				}
				length := r.IntN(1 << r.IntN(23))
				file.read(t, w, offset, length, nil)
				offset += int64(length - r.IntN(length/8+1))
			}
		})
	}
	readers.Wait()
}
