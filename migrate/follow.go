package migrate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"ccvfs/backends/database"
	"ccvfs/backends/kafka"
	"ccvfs/catalog"
	"ccvfs/engine"
	"ccvfs/engine/write"
	"ccvfs/settings"
)

// A job follows a topic in rounds. Each runs the whole statement on the messages
// that have come since the last, and commits their offsets in the share's mark.

// progress is how far a share has followed its topic.
type progress struct {
	Offsets kafka.Offsets `json:"offsets"`
	Rounds  int64         `json:"rounds"`
	// Columns changes with the names of the query's columns, which for a topic that declares none may come to differ.
	Columns string `json:"columns,omitempty"`
	// Before counts the rounds before the last, whose own counts are those of the mark.
	Before Counts `json:"before,omitzero"`
}

var errRetraction = errors.New("an INSERT that follows a topic can only filter and compute each row by itself: " +
	"grouping, joining, sorting, DISTINCT, LIMIT or a subquery would have to retract rows that it has written, " +
	"and NOW() or RAND() would differ when it resumes; with scan.bounded.mode set, it runs once on what is there")

// prepare is Targets.prepare for a job, in which an INSERT may follow a topic.
func (r *run) prepare(ctx context.Context, session *engine.Session, statement *write.Statement) (*change, error) {
	cursor := new(catalog.Cursor)
	c, err := r.targets.prepare(catalog.WithCursor(ctx, cursor), session, statement)
	if len(cursor.Topics) == 0 || statement.Action != write.Insert {
		return c, err
	}
	topic := &cursor.Topics[0]
	endless := slices.ContainsFunc(cursor.Topics, func(t catalog.Topic) bool { return !t.Settings.Stream.Bounded() })
	switch {
	case len(cursor.Topics) > 1 && endless:
		return nil, errors.New("an INSERT can follow only one topic; with scan.bounded.mode set on each, it runs once on what is there")
	case len(cursor.Topics) > 1:
		return c, err
	case cursor.Blank:
		// The query cannot be checked until a message shows the columns.
		if c, err = r.targets.aim(ctx, session, statement); err == nil {
			c.followed = topic
		}
		return c, err
	case err != nil:
		return nil, err
	}
	// Running the query on no messages tells whether it is row by row.
	stretches, err := topic.Stretches(ctx, topic.Name, settings.Stream{}, nil)
	if err != nil {
		return nil, err
	}
	for i := range stretches {
		stretches[i].From = stretches[i].To
	}
	in, err := c.query(catalog.WithCursor(ctx, &catalog.Cursor{Stretches: stretches}))
	if endless && errors.Is(err, errChangesCombined) {
		return nil, errRetraction
	} else if err != nil {
		return nil, err
	}
	if in.rowByRow {
		c.followed, c.files = topic, nil // new messages are no change of input
	} else if endless {
		err = errRetraction
	}
	return c, cmp.Or(err, in.rows.Close())
}

func hasMessages(s kafka.Stretch) bool { return s.From < s.To }

// follower runs the rounds of one statement.
type follower struct {
	*run
	*change
	// stop is where a bounded statement ends, as its settings meant when this attempt began.
	stop kafka.Offsets
	// blank says that the last round found no columns, so that the next must look at all there is.
	blank bool
	// counts are those of this attempt.
	counts Counts
}

func (r *run) follow(ctx context.Context, a *action, c *change) error {
	bounded := c.followed.Settings.Stream.Bounded()
	if !bounded && a != r.actions[len(r.actions)-1] {
		return fmt.Errorf("it follows %s until it is stopped, so the statements after it would never run; give it a job of its own", c.followed)
	}
	r.follows, c.share.whole = true, true
	f := &follower{run: r, change: c}
	defer func() { c.share.mark.Counts = f.counts }()
	pause := 200 * time.Millisecond
	if c.target.db == nil && c.topic == nil {
		pause = 10 * time.Second // each round makes a file
	}
	for {
		var behind, ended bool
		var broken error
		err := retry(ctx, func() { c.share.mark, broken = c.share.journal.read(ctx, c.share.name) }, func() (err error) {
			if err = broken; err == nil {
				behind, ended, err = f.advance(ctx)
			}
			return err
		})
		if err == nil && !behind && !ended {
			err = sleep(ctx, cmp.Or(c.settings.Stream.CommitInterval, pause))
		}
		if ctx.Err() != nil && !bounded { // that is how it ends
			return nil
		} else if err != nil || ended {
			return err
		}
	}
}

