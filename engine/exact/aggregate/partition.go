package aggregate

import (
	"cmp"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression/function/aggregation"

	"ccvfs/engine/exact/series"
	"ccvfs/engine/exact/value"
)

// A partition gives a window function's result for each of its rows in turn, on the row path.
type partition struct {
	*Framed
	order []sql.Expression

	place  series.Place
	result func(*series.Place) (any, error)
}

func (p *partition) DefaultFramer() sql.WindowFramer { return aggregation.NewPartitionFramer() }

func (p *partition) Dispose(*sql.Context) {}

func (p *partition) StartPartition(ctx *sql.Context, bounds sql.WindowInterval, buffer sql.WindowBuffer) error {
	rows := buffer[bounds.Start:bounds.End]
	args, argsErr := tabulate(ctx, p.Args, rows)
	edges, edgesErr := tabulate(ctx, p.Edges, rows)
	keys, keysErr := tabulate(ctx, p.order, rows)
	if err := cmp.Or(argsErr, edgesErr, keysErr, ctx.Err()); err != nil {
		return err
	}
	breaks := make([]series.Break, len(rows))
	for row := 1; row < len(rows); row++ {
		for key := range p.order {
			if keys.Compare(key, row-1, key, row) != 0 {
				breaks[row] = series.NewPeers
			}
		}
	}
	p.place, p.result = series.Before(breaks), p.over(args, edges)
	return nil
}

func (p *partition) Compute(*sql.Context, sql.WindowInterval, sql.WindowBuffer) (any, error) {
	p.place.MoveTo(p.place.Row + 1)
	return p.result(&p.place)
}

func (f *Framed) over(args, edges *table) func(*series.Place) (any, error) {
	if ordinal := series.Ordinal(f.Name, f.N); ordinal != nil {
		return func(p *series.Place) (any, error) { return int64(ordinal(p)), nil }
	} else if fraction := series.Fraction(f.Name); fraction != nil {
		return func(p *series.Place) (any, error) { return fraction(p), nil }
	}
	framer := series.Framer{Frame: f.Frame, Columns: edges}
	if f.Picks {
		return func(p *series.Place) (any, error) {
			if row, ok := framer.Around(p).Nth(f.N); ok {
				return args.row(row)[0], nil
			} else if f.Default > 0 {
				return args.row(p.Row)[f.Default], nil
			}
			return nil, nil
		}
	}
	total := f.Sliding(args.ctx, args.row)
	return func(p *series.Place) (any, error) {
		if err := args.ctx.Err(); err != nil {
			return nil, err
		}
		return total(framer.Around(p))
	}
}

// table is the values of some expressions, one row after another.
type table struct {
	ctx    *sql.Context
	exprs  []sql.Expression
	values []any
}

func tabulate(ctx *sql.Context, exprs []sql.Expression, rows []sql.Row) (*table, error) {
	t := &table{ctx, exprs, make([]any, 0, len(exprs)*len(rows))}
	for _, row := range rows {
		values, err := Evaluate(ctx, exprs, row)
		if err != nil {
			return nil, err
		}
		t.values = append(t.values, values...)
	}
	return t, nil
}

func (t *table) row(row int) []any {
	width := len(t.exprs)
	return t.values[row*width:][:width:width]
}

func (t *table) IsNull(column, row int) bool { return t.row(row)[column] == nil }

func (t *table) Compare(column, row, otherColumn, otherRow int) int {
	order, _ := value.Compare(t.ctx, t.row(row)[column], t.row(otherRow)[otherColumn], t.exprs[column].Type(t.ctx)) // values of one type always compare
	return order
}
