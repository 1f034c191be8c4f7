package json

import (
	"bytes"
	"fmt"
	"math/bits"
	"unicode/utf8"
)

// failed is the place that a scanner's methods return for malformed text.
const failed = -1

// scanner checks JSON values and finds their ends, without building them. Its
// methods take the place where something starts and return the place after it.
type scanner struct {
	text []byte
	// multiline says that a line end is white space, and not the end of a record.
	multiline bool
	maxDepth  int
	closers   []byte
	// escaped is set by a string that has a backslash.
	escaped bool

	problem   string
	problemAt int
}

func (s *scanner) fail(at int, problem string) int {
	s.problem, s.problemAt = problem, at
	return failed
}

func (s *scanner) expected(at int, what string) int {
	if at >= len(s.text) || !s.multiline && (s.text[at] == '\n' || s.text[at] == '\r') {
		return s.fail(at, "the JSON is cut short: expected "+what)
	}
	found, _ := utf8.DecodeRune(s.text[at:])
	return s.fail(at, fmt.Sprintf("invalid JSON: expected %s, found %q", what, found))
}

// peek gives 0 past the end.
func (s *scanner) peek(at int) byte {
	if uint(at) < uint(len(s.text)) {
		return s.text[at]
	}
	return 0
}

func (s *scanner) space(at int) int {
	for ; uint(at) < uint(len(s.text)); at++ {
		if c := s.text[at]; c > ' ' || c != ' ' && c != '\t' && c != '\r' && (c != '\n' || !s.multiline) {
			break
		}
	}
	return at
}

// value also takes NaN and Infinity, which Python writes, though not nested, where they would make invalid documents.
func (s *scanner) value(at int) int {
	if c := s.peek(at); c == '{' || c == '[' {
		return s.nested(at)
	}
	end := s.scalar(at)
	if end == failed {
		for _, word := range []string{"NaN", "Infinity", "-Infinity"} {
			if bytes.HasPrefix(s.text[at:], []byte(word)) {
				return at + len(word)
			}
		}
	}
	return end
}

// commonScalar is the end of a word, a string without escapes or a number
// without an exponent. It leaves all else, errors included, to scalar.
func commonScalar(text []byte, at int) int {
	if at+8 > len(text) {
		return failed
	}
	word := wordAt(text, at)
	switch c := byte(word); {
	case c == '"':
		for at++; at+8 <= len(text); at += 8 {
			if found := specials(wordAt(text, at)); found != 0 {
				if at += bits.TrailingZeros64(found) / 8; text[at] == '"' {
					return at + 1
				}
				break
			}
		}
	case c-'0' <= 9, c == '-':
		if c == '-' {
			at, c = at+1, byte(word>>8)
		}
		end := digitsEnd(text, at)
		if c == '0' && end > at+1 || end == at {
			break
		}
		if end < len(text) && text[end] == '.' {
			at = end + 1
			end = digitsEnd(text, at)
		}
		if end > at && end < len(text) && text[end]|0x20 != 'e' {
			return end
		}
	default:
		// Which of the words comes is hard to predict, so no branch depends on it.
		const null, yes, no = 0x6c6c756e, 0x65757274, 0x65736c6166
		length := 4 + int(word>>1&^(word>>3)&1) // of n, t and f, only f has bit 1 without bit 3
		word &= 1<<(8*length) - 1
		if min(word^null, word^yes, word^no) == 0 {
			return at + length
		}
	}
	return failed
}

func (s *scanner) scalar(at int) int {
	rest := s.text[at:]
	switch c := s.peek(at); {
	case c == '"':
		return s.string(at)
	case c-'0' <= 9, c == '-':
		return s.number(at)
	case len(rest) >= 4 && (string(rest[:4]) == "null" || string(rest[:4]) == "true"):
		return at + 4
	case len(rest) >= 5 && string(rest[:5]) == "false":
		return at + 5
	}
	return s.expected(at, "a value")
}

