package lower

import (
	"encoding/binary"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/types"

	"ccvfs/batch"
	"ccvfs/engine/boxing"
	"ccvfs/engine/exact/value"
	"ccvfs/engine/vector/compute"
)

// byBytes reports whether values of the type are equal and ordered as they are stored.
func byBytes(t sql.Type) bool {
	kind := value.KindOf(t)
	return kind != value.JSON && (kind != value.Text || value.Collation(t) == sql.Collation_utf8mb4_0900_bin)
}

// key returns an expression whose stored values are equal and ordered as those of e are in SQL.
func (s *statement) key(e typed) *compute.Expr {
	if byBytes(e.boxed) {
		return e.Expr
	}
	require(e.Type.Kind == batch.Text)
	collation := value.Collation(e.boxed)
	weigh := func(out *batch.Vector, args []*batch.Vector, rows []int32) error {
		for _, row := range rows {
			if args[0].Nulls.Has(int(row)) {
				out.AppendNull()
				continue
			}
			start, text := len(out.Data), string(args[0].Bytes(int(row)))
			if collation.IsPadSpace() {
				text = collation.TrimRightSpace(text)
			}
			weights := sql.NewWeightScanner(collation, text)
			for weight, ok := weights.Next(); ok; weight, ok = weights.Next() {
				out.Data = binary.BigEndian.AppendUint32(out.Data, uint32(weight)^1<<31)
			}
			out.EndValue(start)
		}
		return nil
	}
	weights := &compute.Expr{
		Op: compute.Call, Type: batch.Type{Kind: batch.Bytes}, Args: []*compute.Expr{e.Expr},
		Name: "weights in " + collation.Name(), Function: func() compute.Function { return weigh },
	}
	s.signatures[weights] = weights.Name
	return s.intern(weights)
}

// comparedAs returns the type in which kernels can compare values of two types, or nil.
func comparedAs(a, b sql.Type) sql.Type {
	x, y := value.KindOf(a), value.KindOf(b)
	switch {
	case !fitsVector(a) || !fitsVector(b):
	case x == value.Text && y == value.Text && value.Collation(a) != value.Collation(b):
	case x.IsNumber() && y.IsNumber(), x == y && x != value.JSON && x != value.Null,
		min(x, y) == value.Date && max(x, y) == value.DateTime:
		return value.Common(a, b)
	}
	return nil
}

// storedAlike reports whether equal values of the two types have equal elements in their vectors.
func storedAlike(a, b batch.Type) bool {
	if a.Kind.Exact() && b.Kind.Exact() {
		return a.Scale == b.Scale
	}
	return a.Kind == b.Kind
}

func (b *binder) compare(op compute.Op, left, right sql.Expression) *compute.Expr {
	if comparedAs(left.Type(b.ctx), right.Type(b.ctx)) == nil {
		return nil
	}
	return b.comparison(op, b.expr(left), b.expr(right))
}

func (s *statement) comparison(op compute.Op, left, right typed) *compute.Expr {
	common := comparedAs(left.boxed, right.boxed)
	require(common != nil)
	operands := []*compute.Expr{nil, nil}
	for i, operand := range []typed{left, right} {
		if !storedAlike(operand.Type, boxing.BatchType(common)) {
			operand = s.convert(operand, common)
		}
		operands[i] = s.key(operand)
	}
	if isWidenedDate(operands[0]) && isWidenedDate(operands[1]) {
		operands[0], operands[1] = operands[0].Args[0], operands[1].Args[0]
	}
	return s.intern(compute.Test(op, operands...))
}

func isWidenedDate(e *compute.Expr) bool {
	return e.Op == compute.Cast && e.Args[0].Type.Kind == batch.Date
}

func (b *binder) in(subject, list sql.Expression) *compute.Expr {
	t := subject.Type(b.ctx)
	if !fitsVector(t) || !byBytes(t) {
		return nil
	}
	values := &batch.Vector{Type: boxing.BatchType(t)}
	for _, member := range list.Children() {
		literal, isLiteral := member.(*expression.Literal)
		if isLiteral && literal.Value() == nil {
			values.AppendNull()
			continue
		}
		if !isLiteral || comparedAs(t, literal.Type(b.ctx)) == nil {
			return nil
		}
		constant := b.constant(literal)
		if constant == nil || !storedAlike(constant.Type, values.Type) {
			return nil
		}
		values.AppendRow(constant.Value, 0)
	}
	lowered := b.expr(subject)
	require(storedAlike(lowered.Type, values.Type))
	return &compute.Expr{Op: compute.In, Type: compute.Boolean, Args: []*compute.Expr{lowered.Expr}, Value: values}
}

func (b *binder) like(subject, pattern sql.Expression) *compute.Expr {
	t := subject.Type(b.ctx)
	_, subjectStrength := sql.GetCoercibility(b.ctx, subject)
	_, patternStrength := sql.GetCoercibility(b.ctx, pattern)
	if _, isText := word(pattern); !isText || !types.IsTextOnly(t) || !byBytes(t) || !byBytes(pattern.Type(b.ctx)) && patternStrength <= subjectStrength {
		return nil
	}
	return &compute.Expr{Op: compute.Like, Type: compute.Boolean, Args: []*compute.Expr{b.expr(subject).Expr}, Value: b.constant(pattern).Value}
}
