package value

import (
	"fmt"
	"strconv"
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // named zones work on machines without a zone database

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
)

// Lengths of time, in the microseconds that a TIME counts.
const (
	Second  = 1_000_000
	Minute  = 60 * Second
	Hour    = 60 * Minute
	Day     = 24 * Hour
	MaxTime = 839*Hour - Second
)

// Civil returns midnight of a day, and whether the calendar has that day.
func Civil(year, month, day int) (time.Time, bool) {
	t := time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC)
	return t, t.Day() == day && int(t.Month()) == month && InCalendar(t) != nil
}

// InCalendar returns t, or NULL outside the years 1 to 9999.
func InCalendar(t time.Time) any {
	if year := t.Year(); year < 1 || year > 9999 {
		return nil
	}
	return t
}

// Midnight returns the start of t's day.
func Midnight(t time.Time) time.Time { return t.Truncate(24 * time.Hour) }

// Shift moves t by any number of microseconds, where time.Duration spans only 292 years.
func Shift(t time.Time, microseconds int64) time.Time {
	return time.UnixMicro(t.UnixMicro() + microseconds).UTC()
}

// Clamp returns the TIME nearest to a number of microseconds.
func Clamp(microseconds int64) types.Timespan {
	return types.Timespan(max(-MaxTime, min(microseconds, MaxTime)))
}

// FormatDateTime spells t with scale digits after the seconds.
func FormatDateTime(t time.Time, scale int) string {
	return t.Format(strings.TrimSuffix(time.DateTime+".000000"[:scale+1], "."))
}

// FormatTime spells t with scale digits after the seconds.
func FormatTime(t types.Timespan, scale int) string {
	sign := ""
	if t < 0 {
		sign, t = "-", -t
	}
	rest := FormatDateTime(time.UnixMicro(int64(t)).UTC(), scale)[len("2006-01-02 15"):]
	return fmt.Sprintf("%s%02d%s", sign, t/Hour, rest)
}

// FullYear reads a year of two digits as MySQL does.
func FullYear(year int) int {
	if year < 70 {
		return 2000 + year
	}
	return 1900 + year
}

// A Scanner reads the fields of a date from the front of text.
type Scanner string

// Number takes up to width digits, and returns their value and their count.
func (s *Scanner) Number(width int) (n, digits int) {
	for ; digits < min(width, len(*s)) && (*s)[digits]-'0' <= 9; digits++ {
		n = n*10 + int((*s)[digits]-'0')
	}
	*s = (*s)[digits:]
	return n, digits
}

// Skip takes any run of these characters, and reports whether there was one.
func (s *Scanner) Skip(characters string) bool {
	before := len(*s)
	*s = Scanner(strings.TrimLeft(string(*s), characters))
	return len(*s) < before
}

// Fraction takes up to width digits that follow a point, rounded to microseconds.
func (s *Scanner) Fraction(width int) (microseconds int64, digits int) {
	n, digits := s.Number(width)
	for range ClockScale + 1 - digits {
		n *= 10
	}
	return int64(n+5) / 10, digits
}

func (s *Scanner) optionalFraction() (microseconds int64, digits int) {
	if s.Skip(".") {
		microseconds, digits = s.Fraction(ClockScale + 1)
		s.Skip(Digits)
	}
	return microseconds, min(digits, ClockScale)
}

// Characters for Skip.
const (
	Digits      = "0123456789"
	Spaces      = " \t\r\n"
	Punctuation = "!\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~"
)

// A Moment is a date or datetime read from text.
type Moment struct {
	time.Time
	HasClock bool
	Scale    int // digits written after the seconds
}

// ParseMoment reads a date or datetime in any of MySQL's spellings. One with an offset moves into zone.
func ParseMoment(text string, zone *time.Location) (Moment, bool) {
	s := Scanner(strings.Trim(text, Spaces))
	run := len(s) - len(strings.TrimLeft(string(s), Digits+"T"))
	packed := run == len(s) || s[run] == '.' && strings.Trim(string(s[run+1:]), Digits) == "" && run > 4
	var fields [6]int
	count, yearDigits := 0, 0
	for ; count < len(fields); count++ {
		width := 9
		if packed {
			width = 2
			if digits := run - strings.Count(string(s), "T"); count == 0 && (digits == 4 || digits == 8 || digits >= 14) {
				width = 4
			}
		}
		n, digits := s.Number(width)
		if digits == 0 {
			break
		}
		if fields[count] = n; count == 0 {
			yearDigits = digits
		}
		if count == 2 && !packed {
			s.Skip(Spaces + "T" + Punctuation)
		} else if count == 2 {
			s.Skip("T")
		} else if count < 5 && !packed {
			if s.Skip(Punctuation); s.Skip(Spaces) {
				return Moment{}, false
			}
		}
	}
	if yearDigits == 2 {
		fields[0] = FullYear(fields[0])
	}
	day, ok := Civil(fields[0], fields[1], fields[2])
	if !ok || fields[3] > 23 || fields[4] > 59 || fields[5] > 59 {
		return Moment{}, false
	}
	fraction, scale := s.optionalFraction()
	t := Shift(day, int64(fields[3]*Hour+fields[4]*Minute+fields[5]*Second)+fraction)
	if written, ok := offsetZone(string(s)); ok {
		t = WallClock(Instant(t, written), zone)
	}
	return Moment{t, count > 3, scale}, InCalendar(t) != nil
}

