package lower

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/plan"
	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/dolthub/vitess/go/sqltypes"

	"ccvfs/batch"
	"ccvfs/engine/boxing"
	"ccvfs/engine/exact/scalar"
	"ccvfs/engine/exact/value"
	"ccvfs/engine/vector/compute"
)

// typed is an expression on batches, with the type that its values have when boxed.
type typed struct {
	*compute.Expr
	boxed sql.Type
}

func exprsOf(list []typed) []*compute.Expr {
	exprs := make([]*compute.Expr, len(list))
	for i, e := range list {
		exprs[i] = e.Expr
	}
	return exprs
}

// retyped gives expressions the boxed types of those that they stand for.
func retyped(exprs []*compute.Expr, like []typed) []typed {
	list := make([]typed, len(exprs))
	for i, e := range exprs {
		list[i] = typed{e, like[i].boxed}
	}
	return list
}

// declined is the panic with which lowering leaves a node on the row path.
type declined struct{}

func require(condition bool) {
	if !condition {
		panic(declined{})
	}
}

// attempt reports whether f got through without being declined.
func attempt(f func()) (ok bool) {
	defer func() {
		if cause := recover(); cause != nil && cause != (declined{}) {
			panic(cause)
		}
	}()
	f()
	return true
}

// fitsVector reports whether values of the type come back from a vector unchanged.
func fitsVector(t sql.Type) bool {
	if _, isVariable := t.(sql.SystemVariableType); isVariable || t == value.Loose {
		return false
	}
	kind := value.KindOf(t)
	return t == types.Null || kind != value.Null && kind != value.Other && t.Type() != sqltypes.Bit && t.Type() != sqltypes.Float32
}

// binder lowers the expressions of one node.
type binder struct {
	*statement
	scope scope
	// fields are the row that the expressions index into.
	fields []typed
	// input, if set, takes the joins that subqueries turn into.
	input *relation
	// reachable, if set, stands for fields within subqueries, where input has only some of them.
	reachable []typed
	// correlated is set when an expression reads a column of the query around a subquery.
	correlated, mayCorrelate bool
}

func (s *statement) binder(sc scope, input *relation) *binder {
	return &binder{statement: s, scope: sc, fields: slices.Concat(sc.outer, input.outputs), input: input}
}

func (b *binder) expr(e sql.Expression) typed {
	switch e := e.(type) {
	case *expression.Alias:
		return b.expr(e.Child)
	case *expression.GetField:
		return b.field(e.Index())
	case *plan.Subquery:
		return b.scalarSubquery(e)
	}
	t := e.Type(b.ctx)
	require(fitsVector(t))
	if kernel := b.kernel(e); kernel != nil {
		return typed{b.intern(kernel), t}
	}
	return typed{b.call(e, nil), t}
}

func (b *binder) field(index int) typed {
	require(index >= 0 && index < len(b.fields) && b.fields[index].Expr != nil)
	if index >= b.scope.parameters && index < len(b.scope.outer) {
		require(b.mayCorrelate)
		b.correlated = true
	} else if index < b.scope.parameters {
		b.parameterUses++
	}
	return b.fields[index]
}

// condition lowers an expression that is only tested.
func (b *binder) condition(e sql.Expression) *compute.Expr {
	if e.Type(b.ctx) == types.Null {
		return compute.Null(compute.Boolean)
	}
	lowered := b.expr(e)
	require(isNumber(lowered.Type))
	return lowered.Expr
}

func isNumber(t batch.Type) bool { return t.Kind.Exact() || t.Kind == batch.Double }

