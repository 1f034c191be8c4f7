package excel

import (
	"bytes"
	"errors"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"
)

var errXML = errors.New("malformed XML")

const cdataOpen, cdataClose = "<![CDATA[", "]]>"

// tags walks the tags of a stretch of XML. It exists because encoding/xml is
// many times slower; it knows only what sheets and shared strings need.
type tags struct {
	text []byte
	at   int
	err  error

	name    []byte // without its prefix
	closing bool   // </name>
	empty   bool   // <name/>
	r, s, t []byte // the attributes that rows and cells have
}

func (x *tags) opens(name string) bool  { return !x.closing && string(x.name) == name }
func (x *tags) closes(name string) bool { return x.closing && string(x.name) == name }

func (x *tags) fail() bool {
	x.at, x.err = len(x.text), errXML
	return false
}

// next moves past the next tag. It returns false at the end of the text, and on an error.
func (x *tags) next() bool {
	for x.at < len(x.text) {
		if x.text[x.at] != '<' {
			x.characters()
		} else if _, skipped := x.special(); !skipped {
			return x.tag()
		}
	}
	return false
}

// inside is next within an element, where the text must not end.
func (x *tags) inside(element string) bool {
	if !x.next() {
		return x.fail()
	}
	return !x.closes(element)
}

// characters moves up to the next markup.
func (x *tags) characters() []byte {
	rest := x.text[x.at:]
	if end := bytes.IndexByte(rest, '<'); end >= 0 {
		rest = rest[:end]
	}
	x.at += len(rest)
	return rest
}

// special moves past a comment, an instruction or a CDATA section, whose text it returns.
func (x *tags) special() (cdata []byte, skipped bool) {
	rest := x.text[x.at:]
	if len(rest) < 2 || rest[1] != '!' && rest[1] != '?' {
		return nil, false
	}
	return x.skipSpecial(rest), true
}

func (x *tags) skipSpecial(rest []byte) (cdata []byte) {
	for _, marks := range [][2]string{{cdataOpen, cdataClose}, {"<!--", "-->"}, {"<?", "?>"}} {
		if body, ok := bytes.CutPrefix(rest, []byte(marks[0])); ok {
			if body, rest, ok = bytes.Cut(body, []byte(marks[1])); !ok {
				break
			}
			if x.at = len(x.text) - len(rest); marks[0] == cdataOpen {
				return body
			}
			return nil
		}
	}
	x.fail()
	return nil
}

func (x *tags) tag() bool {
	text, at := x.text, x.at+1
	if x.closing = at < len(text) && text[at] == '/'; x.closing {
		at++
	}
	start := at
	for ; at < len(text) && text[at] > ' ' && text[at] != '>' && text[at] != '/'; at++ {
		if text[at] == ':' {
			start = at + 1
		}
	}
	x.name = text[start:at]
	for ; at < len(text); at++ {
		switch c := text[at]; c {
		case '>':
			x.at, x.empty = at+1, text[at-1] == '/'
			return true
		case '<':
			return x.fail()
		case '"', '\'':
			start = at + 1
			for at = start; at < len(text) && text[at] != c; at++ {
				if text[at] == '<' {
					return x.fail()
				}
			}
			x.attribute(text[:start-1], text[start:at])
		}
	}
	return x.fail()
}

// attribute keeps a value if what comes before it ends in one of the names we know.
func (x *tags) attribute(before, value []byte) {
	last := len(before) - 1
	for before[last] == '=' || before[last] <= ' ' {
		last--
	}
	if last == 0 || before[last-1] > ' ' {
		return
	}
	switch before[last] {
	case 'r':
		x.r = value
	case 's':
		x.s = value
	case 't':
		x.t = value
	}
}

// appendContent appends the text between the current tag and the next, with its escapes resolved.
func (x *tags) appendContent(dst []byte) []byte {
	start := len(dst)
	for more := !x.empty; more; {
		dst = appendCharacters(dst, x.characters())
		var cdata []byte
		cdata, more = x.special()
		dst = append(dst, cdata...)
	}
	return dst[:start+len(unescapeUnits(dst[start:]))]
}

// appendRuns appends the text of the current element, a shared or inline string, but for its phonetic hints.
func (x *tags) appendRuns(dst []byte, element string) []byte {
	for phonetic, open := false, !x.empty; open && x.inside(element); {
		if string(x.name) == "rPh" {
			phonetic = !x.closing && !x.empty
		} else if x.opens("t") && !phonetic {
			dst = x.appendContent(dst)
		}
	}
	return dst
}

// appendCharacters resolves references, and reads every line end as \n, as XML has it.
func appendCharacters(dst, text []byte) []byte {
	if bytes.IndexByte(text, '\r') >= 0 {
		text = bytes.ReplaceAll(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
	}
	for {
		plain, rest, found := bytes.Cut(text, []byte("&"))
		if dst = append(dst, plain...); !found {
			return dst
		}
		length := bytes.IndexByte(rest[:min(len(rest), len("#x0010FFFF;"))], ';') + 1
		dst, text = appendReference(dst, text[len(plain):len(plain)+1+length]), rest[length:]
	}
}

// appendReference resolves one such as &amp; or &#10;, and keeps anything else as it is.
func appendReference(dst, reference []byte) []byte {
	for i, named := range [...]string{"&amp;", "&lt;", "&gt;", "&quot;", "&apos;"} {
		if string(reference) == named {
			return append(dst, `&<>"'`[i])
		}
	}
	digits, numeric := bytes.CutPrefix(reference[:len(reference)-1], []byte("&#"))
	base := 10
	if hex, ok := bytes.CutPrefix(digits, []byte("x")); ok {
		digits, base = hex, 16
	}
	letter, err := strconv.ParseUint(string(digits), base, 21)
	if !numeric || err != nil {
		return append(dst, reference...)
	}
	return utf8.AppendRune(dst, rune(letter))
}

// unescapeUnits resolves, in place, Excel's _x000D_ for UTF-16 units that XML cannot hold.
func unescapeUnits(text []byte) []byte {
	first := bytes.Index(text, []byte("_x"))
	if first < 0 {
		return text
	}
	const length = len("_x0000_")
	plain := text[:first]
	for text = text[first:]; len(text) > 0; {
		letter, ok := escapedUnit(text)
		if !ok {
			plain, text = append(plain, text[0]), text[1:]
			continue
		}
		text = text[length:]
		if low, ok := escapedUnit(text); ok && utf16.IsSurrogate(letter) {
			letter, text = utf16.DecodeRune(letter, low), text[length:]
		}
		plain = utf8.AppendRune(plain, letter)
	}
	return plain
}

func escapedUnit(text []byte) (rune, bool) {
	if len(text) < 7 || string(text[:2]) != "_x" || text[6] != '_' {
		return 0, false
	}
	unit, err := strconv.ParseUint(string(text[2:6]), 16, 16)
	return rune(unit), err == nil
}
