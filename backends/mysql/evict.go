package mysql

import (
	"context"

	"ccvfs/backends/database"
)

func (c *conn) Evict(ctx context.Context, keys []string) error {
	for _, key := range keys {
		holder, err := database.Values(ctx, c, "SELECT COALESCE(NULLIF(IS_USED_LOCK(?), CONNECTION_ID()), 0)", key)
		if err != nil {
			return err
		}
		if holder[0] != "0" {
			_ = c.Exec(ctx, "KILL "+holder[0]) // it may just have ended by itself
		}
	}
	return nil
}

func (c *conn) WaitLess(ctx context.Context) error {
	return c.Exec(ctx, "SET innodb_lock_wait_timeout = 10")
}
