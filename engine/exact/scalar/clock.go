package scalar

import (
	"math"
	"strings"
	"time"

	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/dolthub/vitess/go/mysql"

	"ccvfs/engine/exact/value"
)

// lastUnixTime is the end of the range of UNIX_TIMESTAMP, in microseconds.
const lastUnixTime = 32536771200*value.Second - 1

// clockFunctions deal in times of day, time zones and the present.
func clockFunctions() library {
	part := func(unit, count int64) binder {
		return fn1(types.Int64, func(t types.Timespan) (any, error) { return int64(max(t, -t)) / unit % count, nil })
	}
	utc := func(*sql.Context) *time.Location { return time.UTC }
	all := library{
		"hour":        part(value.Hour, math.MaxInt64),
		"minute":      part(value.Minute, 60),
		"second":      part(value.Second, 60),
		"microsecond": part(1, value.Second),
		"time_to_sec": fn1(types.Int64, func(t types.Timespan) (any, error) { return int64(t) / value.Second, nil }),
		"sec_to_time": func(s site) sql.Expression {
			return fn1(value.TimeType(s.clockScale(0)), func(seconds *apd.Decimal) (any, error) { return value.Clamp(microseconds(seconds)), nil })(s)
		},
		"maketime": func(s site) sql.Expression { return fn3(value.TimeType(s.clockScale(2)), makeTime)(s) },
		"addtime":  addTime(1),
		"subtime":  addTime(-1),
		"timediff": timeDiff,
		"timestamp": func(s site) sql.Expression {
			s.takes(1, 2)
			moment := Cast(s.ctx, s.args[0], value.DateTimeType(s.clockScale(0)))
			if len(s.args) == 1 {
				return moment
			}
			return s.bind("addtime", moment, s.args[1])
		},
		"unix_timestamp": unixTimestamp,
		"from_unixtime":  fromUnixTime,
		"convert_tz": func(s site) sql.Expression {
			return fn3(value.DateTimeType(s.clockScale(0)), convertZone)(s)
		},
		"zone name": fn1(types.LongText, func(name string) (any, error) {
			zone, ok := value.Zone(name)
			if !ok {
				return nil, mysql.NewSQLError(1298, "HY000", "Unknown or incorrect time zone: '%s'", name)
			} else if strings.EqualFold(name, "SYSTEM") {
				return "SYSTEM", nil
			}
			return zone.String(), nil
		}),
		"now":           present(value.SessionZone, ""),
		"curdate":       present(value.SessionZone, "date"),
		"curtime":       present(value.SessionZone, "time"),
		"utc_timestamp": present(utc, ""),
		"utc_date":      present(utc, "date"),
		"utc_time":      present(utc, "time"),
		"current_date":  alias("curdate"),
		"current_time":  alias("curtime"),
	}
	for _, name := range []string{"current_timestamp", "localtime", "localtimestamp", "sysdate"} {
		all[name] = alias("now")
	}
	return all
}

// present binds the time at which the statement began, or a part of it.
func present(zone func(*sql.Context) *time.Location, part string) binder {
	return optional(0, func(s site) sql.Expression {
		v, _ := constant(s.ctx, s.args[0])
		scale := int(max(0, min(must(value.AsInt(v)), value.ClockScale)))
		wall := value.WallClock(s.ctx.QueryTime(), zone(s.ctx)).Truncate(time.Duration(math.Pow10(9 - scale)))
		now := expression.NewLiteral(wall, value.DateTimeType(scale))
		if part == "" {
			return now
		}
		return s.bind(part, now)
	}, 0)
}

// clockScale returns the digits after the seconds that an argument can contribute to a datetime.
func (s site) clockScale(i int) int {
	kind := s.kind(i)
	switch v, isKnown := constant(s.ctx, s.args[i]); {
	case kind <= value.Decimal && s.typeOf(i) != value.Loose, kind.IsTemporal():
		return min(value.Scale(s.typeOf(i)), value.ClockScale)
	case isKnown && v != nil && kind != value.Double:
		_, fraction, _ := strings.Cut(must(value.Format(s.ctx, v, s.typeOf(i))), ".")
		return min(len(fraction)-len(strings.TrimLeft(fraction, value.Digits)), value.ClockScale)
	}
	return value.ClockScale
}

// microseconds converts seconds, and saturates far outside every range of time.
func microseconds(seconds *apd.Decimal) int64 {
	n, err := value.AsInt(value.Multiply(seconds, apd.New(1, value.ClockScale)))
	if err != nil {
		return int64(seconds.Sign()) * farAway
	}
	return scaled(n, 1)
}

