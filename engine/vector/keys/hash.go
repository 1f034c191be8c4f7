package keys

import (
	"encoding/binary"
	"hash/maphash"
	"math"
	"math/bits"

	"ccvfs/batch"
)

// Every value is first made into a word. Numbers and text of up to 7 bytes fit
// one, so equal words mean equal values; anything longer is hashed into it.

const (
	shortText = 7
	longMark  = 0xff << 56 // where short text has its length
	nullMark  = 0x6a09e667f3bcc909
	golden    = 0x9e3779b97f4a7c15
)

var textSeed = maphash.MakeSeed()

// mix multiplies twice: after once, keys that step evenly pile up in a few slots.
func mix(word uint64) uint64 {
	word *= golden
	return (word ^ word>>32) * golden
}

// Hashes returns a hash of each row, valid until the scratch is used again.
func (s *Scratch) Hashes(cols []*batch.Vector, rows int) []uint64 {
	s.hash(cols, rows)
	return s.hashes
}

// hash fills words and hashes.
func (s *Scratch) hash(cols []*batch.Vector, rows int) {
	for len(s.words) < len(cols) {
		s.words = append(s.words, words{})
	}
	s.hashes = batch.Resize(s.hashes, rows)
	hashes := s.hashes
	if len(cols) == 0 {
		clear(hashes)
	}
	for c, v := range cols {
		w := &s.words[c]
		w.load(v)
		values := w.values[:len(hashes)]
		if c == 0 {
			for i, word := range values {
				hashes[i] = mix(uint64(word))
			}
		} else {
			for i, word := range values {
				hashes[i] = mix(hashes[i] + uint64(word))
			}
		}
		for row := range v.Nulls.All() {
			hashes[row] ^= nullMark
		}
	}
}

// words is one column of a batch, as words.
type words struct {
	values []int64
	hashed bool // some text did not fit its word
	buffer []int64
}

func (w *words) load(v *batch.Vector) {
	w.values, w.hashed = v.Ints, false
	if len(v.Ints) > 0 {
		return
	}
	w.buffer = batch.Resize(w.buffer, v.Len())
	w.values = w.buffer
	for i, f := range v.Floats {
		w.values[i] = int64(math.Float64bits(f + 0)) // -0 + 0 is 0
	}
	for i, n := range v.Big {
		w.values[i] = n.Int64()
	}
	if len(v.Spans) > 0 {
		w.hashed = textWords(w.values, v.Spans, v.Data)
	}
}

func textWords(out []int64, spans []batch.Span, data []byte) (hashed bool) {
	out = out[:len(spans)]
	for i, span := range spans {
		start, length := int(span.Start), uint64(span.End-span.Start)
		if length <= shortText && start+8 <= len(data) {
			out[i] = int64(binary.LittleEndian.Uint64(data[start:start+8])&(1<<(8*length&63)-1) | length<<56)
			continue
		}
		out[i] = int64(textWord(data[start:span.End]))
		hashed = hashed || length > shortText
	}
	return hashed
}

func textWord(text []byte) uint64 {
	switch length := len(text); {
	case length <= shortText:
		word := [8]byte{7: byte(length)}
		copy(word[:], text)
		return binary.LittleEndian.Uint64(word[:])
	case length <= 16:
		head, tail := binary.LittleEndian.Uint64(text), binary.LittleEndian.Uint64(text[length-8:])
		high, low := bits.Mul64(head^nullMark, tail^golden)
		return (high ^ low + uint64(length)) | longMark
	}
	return maphash.Bytes(textSeed, text) | longMark
}
