package migrate

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"time"

	"ccvfs/backends/database"
)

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