func (s *scanner) string(at int) int {
	for at++; ; s.escaped = true {
		switch at = plainEnd(s.text, at); s.peek(at) {
		case '"':
			return at + 1
		case '\\':
			length := unitsEnd(s.text, at) - at
			if length == 0 {
				_, length = readEscape(s.text[at:])
			}
			if length == 0 {
				return s.fail(at, fmt.Sprintf("invalid JSON: %#.6q starts no whole character", s.text[at:]))
			}
			at += length
		default:
			return s.expected(at, "a closing quote")
		}
	}
}

func (s *scanner) number(at int) int {
	if s.text[at] == '-' {
		at++
	}
	end := digitsEnd(s.text, at)
	if end > at+1 && s.text[at] == '0' {
		return s.fail(at, "invalid JSON: a number starts with 0")
	}
	if end > at && s.peek(end) == '.' {
		at = end + 1
		end = digitsEnd(s.text, at)
	}
	if end > at && s.peek(end)|0x20 == 'e' {
		if at = end + 1; s.peek(at) == '+' || s.peek(at) == '-' {
			at++
		}
		end = digitsEnd(s.text, at)
	}
	if end == at {
		return s.expected(at, "a digit")
	}
	return end
}

// nonDigits sets the top bit of the first byte of word that is no digit. Bits above that one mean nothing.
func nonDigits(word uint64) uint64 { return (word ^ lowBits*'0' + lowBits*(0x80-10) | word) & highBits }

func digitsEnd(text []byte, at int) int {
	for ; at+8 <= len(text); at += 8 {
		if found := nonDigits(wordAt(text, at)); found != 0 {
			return at + bits.TrailingZeros64(found)/8
		}
	}
	for at < len(text) && text[at]-'0' <= 9 {
		at++
	}
	return at
}

// key moves past a key, its colon and the space after that. It also returns where the key ends.
func (s *scanner) key(at int) (keyEnd, next int) {
	if s.peek(at) != '"' {
		return 0, s.expected(at, "a key in double quotes")
	}
	if keyEnd = s.string(at); keyEnd == failed {
		return 0, failed
	}
	if at = s.space(keyEnd); s.peek(at) != ':' {
		return 0, s.expected(at, "a colon")
	}
	return keyEnd, s.space(at + 1)
}

// nested moves past an object or array.
func (s *scanner) nested(at int) int { return s.within(at, s.closers[:0]) }

// within is nested from after a value inside, given what closes all that is open there.
func (s *scanner) within(at int, closers []byte) int {
	text := s.text
	for passed := len(closers) > 0; ; passed = false {
		opener := s.peek(at)
		opened := !passed && opener|0x20 == '{'
		if opened {
			if len(closers) == s.maxDepth {
				return s.fail(at, fmt.Sprintf("the JSON is nested more than %d deep; raise maxJsonDepth", s.maxDepth))
			}
			closers = append(closers, opener+'}'-'{')
			at++
		} else if !passed {
			if end := commonScalar(text, at); end != failed {
				at = end
			} else if at = s.scalar(at); at == failed {
				return failed
			}
		}
		closer := closers[len(closers)-1]
		for at = s.space(at); s.peek(at) == closer; at = s.space(at + 1) {
			if closers = closers[:len(closers)-1]; len(closers) == 0 {
				s.closers = closers
				return at + 1
			}
			closer, opened = closers[len(closers)-1], false
		}
		if !opened {
			if s.peek(at) != ',' {
				return s.expected(at, "a comma or "+string(closer))
			}
			at = s.space(at + 1)
		}
		if closer != '}' {
			continue
		}
		if end := plainEnd(text, at+1); end+2 < len(text) && text[at] == '"' && text[end] == '"' && text[end+1] == ':' {
			at = s.space(end + 2)
		} else if _, at = s.key(at); at == failed {
			return failed
		}
	}
}
