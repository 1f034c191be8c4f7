package migrate

import (
	"cmp"
	"context"
	"errors"

	"golang.org/x/sync/errgroup"

	"ccvfs/backends/database"
	"ccvfs/batch"
)

// courier takes parts to the database over one connection.
type courier struct {
	db    database.Database
	load  database.Load
	tally *tally
	// share is set when each part commits by itself. Otherwise all go into one transaction, which stays open.
	share *share

	conn database.Conn
	send database.Sender
}

// couriers makes some. The first takes conn over, and the others connect when they get a part.
func (c *change) couriers(conn database.Conn, count int, load database.Load, share *share) (all couriers) {
	for range count {
		all, conn = append(all, &courier{db: c.target.db, load: load, tally: c.tally, share: share, conn: conn}), nil
	}
	return all
}

type couriers []*courier

func (all couriers) hangUp() {
	for _, courier := range all {
		courier.hangUp()
	}
}

// transfer loads the rows through the couriers, whose connections it leaves open.
func (c *change) transfer(ctx context.Context, rows batch.Stream, cut *cutter, all couriers) error {
	parts := make(chan *part)
	load := all[0].load
	cut.tally, cut.columns, cut.encode, cut.pace = c.tally, load.Columns, c.target.db.Encoder(load), c.pace
	cut.out, cut.couriers = parts, len(all)
	cutting, stop := context.WithCancel(ctx)
	defer stop()
	var group errgroup.Group
	// Each courier calls in the next once it has a part, so a small load needs no second connection.
	var serve func(courier *courier, idle couriers)
	serve = func(courier *courier, idle couriers) {
		group.Go(func() error {
			for p := range parts {
				if len(idle) > 0 {
					serve(idle[0], idle[1:])
					idle = nil
				}
				if err := courier.deliver(ctx, p); err != nil {
					stop()
					return err
				}
				cut.spare.Give(p)
			}
			return nil
		})
	}
	serve(all[0], all[1:])
	err := cut.run(cutting, rows)
	close(parts)
	if err := cmp.Or(group.Wait(), err); err != nil {
		return err
	}
	return c.tally.finish()
}

func (c *courier) connect(ctx context.Context) (err error) {
	if c.send != nil {
		return nil
	}
	if c.conn == nil {
		if c.conn, err = c.db.Connect(ctx); err != nil {
			return err
		}
	}
	if c.send, err = c.conn.Sender(ctx, c.load); err != nil || c.share != nil {
		return err
	}
	return c.conn.Exec(ctx, "BEGIN")
}

func (c *courier) hangUp() {
	if c.conn != nil {
		_ = c.conn.Close() // whatever it had not committed is meant to be lost
		c.conn, c.send = nil, nil
	}
}

func (c *courier) deliver(ctx context.Context, p *part) (err error) {
	if c.share != nil {
		err = c.commit(ctx, p)
	} else if err = c.connect(ctx); err == nil {
		err = c.place(ctx, p, 0, len(p.Ends))
	}
	if err != nil {
		c.hangUp() // or another courier might wait for its locks
		return err
	}
	c.tally.written.Add(p.Written)
	return c.tally.refuseAll(p.Refused)
}

// commit loads a part together with its entry in the ledger. After a broken
// connection, that entry tells whether the commit went through.
func (c *courier) commit(ctx context.Context, p *part) error {
	misfits, unsure := len(p.Refused), false
	return retry(ctx, c.hangUp, func() error {
		if err := c.connect(ctx); err != nil {
			return err
		}
		if unsure {
			if found, err := c.share.hasPart(ctx, c.conn, p.number); found || err != nil {
				return err
			}
		}
		p.Written, p.Refused = 0, p.Refused[:misfits]
		err := c.conn.Exec(ctx, "BEGIN")
		if err == nil {
			err = c.place(ctx, p, 0, len(p.Ends))
		}
		if err == nil {
			err = c.share.addPart(ctx, c.conn, p)
		}
		if unsure = err == nil; unsure {
			err = c.conn.Exec(ctx, "COMMIT")
		}
		return err
	})
}

// place sends some rows of a part. If the server refuses them, it halves them until it has found each row at fault.
func (c *courier) place(ctx context.Context, p *part, from, to int) error {
	if from == to {
		return nil
	}
	if err := c.conn.Exec(ctx, "SAVEPOINT ccvfs"); err != nil {
		return err
	}
	ignored, err := c.send(ctx, p.Between(from, to), to-from)
	var refusal *database.Refusal
	if errors.As(err, &refusal) {
		err = c.conn.Exec(ctx, "ROLLBACK TO SAVEPOINT ccvfs")
	}
	if err == nil {
		err = c.conn.Exec(ctx, "RELEASE SAVEPOINT ccvfs")
	}
	switch {
	case err != nil:
		return err
	case refusal == nil:
		p.Written += int64(to - from - ignored)
		return nil
	case to-from == 1:
		if p.Refused = append(p.Refused, p.reject(from, refusal)); !c.tally.hasRoom(len(p.Refused)) {
			return c.tally.refuseAll(p.Refused)
		}
		return nil
	}
	middle := (from + to) / 2
	if err := c.place(ctx, p, from, middle); err != nil {
		return err
	}
	return c.place(ctx, p, middle, to)
}
