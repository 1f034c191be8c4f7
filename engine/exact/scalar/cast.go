package scalar

import (
	"math"
	"math/big"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/dolthub/vitess/go/mysql"

	"ccvfs/engine/exact/value"
)

// Cast converts e to the type t.
func Cast(ctx *sql.Context, e sql.Expression, t sql.Type) sql.Expression {
	if value.KindOf(t).IsNumber() {
		e = hexAsNumber(ctx, precise(e))
	}
	from := e.Type(ctx)
	if sameType(from, t) {
		return e
	}
	return fold(ctx, converted(ctx, e, t, value.Converter(ctx, from, t)))
}

func sameType(a, b sql.Type) bool {
	return a.Equals(b) && value.Scale(a) == value.Scale(b) && (a == value.Loose) == (b == value.Loose)
}

func converted(ctx *sql.Context, e sql.Expression, t sql.Type, convert value.Conversion) *Call {
	_, coercibility := site{ctx: ctx, args: []sql.Expression{e}}.collation()
	return &Call{Name: "cast", Args: []sql.Expression{e}, typ: t, coercibility: coercibility,
		eval: func(ctx *sql.Context, args []sql.Expression, row sql.Row) (any, error) {
			v, err := args[0].Eval(ctx, row)
			if v == nil || err != nil {
				return nil, err
			}
			return convert(v)
		}}
}

// toKind casts e to t unless it is of t's kind already.
func toKind(ctx *sql.Context, e sql.Expression, t sql.Type) sql.Expression {
	if value.KindOf(e.Type(ctx)) == value.KindOf(t) {
		return e
	}
	return Cast(ctx, e, t)
}

// Number returns e as a number.
func Number(ctx *sql.Context, e sql.Expression) sql.Expression {
	e = hexAsNumber(ctx, e)
	return toKind(ctx, e, value.NumberType(e.Type(ctx)))
}

// hexAsNumber reads a literal such as 0x1F as the number that it is among numbers.
func hexAsNumber(ctx *sql.Context, e sql.Expression) sql.Expression {
	if hex, ok := e.(*expression.Literal); ok && hex.Type(ctx) == types.LongBlob {
		if digits, ok := hex.Value().([]byte); ok && len(digits) <= 8 {
			return expression.NewLiteral(new(big.Int).SetBytes(digits).Uint64(), types.Uint64)
		}
	}
	return e
}

// precise returns e with the digits that MySQL computes for an average but does not show.
func precise(e sql.Expression) sql.Expression {
	if call, ok := e.(*Call); ok && call.hidesDigits {
		return call.Args[0]
	}
	return e
}

// shownAs rounds a decimal to the type t for display, and leaves its digits for precise.
func shownAs(ctx *sql.Context, e sql.Expression, t sql.Type) sql.Expression {
	from := e.Type(ctx)
	if value.KindOf(from) != value.Decimal || from == value.Loose || value.Scale(from) <= value.Scale(t) {
		return e
	}
	call := converted(ctx, e, t, value.Converter(ctx, from, t))
	call.hidesDigits = true
	return call
}

// keepingDigits computes with the hidden digits of averages, and shows the result as if there were none.
func keepingDigits(bind binder) binder {
	return func(s site) sql.Expression {
		shown := bind(s)
		for _, arg := range s.args {
			if call, ok := arg.(*Call); ok && call.hidesDigits && value.KindOf(shown.Type(s.ctx)).IsNumber() {
				return shownAs(s.ctx, precise(bind(s.with(each(s.args, precise)...))), shown.Type(s.ctx))
			}
		}
		return shown
	}
}

