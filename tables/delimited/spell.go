package delimited

import (
	"bytes"
	"context"
	"fmt"
	"strconv"
	"sync"
	"time"

	"ccvfs/batch"
	"ccvfs/settings"
	"ccvfs/settings/datefmt"
	"ccvfs/tables"
)

// speller writes the numbers, dates or booleans of one column.
type speller struct {
	batch.Column
	decimalComma bool
	zone         *time.Location
	pattern      *datefmt.Pattern
	// unit is the finest time that pattern keeps, and warnCut says that a finer one was met.
	unit    int64
	warnCut func()
}

func newSpeller(ctx context.Context, column batch.Column, s settings.Settings) speller {
	kind := column.Type.Kind
	sp := speller{Column: column, decimalComma: s.DecimalSep == ',' && (kind == batch.Decimal || kind == batch.Double)}
	if kind == batch.DateTime {
		sp.zone = s.TimeZone
	}
	if sp.pattern = patternFor(kind, s.DateFormats); sp.pattern == nil {
		return sp
	}
	const probe = batch.Day - 1 // every digit of its clock matters
	moment, _ := sp.pattern.Parse(sp.pattern.Append(nil, probe))
	if sp.unit = batch.Day - moment.Clock(); moment.HasOffset {
		sp.zone = nil
	}
	sp.warnCut = sync.OnceFunc(func() {
		tables.Warn(ctx, fmt.Sprintf("column %s has times finer than dateFormat writes", column.Name))
	})
	return sp
}

// patternFor picks the first pattern that has just the parts of a kind, or else the first that has its date.
func patternFor(kind batch.Kind, formats []string) (found *datefmt.Pattern) {
	for _, format := range formats {
		pattern, err := datefmt.Compile(format)
		switch {
		case err != nil, kind < batch.Date, pattern.HasDate() != (kind != batch.Time):
		case pattern.HasClock() == (kind != batch.Date):
			return pattern
		case found == nil:
			found = pattern
		}
	}
	return found
}

func (s *speller) append(dst []byte, v *batch.Vector, row int) []byte {
	switch {
	case v.Type.Kind == batch.Boolean:
		return strconv.AppendBool(dst, v.Ints[row] != 0)
	case s.decimalComma:
		start := len(dst)
		dst = v.AppendText(dst, row)
		if point := bytes.IndexByte(dst[start:], '.'); point >= 0 {
			dst[start+point] = ','
		}
		return dst
	case s.pattern != nil || s.zone != nil:
		return s.appendMoment(dst, v.Type, v.Ints[row])
	}
	return v.AppendShortText(dst, row)
}

func (s *speller) appendMoment(dst []byte, t batch.Type, value int64) []byte {
	if s.zone != nil {
		_, offset := time.UnixMicro(value).In(s.zone).Zone()
		value += int64(offset) * batch.Second
	}
	// A pattern cannot spell a time that is no time of day.
	if s.pattern == nil || t.Kind == batch.Time && (value < 0 || value >= batch.Day) {
		moment := batch.Vector{Type: t, Ints: []int64{value}}
		return moment.AppendShortText(dst, 0)
	}
	if t.Kind == batch.Date {
		value *= batch.Day
	}
	if value%s.unit != 0 {
		s.warnCut()
	}
	return s.pattern.Append(dst, value)
}
