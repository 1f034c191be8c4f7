package scalar

import (
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/dolthub/vitess/go/mysql"

	"ccvfs/batch"
	"ccvfs/engine/exact/value"
)

// A site is one use of a function.
type site struct {
	ctx  *sql.Context
	name string
	args []sql.Expression
}

// A binder builds the expression for a site. It gives up by calling fail.
type binder func(site) sql.Expression

type library map[string]binder

var (
	loadFunctions sync.Once
	functions     library
)

func lookup(name string) binder {
	loadFunctions.Do(func() {
		functions = library{}
		for _, part := range []library{
			arithmetic(), casts(), comparisons(), choices(), mathematics(), textFunctions(), numerals(),
			patterns(), dateFunctions(), clockFunctions(), intervals(), dateFormats(), jsonFunctions(), jsonEdits(), inherited(),
			variables(), charsets(), addresses(), encodings(),
		} {
			maps.Copy(functions, part)
		}
	})
	return functions[name]
}

// Has reports whether this package implements a lower-case name.
func Has(name string) bool { return lookup(name) != nil }

type failure struct{ error }

func fail(err error) { panic(failure{err}) }

func must[T any](v T, err error) T {
	if err != nil {
		fail(err)
	}
	return v
}

// Bind applies an operator or function, which Has must know, to its arguments.
func Bind(ctx *sql.Context, name string, args ...sql.Expression) (bound sql.Expression, err error) {
	defer func() {
		switch recovered := recover().(type) {
		case nil:
		case failure:
			err = recovered.error
		default:
			panic(recovered)
		}
	}()
	return site{ctx: ctx}.bind(name, args...), nil
}

func (s site) bind(name string, args ...sql.Expression) sql.Expression {
	return lookup(name)(site{s.ctx, name, args})
}

func (s site) with(args ...sql.Expression) site { return site{s.ctx, s.name, args} }

// takes checks the number of arguments.
func (s site) takes(least, most int) {
	if len(s.args) < least || len(s.args) > most {
		fail(mysql.NewSQLError(1582, "42000", "Incorrect parameter count in the call to native function '%s'", s.name))
	}
}

const unlimited = 1 << 30

func (s site) typeOf(i int) sql.Type {
	s.takes(i+1, unlimited)
	return s.args[i].Type(s.ctx)
}

func (s site) kind(i int) value.Kind { return value.KindOf(s.typeOf(i)) }

func (s site) hasKind(kind value.Kind) bool {
	return slices.ContainsFunc(s.args, func(arg sql.Expression) bool { return value.KindOf(arg.Type(s.ctx)) == kind })
}

// word returns an argument that the syntax makes a constant string.
func (s site) word(i int) string {
	s.takes(i+1, unlimited)
	v, _ := constant(s.ctx, s.args[i])
	word, _ := v.(string)
	return word
}

// collation picks among the collations of the arguments that are strings.
func (s site) collation() (sql.CollationID, byte) {
	collation, coercibility := sql.Collation_Default, byte(5)
	for _, arg := range s.args {
		if t := arg.Type(s.ctx); value.KindOf(t) == value.Text {
			_, strength := sql.GetCoercibility(s.ctx, arg)
			collation, coercibility = sql.ResolveCoercibility(collation, coercibility, value.Collation(t), min(strength, 4))
		}
	}
	return collation, coercibility
}

// call finishes a binding, and folds it if its arguments are constant.
// The type LONGTEXT stands for text in the collation of the arguments.
func (s site) call(typ sql.Type, eval evaluator) sql.Expression {
	for _, arg := range s.args {
		if columns := types.NumColumns(arg.Type(s.ctx)); columns != 1 {
			fail(sql.ErrInvalidOperandColumns.New(1, columns))
		}
	}
	collation, coercibility := s.collation()
	if typ == types.LongText && collation != sql.Collation_Default {
		typ = types.CreateLongText(collation)
	}
	return fold(s.ctx, &Call{Name: s.name, Args: s.args, typ: typ, eval: eval, coercibility: coercibility})
}

// fold turns a call on constants into a literal. It leaves errors for evaluation,
// which may never reach the call, and bytes, as a literal of them passes for hex.
func fold(ctx *sql.Context, c *Call) sql.Expression {
	if slices.ContainsFunc(c.Args, isVarying) || value.KindOf(c.typ) == value.Bytes {
		return c
	}
	v, err := c.Eval(ctx, nil)
	if err != nil {
		return c
	}
	return expression.NewLiteral(v, c.typ)
}

// strict binds a function that is NULL whenever an argument is.
func (s site) strict(typ sql.Type, f func(values []any) (any, error)) sql.Expression {
	return s.call(typ, func(ctx *sql.Context, args []sql.Expression, row sql.Row) (any, error) {
		values := make([]any, len(args))
		for i, arg := range args {
			v, err := arg.Eval(ctx, row)
			if v == nil || err != nil {
				return nil, err
			}
			values[i] = v
		}
		return f(values)
	})
}

