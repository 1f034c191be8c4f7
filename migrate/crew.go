package migrate

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"ccvfs/backends"
	"ccvfs/backends/database"
	"ccvfs/catalog"
	"ccvfs/engine/syntax"
	"ccvfs/settings"
)

// Send has a worker carry out an order, at least once, and returns its warnings. Calls overlap.
// Now and then it tells progress, if that is set, how many rows the latest attempt has read.
type Send func(ctx context.Context, order Order, progress func(rows int64)) (warnings []string, err error)

// crew is the workers of one statement, as its leader sees them.
type crew struct {
	send Send
	say  func(format string, args ...any)
	// base is what all the orders have in common.
	base Order
}

// enlist gives a change its crew, if the job has workers and they can do it.
func (r *run) enlist(ctx context.Context, c *change, a *action) error {
	s := c.share
	resuming := s.mark.Shares > 0
	if r.Send == nil && resuming {
		return errors.New("this run began on workers; go on with --temporal, or begin again with --restart")
	} else if r.Send == nil || !c.Loads() || c.Like || len(c.files) == 0 && !a.late {
		return nil
	}
	setup, obstacle := r.setup(c, a)
	switch {
	case a.late:
		obstacle = "it reads a target"
	case c.topic != nil || c.changes || slices.ContainsFunc(c.files, (*catalog.Table).IsTopic):
		obstacle = "it uses a topic, or changes"
	case c.target.Stream != nil:
		obstacle = "it is printed"
	case c.target.db != nil && s.ledger == nil:
		obstacle = "its target has no ledger"
	case !resuming && (s.mark.hasParts || s.interrupted()):
		obstacle = "it began without them"
	}
	if obstacle != "" && resuming {
		return fmt.Errorf("this run began on workers, and cannot go on there because %s", obstacle)
	} else if obstacle != "" {
		r.host.Say("%s runs here and not on workers, because %s", c.title(), obstacle)
		return nil
	}
	c.crew = &crew{r.Send, r.host.Say, Order{Version: orderVersion, Job: r.record.Job, Schema: r.schema, Setup: setup, Step: a.Step, Pace: r.Pace}}
	if resuming && c.target.db == nil {
		return c.findPublished(ctx)
	}
	return nil
}

// setup lists the statements that have shaped the session before an action, unless a worker may not repeat them.
func (r *run) setup(c *change, a *action) (statements []string, obstacle string) {
	for position, step := range r.Steps[:a.position] {
		if slices.ContainsFunc(r.actions, func(earlier *action) bool { return earlier.position == position }) {
			continue
		}
		parsed, err := c.session.Parse(step.SQL)
		if err != nil {
			return nil, "it follows a change of sql_mode"
		}
		switch _, isStream := parsed.AST.(*syntax.CreateStream); {
		case !shapesSession(parsed.AST):
		case isStream:
			return nil, "it follows the definition of a stream, which may hold a password"
		case strings.Contains(strings.ReplaceAll(step.SQL, "@@", ""), "@"):
			return nil, "it may depend on a variable"
		default:
			statements = append(statements, step.SQL)
		}
	}
	return statements, ""
}

// findPublished adds to the mark the files that workers have written in this run.
func (c *change) findPublished(ctx context.Context) error {
	s := c.share
	names, err := c.fileNames()
	if err != nil {
		return err
	}
	paths, err := c.target.existing(ctx, names)
	s.mark.Files = append(s.mark.Files, slices.DeleteFunc(paths, func(name string) bool { return !strings.Contains(path.Base(name), s.mark.Run) })...)
	return err
}

// dispatch sends the orders off, and adds up each share from its mark as it ends. Calls of outcome do not overlap.
func (c *change) dispatch(ctx context.Context, orders []Order, outcome func(share string) (mark, error)) error {
	const mostWarnings = 20
	const mostWatched = 64 // more shares end often enough, and asking after each would load the server
	var mu sync.Mutex
	var said []string
	group, sending := errgroup.WithContext(ctx)
	group.SetLimit(backends.GroupsAtOnce)
	for i := 0; i < len(orders) && sending.Err() == nil; i++ {
		group.Go(func() error {
			var shown int64
			show := func(rows int64) {
				if rows > shown && c.tally.progress != nil {
					c.tally.progress(int(rows - shown))
					shown = rows
				}
			}
			var watch func(int64)
			if c.tally.progress != nil && len(orders) <= mostWatched {
				watch = show
			}
			warnings, err := c.crew.send(sending, orders[i], watch)
			if err != nil {
				return err
			}
			mu.Lock()
			defer mu.Unlock()
			for _, warning := range warnings {
				if len(said) < mostWarnings && !slices.Contains(said, warning) {
					c.crew.say("warning: %s", warning)
					said = append(said, warning)
				}
			}
			m, err := outcome(orders[i].Share)
			if err == nil && m.State == "" {
				err = fmt.Errorf("a worker has loaded a share, but not into %s as this machine finds it", c.title())
			}
			if err != nil {
				return err
			}
			show(m.Counts.Read)
			c.tally.scanned.Add(m.Counts.Read)
			c.tally.given.Add(m.Counts.Read)
			c.tally.written.Add(m.Counts.Written)
			return c.tally.refuseAll(m.Rejects)
		})
	}
	if err := group.Wait(); err != nil {
		return err
	} else if err := context.Cause(ctx); err != nil {
		return err
	}
	return c.tally.finish()
}

