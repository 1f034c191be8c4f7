package infer

import (
	"bytes"
	"math"
	"math/big"
	"strconv"

	"ccvfs/batch"
)

// maxNumberLength is far beyond any DECIMAL with its thousands marks.
const maxNumberLength = 128

// number is a decimal number as it was written: ±digits × 10^exponent.
type number struct {
	buffer   [maxNumberLength]byte
	count    int // of digits in buffer, which start and end with no zero
	exponent int
	negative bool

	places     int  // as written, with trailing zeros
	group      byte // the thousands mark, if any
	indian     bool // grouped as 12,34,567
	scientific bool
	codeLike   bool // a leading zero or plus, or a trailing point: the spelling may matter
}

func (n *number) digits() []byte { return n.buffer[:n.count] }

// whole is the count of digits before the point.
func (n *number) whole() int { return max(n.count+n.exponent, 0) }

// parse reads text with the given decimal separator. Separator 0 is a point with no thousands marks.
func (n *number) parse(text []byte, separator byte) bool {
	n.count, n.exponent, n.places, n.group = 0, 0, 0, 0
	n.negative, n.indian, n.scientific, n.codeLike = false, false, false, false
	if len(text) == 0 || len(text) > maxNumberLength {
		return false
	}
	if text[0] == '+' {
		text, n.codeLike = text[1:], true
	} else if text, n.negative = bytes.CutPrefix(text, []byte("-")); !n.negative {
		text, n.negative = bytes.CutPrefix(text, []byte("−"))
	}
	first := text
	whole := n.readDigits(&text)
	n.codeLike = n.codeLike || whole > 1 && first[0] == '0'
	if separator != 0 && len(text) > 0 && text[0] != separator && whole >= 1 && whole <= 3 && first[0] != '0' && !n.readGroups(&text, separator, whole) {
		return false
	}
	if len(text) > 0 && (text[0] == separator || separator == 0 && text[0] == '.') {
		text = text[1:]
		n.places = n.readDigits(&text)
		n.exponent, n.codeLike = -n.places, n.codeLike || n.places == 0
	}
	if whole+n.places == 0 || len(text) > 0 && !n.readExponent(text) {
		return false
	}
	for ; n.count > 0 && n.buffer[n.count-1] == '0'; n.count-- {
		n.exponent++
	}
	if n.count == 0 {
		n.exponent = 0
	}
	return true
}

func (n *number) readDigits(text *[]byte) int {
	length := 0
	for _, c := range *text {
		if c-'0' > 9 {
			break
		}
		if length++; c != '0' || n.count > 0 {
			n.buffer[n.count] = c
			n.count++
		}
	}
	*text = (*text)[length:]
	return length
}

// readGroups reads runs of three digits that all follow the same thousands mark, or India's 12,34,567.
func (n *number) readGroups(text *[]byte, separator byte, first int) bool {
	for _, mark := range [...]string{",", ".", " ", "'", "\u00a0", "\u202f", "’"} {
		last := 3
		for mark[0] != separator && bytes.HasPrefix(*text, []byte(mark)) {
			isFirst, before := n.group == 0, last
			*text, n.group = (*text)[len(mark):], mark[0]
			last = n.readDigits(text)
			n.indian = n.indian || isFirst && last == 2 && first <= 2 && mark == ","
			if n.indian && !isFirst && before != 2 || last != 3 && (!n.indian || last != 2) {
				return false
			}
		}
		if n.group != 0 {
			return last == 3
		}
	}
	return true
}

func (n *number) readExponent(text []byte) bool {
	if text[0]|0x20 != 'e' || len(text) > len("e-324") || n.group != 0 {
		return false
	}
	exponent, err := strconv.Atoi(string(text[1:]))
	n.exponent, n.places, n.scientific = n.exponent+exponent, max(n.places-exponent, 0), true
	return err == nil
}

// scaled is the number times 10^scale, if that is whole and fits 64 bits.
func (n *number) scaled(scale int) (int64, bool) {
	zeros := n.exponent + scale
	if n.count == 0 || zeros < 0 || n.count+zeros > 19 {
		return 0, n.count == 0
	}
	var size uint64
	for _, digit := range n.digits() {
		size = size*10 + uint64(digit-'0')
	}
	if size *= uint64(batch.Pow10[zeros]); n.negative {
		return -int64(size), size <= -math.MinInt64
	}
	return int64(size), size <= math.MaxInt64
}

// scaledBig is scaled for a number that is known to be whole at this scale.
func (n *number) scaledBig(scale int) *big.Int {
	value, _ := new(big.Int).SetString(string(n.digits())+string(bytes.Repeat([]byte("0"), n.exponent+scale)), 10)
	if n.negative {
		value.Neg(value)
	}
	return value
}

// double converts the number, and reports whether the shortest spelling of the result has the same digits.
func (n *number) double() (value float64, lossless bool) {
	const alwaysKept = 15
	if digits, small := n.scaled(-n.exponent); small {
		if value, ok := shortestDouble(uint64(max(digits, -digits)), n.exponent); ok && n.negative {
			return -value, true
		} else if ok {
			return value, true
		}
	}
	var space [maxNumberLength + 8]byte
	text := append(append(space[:0], '0'), n.digits()...)
	value, err := strconv.ParseFloat(string(strconv.AppendInt(append(text, 'e'), int64(n.exponent), 10)), 64)
	lossless = err == nil && (n.count <= alwaysKept && n.exponent > -300 || n.spells(value, -1))
	if n.negative {
		value = -value
	}
	return value, lossless
}

// spells reports whether value, printed with so many significant digits or with the fewest for -1, has the number's digits.
func (n *number) spells(value float64, digits int) bool {
	var space [maxNumberLength + 8]byte
	text := strconv.AppendFloat(space[:0], math.Abs(value), 'e', max(digits-1, -1), 64)
	mantissa, _, _ := bytes.Cut(text, []byte("e"))
	return mantissa[0] == n.buffer[0] && bytes.Equal(mantissa[min(2, len(mantissa)):], n.digits()[1:])
}
