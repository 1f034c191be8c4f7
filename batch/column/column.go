// Package column copies, compares and packs vectors. It imports only batch.
package column

import (
	"bytes"
	"cmp"
	"slices"
	"unsafe"

	"ccvfs/batch"
)

// BatchRows is the length of the batches that operators make: a few vectors of it fit a core's cache.
const BatchRows = 4096

// NewBatch returns an empty batch with vectors of the given types.
func NewBatch(types []batch.Type) *batch.Batch {
	b := &batch.Batch{Cols: make([]*batch.Vector, len(types))}
	for i, t := range types {
		b.Cols[i] = &batch.Vector{Type: t}
	}
	return b
}

// Empty removes the rows of a batch that owns its vectors, and keeps their memory.
func Empty(b *batch.Batch) {
	b.Rows = 0
	for _, v := range b.Cols {
		v.Reset(v.Type)
	}
}

// Footprint is about the bytes held by vectors that own their text.
func Footprint(vectors []*batch.Vector) (size int64) {
	for _, v := range vectors {
		size += v.Footprint()
	}
	return size
}

// Filled is the part of Footprint that rows take up.
func Filled(vectors []*batch.Vector) (size int64) {
	for _, v := range vectors {
		size += int64(8*v.Len() + 72*len(v.Big) + len(v.Data))
	}
	return size
}

// Sequence returns the rows from 0 to n-1, in the memory of rows.
func Sequence(rows []int32, n int) []int32 {
	rows = batch.Resize(rows, n)
	for i := range rows {
		rows[i] = int32(i)
	}
	return rows
}

// Extend lengthens s to n elements with zeros. It grows by doubling, where append would copy more often.
func Extend[T any](s []T, n int) []T {
	old := len(s)
	s = reserve(s, n-old)[:n]
	clear(s[old:])
	return s
}

// Zeros is make for a slice that is read before it is written. Reading first would make the system map each fresh page twice.
func Zeros[T any](n int) []T {
	const page = 4096
	s, zero := make([]T, n), *new(T)
	for i := 0; i < n; i += page / int(unsafe.Sizeof(zero)) {
		s[i] = zero
	}
	return s
}

func reserve[T any](s []T, more int) []T {
	if len(s)+more > cap(s) {
		return slices.Grow(s, max(more, len(s)))
	}
	return s
}

// Reserve makes room in v for so many more rows and bytes of text.
func Reserve(v *batch.Vector, rows, text int) {
	switch {
	case v.Type.Kind.HasSpans():
		v.Spans, v.Data = reserve(v.Spans, rows), reserve(v.Data, text+shortText)
	case v.Type.Kind == batch.Double:
		v.Floats = reserve(v.Floats, rows)
	default:
		v.Ints = reserve(v.Ints, rows)
	}
}

// Append copies all of src to the end of dst, which must own its text.
func Append(dst, src *batch.Vector) {
	if dst.Wide() || src.Wide() {
		for row := range src.Len() {
			dst.AppendRow(src, row)
		}
		return
	}
	start := dst.Len()
	dst.Nulls.Place(start, src.Nulls, 0, src.Len())
	dst.Ints = append(reserve(dst.Ints, len(src.Ints)), src.Ints...)
	dst.Floats = append(reserve(dst.Floats, len(src.Floats)), src.Floats...)
	dst.Spans = append(reserve(dst.Spans, len(src.Spans)), src.Spans...)
	adoptText(dst, start, src.Data)
}

// AppendRows copies the given rows of src to the end of dst, which must own its text.
func AppendRows(dst, src *batch.Vector, rows []int32) {
	if dst.Wide() || src.Wide() {
		for _, row := range rows {
			dst.AppendRow(src, int(row))
		}
		return
	}
	start := dst.Len()
	dst.Nulls.Gather(start, src.Nulls, rows)
	dst.Ints = AppendPicked(dst.Ints, src.Ints, rows)
	dst.Floats = AppendPicked(dst.Floats, src.Floats, rows)
	dst.Spans = AppendPicked(dst.Spans, src.Spans, rows)
	adoptText(dst, start, src.Data)
}

