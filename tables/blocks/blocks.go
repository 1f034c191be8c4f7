// Package blocks cuts a text file into blocks of whole records, to be parsed in
// parallel. Of this module it imports batch, tables and tables/codec.
//
// Each part reads a range of bytes and a little of what comes before it, from
// which it guesses where its first record starts. Before it emits anything it
// learns from the part before where that one stopped, and on which line; if the
// guess was wrong, it parses again.
package blocks

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"sync/atomic"

	"github.com/dustin/go-humanize"

	"ccvfs/batch"
	"ccvfs/tables"
)

// Position is a place in a Text where a record starts. The zero Position is its start.
type Position struct {
	Offset int64
	Lines  int64 // before it
}

// Block is a run of whole records.
type Block struct {
	// Data is lent until the call returns. Its spare capacity is free for use.
	Data []byte
	// Line is the line on which Data starts, from 1.
	Line int64
	// Last says that the file ends here.
	Last bool
}

// Parser is a format's share of a scan. Each running part has one to itself.
type Parser interface {
	// Parse finds the whole records at the start of data, and returns their bytes
	// and lines. If data is final, nothing follows it. It may be given a wrong
	// start, so it must keep what it finds to itself until Emit.
	Parse(data []byte, final bool) (size, lines int)
	// Emit delivers the records that the latest Parse found.
	Emit(ctx context.Context, block Block, emit batch.Emit) error
}

// Scan streams the records of a file from a position on. Of a file that is
// being appended to, it leaves out a last record that has no end yet.
func Scan(in tables.Input, from Position, newParser func() Parser) (batch.Stream, error) {
	text, err := Open(in)
	if err != nil {
		return nil, err
	}
	s := &stream{in: in, text: text, newParser: newParser, seam: make(chan seam, 1)}
	s.seam <- seam{line: from.Lines + 1}
	s.lookback.Store(int64(in.Settings.BlockSize / 64))
	if s.ranged = text.stored && in.Size() > firstRead; s.ranged {
		s.start = int64(text.markSize) + from.Offset
		s.offset = s.start
	} else if _, err := text.Discard(int(from.Offset)); err != nil {
		return nil, errors.Join(err, text.Close())
	}
	return s, nil
}

type stream struct {
	in        tables.Input
	text      *Text
	newParser func() Parser
	workers   batch.Locals[worker]

	ranged        bool // parts read the file for themselves
	start, offset int64
	lookback      atomic.Int64 // how far before its range a part starts to read

	seam  chan seam // from the part that was claimed last
	ended bool
}

// seam is what a part hands to the next.
type seam struct {
	rest []byte // the start of a record that is not whole yet
	line int64  // on which rest starts
	// retryAt is the size from which rest is worth parsing again. It grows by a
	// factor, which keeps the time for a huge record linear.
	retryAt int
}

type worker struct {
	parser Parser
	read   []byte
	joined []byte
}

func (s *stream) Close() error { return s.text.Close() }

func (s *stream) Next(context.Context) (batch.Part, error) {
	if s.ended {
		return nil, io.EOF
	}
	p := &part{stream: s, worker: s.workers.Take(), from: s.seam, to: make(chan seam, 1)}
	s.seam = p.to
	if p.parser == nil {
		p.parser = s.newParser()
	}
	size := int64(s.in.Settings.BlockSize)
	if s.ranged {
		size = min(size, s.in.Size()-s.offset)
		p.before = int(min(s.lookback.Load(), s.offset-s.start))
		p.at = s.offset - int64(p.before)
		p.read = withRoom(p.read, p.before+int(size))
		s.offset += size
		s.ended = s.offset == s.in.Size()
	} else {
		if s.text.stored { // and so small
			size = min(size, s.in.Size()+1)
		}
		p.read = withRoom(p.read, int(size))
		n, ended, err := s.text.Fill(p.read)
		if err != nil {
			return nil, err
		}
		p.read, s.ended = p.read[:n], ended
	}
	p.last = s.ended
	return p.run, nil
}

// withRoom resizes a buffer, with as much again to spare for the parser.
func withRoom(buffer []byte, size int) []byte { return batch.Resize(buffer, 2*size)[:size] }

type part struct {
	*stream
	*worker
	at       int64 // where worker.read starts in the file
	before   int   // how much of worker.read belongs to earlier parts
	last     bool
	from, to chan seam
}

func (p *part) run(ctx context.Context, emit batch.Emit) error {
	defer p.workers.Give(p.worker)
	final, err := p.load()
	if err != nil {
		return err
	}
	var data []byte
	var size, lines int
	if p.before > 0 {
		data = p.read[p.guess():]
		size, lines = p.parser.Parse(data, final)
	}
	var at seam
	select {
	case at = <-p.from:
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	if own := p.read[p.before:]; data == nil || len(data) != len(at.rest)+len(own) {
		if at.rest = append(at.rest, own...); len(at.rest) < at.retryAt && !p.last {
			p.to <- at
			return nil
		}
		data, at.rest, p.joined = at.rest, p.joined, at.rest
		size, lines = p.parser.Parse(data, final)
	}

	rest, limit := data[size:], p.in.Settings.MaxRecordSize
	tooLong := int64(len(rest)) > limit+lineEndRoom
	if !tooLong {
		p.adaptLookback(len(rest))
		p.to <- seam{append(at.rest[:0], rest...), at.line + int64(lines), min(len(rest)*3/2, int(limit)+lineEndRoom+1)}
	}
	err = p.parser.Emit(ctx, Block{Data: data[:size], Line: at.line, Last: p.last}, emit)
	if err == nil && tooLong {
		return TooLong(at.line+int64(lines), limit)
	}
	return err
}

// lineEndRoom allows for a line end, or part of one, after a record of the greatest size.
const lineEndRoom = 16

// load reads the part's range, and reports whether the last record ends with it.
func (p *part) load() (final bool, err error) {
	if p.ranged {
		if n, err := p.in.File.ReadAt(p.read, p.at); n < len(p.read) {
			return false, err
		}
	}
	if !p.last {
		return false, nil
	}
	grown, err := p.in.File.Check()
	return !grown, err
}

// guess finds where the part before will stop, by parsing the last of its bytes.
// A parser that starts inside a record nearly always falls into step by its end.
func (p *part) guess() int {
	before := p.read[:p.before]
	start := bytes.IndexByte(before, '\n') + 1
	size, _ := p.parser.Parse(before[start:], false)
	return start + size
}

// adaptLookback keeps the lookback at a few of the longer recent records.
func (s *stream) adaptLookback(rest int) {
	wanted := max(int64(3*rest+128), s.lookback.Load()*31/32)
	s.lookback.Store(min(wanted, int64(s.in.Settings.BlockSize/2)))
}

// TooLong reports a record past maxRecordSize.
func TooLong(line, limit int64) error {
	return fmt.Errorf("line %d: the record is longer than %s; look for a quote that is never closed, or raise maxRecordSize", line, humanize.IBytes(uint64(limit)))
}
