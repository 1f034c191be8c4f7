package columnar

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"
	"time"
	"unicode/utf8"

	"ccvfs/batch"
	"ccvfs/tables"
	"ccvfs/tables/blocks"
	"ccvfs/tables/infer"
)

// Leaf says what the values of a Scalar field mean.
type Leaf struct {
	// Type is the type that the format decodes. A Decimal may be beyond MySQL's limits.
	Type batch.Type
	// Nanos says that times come with Cells.Nanos.
	Nanos bool
	// Local says that a DateTime is a reading of a clock, not an instant.
	Local bool
	// Julian says that days before 1582-10-15 were counted in the Julian calendar.
	Julian bool

	written *batch.Type    // the column's type before ccvfs wrote it
	shown   batch.Type     // the type of finished values
	zone    *time.Location // of Local times, if the user named one
}

// Finish checks decoded values and gives them the type in which they are shown.
func (l *Leaf) Finish(c *Cells) error {
	switch kind := l.Type.Kind; kind {
	case batch.Text, batch.JSON:
		c.checkText(kind == batch.JSON)
	case batch.Integer:
		c.checkRange(math.MinInt32, math.MaxInt32, "a number does not fit its column's 32 bits")
	case batch.Decimal:
		c.checkDigits()
	case batch.Time:
		c.checkRange(0, batch.Day, "a time is not within a day")
	case batch.Date:
		l.finishDays(c, 1)
	case batch.DateTime:
		l.finishDays(c, batch.Day)
	}
	switch {
	case l.shown.Kind == batch.Text && l.Type.Kind != batch.Text:
		c.spell()
	case slices.ContainsFunc(c.Nanos, func(n int64) bool { return n != 0 }):
		return tables.ErrGuess
	case l.Type.Kind == batch.Text && !l.shown.Kind.HasSpans():
		return c.parse(l.shown)
	}
	c.Type = l.shown
	return nil
}

// FinishForJSON is Finish for values that belong to no field, and reports whether all are sound.
func (c *Cells) FinishForJSON() bool {
	loose := Field{Type: c.Type, Nanos: len(c.Nanos) > 0}
	loose.settle(nil, true)
	return loose.Finish(c) == nil && len(c.Faults) == 0
}

// finishDays finishes values that count so many units in a day.
func (l *Leaf) finishDays(c *Cells, unit int64) {
	if l.Julian {
		for i, value := range c.Ints {
			c.Ints[i] = fromJulian(value, unit)
		}
	}
	if l.zone != nil {
		for i, micros := range c.Ints {
			t := time.UnixMicro(micros).UTC()
			c.Ints[i] = time.Date(t.Year(), t.Month(), t.Day(), t.Hour(), t.Minute(), t.Second(), t.Nanosecond(), l.zone).UnixMicro()
		}
	}
	c.checkRange(batch.MinDate*unit, (batch.MaxDate+1)*unit-1, "a date is outside the years 0 to 9999")
}

// fromJulian moves a value so that the Gregorian calendar spells it as the Julian one did.
func fromJulian(value, unit int64) int64 {
	const (
		reform     = -141427 // 1582-10-15
		firstMarch = -719470 // 0000-03-01 in the Julian calendar
	)
	if value >= reform*unit || value < firstMarch*unit {
		return value
	}
	century := (value - firstMarch*unit) / unit / 36525
	return value + (2-century+century/4)*unit
}

// SetTime sets one of Ints and Nanos. A time too far off for Ints stays out of range.
func (c *Cells) SetTime(i int, seconds, nanos int64) {
	const farthest = 1 << 42
	micros, finer := nanos/1000, nanos%1000
	if finer < 0 {
		micros, finer = micros-1, finer+1000
	}
	c.Ints[i], c.Nanos[i] = max(-farthest, min(seconds, farthest))*batch.Second+micros, finer
}

func (c *Cells) checkRange(low, high int64, reason string) {
	for i, value := range c.Ints {
		if uint64(value-low) > uint64(high-low) {
			c.Ints[i] = 0
			c.Reject(i, reason)
		}
	}
}

// Pow10 is ten to the power of n.
func Pow10(n int) *big.Int { return new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(n)), nil) }

