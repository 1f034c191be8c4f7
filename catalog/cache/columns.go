package cache

import (
	"context"
	"slices"
	"sync"

	"ccvfs/batch"
)

// Columns keeps the parsed columns of files.
type Columns struct {
	room    int64
	columns *LRU[key, *kept]

	mu      sync.Mutex
	filling map[string]*Fill // by file
}

// key names a column of a file. The column "" has only what all share.
type key struct{ file, column string }

// kept is a column.
type kept struct {
	rows   []int // of each block
	blocks []*block

	partRows []int // of each part of the scan that read the file
	warnings []string
}

// NewColumns returns a cache of so many bytes.
func NewColumns(room int64) *Columns {
	return &Columns{room: room, columns: NewLRU[key, *kept](room), filling: map[string]*Fill{}}
}

// Request is a scan of one file.
type Request struct {
	// File names a version of a file and its settings. When it is empty, nothing is kept.
	File    string
	Columns []string
	// Rows is an estimate, and Size that of the file.
	Rows, Size int64
	Bounds     []batch.Bound
	// SameParts asks for the parts that reading the file gives, rather than those that are fastest.
	SameParts bool
	// Warn gets the scan's warnings, whether it reads the file or not.
	Warn func(string)
}

// lookup returns the column "" and then each that is asked for, with nil for those that are missing or cut otherwise.
func (c *Columns) lookup(request Request) []*kept {
	found := make([]*kept, 1+len(request.Columns))
	if c.room == 0 || request.File == "" {
		return found
	}
	found[0], _ = c.columns.Get(key{request.File, ""})
	for i, name := range request.Columns {
		if cached, ok := c.columns.Get(key{request.File, name}); ok && found[0] != nil && slices.Equal(cached.rows, found[0].rows) {
			found[1+i] = cached
		}
	}
	return found
}

// Has reports whether the request can be served without its file.
func (c *Columns) Has(request Request) bool { return !slices.Contains(c.lookup(request), nil) }

// Scan serves the request from memory. Failing that it calls read, and keeps what comes if the stream runs to its end.
func (c *Columns) Scan(ctx context.Context, request Request, read func(*Fill) (batch.Stream, error)) (batch.Stream, error) {
	fill := &Fill{cache: c, request: request, done: make(chan struct{})}
	// A scan that takes more than half the cache would only push out what others need.
	const bytesPerValue = 4
	keep := request.File != "" && request.Rows*int64(bytesPerValue*len(request.Columns)) < c.room/2
	for {
		found := c.lookup(request)
		if !slices.Contains(found, nil) {
			return serve(found, request), nil
		}
		if !keep {
			break
		}
		other := c.claim(fill)
		if other == nil {
			fill.want(found[1:])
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
