package wire

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"ccvfs/engine"
	"ccvfs/engine/syntax"
)

// literals reads the parameters of an execution and spells each as SQL.
func (p *prepared) literals(r *reader) ([]string, error) {
	count := p.template.Parameters()
	if count == 0 {
		return nil, nil
	}
	nulls := r.take(uint64(count+7) / 8)
	if r.number(1) == 1 {
		p.types = slices.Clone(r.take(uint64(2 * count)))
	}
	switch {
	case r.short || p.types == nil:
		return nil, errMalformed
	case p.longSize > engine.MaxStatementSize:
		return nil, errPacketTooLarge
	}
	literals := make([]string, count)
	for i := range literals {
		code, unsigned := p.types[2*i], p.types[2*i+1]&0x80 != 0
		switch long, sent := p.longData[i]; {
		case sent:
			literals[i] = stringLiteral(long, code)
		case nulls[i/8]&(1<<(i%8)) != 0 || code == typeNull:
			literals[i] = "NULL"
		default:
			literals[i] = r.literal(code, unsigned)
		}
	}
	if r.short || slices.Contains(literals, "") {
		return nil, errMalformed
	}
	return literals, nil
}

// literal reads one value. It is empty for a value that SQL cannot spell.
func (r *reader) literal(code byte, unsigned bool) string {
	switch code {
	case typeTiny:
		return r.integer(1, unsigned)
	case typeShort, typeYear:
		return r.integer(2, unsigned)
	case typeLong, typeInt24:
		return r.integer(4, unsigned)
	case typeLongLong:
		return r.integer(8, unsigned)
	case typeFloat:
		return doubleLiteral(float64(math.Float32frombits(uint32(r.number(4)))))
	case typeDouble:
		return doubleLiteral(math.Float64frombits(r.number(8)))
	case typeDate, typeDateTime, typeTimestamp:
		parts := reader{rest: r.counted()} // parts that are left out are zero
		date := fmt.Sprintf("%04d-%02d-%02d", parts.number(2), parts.number(1), parts.number(1))
		if code == typeDate {
			return "CAST('" + date + "' AS DATE)"
		}
		clock, digits := parts.clock(0)
		return fmt.Sprintf("CAST('%s %s' AS DATETIME(%d))", date, clock, digits)
	case typeTime:
		parts := reader{rest: r.counted()}
		sign := strings.Repeat("-", int(min(parts.number(1), 1)))
		clock, _ := parts.clock(parts.number(4))
		return "'" + sign + clock + "'"
	}
	value := r.counted()
	if (code == typeDecimal || code == 0) && isDecimal(string(value)) {
		return string(value)
	}
	return stringLiteral(value, code)
}

func (r *reader) integer(size uint64, unsigned bool) string {
	n, spare := r.number(size), 64-8*size
	if unsigned {
		return strconv.FormatUint(n, 10)
	}
	return strconv.FormatInt(int64(n<<spare)>>spare, 10)
}

// clock reads a time of day, and says how many digits its fraction needs.
func (r *reader) clock(days uint64) (text string, digits int) {
	text = fmt.Sprintf("%02d:%02d:%02d", 24*days+r.number(1), r.number(1), r.number(1))
	if micros := r.number(4); micros != 0 {
		return fmt.Sprintf("%s.%06d", text, micros), 6
	}
	return text, 0
}

func doubleLiteral(f float64) string {
	if math.IsNaN(f) || math.IsInf(f, 0) {
		return ""
	}
	return strconv.FormatFloat(f, 'e', -1, 64)
}

func isDecimal(text string) bool {
	digits := strings.Replace(strings.TrimPrefix(text, "-"), ".", "", 1)
	return digits != "" && strings.Trim(digits, "0123456789") == ""
}

func stringLiteral(value []byte, code byte) string {
	if code >= typeTinyBlob && code <= typeBlob || !utf8.Valid(value) {
		return fmt.Sprintf("X'%x'", value)
	}
	return syntax.QuoteString(string(value))
}
