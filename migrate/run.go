package migrate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"ccvfs/backends"
	"ccvfs/backends/database"
	"ccvfs/backends/local"
	"ccvfs/catalog"
	"ccvfs/engine"
	"ccvfs/engine/write"
	"ccvfs/tables"
)

// run is one attempt at a job.
type run struct {
	*Job
	targets *Targets
	host    Host

	actions []*action
	input   string
	record  Record
	// follows says that the job reads a topic, so that it is never done: its next attempt goes on from its offsets.
	follows bool
	schema  string // the current one, when the job begins

	// folder is the job's folder in the history.
	folder   backends.Store
	journals map[*target]journal
	// own has the connections that run SQL in a database's own dialect.
	own     map[*target]database.Conn
	closers []func()
}

// Run starts a job, resumes it, or finds that it has nothing to do.
func (ts *Targets) Run(ctx context.Context, job *Job, host Host) (Record, error) {
	r := &run{Job: job, targets: ts, host: host, journals: map[*target]journal{}, own: map[*target]database.Conn{}}
	r.record = Record{Version: formatVersion, Name: job.Name, Run: newTag(), Status: Running, Started: time.Now().UTC()}
	defer func() {
		for _, release := range slices.Backward(r.closers) {
			release()
		}
	}()
	err := r.attempt(ctx)
	return r.record, err
}

func (r *run) attempt(ctx context.Context) (err error) {
	if err := r.plan(ctx); err != nil {
		return err
	}
	if r.DryRun {
		r.record.Status = Checked
		r.record.Counts, err = r.check(ctx)
		return err
	}
	if len(r.actions) == 0 {
		r.record.Status = Finished
		return r.execute(ctx)
	}
	if err := r.open(ctx); err != nil {
		return err
	}
	resuming, err := r.decide(ctx)
	if err != nil || r.record.Status == AlreadyLoaded {
		return err
	}
	if err := writeJSON(ctx, r.folder, r.record.Run+".json", r.record); err != nil {
		return err
	}
	if !resuming {
		err = r.begin(ctx)
	}
	if err == nil {
		err = r.execute(ctx)
	}
	if err == nil && !r.follows {
		err = r.home().write(ctx, headName, mark{State: done, Run: r.record.Run, Input: r.input})
	}
	if r.record.Status, r.record.Ended = Finished, time.Now().UTC(); ctx.Err() != nil && err != nil {
		r.record.Status = Interrupted
	} else if err != nil {
		r.record.Status, r.record.Error = Failed, engine.SQLError(err).Message
	}
	return errors.Join(err, writeJSON(context.WithoutCancel(ctx), r.folder, r.record.Run+".json", r.record))
}