// ParseTime reads a TIME in any of MySQL's spellings, or the clock of a datetime.
func ParseTime(text string, zone *time.Location) (types.Timespan, bool) {
	if moment, ok := ParseMoment(text, zone); ok && moment.HasClock && IsDated(text) {
		return ClockOf(moment.Time), true
	}
	s := Scanner(strings.Trim(text, Spaces))
	negative := s.Skip("-")
	first, digits := s.Number(9)
	if digits == 0 && !strings.HasPrefix(string(s), ".") {
		return 0, false
	}
	hours, minutes, seconds := first/10000, first/100%100, first%100
	if withDays := s.Skip(Spaces) && len(s) > 0 && s[0]-'0' <= 9; withDays || len(s) > 1 && s[0] == ':' {
		hours, minutes, seconds = first, 0, 0
		if withDays {
			hours, _ = s.Number(9)
			hours += first * 24
		}
		if s.Skip(":") {
			minutes, _ = s.Number(9)
		}
		if s.Skip(":") {
			seconds, _ = s.Number(9)
		}
	}
	fraction, _ := s.optionalFraction()
	total := int64(min(hours, 1000)*Hour+minutes*Minute+seconds*Second) + fraction
	if negative {
		total = -total
	}
	return Clamp(total), minutes < 60 && seconds < 60 && s == ""
}

// IsDated reports whether text that may be either a datetime or a TIME is to be read as a datetime.
func IsDated(text string) bool {
	whole, _, _ := strings.Cut(strings.Trim(text, Spaces), ".")
	return len(whole) >= 12
}

// ClockOf returns the time of day of t.
func ClockOf(t time.Time) types.Timespan {
	return types.Timespan(t.Sub(Midnight(t)).Microseconds())
}

func temporalConverter(ctx *sql.Context, from, to sql.Type) Conversion {
	zone, target := SessionZone(ctx), KindOf(to)
	today := Midnight(WallClock(ctx.QueryTime(), zone))
	step := time.Duration(powerOfTen(9 - Scale(to)).Int64())
	rounded := func(clock types.Timespan) types.Timespan {
		return Clamp((time.Duration(clock) * time.Microsecond).Round(step).Microseconds())
	}
	return func(v any) (any, error) {
		t, isDated := v.(time.Time)
		if clock, ok := v.(types.Timespan); ok && target == Time {
			return rounded(clock), nil
		} else if ok {
			t = Shift(today, int64(clock))
		} else if !isDated {
			text, err := Format(ctx, v, from)
			if err != nil {
				return nil, err
			}
			if target == Time {
				if clock, ok := ParseTime(text, zone); ok {
					return rounded(clock), nil
				}
				return nil, nil
			}
			if KindOf(from).IsNumber() {
				text = padDateNumber(text)
			}
			moment, ok := ParseMoment(text, zone)
			if !ok {
				return nil, nil
			}
			t = moment.Time
		}
		switch target {
		case Date:
			return Midnight(t), nil
		case Time:
			return rounded(ClockOf(t)), nil
		}
		return InCalendar(t.Round(step)), nil
	}
}

// padDateNumber gives a number such as 50301 the zeros that make it 05-03-01.
func padDateNumber(text string) string {
	whole, _, _ := strings.Cut(text, ".")
	for _, width := range []int{6, 8, 12, 14} {
		if len(whole) <= width {
			return strings.Repeat("0", width-len(whole)) + text
		}
	}
	return ""
}

// WallClock returns what a clock in zone shows at an instant.
func WallClock(instant time.Time, zone *time.Location) time.Time {
	_, offset := instant.In(zone).Zone()
	return instant.UTC().Add(time.Duration(offset) * time.Second)
}

// Instant returns when a clock in zone first shows wall, or skips it.
func Instant(wall time.Time, zone *time.Location) time.Time {
	before := wall.Add(-24 * time.Hour).In(zone)
	_, change := before.ZoneBounds()
	for _, period := range []time.Time{before, wall.Add(24 * time.Hour).In(zone)} {
		_, offset := period.Zone()
		if instant := wall.Add(-time.Duration(offset) * time.Second); WallClock(instant, zone).Equal(wall) {
			return instant
		}
	}
	return change.UTC()
}

var namedZones sync.Map

// Zone returns the time zone with a name or an offset such as +08:00. SYSTEM is UTC on every machine.
func Zone(name string) (*time.Location, bool) {
	if strings.EqualFold(name, "SYSTEM") || strings.EqualFold(name, "UTC") {
		return time.UTC, true
	}
	if zone, ok := offsetZone(name); ok {
		return zone, true
	}
	if zone, ok := namedZones.Load(name); ok {
		return zone.(*time.Location), true
	}
	zone, err := time.LoadLocation(name)
	if err != nil || name == "" || name == "Local" {
		return time.UTC, false
	}
	namedZones.Store(name, zone)
	return zone, true
}

func offsetZone(name string) (*time.Location, bool) {
	if name == "" || name[0] != '+' && name[0] != '-' {
		return nil, false
	}
	h, m, _ := strings.Cut(name[1:], ":")
	hours, hoursErr := strconv.ParseUint(h, 10, 8)
	minutes, minutesErr := strconv.ParseUint(m, 10, 8)
	offset := int(hours*3600 + minutes*60)
	if name[0] == '-' {
		offset = -offset
	}
	return time.FixedZone(name, offset), hoursErr == nil && minutesErr == nil && minutes < 60 && offset > -14*3600 && offset <= 14*3600
}

// SessionZone returns the zone that the session's time_zone names.
func SessionZone(ctx *sql.Context) *time.Location {
	setting, _ := ctx.GetSessionVariable(ctx, "time_zone")
	name, _ := setting.(string)
	zone, _ := Zone(name)
	return zone
}
