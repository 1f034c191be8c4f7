package migrate

import (
	"cmp"
	"context"
	"errors"

	"ccvfs/backends/database"
	"ccvfs/catalog"
	"ccvfs/engine/write"
)

func (c *change) insert(ctx context.Context, conn database.Conn) error {
	table, err := c.target.describe(ctx, conn, c.Table)
	if err != nil {
		return err
	}
	in, err := c.query(ctx)
	if err != nil {
		return err
	}
	defer in.rows.Close()
	if c.changes {
		return c.applyChanges(ctx, conn, table, in)
	}
	load, err := c.bind(table, in)
	if err != nil {
		return err
	}
	if c.share != nil {
		if err := c.claim(ctx, conn, table, in); err != nil {
			return err
		}
		if c.crew != nil {
			return c.insertOnWorkers(ctx, conn, load, in)
		}
		if c.share.ledger != nil && in.rowByRow && !c.share.whole {
			return c.loadShare(ctx, conn, load, in)
		}
	}
	couriers := c.couriers(conn, 1, load, nil)
	if err := couriers[0].connect(ctx); err != nil {
		return err
	}
	if err := c.transfer(ctx, in.rows, new(cutter), couriers); err != nil {
		return err
	}
	return c.share.commit(ctx, conn, c.tally.counts())
}

// loadShare loads the rows of a share that the ledger does not list yet, in parts that commit by themselves.
func (c *change) loadShare(ctx context.Context, conn database.Conn, load database.Load, in *input) error {
	cut := new(cutter)
	c.tally.keepForLedger()
	err := c.share.eachPart(ctx, func(number int64, entry *partEntry) error {
		cut.loaded, cut.number = append(cut.loaded, entry.rowRange), max(cut.number, number)
		return c.tally.recall(entry)
	})
	if err != nil {
		return err
	}
	connections := c.connections()
	if needsOrder(load) {
		connections = 1
	}
	couriers := c.couriers(conn, connections, load, c.share)
	defer couriers.hangUp()
	if err := c.transfer(ctx, in.rows, cut, couriers); err != nil {
		return err
	}
	return c.share.finish(ctx, c.tally.counts())
}

// needsOrder reports whether the order of the rows decides which of them stay.
func needsOrder(load database.Load) bool {
	t := load.Table
	return t.SelfReferring || t.Triggers || t.Unique && (load.Tolerant || !load.Refuses())
}

func (c *change) connections() int {
	fastest := c.target.db.Connections()
	return min(cmp.Or(c.pace.Connections, fastest), fastest)
}

// isEmpty is false for a table with triggers, which may have sent its rows elsewhere.
func (t *target) isEmpty(ctx context.Context, conn database.Conn, table *database.Table) (bool, error) {
	rows, err := database.Values(ctx, conn, "SELECT 1 FROM "+table.In(t.db)+" LIMIT 1")
	return len(rows) == 0 && !table.Triggers, err
}

// remove runs DROP TABLE or TRUNCATE.
func (c *change) remove(ctx context.Context, conn database.Conn) error {
	table, err := c.target.describe(ctx, conn, c.Table)
	if errors.Is(err, catalog.ErrNoTable) && (c.Optional || c.share.interrupted()) {
		return c.share.finish(ctx, Counts{})
	} else if err != nil {
		return err
	}
	verb := "TRUNCATE TABLE "
	if c.Action == write.Drop {
		verb = "DROP TABLE "
	}
	return c.share.once(ctx, Counts{}, func() error { return conn.Exec(ctx, verb+table.In(c.target.db)) })
}
