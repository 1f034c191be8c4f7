package remote

import (
	"context"
	"io"
	"io/fs"
	"math"
	"math/bits"
	"slices"
	"sort"
	"sync"
	"sync/atomic"
)

const (
	smallFile    = 1 << 20   // a file up to this size is one request
	leastRequest = 32 << 10  // less would cost just as much
	leastAhead   = 256 << 10 // the smallest request made ahead of the reader
	mostRequest  = 8 << 20   // the usual size of an object's parts, which servers read best whole
	surelyScan   = 4 << 20   // a run this long is no header, sample or stretch of one column
	mostAhead    = 64 << 20
	mostBehind   = 24 << 20  // kept for reads that overlap or lag
	storeBudget  = 256 << 20 // past this, the files of a store keep little ahead and behind
	mostRuns     = 256
)

// window reads a file through requests that are made in parallel, and ahead of
// a reader that is moving forward. It bets no more bytes on what comes next than
// the reader has just read in a row (or a few times that, after a long run), less
// those it bet before and nobody used. So a scan soon has many requests in
// flight, while one that stops early, or picks a column out of a Parquet file,
// fetches little that it does not need.
type window struct {
	ctx    context.Context
	cancel context.CancelFunc
	size   int64
	most   int64 // bytes in one request
	fetch  func(ctx context.Context, p []byte, offset int64) error
	shared *atomic.Int64 // bytes held by all files of the store
	eager  atomic.Bool

	mu      sync.Mutex
	extents []*extent // sorted, and apart
	runs    []span    // what has been read without a gap, the latest last
	clock   int64
	held    int64 // bytes in extents
	unread  int64 // of those, the bytes in extents that no read has touched
	wasted  int64 // bytes dropped unread
}

type span struct{ start, end int64 }

// extent is one request and its answer.
type extent struct {
	span
	data []byte
	err  error
	done chan struct{}

	users   int // the window, the request and waiting reads; at 0, data is recycled
	touched bool
	used    int64 // by the window's clock
}

func newWindow(ctx context.Context, size, most int64, shared *atomic.Int64, fetch func(context.Context, []byte, int64) error) *window {
	w := &window{size: size, most: most, fetch: fetch, shared: shared}
	w.ctx, w.cancel = context.WithCancel(ctx)
	return w
}

// ExpectScan says that the whole file will be read in order, so that there is no need to start small.
func (w *window) ExpectScan() { w.eager.Store(true) }

func (w *window) ReadAt(p []byte, offset int64) (int, error) { return w.Await(w.ctx, p, offset) }

// Await is a ReadAt that stops waiting when ctx ends, and leaves the file usable.
func (w *window) Await(ctx context.Context, p []byte, offset int64) (n int, err error) {
	if offset < 0 {
		return 0, fs.ErrInvalid
	}
	end := min(offset+int64(len(p)), w.size)
	for at := offset; at < end && err == nil; at = offset + int64(n) {
		var copied int
		copied, err = w.read(ctx, p[n:], span{at, min(end, at+mostAhead)})
		n += copied
	}
	if err == nil && n < len(p) {
		err = io.EOF
	}
	return n, err
}

func (w *window) read(ctx context.Context, p []byte, want span) (n int, err error) {
	extents := w.claim(want)
	defer w.release(extents...)
	for _, e := range extents {
		select {
		case <-e.done:
		case <-w.ctx.Done():
			return n, context.Cause(w.ctx)
		case <-ctx.Done():
			return n, context.Cause(ctx)
		}
		if e.err != nil {
			return n, e.err
		}
		n += copy(p[n:], e.data[max(want.start, e.start)-e.start:min(want.end, e.end)-e.start])
	}
	if n == 0 {
		return 0, context.Cause(w.ctx)
	}
	return n, nil
}

// claim returns the extents that cover want, or none once the context has ended.
func (w *window) claim(want span) []*extent {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.ctx.Err() != nil {
		return nil
	}
	if w.size <= smallFile && len(w.extents) == 0 {
		w.request(0, span{0, w.size})
	}
	var claimed []*extent
	for at := want.start; at < want.end; {
		i, gap := w.find(at)
		if gap > 0 {
			w.request(i, span{at, at + min(gap, max(want.end-at, leastRequest), w.most)})
		}
		e := w.extents[i]
		if !e.touched {
			w.unread -= e.end - e.start
		}
		w.clock++
		e.users, e.touched, e.used = e.users+1, true, w.clock
		claimed, at = append(claimed, e), e.end
	}
	w.readAhead(want.end, w.extend(want))
	w.trim()
	return claimed
}

