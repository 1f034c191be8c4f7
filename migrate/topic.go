package migrate

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"ccvfs/backends/database"
	"ccvfs/backends/kafka"
	"ccvfs/batch"
	"ccvfs/catalog"
	"ccvfs/engine/write"
	"ccvfs/settings"
	"ccvfs/tables"
	jsonformat "ccvfs/tables/json"
)

// topicTarget is the target of one topic, named by its URL.
func (ts *Targets) topicTarget(topic *catalog.Topic) *target {
	t, _ := ts.topics.LoadOrStore(topic.String(), &target{Name: topic.String(), store: topic.Cluster, isTopic: true})
	return t.(*target)
}

// noteJournal is the journal of one share that writes a topic. Writing a mark commits the messages that were sent.
type noteJournal struct {
	journal
	producer *kafka.Producer
}

func (j noteJournal) read(ctx context.Context, _ string) (m mark, err error) {
	note, err := j.producer.Note(ctx)
	if err == nil && note != nil {
		err = decode("job's mark in Kafka", note, &m)
	}
	return m, err
}

func (j noteJournal) write(ctx context.Context, _ string, m mark) error {
	m.Version = formatVersion
	note, err := json.Marshal(m)
	if err != nil {
		return err
	}
	return j.producer.Commit(ctx, note)
}

// runIntoTopic moves the share's mark to Kafka for as long as the statement runs.
func (r *run) runIntoTopic(ctx context.Context, a *action, c *change, earlierWarnings int) (err error) {
	s, local := c.share, c.share.journal
	if c.producer, err = c.topic.Producer(ctx, c.topic.Name, "ccvfs-"+r.record.Job+"-"+s.name); err != nil {
		return err
	}
	defer c.producer.Close()
	s.journal = noteJournal{local, c.producer}
	stored, err := s.journal.read(ctx, s.name)
	switch {
	case err != nil:
		return err
	case c.followed != nil:
		// The local mark only says that there is one in Kafka, where it can expire.
		if s.mark.Progress != nil && stored.Progress == nil {
			return errors.New("the broker has forgotten how far this job came; set scan.startup.mode to where it should go on, or use --restart --force")
		} else if !r.Restart {
			s.mark = stored
		}
		s.begin = func() error { return local.write(ctx, s.name, mark{State: begun, Progress: new(progress)}) }
		return r.follow(ctx, a, c)
	case stored.State == done && stored.Run == r.record.Run:
		s.mark = stored
	default:
		s.mark.Run = r.record.Run
		if err := r.load(ctx, c, earlierWarnings); err != nil {
			return err
		}
	}
	return local.write(ctx, s.name, s.mark)
}

func (c *change) applyToTopic(ctx context.Context) (err error) {
	if c.Action != write.Insert || !c.Refuses() {
		return errors.New("a topic takes only a plain INSERT")
	}
	in, err := c.query(ctx)
	if err != nil {
		return err
	}
	defer in.rows.Close()
	m, err := c.messenger(in)
	if err != nil {
		return err
	}
	if c.producer == nil {
		if c.producer, err = c.topic.Producer(ctx, c.topic.Name, "ccvfs-"+newTag()); err != nil {
			return err
		}
		defer c.producer.Close()
	}
	err = batch.InOrder(ctx, c.sift(in, m.columns), func(b *batch.Batch) (err error) {
		for row := 0; row < b.Rows && err == nil; row++ {
			if message, ok := m.message(b, row); ok {
				err = c.producer.Send(ctx, message)
			}
		}
		return err
	})
	if err == nil {
		err = c.tally.finish()
	}
	if err != nil {
		return err
	} else if c.share == nil {
		return c.producer.Commit(ctx, nil)
	}
	return c.share.finish(ctx, c.tally.counts())
}

// messenger makes messages of rows.
type messenger struct {
	columns      []database.Column
	key, value   jsonformat.Encoder
	canal, keyed bool
	// The places of the columns that are no part of the value, or -1.
	op, time, headers int

	scratch []byte
}

