package scalar

import (
	"fmt"
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/types"

	"ccvfs/engine/exact/value"
)

// Comparisons bind to go-mysql-server's own nodes, which its planner can turn
// into joins and push down. Those are right once both sides have one type.
func comparisons() library {
	return library{
		"=":   comparison(expression.NewEquals),
		"<=>": comparison(expression.NewNullSafeEquals),
		"<":   comparison(expression.NewLessThan),
		"<=":  comparison(expression.NewLessThanOrEqual),
		">":   comparison(expression.NewGreaterThan),
		">=":  comparison(expression.NewGreaterThanOrEqual),
		"between": func(s site) sql.Expression {
			return s.once(s.args[0], func(e sql.Expression) sql.Expression {
				return expression.NewAnd(s.bind(">=", e, s.args[1]), s.bind("<=", e, s.args[2]))
			})
		},
		"in":  in,
		"any": anyOf,
		// An EXISTS below this is not turned into a join.
		"unplanned": func(s site) sql.Expression { return fn1(s.typeOf(0), func(v any) (any, error) { return v, nil })(s) },
		"join key":  joinKey,
		"truth": func(s site) sql.Expression {
			if s.kind(0) <= value.Uint {
				return s.args[0]
			}
			return expression.NewNot(s.bind("=", Number(s.ctx, s.args[0]), literal(0)))
		},
	}
}

func comparison[T sql.Expression](build func(left, right sql.Expression) T) binder {
	return func(s site) sql.Expression {
		left, isRow := s.args[0].(expression.Tuple)
		right, _ := s.args[1].(expression.Tuple)
		if isRow && len(left) == len(right) {
			return s.compareRows(left, right)
		}
		typ := s.comparisonType()
		if typ == types.JSON {
			return build(s.compareJSON(), literal(0))
		}
		args := s.comparable(typ)
		if typ == value.Loose && (s.name == "=" || s.name == "<=>") && !slices.ContainsFunc(args, isConstant) {
			// Each such number has one spelling, and a join can hash text.
			args = each(args, s.text)
		}
		return build(args[0], args[1])
	}
}

func (s site) compareRows(left, right expression.Tuple) sql.Expression {
	const widest = 1000 // each column adds a level
	if len(left) > widest {
		fail(value.Unsupported(fmt.Sprint("A comparison of rows with more than ", widest, " columns")))
	} else if len(left) == 1 {
		return s.bind(s.name, left[0], right[0])
	}
	rest := s.compareRows(left[1:], right[1:])
	if s.name == "=" || s.name == "<=>" {
		return expression.NewAnd(s.bind(s.name, left[0], right[0]), rest)
	}
	return expression.NewOr(s.bind(s.name[:1], left[0], right[0]), expression.NewAnd(s.bind("=", left[0], right[0]), rest))
}

// comparisonType returns the type in which MySQL compares the arguments, or nil to leave them as they are.
func (s site) comparisonType() sql.Type {
	var numbers, moments sql.Type = types.Null, types.Null
	for i := range s.args {
		if s.kind(i).IsNumber() {
			numbers = value.Common(numbers, precise(s.args[i]).Type(s.ctx))
		} else if s.kind(i).IsTemporal() {
			moments = value.Common(moments, s.typeOf(i))
		}
	}
	switch {
	case s.hasKind(value.Other):
		return nil
	case s.hasKind(value.JSON):
		return types.JSON
	case value.KindOf(moments) == value.Time && (numbers == types.Null || s.numbersSpell(moments)):
		return value.TimeType(value.ClockScale)
	case moments != types.Null && (numbers == types.Null || s.numbersSpell(moments)):
		return value.DateTimeType(value.ClockScale)
	case numbers != types.Null:
		for i, arg := range s.args {
			if s.kind(i) > value.Double {
				numbers = value.Common(numbers, Number(s.ctx, arg).Type(s.ctx))
			}
		}
		return numbers
	case s.hasKind(value.Bytes):
		return types.LongBlob
	}
	collation, _ := s.collation()
	return types.CreateLongText(collation)
}

// numbersSpell reports whether the numbers among the arguments are all constants that spell a date or time.
func (s site) numbersSpell(typ sql.Type) bool {
	return !slices.ContainsFunc(s.args, func(arg sql.Expression) bool {
		if !value.KindOf(arg.Type(s.ctx)).IsNumber() {
			return false
		}
		v, _ := constant(s.ctx, Cast(s.ctx, arg, typ))
		return v == nil
	})
}

