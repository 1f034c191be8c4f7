package scalar

import (
	"strings"
	"time"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"ccvfs/batch"
	"ccvfs/engine/exact/value"
)

// epochDay is what TO_DAYS gives for 1970-01-01.
const epochDay = 719528

func dayNumber(t time.Time) int64 {
	days, _ := batch.SplitDateTime(t.UnixMicro())
	return days + epochDay
}

func dateFunctions() library {
	part := func(f func(time.Time) int) binder {
		return fn1(types.Int64, func(t time.Time) (int64, error) { return int64(f(t)), nil })
	}
	name := func(layout string) binder {
		return inEnglish(fn1(types.LongText, func(t time.Time) (any, error) { return t.Format(layout), nil }))
	}
	byWeek := func(flags int64, f func(year, week int) int) binder {
		return optional(1, func(s site) sql.Expression {
			return fn2(types.Int64, func(t time.Time, mode int64) (any, error) {
				return int64(f(weekOf(t, mode|flags))), nil
			})(s.with(s.args[0], s.bind("coalesce", s.args[1], literal(0))))
		}, 0)
	}
	return library{
		"year":       part(time.Time.Year),
		"quarter":    part(func(t time.Time) int { return (int(t.Month()) + 2) / 3 }),
		"month":      part(func(t time.Time) int { return int(t.Month()) }),
		"day":        part(time.Time.Day),
		"dayofmonth": alias("day"),
		"dayofyear":  part(time.Time.YearDay),
		"dayofweek":  part(func(t time.Time) int { return int(t.Weekday()) + 1 }),
		"weekday":    part(func(t time.Time) int { return (int(t.Weekday()) + 6) % 7 }),
		"dayname":    name("Monday"),
		"monthname":  name("January"),
		"week": func(s site) sql.Expression {
			if len(s.args) == 1 {
				mode := must(value.AsInt(must(s.ctx.GetSessionVariable(s.ctx, "default_week_format"))))
				s = s.with(s.args[0], literal(int(mode)))
			}
			return byWeek(0, func(_, week int) int { return week })(s)
		},
		"yearweek":   byWeek(weeksFromOne, func(year, week int) int { return year*100 + week }),
		"weekofyear": part(func(t time.Time) int { _, week := t.ISOWeek(); return week }),
		"to_days":    part(func(t time.Time) int { return int(dayNumber(t)) }),
		"to_seconds": part(func(t time.Time) int { return int(t.Unix()) + epochDay*86400 }),
		"from_days":  fn1(types.Date, func(n int64) (any, error) { return addDays(time.Unix(0, 0).UTC(), max(n, 0)-epochDay), nil }),
		"datediff":   fn2(types.Int64, func(a, b time.Time) (int64, error) { return dayNumber(a) - dayNumber(b), nil }),
		"last_day": fn1(types.Date, func(t time.Time) (any, error) {
			return time.Date(t.Year(), t.Month()+1, 0, 0, 0, 0, 0, time.UTC), nil
		}),
		"makedate": fn2(types.Date, func(year, day int64) (any, error) {
			if year < 0 || year > 9999 || day < 1 {
				return nil, nil
			} else if year < 100 {
				year = int64(value.FullYear(int(year)))
			}
			first, _ := value.Civil(int(year), 1, 1)
			return addDays(first, day-1), nil
		}),
		"period_add": fn2(types.Int64, func(period, n int64) (any, error) {
			months, err := monthsOf(period)
			return (months+n)/12*100 + (months+n)%12 + 1, err
		}),
		"period_diff": fn2(types.Int64, func(a, b int64) (any, error) {
			first, err := monthsOf(a)
			if err != nil {
				return nil, err
			}
			second, err := monthsOf(b)
			return first - second, err
		}),
	}
}

// inEnglish refuses to name days and months for a session that wants another language.
func inEnglish(bind binder) binder {
	return func(s site) sql.Expression {
		locale, _ := must(s.ctx.GetSessionVariable(s.ctx, "lc_time_names")).(string)
		if locale != "" && !strings.HasPrefix(strings.ToLower(locale), "en_") && (len(s.args) != 2 || isVarying(s.args[1]) || usesAny(s.word(1), "abMW")) {
			fail(value.Unsupported("Naming days and months for lc_time_names = " + locale))
		}
		return bind(s)
	}
}

func addDays(t time.Time, n int64) any { return interval{microseconds: scaled(n, value.Day)}.addTo(t) }

func monthsOf(period int64) (int64, error) {
	year, month := period/100, period%100
	if month < 1 || month > 12 {
		return 0, value.Incorrect("period", literal(int(period)).String())
	} else if year < 100 {
		year = int64(value.FullYear(int(year)))
	}
	return year*12 + month - 1, nil
}

// The bits of a mode of WEEK.
const (
	weeksFromMonday = 1 << iota
	weeksFromOne    // days before the first week belong to the last of the year before
	otherFirstWeek  // swaps "first with four days" and "first whole"
)

// firstWeek returns the day on which week 1 of a year starts.
func firstWeek(year int, mode int64) time.Time {
	// Week 1 holds 4 January if it needs four days, and 7 January if it must be whole.
	day := 7
	if (mode&weeksFromMonday != 0) != (mode&otherFirstWeek != 0) {
		day = 4
	}
	inWeek := time.Date(year, time.January, day, 0, 0, 0, 0, time.UTC)
	return inWeek.AddDate(0, 0, -(int(inWeek.Weekday())+7-int(mode&weeksFromMonday))%7)
}

func weekOf(t time.Time, mode int64) (year, week int) {
	year = t.Year()
	if mode&weeksFromOne != 0 {
		if t.Before(firstWeek(year, mode)) {
			year--
		} else if !t.Before(firstWeek(year+1, mode)) {
			year++
		}
	}
	return year, int(dayNumber(t)-dayNumber(firstWeek(year, mode))+7) / 7
}
