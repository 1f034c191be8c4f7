package aggregate

import (
	"math"
	"slices"
	"strings"

	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/types"

	"ccvfs/engine/exact/scalar"
	"ccvfs/engine/exact/series"
	"ccvfs/engine/exact/value"
)

// A fold turns each row into a state, and merges the states of neighbouring runs of rows.
// That serves groups and sliding windows alike. The state of no rows is nil.
type fold struct {
	typ    sql.Type
	lift   func(values []any) (any, error)
	merge  func(a, b any) any
	finish func(state any) (any, error)
	empty  any
}

func (f fold) combine(a, b any) any {
	if a == nil {
		return b
	} else if b == nil {
		return a
	}
	return f.merge(a, b)
}

// folding declares a fold of the first argument that skips NULL.
func folding[S any](typ sql.Type, lift func(any) (S, error), merge func(a, b S) S, finish func(S) (any, error)) fold {
	return fold{
		typ: typ,
		lift: func(values []any) (any, error) {
			if values[0] == nil {
				return nil, nil
			}
			state, err := lift(values[0])
			if err != nil {
				return nil, err
			}
			return state, nil
		},
		merge:  func(a, b any) any { return merge(a.(S), b.(S)) },
		finish: func(state any) (any, error) { return finish(state.(S)) },
	}
}

func itself[T any](v T) (any, error) { return v, nil }

type definition struct {
	least, most int
	bind        func(*sql.Context, *Call) fold
}

func aggregateNamed(name string) definition {
	switch name {
	case "count":
		return definition{1, math.MaxInt, count}
	case "sum":
		return definition{1, 1, sum}
	case "min":
		return definition{1, 1, extreme(-1)}
	case "max":
		return definition{1, 1, extreme(1)}
	case "any_value":
		return definition{1, 1, anyValue}
	case "bit_and":
		return definition{1, 1, bitwise(math.MaxUint64, func(a, b int64) int64 { return a & b })}
	case "bit_or":
		return definition{1, 1, bitwise(0, func(a, b int64) int64 { return a | b })}
	case "bit_xor":
		return definition{1, 1, bitwise(0, func(a, b int64) int64 { return a ^ b })}
	case "group_concat":
		return definition{3, math.MaxInt, groupConcat}
	case "json_arrayagg":
		return definition{1, 1, gatherJSON(func(trees []any) (any, error) { return types.JSONDocument{Val: trees}, nil })}
	case "json_objectagg":
		return definition{2, 2, gatherJSON(scalar.JSONObject)}
	}
	if kind, ok := series.SpreadNamed(name); ok {
		return definition{1, 1, spread(kind)}
	}
	return definition{}
}

func definitionOf(name string) definition {
	if found := aggregateNamed(name); found.bind != nil {
		return found
	}
	return windowNamed(name)
}

// IsAggregate reports whether this package has an aggregate with a lower-case name.
func IsAggregate(name string) bool {
	return aggregateNamed(strings.TrimSuffix(name, Distinct)).bind != nil
}

// IsWindow reports whether this package has a function with a lower-case name that OVER may follow.
func IsWindow(name string) bool { return definitionOf(name).bind != nil }

func count(*sql.Context, *Call) fold {
	f := folding(types.Int64, nil, func(a, b int64) int64 { return a + b }, itself)
	f.empty = int64(0)
	f.lift = func(values []any) (any, error) {
		if slices.ContainsFunc(values, func(v any) bool { return v == nil }) {
			return nil, nil
		}
		return int64(1), nil
	}
	return f
}

func sum(ctx *sql.Context, c *Call) fold {
	c.Args[0] = scalar.Number(ctx, c.Args[0])
	typ := c.Args[0].Type(ctx)
	if value.KindOf(typ) == value.Double {
		return folding(types.Float64, value.AsDouble, func(a, b float64) float64 { return a + b }, value.Finite)
	}
	if typ != value.Loose {
		typ = value.DecimalType(value.WholeDigits(typ)+22, value.Scale(typ))
	}
	return folding(typ, value.AsDecimal, value.Add, func(total *apd.Decimal) (any, error) { return value.Fit(total, typ) })
}

func extreme(sign int) func(*sql.Context, *Call) fold {
	return func(ctx *sql.Context, c *Call) fold {
		typ := c.Args[0].Type(ctx)
		return folding(typ, itself, func(a, b any) any {
			if order, _ := value.Compare(ctx, b, a, typ); order*sign > 0 { // values of one type always compare
				return b
			}
			return a
		}, itself)
	}
}

// anyValue is the value in the first row, even if that is NULL.
func anyValue(ctx *sql.Context, c *Call) fold {
	f := folding(c.Args[0].Type(ctx), nil, func(a, _ []any) []any { return a }, func(first []any) (any, error) { return first[0], nil })
	f.lift = func(values []any) (any, error) { return values, nil }
	return f
}

func spread(kind series.Spread) func(*sql.Context, *Call) fold {
	return func(ctx *sql.Context, c *Call) fold {
		c.Args[0] = scalar.Cast(ctx, c.Args[0], types.Float64)
		return folding(types.Float64, func(v any) (series.Moments, error) {
			x, err := value.AsDouble(v)
			return series.MomentsOf(x), err
		}, series.Moments.Merge, func(m series.Moments) (any, error) {
			if result, ok := kind.Of(m); ok {
				return value.Finite(result)
			}
			return nil, nil
		})
	}
}

// bitwise works on signed integers, which most columns hold, and so casts only its result.
func bitwise(identity uint64, merge func(a, b int64) int64) func(*sql.Context, *Call) fold {
	return func(ctx *sql.Context, c *Call) fold {
		if value.KindOf(c.Args[0].Type(ctx)) != value.Int {
			unsized := expression.NewLiteral(int64(-1), types.Int64)
			for _, to := range []string{"unsigned", "signed"} {
				c.Args[0] = apply(ctx, "cast", c.Args[0], expression.NewLiteral(to, types.LongText), unsized, unsized)
			}
		}
		f := folding(types.Uint64, value.AsInt, merge, func(bits int64) (any, error) { return uint64(bits), nil })
		f.empty = identity
		return f
	}
}

func join[T any](a, b []T) []T { return append(a, b...) }

func gatherJSON(build func(trees []any) (any, error)) func(*sql.Context, *Call) fold {
	return func(ctx *sql.Context, c *Call) fold {
		for i, arg := range c.Args {
			c.Args[i] = apply(ctx, "json of", arg)
		}
		f := folding(types.JSON, nil, join[any], func(trees []any) (any, error) { return build(slices.Clone(trees)) })
		f.lift = func(values []any) (any, error) {
			for i, v := range values {
				values[i] = value.Tree(ctx, v)
			}
			return values, nil
		}
		return f
	}
}
