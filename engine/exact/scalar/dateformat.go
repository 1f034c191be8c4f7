package scalar

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"ccvfs/engine/exact/value"
)

// The specifiers of a format that concern the date, and those that concern the clock.
const (
	dateSpecifiers  = "abcDdejMmUuVvWwXxYy"
	clockSpecifiers = "fHhIiklprSsT"
)

func dateFormats() library {
	return library{
		"date_format": fn2(types.LongText, func(t time.Time, format string) (any, error) {
			return formatDate(t, t.Hour(), format), nil
		}),
		"time_format": fn2(types.LongText, func(t types.Timespan, format string) (any, error) {
			if usesAny(format, dateSpecifiers) {
				return nil, nil
			}
			size := int64(max(t, -t))
			text := formatDate(time.UnixMicro(size).UTC(), int(size/value.Hour), format)
			if t < 0 && text != nil {
				return "-" + text.(string), nil
			}
			return text, nil
		}),
		"str_to_date": strToDate,
	}
}

func usesAny(format, specifiers string) bool {
	for i := 0; i < len(format)-1; i++ {
		if format[i] == '%' {
			if i++; strings.IndexByte(specifiers, format[i]) >= 0 {
				return true
			}
		}
	}
	return false
}

// weekMode returns the mode of WEEK that a specifier of a week, or of its year, stands for.
func weekMode(specifier byte) int64 {
	return [...]int64{0, 1, 2, 3, 2, 3}[strings.IndexByte("UuVvXx", specifier)]
}

// formatDate takes the hours apart from t, as those of a TIME go beyond 23.
func formatDate(t time.Time, hours int, format string) any {
	if format == "" {
		return nil
	}
	out := make([]byte, 0, 32)
	number := func(n, width int) {
		digits := strconv.Itoa(n)
		out = append(append(out, "000000"[:max(width-len(digits), 0)]...), digits...)
	}
	for i := 0; i < len(format); i++ {
		if format[i] != '%' || i == len(format)-1 {
			out = append(out, format[i])
			continue
		}
		i++
		switch c := format[i]; c {
		case 'f':
			number(t.Nanosecond()/1000, 6)
		case 'H':
			number(hours, 2)
		case 'k':
			number(hours, 1)
		case 'T':
			number(hours, 2)
			out = t.AppendFormat(out, ":04:05")
		case 'w':
			number(int(t.Weekday()), 1)
		case 'D':
			out = fmt.Append(out, t.Day(), ordinalSuffix(t.Day()))
		case 'U', 'u', 'V', 'v':
			_, week := weekOf(t, weekMode(c))
			number(week, 2)
		case 'X', 'x':
			year, _ := weekOf(t, weekMode(c))
			number(year, 4)
		default:
			if layout := goLayouts[c]; layout != "" {
				out = t.AppendFormat(out, layout)
			} else {
				out = append(out, c)
			}
		}
	}
	return string(out)
}

var goLayouts = [256]string{
	'a': "Mon", 'b': "Jan", 'c': "1", 'd': "02", 'e': "2", 'h': "03", 'I': "03", 'i': "04", 'j': "002", 'l': "3",
	'M': "January", 'm': "01", 'p': "PM", 'r': "03:04:05 PM", 'S': "05", 's': "05", 'W': "Monday", 'Y': "2006", 'y': "06",
}

func ordinalSuffix(day int) string {
	if last := day % 10; last >= 1 && last <= 3 && day/10 != 1 {
		return [...]string{"st", "nd", "rd"}[last-1]
	}
	return "th"
}

// strToDate takes its type from the format, where that is constant.
func strToDate(s site) sql.Expression {
	typ := value.DateTimeType(value.ClockScale)
	if format := s.word(1); isConstant(s.args[1]) {
		scale := 0
		if usesAny(format, "f") {
			scale = value.ClockScale
		}
		switch typ = value.DateTimeType(scale); {
		case !usesAny(format, clockSpecifiers):
			typ = types.Date
		case !usesAny(format, dateSpecifiers):
			typ = value.TimeType(scale)
		}
	}
	return fn2(typ, func(text, format string) (any, error) {
		p := dateParser{text: value.Scanner(text), weekday: -1, week: -1}
		if !p.parse(format) {
			return nil, nil
		}
		clock, isValid := p.clock()
		if value.KindOf(typ) == value.Time && isValid {
			return types.Timespan(clock), nil
		}
		if day, ok := p.date(); ok && isValid {
			return value.Shift(day, clock), nil
		}
		return nil, nil
	})(s)
}

// A dateParser gathers the fields that STR_TO_DATE reads.
type dateParser struct {
	text                       value.Scanner
	year, month, day, yearDay  int
	hour, minute, second       int
	fraction                   int64
	weekday, week, weekYear    int
	weekLetter, weekYearLetter byte
	isTwelveHour, isAfternoon  bool
}

