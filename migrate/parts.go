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

// Pace tunes a load. Zero fields take the defaults, or set no limit.
type Pace struct {
	Connections         int // at most
	PartRows, PartBytes int
	RowsPerSecond       int
	BytesPerSecond      int
}

const (
	defaultPartBytes = 4 << 20
	// These keep a part's entry in the ledger small, even if all its rows are bad.
	tolerantPartRows = 20_000
	partRejects      = 1000
)

// part is a run of consecutive rows of the input, encoded for the database.
type part struct {
	partEntry
	number int64

	// The rest describes the rows that fit.
	data    []byte
	ends    []int
	lines   []int64
	files   []fileRun
	records batch.Vector
}

// fileRun names the file of the rows from first on.
type fileRun struct {
	first int
	name  string
}

func (p *part) rows(from, to int) []byte {
	if from == 0 {
		return p.data[:p.ends[to-1]]
	}
	return p.data[p.ends[from-1]:p.ends[to-1]]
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
	out     chan<- *part
	spare   batch.Locals[part]

	// loaded are the parts that earlier attempts committed, in row order.
	loaded []rowRange
	number int64 // of the last part
	next   int64 // the ordinal of the next row
	open   *part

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
	c.pace.PartBytes = cmp.Or(c.pace.PartBytes, defaultPartBytes)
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
	*p = part{data: p.data[:0], ends: p.ends[:0], lines: p.lines[:0], records: p.records}
	p.rowRange, c.open = rowRange{c.next, c.next}, p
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
	return len(p.ends) >= c.pace.PartRows || len(p.data) >= c.pace.PartBytes || len(p.Refused) >= partRejects || len(p.records.Data) >= 4*defaultPartBytes
}

// fill adds rows to the open part until it is full, and returns the first that it did not add.
func (c *cutter) fill(f *fitted, row, end int) (int, error) {
	p, keepRecords := c.open, c.tally.tolerant()
	p.files = append(p.files, fileRun{len(p.ends), f.file()})
	for ; row < end && !c.full(); row, c.next = row+1, c.next+1 {
		if f.misfits != nil {
			if _, misfit := f.misfits[row]; misfit {
				if p.Refused = append(p.Refused, store(f.badRow(row, c.next))); !c.tally.hasRoom(len(p.Refused)) {
					return row, c.tally.refuseAll(p.Refused)
				}
				continue
			}
		}
		p.data = c.encode(p.data, f.Cols, row)
		p.ends, p.lines = append(p.ends, len(p.data)), append(p.lines, f.line(row, c.next))
		if start := len(p.records.Data); keepRecords {
			p.records.Data = f.appendRecord(p.records.Data, row)
			p.records.EndValue(start)
		}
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
	rows, size := len(p.ends), len(p.data)
	select {
	case c.out <- p:
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	c.begin()
	return c.throttle.wait(ctx, rows, size)
}

// throttle holds a load to its Pace.
type throttle struct {
	Pace
	start       time.Time
	rows, bytes float64
}

func (t *throttle) wait(ctx context.Context, rows, bytes int) error {
	t.rows, t.bytes = t.rows+float64(rows), t.bytes+float64(bytes)
	var seconds float64
	if t.RowsPerSecond > 0 {
		seconds = t.rows / float64(t.RowsPerSecond)
	}
	if t.BytesPerSecond > 0 {
		seconds = max(seconds, t.bytes/float64(t.BytesPerSecond))
	}
	return sleep(ctx, time.Duration(seconds*float64(time.Second))-time.Since(t.start))
}

func sleep(ctx context.Context, duration time.Duration) error {
	select {
	case <-time.After(duration):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
