package migrate

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"time"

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

const stagingPrefix = "ccvfs_staging_"

// create loads a staging table, and renames it once it is complete.
func (c *change) create(ctx context.Context, conn database.Conn) error {
	switch _, err := conn.Describe(ctx, c.Table); {
	case errors.Is(err, database.ErrNoTable):
	case err != nil:
		return err
	case c.share.interrupted():
		return c.share.finish(ctx, c.share.mark.Counts)
	case c.Optional:
		return c.share.finish(ctx, Counts{})
	default:
		return fmt.Errorf("table %s already exists", c)
	}
	name, err := conn.Place(ctx, c.Table)
	if err != nil {
		return err
	}
	in, err := c.query(ctx)
	if err != nil {
		return err
	}
	defer in.rows.Close()
	definition, err := c.target.db.Definition(in.columns)
	if err != nil {
		return err
	}
	c.target.dropLeftovers(ctx, conn, name.Schema)
	// The lock tells other processes that the table is no leftover.
	staging := database.Name{Schema: name.Schema, Table: stagingPrefix + strings.ToLower(rand.Text())}
	if _, err := conn.TryLock(ctx, staging.Table); err != nil {
		return err
	}
	err = conn.Exec(ctx, "CREATE TABLE "+staging.In(c.target.db)+" "+definition)
	if err == nil {
		err = c.stage(ctx, conn, staging, in)
	}
	if err == nil {
		err = c.share.once(ctx, c.tally.counts(), func() error { return conn.Rename(context.WithoutCancel(ctx), staging, name) })
	}
	if err != nil {
		_ = conn.Close() // which ends its transaction, and so lets the table go
		c.target.dropStaging(ctx, staging)
	}
	return err
}

func (c *change) stage(ctx context.Context, conn database.Conn, staging database.Name, in *input) error {
	table, err := conn.Describe(ctx, staging.Schema+"."+staging.Table)
	if err != nil {
		return err
	}
	load, err := c.bind(table, in)
	if err != nil {
		return err
	}
	if c.crew != nil {
		return c.stageOnWorkers(ctx, conn, staging, in)
	}
	couriers := c.couriers(conn, c.connections(), load, nil)
	defer couriers[1:].hangUp()
	err = c.transfer(ctx, in.rows, new(cutter), couriers)
	for _, courier := range couriers {
		if err == nil && courier.send != nil {
			err = courier.conn.Exec(ctx, "COMMIT")
		}
	}
	return err
}

// dropStaging also works for a statement that was cancelled. What it fails to drop, dropLeftovers finds later.
func (t *target) dropStaging(ctx context.Context, staging database.Name) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 30*time.Second)
	defer cancel()
	_ = t.connected(ctx, func(conn database.Conn) error { return conn.Exec(ctx, "DROP TABLE IF EXISTS "+staging.In(t.db)) })
}

// dropLeftovers drops the staging tables of processes that died. Those of other users may have to stay.
func (t *target) dropLeftovers(ctx context.Context, conn database.Conn, schema string) {
	names, _ := database.Values(ctx, conn, "SELECT table_name FROM information_schema.tables WHERE table_schema = ? AND table_name LIKE ?",
		schema, strings.ReplaceAll(stagingPrefix, "_", `\_`)+strings.Repeat("_", len(rand.Text())))
	for _, name := range names {
		if free, _ := conn.TryLock(ctx, name); free {
			t.dropStaging(ctx, database.Name{Schema: schema, Table: name})
		}
	}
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
