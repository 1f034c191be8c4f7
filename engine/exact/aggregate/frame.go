package aggregate

import (
	"cmp"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/plan"
	"github.com/dolthub/go-mysql-server/sql/transform"
	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/dolthub/vitess/go/mysql"

	"ccvfs/engine/exact/scalar"
	"ccvfs/engine/exact/series"
	"ccvfs/engine/exact/value"
)

// Framed is a window function in the terms of package series.
type Framed struct {
	*Call
	Frame series.Frame
	// Edges are the columns of the frame's edges.
	Edges []sql.Expression
	// Picks is set for a function that returns the first argument of the Nth row of its frame.
	Picks bool
	// N is that row, or the number of tiles.
	N int
	// Default is the argument with the result where the frame has no such row, or 0 for NULL.
	Default int
}

// Framed evaluates the constants of a window function.
func (w *Window) Framed(ctx *sql.Context) (f *Framed, err error) {
	f = &Framed{Call: w.call}
	if err = f.frame(ctx, w.over); err != nil {
		return nil, err
	}
	switch f.Name {
	case "ntile":
		f.N, err = f.count(ctx, f.Args[0], 1)
	case "first_value":
		f.Picks, f.N = true, 1
	case "last_value":
		f.Picks, f.N = true, series.Last
	case "nth_value":
		f.Picks = true
		f.N, err = f.count(ctx, f.Args[1], 1)
	case "lag", "lead":
		other := series.Edge{Unit: series.ByRows}
		if other.Distance, err = f.count(ctx, f.Args[1], 0); f.Name == "lag" {
			other.Distance = -other.Distance
		}
		f.Picks, f.N, f.Default, f.Frame = true, 1, 2, series.Frame{Start: other, End: other}
	}
	return f, err
}

// count evaluates a constant that says how many rows.
func (f *Framed) count(ctx *sql.Context, e sql.Expression, least int64) (int, error) {
	const beyondAnyTable = 1 << 40
	readsRow := transform.InspectExpr(ctx, e, func(_ *sql.Context, e sql.Expression) bool {
		_, isField := e.(*expression.GetField)
		_, isSubquery := e.(*plan.Subquery)
		return isField || isSubquery
	})
	if !readsRow {
		v, err := e.Eval(ctx, nil)
		if n, notWhole := value.AsInt(v); err == nil && notWhole == nil && n >= least {
			return int(min(n, beyondAnyTable)), nil
		}
	}
	return 0, mysql.NewSQLError(1210, "HY000", "Incorrect arguments to %s", f.Name)
}

func (f *Framed) frame(ctx *sql.Context, over *sql.WindowDefinition) error {
	written := over.Frame
	if written == nil {
		f.Frame.End.Unit = series.AtPeers
		return nil
	}
	isRange := strings.HasPrefix(strings.ToLower(written.String()), "range")
	edge := func(isUnbounded bool, preceding, following sql.Expression) (series.Edge, error) {
		distance, sign := cmp.Or(preceding, following), 1
		if preceding != nil {
			sign = -1
		}
		switch {
		case isUnbounded:
			return series.Edge{}, nil
		case distance == nil && isRange:
			return series.Edge{Unit: series.AtPeers}, nil
		case distance == nil:
			return series.Edge{Unit: series.ByRows}, nil
		case isRange:
			return f.byValue(ctx, over.OrderBy, distance, sign)
		}
		rows, err := f.count(ctx, distance, 0)
		return series.Edge{Unit: series.ByRows, Distance: sign * rows}, err
	}
	start, startErr := edge(written.UnboundedPreceding(), written.StartNPreceding(), written.StartNFollowing())
	end, endErr := edge(written.UnboundedFollowing(), written.EndNPreceding(), written.EndNFollowing())
	f.Frame.Start, f.Frame.End, f.Frame.Width = start, end, len(f.Edges)
	return cmp.Or(startErr, endErr)
}

// byValue is the edge of a RANGE at the rows whose sort key is a distance from that of the current row.
func (f *Framed) byValue(ctx *sql.Context, order sql.SortConditions, distance sql.Expression, sign int) (series.Edge, error) {
	edge := series.Edge{Unit: series.ByValue, Distance: sign, Key: len(f.Edges), Bound: len(f.Edges) + 1}
	interval, isInterval := distance.(*expression.Interval)
	var kind value.Kind
	if len(order) == 1 {
		kind = value.KindOf(order[0].Expr.Type(ctx))
	}
	if isInterval && !kind.IsTemporal() || !isInterval && !kind.IsNumber() {
		return edge, mysql.NewSQLError(3587, "HY000", "RANGE with a distance needs one ORDER BY key: a number, or a date with INTERVAL")
	}
	operator, function := "+", "date_add"
	if f.Frame.Descending = order[0].Order == sql.Descending; f.Frame.Descending != (sign < 0) {
		operator, function = "-", "date_sub"
	}
	key := expression.NewAlias(ctx, "key", order[0].Expr) // keeps an average to the digits that it is sorted by
	bound, err := scalar.Bind(ctx, operator, key, distance)
	if isInterval {
		bound, err = scalar.Bind(ctx, function, key, interval.Child, expression.NewLiteral(interval.Unit, types.LongText))
	}
	if err != nil {
		return edge, err
	}
	unified, _ := scalar.Unify(ctx, key, bound)
	f.Edges = append(f.Edges, unified...)
	return edge, nil
}
