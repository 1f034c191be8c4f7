package scalar

import (
	"slices"
	"strconv"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/plan"
	"github.com/dolthub/go-mysql-server/sql/types"

	"ccvfs/engine/exact/value"
)

// anyOf binds a comparison with ANY row of a subquery, which IN and ALL are restated as. The operator comes third.
func anyOf(s site) sql.Expression {
	s.takes(3, 3)
	subquery, isSubquery := s.args[1].(*plan.Subquery)
	if !isSubquery {
		fail(sql.ErrUnsupportedSyntax.New("ANY or ALL without a subquery"))
	}
	operator, schema := s.word(2), subquery.Query.Schema(s.ctx)
	sought, isRow := s.args[0].(expression.Tuple)
	if !isRow {
		sought = expression.Tuple{s.args[0]}
	}
	if len(sought) != len(schema) || isRow && operator != "=" {
		fail(sql.ErrInvalidOperandColumns.New(len(sought), len(schema)))
	}
	var args, members []sql.Expression
	for i, column := range schema {
		pair := s.with(sought[i], expression.NewGetField(i, column.Type, column.Name, true))
		typ := pair.comparisonType()
		if isAlike := typ == nil || sameType(pair.typeOf(0), column.Type) && column.Type != types.Boolean; isAlike && typ != types.JSON && !isRow && operator == "=" {
			return plan.NewInSubquery(s.ctx, sought[0], subquery)
		} else if typ == nil || typ == types.JSON {
			fail(value.Unsupported("This comparison with a subquery of " + column.Type.String()))
		}
		args, members = append(args, Cast(s.ctx, pair.castToCompare(sought[i], typ), typ)), append(members, Cast(s.ctx, pair.castToCompare(pair.args[1], typ), typ))
	}
	var cached *rowSet
	call := &Call{Name: "in subquery", Args: append(args, subquery), typ: types.Boolean}
	if isRow || operator != "=" {
		// Nothing may take the subquery for a single value.
		call.Name, call.volatile, call.Args[len(members)] = "any "+operator, true, plan.NewExistsSubquery(subquery)
	}
	call.eval = func(ctx *sql.Context, args []sql.Expression, row sql.Row) (_ any, err error) {
		subquery, ok := args[len(members)].(*plan.Subquery)
		if !ok {
			subquery = args[len(members)].(*plan.ExistsSubquery).Query
		}
		if cached == nil || !subquery.Correlated().Empty() || subquery.Volatile() {
			if cached, err = collectRows(ctx, subquery, row, members); err != nil {
				return nil, err
			}
		}
		sought, err := keyRow(ctx, args[:len(members)], row)
		if err != nil {
			return nil, err
		}
		return cached.holdsForAny(ctx, sought, operator), nil
	}
	return call
}

// A keyedRow has a key for each of its values, which is empty for NULL.
type keyedRow struct {
	first any
	keys  []string
}

func keyRow(ctx *sql.Context, exprs []sql.Expression, row sql.Row) (keyed keyedRow, _ error) {
	for i, e := range exprs {
		v, err := e.Eval(ctx, row)
		key := ""
		if v != nil && err == nil {
			key, err = value.Key(ctx, v, e.Type(ctx))
			key = strconv.Itoa(len(key)) + ":" + key
		}
		if err != nil {
			return keyed, err
		}
		if keyed.keys = append(keyed.keys, key); i == 0 {
			keyed.first = v
		}
	}
	return keyed, nil
}

func (r keyedRow) hasNull() bool { return slices.Contains(r.keys, "") }

// mayEqual reports whether two rows differ only where one is NULL.
func (r keyedRow) mayEqual(other keyedRow) bool {
	return slices.EqualFunc(r.keys, other.keys, func(a, b string) bool { return a == b || a == "" || b == "" })
}

// A rowSet is the distinct rows of a subquery.
type rowSet struct {
	seen            map[string]bool
	whole, partial  []keyedRow // without and with NULL
	typ             sql.Type   // of the first column
	least, greatest any
}

func collectRows(ctx *sql.Context, subquery *plan.Subquery, outer sql.Row, members []sql.Expression) (*rowSet, error) {
	results, err := subquery.EvalMultiple(ctx, outer)
	if err != nil {
		return nil, err
	}
	set := &rowSet{seen: map[string]bool{}, typ: members[0].Type(ctx)}
	for _, result := range results {
		values, isRow := result.([]any)
		if !isRow {
			values = []any{result}
		}
		row, err := keyRow(ctx, members, values)
		if err != nil {
			return nil, err
		}
		set.add(ctx, row)
	}
	return set, nil
}

func (s *rowSet) add(ctx *sql.Context, row keyedRow) {
	key := strings.Join(row.keys, ",")
	if s.seen[key] {
		return
	}
	if s.seen[key] = true; row.hasNull() {
		s.partial = append(s.partial, row)
		return
	}
	s.whole = append(s.whole, row)
	if s.least == nil || s.order(ctx, row.first, s.least) < 0 {
		s.least = row.first
	}
	if s.order(ctx, row.first, s.greatest) > 0 {
		s.greatest = row.first
	}
}

func (s *rowSet) order(ctx *sql.Context, a, b any) int {
	order, _ := value.Compare(ctx, a, b, s.typ) // values of one type always compare
	return order
}

func (s *rowSet) holdsForAny(ctx *sql.Context, row keyedRow, operator string) any {
	if !row.hasNull() && len(s.whole) > 0 && (strings.Contains(operator, "=") && s.seen[strings.Join(row.keys, ",")] ||
		strings.Contains(operator, ">") && s.order(ctx, row.first, s.least) > 0 ||
		strings.Contains(operator, "<") && s.order(ctx, row.first, s.greatest) < 0) {
		return true
	}
	if slices.ContainsFunc(s.partial, row.mayEqual) || row.hasNull() && slices.ContainsFunc(s.whole, row.mayEqual) {
		return nil
	}
	return false
}
