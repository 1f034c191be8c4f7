package catalog

import (
	"context"
	"fmt"
	"slices"

	"ccvfs/backends"
	"ccvfs/backends/kafka"
	"ccvfs/batch"
	"ccvfs/settings"
	"ccvfs/tables"
)

// Topic is a topic as one table reads or writes it.
type Topic struct {
	*kafka.Cluster
	Name     string
	Settings settings.Settings
}

func (t Topic) String() string {
	full, _ := t.Locate(t.Name)
	return full
}

// Cursor lets a job choose what its statements read of a topic.
type Cursor struct {
	// Stretches, if set, take the place of what the table's settings say.
	Stretches []kafka.Stretch
	// Topics gets each topic that a statement names, even if the statement fails.
	Topics []Topic
	// Blank is set if a topic has no columns, as none are declared and no message has shown any.
	Blank bool
}

type cursorKey struct{}

// WithCursor applies a cursor to the statements that run with the context, one at a time.
func WithCursor(ctx context.Context, cursor *Cursor) context.Context {
	return context.WithValue(ctx, cursorKey{}, cursor)
}

// cluster is nil for a source of files.
func (s *Source) cluster() *kafka.Cluster {
	cluster, _ := s.Store.(*kafka.Cluster)
	return cluster
}

// addTopic gives the table a member for each partition of a topic, up to where it ends now.
func (t *Table) addTopic(ctx context.Context, s *Source, entry backends.Entry, under settings.Settings) (err error) {
	topic := Topic{s.cluster(), entry.Path, under}
	var stretches []kafka.Stretch
	if cursor, ok := ctx.Value(cursorKey{}).(*Cursor); ok {
		cursor.Topics, stretches = append(cursor.Topics, topic), cursor.Stretches
	}
	if limit := &t.Settings.ErrorLimit; stretches != nil && limit.Fraction > 0 {
		limit.Fraction = 1 // a share of the whole stream says nothing about one stretch
	}
	if stretches == nil {
		if stretches, err = topic.Stretches(ctx, topic.Name, under.Stream, nil); err != nil {
			return fmt.Errorf("%s: %w", topic, err)
		}
	}
	under.Compress = "none" // whatever the topic's name ends in
	for _, stretch := range stretches {
		m := s.member(stretch.Entry(topic.Name), &reading{Settings: under})
		m.settled = false // a topic that is made anew has the same offsets
		t.members, t.Size = append(t.members, m), t.Size+m.entry.Size
	}
	return nil
}

// sampleTopic samples every partition, since any may be empty.
func (t *Table) sampleTopic(ctx context.Context) error {
	err := t.sample(ctx, t.members)
	cursor, ok := ctx.Value(cursorKey{}).(*Cursor)
	if err != nil || !ok || !t.schema.Blank {
		return err
	}
	// A job waits for columns, but not if what is there is bad, as all is under the wrong format.
	stream, err := t.Scan(ctx, Scan{})
	if err == nil {
		err = batch.Each(ctx, stream, func(*batch.Batch) error { return nil })
	}
	cursor.Blank = err == nil
	return err
}

// HasChanges reports whether the table's rows are changes, with their kind in the hidden column tables.OpColumn.
func (t *Table) HasChanges() bool {
	return slices.ContainsFunc(t.Columns(), func(column Column) bool { return column.Hidden && column.Name == tables.OpColumn })
}
