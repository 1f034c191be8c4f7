package migrate

import (
	"cmp"
	"context"
	"math"
	"slices"
	"sort"
	"time"

	"ccvfs/backends/database"
	"ccvfs/batch"
)

const (
	// A server spends a few milliseconds on each part, so they grow until those in flight fill heldBytes.
	// The first is small, since the server waits for it.
	firstPartBytes, heldBytes = 512 << 10, 32 << 20
	// These keep a part's entry in the ledger small, even if all its rows are bad.
	tolerantPartRows = 20_000
	partRejects      = 1000
)

// part is a run of consecutive rows of the input, encoded for the database.
type part struct {
	partEntry
	number int64

	// The rest describes the rows that fit.
	database.Rows
	lines   []int64
	files   []fileRun
	records batch.Vector
}

// fileRun names the file of the rows from first on.
type fileRun struct {
	first int
	name  string
}

// put adds rows that fit, the first of which has the given ordinal. A tolerant load keeps their text.
func (p *part) put(f *fitted, first, end int, ordinal int64, encode database.Encoder, tolerant bool) {
	if file := f.file(); len(p.files) == 0 || p.files[len(p.files)-1].name != string(file) {
		p.files = append(p.files, fileRun{len(p.Ends), string(file)})
	}
	encode(&p.Rows, f.Cols, first, end)
	if lines := f.carried(carriedLine); lines != nil {
		p.lines = append(p.lines, lines.Ints[first:end]...)
	}
	for ; len(p.lines) < len(p.Ends); ordinal++ {
		p.lines = append(p.lines, ordinal+1)
	}
	for row := first; tolerant && row < end; row++ {
		start := len(p.records.Data)
		p.records.Data = f.appendRecord(p.records.Data, row)
		p.records.EndValue(start)
	}
}

func (p *part) reject(row int, why *database.Refusal) storedReject {
	var record []byte
	if len(p.records.Spans) > 0 {
		record = p.records.Bytes(row)
	}
	run := sort.Search(len(p.files), func(i int) bool { return p.files[i].first > row }) - 1
	return store(badRow(p.files[run].name, p.lines[row], record, *why))
}

// cutter cuts the input into parts, and leaves out the rows that are already loaded.
type cutter struct {
	tally   *tally
	columns []database.Column
	encode  database.Encoder
	pace    Pace
	// couriers is how many take parts from out.
	couriers int
	out      chan<- *part
	spare    batch.Locals[part]

	// loaded are the parts that earlier attempts committed, in row order.
	loaded []rowRange
	number int64 // of the last part
	next   int64 // the ordinal of the next row
	open   *part
	room   int // the size at which it is full
	sent   int // the size of the parts before it

	throttle throttle
}

// rowRange is the rows from First up to End, by their ordinals in the input.
// Unlike the parts of a stream, these do not depend on how files are split.
type rowRange struct {
	First int64 `json:"first"`
	End   int64 `json:"end"`
}

// run converts batches in parallel, and encodes them in order.
func (c *cutter) run(ctx context.Context, rows batch.Stream) error {
	slices.SortFunc(c.loaded, func(a, b rowRange) int { return cmp.Compare(a.First, b.First) })
	c.pace.PartBytes = cmp.Or(c.pace.PartBytes, heldBytes/(c.couriers+1))
	if c.tally.tolerant() {
		c.pace.PartRows = cmp.Or(c.pace.PartRows, tolerantPartRows)
	}
	c.pace.PartRows = cmp.Or(c.pace.PartRows, math.MaxInt)
	// A part of a slow load is a second's worth at most.
	c.pace.PartRows = min(c.pace.PartRows, cmp.Or(c.pace.RowsPerSecond, c.pace.PartRows))
	c.pace.PartBytes = min(c.pace.PartBytes, cmp.Or(c.pace.BytesPerSecond, c.pace.PartBytes))
	c.throttle = throttle{Pace: c.pace, start: time.Now()}
	c.begin()

	var turns batch.Turns
	var locals batch.Locals[fitted]
	err := batch.Run(ctx, rows, func(ctx context.Context, seq int, produce batch.Part) error {
		f := locals.Take()
		defer locals.Give(f)
		err := produce(ctx, func(b *batch.Batch) error {
			f.fit(b, c.columns)
			if err := turns.Wait(ctx, seq); err != nil {
				return err
			}
			return c.add(ctx, f)
		})
		if err == nil {
			turns.Done(seq)
		}
		return err
	})
	if err != nil {
		return err
	}
	return c.cut(ctx)
}

