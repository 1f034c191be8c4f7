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

const unitLength = len(`\u0000`)

const (
	lowBits  = 0x0101010101010101
	highBits = 0x8080808080808080
)

func wordAt(text []byte, at int) uint64 { return binary.LittleEndian.Uint64(text[at : at+8]) }

// specials sets the top bit of the first byte of word that is a quote, a
// backslash or a control character. Bits above that one mean nothing.
func specials(word uint64) uint64 {
	// Flipping bit 1 moves the quote next to the control characters.
	return ((word ^ lowBits*2 - lowBits*0x21) | (word ^ lowBits*'\\' - lowBits)) &^ word & highBits
}

// plainEnd is the first place from at with a quote, a backslash or a control character, or else the end of text.
func plainEnd(text []byte, at int) int {
	for ; at+8 <= len(text); at += 8 {
		if found := specials(wordAt(text, at)); found != 0 {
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
	if len(text) < unitLength || text[0] != '\\' || text[1] != 'u' {
		return 0, false
	}
	values, ok := hexDigits(binary.BigEndian.Uint32(text[2:]))
	values |= values >> 4
	return rune(values>>8&0xff00 | values&0xff), ok
}

// hexDigits gives the value of each of four hexadecimal digits in its own byte.
// It has no branches, as digits and letters come in no order.
func hexDigits(word uint32) (values uint32, ok bool) {
	const ones = 0x01010101
	letters := word >> 6 & ones
	values = (word&(ones*15) + letters*9) & (ones * 15)
	return values, word|letters<<5 == values+ones*'0'+(values+ones*6)>>4&ones*('a'-'0'-10)
}

// unitsEnd moves past a run of escapes such as \u4e0a, up to any that may be a surrogate.
func unitsEnd(text []byte, at int) int {
	for ; at+unitLength <= len(text) && text[at] == '\\' && text[at+1] == 'u'; at += unitLength {
		if values, ok := hexDigits(binary.BigEndian.Uint32(text[at+2 : at+unitLength])); !ok || values>>24 == 0xd {
			break
		}
	}
	return at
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