// AppendPicked adds the given elements of src to dst, unless src is empty.
func AppendPicked[T any](dst, src []T, rows []int32) []T {
	if len(src) == 0 {
		return dst
	}
	dst = reserve(dst, len(rows))
	added := dst[len(dst):][:len(rows)]
	for i, row := range rows {
		added[i] = src[row]
	}
	return dst[:len(dst)+len(rows)]
}

// TextSize is the bytes that a copy of each value takes.
func TextSize(spans []batch.Span) (size int) {
	for _, span := range spans {
		size += int(span.End - span.Start)
	}
	return size
}

// shortText is copied whole, which is cheaper than a call that copies less.
const shortText = 16

// adoptText copies into v the text of its rows from start on, which still point into data.
func adoptText(v *batch.Vector, start int, data []byte) {
	if len(v.Spans) <= start {
		return
	}
	spans := v.Spans[start:]
	at, size := len(v.Data), TextSize(spans)
	own := reserve(v.Data, size+shortText)[:at+size+shortText]
	for i, span := range spans {
		from, length := int(span.Start), int(span.End-span.Start)
		if length <= shortText && from+shortText <= len(data) {
			*(*[shortText]byte)(own[at:]) = [shortText]byte(data[from:])
		} else {
			copy(own[at:], data[from:span.End])
		}
		spans[i] = batch.Span{Start: uint32(at), End: uint32(at + length)}
		at += length
	}
	v.Data = own[:at]
}

// AppendBatch copies all rows of src to the end of dst.
func AppendBatch(dst, src *batch.Batch) {
	for i, v := range dst.Cols {
		Append(v, src.Cols[i])
	}
	dst.Rows += src.Rows
}

// Copy returns the given rows of a batch in memory of their own.
func Copy(b *batch.Batch, rows []int32) *batch.Batch {
	copied := &batch.Batch{Rows: len(rows), Cols: make([]*batch.Vector, len(b.Cols))}
	for i, v := range b.Cols {
		copied.Cols[i] = &batch.Vector{Type: v.Type}
		AppendRows(copied.Cols[i], v, rows)
	}
	return copied
}

// Slice is a view of the rows of a batch from start up to end.
func Slice(b *batch.Batch, start, end int) *batch.Batch {
	view := &batch.Batch{Rows: end - start, Cols: make([]*batch.Vector, len(b.Cols))}
	for i, v := range b.Cols {
		cut := &batch.Vector{
			Type: v.Type, Data: v.Data, CodeCount: v.CodeCount,
			Ints: within(v.Ints, start, end), Floats: within(v.Floats, start, end), Big: within(v.Big, start, end),
			Spans: within(v.Spans, start, end), Codes: within(v.Codes, start, end),
		}
		cut.Nulls.Place(0, v.Nulls, start, end)
		view.Cols[i] = cut
	}
	return view
}

func within[T any](s []T, start, end int) []T {
	if len(s) == 0 {
		return nil
	}
	return s[start:end:end]
}

// EmitSlices emits a long batch in pieces.
func EmitSlices(b *batch.Batch, emit batch.Emit) error {
	for start := 0; start < b.Rows; start += BatchRows {
		if err := emit(Slice(b, start, min(start+BatchRows, b.Rows))); err != nil {
			return err
		}
	}
	return nil
}

// Compare orders row i of a and row j of b, which store their values alike. NULL comes first, and text is ordered by its bytes.
func Compare(a *batch.Vector, i int, b *batch.Vector, j int) int {
	if aNull, bNull := a.Nulls.Has(i), b.Nulls.Has(j); aNull || bNull {
		return Bit(bNull) - Bit(aNull)
	}
	switch {
	case len(a.Spans) > 0:
		return bytes.Compare(a.Bytes(i), b.Bytes(j))
	case len(a.Floats) > 0:
		return cmp.Compare(a.Floats[i], b.Floats[j])
	case a.Wide() || b.Wide():
		return a.Unscaled(i).Cmp(b.Unscaled(j))
	}
	return cmp.Compare(a.Ints[i], b.Ints[j])
}

// Bit is 1 for true. It compiles to no branch, so kernels count with it.
func Bit(b bool) int {
	if b {
		return 1
	}
	return 0
}

// AtMost is min without a branch, which the compiler would use for an index.
func AtMost(n, limit uint64) uint64 { return n - (n-limit)&-uint64(Bit(n > limit)) }
