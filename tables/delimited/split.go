package delimited

import (
	"bytes"
	"strings"

	"ccvfs/batch"
	"ccvfs/settings"
)

// splitter is the plain parser.
type splitter struct {
	Dialect
	ends       lineEnds
	maxColumns int
	// padded says that spaces may stand before an opening quote.
	padded bool
	// stops has the bytes at which an unquoted field may end or have an escape, and endLeads those that start a line end.
	stops, endLeads [256]bool
	// lookahead is how many bytes it takes to be sure which line end one has met.
	lookahead int
}

func newSplitter(d Dialect, ends lineEnds, s settings.Settings) *splitter {
	if d.Escape == d.Quote {
		d.Escape = 0
	}
	sp := &splitter{Dialect: d, ends: ends, maxColumns: s.MaxColumns, padded: d.Spaced || s.Trim}
	for _, end := range ends {
		sp.endLeads[end[0]] = true
	}
	sp.stops = sp.endLeads
	if d.Sep != "" {
		sp.stops[d.Sep[0]] = true
	}
	if d.Escape != 0 {
		sp.stops[d.Escape] = true
	}
	if !ends.areFeeds() {
		sp.lookahead = max(len(ends[0]), len(d.Sep))
	}
	return sp
}

// cell is a field of a record, without its quotes.
type cell struct {
	batch.Span
	quoted  bool
	escaped bool // it has doubled quotes or escapes
}

// record is a record in the text, without its line end, and its place among the cells.
type record struct {
	start, end    uint32
	first, fields int32
	flaw          flaw
	// In a Spaced dialect, whether some separator has its space, and whether some unquoted field has none.
	spaced, tight bool
}

// flaw is what keeps a record from being split.
type flaw uint8

const (
	sound flaw = iota
	unclosedQuote
	backslashedQuote
)

// split appends the cells of the record at pos, up to one more than maxColumns,
// and returns where the next record starts, or -1 if this one is not whole.
func (s *splitter) split(data []byte, pos int, final bool, cells []cell) (r record, _ []cell, next int) {
	r = record{start: uint32(pos), first: int32(len(cells))}
	for {
		open, closed := s.opening(data, pos), pos
		var quotesEscaped bool
		if open >= 0 {
			if closed, quotesEscaped = s.closing(data, open+1); closed < 0 && !final {
				return r, cells[:r.first], -1
			}
		}
		end, size, more, escaped := s.unquoted(data, max(closed, pos))
		c := cell{Start: uint32(pos), End: uint32(end), escaped: escaped}
		switch {
		case !final && (size == 0 || !more && end+s.lookahead > len(data)):
			return r, cells[:r.first], -1
		case open < 0:
		case closed >= 0 && (closed == end || len(bytes.Trim(data[closed:end], " \t")) == 0):
			c = cell{batch.Span{Start: uint32(open + 1), End: uint32(closed - 1)}, true, quotesEscaped}
		default:
			if r.flaw = s.flawOf(data, open, closed); r.flaw == sound {
				break
			}
			// The record ends with this line, so that those after it are not lost with it.
			lineEnd, nextLine := s.ends.first(data[open:])
			end, size, more = open+lineEnd, nextLine-lineEnd, false
			if c.End = uint32(end); !final && (size == 0 || end+s.lookahead > len(data)) {
				return r, cells[:r.first], -1
			}
		}
		if r.fields++; int(r.fields) <= s.maxColumns+1 {
			cells = append(cells, c)
		}
		if pos = end + size; !more {
			r.end = uint32(end)
			return r, cells, pos
		}
		if s.Spaced && pos < len(data) {
			if data[pos] == ' ' {
				pos, r.spaced = pos+1, true
			} else if !s.stops[data[pos]] && data[pos] != s.Quote {
				r.tight = true
			}
		}
	}
}

// flawOf judges a field that does not end with its closing quote. Within a line,
// as in `"Big" Joe`, the quotes are text. Beyond, the quote was never closed.
func (s *splitter) flawOf(data []byte, open, closed int) flaw {
	switch {
	case closed < 0:
		return unclosedQuote
	case s.Escape == 0 && data[closed-2] == '\\':
		return backslashedQuote
	}
	if end, next := s.ends.first(data[open:closed]); end < next {
		return unclosedQuote
	}
	return sound
}

// opening is the place of the quote that opens the field at pos, or -1.
func (s *splitter) opening(data []byte, pos int) int {
	for s.padded && pos < len(data) && data[pos] == ' ' && !s.stops[' '] {
		pos++
	}
	if pos < len(data) && data[pos] == s.Quote && s.Quote != 0 {
		return pos
	}
	return -1
}

