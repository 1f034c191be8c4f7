package json

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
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

// readEscape reads the escape that text starts with. Its length is 0 if it is malformed, or half of a surrogate pair.
func readEscape(text []byte) (letter rune, length int) {
	const unitLength = len(`\u0000`)
	letter, ok := readUnit(text)
	switch {
	case ok && utf16.IsSurrogate(letter):
		low, _ := readUnit(text[unitLength:])
		if letter = utf16.DecodeRune(letter, low); letter != utf8.RuneError {
			return letter, 2 * unitLength
		}
	case ok:
		return letter, unitLength
	case len(text) > 1:
		if short := strings.IndexByte(escapeLetters, text[1]); short >= 0 {
			return rune(escaped[short]), 2
		}
	}
	return 0, 0
}

func readUnit(text []byte) (unit rune, ok bool) {
	if len(text) < 6 || text[0] != '\\' || text[1] != 'u' {
		return 0, false
	}
	for _, c := range text[2:6] {
		if c-'0' > 9 && c|0x20-'a' > 5 {
			return 0, false
		}
		unit = unit<<4 | rune(c&15+c>>6*9)
	}
	return unit, true
}

// appendUnescaped appends the inside of a string that a scanner has checked.
func appendUnescaped(dst, text []byte) []byte {
	for len(text) > 0 {
		if text[0] != '\\' {
			plain, _, _ := bytes.Cut(text, []byte{'\\'})
			dst, text = append(dst, plain...), text[len(plain):]
			continue
		}
		letter, length := readEscape(text)
		dst, text = utf8.AppendRune(dst, letter), text[length:]
	}
	return dst
}
