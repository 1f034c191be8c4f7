package exact

import (
	"maps"
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/analyzer"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/plan"
	"github.com/dolthub/go-mysql-server/sql/transform"

	"ccvfs/engine/exact/aggregate"
	"ccvfs/engine/exact/scalar"
)

// settledFlag keeps settlePlan from running again as the analyzer turns to each subquery.
const settledFlag = 63

// settlePlan gives the branches of each set operation their common types,
// passes those up the plan, and binds every pending call for good.
func settlePlan(ctx *sql.Context, _ *analyzer.Analyzer, node sql.Node, _ *plan.Scope, _ analyzer.RuleSelector, flags *sql.QueryFlags) (sql.Node, transform.TreeIdentity, error) {
	if flags.IsSet(settledFlag) {
		return node, transform.SameTree, nil
	}
	flags.Set(settledFlag)
	return transform.NodeWithOpaque(ctx, node, columnTypes{}.settleNode)
}

// columnTypes has the settled types of the columns that the plan computes.
type columnTypes map[sql.ColumnId]sql.Type

func (c columnTypes) settleNode(ctx *sql.Context, node sql.Node) (_ sql.Node, _ transform.TreeIdentity, err error) {
	switch n := node.(type) {
	case *plan.SetOp:
		if node, err = unifyBranches(ctx, n); err != nil {
			return nil, transform.NewTree, err
		}
		c = maps.Clone(c) // it has the ids of its left branch, which a CTE may use again
		c.note(ctx, node.(*plan.SetOp))
	case *plan.SubqueryAlias:
		c.note(ctx, n)
		mapping := maps.Clone(n.ScopeMapping)
		for id, inner := range mapping {
			if field, ok := inner.(*expression.GetField); ok {
				mapping[id] = retyped(ctx, field, c[id])
			}
		}
		node = n.WithScopeMapping(mapping)
	}
	if holder, ok := node.(sql.Expressioner); ok && len(holder.Expressions()) > 0 {
		settled, err := c.settleAll(ctx, holder.Expressions())
		if err != nil {
			return nil, transform.NewTree, err
		}
		node, err = holder.WithExpressions(ctx, settled...)
		return node, transform.NewTree, err
	}
	return node, transform.NewTree, nil
}

func (c columnTypes) note(ctx *sql.Context, table plan.TableIdNode) {
	if schema := table.Schema(ctx); table.Columns().Len() == len(schema) {
		table.Columns().ForEach(func(id sql.ColumnId) { c[id], schema = schema[0].Type, schema[1:] })
	}
}

func (c columnTypes) settleAll(ctx *sql.Context, exprs []sql.Expression) (settled []sql.Expression, err error) {
	settled = make([]sql.Expression, len(exprs))
	for i, e := range exprs {
		if settled[i], err = c.settle(ctx, e); err != nil {
			return nil, err
		}
	}
	return settled, nil
}

func (c columnTypes) settle(ctx *sql.Context, written sql.Expression) (e sql.Expression, err error) {
	if e = written; e != nil && len(e.Children()) > 0 {
		children, err := c.settleAll(ctx, e.Children())
		if err != nil {
			return nil, err
		}
		if e, err = e.WithChildren(ctx, children...); err != nil {
			return nil, err
		}
	}
	switch settled := e.(type) {
	case *pending:
		return settled.Expression, nil
	case *expression.GetField:
		return retyped(ctx, settled, c[settled.Id()]), nil
	case *plan.Subquery:
		query, _, err := transform.NodeWithOpaque(ctx, settled.Query, c.settleNode)
		return settled.WithQuery(query), err
	case *expression.Alias: // which forgets all but its name along with its child
		alias := *written.(*expression.Alias)
		alias.Child = settled.Child
		e = &alias
	case *aggregate.Call:
		e, err = settled.Retyped(ctx)
	case *aggregate.Window:
		e, err = settled.Retyped(ctx)
	}
	if column, ok := e.(sql.IdExpression); ok && err == nil && column.Id() != 0 {
		c[column.Id()] = e.Type(ctx)
	}
	return e, err
}

// retyped gives a field a type, unless that is nil.
func retyped(ctx *sql.Context, f *expression.GetField, typ sql.Type) sql.Expression {
	if typ == nil {
		return f
	}
	return expression.NewGetFieldWithTable(f.Index(), int(f.TableId()), typ, f.Database(), f.Table(), f.Name(), f.IsNullable(ctx)).WithId(f.Id())
}

// unifyBranches replaces the conversions that the plan builder put on the branches, which lose digits and dates.
func unifyBranches(ctx *sql.Context, operation *plan.SetOp) (sql.Node, error) {
	branches := operation.Children()
	if slices.ContainsFunc(branches, isConversion) {
		branches = []sql.Node{branches[0].Children()[0], branches[1].Children()[0]}
	}
	columns := [][]sql.Expression{columnsOf(ctx, branches[0]), columnsOf(ctx, branches[1])}
	var isCast [2]bool
	for i := range columns[0] {
		unified, _ := scalar.Unify(ctx, columns[0][i], columns[1][i])
		for side, e := range unified {
			if field := columns[side][i].(*expression.GetField); e != field {
				columns[side][i], isCast[side] = expression.NewAlias(ctx, field.Name(), e).WithId(field.Id()), true
			}
		}
	}
	for side, branch := range branches {
		if isCast[side] {
			branches[side] = plan.NewProject(ctx, columns[side], branch)
		}
	}
	return operation.WithChildren(ctx, branches...)
}

func isConversion(node sql.Node) bool {
	project, ok := node.(*plan.Project)
	return ok && slices.ContainsFunc(project.Projections, func(e sql.Expression) bool {
		alias, ok := e.(*expression.Alias)
		if ok && alias.Id() == 0 {
			_, ok = alias.Child.(*expression.Convert)
			return ok
		}
		return false
	})
}

// columnsOf returns a field for each column of a query.
func columnsOf(ctx *sql.Context, query sql.Node) []sql.Expression {
	ids := idsOf(query)
	fields := make([]sql.Expression, len(ids))
	for i, column := range query.Schema(ctx) {
		fields[i] = expression.NewGetFieldWithTable(int(ids[i]), 0, column.Type, column.DatabaseSource, column.Source, column.Name, true)
	}
	return fields
}

func idsOf(query sql.Node) (ids []sql.ColumnId) {
	switch query := query.(type) {
	case *plan.Project:
		ids = make([]sql.ColumnId, len(query.Projections))
		for i, e := range query.Projections {
			if column, ok := e.(sql.IdExpression); ok {
				ids[i] = column.Id()
			}
		}
		return ids
	case *plan.SubqueryAlias:
		query.Columns().ForEach(func(id sql.ColumnId) { ids = append(ids, id) })
		return ids
	}
	return idsOf(query.Children()[0])
}
