package aggregate

import (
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

func (p *partition) StartPartition(ctx *sql.Context, bounds sql.WindowInterval, buffer sql.WindowBuffer) (err error) {
	rows := buffer[bounds.Start:bounds.End]
	columns, breaks := boxed{ctx, p.Columns, make([][]any, len(rows))}, make([]series.Break, len(rows))
	keys := boxed{ctx, p.order, make([][]any, 2)} // of two neighbours
	for i, row := range rows {
		if columns.rows[i], err = Evaluate(ctx, p.Columns, row); err != nil {
			return err
		}
		if keys.rows[i%2], err = Evaluate(ctx, p.order, row); err != nil {
			return err
		}
		for key := range p.order {
			if i > 0 && keys.Compare(key, 0, key, 1) != 0 {
				breaks[i] = series.NewPeers
			}
		}
	}
	p.place, p.result = series.Before(breaks), p.over(columns)
	return ctx.Err()
}

func (p *partition) Compute(*sql.Context, sql.WindowInterval, sql.WindowBuffer) (any, error) {
	p.place.Advance()
	return p.result(&p.place)
}

func (f *Framed) over(columns boxed) func(*series.Place) (any, error) {
	if ordinal := series.Ordinal(f.Name, f.N); ordinal != nil {
		return func(p *series.Place) (any, error) { return int64(ordinal(p)), nil }
	} else if fraction := series.Fraction(f.Name); fraction != nil {
		return func(p *series.Place) (any, error) { return fraction(p), nil }
	}
	framer := series.Framer{Frame: f.Frame, Columns: columns}
	if f.Picks {
		return func(p *series.Place) (any, error) {
			if row, ok := framer.Around(p).Nth(f.N); ok {
				return columns.rows[row][0], nil
			} else if f.Default > 0 {
				return columns.rows[p.Row][f.Default], nil
			}
			return nil, nil
		}
	}
	total := f.Sliding(columns.ctx, func(row int) ([]any, error) { return columns.rows[row][:len(f.Args):len(f.Args)], nil })
	return func(p *series.Place) (any, error) {
		if err := columns.ctx.Err(); err != nil {
			return nil, err
		}
		return total(framer.Around(p))
	}
}

// boxed is the values of some expressions.
type boxed struct {
	ctx   *sql.Context
	exprs []sql.Expression
	rows  [][]any
}

func (b boxed) IsNull(column, row int) bool { return b.rows[row][column] == nil }

func (b boxed) Compare(column, row, otherColumn, otherRow int) int {
	order, _ := value.Compare(b.ctx, b.rows[row][column], b.rows[otherRow][otherColumn], b.exprs[column].Type(b.ctx)) // values of one type always compare
	return order
}
