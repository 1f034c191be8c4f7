package lower

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/plan"
	"github.com/dolthub/go-mysql-server/sql/transform"

	"ccvfs/batch"
	"ccvfs/engine/boxing"
	"ccvfs/engine/exact/scalar"
	"ccvfs/engine/exact/value"
	"ccvfs/engine/vector/compute"
)

// A template is an expression of the row path whose fields are the arguments of an expression on batches.

func placeholder(index int, arg typed) sql.Expression {
	return expression.NewGetField(index, arg.boxed, arg.String(), true)
}

func withArgs(ctx *sql.Context, e sql.Expression, args ...sql.Expression) sql.Expression {
	changed, err := e.WithChildren(ctx, args...)
	require(err == nil)
	return changed
}

// withFallback applies op to the lowered arguments of e, and leaves to e what the kernel cannot do.
func (s *statement) withFallback(op compute.Op, e sql.Expression, args ...typed) *compute.Expr {
	fields := make([]sql.Expression, len(args))
	for i, arg := range args {
		fields[i] = placeholder(i, arg)
	}
	return s.fromTemplate(op, withArgs(s.ctx, e, fields...), args)
}

// withShortcut is e, by a function that is faster than remembering its results and may hand rows to that of the row path. It appends to an empty vector.
func (s *statement) withShortcut(e sql.Expression, shortcut func(rowPath compute.Function) compute.Function, args ...typed) *compute.Expr {
	return s.shorten(s.withFallback(compute.Direct, e, args...), shortcut)
}

func (s *statement) shorten(lowered *compute.Expr, shortcut func(rowPath compute.Function) compute.Function) *compute.Expr {
	if !s.shortened[lowered] {
		rowPath := lowered.Function
		s.shortened[lowered], lowered.Function = true, func() compute.Function { return shortcut(rowPath()) }
	}
	return lowered
}

// call leaves e to the row path. first, if set, replaces its first argument.
func (b *binder) call(e sql.Expression, first *typed) *compute.Expr {
	t := &template{binder: b, first: first}
	return b.fromTemplate(compute.Call, t.absorb(e, false), t.args)
}

type template struct {
	*binder
	first *typed
	args  []typed
}

// absorb puts e into the template. Below a node that may skip its arguments, all but fields and subqueries follow it.
func (t *template) absorb(e sql.Expression, lazy bool) sql.Expression {
	t.checkRepeatable(e)
	if narrowed, ok := t.narrowed(e, lazy); ok {
		return narrowed
	}
	return t.absorbChildren(e, lazy)
}

func (t *template) absorbChildren(e sql.Expression, lazy bool) sql.Expression {
	switch e := e.(type) {
	case *expression.And, *expression.Or, *expression.Case:
		lazy = true
	case *scalar.Call:
		lazy = lazy || e.Name == "case" || e.Name == "coalesce"
	}
	children := slices.Clone(e.Children())
	if len(children) == 0 {
		return e
	}
	for i, child := range children {
		if first := t.first; first != nil {
			t.first, children[i] = nil, scalar.Cast(t.ctx, t.take(*first), child.Type(t.ctx))
		} else if t.standsAlone(child, lazy) {
			children[i] = t.take(t.expr(child))
		} else {
			children[i] = t.absorb(child, lazy)
		}
	}
	return withArgs(t.ctx, e, children...)
}

// standsAlone reports whether e is better computed as a vector, and can be without changing a value.
func (t *template) standsAlone(e sql.Expression, lazy bool) bool {
	switch e := e.(type) {
	case *expression.GetField, *plan.Subquery, *plan.InSubquery, *plan.ExistsSubquery:
		return true
	case *scalar.Call:
		typ := e.Type(t.ctx)
		return e.Name == "in subquery" || !lazy && fitsVector(typ) && value.KindOf(typ) != value.JSON && !isConstant(e)
	}
	return false
}

func isConstant(e sql.Expression) bool {
	_, isField := e.(*expression.GetField)
	_, isSubquery := e.(*plan.Subquery)
	return !isField && !isSubquery && !slices.ContainsFunc(e.Children(), func(child sql.Expression) bool { return !isConstant(child) })
}

func (t *template) take(arg typed) sql.Expression {
	index := slices.Index(t.args, arg)
	if index < 0 {
		index, t.args = len(t.args), append(t.args, arg)
	}
	return placeholder(index, arg)
}

// checkRepeatable declines an expression that must be evaluated for every row, or only by its own node.
func (s *statement) checkRepeatable(e sql.Expression) {
	switch e := e.(type) {
	case sql.Aggregation, sql.WindowAggregation, *expression.DistinctExpression, *expression.Star, *expression.BindVar:
		require(false)
	case *expression.UserVar, *expression.SystemVar:
		s.readsSession = true
	case sql.NonDeterministicExpression:
		require(!e.IsNonDeterministic())
	case sql.FunctionExpression:
		name := strings.ToLower(e.FunctionName())
		require(name != "sleep" && !strings.Contains(name, "_lock"))
	}
}

func (s *statement) fromTemplate(op compute.Op, template sql.Expression, args []typed) *compute.Expr {
	result := template.Type(s.ctx)
	e := &compute.Expr{Op: op, Type: boxing.BatchType(result), Args: exprsOf(args), Name: template.String()}
	e.Function = func() compute.Function {
		// Some of go-mysql-server's functions keep state between rows, so each worker has its own.
		own, err := transform.Clone(s.ctx, template)
		if err != nil {
			return func(*batch.Vector, []*batch.Vector, []int32) error { return err }
		}
		return s.evaluator(own, result, args)
	}
	var signature strings.Builder
	sql.Inspect(s.ctx, template, func(_ *sql.Context, part sql.Expression) bool {
		if field, ok := part.(*expression.GetField); ok {
			fmt.Fprint(&signature, "#", field.Index())
		}
		if part != nil {
			fmt.Fprintf(&signature, "%T %s %d %s;", part, part.Type(s.ctx), value.Collation(part.Type(s.ctx)), part)
		}
		return true
	})
	s.signatures[e] = signature.String()
	return s.intern(e)
}

func (s *statement) evaluator(template sql.Expression, result sql.Type, args []typed) compute.Function {
	boxed := make(sql.Row, len(args))
	return func(out *batch.Vector, vectors []*batch.Vector, rows []int32) error {
		for _, row := range rows {
			for i, v := range vectors {
				boxed[i] = boxing.Box(v, int(row), args[i].boxed)
			}
			v, err := template.Eval(s.ctx, boxed)
			if err != nil {
				return err
			}
			if err := boxing.Unbox(s.ctx, out, result, v); err != nil {
				return err
			}
		}
		return nil
	}
}
