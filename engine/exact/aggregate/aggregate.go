// Package aggregate implements MySQL's aggregate and window functions. It may
// import scalar, series and value, the packages beside it.
package aggregate

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"

	"ccvfs/engine/exact/scalar"
	"ccvfs/engine/exact/series"
	"ccvfs/engine/exact/value"
)

// Call is an aggregate function.
type Call struct {
	Name     string
	Args     []sql.Expression
	Distinct bool

	fold fold
	id   sql.ColumnId
	text string
}

// Bind applies a function for which IsAggregate or IsWindow holds to its arguments.
// A label tells it from another call that is otherwise the same.
func Bind(ctx *sql.Context, name, label string, args ...sql.Expression) (*Call, error) {
	c := &Call{Args: slices.Clone(args)}
	c.Name, c.Distinct = strings.CutSuffix(name, Distinct)
	texts := make([]string, len(args))
	for i, arg := range args {
		texts[i] = arg.String()
	}
	// With parentheses, the planner would take this name for an alias such as `SUM(fare)`.
	c.text = caseProof(fmt.Sprintf("%s[%s]%s", name, strings.Join(texts, ", "), label))
	return c, c.settle(ctx)
}

// Distinct follows the name of a function that ignores repeated values.
const Distinct = " distinct"

// caseProof marks text with string literals so that it stays its own in lower
// case, in which go-mysql-server looks for an aggregate that it has already.
func caseProof(text string) string {
	if _, quoted, _ := strings.Cut(text, "'"); quoted != strings.ToLower(quoted) {
		return fmt.Sprintf("%s#%x", text, crc32.ChecksumIEEE([]byte(quoted)))
	}
	return text
}

// settle finds the result type, and casts the arguments.
func (c *Call) settle(ctx *sql.Context) error {
	definition := definitionOf(c.Name)
	if len(c.Args) < definition.least || len(c.Args) > definition.most {
		return sql.ErrInvalidArgumentNumber.New(c.Name, definition.least, len(c.Args))
	}
	c.fold = definition.bind(ctx, c)
	return nil
}

// Retyped returns the function for arguments whose types may have changed.
func (c *Call) Retyped(ctx *sql.Context) (*Call, error) {
	changed := *c
	changed.Args = slices.Clone(c.Args)
	return &changed, changed.settle(ctx)
}

func (c *Call) String() string { return c.text }

// Type implements sql.Expression.
func (c *Call) Type(*sql.Context) sql.Type { return c.fold.typ }

// IsNullable implements sql.Expression.
func (c *Call) IsNullable(*sql.Context) bool { return c.Name != "count" }

// Children implements sql.Expression.
func (c *Call) Children() []sql.Expression { return c.Args }

// Resolved implements sql.Expression.
func (c *Call) Resolved() bool { return expression.ExpressionsResolved(c.Args...) }

// Eval implements sql.Expression. An aggregate has no value for a single row.
func (c *Call) Eval(*sql.Context, sql.Row) (any, error) {
	return nil, sql.ErrAggregationUnsupported.New(c.text)
}

// WithChildren implements sql.Expression.
func (c *Call) WithChildren(_ *sql.Context, children ...sql.Expression) (sql.Expression, error) {
	changed := *c
	changed.Args = children
	return &changed, nil
}

// Id implements sql.IdExpression.
func (c *Call) Id() sql.ColumnId { return c.id }

// WithId implements sql.IdExpression.
func (c *Call) WithId(id sql.ColumnId) sql.IdExpression {
	changed := *c
	changed.id = id
	return &changed
}

// Window implements sql.Aggregation.
func (c *Call) Window() *sql.WindowDefinition { return nil }

// WithWindow implements sql.Aggregation.
func (c *Call) WithWindow(_ *sql.Context, over *sql.WindowDefinition) sql.WindowAdaptableExpression {
	if over == nil {
		return c
	}
	text := c.text + " " + over.String()
	if f := over.Frame; f != nil && f.UnboundedPreceding() { // whose end it always spells as unbounded
		text += fmt.Sprint(" to ", f.UnboundedFollowing(), f.EndNPreceding(), f.EndNFollowing())
	}
	return &Window{call: c, over: over, text: caseProof(text)}
}

