package migrate

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"ccvfs/backends"
	"ccvfs/backends/database"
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
