package infer

import (
	"ccvfs/batch"
	"ccvfs/settings/datefmt"
)

// moment is a date or time in any common spelling.
type moment struct {
	datefmt.Moment
	// unordered marks 03/02/2024, which is held day first until its order is known.
	unordered  bool
	dotted     bool // 03.02.2024
	shortYear  bool // 03/02/24, whose century and order only the user knows
	hasSeconds bool
	period     bool // 09:00-10:00, which is held as a time and an offset
}

const shortestMoment, longestMoment = len("09:30"), 64 // 3:15 is as likely a score or a length in minutes

// readMoment tries the style's patterns and then the common spellings. The result may not be Valid.
func (s *Style) readMoment(cell []byte, mark batch.Mark) (m moment, byPattern, ok bool) {
	if mark != batch.Literal {
		for _, pattern := range s.patterns {
			if m.Moment, ok = pattern.Parse(cell); ok {
				return m, true, true
			}
		}
	}
	if len(cell) < shortestMoment || len(cell) > longestMoment {
		return m, false, false
	}
	m = moment{}
	r := datefmt.Reader{Text: cell}
	if m.readDate(&r) {
		m.HasDate = true
		return m, false, r.Done() || !m.HasClock && m.readTimeOfDate(&r) && r.Done()
	}
	m, r = moment{}, datefmt.Reader{Text: cell}
	return m, false, m.readClock(&r) && r.Done()
}

func (m *moment) readDate(r *datefmt.Reader) bool {
	if r.WeekdayName() {
		r.Skip(",")
		r.Skip(" ")
	}
	first, digits := r.Number(4)
	switch digits {
	case 0:
		return m.readMonthFirst(r)
	case 4:
		m.Year = first
		return m.readAfterYear(r)
	}
	m.Day = first
	dayDigits := digits
	skipOrdinal(r)
	separator := readSeparator(r)
	month, named := r.MonthName()
	if !named {
		if month, digits = r.Number(2); digits == 0 || separator == " " {
			return false
		}
	}
	m.Month, m.unordered, m.dotted = month, !named, separator == "."
	isVersion := m.dotted && dayDigits+digits < 4 // 1.2.10
	return separator != "" && r.Skip(separator) && m.readYear(r) && (!m.shortYear || !isVersion)
}

func (m *moment) readAfterYear(r *datefmt.Reader) bool {
	afterMonth, afterDay := "月", "日"
	switch {
	case r.Skip("年"):
	case r.Skip("년 "):
		afterMonth, afterDay = "월 ", "일"
	case r.Skip(". "):
		afterMonth, afterDay = ". ", "."
	default:
		if afterMonth, afterDay = readSeparator(r), ""; afterMonth == "" || afterMonth == " " {
			return false
		}
	}
	month, named := r.MonthName()
	var digits int
	if !named {
		month, digits = r.Number(2)
	}
	if m.Month = month; !named && digits == 0 || !r.Skip(afterMonth) {
		return false
	}
	m.Day, digits = r.Number(2)
	return digits > 0 && r.Skip(afterDay)
}

// readMonthFirst reads March 1, 2024, and Mar  1 09:30:00 UTC 2024, as Unix and Java print it.
func (m *moment) readMonthFirst(r *datefmt.Reader) (ok bool) {
	if m.Month, ok = r.MonthName(); !ok {
		return false
	}
	r.Skip(".")
	separator := readSeparator(r)
	skipSpaces(r)
	var digits int
	m.Day, digits = r.Number(2)
	skipOrdinal(r)
	r.Skip(",")
	if digits == 0 || separator == "" || !r.Skip(separator) {
		return false
	}
	if len(r.Text) > 2 && r.Text[2] == ':' && m.readTimeOfDate(r) {
		skipSpaces(r)
	}
	return m.readYear(r)
}

func (m *moment) readYear(r *datefmt.Reader) bool {
	var digits int
	m.Year, digits = r.Number(4)
	m.shortYear = digits == 2
	return digits == 4 || m.shortYear
}

