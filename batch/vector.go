package batch

import (
	"math/big"
	"slices"
)

// Span is the place of one value in Vector.Data.
type Span struct{ Start, End uint32 }

// Vector is the values of one column in one batch. Its Type's Kind says which
// slice is in use; that slice has an element for every row, and the element of
// a NULL row is zero or empty.
type Vector struct {
	Type  Type
	Nulls Nulls

	Ints   []int64
	Floats []float64
	// Big takes the place of Ints in a Decimal vector with a value beyond 64
	// bits. Its elements are shared and never changed.
	Big []*big.Int

	// Spans may overlap, repeat and leave gaps, so Data can be a read buffer or a dictionary.
	Spans []Span
	Data  []byte

	// Codes is an optional shortcut for a vector with Spans: rows with the same
	// code have the same value. Every code is below CodeCount; those of NULL rows mean nothing.
	Codes     []uint32
	CodeCount int

	// Marks is set only on cells that still await typing, by formats that know
	// more about a cell than its text. Without it every cell is Spelled.
	Marks []Mark
}

// Mark is what a file says about the text of an untyped cell.
type Mark uint8

// The marks.
const (
	Spelled Mark = iota // as a person or a program typed it, in the file's own style
	Literal             // a number, true, false, or an ISO date or time, whatever the file's style
	String              // text that is no number, though it may spell a date
	Nested              // a JSON object or array
)

// Len is the number of rows.
func (v *Vector) Len() int { return len(v.Ints) + len(v.Floats) + len(v.Big) + len(v.Spans) }

// Wide reports whether the values are in Big.
func (v *Vector) Wide() bool { return len(v.Big) > 0 }

// Bytes is the value of a row of a vector with Spans.
func (v *Vector) Bytes(row int) []byte {
	span := v.Spans[row]
	return v.Data[span.Start:span.End:span.End]
}

// Unscaled is the value of a row of an exact vector, times 10^Scale. The caller must not change it.
func (v *Vector) Unscaled(row int) *big.Int {
	if v.Wide() {
		return v.Big[row]
	}
	return big.NewInt(v.Ints[row])
}

// Reset empties the vector and keeps its memory. Data must be the vector's own before anything is appended.
func (v *Vector) Reset(t Type) {
	*v = Vector{
		Type: t, Nulls: v.Nulls[:0], Ints: v.Ints[:0], Floats: v.Floats[:0], Big: v.Big[:0],
		Spans: v.Spans[:0], Data: v.Data[:0], Codes: v.Codes[:0], Marks: v.Marks[:0],
	}
}

// AppendNull adds a NULL.
func (v *Vector) AppendNull() {
	v.Nulls.Set(v.Len())
	switch {
	case v.Type.Kind.HasSpans():
		v.Spans = append(v.Spans, Span{})
	case v.Type.Kind == Double:
		v.Floats = append(v.Floats, 0)
	default:
		v.AppendInt(0)
	}
}

// AppendInt adds a value to a vector of any kind that is stored in Ints.
func (v *Vector) AppendInt(n int64) {
	if v.Wide() {
		v.Big = append(v.Big, big.NewInt(n))
		return
	}
	v.Ints = append(v.Ints, n)
}

// AppendBig adds an unscaled value to a Decimal vector, which moves to Big if it must.
func (v *Vector) AppendBig(n *big.Int) {
	if !v.Wide() && n.IsInt64() {
		v.Ints = append(v.Ints, n.Int64())
		return
	}
	for _, small := range v.Ints {
		v.Big = append(v.Big, big.NewInt(small))
	}
	v.Ints, v.Big = v.Ints[:0], append(v.Big, n)
}

// AppendBytes adds a copy of value to a vector with Spans.
func (v *Vector) AppendBytes(value []byte) {
	start := len(v.Data)
	v.Data = append(v.Data, value...)
	v.EndValue(start)
}

// AppendString is AppendBytes for a string.
func (v *Vector) AppendString(value string) {
	start := len(v.Data)
	v.Data = append(v.Data, value...)
	v.EndValue(start)
}

// EndValue adds Data[start:], which the caller has just appended, as a row.
func (v *Vector) EndValue(start int) {
	v.Spans = append(v.Spans, Span{uint32(start), uint32(len(v.Data))})
}

