package postgres

import (
	"encoding/binary"
	"math"
	"math/big"
	"slices"

	"ccvfs/backends/database"
	"ccvfs/batch"
)

// wire is a type's form in binary COPY, where each value follows its length.
type wire struct {
	// width counts the bytes of a value, without those of its text.
	width int
	// zero is the value from which PostgreSQL counts.
	zero    int64
	numeric bool
}

func wireOf(column database.Column) (form wire, ok bool) {
	const epochDays = 10957 // 2000-01-01
	switch column.Native {
	case "text", "varchar", "bpchar", "bytea", "json":
	case "bool", "jsonb": // whose text follows a version
		form.width = 1
	case "int2":
		form.width = 2
	case "int4", "float4":
		form.width = 4
	case "int8", "float8", "time":
		form.width = 8
	case "date":
		form = wire{width: 4, zero: epochDays}
	case "timestamp", "timestamptz":
		form = wire{width: 8, zero: epochDays * batch.Day}
	case "numeric":
		return wire{numeric: true}, column.Type.Kind.Exact()
	default:
		return form, false
	}
	return form, true
}

// binaryWires is nil for a load that must go as text.
func binaryWires(load database.Load) (wires []wire) {
	for _, column := range load.Columns {
		form, ok := wireOf(column)
		if !ok || load.Table.TextOnly {
			return nil
		}
		wires = append(wires, form)
	}
	return wires
}

// binaryEncoder finds the size of each row, and then fills the rows in column by column.
type binaryEncoder struct {
	wires  []wire
	fields []field

	data []byte
	// at is where the next value of each row goes, and ends where the row ends.
	at, ends []int
	first    int // the row of the vectors that at starts with
}

// field is a column of the rows being encoded.
type field struct {
	wire
	*batch.Vector
	// ints has the values of those rows, unless they are text.
	ints []int64

	bits  []int64
	spelt batch.Vector
}

var bigEndian = binary.BigEndian

const lengthSize = 4

func (e *binaryEncoder) encode(to *database.Rows, cols []*batch.Vector, first, end int) {
	fixed := 2
	for i, form := range e.wires {
		e.fields[i].take(form, cols[i], first, end)
		fixed += lengthSize + e.fields[i].width
	}
	e.first, e.at = first, batch.Resize(e.at, end-first)
	clear(e.at)
	for i := range e.fields {
		e.measure(&e.fields[i])
	}
	size, ends := len(to.Data), to.Ends
	for row, varying := range e.at {
		e.at[row] = size + 2
		size += fixed + varying
		ends = append(ends, size)
	}
	to.Data, to.Ends = slices.Grow(to.Data, size-len(to.Data))[:size], ends
	e.data, e.ends = to.Data, ends[len(ends)-len(e.at):]
	for _, at := range e.at {
		bigEndian.PutUint16(to.Data[at-2:], uint16(len(e.wires)))
	}
	for i := range e.fields {
		switch f := &e.fields[i]; {
		case f.ints == nil:
			e.putTexts(f)
		case f.numeric:
			e.putNumerics(f)
		default:
			e.putInts(f)
		}
	}
}

func (f *field) take(form wire, v *batch.Vector, first, end int) {
	f.wire, f.Vector, f.ints = form, v, nil
	switch {
	case v.Type.Kind.HasSpans():
	case v.Type.Kind == batch.Double:
		f.ints = f.bits[:0]
		for _, value := range v.Floats[first:end] {
			if form.width == 4 {
				f.ints = append(f.ints, int64(math.Float32bits(float32(value))))
			} else {
				f.ints = append(f.ints, int64(math.Float64bits(value)))
			}
		}
		f.bits = f.ints
	case form.numeric:
		f.takeNumerics(first, end)
	default:
		f.ints = v.Ints[first:end]
	}
}

// measure adds to each row what the field makes it longer or shorter than its width.
func (e *binaryEncoder) measure(f *field) {
	sizes := e.at
	if f.ints == nil {
		for row, span := range f.Spans[e.first:][:len(sizes)] {
			sizes[row] += int(span.End - span.Start)
		}
	}
	for row := 0; len(f.Nulls) > 0 && row < len(sizes); row++ {
		if f.Nulls.Has(e.first + row) {
			sizes[row] -= f.width
		}
	}
}

func putNull(data []byte, at int) (next int) {
	bigEndian.PutUint32(data[at:], math.MaxUint32)
	return at + lengthSize
}

func (e *binaryEncoder) putInts(f *field) {
	data, next, nulls, first, width, zero := e.data, e.at[:len(f.ints)], f.Nulls, e.first, f.width, f.zero
	for row, n := range f.ints {
		at := next[row]
		next[row] = at + lengthSize + width
		switch n -= zero; {
		case nulls.Has(first + row):
			next[row] = putNull(data, at)
		case width == 8:
			value := (*[12]byte)(data[at : at+12])
			bigEndian.PutUint32(value[:], 8)
			bigEndian.PutUint64(value[lengthSize:], uint64(n))
		case width == 4:
			bigEndian.PutUint64(data[at:at+8], 4<<32|uint64(uint32(n)))
		case width == 2:
			bigEndian.PutUint32(data[at:], 2)
			bigEndian.PutUint16(data[at+lengthSize:], uint16(n))
		default:
			bigEndian.PutUint32(data[at:], 1)
			data[at+lengthSize] = byte(n)
		}
	}
}

