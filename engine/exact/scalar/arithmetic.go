package scalar

import (
	"math"
	"math/bits"

	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"ccvfs/engine/exact/value"
)

// An operator is one piece of arithmetic on each kind of number.
type operator struct {
	// ints is a shortcut. It declines where the result overflows or is NULL.
	ints func(a, b int64) (result int64, ok bool)
	// decimals is exact, and returns nil for NULL.
	decimals func(a, b *apd.Decimal) *apd.Decimal
	doubles  func(a, b float64) (any, error)
	// digits gives the digits on each side of the point of a decimal result.
	digits func(a, b sql.Type) (whole, scale int)
}

func arithmetic() library {
	sumDigits := func(a, b sql.Type) (int, int) {
		return max(value.WholeDigits(a), value.WholeDigits(b)) + 1, max(value.Scale(a), value.Scale(b))
	}
	return library{
		"+": keepingDigits(operator{
			ints:     func(a, b int64) (int64, bool) { return a + b, (a+b > a) == (b > 0) },
			decimals: value.Add,
			doubles:  func(a, b float64) (any, error) { return value.Finite(a + b) },
			digits:   sumDigits,
		}.bind),
		"-": keepingDigits(operator{
			ints:     func(a, b int64) (int64, bool) { return a - b, (a-b < a) == (b > 0) },
			decimals: value.Subtract,
			doubles:  func(a, b float64) (any, error) { return value.Finite(a - b) },
			digits:   sumDigits,
		}.bind),
		"*": keepingDigits(operator{
			ints:     func(a, b int64) (int64, bool) { return a * b, math.Abs(float64(a)*float64(b)) < 1<<62 },
			decimals: value.Multiply,
			doubles:  func(a, b float64) (any, error) { return value.Finite(a * b) },
			digits: func(a, b sql.Type) (int, int) {
				return value.WholeDigits(a) + value.WholeDigits(b), value.Scale(a) + value.Scale(b)
			},
		}.bind),
		"%": keepingDigits(operator{
			ints: func(a, b int64) (int64, bool) {
				if b == 0 {
					return 0, false
				}
				return a % b, true
			},
			decimals: remainder,
			doubles: func(a, b float64) (any, error) {
				if b == 0 {
					return nil, nil
				}
				return math.Mod(a, b), nil
			},
			digits: sumDigits,
		}.bind),
		"mod":    alias("%"),
		"/":      keepingDigits(divide(Cast)),
		"avg of": divide(shownAs), // takes the sum and the count
		"div":    wholeDivide,
		"neg":    keepingDigits(negate),
		"&":      bitwise(func(a, b uint64) uint64 { return a & b }),
		"|":      bitwise(func(a, b uint64) uint64 { return a | b }),
		"^":      bitwise(func(a, b uint64) uint64 { return a ^ b }),
		"<<":     bitwise(func(a, b uint64) uint64 { return a << b }),
		">>":     bitwise(func(a, b uint64) uint64 { return a >> b }),
		"bit_count": func(s site) sql.Expression {
			return fn1(types.Int64, func(v any) (any, error) {
				n, err := bitsOf(v)
				return int64(bits.OnesCount64(n)), err
			})(s.with(each(s.args, s.whole)...))
		},
	}
}

// numbers casts the arguments to numbers, and returns the widest of their kinds.
func (s site) numbers(count int) (site, value.Kind) {
	s.takes(count, count)
	s = s.with(each(s.args, func(e sql.Expression) sql.Expression { return Number(s.ctx, e) })...)
	return s, max(s.kind(0), s.kind(count-1))
}

func (s site) isLoose() bool { return s.typeOf(0) == value.Loose || s.typeOf(1) == value.Loose }

func (o operator) bind(s site) sql.Expression {
	s, kind := s.numbers(2)
	var typ sql.Type
	switch {
	case kind == value.Double:
		return fn2(types.Float64, o.doubles)(s)
	case s.isLoose():
		typ = value.Loose
	case kind == value.Decimal:
		typ = value.DecimalType(o.digits(s.typeOf(0), s.typeOf(1)))
	case kind == value.Int, s.name == "%" && s.kind(0) == value.Int:
		typ = types.Int64
	default:
		typ = types.Uint64
	}
	return o.exactly(s, typ)
}