func makeTime(hours, minutes int64, seconds *apd.Decimal) (any, error) {
	rest := microseconds(seconds)
	if minutes < 0 || minutes > 59 || rest < 0 || rest >= value.Minute {
		return nil, nil
	}
	if rest += minutes * value.Minute; hours < 0 {
		rest = -rest
	}
	return value.Clamp(scaled(hours, value.Hour) + rest), nil
}

// A reading is an argument that may be a datetime or a TIME, in microseconds.
type reading struct {
	microseconds int64
	isDated      bool
}

// withReadings binds a strict function of two such arguments.
func (s site) withReadings(typ sql.Type, f func(a, b reading) any) sql.Expression {
	zone := value.SessionZone(s.ctx)
	read := func(v any) (reading, bool) {
		switch v := v.(type) {
		case time.Time:
			return reading{v.UnixMicro(), true}, true
		case types.Timespan:
			return reading{int64(v), false}, true
		}
		text, _ := value.Format(s.ctx, v, types.LongText)
		if moment, ok := value.ParseMoment(text, zone); ok && value.IsDated(text) {
			return reading{moment.UnixMicro(), true}, true
		}
		clock, ok := value.ParseTime(text, zone)
		return reading{int64(clock), false}, ok
	}
	return fn2(typ, func(x, y any) (any, error) {
		a, aIsValid := read(x)
		b, bIsValid := read(y)
		if !aIsValid || !bIsValid {
			return nil, nil
		}
		return f(a, b), nil
	})(s)
}

func addTime(sign int64) binder {
	return func(s site) sql.Expression {
		s.takes(2, 2)
		var typ sql.Type = types.LongText
		if s.kind(0) == value.Time {
			typ = value.TimeType(max(s.clockScale(0), s.clockScale(1)))
		} else if s.kind(0).IsTemporal() {
			typ = value.DateTimeType(max(s.clockScale(0), s.clockScale(1)))
		}
		return s.withReadings(typ, func(a, b reading) any {
			sum := a.microseconds + sign*b.microseconds
			moment := time.UnixMicro(sum).UTC()
			switch {
			case b.isDated, a.isDated && value.InCalendar(moment) == nil, !a.isDated && max(sum, -sum) > value.MaxTime:
				return nil
			case a.isDated && typ == types.LongText:
				return spellMoment(moment)
			case a.isDated:
				return moment
			case typ == types.LongText:
				return types.Timespan(sum).String()
			}
			return types.Timespan(sum)
		})
	}
}

// spellMoment shows a fraction only where there is one.
func spellMoment(t time.Time) string {
	return value.FormatDateTime(t, min(t.Nanosecond(), value.ClockScale))
}

func timeDiff(s site) sql.Expression {
	return s.withReadings(value.TimeType(max(s.clockScale(0), s.clockScale(1))), func(a, b reading) any {
		if a.isDated != b.isDated {
			return nil
		}
		return value.Clamp(a.microseconds - b.microseconds)
	})
}

func unixTimestamp(s site) sql.Expression {
	if s.takes(0, 1); len(s.args) == 0 {
		return literal(int(s.ctx.QueryTime().Unix()))
	}
	var typ sql.Type = types.Int64
	if scale := s.clockScale(0); scale > 0 {
		typ = value.DecimalType(11, scale)
	}
	zone := value.SessionZone(s.ctx)
	return fn1(typ, func(wall time.Time) (any, error) {
		n := value.Instant(wall, zone).UnixMicro()
		if n < value.Second || n > lastUnixTime {
			n = 0
		}
		return value.Number(apd.New(n, -value.ClockScale), typ)
	})(s)
}

func fromUnixTime(s site) sql.Expression {
	if s.takes(1, 2); len(s.args) == 2 {
		return s.bind("date_format", s.bind(s.name, s.args[0]), s.args[1])
	}
	zone, scale := value.SessionZone(s.ctx), value.ClockScale
	if s.kind(0).IsNumber() {
		scale = s.clockScale(0)
	}
	return fn1(value.DateTimeType(scale), func(seconds *apd.Decimal) (any, error) {
		n := microseconds(seconds)
		if n < 0 || n > lastUnixTime {
			return nil, nil
		}
		return value.WallClock(time.UnixMicro(n), zone), nil
	})(s)
}

func convertZone(wall time.Time, from, to string) (any, error) {
	source, isSourceKnown := value.Zone(from)
	target, isTargetKnown := value.Zone(to)
	if !isSourceKnown || !isTargetKnown {
		return nil, nil
	}
	instant := value.Instant(wall, source)
	if n := instant.UnixMicro(); n < value.Second || n > lastUnixTime {
		return wall, nil
	}
	return value.WallClock(instant, target), nil
}
