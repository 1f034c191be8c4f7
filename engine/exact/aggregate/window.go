package aggregate

import (
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/expression/function/aggregation"
	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/dolthub/vitess/go/mysql"

	"ccvfs/engine/exact/scalar"
	"ccvfs/engine/exact/value"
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
	frame, err := newFrame(ctx, w.over)
	return &partition{Window: w, frame: frame}, err
}

// A partition gives a window function's result for each of its rows in turn.
type partition struct {
	*Window
	frame *frame

	args   [][]any
	keys   [][]any
	row    int
	peers  span // the rows that sort as equal to this one
	groups int  // the runs of peers so far
	queue  queue
}

func (p *partition) DefaultFramer() sql.WindowFramer { return aggregation.NewPartitionFramer() }

func (p *partition) Dispose(*sql.Context) {}

func (p *partition) StartPartition(ctx *sql.Context, bounds sql.WindowInterval, rows sql.WindowBuffer) error {
	*p = partition{Window: p.Window, frame: p.frame, row: -1, queue: queue{fold: p.call.fold}}
	order := p.over.OrderBy.ToExpressions()
	for _, row := range rows[bounds.Start:bounds.End] {
		args, err := evaluate(ctx, p.call.Args, row)
		if err != nil {
			return err
		}
		keys, err := evaluate(ctx, order, row)
		if err != nil {
			return err
		}
		p.args, p.keys = append(p.args, args), append(p.keys, keys)
	}
	return nil
}

func (p *partition) advance(ctx *sql.Context) error {
	if p.row++; p.row < p.peers.end {
		return ctx.Err()
	}
	p.groups++
	for p.peers = (span{p.row, p.row + 1}); p.peers.end < len(p.keys); p.peers.end++ {
		for i, key := range p.over.OrderBy {
			if order, err := value.Compare(ctx, p.keys[p.row][i], p.keys[p.peers.end][i], key.Expr.Type(ctx)); order != 0 || err != nil {
				return err
			}
		}
	}
	return nil
}

// count returns an argument that says how many rows.
func (p *partition) count(i int, least int64) (int, error) {
	n, err := value.AsInt(p.args[0][i])
	if err != nil || n < least {
		return 0, mysql.NewSQLError(1210, "HY000", "Incorrect arguments to %s", p.call.Name)
	}
	return int(min(n, int64(len(p.args))+1)), nil
}

func (p *partition) Compute(ctx *sql.Context, _ sql.WindowInterval, _ sql.WindowBuffer) (any, error) {
	if err := p.advance(ctx); err != nil {
		return nil, err
	}
	size := len(p.args)
	switch p.call.Name {
	case "row_number":
		return int64(p.row + 1), nil
	case "rank":
		return int64(p.peers.start + 1), nil
	case "dense_rank":
		return int64(p.groups), nil
	case "percent_rank":
		return float64(p.peers.start) / float64(max(size-1, 1)), nil
	case "cume_dist":
		return float64(p.peers.end) / float64(size), nil
	case "ntile":
		tiles, err := p.count(0, 1)
		if err != nil {
			return nil, err
		}
		each, larger := size/tiles, size%tiles
		return int64(max(p.row/(each+1), (p.row-larger)/max(each, 1)) + 1), nil
	case "lag", "lead":
		distance, err := p.count(1, 0)
		if p.call.Name == "lag" {
			distance = -distance
		}
		if other := p.row + distance; other >= 0 && other < size {
			return p.args[other][0], err
		}
		return p.args[p.row][2], err
	}
	return p.overFrame(ctx)
}

func (p *partition) overFrame(ctx *sql.Context) (any, error) {
	rows, err := p.frame.around(ctx, p)
	if err != nil {
		return nil, err
	}
	nth := 1
	switch p.call.Name {
	case "first_value":
	case "last_value":
		nth = max(rows.end-rows.start, 1)
	case "nth_value":
		nth, err = p.count(1, 1)
	default:
		state, err := p.queue.slide(rows, p.args)
		if err != nil {
			return nil, err
		}
		return p.call.result(ctx, state)
	}
	if err != nil || nth > rows.end-rows.start {
		return nil, err
	}
	return p.args[rows.start+nth-1][0], nil
}
