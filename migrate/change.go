package migrate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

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
