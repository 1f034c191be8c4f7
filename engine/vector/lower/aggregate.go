package lower

import (
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/transform"
	"github.com/dolthub/go-mysql-server/sql/types"

	"ccvfs/batch"
	"ccvfs/engine/boxing"
	"ccvfs/engine/exact/aggregate"
	"ccvfs/engine/exact/scalar"
	"ccvfs/engine/exact/series"
	"ccvfs/engine/exact/value"
	"ccvfs/engine/vector/compute"
	"ccvfs/engine/vector/group"
	"ccvfs/engine/vector/rel"
	"ccvfs/engine/vector/window"
)

// otherAggregate lowers a function that is not COUNT, SUM, MIN or MAX.
func (b *binder) otherAggregate(e *aggregate.Call) rel.Aggregate {
	_, isSpread := series.SpreadNamed(e.Name)
	bitwise, isBitwise := map[string]group.Func{"bit_and": group.And, "bit_or": group.Or, "bit_xor": group.Xor}[e.Name]
	switch {
	case isSpread:
		return rel.Aggregate{Func: group.Moments, Args: []*compute.Expr{b.expr(e.Args[0]).Expr}, Distinct: e.Distinct, Type: group.MomentsType}
	case isBitwise:
		return rel.Aggregate{Func: bitwise, Args: []*compute.Expr{b.expr(e.Args[0]).Expr}, Distinct: e.Distinct, Type: countType}
	case e.Name == "any_value":
		return first(b.projected(b.expr(e.Args[0])))
	}
	var a rel.Aggregate
	if e.Name != "group_concat" || !attempt(func() { a = b.groupConcat(e) }) {
		a = b.total(e)
	}
	return a
}

// finished is the value of an aggregate, given what the grouping makes of it.
func (s *statement) finished(e *aggregate.Call, a rel.Aggregate, result *compute.Expr) *compute.Expr {
	switch a.Func {
	case group.Sum:
		return s.finite(e, result)
	case group.Moments:
		spread, _ := series.SpreadNamed(e.Name)
		return s.finite(e, spreadOf(e.Name, spread, result))
	case group.And, group.Or, group.Xor:
		bits := typed{&compute.Expr{Op: compute.Coalesce, Type: a.Type, Args: []*compute.Expr{result, compute.Int(group.NoBits(a.Func), a.Type)}}, types.Int64}
		unsigned, err := scalar.Bind(s.ctx, "|", placeholder(0, bits), placeholder(0, bits))
		require(err == nil)
		return s.fromTemplate(compute.Call, unsigned, []typed{bits})
	}
	return result
}

// finite raises the error of e for a double that has overflowed.
func (s *statement) finite(e sql.Expression, result *compute.Expr) *compute.Expr {
	if result.Type.Kind != batch.Double {
		return result
	}
	// The cast falls back on its function only for a value that is not finite.
	check := failure(result.Type, value.Describe(s.ctx, value.ErrOutOfRange, e))
	check.Op, check.Args = compute.Cast, []*compute.Expr{result}
	return check
}

func spreadOf(name string, spread series.Spread, moments *compute.Expr) *compute.Expr {
	function := func(out *batch.Vector, args []*batch.Vector, rows []int32) error {
		for _, row := range rows {
			if result, ok := spread.Of(group.MomentsIn(args[0], int(row))); ok {
				out.Floats = append(out.Floats, result)
			} else {
				out.AppendNull()
			}
		}
		return nil
	}
	return &compute.Expr{
		Op: compute.Direct, Type: batch.Type{Kind: batch.Double}, Args: []*compute.Expr{moments},
		Name: name, Function: func() compute.Function { return function },
	}
}

func (b *binder) groupConcat(e *aggregate.Call) rel.Aggregate {
	arg, t := b.expr(e.Args[0]), boxing.BatchType(e.Type(b.ctx))
	separator, order := e.Concatenation(b.ctx)
	whole := &rel.Whole{Total: window.Concat(t, separator, e.Distinct), Name: e.Name, Order: b.sortKeys(order)}
	require(!e.Distinct || len(order) == 1 && whole.Order[0].Expr == arg.Expr)
	return rel.Aggregate{Whole: whole, Args: []*compute.Expr{arg.Expr}, Type: t}
}

// total leaves an aggregate to the row path's code, which gets one group after another.
func (b *binder) total(e *aggregate.Call) rel.Aggregate {
	t := &template{binder: b}
	tuple := t.absorb(expression.NewTuple(e.Args...), false)
	total := window.Totals(boxing.BatchType(e.Type(b.ctx)), func() window.Total {
		own, err := transform.Clone(b.ctx, tuple) // see fromTemplate
		return &boxedTotal{ctx: b.ctx, buffer: aggregate.Buffer{Call: e}, fields: t.args, tuple: own, err: err}
	})
	return rel.Aggregate{Whole: &rel.Whole{Total: total, Name: e.Name}, Args: exprsOf(t.args), Type: total.Type}
}

type boxedTotal struct {
	ctx    *sql.Context
	buffer aggregate.Buffer
	size   int
	// tuple is a template of the arguments over the fields, unless err is set.
	tuple  sql.Expression
	fields []typed
	err    error
}

func (t *boxedTotal) Add(vectors window.Args, rows series.Span) error {
	for row := rows.Start; row < rows.End && t.err == nil; row++ {
		values, err := aggregate.Evaluate(t.ctx, t.tuple.Children(), boxRow(vectors, row, t.fields))
		if err != nil {
			return err
		}
		var counts bool
		if counts, t.err = t.buffer.Add(t.ctx, values); counts {
			t.size += boxedBytes * len(values)
			for _, v := range vectors {
				if len(v.Spans) > 0 {
					t.size += 4 * len(v.Bytes(row)) // boxed, joined, unboxed and grouped
				}
			}
		}
	}
	return t.err
}

func (t *boxedTotal) Footprint() int64 { return int64(t.size) }

func (t *boxedTotal) Finish(out *batch.Vector) error {
	v, err := t.buffer.Eval(t.ctx)
	if t.buffer, t.size = (aggregate.Buffer{Call: t.buffer.Call}), 0; err != nil {
		return err
	}
	return boxing.Unbox(t.ctx, out, t.buffer.Call.Type(t.ctx), v)
}
