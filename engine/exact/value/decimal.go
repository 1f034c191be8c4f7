package value

import (
	"strings"

	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql"
)

// Rounding says where the digits that do not fit send a number.
type Rounding uint8

// The roundings.
const (
	Nearest Rounding = iota // halves go away from zero
	Truncate
	Floor
	Ceiling
)

func powerOfTen(n int) *apd.BigInt {
	if n > 18 {
		return new(apd.BigInt).Exp(apd.NewBigInt(10), apd.NewBigInt(int64(n)), nil)
	}
	power := int64(1)
	for range n {
		power *= 10
	}
	return apd.NewBigInt(power)
}

// Round returns d with exactly scale digits after the point. A negative scale rounds whole digits.
func Round(d *apd.Decimal, scale int, mode Rounding) *apd.Decimal {
	if int(d.Exponent) == -scale && !d.IsZero() {
		return d
	}
	return Divide(d, apd.New(1, 0), scale, mode)
}

// Divide returns a/b with exactly scale digits after the point. The divisor must not be zero.
func Divide(a, b *apd.Decimal, scale int, mode Rounding) *apd.Decimal {
	dividend, divisor := &a.Coeff, &b.Coeff
	if shift := int(a.Exponent-b.Exponent) + scale; shift > 0 {
		dividend = new(apd.BigInt).Mul(dividend, powerOfTen(shift))
	} else if shift < 0 {
		divisor = new(apd.BigInt).Mul(divisor, powerOfTen(-shift))
	}
	result := &apd.Decimal{Exponent: int32(-scale)}
	var rest apd.BigInt
	result.Coeff.QuoRem(dividend, divisor, &rest)
	negative := a.Negative != b.Negative
	if rest.Sign() != 0 && (mode == Floor && negative || mode == Ceiling && !negative ||
		mode == Nearest && rest.Lsh(&rest, 1).Cmp(divisor) >= 0) {
		result.Coeff.Add(&result.Coeff, apd.NewBigInt(1))
	}
	result.Negative = negative && !result.IsZero()
	return result
}

// Add returns a+b.
func Add(a, b *apd.Decimal) *apd.Decimal { return exactly(apd.BaseContext.Add, a, b) }

// Subtract returns a-b.
func Subtract(a, b *apd.Decimal) *apd.Decimal { return exactly(apd.BaseContext.Sub, a, b) }

// Multiply returns a*b.
func Multiply(a, b *apd.Decimal) *apd.Decimal { return exactly(apd.BaseContext.Mul, a, b) }

func exactly(operation func(result, a, b *apd.Decimal) (apd.Condition, error), a, b *apd.Decimal) *apd.Decimal {
	result := new(apd.Decimal)
	_, _ = operation(result, a, b) // fails only on exponents far beyond MySQL's
	return result
}

// Fit rounds d to the decimal type t, or returns ErrOutOfRange.
func Fit(d *apd.Decimal, t sql.Type) (*apd.Decimal, error) {
	digits := WholeDigits(t) + Scale(t)
	if t == Loose {
		d = Round(d, min(significantScale(d), MaxScale), Nearest)
		d = Round(d, significantScale(d), Nearest)
	} else {
		d = Round(d, Scale(t), Nearest)
	}
	if int(d.NumDigits()) > digits {
		return nil, ErrOutOfRange
	}
	return d, nil
}

// significantScale counts the digits after the point, but for trailing zeros.
func significantScale(d *apd.Decimal) int {
	if d.Exponent >= 0 || d.IsZero() {
		return 0
	}
	reduced, _ := new(apd.Decimal).Reduce(d)
	return max(0, -int(reduced.Exponent))
}

// longestNumber bounds the digits and the exponent of text that is read as a number, and so the work.
const longestNumber = 1000

// numeral trims text that spells a number, and reports whether it may.
func numeral(text string) (string, bool) {
	text = strings.Trim(text, " \t\r\n")
	return text, text != "" && strings.Trim(text, "0123456789+-.eE") == ""
}

// ParseDecimal reads text that spells a number which a DECIMAL holds exactly.
func ParseDecimal(text string) (*apd.Decimal, error) {
	if digits, ok := numeral(text); ok && len(digits) < longestNumber {
		d, _, err := apd.NewFromString(digits)
		if err == nil && d.Coeff.Sign() >= 0 && max(d.Exponent, -d.Exponent) < longestNumber && significantScale(d) <= MaxScale {
			if d, err = Fit(d, Loose); err == nil {
				return d, nil
			}
		}
	}
	return nil, Incorrect("DECIMAL", text)
}
