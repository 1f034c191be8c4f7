package aggregate

import (
	"cmp"
	"slices"
	"sort"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/dolthub/vitess/go/mysql"

	"ccvfs/engine/exact/scalar"
	"ccvfs/engine/exact/value"
)

// A span is the rows from start up to end.
type span struct{ start, end int }

// A frame picks the rows that a window function sees from each row.
type frame struct{ start, end edge }

// An edge gives the run of rows at one end of a frame.
type edge func(*sql.Context, *partition) (span, error)

func (f *frame) around(ctx *sql.Context, p *partition) (span, error) {
	first, startErr := f.start(ctx, p)
	last, endErr := f.end(ctx, p)
	start := max(0, min(first.start, len(p.args)))
	return span{start, max(start, min(last.end, len(p.args)))}, cmp.Or(startErr, endErr)
}

func unbounded(_ *sql.Context, p *partition) (span, error) { return span{0, len(p.args)}, nil }

func peers(_ *sql.Context, p *partition) (span, error) { return p.peers, nil }

func rowAt(distance int) edge {
	return func(_ *sql.Context, p *partition) (span, error) {
		return span{p.row + distance, p.row + distance + 1}, nil
	}
}

func newFrame(ctx *sql.Context, over *sql.WindowDefinition) (*frame, error) {
	written := over.Frame
	if written == nil {
		return &frame{unbounded, peers}, nil
	}
	isRange := strings.HasPrefix(strings.ToLower(written.String()), "range")
	bind := func(isUnbounded bool, preceding, following sql.Expression) (edge, error) {
		switch {
		case isUnbounded:
			return unbounded, nil
		case preceding == nil && following == nil && isRange:
			return peers, nil
		case preceding == nil && following == nil:
			return rowAt(0), nil
		case isRange:
			return keyAt(ctx, over.OrderBy, cmp.Or(preceding, following), preceding != nil)
		}
		v, err := cmp.Or(preceding, following).Eval(ctx, nil)
		distance, notWhole := value.AsInt(v)
		if distance = min(distance, 1<<40); preceding != nil {
			distance = -distance
		}
		return rowAt(int(distance)), cmp.Or(err, notWhole)
	}
	start, startErr := bind(written.UnboundedPreceding(), written.StartNPreceding(), written.StartNFollowing())
	end, endErr := bind(written.UnboundedFollowing(), written.EndNPreceding(), written.EndNFollowing())
	return &frame{start, end}, cmp.Or(startErr, endErr)
}

// keyAt is the edge of a RANGE at the rows whose sort key is a distance from that of the current row.
func keyAt(ctx *sql.Context, order sql.SortConditions, distance sql.Expression, isPreceding bool) (edge, error) {
	interval, isInterval := distance.(*expression.Interval)
	var kind value.Kind
	if len(order) == 1 {
		kind = value.KindOf(order[0].Expr.Type(ctx))
	}
	if isInterval && !kind.IsTemporal() || !isInterval && !kind.IsNumber() {
		return nil, mysql.NewSQLError(3587, "HY000", "RANGE with a distance needs one ORDER BY key: a number, or a date with INTERVAL")
	}
	own := expression.NewGetField(0, order[0].Expr.Type(ctx), "current", true)
	other := expression.NewGetField(1, own.Type(ctx), "other", true)
	before, after := "<", ">"
	if order[0].Order == sql.Descending {
		before, after, isPreceding = after, before, !isPreceding
	}
	operator, function := "+", "date_add"
	if isPreceding {
		operator, function = "-", "date_sub"
	}
	bound, err := scalar.Bind(ctx, operator, own, distance)
	if isInterval {
		bound, err = scalar.Bind(ctx, function, own, interval.Child, expression.NewLiteral(interval.Unit, types.LongText))
	}
	if err != nil {
		return nil, err
	}
	isBefore, isAfter := apply(ctx, before, other, bound), apply(ctx, after, other, bound)
	return func(ctx *sql.Context, p *partition) (_ span, failure error) {
		key := p.keys[p.row][0]
		if key == nil {
			return p.peers, nil
		}
		holds := func(test sql.Expression, row int, ofNull bool) bool {
			if p.keys[row][0] == nil {
				return ofNull
			}
			v, err := test.Eval(ctx, sql.Row{key, p.keys[row][0]})
			failure = cmp.Or(failure, err)
			return v == true
		}
		start := sort.Search(len(p.keys), func(row int) bool { return !holds(isBefore, row, before == "<") })
		end := sort.Search(len(p.keys), func(row int) bool { return holds(isAfter, row, after == "<") })
		return span{start, end}, failure
	}, nil
}

// A queue holds the state of a span that only moves forward, in constant time per row.
type queue struct {
	fold
	span
	// suffixes has the state from each of the earlier rows up to the later ones, the first row last.
	suffixes []any
	later    any
}

func (q *queue) slide(to span, rows [][]any) (any, error) {
	if to.start >= q.end || to.start < q.start || to.end < q.end {
		*q = queue{fold: q.fold, span: span{to.start, to.start}}
	}
	if dropped := to.start - q.start; dropped <= len(q.suffixes) {
		q.suffixes = q.suffixes[:len(q.suffixes)-dropped]
	} else {
		q.suffixes, q.later = nil, nil
		var suffix any
		for _, row := range slices.Backward(rows[to.start:q.end]) {
			state, err := q.lift(row)
			if err != nil {
				return nil, err
			}
			suffix = q.combine(state, suffix)
			q.suffixes = append(q.suffixes, suffix)
		}
	}
	for _, row := range rows[q.end:to.end] {
		state, err := q.lift(row)
		if err != nil {
			return nil, err
		}
		q.later = q.combine(q.later, state)
	}
	if q.span = to; len(q.suffixes) == 0 {
		return q.later, nil
	}
	return q.combine(q.suffixes[len(q.suffixes)-1], q.later), nil
}
