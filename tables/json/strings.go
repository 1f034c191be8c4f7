package json

import (
	"encoding/binary"
	"math/bits"
)

// The characters with a short escape, and the letters that stand for them.
const (
	escaped       = "\"\\\n\r\t\b\f/"
	escapeLetters = `"\nrtbf/`
)

const (
	lowBits  = 0x0101010101010101
	highBits = 0x8080808080808080
)

// specials sets the top bit of the first byte of word that is a quote, a
// backslash or a control character. Bits above that one mean nothing.
func specials(word uint64) uint64 {
	// Flipping bit 1 moves the quote next to the control characters.
	return ((word ^ lowBits*2 - lowBits*0x21) | (word ^ lowBits*'\\' - lowBits)) &^ word & highBits
}

// plainEnd is the first place from at with a quote, a backslash or a control character, or else the end of text.
func plainEnd(text []byte, at int) int {
	for ; at+8 <= len(text); at += 8 {
		if found := specials(binary.LittleEndian.Uint64(text[at:])); found != 0 {
			return at + bits.TrailingZeros64(found)/8
		}
	}
	for at < len(text) && text[at] >= ' ' && text[at] != '"' && text[at] != '\\' {
		at++
	}
	return at
}
