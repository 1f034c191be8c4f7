package compute

import (
	"bytes"
	"slices"
	"unicode/utf8"

	"ccvfs/batch"
)

// pattern is the stretches of a LIKE pattern between its % signs.
type pattern []stretch

// stretch is literal pieces of UTF-8, with any one character between each and the next.
type stretch [][]byte

func parsePattern(text []byte) pattern {
	p := pattern{{nil}}
	for i := 0; i < len(text); i++ {
		last := &p[len(p)-1]
		switch c := text[i]; c {
		case '%':
			p = append(p, stretch{nil})
		case '_':
			*last = append(*last, nil)
		default:
			if c == '\\' && i+1 < len(text) {
				i++
			}
			piece := &(*last)[len(*last)-1]
			*piece = append(*piece, text[i])
		}
	}
	return p
}

// matching first rules out the rows that lack the pattern's longest piece, many bytes at a time.
func (p pattern) matching(out []int32, v *batch.Vector) []int32 {
	var longest []byte
	for _, s := range p[1:max(len(p)-1, 1)] {
		for _, piece := range s {
			if len(piece) > len(longest) {
				longest = piece
			}
		}
	}
	if len(longest) == 0 {
		return selectRows(out, true, func(row int) bool { return p.matches(v.Bytes(row)) })
	}
	return slices.DeleteFunc(mayContain(out, v, longest), func(row int32) bool { return !p.matches(v.Bytes(int(row))) })
}

// matches anchors the first and last stretches, and takes the earliest match of each in between.
func (p pattern) matches(text []byte) bool {
	if len(p) == 3 && len(p[1]) == 1 && p[0].empty() && p[2].empty() {
		return bytes.Contains(text, p[1][0])
	}
	text, ok := p[0].cutPrefix(text)
	if !ok || len(p) == 1 {
		return ok && len(text) == 0
	}
	for _, s := range p[1 : len(p)-1] {
		if text, ok = s.cutThrough(text); !ok {
			return false
		}
	}
	return p[len(p)-1].ends(text)
}

func (s stretch) empty() bool { return len(s) == 1 && len(s[0]) == 0 }

func (s stretch) cutPrefix(text []byte) (rest []byte, ok bool) {
	for i, piece := range s {
		if i > 0 {
			_, size := utf8.DecodeRune(text)
			if text = text[size:]; size == 0 {
				return nil, false
			}
		}
		if text, ok = bytes.CutPrefix(text, piece); !ok {
			return nil, false
		}
	}
	return text, true
}

// cutThrough returns what follows the first match.
func (s stretch) cutThrough(text []byte) (rest []byte, ok bool) {
	for {
		at := bytes.Index(text, s[0])
		if at < 0 {
			return nil, false
		}
		if rest, ok = s.cutPrefix(text[at:]); ok || at == len(text) {
			return rest, ok
		}
		_, size := utf8.DecodeRune(text[at:])
		text = text[at+size:]
	}
}

func (s stretch) ends(text []byte) (ok bool) {
	for i := len(s) - 1; ; i-- {
		if text, ok = bytes.CutSuffix(text, s[i]); !ok || i == 0 {
			return ok
		}
		_, size := utf8.DecodeLastRune(text)
		if text = text[:len(text)-size]; size == 0 {
			return false
		}
	}
}
