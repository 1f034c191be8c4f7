package blocks

import (
	"bytes"
	"context"
	"slices"

	"ccvfs/batch"
	"ccvfs/tables"
)

// seam is what a part hands to the next.
type seam struct {
	rest []byte // the start of a record that is not whole yet
	line int64  // on which rest starts
	// retryAt is the size from which rest is worth parsing again. It grows by a
	// factor, which keeps the time for a huge record linear.
	retryAt int
}

type part struct {
	*stream
	*worker
	at       int64 // where worker.read starts in the file
	before   int   // how much of worker.read belongs to earlier parts
	last     bool
	from, to chan seam
}

// lineEndRoom allows for a line end, or part of one, after a record of the greatest size.
const lineEndRoom = 16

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
	limit := p.in.Settings.MaxRecordSize + lineEndRoom
	select {
	case at = <-p.from:
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	if own := p.read[p.before:]; data == nil || len(data) != len(at.rest)+len(own) {
		at.rest = p.join(at.rest, own)
		if len(at.rest) < at.retryAt && !p.last {
			p.to <- at
			return nil
		}
		data, at.rest, p.joined = at.rest, p.joined, at.rest
		if size, lines = p.parser.Parse(data, final); size == 0 && !p.last && int64(len(data)) <= limit {
			p.joined = at.rest
			p.adaptLookback(len(data))
			p.to <- p.seamAt(data, at.line)
			return nil
		}
	}
	for size >= Stretch(p.in.Settings) && size < len(data) {
		if err := p.parser.Emit(ctx, Block{Data: slices.Clip(data[:size]), Line: at.line}, emit); err != nil {
			return err
		}
		data, at.line = data[size:], at.line+int64(lines)
		size, lines = p.parser.Parse(data, final)
	}

	rest, restLine := data[size:], at.line+int64(lines)
	tooLong := int64(len(rest)) > limit
	if err := p.passSeam(len(rest), restLine); err != nil {
		return err
	}
	if !tooLong {
		p.adaptLookback(len(rest))
		p.to <- p.seamAt(append(at.rest[:0], rest...), restLine)
	}
	err = p.parser.Emit(ctx, Block{Data: data[:size], Line: at.line, Last: p.endsFile()}, emit)
	if err == nil && tooLong {
		return TooLong(restLine, p.in.Settings.MaxRecordSize)
	}
	return err
}

func (p *part) seamAt(rest []byte, line int64) seam {
	return seam{rest: rest, line: line, retryAt: min(2*len(rest), int(p.in.Settings.MaxRecordSize)+lineEndRoom+1)}
}

// join appends in few, large steps: memory costs nothing until it is touched, but each copy of a huge record stays until it is collected.
func (p *part) join(rest, more []byte) []byte {
	if size := len(rest) + len(more); size > cap(rest) {
		room := min(7*len(rest), 2*int(p.in.Settings.MaxRecordSize)-len(rest))
		rest = append(make([]byte, 0, size+max(room, len(more))), rest...)
	}
	return append(rest, more...)
}

func (p *part) endsFile() bool { return p.last && p.in.Slice.To == tables.Seam{} }

// passSeam offers the place where the part's whole records end. A slice must end where that was found before.
func (p *part) passSeam(rest int, line int64) error {
	seen := p.at + int64(len(p.read))
	switch seam := (tables.Seam{Offset: seen - int64(rest), Lines: line - 1, Seen: seen}); {
	case !p.ranged || p.endsFile():
	case p.last && seam != p.in.Slice.To:
		return errBadSlice
	case p.in.OfferSeam != nil:
		p.in.OfferSeam(seam)
	}
	return nil
}

// load reads the part's range, and reports whether the last record ends with it.
func (p *part) load() (final bool, err error) {
	if p.ranged {
		if n, err := p.in.File.ReadAt(p.read, p.at); n < len(p.read) {
			return false, err
		}
	}
	if !p.endsFile() {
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