// advance runs one round if there are new messages. It reports whether it left some for the next, or else met the end.
func (f *follower) advance(ctx context.Context) (behind, ended bool, err error) {
	stretches, err := f.stretches(ctx)
	if err != nil {
		return false, false, err
	}
	most := int64(cmp.Or(f.pace.PartRows, max(200_000/len(stretches), 1000)))
	if ended = true; f.blank {
		most = math.MaxInt32
	}
	for i := range stretches {
		s := &stretches[i]
		if f.followed.Settings.Stream.Bounded() {
			s.Stop = f.stop[s.Partition]
		}
		s.To = max(min(s.To, s.Stop), s.From)
		behind, s.To = behind || s.To-s.From > most, min(s.To, s.From+most)
		ended = ended && s.To >= s.Stop
	}
	if slices.ContainsFunc(stretches, hasMessages) {
		err = f.round(ctx, stretches)
	}
	return behind, ended, err
}

// stretches finds the new messages. The first call of a run records where it starts, which "latest" would not tell again.
func (f *follower) stretches(ctx context.Context) ([]kafka.Stretch, error) {
	s, topic := f.share, f.followed
	var resume kafka.Offsets
	if s.mark.Progress != nil {
		resume = s.mark.Progress.Offsets
	}
	stretches, err := topic.Stretches(ctx, topic.Name, topic.Settings.Stream, resume)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", topic, err)
	}
	if resume == nil {
		s.mark.Progress = &progress{Offsets: offsetsOf(stretches, func(s kafka.Stretch) int64 { return s.From })}
		if err := s.save(ctx, begun, Counts{}); err != nil {
			return nil, err
		}
	}
	if f.stop == nil {
		f.stop = offsetsOf(stretches, func(s kafka.Stretch) int64 { return s.Stop })
		if s.begin != nil {
			if err := s.begin(); err != nil {
				return nil, err
			}
		}
		f.host.Say("following %s into %s", topic, f.title())
	}
	return stretches, nil
}

func offsetsOf(stretches []kafka.Stretch, pick func(kafka.Stretch) int64) kafka.Offsets {
	offsets := kafka.Offsets{}
	for _, s := range stretches {
		offsets[s.Partition] = pick(s)
	}
	return offsets
}

func (f *follower) round(ctx context.Context, stretches []kafka.Stretch) error {
	cursor := &catalog.Cursor{Stretches: stretches}
	ctx = catalog.WithCursor(ctx, cursor)
	c, err := f.targets.prepare(ctx, f.session, f.Statement)
	if f.blank = cursor.Blank; f.blank {
		return nil
	} else if err != nil {
		return err
	}
	s, last := f.share, f.share.mark.Progress
	if s.mark.State == done { // the last round's mark becomes this one's
		settled := *last
		settled.Before.add(s.mark.Counts)
		s.mark, last = mark{State: begun, Run: newTag(), Progress: &settled}, &settled
	}
	s.next = &progress{offsetsOf(stretches, func(s kafka.Stretch) int64 { return s.To }), last.Rounds + 1, last.Columns, last.Before}
	c.step, c.pace, c.share, c.followed, c.producer = f.step, f.pace, s, f.followed, f.producer
	if c.tally.earlier = last.Before; last.Before.Written > 0 {
		c.settings.WriteMode = settings.Append
	}
	// The table's own limit lets any share of bad rows pass, which only the job can judge.
	if c.tally.limit = c.settings.ErrorLimit; !c.tally.tolerant() {
		c.tally.limit = f.followed.Settings.ErrorLimit
	}
	c.tally.log = f.targets.history.rejectLog(f.record.Job, f.record.Run, fmt.Sprint(s.name, ".", s.next.Rounds))
	if err := c.apply(ctx); err != nil {
		return err
	}
	counts := c.tally.counts()
	if f.counts.add(counts); counts.Rejected > 0 {
		f.host.Say("warning: rejected %d rows; one is %v", counts.Rejected, c.tally.first)
	}
	return nil
}

// checkRound refuses a round that would not go on as the earlier ones began.
func (c *change) checkRound(in *input) error {
	if c.share == nil || c.share.next == nil {
		return nil
	}
	names := make([]string, len(in.columns))
	for i, column := range in.columns {
		names[i] = column.Name
	}
	next := c.share.next
	switch columns := digest(names); {
	case !in.rowByRow:
		return errRetraction
	case next.Columns != "" && next.Columns != columns:
		return fmt.Errorf("the columns of %s have changed, and the query now gives %s; name the columns in place of *, or declare them with CREATE TABLE",
			c.followed, database.List(names, func(name string) string { return name }))
	default:
		next.Columns = columns
		return nil
	}
}