// closing is the place after the quote that closes a field, or -1.
func (s *splitter) closing(data []byte, pos int) (closed int, escaped bool) {
	for {
		distance := bytes.IndexByte(data[pos:], s.Quote)
		if distance < 0 {
			return -1, false
		}
		between := data[pos : pos+distance]
		pos += distance + 1
		if s.Escape != 0 && bytes.IndexByte(between, s.Escape) >= 0 {
			escaped = true
			if run := len(between) - len(bytes.TrimRight(between, string(rune(s.Escape)))); run%2 == 1 {
				continue
			}
		}
		if pos == len(data) || data[pos] != s.Quote {
			return pos, escaped
		}
		pos, escaped = pos+1, true
	}
}

// unquoted finds the separator or line end after pos, and its size, which is 0
// at the end of the data. With a separator, more fields follow.
func (s *splitter) unquoted(data []byte, pos int) (end, size int, more, escaped bool) {
	for ; pos < len(data); pos++ {
		if !s.stops[data[pos]] {
			continue
		}
		if s.endLeads[data[pos]] {
			size = s.ends.at(data[pos:])
		}
		switch {
		case len(s.Sep) > size && hasPrefix(data[pos:], s.Sep):
			return pos, len(s.Sep), true, escaped
		case size > 0:
			return pos, size, false, escaped
		case data[pos] == s.Escape && s.Escape != 0:
			pos, escaped = pos+1, true
		}
	}
	return len(data), 0, false, escaped
}

// The letters that follow a backslash in the dumps of MySQL and PostgreSQL, and what they stand for.
const escapeLetters, escapedControls = "nrt0", "\n\r\t\x00"

// appendUnescaped appends the value of an escaped cell. An escape before a
// letter that needs none is text, as in C:\data.
func (s *splitter) appendUnescaped(dst, text []byte, quoted bool) []byte {
	for s.Escape == 0 {
		quote := bytes.IndexByte(text, s.Quote)
		if quote < 0 {
			return append(dst, text...)
		}
		dst, text = append(dst, text[:quote+1]...), text[quote+2:]
	}
	for i := 0; i < len(text); i++ {
		c := text[i]
		switch {
		case i+1 == len(text):
		case c == s.Quote && quoted:
			i++
		case c == s.Escape && c != 0:
			next := text[i+1]
			if letter := strings.IndexByte(escapeLetters, next); letter >= 0 && c == '\\' && s.Quote == 0 {
				c, i = escapedControls[letter], i+1
			} else if s.stops[next] || next == s.Quote {
				c, i = next, i+1
			}
		}
		dst = append(dst, c)
	}
	return dst
}

// value is the text of a cell.
func (s *splitter) value(data []byte, c cell) []byte {
	if c.escaped {
		return s.appendUnescaped(nil, data[c.Start:c.End], c.quoted)
	}
	return data[c.Start:c.End]
}

// onlySeparators reports whether a line holds nothing but separators, and the spaces that go with them.
func (s *splitter) onlySeparators(line []byte) bool {
	for len(line) > 0 {
		switch {
		case s.Sep != "" && hasPrefix(line, s.Sep):
			line = line[len(s.Sep):]
		case s.Spaced && line[0] == ' ':
			line = line[1:]
		default:
			return false
		}
	}
	return true
}

// body is data without the end-of-file mark of DOS and without the footer. If
// data is not final, it holds back the lines that may turn out to be the footer.
func (s *splitter) body(data []byte, final bool, footer int) []byte {
	if final {
		data = bytes.TrimSuffix(data, []byte{0x1a})
		if line := data[:len(data)-lineFeeds.before(data)]; s.ends.before(data) == 0 && (len(line) == 0 || s.ends.before(line) > 0) {
			data = line // an editor's last line feed, after a lineSep of another kind
		}
	} else if footer > 0 {
		data = data[:s.ends.lastStart(data)]
	}
	return s.withoutLastLines(data, footer)
}

// withoutLastLines cuts the given number of lines that hold something off the
// end of text, and the empty lines after them.
func (s *splitter) withoutLastLines(text []byte, lines int) []byte {
	for lines > 0 && len(text) > 0 {
		line := text[:len(text)-s.ends.before(text)]
		text = text[:s.ends.lastStart(line)]
		if !s.onlySeparators(bytes.TrimSpace(line[len(text):])) {
			lines--
		}
	}
	return text
}

// withoutLastBlanks cuts the blank lines off the end of text.
func (s *splitter) withoutLastBlanks(text []byte) []byte {
	for {
		size := s.ends.before(text)
		line := text[:len(text)-size]
		if size == 0 || len(line) > 0 && s.ends.before(line) == 0 {
			return text
		}
		text = line
	}
}
