package scalar

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"ccvfs/engine/exact/value"
)

// numerals are the functions that spell numbers.
func numerals() library {
	return library{"conv": fn3(types.LongText, convertBase), "bin": inBase(2), "oct": inBase(8), "hex": hexadecimal, "format": format}
}

func hexadecimal(s site) sql.Expression {
	if s.kind(0).IsNumber() {
		return fn1(types.LongText, func(v any) (any, error) {
			n, err := bitsOf(v)
			return fmt.Sprintf("%X", n), err
		})(s)
	}
	return fn1(types.LongText, func(s string) (any, error) { return fmt.Sprintf("%X", s), nil })(s)
}

func inBase(base int) binder {
	return func(s site) sql.Expression {
		s.takes(1, 1)
		return s.bind("conv", s.args[0], literal(10), literal(base))
	}
}

// convertBase drops a fraction. A negative base stands for signed numbers.
func convertBase(text string, from, to int64) (any, error) {
	source, target := int(max(from, -from)), int(max(to, -to))
	if text == "" || min(source, target) < 2 || max(source, target) > 36 {
		return nil, nil
	}
	whole, _, _ := strings.Cut(strings.TrimSpace(text), ".")
	n, err := strconv.ParseUint(whole, source, 64)
	if err != nil {
		signed, err := strconv.ParseInt(whole, source, 64)
		if n = uint64(signed); err != nil {
			return nil, value.Incorrect(fmt.Sprint("base ", source), text)
		}
	}
	if to < 0 {
		return strings.ToUpper(strconv.FormatInt(int64(n), target)), nil
	}
	return strings.ToUpper(strconv.FormatUint(n, target)), nil
}

// format groups thousands.
func format(s site) sql.Expression {
	if s.takes(2, 3); len(s.args) == 3 {
		return formatInLocale(s)
	}
	number := precise(s.args[0])
	if s.kind(0) == value.Double {
		number = s.bind("round", number, s.bind("greatest", toKind(s.ctx, s.args[1], types.Int64), literal(0)))
	}
	return fn2(types.LongText, func(d *apd.Decimal, places int64) (any, error) {
		digits := value.Round(d, int(max(0, min(places, value.MaxScale))), value.Nearest).Text('f')
		whole, _, _ := strings.Cut(digits, ".")
		for i := len(whole) - 3; i > 0 && digits[i-1] != '-'; i -= 3 {
			digits = digits[:i] + "," + digits[i:]
		}
		return digits, nil
	})(s.with(number, s.args[1]))
}

// formatInLocale is go-mysql-server's, which goes through a double, for the numbers that come through whole.
func formatInLocale(s site) sql.Expression {
	const digitsOfDouble = 15
	rounded := s.bind("round", s.args[0], s.bind("greatest", toKind(s.ctx, s.args[1], types.Int64), literal(0)))
	short := fn1(value.Loose, func(d *apd.Decimal) (any, error) {
		d, err := value.Fit(d, value.Loose)
		if err == nil && d.NumDigits() > digitsOfDouble {
			err = value.Unsupported("FORMAT of more than 15 digits with a locale")
		}
		return d, err
	})(site{s.ctx, "number", []sql.Expression{rounded}})
	return builtin("nit")(s.with(short, s.args[1], s.args[2]))
}
