package excel

import (
	"encoding/binary"
	"unicode/utf16"
	"unicode/utf8"
)

// The records of BIFF8 that we read.
const (
	recordFormula    = 0x0006
	recordEOF        = 0x000a
	recordDateMode   = 0x0022
	recordFilePass   = 0x002f
	recordContinue   = 0x003c
	recordBoundSheet = 0x0085
	recordMulRK      = 0x00bd
	recordRString    = 0x00d6
	recordXF         = 0x00e0
	recordSST        = 0x00fc
	recordLabelSST   = 0x00fd
	recordNumber     = 0x0203
	recordLabel      = 0x0204
	recordBoolErr    = 0x0205
	recordString     = 0x0207
	recordRK         = 0x027e
	recordFormat     = 0x041e
	recordBOF        = 0x0809
)

// records reads a BIFF8 stream. A read past the end of a record and its
// continuations gives zeros and sets short, which the caller checks at the end.
type records struct {
	rest  []byte // the stream after the current record
	kind  int
	body  []byte // what is left of the current record
	short bool
}

// next moves to the next record, if there is a whole one.
func (r *records) next() bool {
	if len(r.rest) < 4 {
		return false
	}
	end := 4 + int(binary.LittleEndian.Uint16(r.rest[2:]))
	if end > len(r.rest) {
		return false
	}
	r.kind, r.body, r.rest = int(binary.LittleEndian.Uint16(r.rest)), r.rest[4:end], r.rest[end:]
	return true
}

// more reports whether the record has bytes left, and moves to its continuation if they are there.
func (r *records) more() bool {
	for len(r.body) == 0 {
		ahead := *r
		if !ahead.next() || ahead.kind != recordContinue {
			return false
		}
		r.body, r.rest = ahead.body, ahead.rest
	}
	return true
}

// take returns up to n bytes that lie together, and none only if the record is short.
func (r *records) take(n int) []byte {
	r.short = r.short || !r.more()
	taken := r.body[:min(n, len(r.body))]
	r.body = r.body[len(taken):]
	return taken
}

func (r *records) skip(n int) {
	for n > 0 && !r.short {
		n -= len(r.take(n))
	}
}

// uint reads a little-endian number of the given size.
func (r *records) uint(size int) uint64 {
	var word [8]byte
	for filled := 0; filled < size && !r.short; {
		filled += copy(word[filled:], r.take(size-filled))
	}
	return binary.LittleEndian.Uint64(word[:])
}

func (r *records) int(size int) int { return int(r.uint(size)) }

// appendString appends, as UTF-8, a string whose length takes lengthSize bytes.
// Its letters take one byte or two, and each continuation says anew which.
func (r *records) appendString(dst []byte, lengthSize int) []byte {
	const wide, phonetic, rich = 1, 4, 8
	length := r.int(lengthSize)
	if length == 0 && len(r.body) == 0 {
		return dst // some programs leave out an empty string's flags
	}
	flags, trailer := r.int(1), 0
	if flags&rich != 0 {
		trailer += 4 * r.int(2)
	}
	if flags&phonetic != 0 {
		trailer += r.int(4)
	}
	var high rune // half of a surrogate pair
	for ; length > 0 && !r.short; length-- {
		if len(r.body) == 0 {
			flags = r.int(1)
		}
		switch unit := rune(r.int(1 + flags&wide)); {
		case high != 0:
			dst, high = utf8.AppendRune(dst, utf16.DecodeRune(high, unit)), 0
		case unit >= 0xd800 && unit < 0xdc00 && length > 1:
			high = unit
		default:
			dst = utf8.AppendRune(dst, unit)
		}
	}
	r.skip(trailer)
	return dst
}