// insertOnWorkers gives the statement's own share one empty part while its
// workers may have loaded rows, so that it is known for a partial load like any other.
func (c *change) insertOnWorkers(ctx context.Context, conn database.Conn, load database.Load, in *input) error {
	s := c.share
	begunBefore, err := s.hasPart(ctx, conn, 1)
	if err == nil && !begunBefore {
		err = s.beginAfresh(ctx, conn)
	}
	if err != nil {
		return err
	}
	obstacle := ""
	if needsOrder(load) {
		obstacle = "the table's keys or triggers need its rows in order"
	}
	orders, err := c.orders(ctx, in, obstacle)
	if err == nil {
		err = s.save(ctx, begun, Counts{})
	}
	if err == nil && !begunBefore {
		err = s.addPart(ctx, conn, &part{number: 1})
	}
	if err != nil {
		return err
	}
	c.tally.keepForLedger()
	if err := c.loadOnWorkers(ctx, orders, c.Table); err != nil {
		s.dismiss(ctx)
		return err
	}
	return s.finish(ctx, c.tally.counts())
}

// stageOnWorkers always begins afresh, as each attempt has a staging table of its own.
func (c *change) stageOnWorkers(ctx context.Context, conn database.Conn, staging database.Name, in *input) error {
	if err := c.share.beginAfresh(ctx, conn); err != nil {
		return err
	}
	orders, err := c.orders(ctx, in, "")
	if c.share.mark.Shares = 0; err == nil {
		err = c.share.save(ctx, begun, Counts{})
	}
	if err != nil {
		return err
	}
	return c.loadOnWorkers(ctx, orders, staging.Schema+"."+staging.Table)
}

func (c *change) loadOnWorkers(ctx context.Context, orders []Order, table string) error {
	for i := range orders {
		orders[i].Table = table
	}
	l := c.share.ledger
	return c.dispatch(ctx, orders, func(name string) (m mark, err error) {
		if m, err = l.read(ctx, name); err != nil || m.Counts.Rejected == 0 {
			return m, err
		}
		return m, (&share{name: name, ledger: l}).eachPart(ctx, func(_ int64, entry *partEntry) error {
			return c.tally.refuseAll(slices.Concat(entry.Skipped, entry.Refused))
		})
	})
}

const ofWorkers = " WHERE job = ? AND share_name LIKE ?"

// beginAfresh forgets the shares of earlier workers, and gives the next ones other names.
func (s *share) beginAfresh(ctx context.Context, conn database.Conn) error {
	s.mark.Run, s.mark.Shares, s.mark.Seams = newTag(), 0, nil
	return conn.Exec(ctx, "DELETE FROM "+s.ledger.table+ofWorkers, s.ledger.job, s.name+".%")
}

// dismiss shuts the workers out after a failure, and notes it if they have
// loaded nothing. Where that fails, the next attempt only takes more care than it need.
func (s *share) dismiss(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 10*time.Second)
	defer cancel()
	l := s.ledger
	if l.owner = rand.Text(); s.save(ctx, begun, Counts{}) != nil {
		return
	}
	loaded, err := database.Values(ctx, l.conn, "SELECT 1 FROM "+l.table+ofWorkers+" AND (part > 0 OR owner = '') LIMIT 1", l.job, s.name+".%")
	if err == nil && len(loaded) == 0 && s.dropParts(ctx) == nil {
		s.mark.Shares = 0
		_ = s.save(ctx, begun, Counts{})
	}
}

// writeOnWorkers has each share publish files of its own. Their names hold the
// run's tag, so that no late worker can touch those of another run.
func (d *delivery) writeOnWorkers(ctx context.Context) error {
	in, err := d.query(ctx)
	if err != nil {
		return err
	}
	if err := in.rows.Close(); err != nil {
		return err
	}
	s, store := d.share, d.target.store
	orders, err := d.orders(ctx, in, "")
	if err != nil {
		return err
	}
	for i := range orders {
		o := &orders[i]
		o.Writing = append(d.settings.Given(settings.Reading), d.settings.Given(settings.Writing)...)
		o.Names = FileNames{Dir: d.names.Dir, Stem: d.names.Stem, Suffix: d.names.Suffix}
		if s.mark.Shares > 1 || d.settings.MaxFileSize > 0 || d.needsTag() {
			o.Names.Stem += "__" + s.mark.Run + "__" + o.Share[strings.LastIndexByte(o.Share, '.')+1:]
		}
		s.mark.Files = append(s.mark.Files, o.Names.path("", min(int(d.settings.MaxFileSize), 1)))
	}
	s.mark.Files = slices.Compact(slices.Sorted(slices.Values(s.mark.Files)))
	if err := s.aboutToCommit(ctx, Counts{}); err != nil {
		return err
	}
	d.tally.keepForLedger()
	var manifests []string
	err = d.dispatch(ctx, orders, func(name string) (mark, error) {
		journal, err := openManifest(ctx, store, d.crew.base.Job+"-"+name)
		if err != nil {
			return mark{}, err
		}
		d.paths, manifests = append(d.paths, journal.marks[name].Files...), append(manifests, journal.path)
		return journal.marks[name], nil
	})
	if err != nil {
		return err
	}
	stale := d.own
	if d.settings.WriteMode == settings.Overwrite {
		stale = slices.Concat(d.own, d.old)
	}
	if err := d.conclude(ctx, slices.Clone(stale)); err != nil {
		return err
	}
	return d.removeAll(ctx, manifests)
}
