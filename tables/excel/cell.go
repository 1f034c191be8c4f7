package excel

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"strconv"
	"time"
	"unicode/utf8"

	"ccvfs/batch"
)

// cell is a cell as stored. Only those that a statement uses are spelled out.
type cell struct {
	column int // from 0
	kind   cellKind
	style  style
	raw    []byte
}

type cellKind uint8

const (
	numberCell     cellKind = iota // raw is a floating-point number
	resultCell                     // a numberCell that a formula computed
	textCell                       // raw is the text
	sharedCell                     // raw is the number of a shared string
	booleanCell                    // raw is 0 or 1
	isoCell                        // raw is an ISO date or time
	errorCell                      // raw is #N/A or the like
	uncomputedCell                 // a formula that was saved without its result
	nullCell                       // of the style keptRow
)

func (c *cell) null() bool { return c.kind >= errorCell }

// name is the cell's reference, such as B7.
func (c *cell) name(row int) string { return columnName(c.column) + strconv.Itoa(row) }

func columnName(column int) string {
	name := ""
	for ; column >= 0; column = column/26 - 1 {
		name = string(rune('A'+column%26)) + name
	}
	return name
}

// filled reports whether a cell holds more than empty text, which formulas leave in rows that look blank.
func (b *book) filled(c *cell) bool {
	if c.kind == sharedCell {
		text, err := b.strings.lookUp(c.raw)
		return len(text) > 0 || err != nil
	}
	return c.kind != textCell || len(c.raw) > 0 || c.style == keptRow
}

var errNotUTF8 = errors.New("its text is not valid UTF-8")

// spell appends the value of a cell that is not NULL.
func (b *book) spell(dst []byte, c *cell) ([]byte, batch.Mark, error) {
	switch c.kind {
	case sharedCell:
		text, err := b.strings.lookUp(c.raw)
		return append(dst, text...), batch.Spelled, err
	case textCell, isoCell:
		if micros, kind, ok := parseISO(c); ok {
			return appendMoment(dst, micros, kind), batch.Literal, nil
		}
		if !utf8.Valid(c.raw) {
			return dst, 0, errNotUTF8
		}
		return append(dst, c.raw...), batch.Spelled, nil
	case booleanCell:
		truth, err := strconv.ParseBool(string(c.raw))
		return strconv.AppendBool(dst, truth), batch.Literal, err
	}
	isMoment := c.style != plainNumber && c.style != keptRow
	if digits, ok := plainDecimal(c.raw); ok && !isMoment {
		return append(dst, digits...), batch.Literal, nil
	}
	value, err := strconv.ParseFloat(string(c.raw), 64)
	if err != nil {
		return dst, 0, fmt.Errorf("%.40q is stored as a number but is none", c.raw)
	}
	if isMoment {
		if micros, kind, ok := b.moment(value, c.style); ok {
			return appendMoment(dst, micros, kind), batch.Literal, nil
		}
	}
	if c.kind == resultCell {
		value = withoutNoise(value)
	}
	return appendNumber(dst, value), batch.Literal, nil
}

// plainDecimal recognises an integer such as an ID, or a decimal so short that no double
// could have a shorter spelling, and returns it without zeros that end its fraction.
func plainDecimal(raw []byte) ([]byte, bool) {
	digits, point := bytes.TrimPrefix(raw, []byte("-")), -1
	for i, c := range digits {
		if c == '.' && point < 0 && i > 0 {
			point = i
		} else if c-'0' > 9 {
			return nil, false
		}
	}
	switch {
	case len(digits) == 0, digits[0] == '0' && len(digits) > 1 && point != 1:
		return nil, false
	case point >= 0:
		raw = bytes.TrimSuffix(bytes.TrimRight(raw, "0"), []byte("."))
	}
	return raw, (len(digits) <= 16 || point < 0 && len(digits) <= 21) && string(raw) != "-0"
}

// withoutNoise rounds what binary arithmetic left just beside a short decimal,
// as 0.1+0.2 is beside 0.3, to the 15 digits that Excel shows and compares.
func withoutNoise(value float64) float64 {
	var buffer [32]byte
	shown := strconv.AppendFloat(buffer[:0], value, 'e', 14, 64)
	if math.Abs(value) < 1e13 && bytes.Contains(shown, []byte("00e")) {
		value, _ = strconv.ParseFloat(string(shown), 64)
	}
	return value
}

func appendNumber(dst []byte, value float64) []byte {
	switch size := math.Abs(value); {
	case size == 0:
		return append(dst, '0')
	case size >= 1 && size < 1e21:
		return strconv.AppendFloat(dst, value, 'f', -1, 64)
	}
	return batch.AppendDouble(dst, value)
}

// Day 0 of each date system. Excel counts a February 29 in 1900, so its days before that lie one later.
const (
	epoch1900   = -25569 // 1899-12-30
	epoch1904   = -24107 // 1904-01-01
	firstTrue   = 61     // 1900-03-01
	millisecond = batch.Second / 1000
)

// moment reads a number of days to the millisecond, which is as fine as Excel goes.
func (b *book) moment(days float64, s style) (micros int64, kind batch.Kind, ok bool) {
	const longestTime = 838.0 / 24
	if !(math.Abs(days) < 1e7) {
		return 0, 0, false
	}
	micros = int64(math.Round(days*float64(batch.Day/millisecond))) * millisecond
	switch {
	case s == elapsedTime, s == timeOfDay && math.Abs(days) < longestTime:
		return micros, batch.Time, true
	case b.from1904:
		micros += epoch1904 * batch.Day
	case micros >= batch.Day && micros < (firstTrue-1)*batch.Day:
		micros += (epoch1900 + 1) * batch.Day
	case micros/batch.Day == firstTrue-1:
		return 0, 0, false
	default:
		micros += epoch1900 * batch.Day
	}
	return micros, dateKind(micros, s), micros >= batch.MinDate*batch.Day && micros < (batch.MaxDate+1)*batch.Day
}

func dateKind(micros int64, s style) batch.Kind {
	if s != dateAndTime && micros%batch.Day == 0 {
		return batch.Date
	}
	return batch.DateTime
}

// parseISO reads the dates and times of strict workbooks.
func parseISO(c *cell) (micros int64, kind batch.Kind, ok bool) {
	if c.kind != isoCell {
		return 0, 0, false
	}
	text := string(bytes.TrimSuffix(c.raw, []byte("Z")))
	if at, err := time.Parse("2006-01-02T15:04:05", text); err == nil {
		micros = at.Round(time.Millisecond).UnixMicro()
		return micros, dateKind(micros, c.style), true
	}
	at, err := time.Parse(time.TimeOnly, text)
	return at.Round(time.Millisecond).UnixMicro() - batch.MinDate*batch.Day, batch.Time, err == nil
}

func appendMoment(dst []byte, micros int64, kind batch.Kind) []byte {
	value := batch.Vector{Type: batch.Type{Kind: kind, Scale: 3}, Ints: []int64{micros}}
	if kind == batch.Date {
		value.Type.Scale, value.Ints[0] = 0, micros/batch.Day
	}
	return value.AppendShortText(dst, 0)
}
