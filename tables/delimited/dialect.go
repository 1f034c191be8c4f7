// Package delimited reads and writes records of separated fields, for the csv
// and text formats. Of this module it imports batch, settings, tables,
// tables/blocks and tables/grid.
//
// A block of regular records is indexed by a vector kernel. Any other block,
// and any dialect that the kernel does not know, goes to the plain parser,
// which defines what is right.
package delimited

import (
	"bytes"
	"slices"
	"strings"
)

// Dialect is how records are spelled.
type Dialect struct {
	// Sep parts the fields. Without it a record is one field.
	Sep string
	// Quote and Escape are 0 where there is none.
	Quote, Escape byte
	// Spaced says that a space after a separator is no part of the field.
	Spaced bool
	// Verbatim says that only a given nullFormat is NULL, and that blank lines are records.
	Verbatim bool
}

// lineEnds is the ways a line may end, longest first.
type lineEnds []string

var (
	lineFeeds = lineEnds{"\r\r\n", "\r\n", "\n"}
	returns   = lineEnds{"\r\n", "\r", "\n"}
)

// givenLineEnds takes a line feed to include the carriage returns before it.
func givenLineEnds(given []string) lineEnds {
	if slices.Contains(given, "\n") && !slices.ContainsFunc(given, func(end string) bool { return !slices.Contains(lineFeeds, end) }) {
		return lineFeeds
	}
	return slices.SortedFunc(slices.Values(given), func(a, b string) int { return len(b) - len(a) })
}

// at is the length of the line end that text starts with, or 0.
func (l lineEnds) at(text []byte) int {
	for _, end := range l {
		if hasPrefix(text, end) {
			return len(end)
		}
	}
	return 0
}

func hasPrefix(text []byte, prefix string) bool {
	return len(text) >= len(prefix) && text[0] == prefix[0] && (len(prefix) == 1 || string(text[:len(prefix)]) == prefix)
}

// isOneOf spares the copy that making a string of text would take.
func isOneOf(text []byte, words []string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return word == string(text) })
}

// before is the length of the line end that text ends with, or 0.
func (l lineEnds) before(text []byte) int {
	for _, end := range l {
		if len(text) >= len(end) && text[len(text)-1] == end[len(end)-1] && string(text[len(text)-len(end):]) == end {
			return len(end)
		}
	}
	return 0
}

// areFeeds reports whether a line feed closes each line end, and stands nowhere else in it.
func (l lineEnds) areFeeds() bool {
	return !slices.ContainsFunc(l, func(end string) bool { return strings.IndexByte(end, '\n') != len(end)-1 })
}

// needReturn reports whether CRLF is the only line end.
func (l lineEnds) needReturn() bool { return len(l) == 1 && l[0] == "\r\n" }

// first finds the end of the first line and the start of the second. Without a line end, both are len(text).
func (l lineEnds) first(text []byte) (end, next int) {
	a, b, c := l[0][0], l[len(l)/2][0], l[len(l)-1][0] // there are three at most
	for at, lead := range text {
		if lead != a && lead != b && lead != c {
			continue
		}
		if size := l.at(text[at:]); size > 0 {
			return at, at + size
		}
	}
	return len(text), len(text)
}

// lastStart is where the text after the last line end starts.
func (l lineEnds) lastStart(text []byte) int {
	at := len(text)
	for at > 0 && l.before(text[:at]) == 0 {
		at--
	}
	return at
}

// count is the number of physical lines that end in text.
func (l lineEnds) count(text []byte) int {
	if l.areFeeds() {
		return bytes.Count(text, []byte{'\n'})
	}
	lines := 0
	for end, next := l.first(text); end < next; end, next = l.first(text) {
		lines++
		text = text[next:]
	}
	return lines
}