func (c *Cells) checkDigits() {
	const reason = "a number has more digits than its decimal type"
	if digits := c.Type.Size; c.Wide() {
		limit := Pow10(digits)
		for i, value := range c.Big {
			if value.CmpAbs(limit) >= 0 {
				c.Reject(i, reason)
			}
		}
	} else if digits < len(batch.Pow10) {
		c.checkRange(1-batch.Pow10[digits], batch.Pow10[digits]-1, reason)
	}
}

// checkText needs Spans that follow one another in Data.
func (c *Cells) checkText(isJSON bool) {
	if len(c.Spans) == 0 || !isJSON && c.allText() {
		return
	}
	for i := range c.Spans {
		switch value := c.Bytes(i); {
		case blocks.Invalid(value) >= 0:
			c.Reject(i, fmt.Sprintf("%.40q is not valid UTF-8", value))
		case isJSON && !json.Valid(value):
			c.Reject(i, fmt.Sprintf("%.40q is not JSON", value))
		}
	}
}

// allText checks the values, and any lengths between them, in one run. No letter may lie across the edge of a value.
func (c *Cells) allText() bool {
	run := c.Data[:c.Spans[len(c.Spans)-1].End]
	start := c.Spans[0].Start
	if isASCII(run[start:]) {
		return true
	}
	within := func(at uint32) bool { return int(at) < len(run) && !utf8.RuneStart(run[at]) }
	return blocks.Invalid(run[start:]) < 0 && !slices.ContainsFunc(c.Spans, func(s batch.Span) bool { return within(s.Start) || within(s.End) })
}

func isASCII(text []byte) bool {
	const highs = 0x8080808080808080
	for le := binary.LittleEndian; len(text) >= 32; text = text[32:] {
		if (le.Uint64(text)|le.Uint64(text[8:])|le.Uint64(text[16:])|le.Uint64(text[24:]))&highs != 0 {
			return false
		}
	}
	return !slices.ContainsFunc(text, func(c byte) bool { return c >= utf8.RuneSelf })
}

// spell turns values into text with all their digits.
func (c *Cells) spell() {
	values := c.Vector
	c.Build(batch.Type{Kind: batch.Text}, values.Len(), func(dst []byte, i int) []byte {
		if len(c.Nanos) == 0 || c.Nanos[i] == 0 && values.Ints[i]%batch.Second == 0 {
			return values.AppendShortText(dst, i)
		}
		n := c.Nanos[i]
		return append(values.AppendText(dst, i), '0'+byte(n/100), '0'+byte(n/10%10), '0'+byte(n%10))
	})
}

// parse is the inverse of spell, for a type that was written as text because the format lacks it.
func (c *Cells) parse(t batch.Type) error {
	text := c.Vector
	c.Type, c.Spans, c.Data = t, c.Spans[:0], nil
	for i := range text.Spans {
		if err := infer.Cast(&c.Vector, &text, i); err != nil {
			return Damaged("%w", err)
		}
	}
	return nil
}

// Widen returns the double whose shortest decimal spelling is that of f.
func Widen(f float32) float64 {
	// At so many places, decimals lie further apart than floats, so at most one
	// spells f; with one more place, the nearest always does. The products are exact.
	exponent := int(math.Float32bits(f)>>23&0xff) - 150
	if places := -exponent * 1233 >> 12; exponent < 0 && places < 12 {
		for _, power := range batch.Pow10[places : places+2] {
			if wide := math.RoundToEven(float64(f)*float64(power)) / float64(power); float32(wide) == f {
				return wide
			}
		}
	}
	if f == 0 {
		return float64(f)
	}
	var text [24]byte
	wide, _ := strconv.ParseFloat(string(strconv.AppendFloat(text[:0], float64(f), 'e', -1, 32)), 64) // it parses what it formats
	return wide
}

// SetFloats decodes little-endian IEEE 754 numbers that are 4 or 8 bytes wide.
func (c *Cells) SetFloats(data []byte, width int) {
	c.Floats = batch.Resize(c.Floats, len(data)/width)
	if width == 8 {
		copy(Bytes(c.Floats), data)
		return
	}
	for i := range c.Floats {
		c.Floats[i] = Widen(math.Float32frombits(binary.LittleEndian.Uint32(data[4*i:])))
	}
}
