package parquet

import (
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"math"
	"math/big"
	"time"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"

	"ccvfs/batch"
	"ccvfs/tables/columnar"
)

// leaf is a stored column.
type leaf struct {
	levels
	physical format.Type
	width    int // in bytes, where that is fixed
	meaning  meaning
}

// meaning is how stored values differ from those of their vectors.
type meaning uint8

const (
	asStored meaning = iota
	unsigned
	milliseconds
	nanoseconds
	bigEndian
	uuid
	half
	interval
)

func isStorable(e *format.SchemaElement) bool {
	if decimal, ok := logicalType(e).(*format.DecimalType); ok {
		if decimal.Precision < 1 || decimal.Precision > 1000 || decimal.Scale < 0 || decimal.Scale > decimal.Precision {
			return false
		}
	}
	t := e.Type.V
	return e.Type.Valid && t >= format.Boolean && (t < format.FixedLenByteArray || t == format.FixedLenByteArray && e.TypeLength.V > 0)
}

// describe learns how a column is stored, and returns what it means. An
// annotation that is unknown, or does not suit the physical type, is ignored.
func (l *leaf) describe(e *format.SchemaElement) columnar.Leaf {
	l.physical = e.Type.V
	l.width = [...]int{0, 4, 8, 12, 4, 8, 0, int(e.TypeLength.V)}[l.physical]
	kind := [...]batch.Kind{batch.Boolean, batch.Integer, batch.BigInt, batch.DateTime, batch.Double, batch.Double, batch.Bytes, batch.Bytes}[l.physical]
	whole, bytes := kind == batch.Integer || kind == batch.BigInt, kind == batch.Bytes
	is := func(m meaning, t batch.Type) columnar.Leaf {
		l.meaning = m
		return columnar.Leaf{Type: t, Nanos: m == nanoseconds}
	}
	clock := func(kind batch.Kind, unit format.TimeUnit) columnar.Leaf {
		switch unit.Value.Duration() {
		case time.Millisecond:
			return is(milliseconds, batch.Type{Kind: kind, Scale: 3})
		case time.Microsecond:
			return is(asStored, batch.Type{Kind: kind, Scale: 6})
		}
		return is(nanoseconds, batch.Type{Kind: kind, Scale: 6})
	}
	switch t := logicalType(e).(type) {
	case *format.StringType, *format.EnumType:
		if bytes {
			return is(asStored, batch.Type{Kind: batch.Text})
		}
	case *format.JsonType:
		if bytes {
			return is(asStored, batch.Type{Kind: batch.JSON})
		}
	case *format.UUIDType:
		if bytes && l.width == 16 {
			return is(uuid, batch.Type{Kind: batch.Text, Size: 36})
		}
	case *format.Float16Type:
		if l.width == 2 {
			return is(half, batch.Type{Kind: batch.Double})
		}
	case *format.DecimalType:
		if decimal := (batch.Type{Kind: batch.Decimal, Size: int(t.Precision), Scale: int(t.Scale)}); bytes {
			return is(bigEndian, decimal)
		} else if whole {
			return is(asStored, decimal)
		}
	case *format.IntType:
		if !t.IsSigned && kind == batch.BigInt {
			return is(unsigned, batch.Type{Kind: batch.Decimal, Size: 20})
		} else if !t.IsSigned && whole && t.BitWidth == 32 {
			return is(unsigned, batch.Type{Kind: batch.BigInt})
		}
	case *format.DateType:
		if whole {
			return is(asStored, batch.Type{Kind: batch.Date})
		}
	case *format.TimeType:
		if whole && t.Unit.Value != nil {
			return clock(batch.Time, t.Unit)
		}
	case *format.TimestampType:
		if whole && t.Unit.Value != nil {
			described := clock(batch.DateTime, t.Unit)
			described.Local = !t.IsAdjustedToUTC
			return described
		}
	}
	switch {
	case l.physical == format.Int96:
		return is(nanoseconds, batch.Type{Kind: kind, Scale: 6})
	case bytes && l.width == 12 && e.ConvertedType.V == deprecated.Interval:
		return is(interval, batch.Type{Kind: batch.JSON})
	case bytes:
		return is(asStored, batch.Type{Kind: kind, Size: l.width})
	}
	return is(asStored, batch.Type{Kind: kind})
}

// decode makes c the first n plainly encoded values, which it may borrow, and returns the rest.
func (l *leaf) decode(c *columnar.Cells, t batch.Type, plain []byte, n int) (rest []byte, err error) {
	c.Reset(t)
	if l.physical == format.Boolean || n < 0 || n > len(plain)+1 || n*l.width > len(plain) {
		return nil, columnar.Short()
	}
	data, rest := plain[:n*l.width], plain[n*l.width:]
	switch l.physical {
	case format.Int32:
		c.Ints = widen(batch.Resize(c.Ints, n), data)
	case format.Int64:
		c.Ints = batch.Resize(c.Ints, n)
		copy(columnar.Bytes(c.Ints), data)
	case format.Int96:
		decodeInt96(c, data)
		return rest, nil
	case format.Float, format.Double:
		c.SetFloats(data, l.width)
	case format.FixedLenByteArray:
		c.Data, c.Spans = data, batch.Resize(c.Spans, n)
		for i := range c.Spans {
			c.Spans[i] = batch.Span{Start: uint32(i * l.width), End: uint32((i + 1) * l.width)}
		}
	default:
		c.Spans = batch.Resize(c.Spans, n)
		end := findSpans(c.Spans, plain)
		if end > len(plain) {
			return nil, columnar.Short()
		}
		c.Data, rest = plain[:end], plain[end:]
	}
	l.interpret(c)
	return rest, nil
}

