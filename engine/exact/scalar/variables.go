package scalar

import (
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"ccvfs/engine/exact/value"
)

// variables are the functions that assign user variables, and read those that the statement assigns. The name comes first.
func variables() library {
	return library{"#assign": assign, "user variable": readVariable}
}

// Store sets a user variable to a value of type t. As in MySQL, any but a number or bytes becomes text.
func Store(ctx *sql.Context, name string, v any, t sql.Type) (err error) {
	switch kind := value.KindOf(t); {
	case v == nil:
		t = types.Null
	case kind.IsNumber():
		t = value.Common(t, t)
		v, err = value.Number(v, t)
	case !kind.IsString() && kind != value.Other:
		v, err = value.Format(ctx, v, t)
		t = types.LongText
	}
	if err != nil {
		return err
	}
	return ctx.SetUserVariable(ctx, name, v, t)
}

func assign(s site) sql.Expression {
	s.takes(2, 2)
	name, typ := s.word(0), s.typeOf(1)
	return &Call{Name: ":=", Args: s.args, typ: typ, volatile: true, coercibility: 2,
		eval: func(ctx *sql.Context, args []sql.Expression, row sql.Row) (any, error) {
			v, err := args[1].Eval(ctx, row)
			if err != nil {
				return nil, err
			}
			return v, Store(ctx, name, v, typ)
		}}
}

// readVariable takes its type from the value at the start, and leaves room for what a running total may become.
func readVariable(s site) sql.Expression {
	name := s.word(0)
	var typ sql.Type = types.LongText
	switch first, _, _ := s.ctx.GetUserVariable(s.ctx, name); value.KindOf(first) {
	case value.Int, value.Uint, value.Decimal:
		typ = value.Loose
	case value.Double:
		typ = types.Float64
	}
	return &Call{Name: "variable", Args: s.args, typ: typ, volatile: true, coercibility: 2,
		eval: func(ctx *sql.Context, _ []sql.Expression, _ sql.Row) (any, error) {
			stored, v, err := ctx.GetUserVariable(ctx, name)
			if v == nil || err != nil {
				return nil, err
			}
			return value.Converter(ctx, stored, typ)(v)
		}}
}
