package lower

import (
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
			r.outputs = append(r.outputs, typed{w.function(function), function.Type(d.ctx)})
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

func (w *windows) function(e *aggregate.Window) *compute.Expr {
	f, err := e.Framed(w.ctx)
	require(err == nil && fitsVector(e.Type(w.ctx)))
	over := rel.Over{Order: w.sortKeys(e.Window().OrderBy)}
	for _, key := range e.Window().PartitionBy {
		over.Partition = append(over.Partition, w.key(w.expr(key)))
	}
	// call adds the keys and bounds of the frame's edges behind the arguments.
	call := func(name string, function func(series.Frame) window.Function, args ...*compute.Expr) *compute.Expr {
		frame := f.Frame
		for _, edge := range []*series.Edge{&frame.Start, &frame.End} {
			if edge.Unit == series.ByValue {
				args = append(args, w.expr(f.Columns[edge.Key]).Expr, w.expr(f.Columns[edge.Bound]).Expr)
				edge.Key, edge.Bound = len(args)-2, len(args)-1
			}
		}
		w.calls = append(w.calls, rel.NewWindowCall(name, function(frame), args, over))
		return w.calls[len(w.calls)-1].Result
	}
	t := boxing.BatchType(e.Type(w.ctx))
	if ordinal := series.Ordinal(f.Name, f.N); ordinal != nil {
		return call(f.Name, func(series.Frame) window.Function { return window.Ordinal(ordinal) })
	} else if fraction := series.Fraction(f.Name); fraction != nil {
		return call(f.Name, func(series.Frame) window.Function { return window.Fraction(fraction) })
	} else if spread, ok := series.SpreadNamed(f.Name); ok {
		return w.finite(f.Call, call(f.Name, func(frame series.Frame) window.Function { return window.Spread(frame, spread) }, w.expr(f.Args[0]).Expr))
	}
	switch {
	case f.Picks:
		picked := call(f.Name, func(frame series.Frame) window.Function { return window.Nth(t, frame, f.N) }, w.projected(w.expr(f.Args[0])).Expr)
		if f.Default == 0 || isNull(f.Args[f.Default]) {
			return picked
		}
		return &compute.Expr{Op: compute.Case, Type: t, Args: []*compute.Expr{call("count", window.Size), picked, w.expr(f.Args[f.Default]).Expr}}
	case f.Name == "count" && len(f.Args) == 1 && isLiteral(f.Args[0]) && !isNull(f.Args[0]):
		return call(f.Name, window.Size)
	case f.Name == "count" && len(f.Args) == 1:
		return call(f.Name, window.Count, w.expr(f.Args[0]).Expr)
	case f.Name == "min" || f.Name == "max":
		arg, sign := w.projected(w.expr(f.Args[0])), map[string]int{"min": -1, "max": 1}[f.Name]
		return call(f.Name, func(frame series.Frame) window.Function { return window.Extreme(t, frame, sign) }, arg.Expr, w.key(arg))
	}
	require(t.Kind != batch.JSON) // an array for each row may be far more than a batch can hold
	args := make([]typed, len(f.Args))
	for i, arg := range f.Args {
		args[i] = w.projected(w.expr(arg))
	}
	return call(f.Name, func(frame series.Frame) window.Function {
		if f.Name == "sum" && storedAlike(args[0].Type, t) {
			return window.Sum(frame, w.sliding(f.Call, frame, args))
		}
		return w.sliding(f.Call, frame, args)
	}, exprsOf(args)...)
}

func isLiteral(e sql.Expression) bool {
	_, ok := e.(*expression.Literal)
	return ok
}

func isNull(e sql.Expression) bool { return isLiteral(e) && e.(*expression.Literal).Value() == nil }

// sliding leaves an aggregate over a frame to the row path's code.
func (s *statement) sliding(call *aggregate.Call, frame series.Frame, args []typed) window.Function {
	result := call.Type(s.ctx)
	return window.Function{Type: boxing.BatchType(result), RowBytes: window.QueueBytes(frame, boxedBytes), Start: func(vectors window.Args) window.Step {
		framer := series.Framer{Frame: frame, Columns: vectors}
		total := call.Sliding(s.ctx, func(row int) ([]any, error) { return boxRow(vectors, row, args), nil })
		return func(out *batch.Vector, p *series.Place) error {
			v, err := total(framer.Around(p))
			if err != nil {
				return err
			}
			return boxing.Unbox(s.ctx, out, result, v)
		}
	}}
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
