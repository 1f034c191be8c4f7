package lower

import (
	"slices"
	"time"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/types"

	"ccvfs/batch"
	"ccvfs/engine/boxing"
	"ccvfs/engine/exact/scalar"
	"ccvfs/engine/exact/value"
	"ccvfs/engine/vector/compute"
)

var arithmetic = map[string]compute.Op{
	"+": compute.Add, "-": compute.Subtract, "*": compute.Multiply, "/": compute.Divide, "div": compute.Divide, "%": compute.Remainder,
	"avg of": compute.Divide,
}

var rounding = map[string]compute.Op{"round": compute.Cast, "floor": compute.CastDown, "ceil": compute.CastUp, "truncate": compute.CastTowardZero}

func (b *binder) function(e *scalar.Call) *compute.Expr {
	require(!e.IsNonDeterministic())
	t := boxing.BatchType(e.Type(b.ctx))
	kinds := make([]value.Kind, len(e.Args))
	for i, arg := range e.Args {
		// A computed JSON value may spell its numbers in ways that it would not keep as text.
		if kinds[i] = value.KindOf(arg.Type(b.ctx)); kinds[i] == value.JSON || !fitsVector(arg.Type(b.ctx)) {
			require(e.Name != "in subquery")
			return nil
		}
	}
	result := value.KindOf(e.Type(b.ctx))
	all := func(wanted ...value.Kind) bool {
		return !slices.ContainsFunc(append(kinds, result), func(kind value.Kind) bool { return !slices.Contains(wanted, kind) })
	}
	signed := all(value.Int, value.Decimal) || all(value.Double)
	switch op, isArithmetic := arithmetic[e.Name]; {
	case isArithmetic && signed:
		return b.withFallback(op, e, b.expr(e.Args[0]), b.expr(e.Args[1]))
	case rounding[e.Name] != 0 && all(value.Int, value.Decimal) && roundsToItsScale(e, t):
		return b.withFallback(rounding[e.Name], e, b.exprs(e.Args)...)
	case e.Name == "datediff" && !slices.Contains(kinds, value.Null):
		return b.withFallback(compute.Subtract, e, b.convert(b.shifted(e.Args[0]), types.Date), b.convert(b.shifted(e.Args[1]), types.Date))
	case e.Name == "neg" && all(value.Int, value.Decimal):
		return b.negated(e, b.expr(e.Args[0]))
	case e.Name == "abs" && signed:
		operand := b.convert(b.expr(e.Args[0]), e.Type(b.ctx))
		isNegative := compute.Test(compute.LessOrEqual, operand.Expr, b.zero(operand).Expr) // or -0
		return &compute.Expr{Op: compute.Case, Type: t, Args: []*compute.Expr{b.intern(isNegative), b.negated(e, operand), operand.Expr}}
	case e.Name == "cast" && result == value.Date && kinds[0] == value.DateTime:
		return b.cast(b.shifted(e.Args[0]), e)
	case e.Name == "cast":
		return b.cast(b.expr(e.Args[0]), e)
	case e.Name == "case" || e.Name == "coalesce":
		return b.choice(e, t)
	case (e.Name == "greatest" || e.Name == "least") && byBytes(e.Type(b.ctx)) && len(e.Args) <= 8:
		return b.extreme(e, t)
	case e.Name == "unplanned":
		return b.expr(e.Args[0]).Expr
	case e.Name == "in subquery":
		return b.inSubquery(e.Args[1], e.Args[0])
	case e.Name == "like":
		if escape, _ := word(e.Args[2]); escape == `\` {
			return b.like(e.Args[0], e.Args[1])
		}
	case e.Name == "length" && kinds[0].IsString():
		return b.withFallback(compute.Length, e, b.expr(e.Args[0]))
	case e.Name == "unix_timestamp" && kinds[0] == value.DateTime && isUTC(value.SessionZone(b.ctx)):
		return b.withFallback(compute.Epoch, e, b.expr(e.Args[0]))
	}
	if unit := grain(e); unit != 0 {
		return b.call(e, new(b.coarse(e.Args[0], unit)))
	}
	if e.Unboxed != nil && all(value.Text, value.Int, value.Double, value.Date, value.DateTime) {
		return b.direct(e)
	}
	return nil
}

func (b *binder) exprs(list []sql.Expression) []typed {
	lowered := make([]typed, len(list))
	for i, e := range list {
		lowered[i] = b.expr(e)
	}
	return lowered
}

// roundsToItsScale reports whether a rounding function keeps just the digits that its type shows.
func roundsToItsScale(e *scalar.Call, t batch.Type) bool {
	if len(e.Args) == 1 {
		return true
	}
	literal, ok := e.Args[1].(*expression.Literal)
	if !ok || literal.Value() == nil {
		return false
	}
	places, err := value.AsInt(literal.Value())
	return err == nil && places == int64(t.Scale)
}

// direct runs a function on vectors. Its results are remembered only for a date, of which there are few, or if it is slow.
func (b *binder) direct(e *scalar.Call) *compute.Expr {
	args, op := b.exprs(e.Args), compute.Direct
	varying := slices.DeleteFunc(exprsOf(args), func(arg *compute.Expr) bool { return arg.Op == compute.Constant })
	if len(varying) == 1 && varying[0].Type.Kind == batch.Date || e.Name == "regexp_like" {
		op = compute.Call
	}
	lowered := b.withFallback(op, e, args...)
	lowered.Function = func() compute.Function {
		return func(out *batch.Vector, args []*batch.Vector, rows []int32) error {
			if err := e.Unboxed(out, args, rows); err != nil {
				return value.Describe(b.ctx, err, e)
			}
			return nil
		}
	}
	return lowered
}

// negated subtracts the operand from zero. Where that overflows, e, which is a function of the operand, has the say.
func (s *statement) negated(e *scalar.Call, operand typed) *compute.Expr {
	return s.fromTemplate(compute.Subtract, withArgs(s.ctx, e, placeholder(1, operand)), []typed{s.zero(operand), operand})
}

// projected turns a computed -0 into 0, as a projection of the row path does.
func (s *statement) projected(e typed) typed {
	if e.Type.Kind != batch.Double || e.Op == compute.Column {
		return e
	}
	sum, err := scalar.Bind(s.ctx, "+", placeholder(0, e), placeholder(1, e))
	require(err == nil)
	return typed{s.fromTemplate(compute.Add, sum, []typed{e, s.zero(e)}), e.boxed}
}

func (s *statement) zero(like typed) typed {
	return typed{s.intern(s.constant(expression.NewLiteral(0, like.boxed))), like.boxed}
}

func isUTC(zone *time.Location) bool {
	now := time.Now().In(zone)
	start, end := now.ZoneBounds()
	_, offset := now.Zone()
	return offset == 0 && start.IsZero() && end.IsZero()
}

func (b *binder) choice(e *scalar.Call, t batch.Type) *compute.Expr {
	chosen := &compute.Expr{Op: compute.Coalesce, Type: t}
	if e.Name == "case" {
		chosen.Op = compute.Case
	}
	for i, arg := range e.Args {
		if chosen.Op == compute.Case && i%2 == 0 && i+1 < len(e.Args) {
			chosen.Args = append(chosen.Args, b.condition(arg))
		} else {
			chosen.Args = append(chosen.Args, b.convert(b.expr(arg), e.Type(b.ctx)).Expr)
		}
	}
	return chosen
}

// extreme keeps the earlier of equal values. Where neither comparison holds, one of them is NULL.
func (b *binder) extreme(e *scalar.Call, t batch.Type) *compute.Expr {
	var best *compute.Expr
	for _, arg := range e.Args {
		next := b.convert(b.expr(arg), e.Type(b.ctx)).Expr
		if best == nil {
			best = next
			continue
		}
		low, high := best, next
		if e.Name == "least" {
			low, high = high, low
		}
		best = &compute.Expr{Op: compute.Case, Type: t, Args: []*compute.Expr{
			compute.Test(compute.Less, low, high), next, compute.Test(compute.LessOrEqual, high, low), best, compute.Null(t),
		}}
	}
	return best
}
