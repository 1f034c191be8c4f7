package lower

import (
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/plan"

	"ccvfs/batch"
	"ccvfs/catalog"
	"ccvfs/engine/boxing"
	"ccvfs/engine/vector/compute"
	"ccvfs/engine/vector/rel"
)

// Node is the part of a plan that runs on batches, as go-mysql-server sees it.
type Node struct {
	from     *draft
	relation *relation
	schema   sql.Schema
	// places has the column of the schema for each vector of the step's batches.
	places []int
	step   *rel.Step
	shown  *rel.Step
}

var _ sql.ExecBuilderNode = (*Node)(nil)

func (d *draft) seal(r *relation, schema sql.Schema, needed []bool) *Node {
	n := &Node{from: d, relation: r, schema: schema, places: []int{}}
	var outputs []*compute.Expr
	for place, e := range d.conformed(r.outputs, schema) {
		if needed == nil || needed[place] {
			n.places, outputs = append(n.places, place), append(outputs, e.Expr)
		}
	}
	n.step = rel.Plan(r.node, outputs, d.budget)
	n.shown = &rel.Step{Label: "Batches: " + compute.List(outputs), Inputs: []*rel.Step{n.step}}
	for _, step := range d.subqueries {
		n.shown.Inputs = append(n.shown.Inputs, &rel.Step{Label: "Subquery", Inputs: []*rel.Step{step}})
	}
	d.subqueries = nil
	return n
}

// Resolved implements sql.Node.
func (n *Node) Resolved() bool { return true }

// IsReadOnly implements sql.Node.
func (n *Node) IsReadOnly() bool { return true }

// Schema implements sql.Node.
func (n *Node) Schema(*sql.Context) sql.Schema { return n.schema }

// Children implements sql.Node.
func (n *Node) Children() []sql.Node { return nil }

// WithChildren implements sql.Node.
func (n *Node) WithChildren(_ *sql.Context, children ...sql.Node) (sql.Node, error) {
	return plan.NillaryWithChildren(n, children...)
}

func (n *Node) String() string { return explain(n.shown) }

func explain(step *rel.Step) string {
	printer := sql.NewTreePrinter()
	label, below, _ := strings.Cut(step.Label, "\n")
	var inputs []string
	if below != "" {
		inputs = append(inputs, below)
	}
	for _, input := range step.Inputs {
		inputs = append(inputs, explain(input))
	}
	// The printer fails only if it is written to out of order.
	_ = printer.WriteNode("%s", label)
	_ = printer.WriteChildren(inputs...)
	return printer.String()
}

// Open streams the rows of a Node that is the whole plan. builder runs what feeds it from the row path.
func (n *Node) Open(builder sql.NodeExecBuilder) batch.Stream {
	n.from.start.Do(func() { n.from.builder = builder })
	return n.step.Open()
}

// BuildRowIter implements sql.ExecBuilderNode. Within a subquery, each row starts with the outer row.
func (n *Node) BuildRowIter(ctx *sql.Context, builder sql.NodeExecBuilder, row sql.Row) (sql.RowIter, error) {
	sc := n.from.scope
	outer := make(sql.Row, sc.parameters)
	if copy(outer, row); len(outer) > 0 {
		sc.row.Store(&outer)
	}
	rows := boxing.Rows(ctx, n.Open(builder), n.schema, n.places)
	if len(outer) == 0 {
		return rows, nil
	}
	return prefixed{rows, outer}, nil
}

type prefixed struct {
	sql.RowIter
	prefix sql.Row
}

func (p prefixed) Next(ctx *sql.Context) (sql.Row, error) {
	row, err := p.RowIter.Next(ctx)
	if err != nil {
		return nil, err
	}
	return slices.Concat(p.prefix, row), nil
}

// Carrying returns the Node with the named columns of its table added, if it only filters and projects that table, the same way in every run.
func (n *Node) Carrying(names ...string) (*Node, bool) {
	d := n.from
	source, _ := rel.Unfiltered(n.relation.node).(*rel.Source)
	from, isTable := d.origins[source]
	if !isTable || d.hasSubquery || d.readsSession {
		return nil, false
	}
	r, schema := *n.relation, n.schema
	for _, name := range names {
		place := slices.IndexFunc(from.table.Columns(), func(c catalog.Column) bool { return c.Name == name })
		if place < 0 {
			return nil, false
		}
		column := &sql.Column{Name: name, Type: from.table.Schema(d.ctx)[place].Type, Nullable: true}
		r.outputs, schema = append(slices.Clip(r.outputs), typed{source.Columns[place], column.Type}), append(slices.Clip(schema), column)
	}
	d.scans = nil
	return d.seal(&r, schema, nil), true
}

// Scans lists the scans of a plan, those of its subqueries included.
func Scans(ctx *sql.Context, planned sql.Node) []Scan {
	if n, ok := planned.(*Node); ok {
		return n.from.scans // all Nodes of a plan share them
	}
	below := slices.Clone(planned.Children())
	for _, query := range subqueriesIn(ctx, expressionsOf(planned)...) {
		below = append(below, query.Query)
	}
	for _, n := range below {
		if scans := Scans(ctx, n); scans != nil {
			return scans
		}
	}
	return nil
}
