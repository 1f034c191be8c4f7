package scalar

import (
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/plan"
	"github.com/dolthub/go-mysql-server/sql/types"

	"ccvfs/engine/exact/value"
)

// anyOf binds a comparison with ANY row of a subquery, which IN and ALL are restated as. The operator comes third.
func anyOf(s site) sql.Expression {
	operator := s.word(2)
	right, isSubquery := s.args[1].(*plan.Subquery)
	if !isSubquery {
		fail(sql.ErrUnsupportedSyntax.New("ANY or ALL without a subquery"))
	}
	s = s.with(s.args[:2]...)
	typ := s.comparisonType()
	if isSimple := typ != types.JSON && s.typeOf(0) != types.Boolean; operator == "=" && (typ == nil || isSimple && sameType(s.typeOf(0), s.typeOf(1))) {
		return plan.NewInSubquery(s.ctx, s.args[0], right) // which the planner can turn into a join
	}
	if typ == nil || typ == types.JSON {
		fail(value.Unsupported("Comparing rows or JSON values with those of a subquery"))
	}
	member := s.castToCompare(expression.NewGetField(0, s.typeOf(1), right.QueryString, true), typ)
	var cached *valueSet
	return s.with(s.castToCompare(s.args[0], typ), right, literal(operator)).call(types.Boolean,
		func(ctx *sql.Context, args []sql.Expression, row sql.Row) (any, error) {
			subquery := args[1].(*plan.Subquery)
			if cached == nil || !subquery.Correlated().Empty() || subquery.Volatile() {
				values, err := subquery.EvalMultiple(ctx, row)
				if err != nil {
					return nil, err
				}
				if cached, err = newValueSet(ctx, values, member, typ); err != nil {
					return nil, err
				}
			}
			v, err := args[0].Eval(ctx, row)
			if err != nil {
				return nil, err
			}
			return cached.holdsForAny(ctx, v, operator)
		})
}

type valueSet struct {
	typ             sql.Type
	keys            map[string]bool
	least, greatest any
	hasNull         bool
}

// newValueSet holds the results of evaluating member on each of the values.
func newValueSet(ctx *sql.Context, values []any, member sql.Expression, typ sql.Type) (*valueSet, error) {
	set := &valueSet{typ: typ, keys: map[string]bool{}}
	for _, v := range values {
		v, err := member.Eval(ctx, sql.Row{v})
		if err != nil {
			return nil, err
		}
		if v == nil {
			set.hasNull = true
			continue
		}
		key, err := value.Key(ctx, v, typ)
		if err != nil {
			return nil, err
		}
		set.keys[key] = true
		if set.least == nil || set.order(ctx, v, set.least) < 0 {
			set.least = v
		}
		if set.order(ctx, v, set.greatest) > 0 {
			set.greatest = v
		}
	}
	return set, nil
}

func (s *valueSet) order(ctx *sql.Context, a, b any) int {
	order, _ := value.Compare(ctx, a, b, s.typ) // values of one type always compare
	return order
}

func (s *valueSet) holdsForAny(ctx *sql.Context, v any, operator string) (any, error) {
	if v != nil && len(s.keys) > 0 {
		key, err := value.Key(ctx, v, s.typ)
		if strings.Contains(operator, "=") && s.keys[key] ||
			strings.Contains(operator, ">") && s.order(ctx, v, s.least) > 0 ||
			strings.Contains(operator, "<") && s.order(ctx, v, s.greatest) < 0 {
			return true, err
		}
	}
	if s.hasNull || v == nil && len(s.keys) > 0 {
		return nil, nil
	}
	return false, nil
}