func widen(dst []int64, data []byte) []int64 {
	for i := range dst {
		dst[i] = int64(int32(binary.LittleEndian.Uint32(data[4*i : 4*i+4])))
	}
	return dst
}

// findSpans follows the lengths that precede values. It returns where the last ends, which may be past the data.
func findSpans(spans []batch.Span, data []byte) (end int) {
	for i := range spans {
		start := end + 4
		if start > len(data) {
			return start
		}
		end = start + int(binary.LittleEndian.Uint32(data[start-4:start]))
		spans[i] = batch.Span{Start: uint32(start), End: uint32(end)}
	}
	return end
}

func decodeInt96(c *columnar.Cells, data []byte) {
	const julianDayOfEpoch = 2440588
	c.Ints, c.Nanos = batch.Resize(c.Ints, len(data)/12), batch.Resize(c.Nanos, len(data)/12)
	for i := range c.Ints {
		nanos, day := binary.LittleEndian.Uint64(data[12*i:]), binary.LittleEndian.Uint32(data[12*i+8:])
		c.SetTime(i, (int64(int32(day))-julianDayOfEpoch)*86400, int64(nanos))
	}
}

func (l *leaf) interpret(c *columnar.Cells) {
	switch l.meaning {
	case unsigned:
		toUnsigned(c, l.width)
	case milliseconds:
		for i, millis := range c.Ints {
			c.Ints[i] = max(math.MinInt64/2000, min(millis, math.MaxInt64/2000)) * 1000
		}
	case nanoseconds:
		c.Nanos = batch.Resize(c.Nanos, len(c.Ints))
		for i, nanos := range c.Ints {
			c.SetTime(i, 0, nanos)
		}
	case bigEndian:
		toDecimals(c)
	case half:
		for i := range c.Spans {
			c.Floats = append(c.Floats, fromHalf(binary.LittleEndian.Uint16(c.Bytes(i))))
		}
		c.Spans, c.Data = c.Spans[:0], nil
	case uuid:
		c.Build(c.Type, len(c.Spans), func(dst []byte, i int) []byte {
			id := c.Bytes(i)
			for _, size := range [...]int{4, 2, 2, 2} {
				dst, id = append(hex.AppendEncode(dst, id[:size]), '-'), id[size:]
			}
			return hex.AppendEncode(dst, id)
		})
	case interval:
		c.Build(c.Type, len(c.Spans), func(dst []byte, i int) []byte {
			b, le := c.Bytes(i), binary.LittleEndian
			return fmt.Appendf(dst, `{"months":%d,"days":%d,"milliseconds":%d}`, le.Uint32(b), le.Uint32(b[4:]), le.Uint32(b[8:]))
		})
	}
}

func toUnsigned(c *columnar.Cells, width int) {
	signed := c.Ints
	c.Ints = c.Ints[:0]
	for _, n := range signed {
		switch {
		case width == 4:
			c.AppendInt(int64(uint32(n)))
		case n >= 0:
			c.AppendInt(n)
		default:
			c.AppendBig(new(big.Int).SetUint64(uint64(n)))
		}
	}
}

// toDecimals reads Spans as big-endian numbers in two's complement.
func toDecimals(c *columnar.Cells) {
	for i := range c.Spans {
		stored := c.Bytes(i)
		if n, fits := smallDecimal(stored); fits {
			c.AppendInt(n)
			continue
		}
		n := new(big.Int).SetBytes(stored)
		if int8(stored[0]) < 0 {
			n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(stored))))
		}
		c.AppendBig(n)
	}
	c.Spans, c.Data = c.Spans[:0], nil
}

func smallDecimal(stored []byte) (n int64, fits bool) {
	if len(stored) < 8 {
		for _, b := range stored {
			n = n<<8 | int64(b)
		}
		unused := 64 - 8*len(stored)
		return n << unused >> unused, true
	}
	high := stored[:len(stored)-8]
	n = int64(binary.BigEndian.Uint64(stored[len(high):]))
	if len(high) == 8 {
		return n, int64(binary.BigEndian.Uint64(high)) == n>>63
	}
	for _, b := range high {
		if b != byte(n>>63) {
			return 0, false
		}
	}
	return n, true
}

func fromHalf(bits uint16) float64 {
	sign, exponent, fraction := 1-2*float64(bits>>15), int(bits>>10&31), float64(bits&1023)
	switch {
	case exponent == 0:
		return sign * math.Ldexp(fraction, -24)
	case exponent < 31:
		return sign * math.Ldexp(1024+fraction, exponent-25)
	case fraction == 0:
		return math.Inf(int(sign))
	}
	return math.NaN()
}
