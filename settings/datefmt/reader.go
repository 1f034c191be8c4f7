package datefmt

import (
	"bytes"
	"time"

	"ccvfs/batch"
)

// Moment is a date, a time of day or both, as written.
type Moment struct {
	Year, Month, Day             int
	Hour, Minute, Second, Micros int
	Half                         Half
	Offset                       int // seconds east of UTC

	HasDate, HasClock, HasOffset bool
}

// Half is the half of the day on a twelve-hour clock, or 0 on one of 24.
type Half uint8

// The halves.
const (
	AM Half = iota + 1
	PM
)

// Valid reports whether the calendar and the clock have such a moment.
func (m *Moment) Valid() bool {
	if m.HasDate && (m.Month < 1 || m.Month > 12 || m.Day < 1 || m.Day > batch.DaysIn(m.Year, m.Month)) {
		return false
	}
	return m.Hour < 24 && m.Minute < 60 && m.Second < 60 && (m.Half == 0 || m.Hour <= 12)
}

// Clock is the time of day in microseconds.
func (m *Moment) Clock() int64 {
	hour := m.Hour
	if m.Half != 0 {
		hour = hour%12 + 12*int(m.Half-AM)
	}
	return int64(hour*3600+m.Minute*60+m.Second)*batch.Second + int64(m.Micros)
}

// DateTime is the moment as a DateTime value. With an offset of its own, or else
// a zone to be read in, it is moved to UTC.
func (m *Moment) DateTime(zone *time.Location) int64 {
	if zone != nil && !m.HasOffset {
		return time.Date(m.Year, time.Month(m.Month), m.Day, 0, 0, int(m.Clock()/batch.Second), m.Micros*1000, zone).UnixMicro()
	}
	return batch.Days(m.Year, m.Month, m.Day)*batch.Day + m.Clock() - int64(m.Offset)*batch.Second
}

// Reader consumes the pieces that dates are spelled with. A method that finds no such piece consumes nothing.
type Reader struct{ Text []byte }

// Done reports whether all the text was consumed.
func (r *Reader) Done() bool { return len(r.Text) == 0 }

// AtLetter reports whether a letter comes next, which spares the search for a word.
func (r *Reader) AtLetter() bool { return len(r.Text) > 0 && r.Text[0] >= 'A' }

// Skip consumes a literal, in any case.
func (r *Reader) Skip(literal string) bool {
	if len(r.Text) < len(literal) {
		return false
	}
	for i := range len(literal) {
		if lower(r.Text[i]) != lower(literal[i]) {
			return false
		}
	}
	r.Text = r.Text[len(literal):]
	return true
}

func lower(c byte) byte {
	if c-'A' < 26 {
		return c + 'a' - 'A'
	}
	return c
}

// Number consumes up to most digits.
func (r *Reader) Number(most int) (n, digits int) {
	for ; digits < most && digits < len(r.Text) && r.Text[digits]-'0' < 10; digits++ {
		n = n*10 + int(r.Text[digits]-'0')
	}
	r.Text = r.Text[digits:]
	return n, digits
}

// Fraction consumes the digits after a point. It fails if they are finer than microseconds.
func (r *Reader) Fraction(most int) (micros int, ok bool) {
	n, digits := r.Number(min(most, 6))
	finer, _ := r.Number(most - digits)
	return n * int(batch.Pow10[6-digits]), digits > 0 && finer == 0
}

// MonthName consumes an English month, whole or shortened.
func (r *Reader) MonthName() (int, bool) {
	for month := time.January; month <= time.December && r.AtLetter(); month++ {
		if name := month.String(); r.Skip(name) || month == time.September && r.Skip("Sept") || r.Skip(name[:3]) {
			return int(month), true
		}
	}
	return 0, false
}

// WeekdayName consumes an English day of the week, whole or shortened.
func (r *Reader) WeekdayName() bool {
	for day := time.Sunday; day <= time.Saturday && r.AtLetter(); day++ {
		if name := day.String(); r.Skip(name) || r.Skip(name[:3]) {
			return true
		}
	}
	return false
}

// Half consumes AM or PM, in English or Chinese.
func (r *Reader) Half() (Half, bool) {
	switch {
	case !r.AtLetter():
	case r.Skip("AM") || r.Skip("a.m.") || r.Skip("上午"):
		return AM, true
	case r.Skip("PM") || r.Skip("p.m.") || r.Skip("下午"):
		return PM, true
	}
	return 0, false
}

// Zone consumes Z, UTC, GMT or an offset such as +08, +0800 or GMT+08:00.
// Other abbreviations mean different zones in different countries.
func (r *Reader) Zone() (offset int, ok bool) {
	start := r.Text
	named := r.AtLetter() && (r.Skip("Z") || r.Skip("UTC") || r.Skip("GMT"))
	west := bytes.HasPrefix(r.Text, []byte("-"))
	if !r.Skip("+") && !r.Skip("-") {
		return 0, named
	}
	hours, hourDigits := r.Number(2)
	colon := r.Skip(":")
	minutes, minuteDigits := r.Number(2)
	if hourDigits == 0 || hourDigits == 1 && !named || hours > 18 || minutes > 59 || minuteDigits == 1 || colon && minuteDigits == 0 {
		r.Text = start
		return 0, false
	}
	if offset = hours*3600 + minutes*60; west {
		return -offset, true
	}
	return offset, true
}