func (o operator) exactly(s site, typ sql.Type) sql.Expression {
	shortcut := o.ints != nil && s.kind(0) == value.Int && s.kind(1) == value.Int
	return fn2(typ, func(a, b any) (any, error) {
		if shortcut {
			x, _ := value.AsInt(a)
			y, _ := value.AsInt(b)
			if result, ok := o.ints(x, y); ok {
				return result, nil
			}
		}
		x, err := value.AsDecimal(a)
		if err != nil {
			return nil, err
		}
		y, err := value.AsDecimal(b)
		if err != nil {
			return nil, err
		}
		if result := o.decimals(x, y); result != nil {
			return value.Number(result, typ)
		}
		return nil, nil
	})(s)
}

func quotient(scale int, mode value.Rounding) func(a, b *apd.Decimal) *apd.Decimal {
	return func(a, b *apd.Decimal) *apd.Decimal {
		if b.IsZero() {
			return nil
		}
		return value.Divide(a, b, scale, mode)
	}
}

func remainder(a, b *apd.Decimal) *apd.Decimal {
	if b.IsZero() {
		return nil
	}
	return value.Subtract(a, value.Multiply(b, value.Divide(a, b, 0, value.Truncate)))
}

// divide shows four more digits than the dividend has, but like MySQL it computes in groups of nine.
func divide(show func(*sql.Context, sql.Expression, sql.Type) sql.Expression) binder {
	return func(s site) sql.Expression {
		s, kind := s.numbers(2)
		if kind == value.Double {
			return fn2(types.Float64, func(a, b float64) (any, error) {
				if b == 0 {
					return nil, nil
				}
				return value.Finite(a / b)
			})(s)
		}
		if s.isLoose() {
			return operator{decimals: quotient(value.MaxScale, value.Nearest)}.exactly(s, value.Loose)
		}
		setting := must(s.ctx.GetSessionVariable(s.ctx, "div_precision_increment"))
		increment := int(must(value.AsInt(setting)))
		nines := func(digits int) int { return (digits + 8) / 9 * 9 }
		a, b := value.Scale(s.typeOf(0)), value.Scale(s.typeOf(1))
		whole := value.WholeDigits(s.typeOf(0)) + b
		computed := min(max(nines(a)+nines(b), nines(a+b+increment)), value.MaxScale)
		result := operator{decimals: quotient(computed, value.Truncate)}.exactly(s, value.DecimalType(whole, computed))
		return show(s.ctx, result, value.DecimalType(whole, a+increment))
	}
}

func wholeDivide(s site) sql.Expression {
	s, _ = s.with(each(s.args, precise)...).numbers(2)
	typ := types.Int64
	if s.hasKind(value.Uint) {
		typ = types.Uint64
	}
	return operator{
		ints: func(a, b int64) (int64, bool) {
			if b <= 0 {
				return 0, false
			}
			return a / b, true
		},
		decimals: quotient(0, value.Truncate),
	}.exactly(s, typ)
}

func negate(s site) sql.Expression {
	s, kind := s.numbers(1)
	typ := s.typeOf(0)
	if kind == value.Double {
		return fn1(types.Float64, func(f float64) (any, error) { return -f, nil })(s)
	} else if kind != value.Decimal {
		typ = types.Int64
	}
	apply := func(typ sql.Type) sql.Expression {
		return fn1(typ, func(d *apd.Decimal) (any, error) { return value.Number(new(apd.Decimal).Neg(d), typ) })(s)
	}
	if result := apply(typ); isConstant(result) || !isConstant(s.args[0]) {
		return result
	}
	return apply(value.DecimalType(20, 0)) // a constant that overflows widens
}

func bitwise(f func(a, b uint64) uint64) binder {
	return func(s site) sql.Expression {
		return fn2(types.Uint64, func(a, b any) (any, error) {
			x, err := bitsOf(a)
			if err != nil {
				return nil, err
			}
			y, err := bitsOf(b)
			return f(x, y), err
		})(s.with(each(s.args, s.whole)...))
	}
}
