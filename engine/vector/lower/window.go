package lower

import (
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/plan"

	"ccvfs/batch"
	"ccvfs/engine/boxing"
	"ccvfs/engine/exact/aggregate"
	"ccvfs/engine/exact/series"
	"ccvfs/engine/vector/compute"
	"ccvfs/engine/vector/rel"
	"ccvfs/engine/vector/window"
)

func (d *draft) window(r *relation, n *plan.Window) *relation {
	require(len(r.pending) == 0)
	w := &windows{binder: d.binder(d.scope, r)}
	r.outputs = nil
	for _, e := range n.SelectExprs {
		if alias, ok := e.(*expression.Alias); ok {
			e = alias.Child
		}
		if function, ok := e.(*aggregate.Window); ok {
			r.outputs = append(r.outputs, typed{w.result(function), function.Type(d.ctx)})
		} else {
			r.outputs = append(r.outputs, w.expr(e))
		}
	}
	r.node = rel.Window(r.node, w.calls...)
	return r
}

// windows gathers the window functions of one node.
type windows struct {
	*binder
	calls []*rel.WindowCall
}

func (w *windows) result(e *aggregate.Window) *compute.Expr {
	f, err := e.Framed(w.ctx)
	require(err == nil && fitsVector(e.Type(w.ctx)))
	over := rel.Over{Order: w.sortKeys(e.Window().OrderBy)}
	for _, key := range e.Window().PartitionBy {
		over.Partition = append(over.Partition, w.key(w.expr(key)))
	}
	edges := exprsOf(w.values(f.Edges))
	add := func(name string, function window.Function, args []*compute.Expr) *rel.WindowCall {
		w.calls = append(w.calls, rel.NewWindowCall(name, function, slices.Concat(args, edges), over))
		return w.calls[len(w.calls)-1]
	}
	function, args := w.function(f)
	call := add(f.Name, function, args)
	switch _, isSpread := series.SpreadNamed(f.Name); {
	case isSpread:
		return w.finite(f.Call, call.Result)
	case f.Default > 0 && !isNull(f.Args[f.Default]):
		found := add("count", window.Size(f.Frame), nil).Result
		return &compute.Expr{Op: compute.Case, Type: function.Type, Args: []*compute.Expr{found, call.Result, w.expr(f.Args[f.Default]).Expr}}
	case f.Frame == series.Frame{} && len(over.Order) == 0 && function.Type.Kind != batch.Double && slices.Contains([]string{"count", "sum", "min", "max"}, f.Name):
		attempt(func() { call.Aggregate = new(w.aggregate(f.Call)) })
	}
	return call.Result
}

func (w *windows) values(exprs []sql.Expression) []typed {
	values := make([]typed, len(exprs))
	for i, e := range exprs {
		values[i] = w.projected(w.expr(e))
	}
	return values
}

// function returns what computes f, and its arguments.
func (w *windows) function(f *aggregate.Framed) (window.Function, []*compute.Expr) {
	if ordinal := series.Ordinal(f.Name, f.N); ordinal != nil {
		return window.Ordinal(ordinal), nil
	} else if fraction := series.Fraction(f.Name); fraction != nil {
		return window.Fraction(fraction), nil
	}
	t, isCount := boxing.BatchType(f.Type(w.ctx)), f.Name == "count" && len(f.Args) == 1
	switch spread, isSpread := series.SpreadNamed(f.Name); {
	case isCount && isLiteral(f.Args[0]) && !isNull(f.Args[0]):
		return window.Size(f.Frame), nil
	case isCount:
		return window.Count(f.Frame), exprsOf(w.values(f.Args))
	case isSpread:
		return window.Spread(f.Frame, spread), exprsOf(w.values(f.Args))
	case f.Picks:
		return window.Nth(t, f.Frame, f.N), exprsOf(w.values(f.Args[:1]))
	}
	args := w.values(f.Args)
	switch sign := map[string]int{"min": -1, "max": 1}[f.Name]; {
	case sign != 0:
		return window.Extreme(t, f.Frame, sign), []*compute.Expr{args[0].Expr, w.key(args[0])}
	case f.Name == "sum" && storedAlike(args[0].Type, t):
		return window.Sum(f.Frame, w.sliding(f, args)), exprsOf(args)
	}
	require(t.Kind != batch.JSON) // an array for each row may be far more than a batch can hold
	return w.sliding(f, args), exprsOf(args)
}

func isLiteral(e sql.Expression) bool {
	_, ok := e.(*expression.Literal)
	return ok
}

func isNull(e sql.Expression) bool { return isLiteral(e) && e.(*expression.Literal).Value() == nil }

// sliding leaves an aggregate over a frame to the row path's code.
func (s *statement) sliding(f *aggregate.Framed, args []typed) window.Function {
	result := f.Type(s.ctx)
	return window.Framed(boxing.BatchType(result), f.Frame, boxedBytes, func(vectors window.Args, framer *series.Framer) window.Step {
		total := f.Sliding(s.ctx, func(row int) []any { return boxRow(vectors, row, args) })
		return func(out *batch.Vector, p *series.Place) error {
			v, err := total(framer.Around(p))
			if err != nil {
				return err
			}
			return boxing.Unbox(s.ctx, out, result, v)
		}
	})
}

// boxedBytes is about the size of a boxed value.
const boxedBytes = 64

func boxRow(vectors []*batch.Vector, row int, args []typed) sql.Row {
	boxed := make(sql.Row, len(args))
	for i, arg := range args {
		boxed[i] = boxing.Box(vectors[i], row, arg.boxed)
	}
	return boxed
}
