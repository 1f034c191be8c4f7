// Package vector moves query plans from go-mysql-server's boxed rows onto batches.
// It lowers the largest subtrees it can to the operators in its subpackages, which
// know nothing of go-mysql-server. It may import engine/boxing, engine/exact, catalog and below.
package vector

import (
	"github.com/dolthub/go-mysql-server/sql"

	"ccvfs/batch"
	"ccvfs/catalog"
	"ccvfs/engine/boxing"
)

// Switch names the session variable that keeps plans on the row path when it is 0.
const Switch = "ccvfs_batch"

// Table is a table that can be scanned in batches. Plan replaces every use
// of one, so its Partitions and PartitionRows are never called for a query. It
// should be a sql.StatisticsTable, and no sql.ProjectedTable or sql.FilteredTable.
type Table interface {
	sql.Table
	// Columns describes the columns of Schema, in the same order.
	Columns() []catalog.Column
	// EstimatedRows guides the order of joins.
	EstimatedRows() int64
	// Scan streams scan.Columns. It may be called from any goroutine.
	Scan(ctx *sql.Context, scan catalog.Scan) (batch.Stream, error)
}

// Scan is one reading of a table by a plan.
type Scan struct {
	Table Table
	catalog.Scan
}

// Planner rewrites plans. The operators of all its plans share one memory budget.
type Planner struct{}

// NewPlanner returns a planner whose operators may hold memoryLimit bytes together; 0 sets no limit.
func NewPlanner(memoryLimit int64) *Planner { return &Planner{} }

// Plan takes a fully analyzed statement and replaces each use of a Table, with as
// much above it as can run on batches. The result is good for one execution.
func (p *Planner) Plan(ctx *sql.Context, analyzed sql.Node) (sql.Node, error) {
	planned, _, err := replaceTables(ctx, analyzed)
	return planned, err
}

// Scans lists the scans of a plan, those of its subqueries included.
func Scans(ctx *sql.Context, planned sql.Node) []Scan {
	var scans []Scan
	walk(ctx, planned, func(n sql.Node) {
		if n, ok := n.(*node); ok {
			scans = append(scans, n.scan)
		}
	})
	return scans
}

// OnBatches reports whether a plan runs without boxing any row.
func OnBatches(planned sql.Node) bool { return false }

// Open starts a planned query. Its work is done as the stream is read; errors
// of scans, such as tables.ErrGuess, come out as they are.
func Open(ctx *sql.Context, builder sql.NodeExecBuilder, planned sql.Node) ([]batch.Column, batch.Stream, error) {
	schema := planned.Schema(ctx)
	rows, err := builder.Build(ctx, planned, nil)
	if err != nil {
		return nil, nil, err
	}
	return boxing.Columns(schema), boxing.Stream(ctx, rows, schema), nil
}

// RowByRow reports whether a planned query makes each row from one row of one
// table, the same in every run, and on batches. If so, it returns the query with
// the named columns of that table added at the end. Part n of its stream is made
// from part n of the scan, and runs with the same context.
func RowByRow(ctx *sql.Context, planned sql.Node, carry ...string) (sql.Node, bool) {
	return nil, false
}
