package codec

import "math/bits"

// entry is what a Huffman code stands for. Its low byte is the number of bits
// to consume, extra ones included. Above that are the length of the code alone,
// one of the kinds, and in the top half a byte, a base or the place of a subtable.
type entry uint32

// The kinds of entries. One of no kind is a code that the block does not have.
const (
	literal entry = 1 << (12 + iota)
	ranged        // a length or distance: its base plus the extra bits
	subtable
	endOfBlock
)

func (e entry) size() uint { return uint(e & 63) }

// value reads a ranged entry from the bits that start with its code.
func (e entry) value(pending uint64) int {
	return int(e>>16) + int(pending&(1<<e.size()-1)>>(e>>8&15))
}

const (
	longestCode = 15
	rootBits    = 10
	rootMask    = 1<<rootBits - 1
	subMask     = 1<<(longestCode-rootBits) - 1
	maxSymbols  = 288
)

// table finds a code by its first rootBits, and a longer one in a subtable after those.
type table struct {
	root [1 << rootBits]entry
	subs []entry
}

// long continues the look-up of a code that led to a subtable.
func (t *table) long(e entry, pending uint64) entry {
	return t.subs[int(e>>16)+int(pending>>rootBits&subMask)]
}

// build gives each symbol with a length its canonical code, and reports whether they all fit.
func (t *table) build(lengths []uint8, meaning func(symbol int) entry) bool {
	var counts, next [longestCode + 1]int
	for _, length := range lengths {
		counts[length]++
	}
	for length, code := 1, 0; length <= longestCode; length++ {
		if next[length], code = code, (code+counts[length])<<1; code > 2<<length {
			return false
		}
	}
	t.root, t.subs = [1 << rootBits]entry{}, t.subs[:0]
	for symbol, length := range lengths {
		if length == 0 {
			continue
		}
		code, step := int(bits.Reverse16(uint16(next[length]))>>(16-length)), 1<<length
		next[length]++
		slots := t.root[:]
		if length > rootBits {
			link := &t.root[code&rootMask]
			if *link == 0 {
				*link, t.subs = subtable|entry(len(t.subs))<<16, append(t.subs, make([]entry, subMask+1)...)
			}
			slots, code, step = t.subs[*link>>16:][:subMask+1], code>>rootBits, step>>rootBits
		}
		for e := meaning(symbol) + entry(length)<<8 + entry(length); code < len(slots); code += step {
			slots[code] = e
		}
	}
	return true
}

func plainSymbol(symbol int) entry { return literal | entry(symbol)<<16 }

func lengthSymbol(symbol int) entry {
	switch {
	case symbol < 256:
		return plainSymbol(symbol)
	case symbol == 256:
		return endOfBlock
	case symbol < 285:
		return rangeSymbol(symbol-257, 4, 3)
	case symbol == 285:
		return ranged | longestMatch<<16
	}
	return 0
}

func distanceSymbol(symbol int) entry {
	if symbol < 30 {
		return rangeSymbol(symbol, 2, 1)
	}
	return 0
}

// rangeSymbol is the nth of a series of ranges from least on, whose size doubles with each group after the second.
func rangeSymbol(n, group, least int) entry {
	extra := max(n/group-1, 0)
	return ranged | entry(least+(n-extra*group)<<extra)<<16 | entry(extra)
}
