package scalar

import (
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/types"

	"ccvfs/engine/exact/value"
)

// choices are the functions that give one of their arguments.
func choices() library {
	return library{
		"case": keepingDigits(searchedCase),
		"simple case": func(s site) sql.Expression {
			return s.once(s.args[0], func(subject sql.Expression) sql.Expression {
				args := slices.Clone(s.args[1:])
				for i := 0; i < len(args)-1; i += 2 {
					pair := s.with(subject, args[i])
					if pair.kind(0) == value.JSON && pair.kind(1) == value.Text { // unlike =, which would take 'null' for a JSON string
						pair = s.with(s.text(subject), args[i])
					}
					args[i] = s.bind("=", pair.args...)
				}
				return s.bind("case", args...)
			})
		},
		"if": func(s site) sql.Expression {
			s.takes(3, 3)
			return s.bind("case", s.args...)
		},
		"nullif": func(s site) sql.Expression {
			s.takes(2, 2)
			return s.once(s.args[0], func(e sql.Expression) sql.Expression {
				return s.bind("case", s.bind("=", e, s.args[1]), literal(nil), e)
			})
		},
		"coalesce": keepingDigits(coalesce),
		"ifnull": func(s site) sql.Expression {
			s.takes(2, 2)
			return s.bind("coalesce", s.args...)
		},
		"isnull": func(s site) sql.Expression {
			s.takes(1, 1)
			return expression.NewIsNull(s.args[0])
		},
		"default": func(s site) sql.Expression { // no column has another
			s.takes(1, 1)
			return Cast(s.ctx, literal(nil), s.typeOf(0))
		},
		"interval": func(s site) sql.Expression {
			s.takes(2, unlimited)
			return s.once(Number(s.ctx, s.args[0]), func(n sql.Expression) sql.Expression {
				args := []sql.Expression{s.bind("isnull", n), literal(-1)}
				for i, bound := range s.args[1:] {
					args = append(args, s.bind("<", n, bound), literal(i))
				}
				return s.bind("case", append(args, literal(len(s.args)-1))...)
			})
		},
		"nth of":   nthOf,
		"greatest": keepingDigits(extreme(1)),
		"least":    keepingDigits(extreme(-1)),
		"elt": func(s site) sql.Expression {
			s.takes(2, unlimited)
			args := []sql.Expression{toKind(s.ctx, s.args[0], types.Int64)}
			for i, arg := range s.args[1:] {
				args = append(args, literal(i+1), s.text(arg))
			}
			return s.bind("simple case", append(args, literal(nil))...)
		},
		"field": func(s site) sql.Expression {
			s.takes(2, unlimited)
			args := []sql.Expression{s.args[0]}
			for i, arg := range s.args[1:] {
				args = append(args, arg, literal(i+1))
			}
			return s.bind("simple case", append(args, literal(0))...)
		},
	}
}

// Unify casts expressions to the type that holds the values of them all.
func Unify(ctx *sql.Context, exprs ...sql.Expression) ([]sql.Expression, sql.Type) {
	var typ sql.Type = types.Null
	for _, e := range exprs {
		typ = value.Common(typ, e.Type(ctx))
	}
	if value.KindOf(typ) == value.Text {
		collation, _ := site{ctx: ctx, args: exprs}.collation()
		typ = types.CreateLongText(collation)
	}
	return each(exprs, func(e sql.Expression) sql.Expression { return Cast(ctx, e, typ) }), typ
}

// searchedCase takes pairs of a condition and a result, and then the result otherwise.
func searchedCase(s site) sql.Expression {
	last := len(s.args) - 1
	var results []sql.Expression
	for i := 1; i < last; i += 2 {
		results = append(results, s.args[i])
	}
	results, typ := Unify(s.ctx, append(results, s.args[last])...)
	var args []sql.Expression
	for i := 0; i < last; i += 2 {
		args = append(args, s.bind("truth", s.args[i]), results[i/2])
	}
	return s.with(append(args, results[last/2])...).call(typ,
		func(ctx *sql.Context, args []sql.Expression, row sql.Row) (any, error) {
			for ; len(args) > 1; args = args[2:] {
				condition, err := args[0].Eval(ctx, row)
				if err != nil {
					return nil, err
				}
				if condition == nil {
					continue
				}
				if holds, _ := sql.ConvertToBool(ctx, condition); holds {
					return args[1].Eval(ctx, row)
				}
			}
			return args[0].Eval(ctx, row)
		})
}

// nthOf takes a position from 1, and the values to choose among.
func nthOf(s site) sql.Expression {
	s.takes(2, unlimited)
	values, typ := Unify(s.ctx, s.args[1:]...)
	return s.with(append(s.args[:1:1], values...)...).call(typ, func(ctx *sql.Context, args []sql.Expression, row sql.Row) (any, error) {
		position, err := args[0].Eval(ctx, row)
		if n, _ := value.AsInt(position); n > 0 && n < int64(len(args)) {
			return args[n].Eval(ctx, row)
		}
		return nil, err
	})
}

func coalesce(s site) sql.Expression {
	s.takes(1, unlimited)
	args, typ := Unify(s.ctx, s.args...)
	return s.with(args...).call(typ, func(ctx *sql.Context, args []sql.Expression, row sql.Row) (any, error) {
		for _, arg := range args {
			if v, err := arg.Eval(ctx, row); v != nil || err != nil {
				return v, err
			}
		}
		return nil, nil
	})
}

// extreme binds GREATEST or LEAST. Text among dates is read as a date.
func extreme(sign int) binder {
	return func(s site) sql.Expression {
		s.takes(2, unlimited)
		if s.hasKind(value.JSON) {
			fail(value.Unsupported("GREATEST or LEAST of JSON values"))
		}
		args, typ := Unify(s.ctx, s.args...)
		if compared := s.comparisonType(); value.KindOf(typ).IsString() && value.KindOf(compared).IsTemporal() {
			typ = compared
			if value.KindOf(typ) == value.DateTime {
				typ = s.momentType()
			}
			args = each(s.args, func(e sql.Expression) sql.Expression { return Cast(s.ctx, s.castToCompare(e, compared), typ) })
		}
		return s.with(args...).strict(typ, func(values []any) (any, error) {
			best := values[0]
			for _, v := range values[1:] {
				if order, err := value.Compare(s.ctx, v, best, typ); err != nil {
					return nil, err
				} else if order*sign > 0 {
					best = v
				}
			}
			return best, nil
		})
	}
}

// momentType returns the narrowest type that holds the arguments as dates or datetimes.
func (s site) momentType() sql.Type {
	var typ sql.Type = types.Date
	for i := range s.args {
		if moment, ok := value.ParseMoment(s.word(i), value.SessionZone(s.ctx)); s.kind(i) != value.Date && (!ok || moment.HasClock) {
			typ = value.Common(typ, value.DateTimeType(s.clockScale(i)))
		}
	}
	return typ
}
