package vector

import (
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/plan"
	"github.com/dolthub/go-mysql-server/sql/transform"

	"ccvfs/engine/boxing"
)

// node is a scan, as go-mysql-server sees it.
type node struct {
	schema sql.Schema
	scan   Scan
	places []int
}

func (n *node) Resolved() bool                 { return true }
func (n *node) IsReadOnly() bool               { return true }
func (n *node) String() string                 { return "Scan(" + n.scan.Table.Name() + ")" }
func (n *node) Schema(*sql.Context) sql.Schema { return n.schema }
func (n *node) Children() []sql.Node           { return nil }

func (n *node) WithChildren(_ *sql.Context, children ...sql.Node) (sql.Node, error) {
	return plan.NillaryWithChildren(n, children...)
}

func (n *node) RowIter(ctx *sql.Context, _ sql.Row) (sql.RowIter, error) {
	stream, err := n.scan.Table.Scan(ctx, n.scan.Scan)
	if err != nil {
		return nil, err
	}
	return boxing.Rows(ctx, stream, n.schema, n.places), nil
}

func walk(ctx *sql.Context, n sql.Node, visit func(sql.Node)) {
	visit(n)
	if insert, ok := n.(*plan.InsertInto); ok {
		walk(ctx, insert.Source, visit)
	}
	for _, child := range n.Children() {
		walk(ctx, child, visit)
	}
}

func replaceTables(ctx *sql.Context, root sql.Node) (sql.Node, transform.TreeIdentity, error) {
	named := map[string]bool{}
	walk(ctx, root, func(n sql.Node) {
		if n, ok := n.(sql.Expressioner); ok {
			for _, e := range n.Expressions() {
				transform.InspectExpr(ctx, e, func(_ *sql.Context, e sql.Expression) bool {
					if field, ok := e.(*expression.GetField); ok {
						named[field.Name()] = true
					}
					return false
				})
			}
		}
	})
	return transform.NodeWithOpaque(ctx, root, func(ctx *sql.Context, n sql.Node) (sql.Node, transform.TreeIdentity, error) {
		resolved, ok := n.(*plan.ResolvedTable)
		if !ok {
			return n, transform.SameTree, nil
		}
		table, ok := resolved.UnderlyingTable().(Table)
		if !ok {
			return n, transform.SameTree, nil
		}
		scan := &node{schema: n.Schema(ctx), scan: Scan{Table: table}}
		for i, column := range table.Columns() {
			if !column.Hidden || named[column.Name] {
				scan.scan.Columns = append(scan.scan.Columns, column.Column)
				scan.places = append(scan.places, i)
			}
		}
		return scan, transform.NewTree, nil
	})
}