// AppendRow adds a copy of one row of a vector of the same type.
func (v *Vector) AppendRow(from *Vector, row int) {
	switch {
	case from.Nulls.Has(row):
		v.AppendNull()
	case v.Type.Kind.HasSpans():
		v.AppendBytes(from.Bytes(row))
	case v.Type.Kind == Double:
		v.Floats = append(v.Floats, from.Floats[row])
	case from.Wide():
		v.AppendBig(from.Big[row])
	default:
		v.AppendInt(from.Ints[row])
	}
}

// Gather makes v the given rows of from, in that order. It borrows from's Data.
func (v *Vector) Gather(from *Vector, rows []int32) {
	v.Reset(from.Type)
	v.Data, v.CodeCount = from.Data, from.CodeCount
	v.Ints = gather(v.Ints, from.Ints, rows)
	v.Floats = gather(v.Floats, from.Floats, rows)
	v.Big = gather(v.Big, from.Big, rows)
	v.Spans = gather(v.Spans, from.Spans, rows)
	v.Codes = gather(v.Codes, from.Codes, rows)
	v.Marks = gather(v.Marks, from.Marks, rows)
	v.Nulls.Gather(0, from.Nulls, rows)
}

func gather[T any](dst, src []T, rows []int32) []T {
	if len(src) == 0 {
		return dst
	}
	dst = Resize(dst, len(rows))
	for i, row := range rows {
		dst[i] = src[row]
	}
	return dst
}

// Repeat makes v count copies of one row of from. It borrows from's Data.
func (v *Vector) Repeat(from *Vector, row, count int) {
	v.Reset(from.Type)
	v.Data = from.Data
	v.Ints = repeat(v.Ints, from.Ints, row, count)
	v.Floats = repeat(v.Floats, from.Floats, row, count)
	v.Big = repeat(v.Big, from.Big, row, count)
	v.Spans = repeat(v.Spans, from.Spans, row, count)
	if v.Type.Kind.HasSpans() {
		v.Codes, v.CodeCount = Resize(v.Codes, count), 1
		clear(v.Codes)
	}
	if from.Nulls.Has(row) {
		v.Nulls = repeat(v.Nulls, []uint64{1<<64 - 1}, 0, count/64)
		v.Nulls = append(v.Nulls, 1<<(count%64)-1)[:(count+63)/64]
	}
}

func repeat[T any](dst, src []T, row, count int) []T {
	if len(src) == 0 {
		return dst
	}
	dst = Resize(dst, count)
	for i := range dst {
		dst[i] = src[row]
	}
	return dst
}

// Clone copies the vector, and of Data only the bytes that its rows use.
func (v *Vector) Clone() *Vector {
	clone := &Vector{
		Type: v.Type, Nulls: slices.Clone(v.Nulls), Ints: slices.Clone(v.Ints), Floats: slices.Clone(v.Floats),
		Big: slices.Clone(v.Big), Codes: slices.Clone(v.Codes), CodeCount: v.CodeCount, Marks: slices.Clone(v.Marks),
	}
	used := 0
	for _, span := range v.Spans {
		used += int(span.End - span.Start)
	}
	if used >= len(v.Data) {
		clone.Spans, clone.Data = slices.Clone(v.Spans), slices.Clone(v.Data)
		return clone
	}
	clone.Spans, clone.Data = make([]Span, 0, len(v.Spans)), make([]byte, 0, used)
	for row := range v.Spans {
		clone.AppendBytes(v.Bytes(row))
	}
	return clone
}

// Footprint is about the number of bytes that the vector holds.
func (v *Vector) Footprint() int64 {
	const header, bigValue = 256, 80
	words := cap(v.Nulls) + cap(v.Ints) + cap(v.Floats) + cap(v.Spans)
	return int64(header + 8*words + bigValue*len(v.Big) + 4*cap(v.Codes) + cap(v.Data) + cap(v.Marks))
}

// Resize returns a slice of length n with unspecified content, in s's memory if that is enough.
func Resize[S ~[]T, T any](s S, n int) S {
	if n <= cap(s) {
		return s[:n]
	}
	return make(S, n, n+n/8)
}
