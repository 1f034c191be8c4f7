package migrate

import (
	"fmt"
	"slices"
	"strings"

	"ccvfs/backends/database"
	"ccvfs/batch"
	"ccvfs/tables"
)

// EveryColumn stands, in ON DUPLICATE KEY UPDATE, for each column that is loaded.
const EveryColumn = "*"

// bind pairs the columns of the query with those of the table.
func (c *change) bind(table *database.Table, in *input) (database.Load, error) {
	load := database.Load{Table: table, Conflict: c.Conflict, Tolerant: c.tally.tolerant()}
	if table.NoRollback != "" {
		return load, fmt.Errorf("%s uses the %s engine, which cannot roll back a failed load; use InnoDB", c, table.NoRollback)
	}
	var err error
	find := func(name string) (column database.Column) {
		if err == nil {
			column, err = c.findColumn(table, name)
		}
		return column
	}
	for _, name := range c.Columns {
		column := find(name)
		if err == nil && slices.Contains(plainColumns(load.Columns), column.Column) {
			err = fmt.Errorf("column %s is listed twice", name)
		}
		load.Columns = append(load.Columns, column)
	}
	if len(c.Columns) == 0 {
		load.Columns = slices.DeleteFunc(slices.Clone(table.Columns), func(column database.Column) bool { return column.Generated })
	}
	load.Updates = nil
	for _, update := range c.Updates {
		if update.Column != EveryColumn {
			load.Updates = append(load.Updates, database.Update{Column: find(update.Column).Name, From: find(update.From).Name})
			continue
		}
		for _, column := range load.Columns {
			load.Updates = append(load.Updates, database.Update{Column: column.Name, From: column.Name})
		}
	}
	if err != nil {
		return load, err
	}
	return load, c.match(load.Columns, in)
}

func (c *change) findColumn(table *database.Table, name string) (database.Column, error) {
	var names []string
	for _, column := range table.Columns {
		names = append(names, column.Name)
	}
	at := slices.Index(names, name)
	if at < 0 {
		at = slices.IndexFunc(names, func(candidate string) bool { return strings.EqualFold(candidate, name) })
	}
	switch {
	case at < 0:
		return database.Column{}, fmt.Errorf("%s has no column %s; it has %s", c, name, strings.Join(names, ", "))
	case table.Columns[at].Generated:
		return database.Column{}, fmt.Errorf("column %s of %s is generated, so it takes no values", name, c)
	}
	return table.Columns[at], nil
}

// match checks that the query has a value for each column, and settles the types that depend on it.
func (c *change) match(columns []database.Column, in *input) error {
	if len(columns) != len(in.columns) || len(columns) == 0 {
		return fmt.Errorf("%s takes %d columns (%s), but the input has %d", c, len(columns),
			database.List(columns, func(column database.Column) string { return column.Name }), len(in.columns))
	}
	for i := range columns {
		column, given := &columns[i], in.columns[i].Type
		switch {
		case column.AnyNumber && given.Kind.Exact():
			column.Type = given
		case column.AnyNumber:
			column.Type = batch.Type{}
		case column.Type.Kind == batch.Text && slices.Contains(c.step.Numerals, i):
			column.AnyNumber = true
		}
	}
	return nil
}

// asColumns describes a table that takes the input as it is.
func (c *change) asColumns(in *input) ([]database.Column, error) {
	columns := make([]database.Column, len(in.columns))
	names := c.Columns
	if len(names) > 0 && c.changes && c.topic == nil {
		names = append(slices.Clip(names), tables.OpColumn)
	}
	if len(names) > 0 {
		columns = make([]database.Column, len(names))
	}
	for i := range columns {
		if i < len(in.columns) {
			columns[i].Column = in.columns[i]
		}
		if len(names) > 0 {
			columns[i].Name = names[i]
		}
		if len(c.step.Types) > 0 {
			columns[i].Type = c.step.Types[i]
		}
	}
	return columns, c.match(columns, in)
}