// topicColumns lists the columns that the query fills: those declared, or else its own.
func (c *change) topicColumns(given []batch.Column) (columns []settings.Column, err error) {
	all := slices.DeleteFunc(slices.Concat(c.settings.Declared, c.settings.Appended), func(column settings.Column) bool { return column.Virtual })
	if len(c.settings.Declared) == 0 {
		own, err := c.asColumns(&input{columns: given})
		for _, column := range own {
			at := slices.IndexFunc(all, func(metadata settings.Column) bool { return strings.EqualFold(metadata.Name, column.Name) })
			if columns = append(columns, settings.Column{Column: column.Column}); at >= 0 {
				columns[len(columns)-1] = all[at]
			}
		}
		return columns, err
	} else if len(c.Columns) == 0 {
		return all, nil
	}
	for _, name := range c.Columns {
		at := slices.IndexFunc(all, func(column settings.Column) bool { return strings.EqualFold(column.Name, name) })
		if at < 0 {
			return nil, fmt.Errorf("%s has no column %s that is still to be written", c, name)
		}
		columns, all = append(columns, all[at]), slices.Delete(all, at, at+1)
	}
	return columns, nil
}

func (c *change) messenger(in *input) (*messenger, error) {
	given, format, keyFields := in.columns, cmp.Or(c.settings.Format, "json"), c.settings.Stream.KeyFields
	m := &messenger{canal: format == "canal-json", keyed: len(keyFields) > 0, op: -1, time: -1, headers: -1}
	if c.changes {
		m.op, given = len(given)-1, given[:len(given)-1]
	}
	declared, err := c.topicColumns(given)
	switch {
	case err != nil:
		return nil, err
	case !m.canal && format != "json":
		return nil, fmt.Errorf("a topic is written as json or canal-json, and not as %s", format)
	case c.changes && !m.canal && !m.keyed:
		return nil, fmt.Errorf("to retract a row from %s it needs the format canal-json, or a primary key; %s", c, asPlainRows)
	}
	var valuePlaces, keyPlaces []int
	for place, d := range declared {
		column := database.Column{Column: d.Column}
		switch d.Metadata {
		case "":
			valuePlaces = append(valuePlaces, place)
		case settings.MessageTime:
			m.time, column.Type, column.Check = place, d.Metadata.Type(), database.Between("the time of a message, which starts in 1970", 0, 1<<62)
		case settings.MessageHeaders:
			m.headers, column.Type, column.Check = place, d.Metadata.Type(), checkHeaders
		default:
			return nil, fmt.Errorf("column %s: the metadata %s cannot be written, so declare it VIRTUAL", d.Name, d.Metadata)
		}
		m.columns = append(m.columns, column)
	}
	for _, name := range keyFields {
		place := slices.IndexFunc(m.columns, func(column database.Column) bool { return strings.EqualFold(column.Name, name) })
		if place < 0 {
			return nil, fmt.Errorf("the key of %s has the column %s, which is not written", c, name)
		}
		keyPlaces, m.columns[place].NotNull = append(keyPlaces, place), true
	}
	if err := c.match(m.columns, &input{columns: given}); err != nil {
		return nil, err
	}
	m.key, m.value = jsonformat.NewEncoder(plainColumns(m.columns), keyPlaces, c.settings), jsonformat.NewEncoder(plainColumns(m.columns), valuePlaces, c.settings)
	if c.changes {
		m.columns = append(m.columns, opColumn)
	}
	return m, nil
}

func checkHeaders(v *batch.Vector, row int) error {
	_, err := kafka.ParseHeaders(v.Bytes(row))
	return err
}

// message gives none for the old half of an update that plain JSON replaces by its key.
func (m *messenger) message(b *batch.Batch, row int) (message kafka.Message, ok bool) {
	if m.keyed {
		message.Key = m.key.AppendObject(nil, b.Cols, row)
	}
	switch retracts := m.op >= 0 && tables.Retracts(b.Cols[m.op].Bytes(row)); {
	case m.canal:
		m.scratch = m.value.AppendChange(m.scratch[:0], b.Cols, row, retracts)
		message.Value = bytes.Clone(m.scratch)
	case !retracts:
		m.scratch = m.value.AppendObject(m.scratch[:0], b.Cols, row)
		message.Value = bytes.Clone(m.scratch)
	case row+1 < b.Rows && string(b.Cols[m.op].Bytes(row+1)) == tables.UpdateAfter && bytes.Equal(message.Key, m.key.AppendObject(nil, b.Cols, row+1)):
		return message, false
	}
	if m.time >= 0 && !b.Cols[m.time].Nulls.Has(row) {
		message.Time = time.UnixMicro(b.Cols[m.time].Ints[row])
	}
	if m.headers >= 0 && !b.Cols[m.headers].Nulls.Has(row) {
		message.Headers, _ = kafka.ParseHeaders(b.Cols[m.headers].Bytes(row)) // checkHeaders has passed them
	}
	return message, true
}
