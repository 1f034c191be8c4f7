package delimited

import (
	"encoding/binary"
	"math/bits"
)

// chunk is how many bytes a kernel takes at a time: one for each bit of a mask.
const chunk = 64

const ones = 0x0101010101010101

// marker is a kernel's input, state and findings.
type marker struct {
	sep, quote byte
	quoting    uint64 // all ones, or 0 in a dialect without quotes

	// What one chunk hands to the next.
	offset      uint64
	inside      uint64 // all ones within quotes
	afterMark   uint64 // 1 where a field starts
	afterClose  uint64 // 1 after a closing quote
	afterReturn uint64 // 1 after a closing quote and a carriage return

	marks   uint64 // separators and line feeds outside quotes
	records uint64 // line feeds outside quotes
	lines   uint64 // all line feeds
	// Each of these is not zero if the text has such a thing.
	odd     uint64 // a quote that does not stand at the edge of a field
	doubled uint64 // a doubled quote
	high    uint64 // a byte beyond ASCII
}

// kernel is a way to run markPortably: as it is, or with a processor's vector instructions.
type kernel int

const (
	noKernel kernel = iota // the plain parser reads everything
	portable
)

// mark writes the places of the separators and line feeds outside quotes to
// marks, which must be two chunks longer than there can be marks.
func (k kernel) mark(text []byte, sep, quote byte, marks []uint32) marker {
	m := marker{sep: sep, quote: quote, afterMark: 1}
	if quote != 0 {
		m.quoting = ^uint64(0)
	}
	whole := len(text) &^ (chunk - 1)
	var rest [chunk]byte
	copy(rest[:], text[whole:])
	k.run(&m, text[:whole], marks)
	k.run(&m, rest[:], marks)
	return m
}

// markPortably adds the marks of whole chunks to those it has found before.
func markPortably(m *marker, text []byte, marks []uint32) {
	sep, quote := ones*uint64(m.sep), ones*uint64(m.quote)
	for ; len(text) >= chunk; text, m.offset = text[chunk:], m.offset+chunk {
		var seps, feeds, quotes, returns uint64
		for i := 0; i < chunk; i += 8 {
			word := binary.LittleEndian.Uint64(text[i:])
			m.high |= word & (0x80 * ones)
			seps |= zeroBytes(word^sep) << i
			feeds |= zeroBytes(word^'\n'*ones) << i
			quotes |= zeroBytes(word^quote) << i
		}
		ends := seps | feeds
		m.lines += uint64(bits.OnesCount64(feeds))
		if quotes &= m.quoting; quotes|m.inside|m.afterClose|m.afterReturn != 0 {
			for i := 0; i < chunk; i += 8 {
				returns |= zeroBytes(binary.LittleEndian.Uint64(text[i:])^'\r'*ones) << i
			}
			inside := prefixXOR(quotes) ^ m.inside // from an opening quote to just before its closing one
			ends, feeds = ends&^inside, feeds&^inside
			opens, closes := quotes&inside, quotes&^inside
			afterClose := closes<<1 | m.afterClose
			closeReturns := afterClose & returns
			m.doubled |= opens & afterClose
			m.odd |= opens&^(ends<<1|m.afterMark|afterClose) | afterClose&^(ends|quotes|returns) | (closeReturns<<1|m.afterReturn)&^feeds
			m.inside, m.afterClose, m.afterReturn = uint64(int64(inside)>>63), closes>>63, closeReturns>>63
		}
		m.afterMark = ends >> 63
		m.records += uint64(bits.OnesCount64(feeds))
		found := marks[m.marks:][:bits.OnesCount64(ends)]
		for i := range found {
			found[i] = uint32(m.offset) + uint32(bits.TrailingZeros64(ends))
			ends &= ends - 1
		}
		m.marks += uint64(len(found))
	}
}

// zeroBytes has a bit for each byte of a word, set if that byte is zero.
func zeroBytes(word uint64) uint64 {
	const low = 0x7f7f7f7f7f7f7f7f
	return ^(word&low + low | word | low) * 0x0002040810204081 >> 56
}

// prefixXOR sets each bit to the parity of the bits up to it.
func prefixXOR(mask uint64) uint64 {
	for shift := 1; shift < 64; shift *= 2 {
		mask ^= mask << shift
	}
	return mask
}
