package orc

import (
	"math"

	"google.golang.org/protobuf/encoding/protowire"

	"ccvfs/batch"
	"ccvfs/tables/columnar"
	"ccvfs/tables/infer"
)

// The writer versions from which statistics are right.
const (
	soundStripes    = 1
	soundTimestamps = 6
	soundDecimals   = 7 // in Java; other writers number theirs from 6
)

// statisticsFor says where the extremes of each kind are, if it has any.
func statisticsFor(kind batch.Kind) (section, low, high protowire.Number) {
	if kind == batch.DateTime {
		return statisticsTimestamps, extremeLowUTC, extremeHighUTC
	}
	return [batch.DateTime]protowire.Number{
		batch.Text: statisticsStrings, batch.Integer: statisticsIntegers, batch.BigInt: statisticsIntegers,
		batch.Decimal: statisticsDecimals, batch.Double: statisticsDoubles, batch.Date: statisticsDates,
	}[kind], extremeLow, extremeHigh
}

func (f *file) Extremes(group int, field *columnar.Field, into *columnar.Cells) bool {
	kind := field.Type.Kind
	section, low, high := statisticsFor(kind)
	switch {
	case section == 0 || len(f.statistics) != len(f.stripes) || f.encrypted[field.ID] || f.writerVersion < soundStripes,
		kind == batch.DateTime && f.writerVersion < soundTimestamps,
		kind == batch.Decimal && f.library == javaLibrary && f.writerVersion < soundDecimals:
		return false
	}
	column, _ := f.statistics[group].nth(stripeColumns, field.ID)
	for i, id := range []protowire.Number{low, high} {
		v, found := column.bytes.bytes(section).find(id)
		if !found {
			return false
		}
		switch n := protowire.DecodeZigZag(v.number); kind {
		case batch.Text:
			into.AppendBytes(v.bytes)
		case batch.Decimal:
			var text batch.Vector
			if text.AppendBytes(v.bytes); infer.Cast(&into.Vector, &text, 0) != nil {
				return false
			}
		case batch.Double:
			wide := math.Float64frombits(v.number)
			if f.kinds[field.ID] == kindFloat {
				wide = columnar.Widen(float32(wide))
			}
			into.Floats = append(into.Floats, wide)
		case batch.DateTime: // writers round and apply their zones in different ways, so allow a day
			into.AppendInt(max(-1<<52, min(n, 1<<52))*1000 + int64(2*i-1)*batch.Day)
		default:
			into.AppendInt(n)
		}
	}
	return true
}

// summary is the statistics of a column that is being written.
type summary struct {
	values, nulls, trues int64
	// candidates holds the extremes of each stripe, unless one of them had values and no extremes.
	candidates batch.Vector
	unknown    bool
}

func summarize(chunk *columnar.Chunk, distinct *batch.Vector) summary {
	s := summary{values: int64(chunk.Values.Len()), nulls: int64(chunk.Rows - chunk.Values.Len())}
	if chunk.Values.Type.Kind == batch.Boolean {
		s.trues = int64(total(chunk.Values.Ints))
	}
	if extremes := columnar.Extremes(distinct); extremes != nil {
		s.candidates = *extremes
	} else {
		s.unknown = s.values > 0
	}
	return s
}

func (s *summary) add(stripe *summary) {
	s.values, s.nulls, s.trues = s.values+stripe.values, s.nulls+stripe.nulls, s.trues+stripe.trues
	s.unknown = s.unknown || stripe.unknown
	for i := range stripe.candidates.Len() {
		s.candidates.Type = stripe.candidates.Type
		s.candidates.AppendRow(&stripe.candidates, i)
	}
}

func (s *summary) encode() message {
	m := message(nil).with(statisticsValues, s.values)
	if s.candidates.Type.Kind == batch.Boolean {
		m = m.withBytes(statisticsBooleans, message(nil).with(booleansTrue, s.trues))
	}
	section, low, high := statisticsFor(s.candidates.Type.Kind)
	if v := columnar.Extremes(&s.candidates); v != nil && section != 0 && !s.unknown {
		var extremes message
		for i, id := range []protowire.Number{low, high} {
			switch v.Type.Kind {
			case batch.Text, batch.Decimal:
				extremes = extremes.withBytes(id, v.AppendText(nil, i))
			case batch.Double:
				extremes = protowire.AppendFixed64(protowire.AppendTag(extremes, id, protowire.Fixed64Type), math.Float64bits(v.Floats[i]))
			case batch.DateTime: // whole milliseconds, rounded outward
				days, clock := batch.SplitDateTime(v.Ints[i] + int64(999*i))
				extremes = extremes.with(id, zigzag((days*batch.Day)/1000+clock/1000))
			default:
				extremes = extremes.with(id, zigzag(v.Ints[i]))
			}
		}
		m = m.withBytes(section, extremes)
	}
	return m.with(statisticsHasNull, min(s.nulls, 1))
}

// withSummaries appends the statistics of the root and of each column.
func (m message) withSummaries(id protowire.Number, rows int64, summaries []summary) message {
	m = m.withBytes(id, (&summary{values: rows}).encode())
	for i := range summaries {
		m = m.withBytes(id, summaries[i].encode())
	}
	return m
}
