package scalar

import (
	"cmp"
	"math"

	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"ccvfs/engine/exact/value"
)

func mathematics() library {
	logarithm := func(f func(float64) float64) binder {
		return ofDouble(func(x float64) float64 {
			if x <= 0 {
				return math.NaN()
			}
			return f(x)
		})
	}
	return library{
		"abs":         keepingDigits(absolute),
		"sign":        fn1(types.Int64, func(f float64) (int64, error) { return int64(cmp.Compare(f, 0)), nil }),
		"round":       optional(1, rounding(value.Nearest, math.RoundToEven), 0),
		"truncate":    rounding(value.Truncate, math.Trunc),
		"floor":       integral(value.Floor, math.Floor),
		"ceil":        integral(value.Ceiling, math.Ceil),
		"ceiling":     alias("ceil"),
		"seeded rand": seededRand,
		"sqrt":        ofDouble(math.Sqrt),
		"exp":         ofDouble(math.Exp),
		"ln":          logarithm(math.Log),
		"log2":        logarithm(math.Log2),
		"log10":       logarithm(log10),
		"log": func(s site) sql.Expression {
			if s.takes(1, 2); len(s.args) == 1 {
				return s.bind("ln", s.args...)
			}
			return s.bind("/", s.bind("ln", s.args[1]), s.bind("ln", s.args[0]))
		},
		"pow":     fn2(types.Float64, func(x, y float64) (float64, error) { return finite(math.Pow(x, y)) }),
		"power":   alias("pow"),
		"sin":     ofDouble(math.Sin),
		"cos":     ofDouble(math.Cos),
		"tan":     ofDouble(math.Tan),
		"cot":     ofDouble(func(x float64) float64 { return 1 / math.Tan(x) }),
		"asin":    ofDouble(math.Asin),
		"acos":    ofDouble(math.Acos),
		"atan":    optional(1, fn2(types.Float64, func(y, x float64) (any, error) { return math.Atan2(y, x), nil }), 1),
		"atan2":   alias("atan"),
		"degrees": ofDouble(func(x float64) float64 { return x * (180 / math.Pi) }),
		"radians": ofDouble(func(x float64) float64 { return x * (math.Pi / 180) }),
	}
}

// ofDouble declares a function of a double that is NULL outside its domain.
func ofDouble(f func(float64) float64) binder {
	return fn1(types.Float64, func(x float64) (float64, error) {
		if x = f(x); math.IsNaN(x) {
			return 0, errNull
		}
		return finite(x)
	})
}

func finite(f float64) (float64, error) {
	if math.IsInf(f, 0) || math.IsNaN(f) {
		return 0, value.ErrOutOfRange
	}
	return f, nil
}

// log10 is exact for powers of ten, which Go's is not.
func log10(x float64) float64 {
	result := math.Log10(x)
	if power := math.Round(result); math.Pow10(int(power)) == x {
		return power
	}
	return result
}

// seededRand gives MySQL's sequence for a constant seed, and the start of one for each value of any other.
func seededRand(s site) sql.Expression {
	const modulus = 1<<30 - 1
	s.takes(1, 1)
	seed := s.bind("coalesce", Cast(s.ctx, s.args[0], types.Int64), literal(0))
	var a, b uint64
	isSeeded := false
	return &Call{Name: "rand", Args: []sql.Expression{seed}, typ: types.Float64, volatile: true,
		eval: func(ctx *sql.Context, args []sql.Expression, row sql.Row) (any, error) {
			if !isSeeded {
				v, err := args[0].Eval(ctx, row)
				if err != nil {
					return nil, err
				}
				n, _ := value.AsInt(v)
				a, b = uint64(uint32(n)*0x10001+55555555)%modulus, uint64(uint32(n)*0x10000001)%modulus
				isSeeded = isConstant(seed)
			}
			a = (a*3 + b) % modulus
			b = (a + b + 33) % modulus
			return float64(a) / modulus, nil
		}}
}

func absolute(s site) sql.Expression {
	s, kind := s.numbers(1)
	if kind == value.Double {
		return ofDouble(math.Abs)(s)
	}
	typ := value.Common(s.typeOf(0), s.typeOf(0))
	return fn1(typ, func(d *apd.Decimal) (any, error) { return value.Number(new(apd.Decimal).Abs(d), typ) })(s)
}

func rounding(mode value.Rounding, double func(float64) float64) binder {
	return func(s site) sql.Expression {
		s.takes(2, 2)
		shown := Number(s.ctx, s.args[0])
		s = s.with(precise(shown), toKind(s.ctx, s.args[1], types.Int64))
		typ := value.Common(shown.Type(s.ctx), shown.Type(s.ctx))
		if s.kind(0) == value.Double {
			return fn2(typ, func(f float64, places int64) (float64, error) { return roundDouble(f, places, double) })(s)
		}
		if v, _ := constant(s.ctx, s.args[1]); v != nil && s.kind(0) == value.Decimal && typ != value.Loose {
			places := max(0, min(must(value.AsInt(v)), int64(value.Scale(typ))))
			typ = value.DecimalType(value.WholeDigits(typ)+1, int(places))
		}
		return fn2(typ, func(d *apd.Decimal, places int64) (any, error) {
			return value.Number(value.Round(d, int(max(-value.MaxPrecision-1, min(places, value.MaxScale))), mode), typ)
		})(s)
	}
}

func roundDouble(f float64, places int64, round func(float64) float64) (float64, error) {
	places = max(-400, min(places, 400))
	power := math.Pow10(int(max(places, -places)))
	switch {
	case places < 0 && math.IsInf(power, 0):
		return 0.0, nil
	case places < 0:
		return finite(round(f/power) * power)
	case math.IsInf(power, 0) || math.IsInf(f*power, 0):
		return f, nil
	}
	return round(f*power) / power, nil
}

// integral binds FLOOR and CEIL, which give a BIGINT wherever one is sure to hold the result.
func integral(mode value.Rounding, double func(float64) float64) binder {
	return func(s site) sql.Expression {
		s, kind := s.with(each(s.args, precise)...).numbers(1)
		typ := s.typeOf(0)
		switch {
		case kind == value.Double:
			return ofDouble(double)(s)
		case kind != value.Decimal:
			return Cast(s.ctx, s.args[0], value.Common(typ, typ))
		case typ == value.Loose:
		case value.WholeDigits(typ) < 18:
			typ = types.Int64
		default:
			typ = value.DecimalType(value.WholeDigits(typ)+1, 0)
		}
		return fn1(typ, func(d *apd.Decimal) (any, error) { return value.Number(value.Round(d, 0, mode), typ) })(s)
	}
}
