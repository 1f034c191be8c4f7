package exact

import (
	"slices"

	"github.com/dolthub/go-mysql-server/sql"

	"ccvfs/engine/exact/scalar"
)

// A pending call keeps its arguments as they were written, so that it can be
// bound again. The plan builder guesses wrongly at the types of set operations.
type pending struct {
	sql.Expression // bound for the types as they stand
	name           string
	args           []sql.Expression
}

func newPending(ctx *sql.Context, name string, args []sql.Expression) (sql.Expression, error) {
	bound := slices.Clone(args)
	for i, arg := range args {
		if inner, ok := arg.(*pending); ok {
			bound[i] = inner.Expression
		}
	}
	call, err := scalar.Bind(ctx, name, bound...)
	return &pending{call, name, args}, err
}

func (p *pending) Children() []sql.Expression { return p.args }

func (p *pending) WithChildren(ctx *sql.Context, children ...sql.Expression) (sql.Expression, error) {
	return newPending(ctx, p.name, children)
}

func (p *pending) CollationCoercibility(ctx *sql.Context) (sql.CollationID, byte) {
	return sql.GetCoercibility(ctx, p.Expression)
}
