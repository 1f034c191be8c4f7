package scalar

import (
	"fmt"
	"strconv"
	"strings"
	"time"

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
		"date_format": inEnglish(fn2(types.LongText, func(t time.Time, format string) (any, error) {
			return formatDate(t, t.Hour(), format), nil
		})),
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
