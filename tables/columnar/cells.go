package columnar

import (
	"bytes"
	"fmt"
	"math/big"
	"math/bits"
	"slices"

	"ccvfs/batch"
	"ccvfs/tables/json"
)

// Cells is a run of values on their way from a file to a batch. A format
// decodes those that are not NULL, Leaf.Finish checks them, and Spread makes room for the NULLs.
type Cells struct {
	batch.Vector
	// Nanos has, for unfinished times that are stored in nanoseconds, those beyond each microsecond.
	Nanos []int64
	// Faults says why some values, by position, cannot be shown.
	Faults map[int]string

	// Data is usually borrowed, so the memory for values that are built is kept apart.
	own []byte
}

// Reset empties the cells and keeps their memory.
func (c *Cells) Reset(t batch.Type) {
	c.Vector.Reset(t)
	c.Data, c.own, c.Nanos, c.Faults = nil, c.own[:0], c.Nanos[:0], nil
}

// Reject marks a value as faulty.
func (c *Cells) Reject(i int, reason string) {
	if c.Faults == nil {
		c.Faults = map[int]string{}
	}
	c.Faults[i] = reason
}

// Build replaces the values with n of a type with Spans, which spell appends one at a time.
func (c *Cells) Build(t batch.Type, n int, spell func(dst []byte, i int) []byte) {
	c.own, c.Spans = c.own[:0], batch.Resize(c.Spans, n)
	for i := range n {
		start := len(c.own)
		c.own = spell(c.own, i)
		c.Spans[i] = batch.Span{Start: uint32(start), End: uint32(len(c.own))}
	}
	c.Type, c.Data, c.Ints, c.Big = t, c.own, c.Ints[:0], c.Big[:0]
}

// Append adds a copy of finished values that have no NULLs.
func (c *Cells) Append(from *Cells, source *Source) error {
	n := c.Len()
	for i, reason := range from.Faults {
		c.Reject(n+i, reason)
	}
	if err := source.Spend(spanBytes(from.Spans)); err != nil {
		return err
	}
	c.Type, c.Data = from.Type, c.own
	appendRows(&c.Vector, &from.Vector, 0, from.Len())
	c.own = c.Data
	return nil
}

// Lookup makes c the entries of a finished dictionary that codes name. It borrows the dictionary's Data.
func (c *Cells) Lookup(dictionary *Cells, codes []uint32) error {
	c.Reset(dictionary.Type)
	var found bool
	switch {
	case len(dictionary.Spans) > 0:
		c.Spans, found = lookup(c.Spans, dictionary.Spans, codes)
		c.Data, c.Codes, c.CodeCount = dictionary.Data, append(c.Codes, codes...), len(dictionary.Spans)
	case len(dictionary.Floats) > 0:
		c.Floats, found = lookup(c.Floats, dictionary.Floats, codes)
	case dictionary.Wide():
		c.Big, found = lookup(c.Big, dictionary.Big, codes)
	default:
		c.Ints, found = lookup(c.Ints, dictionary.Ints, codes)
	}
	if !found {
		return Damaged("a value is not in its dictionary of %d", dictionary.Len())
	}
	if len(dictionary.Faults) > 0 {
		for i, code := range codes {
			if reason := dictionary.Faults[int(code)]; reason != "" {
				c.Reject(i, reason)
			}
		}
	}
	return nil
}

// lookup is kept apart so that its loop has the registers to itself.
//
//go:noinline
func lookup[T any](dst, dictionary []T, codes []uint32) ([]T, bool) {
	dst = batch.Resize(dst, len(codes))[:len(codes)]
	for i, code := range codes {
		if uint(code) >= uint(len(dictionary)) {
			return dst, false
		}
		dst[i] = dictionary[code]
	}
	return dst, true
}

// Spread moves the values apart to fill the rows, out of so many, that are not in nulls.
func (c *Cells) Spread(nulls batch.Nulls, rows int) {
	if c.Len() == rows {
		return
	}
	c.Nulls = append(c.Nulls[:0], nulls...)
	switch {
	case c.Type.Kind.HasSpans():
		c.Spans = spread(c.Spans, nulls, rows, batch.Span{})
		if len(c.Codes) > 0 {
			c.Codes = spread(c.Codes, nulls, rows, 0)
		}
	case c.Type.Kind == batch.Double:
		c.Floats = spread(c.Floats, nulls, rows, 0)
	case c.Wide():
		c.Big = spread(c.Big, nulls, rows, new(big.Int))
	default:
		c.Ints = spread(c.Ints, nulls, rows, 0)
	}
	if faults := c.Faults; len(faults) > 0 {
		c.Faults = nil
		for row, i := 0, 0; row < rows; row++ {
			if !nulls.Has(row) {
				if faults[i] != "" {
					c.Reject(row, faults[i])
				}
				i++
			}
		}
	}
}