func casts() library {
	return library{
		// The arguments are the value, the name of the type, and its length and scale or -1.
		"cast": func(s site) sql.Expression {
			s.takes(4, 4)
			size := func(i int) int {
				v, _ := constant(s.ctx, s.args[i])
				return int(must(value.AsInt(v)))
			}
			return s.with(s.args[0]).castAs(s.word(1), size(2), max(size(3), 0))
		},
		"date": func(s site) sql.Expression {
			s.takes(1, 1)
			return Cast(s.ctx, s.args[0], types.Date)
		},
		"time": func(s site) sql.Expression {
			s.takes(1, 1)
			return Cast(s.ctx, s.args[0], value.TimeType(s.clockScale(0)))
		},
	}
}

func (s site) castAs(name string, length, scale int) sql.Expression {
	e := s.args[0]
	tooBig := func(size, limit int) {
		if size > limit {
			fail(mysql.NewSQLError(1426, "42000", "Too-big precision %d specified for CAST. Maximum is %d.", size, limit))
		}
	}
	switch name {
	case "signed":
		if s.kind(0) == value.Uint {
			return fn1(types.Int64, func(v any) (any, error) { n, err := bitsOf(v); return int64(n), err })(site{s.ctx, name, s.args})
		}
		return Cast(s.ctx, e, types.Int64)
	case "unsigned":
		return fn1(types.Uint64, func(v any) (any, error) { return bitsOf(v) })(site{s.ctx, name, []sql.Expression{s.whole(e)}})
	case "decimal":
		if length <= 0 {
			length = 10
		}
		tooBig(length, value.MaxPrecision)
		tooBig(scale, min(length, value.MaxScale))
		return Cast(s.ctx, e, value.DecimalType(length-scale, scale))
	case "double", "real":
		return Cast(s.ctx, e, types.Float64)
	case "float":
		return fn1(types.Float32, func(f float64) (any, error) {
			if math.Abs(f) > math.MaxFloat32 {
				return nil, value.ErrOutOfRange
			}
			return float32(f), nil
		})(site{s.ctx, name, s.args})
	case "char", "nchar", "character":
		if s.kind(0) == value.Bytes {
			e = validText(site{s.ctx, "text", s.args})
		}
		if e = Cast(s.ctx, e, types.LongText); length >= 0 {
			return s.bind("left", e, literal(length))
		}
		return e
	case "binary":
		if e = Cast(s.ctx, e, types.LongBlob); length >= 0 {
			return s.bind("rpad", e, literal(length), literal("\x00"))
		}
		return e
	case "date":
		return Cast(s.ctx, e, types.Date)
	case "datetime":
		tooBig(length, value.ClockScale)
		return Cast(s.ctx, e, value.DateTimeType(max(length, 0)))
	case "time":
		tooBig(length, value.ClockScale)
		return Cast(s.ctx, e, value.TimeType(max(length, 0)))
	case "year":
		if kind := s.kind(0); kind.IsNumber() || kind.IsString() {
			return fn1(types.Int64, asYear)(site{s.ctx, name, s.args})
		}
		return s.bind("year", e)
	case "json":
		return Cast(s.ctx, e, types.JSON)
	}
	return expression.NewConvert(e, must(expression.CreateConvertType(name, 0, 0)), name)
}

// asYear reads a number as the type YEAR does, which spans 1901 to 2155.
func asYear(n int64) (any, error) {
	switch {
	case n == 0, n >= 1901 && n <= 2155:
		return n, nil
	case n < 0 || n > 99:
		return nil, nil
	case n < 70:
		return 2000 + n, nil
	}
	return 1900 + n, nil
}

// whole prepares an operand that must be a whole number of either sign. Text stays, to be read exactly.
func (s site) whole(e sql.Expression) sql.Expression {
	if e = hexAsNumber(s.ctx, e); value.KindOf(e.Type(s.ctx)).IsString() {
		return e
	}
	return Number(s.ctx, precise(e))
}

// bitsOf returns the 64 bits of a signed or unsigned whole number.
func bitsOf(v any) (uint64, error) {
	if n, err := value.AsInt(v); err == nil {
		return uint64(n), nil
	}
	return value.AsUint(v)
}
