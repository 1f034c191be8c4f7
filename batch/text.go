package batch

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"math/bits"
	"strconv"
)

// Units of Time and DateTime.
const (
	Second int64 = 1_000_000
	Day          = 86_400 * Second
)

// Pow10 holds the powers of ten that fit an int64.
var Pow10 = [...]int64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18}

// AppendText appends a row that is not NULL as MySQL prints it: Boolean as 0 or
// 1, and decimals and times with exactly Scale digits after the point.
func (v *Vector) AppendText(dst []byte, row int) []byte {
	switch v.Type.Kind {
	case Text, Bytes, JSON:
		return append(dst, v.Bytes(row)...)
	case Double:
		return AppendDouble(dst, v.Floats[row])
	case Date:
		return appendDate(dst, v.Ints[row])
	case Time:
		return appendClock(dst, v.Ints[row], v.Type.Scale)
	case DateTime:
		days, clock := SplitDateTime(v.Ints[row])
		return appendClock(append(appendDate(dst, days), ' '), clock, v.Type.Scale)
	}
	if !v.Wide() && v.Type.Scale < wordDigits {
		return appendScaled(dst, v.Ints[row], v.Type.Scale)
	}
	start := len(dst)
	if v.Wide() {
		dst = v.Big[row].Append(dst, 10)
	} else {
		dst = appendScaled(dst, v.Ints[row], 0)
	}
	if dst = placePoint(dst, start, v.Type.Scale); v.Type == AnyDecimal {
		return bytes.TrimSuffix(bytes.TrimRight(dst, "0"), []byte("."))
	}
	return dst
}

// Numbers are printed so many digits at a time.
const wordDigits = 8

// appendScaled prints n with a point before its last scale digits, which are fewer than wordDigits.
func appendScaled(dst []byte, n int64, scale int) []byte {
	const zeros = 0x3030303030303030
	size := uint64(n)
	if n < 0 {
		dst, size = append(dst, '-'), -size
	}
	word, leading := digits(size%1e8), 0
	if size >= 1e8 {
		dst = appendScaled(dst, int64(size/1e8), 0)
	} else {
		leading = min(bits.TrailingZeros64(word)/8, wordDigits-1-scale)
	}
	word |= zeros
	dst = binary.LittleEndian.AppendUint64(dst, word>>(8*leading&63))[:len(dst)+wordDigits-leading-scale]
	if scale == 0 {
		return dst
	}
	return binary.LittleEndian.AppendUint64(dst, '.'|word>>(8*(wordDigits-scale)&63)<<8)[:len(dst)+1+scale]
}

// digits has the eight digits of n in its bytes, the first in the lowest. It halves all groups of digits at once.
func digits(n uint64) uint64 {
	fours := n/1e4 | n%1e4<<32
	hundreds := fours * 10486 >> 20 & 0x7f0000007f
	twos := hundreds | (fours-100*hundreds)<<16
	tens := twos * 103 >> 10 & 0x000f000f000f000f
	return tens | (twos-10*tens)<<8
}

// AppendShortText is AppendText, except that a time has a fraction only when it is not zero.
func (v *Vector) AppendShortText(dst []byte, row int) []byte {
	dst = v.AppendText(dst, row)
	if v.Type.Scale > 0 && v.Type.Kind >= Time && v.Ints[row]%Second == 0 {
		return dst[:len(dst)-v.Type.Scale-1]
	}
	return dst
}

// placePoint turns the integer in dst[start:] into a decimal with scale places.
func placePoint(dst []byte, start, scale int) []byte {
	if scale == 0 {
		return dst
	}
	if dst[start] == '-' {
		start++
	}
	for len(dst)-start <= scale {
		dst = insert(dst, start, '0')
	}
	return insert(dst, len(dst)-scale, '.')
}

func insert(dst []byte, at int, c byte) []byte {
	dst = append(dst, 0)
	for i := len(dst) - 1; i > at; i-- {
		dst[i] = dst[i-1]
	}
	dst[at] = c
	return dst
}

// AppendDouble appends the shortest text that reads back as f, with an exponent where MySQL uses one.
func AppendDouble(dst []byte, f float64) []byte {
	if size := math.Abs(f); size == 0 || size >= 1e-15 && size < 1e15 || math.IsNaN(f) || math.IsInf(f, 0) {
		return strconv.AppendFloat(dst, f, 'f', -1, 64)
	}
	start := len(dst)
	dst = strconv.AppendFloat(dst, f, 'e', -1, 64)
	if plus := bytes.IndexByte(dst[start:], '+'); plus >= 0 {
		return append(dst[:start+plus], dst[start+plus+1:]...)
	}
	return dst
}

func appendDate(dst []byte, days int64) []byte {
	year, month, day := Civil(days)
	if year < 0 || year > 9999 {
		return fmt.Appendf(dst, "%d-%02d-%02d", year, month, day)
	}
	dst = binary.LittleEndian.AppendUint64(dst, pair(year/100)|pair(year%100)<<16|'-'<<32|pair(month)<<40|'-'<<56)
	return binary.LittleEndian.AppendUint16(dst, uint16(pair(day)))
}

func appendClock(dst []byte, micros int64, scale int) []byte {
	if micros < 0 {
		dst, micros = append(dst, '-'), -micros
	}
	seconds := int(micros / Second)
	if seconds >= 100*3600 {
		dst = strconv.AppendInt(dst, int64(seconds/3600/100), 10)
	}
	dst = binary.LittleEndian.AppendUint64(dst, pair(seconds/3600%100)|':'<<16|pair(seconds/60%60)<<24|':'<<40|pair(seconds%60)<<48)
	if scale == 0 {
		return dst
	}
	fraction := int(micros % Second)
	dst = binary.LittleEndian.AppendUint64(dst, '.'|pair(fraction/10000)<<8|pair(fraction/100%100)<<24|pair(fraction%100)<<40)
	return dst[:len(dst)-7+scale]
}

// pair is the two digits of n, the first in the low byte.
func pair(n int) uint64 {
	tens := uint64(n) / 10
	return '0' + tens | ('0'+uint64(n)-10*tens)<<8
}