// comparable casts the arguments to typ. Where only one is not constant, and its type holds
// all the constants, they take that type instead, so that a column is compared as it is.
func (s site) comparable(typ sql.Type) []sql.Expression {
	if typ == nil {
		return s.args
	}
	args := each(s.args, func(arg sql.Expression) sql.Expression { return s.castToCompare(arg, typ) })
	varying := slices.IndexFunc(s.args, isVarying)
	if varying < 0 {
		return args
	}
	column := precise(s.args[varying])
	own, kind := column.Type(s.ctx), value.KindOf(typ)
	switch ownKind := value.KindOf(own); {
	case ownKind == value.Text && kind == value.Text && value.Collation(own) == value.Collation(typ):
	case ownKind == value.Int && own != types.Int64:
		own = types.Int64
	case ownKind.IsNumber() && ownKind != value.Double && kind <= value.Decimal:
	case ownKind.IsTemporal() && ownKind != value.Time && kind == value.DateTime:
	default:
		return args
	}
	narrowed := slices.Clone(args)
	for i, arg := range args {
		if i == varying {
			narrowed[i] = toKind(s.ctx, column, own)
			continue
		}
		narrowed[i] = Cast(s.ctx, arg, own)
		v, isKnown := constant(s.ctx, arg)
		back, fits := constant(s.ctx, Cast(s.ctx, narrowed[i], typ))
		if order, _ := value.Compare(s.ctx, v, back, typ); !isKnown || !fits || order != 0 || kind == value.Double {
			return args
		}
	}
	return narrowed
}

func (s site) castToCompare(e sql.Expression, typ sql.Type) sql.Expression {
	from := precise(e).Type(s.ctx)
	kind := value.KindOf(typ)
	switch {
	case kind.IsTemporal() && value.KindOf(from).IsString():
		convert := value.Converter(s.ctx, from, typ)
		return fold(s.ctx, converted(s.ctx, e, typ, func(v any) (any, error) {
			moment, err := convert(v)
			if moment == nil && err == nil {
				text, _ := value.Format(s.ctx, v, from)
				err = value.Incorrect(typ.Type().String(), text)
			}
			return moment, err
		}))
	case kind != value.KindOf(from) || isConstant(e):
	case kind == value.DateTime, kind == value.Time, kind == value.Int && types.IsSigned(from) && from != types.Boolean,
		kind == value.Text && value.Collation(from) == value.Collation(typ),
		kind == value.Decimal && value.Scale(from) == value.Scale(typ) && typ != value.Loose:
		return precise(e)
	}
	return Cast(s.ctx, e, typ)
}

// joinKey gives bytes that two rows share if their values are equal. Others may share them
// too, as the condition is still checked. The first argument is the key of a row with a NULL.
func joinKey(s site) sql.Expression {
	return s.bind("coalesce", s.with(s.args[1:]...).strict(types.LongBlob, func(values []any) (any, error) {
		var key []byte
		for i, v := range values {
			part, err := value.Key(s.ctx, v, s.typeOf(1+i))
			if err != nil {
				return nil, err
			}
			key = append(append(key, part...), 0)
		}
		return key, nil
	}), s.args[0])
}

func in(s site) sql.Expression {
	typ := s.comparisonType()
	isUniform := typ != nil && typ != types.JSON
	for i := 1; i < len(s.args) && isUniform; i++ {
		pair := value.KindOf(s.with(s.args[0], s.args[i]).comparisonType())
		isUniform = s.kind(i) == value.Null || pair == value.KindOf(typ) || max(pair, value.KindOf(typ)) <= value.Decimal
	}
	if isUniform {
		args := s.comparable(typ)
		return expression.NewInTuple(args[0], expression.NewTuple(args[1:]...))
	}
	return s.once(s.args[0], func(left sql.Expression) sql.Expression {
		return eitherOf(each(s.args[1:], func(e sql.Expression) sql.Expression { return s.bind("=", left, e) }))
	})
}

// eitherOf joins conditions with OR, in a tree that stays shallow however many they are.
func eitherOf(conditions []sql.Expression) sql.Expression {
	if half := len(conditions) / 2; half > 0 {
		return expression.NewOr(eitherOf(conditions[:half]), eitherOf(conditions[half:]))
	}
	return conditions[0]
}
