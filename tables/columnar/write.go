package columnar

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"golang.org/x/sync/errgroup"

	"ccvfs/batch"
	"ccvfs/tables"
)

// A group ends at whichever it reaches first.
const (
	groupRows  = 128 << 10
	groupBytes = 64 << 20
)

// Chunk is one column of a group that is being written.
type Chunk struct {
	Name string
	Rows int
	// Nulls has a word for every 64 rows.
	Nulls batch.Nulls
	// Values has only those that are not NULL. Their Spans follow one another in Data, without gaps.
	Values batch.Vector
}

// Encoder encodes one group at a time, and keeps its buffers for the next.
type Encoder interface {
	// Encode runs in parallel with other encoders, and may change the chunks.
	Encode(chunks []Chunk) error
	// Commit writes what was last encoded. Calls come in row order and do not overlap.
	Commit() error
}

type group struct {
	chunks  []Chunk
	rows    int
	bytes   int64
	encoder Encoder
}

// Sink is a file that is being written.
type Sink struct {
	// Columns are named as they will be read back, since other readers refuse a name that repeats.
	Columns []batch.Column
	Codec   Codec
	Size    int64
	to      io.Writer
}

// Begin starts a file with its magic, or else closes out.Rows. A format has either Gzip or Deflate.
func Begin(out tables.Output, magic string, deflating Codec) (s *Sink, err error) {
	s = &Sink{Columns: slices.Clone(out.Columns), to: out.To}
	var names tables.Names
	for _, column := range s.Columns {
		names.Reserve(column.Name)
	}
	for i := range s.Columns {
		s.Columns[i].Name = names.Add(s.Columns[i].Name)
	}
	if s.Codec, err = codecFor(out.Settings.Compress, deflating); err == nil {
		err = s.Append([]byte(magic))
	}
	if err != nil {
		return nil, errors.Join(err, out.Rows.Close())
	}
	return s, nil
}

// Append writes to the file.
func (s *Sink) Append(data []byte) error {
	s.Size += int64(len(data))
	_, err := s.to.Write(data)
	return err
}

// WriteGroups cuts the rows into groups and passes each to an encoder. It closes them.
func (s *Sink) WriteGroups(ctx context.Context, rows batch.Stream, newEncoder func() Encoder) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	var (
		encoding errgroup.Group
		groups   batch.Locals[group]
		turns    batch.Turns
		filling  *group
		flushed  int
	)
	encoding.SetLimit(batch.Workers(ctx))
	flush := func() {
		g, seq := filling, flushed
		filling, flushed = nil, flushed+1
		encoding.Go(func() error {
			err := batch.Guard(func() error { return g.write(ctx, &turns, seq) })
			if err != nil {
				cancel(err)
			}
			groups.Give(g)
			return err
		})
	}
	err := batch.InOrder(ctx, rows, func(b *batch.Batch) error {
		for row := 0; row < b.Rows && ctx.Err() == nil; {
			if filling == nil {
				filling = groups.Take()
				filling.reset(s.Columns, newEncoder)
			}
			if row = filling.add(b, row); filling.rows == groupRows || filling.bytes >= groupBytes {
				flush()
			}
		}
		return context.Cause(ctx)
	})
	if err != nil {
		cancel(err)
	} else if filling != nil {
		flush()
	}
	_ = encoding.Wait() // the first failure is the context's cause
	return context.Cause(ctx)
}

func (g *group) reset(columns []batch.Column, newEncoder func() Encoder) {
	if g.encoder == nil {
		g.chunks, g.encoder = make([]Chunk, len(columns)), newEncoder()
	}
	g.rows, g.bytes = 0, 0
	for i, column := range columns {
		g.chunks[i].Name = column.Name
		g.chunks[i].Values.Reset(column.Type)
	}
}

// add copies some rows, from start on, and returns the first that it left.
func (g *group) add(b *batch.Batch, start int) int {
	end := min(b.Rows, start+groupRows-g.rows)
	size := weigh(b, start, end)
	for size > groupBytes/4 && end-start > 1 {
		end = (start + end) / 2
		size = weigh(b, start, end)
	}
	for i := range g.chunks {
		appendRows(&g.chunks[i].Values, b.Cols[i], start, end)
	}
	g.rows, g.bytes = g.rows+end-start, g.bytes+size
	return end
}

func weigh(b *batch.Batch, start, end int) int64 {
	size := int64(8 * (end - start) * len(b.Cols))
	for _, col := range b.Cols {
		if col.Type.Kind.HasSpans() {
			size += spanBytes(col.Spans[start:end])
		}
	}
	return size
}

func (g *group) write(ctx context.Context, turns *batch.Turns, seq int) error {
	for i := range g.chunks {
		if err := g.chunks[i].close(g.rows); err != nil {
			return err
		}
	}
	if err := g.encoder.Encode(g.chunks); err != nil {
		return err
	}
	if err := turns.Wait(ctx, seq); err != nil {
		return err
	}
	if err := g.encoder.Commit(); err != nil {
		return err
	}
	turns.Done(seq)
	return nil
}

// close takes the NULLs out of the values, and refuses those that would not read back.
func (c *Chunk) close(rows int) error {
	v := &c.Values
	c.Rows, c.Nulls = rows, batch.Resize(c.Nulls, (rows+63)/64)
	clear(c.Nulls[copy(c.Nulls, v.Nulls):])
	if len(v.Nulls) > 0 {
		v.Ints, v.Floats = compact(v.Ints, c.Nulls), compact(v.Floats, c.Nulls)
		v.Big, v.Spans, v.Nulls = compact(v.Big, c.Nulls), compact(v.Spans, c.Nulls), v.Nulls[:0]
	}
	if kind := v.Type.Kind; kind.HasSpans() || kind == batch.Time {
		return nil
	}
	cells, leaf := Cells{Vector: *v}, Leaf{Type: v.Type, shown: v.Type}
	err := leaf.Finish(&cells)
	for _, reason := range cells.Faults {
		return fmt.Errorf("column %s, of type %s: %s", c.Name, v.Type, reason)
	}
	return err
}

func compact[T any](values []T, nulls batch.Nulls) []T {
	kept := 0
	for row, value := range values {
		values[kept] = value
		kept += int(^nulls[row/64] >> (uint(row) % 64) & 1)
	}
	return values[:kept]
}

// Spell turns the values into text, for a format that lacks their type.
func (c *Chunk) Spell() {
	cells := Cells{Vector: c.Values, own: c.Values.Data}
	cells.spell()
	c.Values = cells.Vector
}
