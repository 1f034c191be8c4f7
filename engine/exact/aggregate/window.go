package aggregate

import (
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/types"

	"ccvfs/engine/exact/scalar"
)

// Window is a function with OVER. go-mysql-server only sorts and partitions the rows for it.
type Window struct {
	call *Call
	over *sql.WindowDefinition
	text string
}

func windowNamed(name string) definition {
	typed := func(typ sql.Type) func(*sql.Context, *Call) fold {
		return func(*sql.Context, *Call) fold { return fold{typ: typ} }
	}
	likeArgument := func(ctx *sql.Context, c *Call) fold { return fold{typ: c.Args[0].Type(ctx)} }
	switch name {
	case "row_number", "rank", "dense_rank":
		return definition{0, 0, typed(types.Int64)}
	case "percent_rank", "cume_dist":
		return definition{0, 0, typed(types.Float64)}
	case "ntile":
		return definition{1, 1, typed(types.Int64)}
	case "first_value", "last_value":
		return definition{1, 1, likeArgument}
	case "nth_value":
		return definition{2, 2, likeArgument}
	case "lag", "lead":
		return definition{1, 3, func(ctx *sql.Context, c *Call) fold {
			defaults := []sql.Expression{nil, expression.NewLiteral(int64(1), types.Int64), expression.NewLiteral(nil, types.Null)}
			c.Args = append(c.Args, defaults[len(c.Args):]...)
			results, typ := scalar.Unify(ctx, c.Args[0], c.Args[2])
			c.Args[0], c.Args[2] = results[0], results[1]
			return fold{typ: typ}
		}}
	}
	return definition{}
}

// Retyped returns the function for arguments whose types may have changed.
func (w *Window) Retyped(ctx *sql.Context) (*Window, error) {
	call, err := w.call.Retyped(ctx)
	return &Window{call, w.over, w.text}, err
}

func (w *Window) String() string { return w.text }

// Type implements sql.Expression.
func (w *Window) Type(ctx *sql.Context) sql.Type { return w.call.Type(ctx) }

// IsNullable implements sql.Expression.
func (w *Window) IsNullable(*sql.Context) bool { return true }

// Children implements sql.Expression.
func (w *Window) Children() []sql.Expression {
	return slices.Concat(w.call.Args, w.over.ToExpressions())
}

// Resolved implements sql.Expression.
func (w *Window) Resolved() bool { return expression.ExpressionsResolved(w.Children()...) }

// Eval implements sql.Expression.
func (w *Window) Eval(ctx *sql.Context, row sql.Row) (any, error) { return w.call.Eval(ctx, row) }

// WithChildren implements sql.Expression.
func (w *Window) WithChildren(ctx *sql.Context, children ...sql.Expression) (sql.Expression, error) {
	call := *w.call
	call.Args = slices.Clip(children[:len(call.Args)])
	over, err := w.over.FromExpressions(ctx, children[len(call.Args):])
	return &Window{&call, over, w.text}, err
}

// Id implements sql.IdExpression.
func (w *Window) Id() sql.ColumnId { return w.call.id }

// WithId implements sql.IdExpression.
func (w *Window) WithId(id sql.ColumnId) sql.IdExpression {
	return &Window{w.call.WithId(id).(*Call), w.over, w.text}
}

// Window implements sql.WindowAggregation.
func (w *Window) Window() *sql.WindowDefinition { return w.over }

// WithWindow implements sql.WindowAggregation.
func (w *Window) WithWindow(ctx *sql.Context, over *sql.WindowDefinition) sql.WindowAdaptableExpression {
	return w.call.WithWindow(ctx, over)
}

// NewWindowFunction implements sql.WindowAggregation.
func (w *Window) NewWindowFunction(ctx *sql.Context) (sql.WindowFunction, error) {
	framed, err := w.Framed(ctx)
	return &partition{Framed: framed, order: w.over.OrderBy.ToExpressions()}, err
}
