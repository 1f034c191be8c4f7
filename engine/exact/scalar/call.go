// Package scalar implements MySQL's operators and scalar functions. Binding a
// name to its arguments settles the result type and casts the arguments, so
// evaluation has no choices left. It may import batch and engine/exact/value.
package scalar

import (
	"fmt"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"

	"ccvfs/engine/exact/value"
)

type evaluator func(ctx *sql.Context, args []sql.Expression, row sql.Row) (any, error)

// Call is an operator or function bound to its arguments. Unless it says that it
// is not deterministic, it depends on nothing else and may be evaluated concurrently.
type Call struct {
	Name string
	Args []sql.Expression
	// Unboxed, if set, gives the same results for vectors.
	Unboxed Unboxed

	typ          sql.Type
	eval         evaluator
	coercibility byte
	volatile     bool
	hidesDigits  bool // a cast that only rounds an average for display
}

// Eval implements sql.Expression.
func (c *Call) Eval(ctx *sql.Context, row sql.Row) (any, error) {
	v, err := c.eval(ctx, c.Args, row)
	if err != nil {
		return nil, value.Describe(ctx, err, c)
	}
	return v, nil
}

// Type implements sql.Expression.
func (c *Call) Type(*sql.Context) sql.Type { return c.typ }

// IsNullable implements sql.Expression.
func (c *Call) IsNullable(*sql.Context) bool { return true }

// Children implements sql.Expression.
func (c *Call) Children() []sql.Expression { return c.Args }

// Resolved implements sql.Expression.
func (c *Call) Resolved() bool { return expression.ExpressionsResolved(c.Args...) }

// WithChildren implements sql.Expression. The children must keep their types.
func (c *Call) WithChildren(_ *sql.Context, children ...sql.Expression) (sql.Expression, error) {
	changed := *c
	changed.Args = children
	return &changed, nil
}

// IsNonDeterministic implements sql.NonDeterministicExpression.
func (c *Call) IsNonDeterministic() bool { return c.volatile }

// FunctionName implements sql.FunctionExpression.
func (c *Call) FunctionName() string { return c.Name }

// Description implements sql.FunctionExpression.
func (c *Call) Description() string { return "" }

// CollationCoercibility implements sql.CollationCoercible.
func (c *Call) CollationCoercibility(*sql.Context) (sql.CollationID, byte) {
	return value.Collation(c.typ), c.coercibility
}

func (c *Call) String() string {
	args := make([]string, len(c.Args))
	for i, arg := range c.Args {
		args[i] = arg.String()
	}
	switch {
	case c.Name == "cast":
		return fmt.Sprintf("cast(%s as %s)", args[0], c.typ)
	case c.Name[0] < 'a' && len(args) == 2:
		return fmt.Sprintf("(%s %s %s)", args[0], c.Name, args[1])
	}
	return fmt.Sprintf("%s(%s)", c.Name, strings.Join(args, ", "))
}

// constant returns the value of an expression that was folded.
func constant(ctx *sql.Context, e sql.Expression) (any, bool) {
	if !isConstant(e) {
		return nil, false
	}
	v, err := e.Eval(ctx, nil)
	return v, err == nil
}

func isConstant(e sql.Expression) bool {
	_, isLiteral := precise(e).(*expression.Literal)
	return isLiteral
}

func isVarying(e sql.Expression) bool { return !isConstant(e) }

// isRepeatable reports whether e always gives the same value for a row, and is small
// enough that copies of it, nested in one another, cannot grow without bound.
func isRepeatable(ctx *sql.Context, e sql.Expression) bool {
	budget := 200
	sql.Inspect(ctx, e, func(_ *sql.Context, e sql.Expression) bool {
		if volatile, ok := e.(sql.NonDeterministicExpression); ok && volatile.IsNonDeterministic() {
			budget = 0
		}
		budget--
		return budget > 0
	})
	return budget > 0
}
