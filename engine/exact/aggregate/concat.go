package aggregate

import (
	"cmp"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"

	"ccvfs/engine/exact/value"
)

// GROUP_CONCAT takes the value, the separator, a letter for the direction of each sort key, and the keys.
const firstKey = 3

// Concatenation returns the separator and the order of a GROUP_CONCAT.
func (c *Call) Concatenation(ctx *sql.Context) (separator string, order sql.SortConditions) {
	word := func(e sql.Expression) string {
		v, _ := e.Eval(ctx, nil) // a literal
		text, _ := v.(string)
		return text
	}
	for i, direction := range word(c.Args[2]) {
		order = append(order, sql.SortCondition{Expr: c.Args[firstKey+i], Order: sql.Ascending})
		if direction == 'd' {
			order[i].Order = sql.Descending
		}
	}
	return word(c.Args[1]), order
}

func groupConcat(ctx *sql.Context, c *Call) fold {
	text := apply(ctx, "concat", c.Args[0])
	if kind := value.KindOf(c.Args[0].Type(ctx)); kind == value.Double || kind == value.JSON {
		c.Args[0] = text // batches would spell these otherwise
	}
	typ := c.Args[0].Type(ctx)
	separator, order := c.Concatenation(ctx)
	// A state has the text and the keys of one row after another.
	f := folding(text.Type(ctx), nil, join[any], func(values []any) (any, error) {
		rows := slices.Collect(slices.Chunk(values, 1+len(order)))
		var failure error
		slices.SortStableFunc(rows, func(a, b []any) int {
			for i, key := range order {
				sign, err := value.Compare(ctx, a[1+i], b[1+i], key.Expr.Type(ctx))
				if failure = cmp.Or(failure, err); key.Order == sql.Descending {
					sign = -sign
				}
				if sign != 0 {
					return sign
				}
			}
			return 0
		})
		parts := make([]string, len(rows))
		for i, row := range rows {
			parts[i] = row[0].(string)
		}
		return strings.Join(parts, separator), failure
	})
	f.lift = func(values []any) (any, error) {
		if values[0] == nil {
			return nil, nil
		}
		part, err := value.Format(ctx, values[0], typ)
		return append([]any{part}, values[firstKey:]...), err
	}
	return f
}
