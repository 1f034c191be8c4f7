package json

import (
	"bytes"
	"context"
	"path"
	"slices"
	"strings"

	"ccvfs/backends"
	"ccvfs/batch"
	"ccvfs/tables"
	"ccvfs/tables/blocks"
	"ccvfs/tables/codec"
)

// framing is what parts a file's records.
type framing uint8

const (
	lines    framing = iota // only here can reading go on after a malformed record
	array                   // the elements of an array, or of several in a row
	sequence                // one object, or several in a row, laid out in any way
)

// startSize is how much of a file its framing is judged by.
const startSize = 64 << 10

func readStart(in tables.Input) (start []byte, whole bool, err error) {
	text, err := blocks.Open(in)
	if err != nil {
		return nil, false, err
	}
	defer text.Close()
	start = make([]byte, text.Enough(startSize))
	n, whole, err := text.Fill(start)
	return start[:n], whole, err
}

// oneBlock gives a file that is in memory as it is, if that is small and plain UTF-8.
func oneBlock(in tables.Input) (blocks.Block, bool) {
	held, ok := in.File.(*backends.Held)
	if !ok || held.Grown || in.Slice != (tables.Slice{}) || in.Codec != codec.None || in.Settings.Encoding != nil ||
		in.Size() > min(startSize, int64(in.Settings.BlockSize/2), in.Settings.MaxRecordSize) {
		return blocks.Block{}, false
	}
	block := blocks.Block{Data: slices.Clip(held.Data), Line: 1, Last: true}
	return block, !bytes.HasPrefix(block.Data, []byte("\ufeff")) && blocks.Invalid(block.Data) < 0
}

func detectFraming(name string, start []byte, whole bool) framing {
	s := scanner{text: bytes.TrimLeft(start, " \t\r\n"), multiline: true, maxDepth: startSize}
	line, _, _ := bytes.Cut(s.text, newline)
	end := s.value(0)
	switch s.peek(0) {
	case '[':
		first := s.peek(s.space(1))
		if strings.EqualFold(path.Ext(name), ".json") || first == '{' || first == ']' || end == failed || end > len(line) {
			return array
		}
	case '{':
		wraps := end > len(line) || end == failed && s.problemAt == len(s.text) && !whole && len(line) < len(s.text)
		joined := end != failed && s.space(end) < len(line) && s.peek(s.space(end)) == '{'
		if wraps || joined || len(bytes.TrimSpace(line)) == 1 {
			return sequence
		}
	}
	return lines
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
func wholeRecords(text []byte, f framing) int {
	var start nesting
	if f == array && bytes.HasPrefix(bytes.TrimLeft(text, " \t\r\n"), []byte("[")) {
		start.depth = -1
	}
	// Only the last record's end matters, and that is seldom far from the end of the text.
	for tail := 1 << 10; ; tail *= 32 {
		n := start
		n.skim(text[:max(len(text)-tail, 0)])
		if size := n.walk(text, f); size > 0 || tail >= len(text) {
			return size
		}
	}
}

// nesting is a place in a text, and what encloses it.
type nesting struct {
	at, depth int
	inString  uint64 // lowBits or 0
}

// skim moves to about the end of text, a word at a time.
func (n *nesting) skim(text []byte) {
	for n.at+8 <= len(text) {
		at, depth, inString := n.at, n.depth, n.inString
		for ; at+8 <= len(text); at += 8 {
			word := wordAt(text, at)
			if equal(word, '\\') != 0 {
				break
			}
			// Multiplying by lowBits adds each byte to all those after it.
			quoted := equal(word, '"')*lowBits&lowBits ^ inString
			folded := word | lowBits*('{'-'[')
			depth += int(equal(folded, '{')&^quoted*lowBits>>56) - int(equal(folded, '}')&^quoted*lowBits>>56)
			inString = quoted >> 56 * lowBits
		}
		*n = nesting{at, depth, inString}
		n.walk(text[:min(at+8, len(text))], lines)
	}
}

// walk moves to the end of text, and returns the end of the last record that it passed, or 0.
func (n *nesting) walk(text []byte, f framing) (size int) {
	for ; n.at < len(text); n.at++ {
		switch c := text[n.at]; {
		case c == '"':
			n.inString ^= lowBits
		case c == '\\':
			n.at++
		case n.inString != 0:
			n.at = plainEnd(text, n.at+1) - 1
		case c == '{', c == '[':
			n.depth++
		case c == '}', c == ']':
			if n.depth--; n.depth == 0 && f == sequence {
				size = n.at + 1
			}
		case c == ',' && n.depth == 0 && f == array:
			size = n.at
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
