package orc

import (
	"slices"

	"ccvfs/tables/columnar"
)

const blockHeader = 3

// blocks decompresses the blocks of one file.
type blocks struct {
	*file
	source       *columnar.Source
	decompressor columnar.Decompressor
	buffer       []byte
}

func parseBlockHeader(header []byte) (size int, compressed bool) {
	n := int(header[0]) | int(header[1])<<8 | int(header[2])<<16
	return n >> 1, n&1 == 0
}

// expand returns the content of a block, which is valid until the next call.
func (b *blocks) expand(block []byte, compressed bool) ([]byte, error) {
	if !compressed {
		return block, nil
	}
	b.buffer = columnar.Buffer(b.buffer, b.blockSize)
	return b.decompressor.Decompress(b.codec, b.buffer, block)
}

// message decompresses metadata.
func (b *blocks) message(stored []byte) (m message, err error) {
	if b.codec == columnar.None {
		return stored, message(stored).check()
	}
	for limit := b.source.Limit(0) / 2; len(stored) > 0; {
		if len(stored) < blockHeader {
			return nil, columnar.Short()
		}
		size, compressed := parseBlockHeader(stored)
		if stored = stored[blockHeader:]; size > len(stored) {
			return nil, columnar.Short()
		}
		block, err := b.expand(stored[:size], compressed)
		if err != nil {
			return nil, err
		}
		if m, stored = append(m, block...), stored[size:]; len(m) > limit {
			return nil, columnar.TooLarge("the metadata")
		}
	}
	return m, m.check()
}

func (b *blocks) readMessage(r columnar.Range) (message, error) {
	stored, err := b.source.Read(r)
	if err != nil {
		return nil, err
	}
	return b.message(stored)
}

// longestRun is more than the bytes of any run of numbers.
const longestRun = 4608

// stream reads the decompressed bytes of a stream.
type stream struct {
	blocks *blocks
	window columnar.Window
	data   []byte // unread; it has capacity for longestRun more, so a run is decoded first and measured after
	buffer []byte
}

// open starts at the next of the positions.
func (s *stream) open(b *blocks, r columnar.Range, at *positions) error {
	offset := at.next()
	if offset > r.End-r.Start {
		return columnar.Short()
	}
	if s.buffer == nil {
		s.buffer = make([]byte, 0, longestRun)
	}
	s.blocks, s.data = b, s.buffer[:0]
	s.window.Open(b.source, columnar.Range{Start: r.Start + offset, End: r.End})
	if b.codec == columnar.None {
		return nil
	}
	_, err := s.take(int(min(at.next(), int64(b.blockSize))))
	return err
}

// fill makes data at least n bytes long, unless the stream ends.
func (s *stream) fill(n int) error {
	if len(s.data) >= n || s.window.Left() == 0 {
		return nil
	}
	s.buffer = append(s.buffer[:0], s.data...)
	for len(s.buffer) < n && s.window.Left() > 0 {
		block, err := s.nextBlock()
		if err != nil {
			return err
		}
		s.buffer = append(slices.Grow(s.buffer, len(block)+longestRun), block...)
	}
	s.data = s.buffer
	return nil
}

func (s *stream) nextBlock() ([]byte, error) {
	if s.blocks.codec == columnar.None {
		return s.window.Take(int(min(s.window.Left(), 64<<10)))
	}
	header, err := s.window.Take(blockHeader)
	if err != nil {
		return nil, err
	}
	size, compressed := parseBlockHeader(header)
	block, err := s.window.Take(size)
	if err != nil {
		return nil, err
	}
	return s.blocks.expand(block, compressed)
}

// take returns the next n bytes, which are valid until the stream is next read.
func (s *stream) take(n int) ([]byte, error) {
	if err := s.fill(n); err != nil {
		return nil, err
	}
	if n > len(s.data) {
		return nil, columnar.Short()
	}
	taken := s.data[:n]
	s.data = s.data[n:]
	return taken, nil
}

// positions is an entry of a row index: where each stream of a column stands at one row. Nil stands for the first row.
type positions struct {
	numbers []int64
	missing bool
}

func (p *positions) next() int64 {
	if p == nil {
		return 0
	}
	if len(p.numbers) == 0 || p.numbers[0] < 0 {
		p.missing = true
		return 0
	}
	n := p.numbers[0]
	p.numbers = p.numbers[1:]
	return n
}