func (c *cutter) begin() {
	p := c.spare.Take()
	p.records.Reset(batch.Type{})
	*p = part{Data: p.Data[:0], Ends: p.Ends[:0], lines: p.lines[:0], records: p.records}
	p.rowRange, c.open = rowRange{c.next, c.next}, p
	c.room = min(c.pace.PartBytes, max(4*c.sent, firstPartBytes))
	// Towards the end parts shrink again, so that the couriers finish together.
	if read := c.tally.scanned.Load(); c.couriers > 1 && c.sent > 0 && c.tally.rowByRow && read < c.tally.expected {
		left := float64(c.sent) / float64(read) * float64(c.tally.expected-read)
		c.room = min(c.room, max(int(left)/c.couriers, 4*firstPartBytes))
	}
	// Growing by steps would touch several times the memory.
	if size := min(c.pace.PartBytes, heldBytes) * 9 / 8; c.sent >= firstPartBytes && cap(p.Data) < size {
		rows := min(size/32, c.pace.PartRows)
		p.Data, p.Ends, p.lines = make([]byte, 0, size), make([]int, 0, rows), make([]int64, 0, rows)
	}
}

func (c *cutter) add(ctx context.Context, f *fitted) error {
	c.tally.given.Add(int64(f.Rows))
	for row := 0; row < f.Rows; {
		for len(c.loaded) > 0 && c.loaded[0].End <= c.next {
			c.loaded = c.loaded[1:]
		}
		end := f.Rows
		if len(c.loaded) > 0 && c.loaded[0].First <= c.next {
			passed := min(int64(end-row), c.loaded[0].End-c.next)
			row, c.next = row+int(passed), c.next+passed
			if err := c.cut(ctx); err != nil {
				return err
			}
			continue
		} else if len(c.loaded) > 0 {
			end = int(min(int64(end), int64(row)+c.loaded[0].First-c.next))
		}
		var err error
		if row, err = c.fill(f, row, end); err == nil && c.full() {
			err = c.cut(ctx)
		}
		if err != nil {
			return err
		}
	}
	if c.open.Skipped = c.tally.takeSkipped(partRejects); c.open.Skipped != nil {
		return c.cut(ctx)
	}
	return nil
}

func (c *cutter) full() bool {
	p := c.open
	return len(p.Ends) >= c.pace.PartRows || len(p.Data) >= c.room || len(p.Refused) >= partRejects || len(p.records.Data) >= heldBytes/2
}

// fill adds rows to the open part until it is full, and returns the first that it did not add.
func (c *cutter) fill(f *fitted, row, end int) (int, error) {
	const runRows, usualRow = 256, 1024 // a run is encoded within the processor's cache
	p := c.open
	for row < end && !c.full() {
		next := f.untilMisfit(row, row+min(end-row, runRows, c.pace.PartRows-len(p.Ends), 1+(c.room-len(p.Data))/usualRow))
		if next > row {
			p.put(f, row, next, c.next, c.encode, c.tally.tolerant())
		} else {
			next++
			if p.Refused = append(p.Refused, store(f.badRow(row, c.next))); !c.tally.hasRoom(len(p.Refused)) {
				return row, c.tally.refuseAll(p.Refused)
			}
		}
		row, c.next = next, c.next+int64(next-row)
	}
	p.End = c.next
	return row, nil
}

// cut sends the open part off, unless it is empty, and begins another.
func (c *cutter) cut(ctx context.Context) error {
	p := c.open
	if p.Skipped = append(p.Skipped, c.tally.takeSkipped(1)...); p.First == p.End && len(p.Skipped) == 0 {
		p.rowRange = rowRange{c.next, c.next}
		return nil
	}
	c.number++
	p.number = c.number
	rows, size := len(p.Ends), len(p.Data)
	c.sent += size
	select {
	case c.out <- p:
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	c.begin()
	return c.throttle.wait(ctx, rows, size)
}
