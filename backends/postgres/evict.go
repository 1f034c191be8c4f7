package postgres

import (
	"context"
	"strconv"
	"strings"
)

func (c *conn) Evict(ctx context.Context, keys []string) error {
	var numbers []string
	for _, key := range keys {
		numbers = append(numbers, strconv.FormatInt(lockNumber(key), 10))
	}
	return c.Exec(ctx, "SELECT pg_terminate_backend(pid) FROM pg_locks WHERE locktype = 'advisory' AND objsubid = 1 AND granted"+
		" AND pid <> pg_backend_pid() AND (classid::bigint << 32 | objid::bigint) IN ("+strings.Join(numbers, ", ")+")")
}

// WaitLess has nothing to do, since PostgreSQL locks no gaps between rows.
func (*conn) WaitLess(context.Context) error { return nil }