func readSeparator(r *datefmt.Reader) string {
	for _, separator := range [...]string{"-", "/", ".", " "} {
		if r.Skip(separator) {
			return separator
		}
	}
	return ""
}

func skipOrdinal(r *datefmt.Reader) bool {
	return r.AtLetter() && (r.Skip("st") || r.Skip("nd") || r.Skip("rd") || r.Skip("th"))
}

func (m *moment) readTimeOfDate(r *datefmt.Reader) bool {
	iso := r.Skip("T")
	if !iso && !r.Skip(":") {
		r.Skip(",")
		skipSpaces(r)
	}
	if !m.readClock(r) {
		return false
	}
	skipSpaces(r)
	m.period = !iso && !m.hasSeconds && len(r.Text) > 0 && r.Text[0] == '-' && len(r.Text) != len("-1000")
	if m.Offset, m.HasOffset = r.Zone(); m.HasOffset {
		r.Skip(" UTC") // Go prints +0000 UTC
	}
	return true
}

func (m *moment) readClock(r *datefmt.Reader) bool {
	m.Half, _ = r.Half()
	skipSpaces(r)
	var hourDigits, minuteDigits, secondDigits int
	m.Hour, hourDigits = r.Number(2)
	dotted := m.HasDate && len(r.Text) > 3 && r.Text[3] == '.' && r.Skip(".") // as Oracle prints it
	if hourDigits == 0 || !dotted && !r.Skip(":") && !r.Skip("时") {
		return false
	}
	if m.Minute, minuteDigits = r.Number(2); minuteDigits != 2 {
		return false
	}
	if dotted && r.Skip(".") || r.Skip(":") || r.Skip("分") && !r.Done() {
		if m.Second, secondDigits = r.Number(2); secondDigits != 2 {
			return false
		}
		if r.Skip(".") || r.Skip(",") {
			var ok bool
			if m.Micros, ok = r.Fraction(12); !ok {
				return false
			}
		}
		r.Skip("秒")
	}
	if skipSpaces(r); m.Half == 0 {
		m.Half, _ = r.Half()
	}
	m.HasClock, m.hasSeconds = true, secondDigits > 0
	return true
}

func skipSpaces(r *datefmt.Reader) {
	for r.Skip(" ") || r.Skip("\u202f") {
	}
}

// swapped is an unordered date read month first.
func (m moment) swapped() moment {
	m.Day, m.Month = m.Month, m.Day
	return m
}

// readCompact reads 20240301 and 20240301093000, which are dates only where one is declared.
func readCompact(cell []byte) (m moment, ok bool) {
	r := datefmt.Reader{Text: cell}
	m.Year, _ = r.Number(4)
	for _, part := range []*int{&m.Month, &m.Day, &m.Hour, &m.Minute, &m.Second} {
		*part, _ = r.Number(2)
	}
	m.HasDate, m.HasClock = true, len(cell) == 14
	return m, r.Done() && (len(cell) == 8 || m.HasClock)
}

// readDuration reads the whole range of TIME, from -838:59:59 to 838:59:59.
func readDuration(cell []byte) (micros int64, ok bool) {
	r := datefmt.Reader{Text: cell}
	negative := r.Skip("-")
	hours, digits := r.Number(3)
	var m moment
	r.Text = append([]byte("0"), r.Text...)
	if digits == 0 || !m.readClock(&r) || !r.Done() || !m.Valid() || m.Half != 0 {
		return 0, false
	}
	micros = int64(hours)*3600*batch.Second + m.Clock()
	ok = micros < 839*3600*batch.Second
	if negative {
		micros = -micros
	}
	return micros, ok
}

// inRange reports whether a DateTime still has a year of four digits after its move to UTC.
func inRange(micros int64) bool {
	return micros >= batch.MinDate*batch.Day && micros < (batch.MaxDate+1)*batch.Day
}