// parameter casts argument i to the kind that T stands for. The function it
// returns reads a T from whichever Go type go-mysql-server chose for that kind.
func parameter[T any](s *site, i int) func(any) T {
	var target sql.Type
	switch any(*new(T)).(type) {
	case string:
		target = types.LongText
	case int64:
		target = types.Int64
	case float64:
		target = types.Float64
	case *apd.Decimal:
		if target = value.NumberType(s.typeOf(i)); value.KindOf(target) == value.Double {
			target = value.Loose
		}
	case time.Time:
		if target = value.DateTimeType(value.ClockScale); s.kind(i) == value.Date {
			target = types.Date
		}
	case types.Timespan:
		target = value.TimeType(value.ClockScale)
	case sql.JSONWrapper:
		target = types.JSON
	default:
		return func(v any) T { return v.(T) }
	}
	s.args = slices.Clone(s.args)
	s.args[i] = toKind(s.ctx, s.args[i], target)
	if _, isDecimal := any(*new(T)).(*apd.Decimal); isDecimal && s.kind(i) != value.Decimal {
		target = value.Loose
	}
	convert := value.Converter(s.ctx, s.typeOf(i), target)
	return func(v any) T {
		if _, ok := v.(T); !ok {
			v, _ = convert(v)
		}
		typed, _ := v.(T)
		return typed
	}
}

// fn1 to fn4 declare strict functions. The Go types of their parameters say how to cast the arguments.
// One with a result other than any, and with up to three arguments, also runs on vectors.

func fn1[A, R any](typ sql.Type, f func(A) (R, error)) binder {
	return func(s site) sql.Expression {
		s.takes(1, 1)
		a, readA := parameter[A](&s, 0), reader[A]()
		direct := unboxed(readA != nil, func(v []*batch.Vector, row int32) (R, error) { return f(readA(v[0], row)) })
		return direct.with(s.call(typ, func(ctx *sql.Context, args []sql.Expression, row sql.Row) (any, error) {
			x, err := args[0].Eval(ctx, row)
			if x == nil || err != nil {
				return nil, err
			}
			return boxed(f(a(x)))
		}))
	}
}

func fn2[A, B, R any](typ sql.Type, f func(A, B) (R, error)) binder {
	return func(s site) sql.Expression {
		s.takes(2, 2)
		a, b, readA, readB := parameter[A](&s, 0), parameter[B](&s, 1), reader[A](), reader[B]()
		direct := unboxed(readA != nil && readB != nil, func(v []*batch.Vector, row int32) (R, error) {
			return f(readA(v[0], row), readB(v[1], row))
		})
		return direct.with(s.call(typ, func(ctx *sql.Context, args []sql.Expression, row sql.Row) (any, error) {
			x, err := args[0].Eval(ctx, row)
			if err != nil {
				return nil, err
			}
			y, err := args[1].Eval(ctx, row)
			if x == nil || y == nil || err != nil {
				return nil, err
			}
			return boxed(f(a(x), b(y)))
		}))
	}
}

func fn3[A, B, C, R any](typ sql.Type, f func(A, B, C) (R, error)) binder {
	return func(s site) sql.Expression {
		s.takes(3, 3)
		a, b, c := parameter[A](&s, 0), parameter[B](&s, 1), parameter[C](&s, 2)
		readA, readB, readC := reader[A](), reader[B](), reader[C]()
		direct := unboxed(readA != nil && readB != nil && readC != nil, func(v []*batch.Vector, row int32) (R, error) {
			return f(readA(v[0], row), readB(v[1], row), readC(v[2], row))
		})
		return direct.with(s.strict(typ, func(v []any) (any, error) { return boxed(f(a(v[0]), b(v[1]), c(v[2]))) }))
	}
}

func fn4[A, B, C, D any](typ sql.Type, f func(A, B, C, D) (any, error)) binder {
	return func(s site) sql.Expression {
		s.takes(4, 4)
		a, b, c, d := parameter[A](&s, 0), parameter[B](&s, 1), parameter[C](&s, 2), parameter[D](&s, 3)
		return s.strict(typ, func(v []any) (any, error) { return f(a(v[0]), b(v[1]), c(v[2]), d(v[3])) })
	}
}

// optional supplies defaults for the arguments after the required ones.
func optional(required int, bind binder, defaults ...any) binder {
	return func(s site) sql.Expression {
		s.takes(required, required+len(defaults))
		args := slices.Clone(s.args)
		for _, v := range defaults[len(args)-required:] {
			args = append(args, literal(v))
		}
		return bind(s.with(args...))
	}
}

func alias(name string) binder {
	return func(s site) sql.Expression { return s.bind(name, s.args...) }
}

func literal(v any) sql.Expression {
	switch v := v.(type) {
	case int:
		return expression.NewLiteral(int64(v), types.Int64)
	case string:
		return expression.NewLiteral(v, types.LongText)
	}
	return expression.NewLiteral(nil, types.Null)
}

// once lets body use e several times, even where e must be evaluated only once.
func (s site) once(e sql.Expression, body func(sql.Expression) sql.Expression) sql.Expression {
	if isRepeatable(s.ctx, e) {
		return body(e)
	}
	var current any
	result := body(&Call{Name: "it", typ: e.Type(s.ctx), volatile: true, coercibility: 2,
		eval: func(*sql.Context, []sql.Expression, sql.Row) (any, error) { return current, nil }})
	return &Call{Name: "with", Args: []sql.Expression{e, result}, typ: result.Type(s.ctx), volatile: true, coercibility: 2,
		eval: func(ctx *sql.Context, args []sql.Expression, row sql.Row) (_ any, err error) {
			if current, err = args[0].Eval(ctx, row); err != nil {
				return nil, err
			}
			return args[1].Eval(ctx, row)
		}}
}

func each(args []sql.Expression, f func(sql.Expression) sql.Expression) []sql.Expression {
	mapped := make([]sql.Expression, len(args))
	for i, arg := range args {
		mapped[i] = f(arg)
	}
	return mapped
}
