package scalar

import (
	"context"
	"maps"
	"strconv"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/plan"
	"github.com/dolthub/go-mysql-server/sql/types"

	"ccvfs/engine/exact/value"
)

// JSONTable follows the paths of a table itself, and leaves go-mysql-server only the conversion of flat
// records. That would take an array for a list of matches, and give each empty NESTED PATH a row.
func JSONTable(ctx *sql.Context, written *plan.JSONTable) (*plan.JSONTable, error) {
	table := *written
	table.RootPath, table.Cols = "$[*]", nil
	root, err := flatten(plan.JSONTableCol{Path: written.RootPath, NestedCols: written.Cols}, &table.Cols)
	if err != nil {
		return nil, err
	}
	blank := record{}
	for i := range table.Cols {
		blank[fieldName(i)] = nil
	}
	table.DataExpr = ofDocuments(1, types.JSON, func(trees []any) (any, error) {
		return types.JSONDocument{Val: root.appendRecords([]any{}, blank, trees[0])}, nil
	})(site{ctx, "json table", []sql.Expression{written.DataExpr}})
	return &table, nil
}

// A record is a row of a JSON_TABLE. It lacks the fields to which ON EMPTY applies.
type record = map[string]any

func fieldName(column int) string { return "c" + strconv.Itoa(column) }

// A jsonColumn is a column of a JSON_TABLE, or a path with columns below it.
type jsonColumn struct {
	*plan.JSONTableColOpts
	field           string
	path            jsonPath
	columns, nested []jsonColumn
}

// flatten adds to flat a column that reads each field of the records.
func flatten(written plan.JSONTableCol, flat *[]plan.JSONTableCol) (c jsonColumn, err error) {
	if c.JSONTableColOpts = written.Opts; written.Opts != nil {
		c.field = fieldName(len(*flat))
		options := *written.Opts
		options.ForOrd, options.Exists = false, false
		if options.Type == types.JSON {
			options.Type = treeType{}
		}
		if *flat = append(*flat, plan.JSONTableCol{Path: "$." + c.field, Opts: &options}); c.ForOrd {
			return c, nil
		}
	}
	for _, inner := range written.NestedCols {
		column, err := flatten(inner, flat)
		if err != nil {
			return c, err
		} else if inner.Opts != nil {
			c.columns = append(c.columns, column)
		} else {
			c.nested = append(c.nested, column)
		}
	}
	c.path, err = parseJSONPath(written.Path, "")
	return c, err
}

// appendRecords adds the rows of each match of the path. They start from the fields of the paths around it.
func (c jsonColumn) appendRecords(records []any, outer record, tree any) []any {
	for i, match := range c.path.find(tree) {
		row, before := maps.Clone(outer), len(records)
		for _, column := range c.columns {
			column.fill(row, match, i+1)
		}
		for _, nested := range c.nested {
			records = nested.appendRecords(records, row, match)
		}
		if len(records) == before {
			records = append(records, row)
		}
	}
	return records
}

func (c jsonColumn) fill(row record, tree any, ordinal int) {
	switch found := c.path.find(tree); {
	case c.ForOrd:
		row[c.field] = int64(ordinal)
	case c.Exists:
		row[c.field] = int64(min(len(found), 1))
	case len(found) == 0:
		delete(row, c.field)
	case len(found) > 1:
		row[c.field] = found
	default:
		row[c.field] = found[0]
		if truth, ok := found[0].(bool); ok && value.KindOf(c.Type) == value.Text {
			row[c.field] = strconv.FormatBool(truth)
		}
	}
}

// treeType stops a JSON column from passing through floats.
type treeType struct{ types.JsonType }

func (treeType) Convert(_ context.Context, tree any) (any, sql.ConvertInRange, error) {
	if tree == nil {
		return nil, sql.InRange, nil
	}
	return types.JSONDocument{Val: tree}, sql.InRange, nil
}