// parse ignores what is left of either the text or the format, as MySQL does.
func (p *dateParser) parse(format string) bool {
	for i := 0; i < len(format); i++ {
		if p.text.Skip(value.Spaces); p.text == "" {
			break
		}
		switch c := format[i]; {
		case c == '%' && i+1 < len(format):
			if i++; !p.field(format[i]) {
				return false
			}
		case c == p.text[0]:
			p.text = p.text[1:]
		case c != ' ':
			return false
		}
	}
	return true
}

func (p *dateParser) field(specifier byte) bool {
	digits := 0
	switch specifier {
	case 'Y', 'y':
		width := 4
		if specifier == 'y' {
			width = 2
		}
		if p.year, digits = p.text.Number(width); digits <= 2 {
			p.year = value.FullYear(p.year)
		}
	case 'm', 'c':
		p.month, digits = p.text.Number(2)
	case 'd', 'e':
		p.day, digits = p.text.Number(2)
	case 'D':
		p.day, digits = p.text.Number(2)
		p.text = p.text[min(2, len(p.text)):]
	case 'j':
		p.yearDay, digits = p.text.Number(3)
	case 'h', 'I', 'l', 'H', 'k':
		p.isTwelveHour = specifier != 'H' && specifier != 'k'
		p.hour, digits = p.text.Number(2)
	case 'i':
		p.minute, digits = p.text.Number(2)
	case 's', 'S':
		p.second, digits = p.text.Number(2)
	case 'f':
		p.fraction, digits = p.text.Fraction(value.ClockScale)
	case 'w':
		p.weekday, digits = p.text.Number(1)
	case 'U', 'u', 'V', 'v':
		p.weekLetter = specifier
		p.week, digits = p.text.Number(2)
	case 'X', 'x':
		p.weekYearLetter = specifier
		p.weekYear, digits = p.text.Number(4)
	case 'M', 'b':
		p.month = 1 + p.name(12, specifier == 'b', func(i int) string { return time.Month(i + 1).String() })
		return p.month > 0
	case 'W', 'a':
		p.weekday = p.name(7, specifier == 'a', func(i int) string { return time.Weekday(i).String() })
		return p.weekday >= 0
	case 'p':
		half := p.name(2, false, func(i int) string { return [...]string{"AM", "PM"}[i] })
		p.isAfternoon = half == 1
		return half >= 0 && p.isTwelveHour
	case 'r':
		return p.parse("%I:%i:%S %p")
	case 'T':
		return p.parse("%H:%i:%S")
	case '.', '@', '#':
		p.text.Skip(map[byte]string{'.': value.Punctuation, '@': letters, '#': value.Digits}[specifier])
		return true
	}
	return digits > 0
}

const letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

// name takes a word, and returns which one of the names starts with it, or -1.
func (p *dateParser) name(count int, isShort bool, nameOf func(int) string) int {
	before := p.text
	p.text.Skip(letters)
	word, found := string(before[:len(before)-len(p.text)]), -1
	for i := range count {
		name := nameOf(i)
		if isShort {
			name = name[:3]
		}
		if len(word) <= len(name) && strings.EqualFold(word, name[:len(word)]) {
			if found >= 0 {
				return -1
			}
			found = i
		}
	}
	return found
}

func (p *dateParser) clock() (int64, bool) {
	hour := p.hour
	if p.isTwelveHour {
		if hour < 1 || hour > 12 {
			return 0, false
		}
		if hour %= 12; p.isAfternoon {
			hour += 12
		}
	}
	return int64(hour*value.Hour+p.minute*value.Minute+p.second*value.Second) + p.fraction, hour < 24 && p.minute < 60 && p.second < 60
}

func (p *dateParser) date() (time.Time, bool) {
	var day time.Time
	switch {
	case p.week >= 0 && p.weekday >= 0:
		mode, year := weekMode(p.weekLetter), p.year
		if mode&weeksFromOne != 0 {
			year = p.weekYear
		}
		// %V goes with %X and %v with %x; %U and %u go with neither.
		if p.weekYearLetter != map[byte]byte{'V': 'X', 'v': 'x'}[p.weekLetter] || p.week > 53 || p.weekday > 6 || p.week == 0 && mode&weeksFromOne != 0 {
			return day, false
		}
		day = firstWeek(year, mode).AddDate(0, 0, (p.week-1)*7+(p.weekday+7-int(mode&weeksFromMonday))%7)
	case p.yearDay > 0:
		day = time.Date(p.year, time.January, p.yearDay, 0, 0, 0, 0, time.UTC)
	default:
		return value.Civil(p.year, p.month, p.day)
	}
	return day, value.InCalendar(day) != nil
}
