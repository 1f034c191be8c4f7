package value

import (
	"fmt"
	"strings"
	"time"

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

func (s *Scanner) optionalFraction() (microseconds int64) {
	if s.Skip(".") {
		microseconds, _ = s.Fraction(ClockScale + 1)
		s.Skip(Digits)
	}
	return microseconds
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
	IsCut    bool // text that is no part of it followed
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
	fraction := s.optionalFraction()
	t := Shift(day, int64(fields[3]*Hour+fields[4]*Minute+fields[5]*Second)+fraction)
	if written, ok := offsetZone(string(s)); ok {
		t, s = WallClock(Instant(t, written), zone), ""
	}
	return Moment{t, count > 3, s != ""}, InCalendar(t) != nil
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
	fraction := s.optionalFraction()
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

// ReadMoment is ParseMoment with MySQL's warning for text that is not wholly a date.
func ReadMoment(ctx *sql.Context, text string, zone *time.Location) (Moment, bool) {
	moment, ok := ParseMoment(text, zone)
	if !ok || moment.IsCut {
		Warn(ctx, "datetime", text)
	}
	return moment, ok
}

func temporalConverter(ctx *sql.Context, from, to sql.Type) Conversion {
	zone, target := SessionZone(ctx), KindOf(to)
	today := Midnight(WallClock(ctx.QueryTime(), zone))
	step := time.Duration(powerOfTen(9 - Scale(to)).Int64())
	fromClock := func(clock types.Timespan) any {
		return Clamp((time.Duration(clock) * time.Microsecond).Round(step).Microseconds())
	}
	fromMoment := func(t time.Time) any {
		switch target {
		case Date:
			return Midnight(t)
		case Time:
			return fromClock(ClockOf(t))
		}
		return InCalendar(t.Round(step))
	}
	return func(v any) (any, error) {
		switch v := v.(type) {
		case time.Time:
			return fromMoment(v), nil
		case types.Timespan:
			if target == Time {
				return fromClock(v), nil
			}
			return fromMoment(Shift(today, int64(v))), nil
		}
		text, err := Format(ctx, v, from)
		if target == Time {
			if clock, ok := ParseTime(text, zone); ok {
				return fromClock(clock), err
			}
			Warn(ctx, "time", text)
			return nil, err
		}
		if KindOf(from).IsNumber() {
			text = padDateNumber(text)
		}
		if moment, ok := ReadMoment(ctx, text, zone); ok {
			return fromMoment(moment.Time), err
		}
		return nil, err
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
	return text
}