// spread works in place, from the last row back, and needs a word of nulls for every 64 rows.
func spread[T any](values []T, nulls batch.Nulls, rows int, zero T) []T {
	left := len(values)
	values = slices.Grow(values, rows-left)[:rows]
	for end := rows; end > left; {
		start := (end - 1) &^ 63
		word := nulls[start/64]
		for present := ^word << (64 - (end - start)); present != 0; {
			skipped := bits.LeadingZeros64(present)
			present &^= 1 << 63 >> (skipped & 63)
			left--
			values[end-1-skipped] = values[left]
		}
		for ; word != 0; word &= word - 1 {
			values[start+bits.TrailingZeros64(word)] = zero
		}
		end = start
	}
	return values
}

// Column holds a field's values for the current batch. The kids of a nested
// column have rows only for those of its own rows that are not NULL.
type Column struct {
	*Field
	// Cells has the values of a Scalar, and only the Nulls of any other shape.
	Cells Cells
	// Counts has, for each row that is not NULL, the length of a List or Map or the kid of a Union.
	Counts []int64
	Kids   []*Column

	key          []byte // its name, as it precedes its value in JSON
	row, counted int    // how far render has come
}

func newColumn(field *Field) *Column {
	c := &Column{Field: field, key: append(json.AppendString(nil, []byte(field.Name)), ':')}
	for i := range field.Kids {
		c.Kids = append(c.Kids, newColumn(&field.Kids[i]))
	}
	return c
}

// Blame names the column in an error.
func (c *Column) Blame(err error) error { return fmt.Errorf("column %s: %w", c.Name, err) }

func spanBytes(spans []batch.Span) (total int64) {
	for _, span := range spans {
		total += int64(span.End - span.Start)
	}
	return total
}

// appendRows copies rows start to end of one vector onto another.
func appendRows(to, from *batch.Vector, start, end int) {
	if len(from.Nulls) > 0 {
		shift := to.Len() - start
		for row := range from.Nulls[min(start/64, len(from.Nulls)):min(end/64+1, len(from.Nulls))].All() {
			if row += start &^ 63; row >= start && row < end {
				to.Nulls.Set(row + shift)
			}
		}
	}
	switch {
	case to.Type.Kind.HasSpans():
		appendSpans(to, from.Data, from.Spans[start:end])
	case to.Type.Kind == batch.Double:
		to.Floats = append(reserve(to.Floats, end-start), from.Floats[start:end]...)
	case to.Wide() || from.Wide():
		for row := start; row < end; row++ {
			to.AppendBig(from.Unscaled(row))
		}
	default:
		to.Ints = append(reserve(to.Ints, end-start), from.Ints[start:end]...)
	}
}

// reserve makes room for n more. It grows faster than append, whose small steps leave several times a group's size as garbage.
func reserve[T any](s []T, n int) []T {
	if n > cap(s)-len(s) {
		return slices.Grow(s, n+len(s))
	}
	return s
}

func appendSpans(to *batch.Vector, data []byte, spans []batch.Span) {
	const short = 16
	at, first := uint32(len(to.Data)), len(to.Spans)
	out := reserve(to.Data, int(spanBytes(spans))+short)
	to.Spans = append(reserve(to.Spans, len(spans)), spans...)
	out, spans = out[:cap(out)], to.Spans[first:]
	for i, span := range spans {
		size := span.End - span.Start
		if size <= short && int(span.Start)+short <= len(data) {
			*(*[short]byte)(out[at:]) = [short]byte(data[span.Start:]) // one move, where copy is a call
		} else {
			copy(out[at:], data[span.Start:span.End])
		}
		spans[i] = batch.Span{Start: at, End: at + size}
		at += size
	}
	to.Data = out[:at]
}

// less reports whether row i of a is below row j of b. Values that cannot be compared are not.
func less(a *batch.Vector, i int, b *batch.Vector, j int) bool {
	switch kind := a.Type.Kind; {
	case kind != b.Type.Kind, kind == batch.JSON, kind == batch.Decimal && a.Type.Scale != b.Type.Scale:
		return false
	case kind.HasSpans():
		return bytes.Compare(a.Bytes(i), b.Bytes(j)) < 0
	case kind == batch.Double:
		return a.Floats[i] < b.Floats[j]
	case a.Wide() || b.Wide():
		return a.Unscaled(i).Cmp(b.Unscaled(j)) < 0
	}
	return a.Ints[i] < b.Ints[j]
}
