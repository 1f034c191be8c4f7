package infer

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"

	"ccvfs/batch"
)

// This file is the hot path: values as programs print them, eight bytes at a
// time. It takes nothing that appendCell would not, and stops at the first cell
// that it cannot read.

// AppendPlain converts cells from row to.Len() on, for as long as they are spelled as programs print the type of to.
func AppendPlain(to, cells *batch.Vector) { Rule{Type: to.Type}.appendPlain(&Style{}, cells, to) }

// appendPlain converts cells from row to.Len() on. It reports false if this rule has no such path.
func (r Rule) appendPlain(style *Style, cells, to *batch.Vector) bool {
	start := to.Len()
	spans := cells.Spans[start:]
	if to.Wide() || style.nullFormatIsPlain() {
		return false
	}
	kind := r.Type.Kind
	if kind <= batch.Double && !r.Declared && len(cells.Marks) > 0 {
		spans = spans[:untilString(cells.Marks[start:])]
	}
	if kind == batch.Double {
		if r.Spelling.DecimalSep == ',' {
			return false
		}
		to.Floats = appendPlainDoubles(to.Floats, spans, cells.Data)
		return true
	}
	to.Ints = slices.Grow(to.Ints, len(spans))
	values := to.Ints[start : start+len(spans)]
	var done int
	switch {
	case kind == batch.Boolean:
		done = plainBooleans(values, spans, cells.Data)
	case kind == batch.BigInt, kind == batch.Integer, kind == batch.Decimal && r.Type.Scale == 0:
		done = plainIntegers(values, spans, cells.Data, r.largest())
	case kind == batch.Decimal && r.Type.Scale <= 18 && (r.Spelling.DecimalSep != ',' || len(cells.Marks) == 0):
		done = plainDecimals(values, spans, cells.Data, r.largest(), r.Type.Scale, r.point())
	case kind == batch.Date && len(style.patterns) == 0:
		done = plainDates(values, spans, cells.Data)
	case kind == batch.DateTime && len(style.patterns) == 0 && style.zone == nil:
		if done = plainDateTimes(values, spans, cells.Data, r.Type.Scale); done == 0 {
			done = plainDates(values, spans, cells.Data)
			for i := range values[:done] {
				values[i] *= batch.Day
			}
		}
	default:
		return false
	}
	to.Ints = to.Ints[:start+done]
	return true
}

// nullFormatIsPlain reports whether a word for NULL, such as -999, could pass for a value.
func (s *Style) nullFormatIsPlain() bool {
	return slices.ContainsFunc(s.nullFormat, func(word string) bool { return word != "" && word[len(word)-1]-'0' <= 9 })
}

func untilString(marks []batch.Mark) int {
	// Looking only so far ahead keeps a column full of NULLs linear.
	marks = marks[:min(len(marks), 64)]
	if i := slices.Index(marks, batch.String); i >= 0 {
		return i
	}
	return len(marks)
}

func (r Rule) point() byte {
	if r.Spelling.DecimalSep == ',' {
		return ','
	}
	return '.'
}

// largest is the greatest stored value that the hot path may accept.
func (r Rule) largest() uint64 {
	switch {
	case r.Type.Kind == batch.Integer:
		return math.MaxInt32
	case r.Type.Kind == batch.Decimal && r.Type.Size <= 18:
		return uint64(batch.Pow10[r.Type.Size] - 1)
	}
	return math.MaxInt64
}

const (
	ones   = 0x0101010101010101
	zeroes = '0' * ones
	highs  = 0x80 * ones
)

// lastBytes is the n bytes before end, less '0' each, in the top of a word whose other bytes are 0.
func lastBytes(data []byte, end, n uint32) uint64 {
	return (binary.LittleEndian.Uint64(data[end-8:end]) ^ zeroes) & (^uint64(0) << ((64 - 8*n) & 63))
}

// nonDigits has a bit set for some byte of the word that is above 9.
func nonDigits(word uint64) uint64 { return (word + 0x76*ones | word) & highs }

