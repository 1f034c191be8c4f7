package columnar

import (
	"bytes"
	"fmt"

	"ccvfs/tables/json"
)

// render turns the rows of a nested column into JSON.
func (c *Column) render(into *Cells, rows int, source *Source) error {
	c.rewind()
	into.Reset(c.shown)
	r := renderer{source: source}
	into.Build(c.shown, rows, func(dst []byte, row int) []byte {
		if c.Cells.Nulls.Has(row) {
			c.row++
			into.Nulls.Set(row)
			return dst
		}
		r.start, r.fault = len(dst), ""
		if dst = r.value(dst, c); r.fault != "" {
			into.Reject(row, r.fault)
		}
		if r.err == nil {
			r.err = source.Spend(int64(len(dst) - r.start))
		}
		return dst
	})
	return r.err
}

func (c *Column) rewind() {
	c.row, c.counted = 0, 0
	for _, kid := range c.Kids {
		kid.rewind()
	}
}

type renderer struct {
	source   *Source
	start    int    // of the current row's JSON
	fault    string // of a value in the current row
	metadata []byte // of the current Variant
	err      error
}

// value appends the next row of a column.
func (r *renderer) value(dst []byte, c *Column) []byte {
	row := c.row
	c.row++
	switch {
	case r.err != nil:
		return dst
	case int64(len(dst)-r.start) > r.source.maxRecord:
		r.err = fmt.Errorf("a value is longer than maxRecordSize, %d bytes", r.source.maxRecord)
		return dst
	case c.Cells.Nulls.Has(row):
		return append(dst, "null"...)
	case c.Shape == Struct:
		dst = append(dst, '{')
		for i, kid := range c.Kids {
			dst = r.value(append(comma(dst, i), kid.key...), kid)
		}
		return append(dst, '}')
	case c.Shape == Variant:
		start := len(dst)
		if dst = r.variant(dst, c); len(dst) == start {
			dst = append(dst, "null"...)
		}
		return dst
	case c.Shape != Scalar:
		return r.collection(dst, c)
	case row >= c.Cells.Len():
		r.err = errUneven()
		return dst
	case len(c.Cells.Faults) > 0 && c.Cells.Faults[row] != "":
		r.fault = c.Cells.Faults[row]
		return append(dst, "null"...)
	}
	return json.AppendValue(dst, &c.Cells.Vector, row)
}

func errUneven() error { return Damaged("the parts of a nested value do not match") }

func (r *renderer) collection(dst []byte, c *Column) []byte {
	if c.counted >= len(c.Counts) {
		r.err = errUneven()
		return dst
	}
	count := int(c.Counts[c.counted])
	c.counted++
	switch c.Shape {
	case Union:
		return r.value(dst, c.Kids[count])
	case List:
		dst = append(dst, '[')
		for i := 0; i < count && r.err == nil; i++ {
			dst = r.value(comma(dst, i), c.Kids[0])
		}
		return append(dst, ']')
	}
	dst = append(dst, '{')
	for i := 0; i < count && r.err == nil; i++ {
		dst = comma(dst, i)
		key := len(dst)
		if dst = r.value(dst, c.Kids[0]); r.err == nil && dst[key] != '"' {
			dst = json.AppendString(dst[:key], bytes.Clone(dst[key:]))
		}
		dst = r.value(append(dst, ':'), c.Kids[1])
	}
	return append(dst, '}')
}

func comma(dst []byte, i int) []byte {
	if i == 0 {
		return dst
	}
	return append(dst, ',')
}
