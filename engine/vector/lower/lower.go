// Package lower translates go-mysql-server's finished plans into relations on
// batches, as far up from each table as it can, and leaves the rest on the row
// path. It may import engine/boxing, engine/exact, catalog, tables and the packages beside it.
package lower

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/plan"
	"github.com/dolthub/go-mysql-server/sql/transform"

	"ccvfs/engine/vector/compute"
	"ccvfs/engine/vector/rel"
	"ccvfs/engine/vector/spill"
)

// statement is what the nodes of one plan share.
type statement struct {
	ctx     *sql.Context
	budget  *spill.Budget
	enabled bool
	start   sync.Once
	builder sql.NodeExecBuilder // set at the start

	interned   map[string]*compute.Expr
	signatures map[*compute.Expr]string // of templates
	shortened  map[*compute.Expr]bool
	origins    map[*rel.Source]origin

	scans                     []Scan
	subqueries                []*rel.Step // that no Node has taken for its EXPLAIN yet
	hasSubquery, readsSession bool
	parameterUses             int
	err                       error
}

// Plan replaces each use of a Table by a Node. Unless enabled, the Node only scans, and skips files and columns.
func Plan(ctx *sql.Context, analyzed sql.Node, enabled bool, budget *spill.Budget) (sql.Node, error) {
	s := &statement{
		ctx: ctx, budget: budget, enabled: enabled,
		interned: map[string]*compute.Expr{}, signatures: map[*compute.Expr]string{}, origins: map[*rel.Source]origin{},
		shortened: map[*compute.Expr]bool{},
	}
	planned := s.draft(analyzed, scope{}).finish(nil)
	return planned, s.err
}

// scope is the start of the rows that a node's fields index into.
type scope struct {
	// outer is the row of the queries around a subquery. Its first elements are
	// parameters, read from row; the others are columns of a relation, to be joined with.
	outer      []typed
	parameters int
	schema     sql.Schema // of the parameters
	row        *atomic.Pointer[sql.Row]
	// lateral follows outer in the conditions of joins: the columns to the left in enclosing joins.
	lateral sql.Schema
}

// draft is a node of the plan, with its relation if it and all below it could be lowered.
type draft struct {
	*statement
	node       sql.Node
	scope      scope
	children   []*draft
	relation   *relation
	readsTable bool
}

func (s *statement) draft(n sql.Node, sc scope) *draft {
	d := &draft{statement: s, node: n, scope: sc}
	for i, child := range n.Children() {
		d.children = append(d.children, s.draft(child, d.childScope(i)))
		d.readsTable = d.readsTable || d.children[i].readsTable
	}
	attempt(func() { d.relation = d.relate() })
	return d
}

// childScope follows the way that go-mysql-server numbers fields.
func (d *draft) childScope(child int) scope {
	sc := d.scope
	switch n := d.node.(type) {
	case *plan.SubqueryAlias:
		if !n.OuterScopeVisibility && !n.IsLateral {
			return scope{}
		}
	case *plan.JoinNode:
		if child == 1 && n.Op.IsLateral() {
			inner := d.parameterScope(slices.Concat(sc.schema, n.Left().Schema(d.ctx)))
			inner.lateral = sc.lateral
			return inner
		} else if child == 1 {
			sc.lateral = slices.Concat(sc.lateral, n.Left().Schema(d.ctx))
		}
	}
	return sc
}

// finish returns the node to run in place of a draft. needed tells which of its columns are read; nil stands for all.
func (d *draft) finish(needed []bool) sql.Node {
	var sealed sql.Node
	if d.relation != nil && d.unwrapped() == d && attempt(func() { sealed = d.seal(d.relation, d.node.Schema(d.ctx), needed) }) {
		return sealed
	}
	if filter, ok := d.node.(*plan.Filter); ok {
		d.children[0].prefilter(filter.Expression)
	}
	n := d.node
	if len(d.children) > 0 {
		children, scans := make([]sql.Node, len(d.children)), len(d.scans)
		for i, needed := range d.neededOfChildren(needed) {
			children[i] = d.children[i].finish(needed)
		}
		if len(d.scans) > scans {
			n = d.check(n.WithChildren(d.ctx, children...))
		}
	}
	return d.withSubqueries(n)
}

func (d *draft) check(n sql.Node, err error) sql.Node {
	if err != nil {
		d.err = err
		return d.node
	}
	return n
}

// prefilter applies to a relation those parts of a condition of the row path that skip files, or cheaply spare rows their boxing.
func (d *draft) prefilter(condition sql.Expression) {
	if d.relation == nil {
		return
	}
	source, _ := rel.Unfiltered(d.relation.node).(*rel.Source)
	b := d.binder(d.scope, d.relation)
	b.input = nil
	for _, e := range expression.SplitConjunction(d.ctx, condition) {
		attempt(func() {
			require(len(subqueriesIn(d.ctx, e)) == 0)
			lowered := b.condition(e)
			if d.enabled && lowered.Safe() || len(d.onFiles(d.origins[source], []*compute.Expr{lowered})) > 0 {
				d.relation.node = rel.Filter(d.relation.node, lowered)
			}
		})
	}
}

// withSubqueries plans the subqueries in the expressions of a node of the row path.
func (d *draft) withSubqueries(n sql.Node) sql.Node {
	planned, _, err := transform.OneNodeExpressions(d.ctx, n, func(_ *sql.Context, e sql.Expression) (sql.Expression, transform.TreeIdentity, error) {
		query, ok := e.(*plan.Subquery)
		if !ok {
			return e, transform.SameTree, nil
		}
		return query.WithQuery(d.draft(query.Query, d.parameterScope(d.row())).finish(nil)), transform.NewTree, nil
	})
	return d.check(planned, err)
}

// row is the schema of the rows that the node's expressions are evaluated on.
func (d *draft) row() sql.Schema {
	row := slices.Clone(d.scope.schema)
	if _, isJoin := d.node.(*plan.JoinNode); isJoin {
		row = append(row, d.scope.lateral...)
	}
	for _, child := range d.children {
		row = append(row, child.node.Schema(d.ctx)...)
		if _, isSetOp := d.node.(*plan.SetOp); isSetOp {
			break
		}
	}
	return row
}
