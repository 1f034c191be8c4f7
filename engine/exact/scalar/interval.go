package scalar

import (
	"slices"
	"strings"
	"time"

	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/types"

	"ccvfs/batch"
	"ccvfs/engine/exact/value"
)

type interval struct{ months, microseconds int64 }

// farAway is a number of microseconds that leaves the calendar, yet a few of which add without overflow.
const farAway = 1 << 59

// scaled returns n*size, saturating at farAway.
func scaled(n, size int64) int64 {
	if size == 0 {
		return 0
	}
	most := farAway / max(size, -size)
	return max(-most, min(n, most)) * size
}

func (i interval) times(n int64) interval {
	return interval{scaled(n, i.months), scaled(n, i.microseconds)}
}

// addTo gives NULL outside the calendar.
func (i interval) addTo(t time.Time) any {
	sum, _ := boxed(i.after(t))
	return sum
}

// after makes a day that the new month lacks its last.
func (i interval) after(t time.Time) (time.Time, error) {
	if i.months != 0 {
		months := int64(t.Year()*12+int(t.Month())-1) + i.months
		if months < 12 || months >= 10000*12 {
			return t, errNull
		}
		last := time.Date(int(months/12), time.Month(months%12+2), 0, 0, 0, 0, 0, time.UTC)
		t = last.AddDate(0, 0, min(t.Day()-last.Day(), 0)).Add(t.Sub(value.Midnight(t)))
	}
	const first, end = (batch.MinDate + 366) * batch.Day, (batch.MaxDate + 1) * batch.Day // the years 1 to 9999
	sum := t.UnixMicro() + i.microseconds
	if sum < first || sum >= end {
		return t, errNull
	}
	return time.UnixMicro(sum).UTC(), nil
}

// A field is a simple unit, with the digits that it takes in the result of EXTRACT.
type field struct {
	name  string
	size  interval
	width int64
}

// fieldsOf returns the simple units of a unit such as DAY_MINUTE.
func fieldsOf(unit string) []field {
	all := []field{
		{"quarter", interval{months: 3}, 0}, {"week", interval{microseconds: 7 * value.Day}, 0},
		{"year", interval{months: 12}, 0}, {"month", interval{months: 1}, 100},
		{"day", interval{microseconds: value.Day}, 0}, {"hour", interval{microseconds: value.Hour}, 100},
		{"minute", interval{microseconds: value.Minute}, 100}, {"second", interval{microseconds: value.Second}, 100},
		{"microsecond", interval{microseconds: 1}, value.Second},
	}
	names := strings.Split(strings.TrimPrefix(strings.ToLower(unit), "sql_tsi_"), "_")
	first := slices.IndexFunc(all, func(f field) bool { return f.name == names[0] })
	last := slices.IndexFunc(all, func(f field) bool { return f.name == names[len(names)-1] })
	if first < 0 || last < first {
		fail(value.Unsupported("The unit " + unit))
	}
	return all[first : last+1]
}

func intervals() library {
	return library{
		// The arguments are the date, the amount and the unit.
		"date_add":      optional(2, addInterval(1), "day"),
		"date_sub":      optional(2, addInterval(-1), "day"),
		"adddate":       alias("date_add"),
		"subdate":       alias("date_sub"),
		"timestampdiff": timestampDiff,
		"extract": func(s site) sql.Expression {
			s.takes(2, 2)
			return s.once(s.args[1], func(subject sql.Expression) sql.Expression { return extract(s, subject) })
		},
	}
}

// amount casts argument 1, and returns how to read it as an interval and its digits after the seconds.
func (s *site) amount(fields []field) (read func(any) (interval, bool), scale int) {
	last := fields[len(fields)-1]
	if last.name == "microsecond" {
		scale = value.ClockScale
	}
	switch {
	case len(fields) > 1:
		text := parameter[string](s, 1)
		return func(v any) (interval, bool) { return parseInterval(text(v), fields) }, scale
	case last.name == "second":
		scale = s.clockScale(1)
		seconds := parameter[*apd.Decimal](s, 1)
		return func(v any) (interval, bool) { return interval{microseconds: microseconds(seconds(v))}, true }, scale
	}
	count := parameter[int64](s, 1)
	return func(v any) (interval, bool) { return last.size.times(count(v)), true }, scale
}