// open takes the job's locks and opens a journal for each target.
func (r *run) open(ctx context.Context) (err error) {
	h, job := r.targets.history, r.record.Job
	var lock *os.File
	if err := awaitLock(ctx, func() (bool, error) { lock, err = h.lock(job); return lock != nil, err }); err != nil {
		return err
	}
	r.closers = append(r.closers, func() { _ = lock.Close() })
	if r.folder, err = local.Open(h.folder(job)); err != nil {
		return err
	}
	r.closers = append(r.closers, func() { _ = r.folder.Close() })
	for _, name := range r.record.Targets {
		t := r.targets.find(name)
		if t.isTopic {
			r.journals[t], err = openManifest(ctx, r.folder, digest(t.Name))
		} else if t.db == nil {
			r.journals[t], err = openManifest(ctx, t.store, job)
		} else {
			r.journals[t], err = r.openLedger(ctx, t)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *run) openLedger(ctx context.Context, t *target) (journal, error) {
	for other, opened := range r.journals {
		if other.address() == t.address() {
			return opened, nil
		}
	}
	l, err := openLedger(ctx, t.db, r.record.Job)
	if r.closers = append(r.closers, l.close); !errors.Is(err, errNoLedger) {
		return l, err
	}
	r.host.Say("%s does not let this user make or use the table %s, so each statement is one transaction, and only this machine remembers the job", t.Name, ledgerName)
	return openManifest(ctx, r.folder, digest(t.address()))
}

// connected lends work that only reads a session, which is the ledger's if there is one.
func (r *run) connected(ctx context.Context, t *target, work func(database.Conn) error) error {
	if l, ok := r.journals[t].(*ledger); ok {
		return l.do(ctx, work)
	}
	return t.connected(ctx, work)
}

// home is the journal that has the mark of the job as a whole.
func (r *run) home() journal { return r.journals[r.actions[0].target] }

// decide reports whether an unfinished run goes on. Otherwise a new run begins, unless the status is AlreadyLoaded.
func (r *run) decide(ctx context.Context) (resuming bool, err error) {
	head, err := r.home().read(ctx, headName)
	if err != nil || head.State == "" {
		return false, err
	}
	loaded, remains := false, false // what the last run loaded, and whether a new one would load on top of it
	for _, a := range r.actions {
		if !a.loads() {
			continue
		}
		m, err := r.journals[a.target].read(ctx, a.shareName())
		if err == nil && m.Shares > 0 && m.State == begun { // taking the mark shuts the last leader's workers out
			err = r.journals[a.target].write(ctx, a.shareName(), m)
		}
		if err != nil {
			return false, err
		}
		if !m.hasParts && m.Progress == nil && m.State != committing && m.State != done {
			continue
		}
		if loaded = true; !a.clears && !remains {
			if remains, err = r.hasRows(ctx, a, m); err != nil {
				return false, err
			}
		}
	}
	switch same := head.Input == r.input; {
	case r.Restart && remains && !r.Force && (same || head.State != done):
		return false, errors.New("--restart would load on top of the rows of the last run; clear the target first, or add --force")
	case r.Restart:
	case head.State == done && same && remains:
		r.record.Status = AlreadyLoaded
	case head.State == done:
		if remains {
			r.host.Say("the input has changed since the last run, so all of it is loaded on top")
		}
	case same:
		r.host.Say("resuming the run of %s", head.Run[:len("20060102T150405")])
		r.record.Run = head.Run
		return true, nil
	case loaded:
		return false, errors.New("the input has changed since this job loaded part of it; --restart begins again")
	}
	return false, nil
}

// hasRows reports whether the action's table may still hold what it loaded.
func (r *run) hasRows(ctx context.Context, a *action, m mark) (found bool, err error) {
	t := a.target
	if t.isTopic {
		return true, nil
	} else if t.db != nil {
		err = r.connected(ctx, t, func(conn database.Conn) error {
			table, err := conn.Describe(ctx, a.change.Table)
			if errors.Is(err, database.ErrNoTable) {
				return nil
			} else if err != nil {
				return err
			}
			empty, err := t.isEmpty(ctx, conn, table)
			found = !empty || a.change.Action == write.Create
			return err
		})
	}
	for _, path := range m.Files {
		if _, err := t.store.Stat(ctx, path); !errors.Is(err, fs.ErrNotExist) {
			return true, err
		}
	}
	return found, err
}

// begin checks the input if it must, and then replaces the journals of the last run.
func (r *run) begin(ctx context.Context) error {
	// Files that are overwritten stay until the new ones are complete; anything else is cleared up front.
	destroys := slices.ContainsFunc(r.actions, func(a *action) bool {
		return a.loads() && slices.ContainsFunc(r.actions[:slices.Index(r.actions, a)], a.isClearedBy)
	})
	if r.CheckFirst || destroys {
		if _, err := r.check(ctx); err != nil {
			return fmt.Errorf("nothing was changed: %w", err)
		}
	}
	for _, name := range r.record.Targets { // home first, so that a job with a mark has no stale shares
		if err := r.journals[r.targets.find(name)].clear(ctx); err != nil {
			return err
		}
	}
	return r.home().write(ctx, headName, mark{State: begun, Run: r.record.Run, Input: r.input})
}

// execute runs every step but the actions that are done.
func (r *run) execute(ctx context.Context) error {
	session, err := r.host.Session(ctx)
	if err != nil {
		return err
	}
	defer session.Close()
	pending := r.actions
	r.schema = session.Schema()
	return r.eachStep(func(position int, step Step) error {
		if len(pending) == 0 || pending[0].position != position {
			return r.host.Show(ctx, session, step.SQL)
		}
		a := pending[0]
		pending = pending[1:]
		s := &share{name: a.shareName(), journal: r.journals[a.target], whole: a.late, onTop: r.Force || a.clears}
		s.ledger, _ = s.journal.(*ledger)
		if s.mark, err = s.journal.read(ctx, s.name); err != nil {
			return err
		}
		s.mark.Run = cmp.Or(s.mark.Run, newTag())
		switch {
		case s.mark.State == done && s.mark.Progress == nil:
		case a.change == nil:
			err = r.runOwn(ctx, a, s)
		default:
			err = r.runChange(ctx, session, a, s)
		}
		r.record.Counts.add(s.mark.Counts)
		return err
	})
}

func (r *run) runChange(ctx context.Context, session *engine.Session, a *action, s *share) error {
	earlier := len(session.Warnings())
	c, err := r.prepare(ctx, session, a.change.Statement)
	if err != nil {
		return err
	}
	c.step, c.pace, c.share = a.Step, r.Pace, s
	if err := r.enlist(ctx, c, a); err != nil {
		return err
	}
	switch {
	case !c.Loads():
		return c.apply(ctx)
	case c.topic != nil:
		return r.runIntoTopic(ctx, a, c, earlier)
	case c.followed != nil:
		return r.follow(ctx, a, c)
	}
	return r.load(ctx, c, earlier)
}

// load runs a statement once, and tells all but the earlier warnings of its session.
func (r *run) load(ctx context.Context, c *change, earlier int) error {
	s, session := c.share, c.session
	if !s.interrupted() || c.Action != write.Create || c.crew != nil {
		c.tally.log = r.targets.history.rejectLog(r.record.Job, r.record.Run, s.name)
	}
	var warnings []string // of the format that is written
	err := r.track(c, "loading", func() error { return c.apply(gathering(ctx, &warnings)) })
	for _, table := range c.files {
		r.sayTop(table)
	}
	for _, warning := range append(session.Warnings()[earlier:], warnings...) {
		r.host.Say("warning: %s", warning)
	}
	if counts := c.tally.counts(); err != nil {
		s.mark.Counts = Counts{}
		if c.tally.unrecorded != nil { // its parts stay
			s.mark.Counts = Counts{Read: counts.Written + counts.Rejected, Written: counts.Written, Rejected: counts.Rejected}
		}
	}
	return err
}

// gathering has the warnings that are given under ctx added to a list.
func gathering(ctx context.Context, warnings *[]string) context.Context {
	var mu sync.Mutex
	return tables.WithWarnings(ctx, func(message string) {
		mu.Lock()
		defer mu.Unlock()
		*warnings = append(*warnings, message)
	})
}

// sayTop tells what was taken for a header or a title, since those rows are not counted as read.
func (r *run) sayTop(table *catalog.Table) {
	var facts []string
	for _, pair := range table.Reading() {
		if pair.Key == "header" || pair.Key == "skipRows" || pair.Key == "skipFooter" {
			facts = append(facts, pair.Key+"="+pair.Value)
		}
	}
	if len(facts) > 0 && r.Identity == "" {
		r.host.Say("read %s with %s", table.Path, strings.Join(facts, ", "))
	}
}

// runOwn runs SQL in a database's own dialect, in one transaction with its mark where the database allows that.
func (r *run) runOwn(ctx context.Context, a *action, s *share) (err error) {
	conn := r.own[a.target]
	if conn == nil {
		if conn, err = a.target.db.Connect(ctx); err != nil {
			return err
		}
		r.own[a.target], r.closers = conn, append(r.closers, func() { _ = conn.Close() })
	}
	if err := s.save(ctx, begun, Counts{}); err != nil {
		return err
	}
	if err := conn.Exec(ctx, "BEGIN"); err != nil {
		return err
	}
	if err = conn.Exec(ctx, a.SQL); errors.Is(err, database.ErrNeedsAutocommit) {
		if err = conn.Exec(ctx, "ROLLBACK"); err == nil {
			err = conn.Exec(ctx, a.SQL)
		}
	}
	if err != nil {
		return err
	}
	return s.commit(ctx, conn, Counts{})
}
