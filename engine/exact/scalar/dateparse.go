package scalar

import (
	"strings"
	"time"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"ccvfs/engine/exact/value"
)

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
		isParsed := p.parse(format)
		clock, isClock := p.clock()
		day, isDay := p.date()
		isTime := value.KindOf(typ) == value.Time
		isValid := isParsed && isClock && (isDay || isTime)
		if p.text.Skip(value.Spaces); !isValid || p.text != "" {
			value.Warn(s.ctx, "STR_TO_DATE", text)
		}
		if !isValid {
			return nil, nil
		} else if isTime {
			return types.Timespan(clock), nil
		}
		return value.Shift(day, clock), nil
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
