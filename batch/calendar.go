package batch

// The first and last values of Date.
const (
	MinDate = -719528 // 0000-01-01
	MaxDate = 2932896 // 9999-12-31
)

// The calendar is computed in years that start on March 1, which puts the leap
// day last, and shifted by one 400-year cycle, which keeps year 0 positive.
const (
	daysPerCycle = 146097
	epochOffset  = 719468 + daysPerCycle
)

// Days is the Date value of a day of the proleptic Gregorian calendar.
func Days(year, month, day int) int64 {
	early := uint(uint64(month-3) >> 63) // without a branch, which dates in no order would mispredict
	y, m := uint(year+400)-early, uint(month-3)+12*early
	return int64(y*365+y/4-y/100+y/400+(153*m+2)/5) + int64(day-1) - epochOffset
}

// Civil is the inverse of Days.
func Civil(days int64) (year, month, day int) {
	quarters := 4*uint64(days+epochOffset) + 3
	century, inCentury := quarters/daysPerCycle, quarters%daysPerCycle|3
	y, inYear := 100*century+inCentury/1461, inCentury%1461/4
	m := (5*inYear + 2) / 153
	day = int(inYear-(153*m+2)/5) + 1
	if m >= 10 {
		return int(y) - 399, int(m) - 9, day
	}
	return int(y) - 400, int(m) + 3, day
}

// DaysIn is the length of a month.
func DaysIn(year, month int) int {
	switch {
	case month != 2:
		return 30 + (month+month/8)%2
	case year%4 == 0 && (year%100 != 0 || year%400 == 0):
		return 29
	}
	return 28
}

// SplitDateTime parts a DateTime value into a Date and a Time.
func SplitDateTime(micros int64) (days, clock int64) {
	days, clock = micros/Day, micros%Day
	if clock < 0 {
		return days - 1, clock + Day
	}
	return days, clock
}
