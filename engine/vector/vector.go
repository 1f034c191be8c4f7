// Package vector moves query plans from go-mysql-server's boxed rows onto batches.
//
// Package lower translates a plan into the relational algebra of package rel, which
// plans it onto the operators: compute, group, join, order, window and flow. Those take and
// return a batch.Stream, know nothing of SQL, and share keys and spill.
// Nothing here imports package engine.
package vector

import (
	"github.com/dolthub/go-mysql-server/sql"

	"ccvfs/batch"
	"ccvfs/engine/boxing"
	"ccvfs/engine/vector/lower"
	"ccvfs/engine/vector/spill"
)

// Switch names the session variable that keeps plans on the row path when it is 0.
const Switch = "ccvfs_batch"

type (
	// Table is a table that can be scanned in batches.
	Table = lower.Table
	// Scan is one reading of a table by a plan.
	Scan = lower.Scan
)

// Planner rewrites plans. The operators of all its plans share one memory budget.
type Planner struct{ budget *spill.Budget }

// NewPlanner returns a planner for a process that should stay within memoryLimit
// bytes; 0 sets no limit. Operators get half, as scans and the garbage collector need room too.
func NewPlanner(memoryLimit int64) *Planner { return &Planner{spill.NewBudget(memoryLimit / 2)} }

// Plan takes a fully analyzed statement and replaces each use of a Table, with as much
// above it as can run on batches. The result is good for one execution, after which ctx must be cancelled.
func (p *Planner) Plan(ctx *sql.Context, analyzed sql.Node) (sql.Node, error) {
	setting, err := ctx.GetSessionVariable(ctx, Switch)
	if err != nil {
		return nil, err
	}
	enabled, err := sql.ConvertToBool(ctx, setting)
	if err != nil {
		return nil, err
	}
	return lower.Plan(ctx, analyzed, enabled, p.budget)
}

// Scans lists the scans of a plan, those of its subqueries included.
func Scans(ctx *sql.Context, planned sql.Node) []Scan { return lower.Scans(ctx, planned) }

// Open starts a planned query. Its work is done as the stream is read; errors
// of scans, such as tables.ErrGuess, come out as they are.
func Open(ctx *sql.Context, builder sql.NodeExecBuilder, planned sql.Node) ([]batch.Column, batch.Stream, error) {
	schema := planned.Schema(ctx)
	if n, ok := planned.(*lower.Node); ok {
		return boxing.Columns(schema), n.Open(builder), nil
	}
	rows, err := builder.Build(ctx, planned, nil)
	if err != nil {
		return nil, nil, err
	}
	return boxing.Columns(schema), boxing.Stream(ctx, rows, schema, nil), nil
}

// RowByRow reports whether a planned query makes each row from one row of one
// table, the same in every run, and on batches. If so, it returns the query with
// the named columns of that table added at the end. Part n of its stream is made
// from part n of the scan, and runs with the same context.
func RowByRow(_ *sql.Context, planned sql.Node, carry ...string) (sql.Node, bool) {
	if n, ok := planned.(*lower.Node); ok {
		if carrying, ok := n.Carrying(carry...); ok {
			return carrying, true
		}
	}
	return nil, false
}
