package migrate

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"

	"ccvfs/backends/database"
	"ccvfs/engine"
	"ccvfs/engine/write"
	"ccvfs/settings"
)

var errNoLeader = errors.New("the job has stopped, or the worker's target is not the job's")

// Retryable reports whether an order that failed may succeed when it is given again. InnoDB
// locks gaps, so an order can wait on a worker that hangs in another share; giving up frees
// this worker to take that share over, which ends the other's connections.
func Retryable(err error) bool {
	return errors.Is(err, errRunning) || errors.Is(err, database.ErrTransient) || errors.Is(err, database.ErrLocked)
}

// Work carries out an order in a new session. It may be given the same order
// any number of times, even while an earlier attempt is still running.
func (ts *Targets) Work(ctx context.Context, session *engine.Session, order Order, progress func(rows int64)) (warnings []string, err error) {
	c, err := ts.accept(ctx, session, &order)
	if err != nil {
		return nil, err
	}
	s := c.share
	c.tally.progress = func(int) { progress(c.tally.scanned.Load()) }
	if c.target.db != nil {
		err = c.joinLedger(ctx)
		defer s.ledger.close()
	} else {
		err = c.joinManifest(ctx)
	}
	if err == nil {
		s.mark, err = s.journal.read(ctx, s.name)
	}
	if err != nil || s.mark.State == done && c.target.hasAll(ctx, s.mark.Files) {
		return nil, err
	}
	// Parts have their rejects with them. Any other load leaves them to its mark.
	s.mark.Rejects = nil
	c.tally.keep = func(reject storedReject) {
		if c.tally.unrecorded == nil {
			s.mark.Rejects = append(s.mark.Rejects, reject)
		}
	}
	err = c.apply(gathering(ctx, &warnings))
	return append(session.Warnings(), warnings...), err
}

// accept makes the change that an order asks for, on a target of its own that it may adjust.
func (ts *Targets) accept(ctx context.Context, session *engine.Session, order *Order) (*change, error) {
	if order.Version != orderVersion {
		return nil, errors.New("the job is run by another release of ccvfs")
	}
	session.View().Confine(order.Input)
	if err := session.Use(ctx, order.Schema); err != nil {
		return nil, fmt.Errorf("%w; start workers with the job's sources under the same names, or with --job for a DataX job", err)
	}
	for _, text := range order.Setup {
		parsed, err := session.Parse(text)
		if err == nil {
			_, err = session.Exec(ctx, parsed)
		}
		if err != nil {
			return nil, err
		}
	}
	parsed, err := session.Parse(order.Step.SQL)
	if err != nil {
		return nil, err
	}
	statement, err := write.Read(parsed.AST, session.Schema())
	if statement == nil || statement.Query == nil || len(order.Input) == 0 {
		return nil, errors.Join(errors.New("the order loads nothing"), err)
	}
	c, err := ts.aim(ctx, session, statement)
	if err != nil {
		return nil, err
	}
	own := *c.target
	c.target, c.order, c.share = &own, order, &share{name: order.Share}
	c.step, c.pace, c.tally.limit = order.Step, order.Pace, order.Limit
	c.Action, c.Optional = write.Insert, false // the leader has made the table
	return c, nil
}

func (t *target) hasAll(ctx context.Context, paths []string) bool {
	return !slices.ContainsFunc(paths, func(path string) bool { _, err := t.store.Stat(ctx, path); return err != nil })
}

// joinLedger first ends the connections of earlier attempts: a worker that hangs keeps its row locks.
func (c *change) joinLedger(ctx context.Context) error {
	const mostConnections = 12
	o, db := c.order, marked{Database: c.target.db}
	for slot := range mostConnections {
		db.locks = append(db.locks, fmt.Sprint("ccvfs share ", digest(o.Job, o.Share), " ", slot))
	}
	l := &ledger{db: db, job: o.Job, owner: rand.Text(), leader: &o.Leader}
	c.Table, c.target.db, c.share.ledger, c.share.journal = o.Table, db, l, workerLedger{l}
	return l.do(ctx, func(conn database.Conn) error {
		name, err := conn.Place(ctx, ledgerName)
		if l.table = name.In(db); err != nil {
			return err
		}
		return conn.Evict(ctx, db.locks)
	})
}

// marked is a database whose connections each hold one of the locks, by which they can be found.
type marked struct {
	database.Database
	locks []string
}

func (m marked) Connect(ctx context.Context) (database.Conn, error) {
	conn, err := m.Database.Connect(ctx)
	if err != nil {
		return nil, err
	}
	err = conn.WaitLess(ctx)
	for i, taken := 0, false; i < len(m.locks) && !taken && err == nil; i++ {
		taken, err = conn.TryLock(ctx, m.locks[i])
	}
	if err != nil {
		_ = conn.Close() // it has done nothing
	}
	return conn, err
}

// workerLedger lets only a share's owner call it done, and nobody begin it
// again. Nothing is written unless the leader still leads.
type workerLedger struct{ *ledger }

func (l workerLedger) write(ctx context.Context, share string, m mark) error {
	return l.do(ctx, func(conn database.Conn) error {
		err := conn.Exec(ctx, "BEGIN")
		if err == nil && m.State == done {
			err = l.fence(ctx, conn, share)
		}
		if err == nil {
			err = l.put(ctx, conn, share, m)
		}
		if err == nil && m.State != done {
			err = l.fence(ctx, conn, share)
		}
		if err != nil {
			return err
		}
		return conn.Exec(ctx, "COMMIT")
	})
}

// fenceLeader is fence for the statement that a worker's share belongs to.
func (l *ledger) fenceLeader(ctx context.Context, conn database.Conn) error {
	if l.leader == nil {
		return nil
	}
	owned, err := l.owns(ctx, conn, l.leader.Share, l.leader.Owner)
	if err == nil && !owned {
		return errNoLeader
	}
	return err
}

// joinManifest gives the share a manifest of its own, since no store can merge the writes of many.
func (c *change) joinManifest(ctx context.Context) (err error) {
	o := c.order
	if c.target.store == nil {
		return errNoLeader
	}
	if c.settings, err = settings.Default().With(o.Writing...); err != nil {
		return err
	}
	// The leader has seen to writeMode. What has these names is from another attempt at this share.
	c.settings.WriteMode, c.target.Names = settings.Overwrite, &o.Names
	own, err := openManifest(ctx, c.target.store, o.Job+"-"+o.Share)
	c.share.journal = workerManifest{own, o}
	return err
}

// workerManifest stops a worker before it publishes, if its run is over.
type workerManifest struct {
	*manifest
	order *Order
}

func (m workerManifest) write(ctx context.Context, share string, new mark) error {
	job, err := openManifest(ctx, m.store, m.order.Job)
	if err != nil {
		return err
	}
	if lead := job.marks[m.order.Leader.Share]; lead.State != committing || lead.Run != m.order.Leader.Run {
		return errNoLeader
	}
	return m.manifest.write(ctx, share, new)
}
