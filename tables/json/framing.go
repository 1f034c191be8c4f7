package json

import (
	"bytes"
	"context"
	"encoding/binary"
	"math/bits"
	"path"
	"strings"

	"ccvfs/batch"
	"ccvfs/tables"
	"ccvfs/tables/blocks"
)

// framing is what parts a file's records.
type framing uint8

const (
	lines    framing = iota // only here can reading go on after a malformed record
	array                   // the elements of an array, or of several in a row
	sequence                // one object, or several in a row, laid out in any way
)

func detectFraming(in tables.Input) (framing, error) {
	text, err := blocks.Open(in)
	if err != nil {
		return 0, err
	}
	defer text.Close()
	head := make([]byte, 64<<10)
	n, whole, err := text.Fill(head)
	if err != nil {
		return 0, err
	}
	s := scanner{text: bytes.TrimLeft(head[:n], " \t\r\n"), multiline: true, maxDepth: len(head)}
	line, _, _ := bytes.Cut(s.text, newline)
	end := s.value(0)
	switch s.peek(0) {
	case '[':
		first := s.peek(s.space(1))
		if strings.EqualFold(path.Ext(in.Name), ".json") || first == '{' || first == ']' || end == failed || end > len(line) {
			return array, nil
		}
	case '{':
		wraps := end > len(line) || end == failed && s.problemAt == len(s.text) && !whole && len(line) < len(s.text)
		joined := end != failed && s.space(end) < len(line) && s.peek(s.space(end)) == '{'
		if wraps || joined || len(bytes.TrimSpace(line)) == 1 {
			return sequence, nil
		}
	}
	return lines, nil
}

var newline = []byte{'\n'}

// split streams what step makes of each block of whole records.
func split[State any](in tables.Input, f framing, step func(context.Context, *State, blocks.Block, batch.Emit) error) (batch.Stream, error) {
	if f == lines {
		return blocks.Lines(in, blocks.Position{}, step)
	}
	return blocks.Scan(in, blocks.Position{}, func() blocks.Parser { return &bracketSplitter[State]{framing: f, step: step} })
}

// bracketSplitter finds records by counting brackets.
type bracketSplitter[State any] struct {
	framing framing
	state   State
	step    func(context.Context, *State, blocks.Block, batch.Emit) error
}

func (b *bracketSplitter[State]) Parse(data []byte, final bool) (size, lines int) {
	if !final {
		data = data[:wholeRecords(data, b.framing)]
	}
	return len(data), bytes.Count(data, newline)
}

func (b *bracketSplitter[State]) Emit(ctx context.Context, block blocks.Block, emit batch.Emit) error {
	if err := block.Check(); err != nil {
		return err
	}
	return b.step(ctx, &b.state, block, emit)
}

// wholeRecords is the length of the records at the start of text. An array is
// cut before a comma, so only its first block starts with a bracket.
func wholeRecords(text []byte, f framing) (size int) {
	depth := 0
	if f == array && bytes.HasPrefix(bytes.TrimLeft(text, " \t\r\n"), []byte("[")) {
		depth = -1
	}
	var inString uint64 // lowBits or 0
	for at := 0; at < len(text); {
		// A word at a time, while no record can end and nothing is escaped.
		for ; at+8 <= len(text); at += 8 {
			word := binary.LittleEndian.Uint64(text[at:])
			quoted := equal(word, '"')*lowBits&lowBits ^ inString // the product sums up the quotes so far
			folded := word | lowBits*('{'-'[')
			closes := bits.OnesCount64(equal(folded, '}') &^ quoted)
			if closes >= depth || equal(word, '\\') != 0 {
				break
			}
			depth += bits.OnesCount64(equal(folded, '{')&^quoted) - closes
			inString = quoted >> 56 * lowBits
		}
		for stop := min(at+8, len(text)); at < stop; at++ {
			switch c := text[at]; {
			case c == '"':
				inString ^= lowBits
			case c == '\\':
				at++
			case inString != 0:
			case c == '{', c == '[':
				depth++
			case c == '}', c == ']':
				if depth--; depth == 0 && f == sequence {
					size = at + 1
				}
			case c == ',' && depth == 0 && f == array:
				size = at
			}
		}
	}
	return size
}

// equal sets the low bit of each byte of word that is c.
func equal(word uint64, c byte) uint64 {
	const sevenBits = lowBits * 0x7f
	word ^= lowBits * uint64(c)
	return ^(word&sevenBits + sevenBits | word) & highBits >> 7
}