// eightDigits is the number whose digits are the bytes of word, the first in the lowest byte.
func eightDigits(word uint64) uint64 {
	word = word * (10<<8 + 1) >> 8 & 0x00ff00ff00ff00ff
	word = word * (100<<16 + 1) >> 16 & 0x0000ffff0000ffff
	return word * (10000<<32 + 1) >> 32
}

// longDigits reads a run of up to 19 digits.
func longDigits(data []byte, start, end uint32) (value uint64, ok bool) {
	if end-start > 19 || start < 8 {
		return 0, false
	}
	var bad uint64
	for start < end {
		n := (end-start-1)%8 + 1
		start += n
		word := lastBytes(data, start, n)
		value, bad = value*1e8+eightDigits(word), bad|nonDigits(word)
	}
	return value, bad == 0
}

// unsigned splits off a minus sign. It returns 1 for one, and otherwise 0.
func unsigned(data []byte, span batch.Span) (start uint32, negative uint64) {
	if data[span.Start] == '-' {
		negative = 1
	}
	return span.Start + uint32(negative), negative
}

func signed(size, negative uint64) int64 { return int64(size ^ -negative + negative) }

func plainIntegers(values []int64, spans []batch.Span, data []byte, largest uint64) int {
	values = values[:len(spans)]
	for i, span := range spans {
		if span.Start == span.End || span.End < 8 {
			return i
		}
		start, negative := unsigned(data, span)
		n := span.End - start
		var size uint64
		var ok bool
		if n <= 8 {
			word := lastBytes(data, span.End, n)
			size, ok = eightDigits(word), nonDigits(word) == 0
		} else {
			size, ok = longDigits(data, start, span.End)
		}
		if !ok || size < leastOfLength[n] || size > largest {
			return i
		}
		values[i] = signed(size, negative)
	}
	return len(spans)
}

// leastOfLength is the least number that is spelled with so many digits and no leading zero.
var leastOfLength = [...]uint64{math.MaxUint64, 0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18}

func plainDecimals(values []int64, spans []batch.Span, data []byte, largest uint64, scale int, point byte) int {
	values = values[:len(spans)]
	for i, span := range spans {
		if span.Start == span.End || span.Start < 8 {
			return i
		}
		start, negative := unsigned(data, span)
		n := span.End - start
		if n == 0 {
			return i
		}
		var size uint64
		var places, whole uint32
		if word := lastBytes(data, span.End, n); n > 8 {
			var ok bool
			if size, places, whole, ok = longDecimal(data, start, span.End, point); !ok {
				return i
			}
		} else if bad := nonDigits(word); bad == 0 {
			size, whole = eightDigits(word), n
		} else {
			// Close the gap that the point leaves, by moving the digits before it up.
			at := uint32(bits.TrailingZeros64(bad)) & 56
			places, whole = 7-at/8, n-8+at/8
			before := word & (1<<at - 1)
			word = word&(^uint64(0xff)<<at) | before<<8
			if data[span.End-places-1] != point || places == 0 || nonDigits(word) != 0 {
				return i
			}
			size = eightDigits(word)
		}
		if whole == 0 || int(places) > scale || whole > 1 && data[start] == '0' {
			return i
		}
		over, size := bits.Mul64(size, uint64(batch.Pow10[scale-int(places)]))
		if over != 0 || size > largest {
			return i
		}
		values[i] = signed(size, negative)
	}
	return len(spans)
}

func longDecimal(data []byte, start, end uint32, point byte) (size uint64, places, whole uint32, ok bool) {
	if end-start > 19 {
		return 0, 0, 0, false
	}
	at := end - 1
	for at > start && data[at] != point {
		at--
	}
	if at == start {
		size, ok = longDigits(data, start, end)
		return size, 0, end - start, ok
	}
	places = end - at - 1
	before, okBefore := longDigits(data, start, at)
	after, okAfter := longDigits(data, at+1, end)
	return before*uint64(batch.Pow10[places]) + after, places, at - start, okBefore && okAfter && places > 0
}

