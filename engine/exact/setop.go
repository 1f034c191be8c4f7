package exact

import (
	"cmp"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/plan"
	"github.com/dolthub/go-mysql-server/sql/transform"
	"github.com/dolthub/go-mysql-server/sql/types"

	"ccvfs/engine/exact/scalar"
	"ccvfs/engine/exact/value"
)

// settleSetOp leaves go-mysql-server's set operation only the combining of rows. The
// conversions that it would make lose digits and dates, and it skips OFFSET before it sorts.
func (s *settler) settleSetOp(ctx *sql.Context, written *plan.SetOp) (sql.Node, error) {
	branches := written.Children()
	for side, branch := range branches {
		if isConversion(branch) {
			branches[side] = branch.Children()[0]
		}
	}
	leftmost := idsOf(branches[0])
	node, err := s.combine(ctx, combination{written, branches}, nil)
	if err != nil {
		return nil, err
	}
	if len(written.SortConditions) > 0 {
		results := columnsOf(ctx, node)
		node, err = changeExpressions(ctx, plan.NewSort(written.SortConditions, node), func(key sql.Expression) (sql.Expression, error) {
			key, _, err := transform.Expr(ctx, key, func(_ *sql.Context, e sql.Expression) (sql.Expression, transform.TreeIdentity, error) {
				result := resultFor(e, leftmost, results)
				if field, ok := e.(*expression.GetField); ok && result == nil && offeredBy(branches[0]).Contains(field.Id()) {
					return nil, transform.SameTree, sql.ErrUnknownColumn.New(field.Name(), "order clause")
				}
				return cmp.Or(result, e), transform.NewTree, nil
			})
			if err != nil {
				return nil, err
			}
			return s.settle(ctx, key)
		})
	}
	if written.Offset != nil {
		node = plan.NewOffset(written.Offset, node)
	}
	if written.Limit != nil {
		node = plan.NewLimit(written.Limit, node)
	}
	return node, err
}

// resultFor returns the result that a column of the leftmost SELECT becomes, or nil for anything else.
func resultFor(e sql.Expression, leftmost []sql.ColumnId, results []sql.Expression) sql.Expression {
	field, ok := e.(*expression.GetField)
	if !ok {
		return nil
	}
	i := slices.Index(leftmost, field.Id())
	if i < 0 {
		i = slices.IndexFunc(results, func(result sql.Expression) bool {
			return strings.EqualFold(result.(sql.Nameable).Name(), field.Name())
		})
	}
	if i < 0 {
		return nil
	}
	return results[i]
}

// A combination is a set operation with its branches before any cast.
type combination struct {
	*plan.SetOp
	branches []sql.Node
}

// combine casts the branches to their common types, or to those of the set operation around this one.
func (s *settler) combine(ctx *sql.Context, written combination, targets []sql.Type) (node sql.Node, err error) {
	branches := slices.Clone(written.branches)
	left, right := outputsOf(ctx, branches[0]), outputsOf(ctx, branches[1])
	width, hasCollatedValues := len(left), false
	for i := range width {
		unified, typ := scalar.Unify(ctx, left[i], right[i])
		if len(targets) == i {
			targets = append(targets, typ)
		}
		_, coercibility := sql.GetCoercibility(ctx, unified[0])
		hasCollatedValues = hasCollatedValues || isCollated(typ) && coercibility < literalCoercibility
	}
	columns := make([][]sql.Expression, len(branches))
	for side, branch := range branches {
		columns[side] = s.castColumns(ctx, branch, targets)
		if nested, ok := s.combinations[branch]; ok && nested.SetOpType == written.SetOpType && (written.Distinct || !nested.Distinct) && isComputed(columns[side]) {
			if branches[side], err = s.combine(ctx, nested, targets); err != nil {
				return nil, err
			}
			columns[side] = columnsOf(ctx, branches[side])
		}
	}
	// EXCEPT takes the end of its right side for a row of one empty string.
	isPadded := written.SetOpType == plan.ExceptType && width == 1
	for side, branch := range branches {
		if isPadded {
			columns[side] = append(columns[side], s.alias(ctx, "#padding", expression.NewLiteral(int64(0), types.Int64)))
		}
		if isComputed(columns[side]) {
			branches[side] = plan.NewProject(ctx, columns[side], branch)
		}
	}
	if hasCollatedValues && written.SetOpType != plan.UnionType {
		return nil, value.Unsupported("INTERSECT or EXCEPT under a collation other than " + sql.Collation_Default.Name())
	}
	node = plan.NewSetOp(written.SetOpType, branches[0], branches[1], written.Distinct, nil, nil, nil).WithId(written.Id()).WithColumns(written.Columns())
	if isPadded {
		node = plan.NewProject(ctx, columnsOf(ctx, node)[:width], node)
	}
	s.combinations[node] = written
	return node, nil
}

// literalCoercibility is the rank of a literal's collation, which is the connection's.
const literalCoercibility = 4

func (s *settler) castColumns(ctx *sql.Context, query sql.Node, targets []sql.Type) []sql.Expression {
	columns := columnsOf(ctx, query)
	for i, field := range columns {
		if cast := scalar.Cast(ctx, field, targets[i]); cast != field {
			columns[i] = s.alias(ctx, field.(sql.Nameable).Name(), cast)
		}
	}
	return columns
}

func isComputed(columns []sql.Expression) bool {
	return slices.ContainsFunc(columns, func(e sql.Expression) bool {
		_, isAlias := e.(*expression.Alias)
		return isAlias
	})
}

// outputsOf returns the expressions that a query selects, which know how strong their collations are.
func outputsOf(ctx *sql.Context, query sql.Node) []sql.Expression {
	switch query := query.(type) {
	case *plan.Project:
		return query.Projections
	case *plan.SetOp:
		return outputsOf(ctx, query.Left())
	}
	return columnsOf(ctx, query)
}

func (s *settler) alias(ctx *sql.Context, name string, e sql.Expression) sql.Expression {
	s.spareID--
	return expression.NewAlias(ctx, name, e).WithId(s.spareID)
}

func isCollated(t sql.Type) bool {
	return value.KindOf(t) == value.Text && value.Collation(t) != sql.Collation_Default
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
	schema := query.Schema(ctx)
	ids := append(idsOf(query), make([]sql.ColumnId, len(schema))...) // a field without an id is found by name
	fields := make([]sql.Expression, len(schema))
	for i, column := range schema {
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
	case *plan.SetOp:
		return idsOf(query.Left())
	case plan.TableIdNode:
		query.Columns().ForEach(func(id sql.ColumnId) { ids = append(ids, id) })
	default:
		if children := query.Children(); len(children) == 1 {
			return idsOf(children[0])
		}
	}
	return ids
}
