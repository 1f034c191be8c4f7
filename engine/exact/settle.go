package exact

import (
	"maps"
	"math"
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/analyzer"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/plan"
	"github.com/dolthub/go-mysql-server/sql/transform"
	"github.com/dolthub/go-mysql-server/sql/types"

	"ccvfs/engine/exact/aggregate"
	"ccvfs/engine/exact/scalar"
	"ccvfs/engine/exact/value"
)

// settledFlag keeps settlePlan from running again as the analyzer turns to each subquery.
const settledFlag = 63

// maxColumns stays clear of the end of the planner's ids, which have 16 bits and start again without a word.
const maxColumns = 60_000

// settlePlan gives the branches of each set operation their common types,
// passes those up the plan, and binds every pending call for good.
func settlePlan(ctx *sql.Context, _ *analyzer.Analyzer, node sql.Node, _ *plan.Scope, _ analyzer.RuleSelector, flags *sql.QueryFlags) (sql.Node, transform.TreeIdentity, error) {
	if flags.IsSet(settledFlag) {
		return node, transform.SameTree, nil
	}
	flags.Set(settledFlag)
	s := &settler{types: map[sql.ColumnId]sql.Type{}, combinations: map[sql.Node]combination{}, spareID: math.MaxUint16}
	node, err := s.settleTree(ctx, node)
	if s.lastID > maxColumns || s.spareID <= s.lastID {
		err = tooLarge("its tables, subqueries and results have more than %d columns in all", maxColumns)
	}
	return node, transform.NewTree, err
}

type settler struct {
	// types has the settled types of the columns that the plan computes.
	types map[sql.ColumnId]sql.Type
	// combinations has what each set operation was made from.
	combinations map[sql.Node]combination
	// spareID counts down, away from the ids of the plan builder.
	spareID, lastID sql.ColumnId
}

// settleTree works from the leaves up, and from left to right.
func (s *settler) settleTree(ctx *sql.Context, node sql.Node) (_ sql.Node, err error) {
	children := slices.Clone(node.Children())
	for i := range children {
		if children[i], err = s.settleTree(ctx, children[i]); err != nil {
			return nil, err
		}
		if recursion, ok := node.(*plan.RecursiveCte); ok {
			children[i] = s.settleRecursion(ctx, recursion, children[i], i == 0)
		}
	}
	if len(children) > 0 {
		if node, err = node.WithChildren(ctx, children...); err != nil {
			return nil, err
		}
	}
	if table, ok := node.(plan.TableIdNode); ok {
		table.Columns().ForEach(s.see)
	}
	switch n := node.(type) {
	case *plan.SetOp:
		return s.settleSetOp(ctx, n)
	case *plan.GroupBy:
		if filtersOnItsResults(ctx, n) {
			err = value.Unsupported("An aggregate of only an outer query's columns, within that query's WHERE,")
		}
	case *plan.Project:
		node, err = computeOnce(ctx, n)
	case *plan.JSONTable:
		node, err = scalar.JSONTable(ctx, n)
	case *plan.SubqueryAlias:
		node = s.settleDerived(ctx, n)
	}
	if err != nil {
		return nil, err
	}
	return changeExpressions(ctx, node, func(e sql.Expression) (sql.Expression, error) { return s.settle(ctx, e) })
}

// computeOnce makes a result such as RAND() the value that was sorted or filtered, where the planner would compute it again.
func computeOnce(ctx *sql.Context, results *plan.Project) (sql.Node, error) {
	below := results.Child
	if sort, ok := below.(*plan.Sort); ok {
		below = sort.Child
	}
	if having, ok := below.(*plan.Having); ok {
		below = having.Child
	}
	first, ok := below.(*plan.Project)
	if !ok || !isVolatile(ctx, first) {
		return results, nil
	}
	computed := idsOf(first)
	return changeExpressions(ctx, results, func(e sql.Expression) (sql.Expression, error) {
		if alias, ok := e.(*expression.Alias); ok && alias.Id() != 0 && slices.Contains(computed, alias.Id()) {
			return changeChildren(ctx, alias, func(sql.Expression) (sql.Expression, error) {
				return expression.NewGetField(int(alias.Id()), alias.Type(ctx), alias.Name(), true), nil
			})
		}
		return e, nil
	})
}

// settleRecursion casts a part of a recursive table to the types of the first part.
func (s *settler) settleRecursion(ctx *sql.Context, table *plan.RecursiveCte, part sql.Node, isFirst bool) sql.Node {
	schema, ids := table.Schema(ctx), idsOf(table)
	if len(part.Schema(ctx)) != len(schema) {
		return part // which the analyzer goes on to refuse
	}
	targets := make([]sql.Type, len(schema))
	for i, column := range part.Schema(ctx) {
		if isFirst { // the schema is shared with each reference to the table
			switch schema[i].Type = value.Common(column.Type, column.Type); value.KindOf(column.Type) {
			case value.Null:
				schema[i].Type = types.LongText
			case value.Decimal:
				schema[i].Type = value.Common(column.Type, value.DecimalType(value.MaxPrecision, 0))
			}
		}
		targets[i], s.types[ids[i]] = schema[i].Type, schema[i].Type
	}
	if columns := s.castColumns(ctx, part, targets); isComputed(columns) {
		return plan.NewProject(ctx, columns, part)
	}
	return part
}

// settleDerived notes the types of a derived table, also where filters look to move into it.
func (s *settler) settleDerived(ctx *sql.Context, table *plan.SubqueryAlias) sql.Node {
	schema, ids := table.Schema(ctx), idsOf(table)
	if len(ids) != len(schema) {
		return table
	}
	mapping := maps.Clone(table.ScopeMapping)
	inner, innerIDs := columnsOf(ctx, table.Child), idsOf(table.Child)
	for i, id := range ids {
		s.types[id] = schema[i].Type
		if field, ok := mapping[id].(*expression.GetField); ok && slices.Contains(innerIDs, field.Id()) {
			mapping[id] = retyped(ctx, field, schema[i].Type)
		} else if ok {
			mapping[id] = inner[i]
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
	case *expression.Equals: // of USING
		return scalar.Bind(ctx, "=", settled.Children()...)
	case *expression.GetField:
		return retyped(ctx, settled, s.types[settled.Id()]), nil
	case *plan.Subquery:
		query, err := s.settleTree(ctx, settled.Query)
		return settled.WithQuery(query), err
	case *aggregate.Call:
		e, err = settled.Retyped(ctx)
	case *aggregate.Window:
		e, err = settled.Retyped(ctx)
	}
	if column, ok := e.(sql.IdExpression); ok && err == nil && column.Id() != 0 {
		s.types[column.Id()] = e.Type(ctx)
		s.see(column.Id())
	}
	return e, err
}

func (s *settler) see(id sql.ColumnId) { s.lastID = max(s.lastID, id) }

// retyped gives a field a type, unless that is nil.
func retyped(ctx *sql.Context, f *expression.GetField, typ sql.Type) sql.Expression {
	if typ == nil {
		return f
	}
	return expression.NewGetFieldWithTable(f.Index(), int(f.TableId()), typ, f.Database(), f.Table(), f.Name(), f.IsNullable(ctx)).WithId(f.Id())
}
