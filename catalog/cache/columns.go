package cache

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"ccvfs/batch"
)

// Columns keeps the parsed columns of files.
type Columns struct {
	room    int64
	columns *LRU[key, *column]

	mu      sync.Mutex
	filling map[string]*Fill // by file
}

// key names a column of a file. The column "" has only the counts of rows.
type key struct{ file, column string }

type column struct {
	rows     []int // of each block
	blocks   []block
	warnings []string
}

// NewColumns returns a cache of so many bytes.
func NewColumns(room int64) *Columns {
	return &Columns{room: room, columns: NewLRU[key, *column](room), filling: map[string]*Fill{}}
}

// Request is a scan of one file.
type Request struct {
	// File names a version of a file and its settings. When it is empty, nothing is kept.
	File    string
	Columns []string
	// Rows is an estimate, and Size that of the file.
	Rows, Size int64
	Bounds     []batch.Bound
	// Warn gets the scan's warnings, whether it reads the file or not.
	Warn func(string)
}

// lookup returns the counts of rows and then each column, if all are there and are cut alike.
func (c *Columns) lookup(request Request) []*column {
	if c.room == 0 || request.File == "" {
		return nil
	}
	var found []*column
	for _, name := range slices.Concat([]string{""}, request.Columns) {
		cached, ok := c.columns.Get(key{request.File, name})
		if !ok || found != nil && !slices.Equal(cached.rows, found[0].rows) {
			return nil
		}
		found = append(found, cached)
	}
	return found
}

// Has reports whether the request can be served without its file.
func (c *Columns) Has(request Request) bool { return c.lookup(request) != nil }

// Scan serves the request from memory. Failing that it calls read, and keeps what comes if the stream runs to its end.
func (c *Columns) Scan(ctx context.Context, request Request, read func(*Fill) (batch.Stream, error)) (batch.Stream, error) {
	fill := &Fill{cache: c, request: request, done: make(chan struct{})}
	// A scan that takes more than half the cache would only push out what others need.
	keep := request.File != "" && request.Rows*int64(8*len(request.Columns)) < c.room/2
	for {
		if found := c.lookup(request); found != nil {
			return serve(found, request), nil
		}
		if !keep {
			break
		}
		other := c.claim(fill)
		if other == nil {
			break
		}
		keep = other.await(ctx)
	}
	fill.abandoned.Store(!keep)
	stream, err := read(fill)
	switch {
	case !keep:
		return stream, err
	case err != nil:
		fill.end(false)
		return nil, err
	}
	return batch.Finally(&filling{stream, fill}, func(complete bool) error { fill.end(complete); return nil }), nil
}

// claim makes fill the one that parses its file, or returns the one that does.
func (c *Columns) claim(fill *Fill) *Fill {
	c.mu.Lock()
	defer c.mu.Unlock()
	other := c.filling[fill.request.File]
	if other == nil {
		c.filling[fill.request.File] = fill
	}
	return other
}

func serve(found []*column, request Request) batch.Stream {
	counts, columns := found[0], found[1:]
	for _, warning := range counts.warnings {
		request.Warn(warning)
	}
	batches := make([]*batch.Batch, 0, len(counts.rows))
	vectors := make([]*batch.Vector, 0, len(counts.rows)*len(columns))
	for i, rows := range counts.rows {
		if slices.ContainsFunc(request.Bounds, func(bound batch.Bound) bool { return columns[bound.Column].blocks[i].outside(bound) }) {
			continue
		}
		for _, column := range columns {
			vectors = append(vectors, column.blocks[i].Vector)
		}
		batches = append(batches, &batch.Batch{Rows: rows, Cols: slices.Clip(vectors[len(vectors)-len(columns):])})
	}
	return batch.Of(batches...)
}

// Fill gathers the columns of one running scan.
type Fill struct {
	cache     *Columns
	request   Request
	abandoned atomic.Bool
	reserved  atomic.Int64
	done      chan struct{}

	mu       sync.Mutex
	parts    []*[]stored
	warnings []string
}

// stored is one batch.
type stored struct {
	rows   int
	blocks []block
}

// Abandon says that the scan will not yield every row, so nothing is kept.
func (f *Fill) Abandon() { f.abandoned.Store(true) }

// Warn passes a warning on, and keeps it for the scans that this one spares.
func (f *Fill) Warn(message string) {
	f.request.Warn(message)
	f.mu.Lock()
	defer f.mu.Unlock()
	f.warnings = append(f.warnings, message)
}

// await reports whether the fill ended in good time. One that stalls may be waiting
// for a slow client, or for the very statement that asks.
func (f *Fill) await(ctx context.Context) bool {
	const patience, slowestBytesPerSecond = 200 * time.Millisecond, 20e6
	deadline := time.Now().Add(time.Second + time.Duration(float64(f.request.Size)/slowestBytesPerSecond*float64(time.Second)))
	for before := int64(-1); before != f.reserved.Load() && time.Now().Before(deadline) && !f.abandoned.Load(); {
		before = f.reserved.Load()
		select {
		case <-f.done:
			return !f.abandoned.Load()
		case <-ctx.Done():
			return false
		case <-time.After(patience):
		}
	}
	return false
}

type filling struct {
	batch.Stream
	fill *Fill
}

func (s *filling) Next(ctx context.Context) (batch.Part, error) {
	part, err := s.Stream.Next(ctx)
	f := s.fill
	if err != nil || f.abandoned.Load() {
		f.dropIfAbandoned()
		return part, err
	}
	kept := new([]stored)
	f.mu.Lock()
	f.parts = append(f.parts, kept)
	f.mu.Unlock()
	return func(ctx context.Context, emit batch.Emit) error {
		return part(ctx, func(b *batch.Batch) error {
			if b.Rows > 0 && !f.abandoned.Load() {
				*kept = append(*kept, f.store(b))
			}
			return emit(b)
		})
	}, nil
}

func (f *Fill) store(b *batch.Batch) stored {
	kept, cost := stored{b.Rows, make([]block, len(b.Cols))}, int64(1)
	for i, vector := range b.Cols {
		kept.blocks[i] = newBlock(vector)
		cost += kept.blocks[i].Footprint()
	}
	if fits := f.cache.columns.Reserve(cost); f.reserved.Add(cost) > f.cache.room/2 || !fits {
		f.Abandon()
	}
	return kept
}

// dropIfAbandoned frees the memory of a fill whose scan goes on.
func (f *Fill) dropIfAbandoned() {
	if f.abandoned.Load() {
		f.mu.Lock()
		defer f.mu.Unlock()
		f.parts = nil
		f.cache.columns.Reserve(-f.reserved.Swap(0))
	}
}

func (f *Fill) end(complete bool) {
	c, file := f.cache, f.request.File
	c.columns.Reserve(-f.reserved.Swap(0))
	if complete && !f.abandoned.Load() {
		var rows []int
		blocks := make([][]block, len(f.request.Columns))
		for _, part := range f.parts {
			for _, kept := range *part {
				rows = append(rows, kept.rows)
				for i := range blocks {
					blocks[i] = append(blocks[i], kept.blocks[i])
				}
			}
		}
		overhead := int64(len(file) + 8*len(rows))
		for i, name := range f.request.Columns {
			cost := overhead
			for _, b := range blocks[i] {
				cost += b.Footprint()
			}
			c.columns.Put(key{file, name}, &column{rows: rows, blocks: blocks[i]}, cost)
		}
		c.columns.Put(key{file, ""}, &column{rows: rows, warnings: f.warnings}, overhead)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.filling, file)
	close(f.done)
}
