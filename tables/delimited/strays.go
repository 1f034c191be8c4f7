package delimited

import (
	"bytes"
	"strings"
)

// hidden is a byte of a block that is kept out of sight, because it would pass for a quote or a separator.
type hidden struct {
	at    uint32
	other byte // 0 while the block has the byte, and the byte while the block has 0
}

// swapHidden takes the hidden bytes out of the block, or puts them back.
func (x *index) swapHidden(data []byte) {
	for i := range x.hidden {
		h := &x.hidden[i]
		data[h.at], h.other = h.other, data[h.at]
	}
}

// findStrays lists the quotes that are plain text, as in `5" nail` and `"Big" Joe`, and the separators
// between those. It reports whether all other quotes are at the edges of fields, as a kernel needs them.
func (p *parser) findStrays(lines []byte) bool {
	x := &p.index
	for at := 0; p.Quote != 0; {
		distance := bytes.IndexByte(lines[at:], p.Quote)
		if distance < 0 {
			break
		}
		open := at + distance
		if !p.startsField(lines, open) {
			if p.padded && lines[open-1] == ' ' {
				return false
			}
			x.hidden, at = append(x.hidden, hidden{at: uint32(open)}), open+1
			continue
		}
		closed, _ := p.closing(lines, open+1)
		if closed < 0 {
			break
		}
		if at, _, _, _ = p.unquoted(lines, closed); at == closed {
			continue
		}
		if len(bytes.Trim(lines[closed:at], " \t")) == 0 || p.flawOf(lines, open, closed) != sound {
			return false
		}
		for i := open; i < at; i++ {
			if lines[i] == p.Quote || lines[i] == p.lead() {
				x.hidden = append(x.hidden, hidden{at: uint32(i)})
			}
		}
	}
	return true
}

// startsField reports whether a separator or a line ends just before a place that is not within quotes.
func (s *splitter) startsField(data []byte, at int) bool {
	if at == 0 || data[at-1] == '\n' || len(s.Sep) == 1 {
		return at == 0 || data[at-1] == '\n' || data[at-1] == s.Sep[0]
	}
	// Separators are matched from the left: ||| is one and a half.
	from := at
	for from > 0 && strings.IndexByte(s.Sep, data[from-1]) >= 0 {
		from--
	}
	for from < at {
		if !hasPrefix(data[from:at], s.Sep) {
			from++
		} else if from += len(s.Sep); from == at {
			return true
		}
	}
	return false
}

// keepWholeSeparators keeps the marks of line feeds, and of the first bytes of whole separators.
func keepWholeSeparators(marks []uint32, data []byte, sep string) (kept int) {
	free := uint32(0) // where the last separator ends
	for _, at := range marks {
		switch {
		case at < free:
			continue
		case data[at] == '\n':
		case int(at)+len(sep) <= len(data) && data[at+1] == sep[1] && (len(sep) == 2 || string(data[at:][:len(sep)]) == sep):
			free = at + uint32(len(sep))
		default:
			continue
		}
		marks[kept] = at
		kept++
	}
	return kept
}