// appendPlainDoubles reads up to 15 digits. Those and a power of ten are exact as doubles, so their quotient is rounded right.
func appendPlainDoubles(values []float64, spans []batch.Span, data []byte) []float64 {
	for _, span := range spans {
		if span.Start == span.End || span.End-span.Start > 16 {
			break
		}
		start, negative := unsigned(data, span)
		if start == span.End {
			break
		}
		size, places, whole, ok := longDecimal(data, start, span.End, '.')
		if !ok || size >= 1e15 || whole > 1 && data[start] == '0' {
			break
		}
		values = append(values, math.Float64frombits(math.Float64bits(float64(size)/float64(batch.Pow10[places]))|negative<<63))
	}
	return values
}

func plainBooleans(values []int64, spans []batch.Span, data []byte) int {
	const lowerCase, spellsTrue, spellsFalse = 0x20 * ones, 0x65757274 << 32, 0x65736c6166 << 24
	values = values[:len(spans)]
	for i, span := range spans {
		n := span.End - span.Start
		if n-4 > 1 || span.End < 8 {
			return i
		}
		word := (binary.LittleEndian.Uint64(data[span.End-8:span.End]) | lowerCase) & (^uint64(0) << ((64 - 8*n) & 63))
		if word != [...]uint64{spellsTrue, spellsFalse}[n&1] {
			return i
		}
		values[i] = int64(5 - n)
	}
	return len(spans)
}

// isoDate reads the ten bytes of 2024-03-01 or 2024/03/01.
func isoDate(cell []byte) (days int64, ok bool) {
	head, tail := binary.LittleEndian.Uint64(cell), uint64(binary.LittleEndian.Uint16(cell[8:]))
	word := (head&0xffffffff | head>>8&0xffff00000000 | tail<<48) ^ zeroes
	pairs := word * (10<<8 + 1) >> 8
	year, month, day := int(pairs&0xff)*100+int(pairs>>16&0xff), int(pairs>>32&0xff), int(pairs>>48&0xff)
	marks := head & 0xff0000ff00000000
	if nonDigits(word) != 0 || marks != '-'<<56|'-'<<32 && marks != '/'<<56|'/'<<32 || uint(month-1) > 11 || day == 0 {
		return 0, false
	}
	return batch.Days(year, month, day), day <= 28 || day <= batch.DaysIn(year, month)
}

func plainDates(values []int64, spans []batch.Span, data []byte) int {
	values = values[:len(spans)]
	for i, span := range spans {
		if span.End-span.Start != 10 {
			return i
		}
		days, ok := isoDate(data[span.Start:span.End])
		if !ok {
			return i
		}
		values[i] = days
	}
	return len(spans)
}

// plainDateTimes reads 2024-03-01 09:30:00, also with a T, a fraction and a Z.
func plainDateTimes(values []int64, spans []batch.Span, data []byte, scale int) int {
	const length, colons = 19, 0xff0000ff0000
	values = values[:len(spans)]
	for i, span := range spans {
		cell := data[span.Start:span.End]
		if len(cell) < length || cell[10] != ' ' && cell[10] != 'T' {
			return i
		}
		days, ok := isoDate(cell)
		clock := binary.LittleEndian.Uint64(cell[11:]) ^ (zeroes&^colons | ':'*ones&colons)
		pairs := clock * (10<<8 + 1) >> 8
		hour, minute, second := pairs&0xff, pairs>>24&0xff, pairs>>48&0xff
		if !ok || nonDigits(clock)|clock&colons != 0 || hour > 23 || minute > 59 || second > 59 {
			return i
		}
		values[i] = days*batch.Day + int64(hour*3600+minute*60+second)*batch.Second
		end := span.End
		if data[end-1] == 'Z' {
			end--
		}
		if rest := end - span.Start - length; rest > 0 {
			if rest < 2 || rest > 7 || cell[length] != '.' {
				return i
			}
			fraction := lastBytes(data, end, rest-1)
			micros := int64(eightDigits(fraction)) * batch.Pow10[7-rest]
			if nonDigits(fraction) != 0 || scale < 6 && micros%batch.Pow10[6-scale] != 0 {
				return i
			}
			values[i] += micros
		}
	}
	return len(spans)
}