// kernel returns nil for an expression that only go-mysql-server can evaluate.
func (b *binder) kernel(e sql.Expression) *compute.Expr {
	args := e.Children()
	switch e := e.(type) {
	case *expression.Literal:
		return b.constant(e)
	case *expression.And:
		return compute.Test(compute.And, b.condition(args[0]), b.condition(args[1]))
	case *expression.Or:
		return compute.Test(compute.Or, b.condition(args[0]), b.condition(args[1]))
	case *expression.Not:
		return compute.Test(compute.Not, b.condition(args[0]))
	case *expression.IsNull:
		if fitsVector(args[0].Type(b.ctx)) {
			return compute.Test(compute.IsNull, b.expr(args[0]).Expr)
		}
	case *expression.Equals:
		return b.compare(compute.Equal, args[0], args[1])
	case *expression.NullSafeEquals:
		return b.compare(compute.Same, args[0], args[1])
	case *expression.LessThan:
		return b.compare(compute.Less, args[0], args[1])
	case *expression.GreaterThan:
		return b.compare(compute.Less, args[1], args[0])
	case *expression.LessThanOrEqual:
		return b.compare(compute.LessOrEqual, args[0], args[1])
	case *expression.GreaterThanOrEqual:
		return b.compare(compute.LessOrEqual, args[1], args[0])
	case *expression.InTuple, *expression.HashInTuple:
		return b.in(args[0], args[1])
	case *expression.Like:
		if e.Escape == nil {
			return b.like(args[0], args[1])
		}
	case *plan.ExistsSubquery:
		return b.exists(e.Query)
	case *plan.InSubquery:
		return b.inSubquery(args[0], args[1])
	case *scalar.Call:
		return b.function(e)
	}
	return nil
}

// constant returns nil if e fails, so that it fails only if a row comes to it.
func (s *statement) constant(e sql.Expression) *compute.Expr {
	t := e.Type(s.ctx)
	v := &batch.Vector{Type: boxing.BatchType(t)}
	if result, err := e.Eval(s.ctx, nil); err != nil || boxing.Unbox(s.ctx, v, t, result) != nil {
		return nil
	}
	return compute.NewConstant(v)
}

// word is the text of a literal, if e is one.
func word(e sql.Expression) (string, bool) {
	literal, ok := e.(*expression.Literal)
	if !ok {
		return "", false
	}
	text, ok := literal.Value().(string)
	return text, ok
}

var arithmetic = map[string]compute.Op{
	"+": compute.Add, "-": compute.Subtract, "*": compute.Multiply, "/": compute.Divide, "div": compute.Divide, "%": compute.Remainder,
}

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
	case e.Name == "unplanned":
		return b.expr(e.Args[0]).Expr
	case e.Name == "in subquery":
		return b.inSubquery(e.Args[0], e.Args[1])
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
	return nil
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

// convert casts a lowered expression.
func (s *statement) convert(e typed, to sql.Type) typed {
	if cast, ok := scalar.Cast(s.ctx, placeholder(0, e), to).(*scalar.Call); ok {
		return typed{s.intern(s.cast(e, cast)), to}
	}
	return typed{e.Expr, to}
}

// cast is the given cast of another operand.
func (s *statement) cast(operand typed, cast *scalar.Call) *compute.Expr {
	target := cast.Type(s.ctx)
	from, to := operand.Type, boxing.BatchType(target)
	unsigned := value.KindOf(target) == value.Uint
	switch {
	case from.Kind == batch.Text && to == batch.Type{Kind: batch.Text} && operand.boxed != types.Null,
		to.Kind == batch.BigInt && from.Kind.Exact() && from.Kind <= batch.BigInt:
		return operand.Expr
	case operand.Op == compute.Constant:
		boxed := boxing.Box(operand.Value, 0, operand.boxed)
		if folded := s.constant(withArgs(s.ctx, cast, expression.NewLiteral(boxed, operand.boxed))); folded != nil {
			return folded
		}
	case from.Kind.Exact() && isNumber(to) && !unsigned,
		from.Kind == batch.Date && to.Kind == batch.DateTime,
		from.Kind == batch.Time && to.Kind == batch.Time,
		from.Kind == batch.DateTime && to.Kind >= batch.Date:
		return s.withFallback(compute.Cast, cast, operand)
	}
	return s.withFallback(compute.Call, cast, operand)
}

// intern returns the one expression that is like e, so that it is evaluated once and known by its address.
func (s *statement) intern(e *compute.Expr) *compute.Expr {
	if e.Op == compute.Column {
		return e
	}
	var key strings.Builder
	fmt.Fprint(&key, e.Op, e.Type.Kind, e.Type.Size, e.Type.Scale, " ", s.signatures[e])
	for _, arg := range e.Args {
		fmt.Fprintf(&key, " %p", arg)
	}
	if e.Value != nil {
		key.WriteString(" " + compute.Values(e.Value))
	}
	if e.Function != nil && s.signatures[e] == "" {
		return e
	}
	if known := s.interned[key.String()]; known != nil {
		return known
	}
	s.interned[key.String()] = e
	return e
}