// NewWindowFunction implements sql.Aggregation.
func (c *Call) NewWindowFunction(*sql.Context) (sql.WindowFunction, error) {
	return nil, sql.ErrAggregationUnsupported.New(c.text)
}

// NewBuffer implements sql.Aggregation.
func (c *Call) NewBuffer(*sql.Context) (sql.AggregationBuffer, error) {
	if c.fold.merge == nil {
		return nil, value.Unsupported(c.Name + " without OVER")
	}
	return &Buffer{Call: c}, nil
}

// Buffer aggregates one group.
type Buffer struct {
	Call *Call

	state any
	seen  map[string]bool
}

// Update implements sql.AggregationBuffer.
func (b *Buffer) Update(ctx *sql.Context, row sql.Row) error {
	values, err := Evaluate(ctx, b.Call.Args, row)
	if err == nil {
		_, err = b.Add(ctx, values)
	}
	return err
}

// Add takes the arguments of a row, and reports whether they count.
func (b *Buffer) Add(ctx *sql.Context, values []any) (bool, error) {
	if b.Call.Distinct {
		key, err := b.Call.distinctKey(ctx, values)
		if err != nil || b.seen[key] {
			return false, err
		}
		if b.seen == nil {
			b.seen = map[string]bool{}
		}
		b.seen[key] = true
	}
	state, err := b.Call.fold.lift(values)
	b.state = b.Call.fold.combine(b.state, state)
	return state != nil, err
}

// Eval implements sql.AggregationBuffer.
func (b *Buffer) Eval(ctx *sql.Context) (any, error) { return b.Call.result(ctx, b.state) }

// Dispose implements sql.AggregationBuffer.
func (b *Buffer) Dispose(*sql.Context) {}

// Sliding returns a function that gives the aggregate of each frame in turn.
func (c *Call) Sliding(ctx *sql.Context, args func(row int) []any) func(series.Span) (any, error) {
	var failure error
	queue := series.Queue[any]{Merge: c.fold.merge, Lift: func(row int) (any, bool) {
		state, err := c.fold.lift(args(row))
		failure = cmp.Or(failure, err)
		return state, state != nil
	}}
	return func(frame series.Span) (any, error) {
		state, _ := queue.Slide(frame)
		if failure != nil {
			return nil, failure
		}
		return c.result(ctx, state)
	}
}

func (c *Call) distinctKey(ctx *sql.Context, values []any) (string, error) {
	if c.Name == "group_concat" {
		values = values[:1]
	}
	var key []byte
	for i, v := range values {
		if v == nil {
			return "", nil
		}
		part, err := value.Key(ctx, v, c.Args[i].Type(ctx))
		if err != nil {
			return "", err
		}
		key = append(binary.AppendUvarint(key, uint64(len(part))), part...)
	}
	return string(key), nil
}

func (c *Call) result(ctx *sql.Context, state any) (any, error) {
	if state == nil {
		return c.fold.empty, nil
	}
	v, err := c.fold.finish(state)
	return v, value.Describe(ctx, err, c)
}

// Evaluate returns the values of expressions in a row.
func Evaluate(ctx *sql.Context, exprs []sql.Expression, row sql.Row) (values []any, err error) {
	values = make([]any, len(exprs))
	for i, e := range exprs {
		if values[i], err = e.Eval(ctx, row); err != nil {
			return nil, err
		}
	}
	return values, nil
}

// apply binds a scalar function that accepts these arguments whatever their types.
func apply(ctx *sql.Context, name string, args ...sql.Expression) sql.Expression {
	bound, err := scalar.Bind(ctx, name, args...)
	if err != nil {
		return args[0] // a row, which the analyzer goes on to refuse
	}
	return bound
}
