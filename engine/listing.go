package engine

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/transform"

	"ccvfs/batch"
	"ccvfs/catalog"
)

// listing is one use of a table about the catalog. It looks only at the schemas and tables that its filters let through.
type listing struct {
	heading
	list func(ctx *sql.Context, l *listing) ([]sql.Row, error)
	// filters are conditions that the plan checks again, so ignoring one is safe.
	filters []filter
	uses    int
	rows    []sql.Row // kept, because a join may ask once for each row of its other side
	listed  bool
}

// filter is a condition on some columns of a listing.
type filter struct {
	sql.Expression
	columns []int
}

func newListing(ref reference, columns []batch.Column, list func(*sql.Context, *listing) ([]sql.Row, error)) *listing {
	return &listing{heading: newHeading(ref, columns, sql.Collation_Default), list: list}
}

func (l *listing) PartitionRows(ctx *sql.Context, _ sql.Partition) (sql.RowIter, error) {
	if !l.listed {
		var err error
		if l.rows, err = l.list(ctx, l); err != nil {
			return nil, err
		}
		l.listed = true
	}
	return sql.RowsToRowIter(l.rows...), nil
}

// fields are the values of a row by the upper-case names of their columns.
type fields map[string]any

// row leaves the columns that are not given NULL.
func (l *listing) row(values fields) sql.Row {
	row := make(sql.Row, len(l.schema))
	for i, column := range l.schema {
		row[i] = values[strings.ToUpper(column.Name)]
	}
	return row
}

// admits reports whether a row with these values may pass the filters.
func (l *listing) admits(ctx *sql.Context, known fields) bool {
	row := l.row(known)
	for _, f := range l.filters {
		if !slices.ContainsFunc(f.columns, func(i int) bool { return row[i] == nil }) {
			if verdict, err := sql.EvaluateCondition(ctx, f.Expression, row); err == nil && !sql.IsTrue(verdict) {
				return false
			}
		}
	}
	return true
}

// demanded lists the only values that the filters allow in a column, if they name them.
func (l *listing) demanded(ctx *sql.Context, column string) (values []string, ok bool) {
	for _, f := range l.filters {
		if len(f.columns) != 1 || !strings.EqualFold(l.schema[f.columns[0]].Name, column) {
			continue
		}
		if values, ok = constants(ctx, f.Expression); ok {
			slices.Sort(values)
			return slices.Compact(values), true
		}
	}
	return nil, false
}

// constants evaluates the other side of column = x or column IN (x, y).
func constants(ctx *sql.Context, condition sql.Expression) (values []string, ok bool) {
	switch condition.(type) {
	case *expression.Equals, *expression.InTuple, *expression.HashInTuple:
	default:
		return nil, false
	}
	sides := slices.Clone(condition.Children())
	column := slices.IndexFunc(sides, isField)
	if column < 0 {
		return nil, false
	}
	sides = slices.Delete(sides, column, column+1)
	if tuple, isTuple := sides[0].(expression.Tuple); isTuple {
		sides = tuple
	}
	for _, side := range sides {
		if transform.InspectExpr(ctx, side, func(_ *sql.Context, e sql.Expression) bool { return isField(e) }) {
			return nil, false
		}
		value, err := side.Eval(ctx, nil)
		text, isText := value.(string)
		if err != nil || !isText {
			return nil, false
		}
		values = append(values, text)
	}
	return values, true
}

func isField(e sql.Expression) bool {
	_, ok := e.(*expression.GetField)
	return ok
}

// eachSchema visits the schemas whose name the filters admit in a column. One that
// they name is found without walking the tree, and keeps the name it was asked by.
// A schema that cannot be read costs a warning, not the listing.
func (l *listing) eachSchema(ctx *sql.Context, column string, visit func(name string, space namespace) error) error {
	r := runOf(ctx)
	names, named := l.demanded(ctx, column)
	var spaces []namespace
	if !named {
		var err error
		if spaces, err = r.session.namespaces(ctx); err != nil {
			return err
		}
		for _, space := range spaces {
			names = append(names, space.name())
		}
	}
	for i, name := range names {
		var space namespace
		var err error
		if named {
			space, err = r.session.namespace(ctx, name)
		} else {
			space = spaces[i]
		}
		if err == nil && l.admits(ctx, fields{column: name}) {
			err = visit(name, space)
		}
		if err := r.tolerate(name, err); err != nil {
			return err
		}
	}
	return nil
}

// tolerate turns the failure to read one item of a listing into a warning.
func (r *run) tolerate(name string, err error) error {
	if err != nil && r.ctx.Err() == nil && !errors.Is(err, catalog.ErrNoSchema) && !errors.Is(err, errNoSchema) && SQLError(err).State != "42S02" {
		r.warn(fmt.Sprintf("%s is left out: %s", name, SQLError(err).Message))
	}
	return r.ctx.Err()
}
