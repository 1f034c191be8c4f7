package cache

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"ccvfs/batch"
	"ccvfs/batch/column"
)

// A block ends once it has so many rows or bytes. The parts of a wide file are far shorter, so several make one block.
const (
	blockRows  = column.BatchRows
	blockBytes = 8 << 20
)

// Fill gathers the columns of one running scan.
type Fill struct {
	cache     *Columns
	request   Request
	missing   []int // the columns to keep
	abandoned atomic.Bool
	reserved  atomic.Int64
	done      chan struct{}

	piles        batch.Locals[batch.Batch]
	dictionaries batch.Locals[column.Dictionary]

	mu       sync.Mutex
	expected int64
	running  []*part      // from the first that has not ended
	open     *batch.Batch // the rows before those that are in no stretch yet
	partRows []int
	all      []*stretch
	warnings []string
}

// stretch is a block of each missing column.
type stretch struct {
	rows   int
	pile   *batch.Batch // until it is packed
	blocks []*block
}

// part is the rows of one part of the scan: whole stretches, and then the rest.
type part struct {
	rows      int
	stretches []*stretch
	rest      *batch.Batch
	ended     bool
}

func (f *Fill) want(found []*kept) {
	for i, cached := range found {
		if cached == nil {
			f.missing = append(f.missing, i)
		}
	}
}

// Abandon says that the scan will not yield every row, so nothing is kept.
func (f *Fill) Abandon() { f.abandoned.Store(true) }

// MaySkip says that the scan may leave out rows, and that Request.Rows is exact. Only all of those are kept.
func (f *Fill) MaySkip() { f.expected = f.request.Rows }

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
	read, err := s.Stream.Next(ctx)
	f, p := s.fill, new(part)
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.abandoned.Load() {
		f.running, f.all = nil, nil // the scan goes on, so free the memory now
		f.cache.columns.Reserve(-f.reserved.Swap(0))
	}
	if err != nil || f.abandoned.Load() {
		return read, err
	}
	f.running = append(f.running, p)
	return func(ctx context.Context, emit batch.Emit) error {
		err := read(ctx, func(b *batch.Batch) error {
			if b.Rows > 0 && !f.abandoned.Load() {
				f.add(p, b)
			}
			return emit(b)
		})
		if err == nil {
			for _, s := range f.endPart(p) {
				f.pack(s)
			}
		}
		return err
	}, nil
}

func isFull(pile *batch.Batch) bool {
	return pile.Rows >= blockRows || column.Filled(pile.Cols) >= blockBytes
}

func (f *Fill) add(p *part, b *batch.Batch) {
	if p.rest == nil {
		p.rest = f.piles.Take()
		for _, c := range f.missing[len(p.rest.Cols):] {
			p.rest.Cols = append(p.rest.Cols, &batch.Vector{Type: b.Cols[c].Type})
		}
	}
	for i, c := range f.missing {
		// Copying the long values of a dictionary for each row could take any amount of memory.
		if v := b.Cols[c]; len(v.Codes) > 0 && column.TextSize(v.Spans) > 8*blockBytes {
			f.Abandon()
			return
		}
		column.Append(p.rest.Cols[i], b.Cols[c])
	}
	p.rows += b.Rows
	if p.rest.Rows += b.Rows; isFull(p.rest) {
		full := &stretch{pile: p.rest}
		f.pack(full)
		p.stretches, p.rest = append(p.stretches, full), nil
	}
}

// endPart joins the rests of the parts that have ended, in order, and returns the stretches that it makes of them.
func (f *Fill) endPart(p *part) (unpacked []*stretch) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for p.ended = true; len(f.running) > 0 && f.running[0].ended; f.running = f.running[1:] {
		first := f.running[0]
		if len(first.stretches) > 0 {
			unpacked = append(unpacked, f.cut()...)
		}
		f.all, f.partRows = append(f.all, first.stretches...), append(f.partRows, first.rows)
		if f.open == nil {
			f.open = first.rest
		} else if first.rest != nil {
			column.AppendBatch(f.open, first.rest)
			f.recycle(first.rest)
		}
		if f.open != nil && isFull(f.open) {
			unpacked = append(unpacked, f.cut()...)
		}
	}
	return unpacked
}

// cut makes a stretch of the open rows, if there are any.
func (f *Fill) cut() []*stretch {
	if f.open == nil {
		return nil
	}
	s := &stretch{pile: f.open}
	f.all, f.open = append(f.all, s), nil
	return []*stretch{s}
}

func (f *Fill) recycle(pile *batch.Batch) {
	column.Empty(pile)
	f.piles.Give(pile)
}

func (f *Fill) pack(s *stretch) {
	dictionary, cost := f.dictionaries.Take(), int64(1)
	defer f.dictionaries.Give(dictionary)
	for i, v := range s.pile.Cols {
		s.blocks = append(s.blocks, pack(v, dictionary))
		cost += s.blocks[i].footprint()
	}
	s.rows = s.pile.Rows
	f.recycle(s.pile)
	if fits := f.cache.columns.Reserve(cost); f.reserved.Add(cost) > f.cache.room/2 || !fits {
		f.Abandon()
	}
}

func (f *Fill) end(complete bool) {
	c := f.cache
	if complete {
		for _, s := range f.cut() {
			f.pack(s)
		}
	}
	c.columns.Reserve(-f.reserved.Swap(0))
	if complete && !f.abandoned.Load() {
		f.keep()
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.filling, f.request.File)
	close(f.done)
}

func (f *Fill) keep() {
	rows, total := make([]int, len(f.all)), int64(0)
	for i, s := range f.all {
		rows[i] = s.rows
		total += int64(s.rows)
	}
	if total < f.expected {
		return
	}
	file := f.request.File
	overhead := int64(len(file) + 16*len(rows))
	for i, c := range f.missing {
		blocks, cost := make([]*block, len(f.all)), overhead
		for j, s := range f.all {
			blocks[j] = s.blocks[i]
			cost += blocks[j].footprint()
		}
		f.cache.columns.Put(key{file, f.request.Columns[c]}, &kept{rows: rows, blocks: blocks}, cost)
	}
	f.cache.columns.Put(key{file, ""}, &kept{rows: rows, partRows: f.partRows, warnings: f.warnings}, overhead+int64(8*len(f.partRows)))
}
