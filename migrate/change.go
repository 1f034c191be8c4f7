package migrate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"ccvfs/backends"
	"ccvfs/backends/database"
	"ccvfs/backends/kafka"
	"ccvfs/batch"
	"ccvfs/catalog"
	"ccvfs/engine"
	"ccvfs/engine/write"
	"ccvfs/settings"
	"ccvfs/tables"
)

// change is one execution of a statement that writes.
type change struct {
	*write.Statement
	target  *target
	session *engine.Session
	// settings are the target's, for this table.
	settings settings.Settings
	// files are the tables of files that the query reads.
	files []*catalog.Table
	tally *tally
	// changes says that the query reads inserts, updates and deletes.
	changes bool
	// topic is set if the table is one, and producer once it is being written.
	topic    *catalog.Topic
	producer *kafka.Producer

	// The rest is set only in a job.
	step  Step
	pace  Pace
	share *share
	// followed is the topic that the query reads round by round.
	followed *catalog.Topic
	// A change with a crew has workers load its rows. Theirs have an order.
	crew  *crew
	order *Order
}

// prepare finds the target and the input of a statement, and reads no rows.
func (ts *Targets) prepare(ctx context.Context, session *engine.Session, statement *write.Statement) (*change, error) {
	c, err := ts.aim(ctx, session, statement)
	if err != nil || c.Query == nil {
		return c, err
	}
	described, err := session.Plan(ctx, c.Query)
	if err == nil && slices.ContainsFunc(described.Tables, mixesSuffixes) { // a later file may be the one with changes
		described, err = session.Describe(ctx, &engine.Statement{AST: c.Query})
	}
	if err != nil {
		return nil, err
	}
	c.files, c.tally.limit = described.Tables, c.settings.ErrorLimit
	c.changes = described.Changes && !c.Like
	for _, table := range c.files {
		if c.tally.expected += table.Rows(); !c.tally.tolerant() {
			c.tally.limit = table.Settings.ErrorLimit
		}
	}
	return c, nil
}

func mixesSuffixes(table *catalog.Table) bool {
	files := table.Files()
	_, first := splitSuffix(files[0].Path)
	return slices.ContainsFunc(files, func(file backends.Entry) bool { _, suffix := splitSuffix(file.Path); return suffix != first })
}

// aim is the part of prepare that leaves the query alone.
func (ts *Targets) aim(ctx context.Context, session *engine.Session, statement *write.Statement) (*change, error) {
	if topic, err := session.View().Topic(ctx, statement.Target, statement.Table); err != nil {
		return nil, err
	} else if topic != nil {
		return &change{Statement: statement, target: ts.topicTarget(topic), topic: topic, session: session, settings: topic.Settings, tally: new(tally)}, nil
	}
	t := ts.find(statement.Target)
	if t == nil {
		return nil, fmt.Errorf("%s cannot be written: sources are read-only, and --target NAME=URL makes a target", statement)
	}
	c := &change{Statement: statement, target: t, session: session, settings: t.Settings, tally: new(tally)}
	if t.db != nil || t.Names != nil {
		return c, nil
	}
	schema, err := session.View().Schema(ctx, t.Name)
	if err == nil {
		_, err = c.fileNames()
	}
	if err == nil {
		c.settings, err = schema.Settings(ctx, c.Table)
	}
	return c, err
}

func (c *change) apply(ctx context.Context) (err error) {
	defer func() { err = errors.Join(err, c.tally.log.close()) }()
	if c.topic != nil {
		return c.applyToTopic(ctx)
	} else if c.target.db == nil {
		return c.applyToFiles(ctx)
	}
	return c.target.connected(ctx, func(conn database.Conn) error {
		switch c.Action {
		case write.Insert:
			return c.insert(ctx, conn)
		case write.Create:
			return c.create(ctx, conn)
		}
		return c.remove(ctx, conn)
	})
}

// input is a running query.
type input struct {
	columns []batch.Column
	// rows has the columns and then, if the query is row by row, each row's file, line and perhaps record.
	rows     batch.Stream
	rowByRow bool
}

// query starts the statement's query, with verified types. The caller closes its rows.
func (c *change) query(ctx context.Context) (*input, error) {
	hooks := engine.Hooks{Reject: c.tally.skip, Progress: c.tally.advance, Carry: []string{catalog.FileColumn, catalog.LineColumn}}
	if c.tally.tolerant() {
		hooks.Carry = append(hooks.Carry, catalog.RecordColumn)
	}
	carried := len(hooks.Carry)
	if c.changes {
		hooks.Carry = slices.Insert(hooks.Carry, 0, tables.OpColumn)
	}
	result, err := c.session.Select(ctx, c.Query, hooks)
	if err != nil {
		return nil, err
	}
	in := &input{result.Columns, result.Rows, result.RowByRow}
	if c.files, c.tally.rowByRow = result.Tables, in.rowByRow; in.rowByRow {
		in.columns = in.columns[:len(in.columns)-carried]
	}
	if err = c.checkRound(in); err == nil && c.changes && !in.rowByRow {
		err = errChangesCombined
	}
	if err = cmp.Or(err, c.order.check(c.files, in)); err != nil {
		return nil, errors.Join(err, in.rows.Close())
	}
	if c.Like {
		in.rows, err = batch.Of(), in.rows.Close()
	}
	// A stream may be closed again, by the caller's defer.
	in.rows = batch.Finally(in.rows, func(bool) error { return nil })
	return in, err
}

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

// check reads the whole input and counts its bad rows, as far as that needs no writing.
// Without a table, the rows are checked as for one that takes them as they are.
func (c *change) check(ctx context.Context, table *database.Table) (err error) {
	defer func() { err = errors.Join(err, c.tally.log.close()) }()
	in, err := c.query(ctx)
	if err != nil {
		return err
	}
	defer in.rows.Close()
	var load database.Load
	if table == nil {
		load.Columns, err = c.asColumns(in)
	} else {
		load, err = c.bind(table, in)
	}
	if err == nil {
		err = batch.Each(ctx, c.sift(in, load.Columns), func(*batch.Batch) error { return nil })
	}
	if err != nil {
		return err
	}
	return c.tally.finish()
}
