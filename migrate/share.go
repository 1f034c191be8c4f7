package migrate

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"

	"ccvfs/backends/database"
	"ccvfs/catalog"
	"ccvfs/settings"
)

// share is a piece of a job that lands exactly once, by itself: it has its own
// mark, owner and row ordinals. Outside a job it is nil, and records nothing.
type share struct {
	name    string
	journal journal
	// ledger is the journal, if that can share a transaction with the rows.
	ledger *ledger
	// mark starts as the last attempt left it.
	mark mark
	// whole asks for one transaction, because another attempt might be given other rows.
	whole bool
	// onTop allows loading a table that another job has left half loaded.
	onTop bool
	// next is what the mark's progress becomes when this round is done.
	next *progress
	// begin, if set, is called once the mark has its first progress.
	begin func() error
}

func (s *share) reach(reached state, counts Counts) {
	if s.mark.State, s.mark.Counts = reached, counts; reached == done && s.next != nil {
		s.mark.Progress = s.next
	}
}

func (s *share) save(ctx context.Context, reached state, counts Counts) error {
	if s == nil {
		return nil
	}
	s.reach(reached, counts)
	return s.journal.write(ctx, s.name, s.mark)
}

func (s *share) aboutToCommit(ctx context.Context, counts Counts) error {
	return s.save(ctx, committing, counts)
}

func (s *share) finish(ctx context.Context, counts Counts) error { return s.save(ctx, done, counts) }

// once finishes the share with an act that cannot share a transaction with the journal.
func (s *share) once(ctx context.Context, counts Counts, act func() error) error {
	if err := s.aboutToCommit(ctx, counts); err != nil {
		return err
	}
	if err := act(); errors.Is(err, database.ErrTransient) || err != nil && ctx.Err() != nil {
		return err // it may have taken effect
	} else if err != nil {
		return errors.Join(err, s.undo(ctx))
	}
	return s.finish(ctx, counts)
}

// interrupted reports whether the last attempt may have taken effect.
func (s *share) interrupted() bool { return s != nil && s.mark.State == committing }

// commit ends conn's transaction and finishes the share, at once where there is a ledger.
func (s *share) commit(ctx context.Context, conn database.Conn, counts Counts) (err error) {
	if s == nil || s.ledger == nil {
		err = s.aboutToCommit(ctx, counts)
	} else if err = s.ledger.fence(ctx, conn, s.name); err == nil {
		s.reach(done, counts)
		err = s.ledger.put(ctx, conn, s.name, s.mark)
	}
	if err != nil {
		return err
	}
	if err := context.Cause(ctx); err != nil {
		return errors.Join(err, s.undo(ctx))
	}
	// From here on, cancelling would only hide the outcome.
	ctx = context.WithoutCancel(ctx)
	err = conn.Exec(ctx, "COMMIT")
	switch unsure := errors.Is(err, database.ErrTransient); {
	case s != nil && s.ledger != nil:
		if stored, _ := s.ledger.read(ctx, s.name); stored.State == done {
			return nil
		}
		return err
	case unsure:
		return fmt.Errorf("the connection broke during the commit, so the table has either all the rows or none: %w", err)
	case err != nil:
		return errors.Join(err, s.undo(ctx))
	}
	return s.finish(ctx, counts)
}

// undo takes back aboutToCommit.
func (s *share) undo(ctx context.Context) error {
	if !s.interrupted() {
		return nil
	}
	return s.save(context.WithoutCancel(ctx), begun, Counts{})
}

const restartHint = "empty the table and run the job with --restart, or add --force to load on top"

// claim makes this process the owner of the change's share, if what earlier attempts left allows it to go on.
func (c *change) claim(ctx context.Context, conn database.Conn, table *database.Table, in *input) error {
	s, earlier := c.share, c.share.mark
	if c.order != nil { // its leader has looked at the table
		return s.save(ctx, begun, Counts{})
	}
	s.mark.Input, s.mark.Route = digest(fingerprint(c.files), fmt.Sprint(in.columns)), digest(table.Name, paths(c.files))
	empty, err := c.target.isEmpty(ctx, conn, table)
	switch {
	case err != nil:
		return err
	case empty:
	case earlier.State == committing:
		return fmt.Errorf("the job stopped during its commit and has no ledger to tell whether %s got the rows; if it did not, %s", c, restartHint)
	case earlier.hasParts && (earlier.Input != s.mark.Input || !in.rowByRow && earlier.Shares == 0):
		return fmt.Errorf("the input has changed since part of it was loaded into %s; %s", c, restartHint)
	}
	if err := s.save(ctx, begun, Counts{}); err != nil || s.ledger == nil {
		return err
	}
	if empty && earlier.hasParts { // someone has deleted them
		if err := s.dropParts(ctx); err != nil {
			return err
		}
	}
	others, err := s.ledger.abandoned(ctx, conn, s.mark.Route)
	for _, job := range others {
		if empty {
			err = errors.Join(err, s.ledger.forget(ctx, job))
		} else if !s.onTop && !earlier.hasParts {
			return fmt.Errorf("%s already has some rows of these files, from the unfinished job %s; "+
				"finish that job, empty the table, or add --force to load on top", c, job)
		}
	}
	return err
}

// digest is a short name for some values. Journals store digests, so how the values print must not change.
func digest(values ...any) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", values))
	return hex.EncodeToString(sum[:12])
}

// fingerprint changes when the tables might give other rows.
func fingerprint(tables []*catalog.Table) string {
	var facts []string
	for _, table := range tables {
		facts = append(facts, table.Path, meaning(table))
		for _, file := range table.Files() {
			facts = append(facts, file.Path, file.Version)
		}
	}
	return digest(facts)
}

// meaning spells the settings that decide a table's rows.
func meaning(table *catalog.Table) string {
	reading := slices.DeleteFunc(table.Settings.Given(settings.Reading), func(pair settings.Pair) bool {
		return pair.Key == "errorLimit" || pair.Key == "blockSize"
	})
	return fmt.Sprint(reading, table.Settings.Declared)
}

func paths(tables []*catalog.Table) (paths []string) {
	for _, table := range tables {
		for _, file := range table.Files() {
			paths = append(paths, file.Path)
		}
	}
	return paths
}
