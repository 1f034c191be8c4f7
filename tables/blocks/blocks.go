// Package blocks cuts a text file into blocks of whole records, to be parsed in
// parallel. Of this module it imports batch, settings, tables and tables/codec.
//
// Each part reads a range of bytes and a little of what comes before it, from
// which it guesses where its first record starts. Before it emits anything it
// learns from the part before where that one stopped, and on which line; if the
// guess was wrong, it parses again.
package blocks

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"sync/atomic"

	"github.com/dustin/go-humanize"

	"ccvfs/batch"
	"ccvfs/settings"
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
	// start, so it must keep what it finds to itself until Emit. It may stop
	// early once it has found a Stretch of bytes. Nobody else looks at data meanwhile.
	Parse(data []byte, final bool) (size, lines int)
	// Emit delivers the records that the latest Parse found.
	Emit(ctx context.Context, block Block, emit batch.Emit) error
}

// Stretch is more than a block of ordinary records holds. Only what has piled up behind a huge one is longer.
func Stretch(s settings.Settings) int { return max(2*s.BlockSize, 2<<20) }

// Scan streams the records of a file from a position on. Of a file that is
// being appended to, it leaves out a last record that has no end yet.
func Scan(in tables.Input, from Position, newParser func() Parser) (batch.Stream, error) {
	text, err := Open(in)
	if err != nil {
		return nil, err
	}
	s := &stream{in: in, text: text, newParser: newParser, seam: make(chan seam, 1)}
	s.lookback.Store(int64(in.Settings.BlockSize / 64))
	if s.ranged = text.stored && in.Size() > firstRead; s.ranged {
		s.start, s.end = int64(text.markSize)+from.Offset, cmp.Or(in.Slice.To.Seen, in.Size())
		if first := in.Slice.From; first.Offset > 0 {
			s.start, from.Lines = first.Offset, first.Lines
		}
		s.offset = s.start
	} else if in.Slice != (tables.Slice{}) {
		return nil, errors.Join(errBadSlice, text.Close())
	} else if _, err := text.Discard(int(from.Offset)); err != nil {
		return nil, errors.Join(err, text.Close())
	}
	s.seam <- seam{line: from.Lines + 1}
	return s, nil
}

var errBadSlice = errors.New("the file does not divide where it did when the job began")

type stream struct {
	in        tables.Input
	text      *Text
	newParser func() Parser
	workers   batch.Locals[worker]

	ranged             bool // parts read the file for themselves
	start, offset, end int64
	lookback           atomic.Int64 // how far before its range a part starts to read

	seam  chan seam // from the part that was claimed last
	ended bool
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
		size = min(size, s.end-s.offset)
		p.before = int(min(s.lookback.Load(), s.offset-s.start))
		p.at = s.offset - int64(p.before)
		p.read = withRoom(p.read, p.before+int(size))
		s.offset += size
		s.ended = s.offset == s.end
	} else {
		p.read = withRoom(p.read, s.text.Enough(int(size)))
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

// TooLong reports a record past maxRecordSize.
func TooLong(line, limit int64) error {
	return fmt.Errorf("line %d: the record is longer than %s; look for a quote that is never closed, or raise maxRecordSize", line, humanize.IBytes(uint64(limit)))
}
