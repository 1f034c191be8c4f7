package window

import (
	"bytes"

	"ccvfs/batch"
	"ccvfs/engine/exact/series"
)

// Total aggregates one partition after another. It gets their rows in order, a piece at a time.
type Total interface {
	Add(args Args, rows series.Span) error
	// Footprint is about the bytes that it holds.
	Footprint() int64
	// Finish appends the result, and starts over.
	Finish(out *batch.Vector) error
}

// Totals gives the last row of each partition its total, and the other rows NULL.
func Totals(t batch.Type, newTotal func() Total) Function {
	return Function{Type: t, newTotal: newTotal}
}

// Concat is the Totals that join the values of the first argument. Distinct, it skips those that repeat the one before.
func Concat(t batch.Type, separator string, distinct bool) Function {
	return Totals(t, func() Total { return &concat{separator: separator, distinct: distinct} })
}

type concat struct {
	separator string
	distinct  bool

	text   []byte
	found  bool
	latest int // where the latest value starts
}

func (c *concat) Add(args Args, rows series.Span) error {
	for row := rows.Start; row < rows.End; row++ {
		if args[0].Nulls.Has(row) {
			continue
		}
		end := len(c.text)
		if c.found {
			c.text = append(c.text, c.separator...)
		}
		start := len(c.text)
		if c.text = args[0].AppendText(c.text, row); c.distinct && c.found && bytes.Equal(c.text[c.latest:end], c.text[start:]) {
			c.text = c.text[:end]
		} else {
			c.found, c.latest = true, start
		}
	}
	return nil
}

// Footprint counts the copies that the result is about to get.
func (c *concat) Footprint() int64 { return int64(3 * len(c.text)) }

func (c *concat) Finish(out *batch.Vector) error {
	if c.found {
		out.AppendBytes(c.text)
	} else {
		out.AppendNull()
	}
	c.text, c.found = c.text[:0], false
	return nil
}
