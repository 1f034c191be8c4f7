package migrate

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"ccvfs/backends/database"
	"ccvfs/backends/local"
	"ccvfs/engine/write"
)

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
