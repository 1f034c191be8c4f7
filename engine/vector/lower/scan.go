package lower

import (
	"context"
	"fmt"
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/plan"

	"ccvfs/batch"
	"ccvfs/batch/column"
	"ccvfs/catalog"
	"ccvfs/engine/boxing"
	"ccvfs/engine/vector/compute"
	"ccvfs/engine/vector/flow"
	"ccvfs/engine/vector/rel"
)

// Table is a table that can be scanned in batches. Every use of one is replaced,
// so its Partitions and PartitionRows are never called for a query. It should be a
// sql.StatisticsTable, and no sql.ProjectedTable or sql.FilteredTable.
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

// origin is the Table behind a rel.Source.
type origin struct {
	table   Table
	perFile []*compute.Expr
}

func (d *draft) scan(n *plan.ResolvedTable) *relation {
	table, ok := n.UnderlyingTable().(Table)
	require(ok)
	d.readsTable = true
	source, from, described := &rel.Source{Rows: float64(table.EstimatedRows()), Peeks: true}, origin{table: table}, table.Columns()
	r := &relation{node: source}
	for i, c := range n.Schema(d.ctx) {
		e := compute.NewColumn(described[i].Name, described[i].Type)
		source.Columns, r.outputs = append(source.Columns, e), append(r.outputs, typed{e, c.Type})
		if described[i].PerFile {
			from.perFile = append(from.perFile, e)
		}
	}
	d.origins[source] = from
	source.Read = func(reading rel.Reading) *rel.Step {
		scan := Scan{table, catalog.Scan{SameParts: reading.SameParts, Peek: reading.Peek}}
		var read []*compute.Expr
		for _, place := range reading.Places {
			scan.Columns, read = append(scan.Columns, described[place].Column), append(read, source.Columns[place])
		}
		label := fmt.Sprintf("Scan %s (%s)", table.Name(), compute.List(read))
		if onFiles := d.onFiles(from, reading.Conditions); len(onFiles) > 0 {
			scan.KeepFiles = keepFiles(compute.Compile(from.perFile, onFiles))
			label += ", files where " + compute.List(onFiles)
		}
		if scan.Bounds = bounds(read, reading.Conditions); scan.Peek == nil {
			d.scans = append(d.scans, scan)
		}
		return &rel.Step{Label: label, Open: d.opener(scan, func() []batch.Bound { return meshBounds(read, reading.Conditions) })}
	}
	return r
}

// onFiles picks the conditions that can be decided from the path of a file, once for the statement.
func (d *draft) onFiles(from origin, conditions []*compute.Expr) []*compute.Expr {
	parameters := exprsOf(d.scope.outer[:d.scope.parameters])
	return slices.DeleteFunc(slices.Clone(conditions), func(condition *compute.Expr) bool {
		other := len(compute.Columns(condition)) == 0 || condition.Op == compute.Sifted
		compute.Walk([]*compute.Expr{condition}, func(e *compute.Expr) {
			other = other || e.Op == compute.Column && !slices.Contains(from.perFile, e) || slices.Contains(parameters, e)
		})
		return other
	})
}

func keepFiles(program *compute.Program) func(*batch.Batch) ([]int32, error) {
	return func(files *batch.Batch) ([]int32, error) {
		kept, err := new(compute.Runner).Select(program, files)
		if err != nil {
			// The filter meets the error again, if a row that other conditions let pass has it.
			return column.Sequence(nil, files.Rows), nil
		}
		return kept, nil
	}
}

// opener reads the table the first time. If the row path comes back for more, as it does
// for each row of an outer query, the second reading is recorded and serves all later ones.
func (s *statement) opener(scan Scan, lateBounds func() []batch.Bound) func() batch.Stream {
	var opened bool
	var replay func() batch.Stream
	return func() batch.Stream {
		return flow.Deferred(func(ctx context.Context) (batch.Stream, error) {
			if replay != nil {
				return replay(), nil
			}
			wanted := scan.Scan
			if !opened {
				wanted.Bounds = slices.Concat(wanted.Bounds, lateBounds())
			}
			rows, err := scan.Table.Scan(s.ctx, wanted)
			if err != nil || !opened {
				opened = true
				return rows, err
			}
			store := s.budget.NewStore()
			context.AfterFunc(s.ctx, func() { _ = store.Close() })
			recorded, err := flow.Record(ctx, rows, store)
			if err != nil {
				return nil, err
			}
			replay = recorded
			return replay(), nil
		})
	}
}

// unboxed makes a relation of a draft that stays on the row path.
func (d *draft) unboxed() *relation {
	require(len(d.scope.outer) == 0)
	const guess = 1000
	source := &rel.Source{Rows: max(d.tableRows(), guess)}
	r, schema := &relation{node: source}, d.node.Schema(d.ctx)
	for _, c := range schema {
		require(fitsVector(c.Type))
		e := compute.NewColumn(c.Name, boxing.BatchType(c.Type))
		source.Columns, r.outputs = append(source.Columns, e), append(r.outputs, typed{e, c.Type})
	}
	source.Read = func(reading rel.Reading) *rel.Step {
		places, needed := reading.Places, make([]bool, len(schema))
		for _, place := range places {
			needed[place] = true
		}
		node := d.finish(needed)
		return &rel.Step{Label: "Rows of\n" + node.String(), Open: func() batch.Stream {
			return flow.Deferred(func(context.Context) (batch.Stream, error) {
				rows, err := d.builder.Build(d.ctx, node, make(sql.Row, len(d.scope.lateral)))
				if err != nil {
					return nil, err
				}
				return boxing.Stream(d.ctx, rows, schema, places), nil
			})
		}}
	}
	return r
}

// tableRows guesses the rows of the largest relation below a draft.
func (d *draft) tableRows() (most float64) {
	if d.relation != nil {
		return rel.Rows(d.relation.node)
	}
	for _, child := range d.children {
		most = max(most, child.tableRows())
	}
	return most
}