func (e *binaryEncoder) putTexts(f *field) {
	const short, jsonbVersion = 16, 1
	data, next, nulls, first, text, width := e.data, e.at, f.Nulls, e.first, f.Data, f.width
	ends := e.ends[:len(next)]
	for row, span := range f.Spans[first:][:len(next)] {
		at, start, size := next[row], int(span.Start), int(span.End-span.Start)
		next[row] = at + lengthSize + width + size
		switch {
		case nulls.Has(first + row):
			next[row] = putNull(data, at)
		case width == 0 && size <= short && start+short <= len(text) && at+lengthSize+short <= ends[row]:
			// A copy of constant size needs no call. The row's later values overwrite the excess.
			value, from := (*[lengthSize + short]byte)(data[at:at+lengthSize+short]), *(*[short]byte)(text[start : start+short])
			bigEndian.PutUint32(value[:], uint32(size))
			*(*[short]byte)(value[lengthSize:]) = from
		default:
			if bigEndian.PutUint32(data[at:], uint32(width+size)); width > 0 {
				data[at+lengthSize] = jsonbVersion
			}
			copy(data[at+lengthSize+width:], text[start:start+size])
		}
	}
}

// A numeric is a header and digits in base 10,000, with the point between two of them.
const numericHeaderSize, numericBase = 8, 10_000

// padding takes a value to the next scale that is a whole number of digits.
func padding(scale int) uint64 { return uint64(batch.Pow10[-scale&3]) }

func numericHeader(digits, scale int) uint64 {
	weight := uint16(digits - (scale+3)/4 - 1)
	return uint64(digits)<<48 | uint64(weight)<<32 | uint64(scale)
}

const numericMinus = 0x4000 << 16

// takeNumerics gives all values as many digits as the largest has, since the
// server drops leading zeros. Where one is too large for that, it spells each by itself.
func (f *field) takeNumerics(first, end int) {
	v, scale := f.Vector, f.Type.Scale
	if !v.Wide() {
		var largest uint64
		for _, n := range v.Ints[first:end] {
			largest = max(largest, uint64(max(n, -n)))
		}
		if largest < 1e16 {
			f.ints, f.width = v.Ints[first:end], numericHeaderSize
			for rest := largest * padding(scale); rest > 0; rest /= numericBase {
				f.width += 2
			}
			return
		}
	}
	f.Vector = &f.spelt
	f.Nulls, f.Spans, f.Data = v.Nulls, batch.Resize(f.Spans, end), f.Data[:0]
	for row := first; row < end; row++ {
		start := len(f.Data)
		if !v.Nulls.Has(row) {
			f.Data = appendNumeric(f.Data, v.Unscaled(row), scale)
		}
		f.Spans[row] = batch.Span{Start: uint32(start), End: uint32(len(f.Data))}
	}
}

func (e *binaryEncoder) putNumerics(f *field) {
	data, next, nulls, first, width := e.data, e.at[:len(f.ints)], f.Nulls, e.first, f.width
	header, factor := numericHeader((width-numericHeaderSize)/2, f.Type.Scale), padding(f.Type.Scale)
	for row, n := range f.ints {
		at := next[row]
		if nulls.Has(first + row) {
			next[row] = putNull(data, at)
			continue
		}
		next[row] = at + lengthSize + width
		value := data[at : at+lengthSize+width]
		bigEndian.PutUint32(value, uint32(width))
		bigEndian.PutUint64(value[lengthSize:], header|uint64(n>>63)&numericMinus)
		rest := uint64(max(n, -n)) * factor
		for digit := len(value) - 2; digit >= lengthSize+numericHeaderSize; digit -= 2 {
			bigEndian.PutUint16(value[digit:], uint16(rest%numericBase))
			rest /= numericBase
		}
	}
}

func appendNumeric(dst []byte, unscaled *big.Int, scale int) []byte {
	var digits []uint16 // the least significant first
	rest, digit := new(big.Int).Mul(unscaled, new(big.Int).SetUint64(padding(scale))), new(big.Int)
	for rest.Abs(rest); rest.Sign() > 0; digits = append(digits, uint16(digit.Uint64())) {
		rest.QuoRem(rest, big.NewInt(numericBase), digit)
	}
	header := numericHeader(len(digits), scale)
	if unscaled.Sign() < 0 {
		header |= numericMinus
	}
	dst = bigEndian.AppendUint64(dst, header)
	for _, digit := range slices.Backward(digits) {
		dst = bigEndian.AppendUint16(dst, digit)
	}
	return dst
}
