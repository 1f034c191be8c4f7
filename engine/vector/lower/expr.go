package lower

import (
	"fmt"
	"slices"
	"strings"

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
		return b.inSubquery(args[1], args[0])
	case *scalar.Call:
		if kernel := b.ofJSON(e); kernel != nil {
			return kernel
		}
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
