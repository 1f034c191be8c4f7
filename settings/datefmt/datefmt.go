// Package datefmt reads and writes dates and times by Java's SimpleDateFormat
// patterns, strictly: nothing rolls over and no trailing text is ignored.
// Of this module it imports only batch.
package datefmt

import (
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode"

	"ccvfs/batch"
)

// Pattern is a compiled pattern such as yyyy-MM-dd HH:mm:ss.
type Pattern struct {
	items             []item
	hasDate, hasClock bool
}

// item is a run of one pattern letter or, with letter 0, literal text.
type item struct {
	letter  byte
	count   int
	literal string
	numeric bool
}

// Compile checks a pattern.
func Compile(pattern string) (*Pattern, error) {
	p := new(Pattern)
	quoted := false
	for rest := pattern; rest != ""; {
		c, length := rest[0], 1
		switch {
		case strings.HasPrefix(rest, "''"):
			p.items, length = append(p.items, item{literal: "'"}), 2
		case c == '\'':
			quoted = !quoted
		case quoted || c > unicode.MaxASCII || !unicode.IsLetter(rune(c)):
			p.items = append(p.items, item{literal: rest[:1]})
		case strings.IndexByte("yuMdDEHkKhamsSzZX", c) < 0:
			return nil, fmt.Errorf("%q has the letter %c; use a pattern such as yyyy-MM-dd HH:mm:ss.SSS, with text in single quotes", pattern, c)
		default:
			length = len(rest) - len(strings.TrimLeft(rest, rest[:1]))
			if c == 'u' {
				c = 'y'
			}
			p.items = append(p.items, item{letter: c, count: length, numeric: strings.IndexByte("ydDHkKhmsS", c) >= 0 || c == 'M' && length < 3})
			p.hasDate = p.hasDate || strings.IndexByte("yMdD", c) >= 0
			p.hasClock = p.hasClock || strings.IndexByte("HkKhmsS", c) >= 0
		}
		rest = rest[length:]
	}
	return p, p.check(pattern, quoted)
}

// check catches the slips that Java would accept and misread.
func (p *Pattern) check(pattern string, quoted bool) error {
	const months = "MM is the month and mm the minute"
	count := func(letters string) (n int) {
		for _, it := range p.items {
			if strings.IndexByte(letters, it.letter) >= 0 {
				n++
			}
		}
		return n
	}
	has := func(letters string) bool { return count(letters) > 0 }
	switch {
	case quoted:
		return fmt.Errorf("%q has an unclosed quote", pattern)
	case !p.hasDate && !p.hasClock, p.hasDate && !has("y"):
		return fmt.Errorf("%q needs a year (yyyy) or only a time of day", pattern)
	case has("d") && !has("M"):
		return fmt.Errorf("%q has a day but no month: %s", pattern, months)
	case has("m") && p.hasDate && !has("HkKh"):
		return fmt.Errorf("%q has minutes but no hour: %s", pattern, months)
	case count("M") > 1 && p.hasClock && !has("m"):
		return fmt.Errorf("%q has two months but no minutes: %s", pattern, months)
	case count("s") > 1, has("S") && !has("s"):
		return fmt.Errorf("%q mixes up ss, the second, and SSS, its fraction", pattern)
	case has("D") && has("M"):
		return fmt.Errorf("%q has DD, the day of the year: dd is the day of the month", pattern)
	}
	return nil
}

// HasDate reports whether the pattern has a date.
func (p *Pattern) HasDate() bool { return p.hasDate }

// HasClock reports whether the pattern has a time of day.
func (p *Pattern) HasClock() bool { return p.hasClock }

// Append appends a DateTime or Time value. A zone in the pattern is written as UTC.
func (p *Pattern) Append(dst []byte, micros int64) []byte {
	moment := time.UnixMicro(micros).UTC()
	for _, it := range p.items {
		switch {
		case it.letter == 0:
			dst = append(dst, it.literal...)
		case it.letter == 'S':
			fraction := fmt.Sprintf("%09d", moment.Nanosecond())
			dst = append(dst, fraction[:min(it.count, len(fraction))]...)
		case it.numeric:
			digits := strconv.Itoa(it.number(moment))
			dst = append(append(dst, strings.Repeat("0", max(it.count-len(digits), 0))...), digits...)
		default:
			dst = moment.AppendFormat(dst, it.layout())
		}
	}
	return dst
}

func (it item) number(moment time.Time) int {
	hour := moment.Hour()
	switch it.letter {
	case 'y':
		if it.count == 2 {
			return moment.Year() % 100
		}
		return moment.Year()
	case 'M':
		return int(moment.Month())
	case 'd':
		return moment.Day()
	case 'D':
		return moment.YearDay()
	case 'H':
		return hour
	case 'k':
		return (hour+23)%24 + 1
	case 'K':
		return hour % 12
	case 'h':
		return (hour+11)%12 + 1
	case 'm':
		return moment.Minute()
	}
	return moment.Second()
}

// layout is Go's spelling of an item that is written as a word.
func (it item) layout() string {
	long := it.count > 3
	switch {
	case it.letter == 'M' && long:
		return "January"
	case it.letter == 'E' && long:
		return "Monday"
	}
	return map[byte]string{'M': "Jan", 'E': "Mon", 'a': "PM", 'z': "MST", 'Z': "-0700", 'X': "Z07:00"}[it.letter]
}

// Parse reads the whole of text.
func (p *Pattern) Parse(text []byte) (Moment, bool) {
	m := Moment{Year: 1970, Month: 1, Day: 1, HasDate: p.hasDate, HasClock: p.hasClock}
	r := Reader{Text: text}
	dayOfYear := -1
	for i, it := range p.items {
		// A count limits the width only where two numbers touch.
		most := 9
		if i+1 < len(p.items) && p.items[i+1].numeric {
			most = it.count
		}
		var ok bool
		switch {
		case it.letter == 0:
			ok = r.Skip(it.literal)
		case it.letter == 'S':
			m.Micros, ok = r.Fraction(most)
		case it.numeric:
			n, digits := r.Number(most)
			if ok = digits > 0 && it.store(&m, n, digits); it.letter == 'D' {
				dayOfYear = n
			}
		case it.letter == 'M':
			m.Month, ok = r.MonthName()
		case it.letter == 'E':
			ok = r.WeekdayName()
		case it.letter == 'a':
			m.Half, ok = r.Half()
		default:
			m.Offset, m.HasOffset = r.Zone()
			ok = m.HasOffset
		}
		if !ok {
			return m, false
		}
	}
	if year := m.Year; dayOfYear >= 0 {
		if m.Year, m.Month, m.Day = batch.Civil(batch.Days(year, 1, dayOfYear)); m.Year != year {
			return m, false
		}
	}
	return m, r.Done() && m.Valid()
}

func (it item) store(m *Moment, n, digits int) bool {
	switch it.letter {
	case 'y':
		if m.Year = n; it.count <= 2 && digits == 2 {
			m.Year = fullYear(n)
			return true
		}
		return digits == 4
	case 'M':
		m.Month = n
	case 'd':
		m.Day = n
	case 'H', 'h', 'K':
		m.Hour = n
	case 'k':
		m.Hour = n % 24
		return n >= 1 && n <= 24
	case 'm':
		m.Minute = n
	case 's':
		m.Second = n
	}
	return true
}

// fullYear reads a two-digit year as Java does: from 80 years back to 20 ahead.
func fullYear(short int) int {
	first := time.Now().Year() - 80
	return first + (short-first%100+100)%100
}
