package exact

import (
	"maps"
	"math"
	"slices"
	"strings"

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
	s := &settler{types: map[sql.ColumnId]sql.Type{}, spareID: math.MaxUint16}
	return transform.NodeWithOpaque(ctx, node, s.settleNode)
}

type settler struct {
	// types has the settled types of the columns that the plan computes.
	types map[sql.ColumnId]sql.Type
	// spareID counts down, away from the ids of the plan builder.
	spareID sql.ColumnId
}

func (s *settler) settleNode(ctx *sql.Context, node sql.Node) (_ sql.Node, _ transform.TreeIdentity, err error) {
	switch n := node.(type) {
	case *plan.SetOp:
		if node, err = s.unifyBranches(ctx, n); err != nil {
			return nil, transform.NewTree, err
		}
	case *plan.SubqueryAlias:
		node = s.settleDerived(ctx, n)
	}
	return changeExpressions(ctx, node, func(e sql.Expression) (sql.Expression, error) { return s.settle(ctx, e) })
}

// settleDerived notes the types of a derived table, also where filters look to move into it.
func (s *settler) settleDerived(ctx *sql.Context, table *plan.SubqueryAlias) sql.Node {
	schema, ids := table.Schema(ctx), idsOf(table)
	if len(ids) != len(schema) {
		return table
	}
	mapping := maps.Clone(table.ScopeMapping)
	_, isSetOperation := table.Child.(*plan.SetOp)
	var inner []sql.Expression
	if isSetOperation {
		inner = columnsOf(ctx, table.Child)
	}
	for i, id := range ids {
		s.types[id] = schema[i].Type
		if field, ok := mapping[id].(*expression.GetField); ok && isSetOperation {
			mapping[id] = inner[i]
		} else if ok {
			mapping[id] = retyped(ctx, field, schema[i].Type)
		}
	}
	return table.WithScopeMapping(mapping)
}

func (s *settler) settle(ctx *sql.Context, e sql.Expression) (sql.Expression, error) {
	e, err := changeChildren(ctx, e, func(child sql.Expression) (sql.Expression, error) { return s.settle(ctx, child) })
	if err != nil {
		return nil, err
	}
	switch settled := e.(type) {
	case *pending:
		return settled.Expression, nil
	case *expression.GetField:
		return retyped(ctx, settled, s.types[settled.Id()]), nil
	case *plan.Subquery:
		query, _, err := transform.NodeWithOpaque(ctx, settled.Query, s.settleNode)
		return settled.WithQuery(query), err
	case *aggregate.Call:
		e, err = settled.Retyped(ctx)
	case *aggregate.Window:
		e, err = settled.Retyped(ctx)
	}
	if column, ok := e.(sql.IdExpression); ok && err == nil && column.Id() != 0 {
		s.types[column.Id()] = e.Type(ctx)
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
func (s *settler) unifyBranches(ctx *sql.Context, operation *plan.SetOp) (sql.Node, error) {
	branches := operation.Children()
	if slices.ContainsFunc(branches, isConversion) {
		branches = []sql.Node{branches[0].Children()[0], branches[1].Children()[0]}
	}
	written := branches[0]
	columns := [][]sql.Expression{columnsOf(ctx, branches[0]), columnsOf(ctx, branches[1])}
	var isCast [2]bool
	for i := range columns[0] {
		unified, _ := scalar.Unify(ctx, columns[0][i], columns[1][i])
		for side, e := range unified {
			if field := columns[side][i].(*expression.GetField); e != field {
				columns[side][i], isCast[side] = expression.NewAlias(ctx, field.Name(), e).WithId(s.spareID), true
				s.spareID--
			}
		}
	}
	for side, branch := range branches {
		if isCast[side] {
			branches[side] = plan.NewProject(ctx, columns[side], branch)
		}
	}
	unified, err := operation.WithChildren(ctx, branches...)
	if err != nil {
		return nil, err
	}
	// Its ORDER BY still refers to the columns of the leftmost SELECT.
	results := columnsOf(ctx, unified)
	unified, _, err = transform.OneNodeExpressions(ctx, unified, func(_ *sql.Context, e sql.Expression) (sql.Expression, transform.TreeIdentity, error) {
		if field, ok := e.(*expression.GetField); ok {
			i := slices.Index(idsOf(written), field.Id())
			if i < 0 {
				i = slices.IndexFunc(results, func(result sql.Expression) bool { return strings.EqualFold(result.(sql.Nameable).Name(), field.Name()) })
			}
			if i >= 0 {
				return results[i], transform.NewTree, nil
			}
		}
		return e, transform.SameTree, nil
	})
	return unified, err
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
