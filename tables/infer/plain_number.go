package infer

import (
	"encoding/binary"
	"math"
	"math/bits"

	"ccvfs/batch"
)

const (
	ones   = 0x0101010101010101
	zeroes = '0' * ones
	highs  = 0x80 * ones
)

func isDigit(c byte) bool { return c-'0' <= 9 }

func wordAt(data []byte, at uint32) uint64 { return binary.LittleEndian.Uint64(data[at : at+8]) }

// nonDigits has a bit set for the first byte of the word that is above 9.
func nonDigits(word uint64) uint64 { return (word + 0x76*ones | word) & highs }

// eightDigits is the number whose digits are the bytes of word, the first in the lowest byte.
func eightDigits(word uint64) uint64 {
	word = word * (10<<8 + 1) >> 8 & 0x00ff00ff00ff00ff
	word = word * (100<<16 + 1) >> 16 & 0x0000ffff0000ffff
	return word * (10000<<32 + 1) >> 32
}

// addDigits goes on from value with the run of digits at a place, and returns where that ends. More than 19 overflow.
func addDigits(value uint64, data []byte, at, end uint32) (uint64, uint32) {
	for {
		word := wordAt(data, at) ^ zeroes
		count := min(uint32(bits.TrailingZeros64(nonDigits(word))/8), end-at)
		value, at = value*uint64(batch.Pow10[count])+eightDigits(word<<(64-8*count)), at+count
		if count < 8 {
			return value, at
		}
	}
}

// readWhole reads a minus sign, for which negative is 1, and digits with no leading zero.
func readWhole(data []byte, cell batch.Span) (size, negative uint64, digits, end uint32) {
	if data[cell.Start] == '-' {
		negative = 1
	}
	start := cell.Start + uint32(negative)
	if size, end = addDigits(0, data, start, cell.End); data[start] == '0' && end > start+1 {
		return 0, 0, 0, 0
	}
	return size, negative, end - start, end
}

func (p *plainRule) readExact(data []byte, cell batch.Span) (int64, bool) {
	const shortestAddress = len("1.100.100.100")
	size, negative, digits, at := readWhole(data, cell)
	length := int(cell.End - cell.Start)
	if digits == 0 || length > 19 {
		return 0, false
	}
	for at < cell.End && data[at] == p.group && p.group != 0 {
		mark, first := at, size
		if size, at = addDigits(size, data, mark+1, cell.End); at != mark+4 || digits > 3 || first == 0 || at == cell.End && length >= shortestAddress {
			return 0, false
		}
	}
	places := 0
	if point := at; point < cell.End {
		size, at = addDigits(size, data, point+1, cell.End)
		if places = int(at - point - 1); data[point] != p.point || at < cell.End || places == 0 || places > p.scale {
			return 0, false
		}
	}
	over, size := bits.Mul64(size, uint64(batch.Pow10[p.scale-places]))
	return int64(size ^ -negative + negative), over == 0 && size <= p.largest
}

func (p *plainRule) readDouble(data []byte, cell batch.Span) (int64, bool) {
	size, negative, exponent, ok := p.readScientific(data, cell)
	value, kept := shortestDouble(size, exponent)
	return int64(math.Float64bits(value) | negative<<63), ok && kept
}

// readScientific reads a number as ±size × 10^exponent, with or without a fraction and an exponent of two digits.
func (p *plainRule) readScientific(data []byte, cell batch.Span) (size, negative uint64, exponent int, ok bool) {
	if tail := data[max(cell.End, 4)-4 : cell.End]; cell.End-cell.Start > 4 && tail[0]|0x20 == 'e' {
		if tail[1] != '-' && tail[1] != '+' || !isDigit(tail[2]) || !isDigit(tail[3]) {
			return 0, 0, 0, false
		}
		sign := ',' - int(tail[1]) // a comma lies between plus and minus
		exponent, cell.End = sign*int(10*(tail[2]-'0')+tail[3]-'0'), cell.End-4
	}
	size, negative, digits, at := readWhole(data, cell)
	if digits == 0 || digits > 18 || at == cell.End || digits+min(cell.End-at-1, 8) > 19 {
		return size, negative, exponent, digits > 0 && digits <= 18 && at == cell.End
	}
	// The length of the fraction is known, so its words are read side by side, and no branch depends on it.
	places := cell.End - at - 1
	first, second := min(places, 8), min(places, 16)
	a := (wordAt(data, at+1) ^ zeroes) << (64 - 8*first)
	b := (wordAt(data, at+1+first) ^ zeroes) << (64 - 8*(second-first))
	c := (wordAt(data, at+1+second) ^ zeroes) << (64 - 8*(places-second))
	size = size*uint64(batch.Pow10[first]) + eightDigits(a)
	if data[at] != p.point || places-1 >= 24 || nonDigits(a)|nonDigits(b)|nonDigits(c) != 0 || size >= uint64(batch.Pow10[18-places+first]) {
		return 0, 0, 0, false
	}
	size = (size*uint64(batch.Pow10[second-first])+eightDigits(b))*uint64(batch.Pow10[places-second]) + eightDigits(c)
	return size, negative, exponent - int(places), true
}