// find gives the place of the extent that holds at, or else the place for one and the room there.
func (w *window) find(at int64) (i int, gap int64) {
	i = sort.Search(len(w.extents), func(i int) bool { return w.extents[i].end > at })
	if i == len(w.extents) {
		return i, w.size - at
	}
	return i, max(w.extents[i].start-at, 0)
}

// extend joins a read to the runs that it touches, and returns how much lies before it in its run.
func (w *window) extend(read span) int64 {
	run := read
	w.runs = slices.DeleteFunc(w.runs, func(other span) bool {
		touches := other.start <= read.end && read.start <= other.end
		if touches {
			run = span{min(run.start, other.start), max(run.end, other.end)}
		}
		return touches
	})
	w.runs = append(w.runs[max(len(w.runs)-mostRuns, 0):], run)
	return read.start - run.start
}

// readAhead makes requests that end on multiples of their size.
func (w *window) readAhead(from, run int64) {
	bet := run
	if w.eager.Load() {
		bet = math.MaxInt64
	} else if run >= surelyScan {
		bet *= 4
	}
	reach := min(bet, mostAhead, max(storeBudget-w.shared.Load()+w.unread, mostRequest))
	step := min(max(int64(1)<<bits.Len64(uint64(reach/4)), leastAhead), w.most)
	for at := from; at < w.size; {
		i, gap := w.find(at)
		length := min(gap, step-at%step)
		if at+length > from+reach || w.unread+w.wasted+length > bet {
			return
		}
		if length > 0 {
			w.request(i, span{at, at + length})
		}
		at = w.extents[i].end
	}
}

func (w *window) request(i int, s span) {
	length := s.end - s.start
	e := &extent{span: s, data: takeBuffer(int(length)), done: make(chan struct{}), users: 2, used: w.clock}
	w.extents = slices.Insert(w.extents, i, e)
	w.held, w.unread = w.held+length, w.unread+length
	w.shared.Add(length)
	go func() {
		if e.err = w.fetch(w.ctx, e.data, e.start); e.err != nil {
			w.mu.Lock()
			w.drop(e) // so that a later read tries again
			w.mu.Unlock()
		}
		close(e.done)
		w.release(e)
	}()
}

// trim drops the extents that were used longest ago.
func (w *window) trim() {
	behind := int64(mostBehind)
	if w.shared.Load() > storeBudget {
		behind = 2 * w.most
	}
	for w.held-w.unread > behind || w.unread > mostAhead+mostBehind {
		touched := w.held-w.unread > behind
		var oldest *extent
		for _, e := range w.extents {
			if e.touched == touched && (oldest == nil || e.used < oldest.used) {
				oldest = e
			}
		}
		w.drop(oldest)
	}
}

func (w *window) drop(e *extent) {
	i := slices.Index(w.extents, e)
	if i < 0 {
		return
	}
	w.extents = slices.Delete(w.extents, i, i+1)
	length := e.end - e.start
	w.held -= length
	w.shared.Add(-length)
	if !e.touched {
		w.unread, w.wasted = w.unread-length, min(w.wasted+length, mostAhead)
	}
	e.leave()
}

func (w *window) release(extents ...*extent) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, e := range extents {
		e.leave()
	}
}

func (e *extent) leave() {
	if e.users--; e.users == 0 {
		giveBuffer(e.data)
	}
}

// Close cancels the requests in flight.
func (w *window) Close() error {
	w.cancel()
	w.mu.Lock()
	defer w.mu.Unlock()
	for len(w.extents) > 0 {
		w.drop(w.extents[0])
	}
	return nil
}

// buffers has a pool for each power of two.
var buffers [bits.UintSize]sync.Pool

func takeBuffer(length int) []byte {
	class := bits.Len(uint(length - 1))
	if buffer, ok := buffers[class].Get().(*[]byte); ok {
		return (*buffer)[:length]
	}
	return make([]byte, length, 1<<class)
}

func giveBuffer(buffer []byte) {
	if cap(buffer) > 0 {
		buffers[bits.Len(uint(cap(buffer)))-1].Put(&buffer)
	}
}
