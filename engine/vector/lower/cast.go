package lower

import (
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/types"

	"ccvfs/batch"
	"ccvfs/engine/boxing"
	"ccvfs/engine/exact/scalar"
	"ccvfs/engine/exact/value"
	"ccvfs/engine/vector/compute"
	"ccvfs/tables/infer"
)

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
	case from.Kind.HasInts() && to == batch.Type{Kind: batch.Text}:
		return s.withShortcut(cast, func(compute.Function) compute.Function { return spell }, operand)
	case from.Kind == batch.Text && to.Kind.Exact() && to.Kind >= batch.BigInt && !unsigned:
		return s.withShortcut(cast, readNumbers, operand)
	}
	return s.withFallback(compute.Call, cast, operand)
}

func spell(out *batch.Vector, args []*batch.Vector, rows []int32) error {
	for _, row := range rows {
		if start := len(out.Data); args[0].Nulls.Has(int(row)) {
			out.AppendNull()
		} else {
			out.Data = args[0].AppendText(out.Data, int(row))
			out.EndValue(start)
		}
	}
	return nil
}

// readNumbers leaves to the row path only the text that is not a plain number.
func readNumbers(rowPath compute.Function) compute.Function {
	var cells batch.Vector
	return func(out *batch.Vector, args []*batch.Vector, rows []int32) error {
		cells.Gather(args[0], rows)
		for infer.AppendPlain(out, &cells); out.Len() < len(rows); infer.AppendPlain(out, &cells) {
			if err := rowPath(out, args, rows[out.Len():][:1]); err != nil {
				return err
			}
		}
		return nil
	}
}