// parseInterval reads text such as "1 10:30". Where numbers are missing, they are the leading ones.
func parseInterval(text string, fields []field) (total interval, ok bool) {
	numbers := strings.FieldsFunc(text, func(c rune) bool { return c < '0' || c > '9' })
	if len(numbers) > len(fields) {
		return total, false
	}
	for i, f := range fields[len(fields)-len(numbers):] {
		if f.name == "microsecond" {
			numbers[i] += "000000"[min(len(numbers[i]), value.ClockScale):]
		}
		n, err := value.AsInt(numbers[i])
		if err != nil {
			return total, false
		}
		if strings.HasPrefix(strings.TrimSpace(text), "-") {
			n = -n
		}
		part := f.size.times(n)
		total = interval{total.months + part.months, total.microseconds + part.microseconds}
	}
	return total, true
}

func addInterval(sign int64) binder {
	return func(s site) sql.Expression {
		fields := fieldsOf(s.word(2))
		amount, scale := s.amount(fields)
		inDays := fields[len(fields)-1].size.microseconds%value.Day == 0
		var typ sql.Type
		var add func(v any, by interval) any
		toDateTime := func(v any, by interval) any { return by.addTo(v.(time.Time)) }
		switch kind := s.kind(0); {
		case kind == value.Date && inDays:
			typ, add = types.Date, toDateTime
		case kind == value.Time && !inDays && fields[0].name != "day":
			typ, add = value.TimeType(max(s.clockScale(0), scale)), func(v any, by interval) any {
				if sum := int64(v.(types.Timespan)) + by.microseconds; max(sum, -sum) <= value.MaxTime {
					return types.Timespan(sum)
				}
				return nil
			}
		case kind.IsTemporal():
			typ, add = value.DateTimeType(max(s.clockScale(0), scale)), toDateTime
			s = s.with(toKind(s.ctx, s.args[0], typ), s.args[1], s.args[2])
		default:
			typ, add = types.LongText, addToText(s.ctx, inDays)
			s = s.with(toKind(s.ctx, s.args[0], typ), s.args[1], s.args[2])
		}
		if kind := value.KindOf(typ); len(fields) == 1 && s.kind(1) == value.Int && (kind == value.Date || kind == value.DateTime) {
			unit := interval{sign * fields[0].size.months, sign * fields[0].size.microseconds}
			return fn3(typ, func(t time.Time, n int64, _ string) (time.Time, error) { return unit.times(n).after(t) })(s)
		}
		return s.strict(typ, func(values []any) (any, error) {
			by, ok := amount(values[1])
			if !ok {
				return nil, nil
			}
			return add(values[0], interval{sign * by.months, sign * by.microseconds}), nil
		})
	}
}

// addToText gives text again, with a clock only where the text or the unit has one.
func addToText(ctx *sql.Context, inDays bool) func(any, interval) any {
	zone := value.SessionZone(ctx)
	return func(v any, by interval) any {
		text, _ := v.(string)
		moment, isValid := value.ReadMoment(ctx, text, zone)
		sum, inCalendar := by.addTo(moment.Time).(time.Time)
		switch {
		case !isValid || !inCalendar:
			return nil
		case inDays && !moment.HasClock:
			return sum.Format(time.DateOnly)
		}
		return spellMoment(sum)
	}
}

func timestampDiff(s site) sql.Expression {
	size := fieldsOf(s.word(0))[0].size
	return fn3(types.Int64, func(_ string, from, to time.Time) (int64, error) {
		if size.months == 0 {
			return (to.UnixMicro() - from.UnixMicro()) / size.microseconds, nil
		}
		sign := int64(1)
		if to.Before(from) {
			from, to, sign = to, from, -1
		}
		months := int64((to.Year()-from.Year())*12 + int(to.Month()-from.Month()))
		if to.Day() < from.Day() || to.Day() == from.Day() && value.ClockOf(to) < value.ClockOf(from) {
			months--
		}
		return sign * months / size.months, nil
	})(s)
}

// extract writes the fields of a unit one after the other. Those of a negative TIME are negative.
func extract(s site, subject sql.Expression) sql.Expression {
	fields := fieldsOf(s.word(0))
	isTime := s.kind(1) == value.Time
	var result sql.Expression
	for _, f := range fields {
		if isTime && f.name == "day" && len(fields) > 1 {
			continue
		}
		if part := s.bind(f.name, subject); result == nil {
			result = part
		} else {
			result = s.bind("+", s.bind("*", result, literal(int(f.width))), part)
		}
	}
	if isTime && fields[len(fields)-1].size.microseconds%value.Day != 0 {
		isNegative := s.bind("<", subject, expression.NewLiteral(types.Timespan(0), types.Time))
		return s.bind("if", isNegative, s.bind("neg", result), result)
	}
	return result
}
