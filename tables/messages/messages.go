// Package messages reads a partition of a topic as a table: the rows that a
// format finds in each message, and beside them the message's metadata. It may
// import tables and the packages below it.
package messages

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"ccvfs/backends"
	"ccvfs/batch"
	"ccvfs/settings"
	"ccvfs/tables"
)

// Format reads an Input whose File is a backends.Log.
type Format struct {
	// Values is the format of each message.
	Values tables.Format
}

// envelope is what the first fields hold.
var envelope = [...]settings.Metadata{
	settings.MessageTopic, settings.MessagePartition, settings.MessageOffset, settings.MessageTime,
	settings.MessageTimeType, settings.MessageHeaders, settings.MessageEpoch, settings.MessageKey,
}

type layout struct {
	format  tables.MessageFormat
	fields  []tables.Field // those of the values
	outline tables.Outline
}

// sampledLayout is a partition whose later messages may have more fields.
type sampledLayout struct{ *layout }

// Open reads nothing if columns are declared. Otherwise it samples the oldest
// messages, so that the columns do not depend on where reading starts.
func (f Format) Open(ctx context.Context, in tables.Input) (tables.Layout, error) {
	format, ok := f.Values.(tables.MessageFormat)
	if !ok {
		return nil, fmt.Errorf("messages can be canal-json, json or csv, but not %s", in.Settings.Format)
	}
	log := in.File.(backends.Log)
	l := &layout{format: format, outline: tables.Outline{Keyed: true, Unit: "offset", Rows: log.Count()}}
	var err error
	if l.fields, err = format.MessageFields(nil, new(batch.Vector), in.Settings); err != nil {
		return nil, err
	}
	if len(in.Settings.Declared) > 0 {
		for _, column := range in.Settings.Declared {
			if column.Metadata == "" && !column.Constant.Given {
				l.fields = append(l.fields, tables.Field{Name: column.Name, Untyped: true})
			}
		}
		return l.described(), nil
	}
	stream := log.Messages(true)
	defer stream.Close()
	for err == nil && l.outline.Sample == nil {
		var part batch.Part
		if part, err = stream.Next(ctx); err == nil {
			err = part(ctx, func(b *batch.Batch) error { return l.sample(b.Cols[0], in.Settings) })
		}
	}
	if errors.Is(err, errEnough) || err == io.EOF { //nolint:errorlint // as batch.Stream defines it
		err = nil
	}
	return sampledLayout{l.described()}, err
}

var errEnough = errors.New("enough")

func (l *layout) sample(values *batch.Vector, s settings.Settings) (err error) {
	if l.fields, err = l.format.MessageFields(l.fields, values, s); err != nil {
		return err
	}
	return l.format.Decoder(l.fields, tables.AllFields(len(l.fields)), s)(values, func(b *batch.Batch) error {
		if b.Rows == 0 {
			return nil
		}
		l.outline.Sample = b.Clone()
		for range envelope {
			l.outline.Sample.Cols = slices.Insert(l.outline.Sample.Cols, 0, new(batch.Vector))
		}
		return errEnough
	})
}

func (l *layout) described() *layout {
	l.outline.Fields = nil
	for _, key := range envelope {
		l.outline.Fields = append(l.outline.Fields, tables.Field{Type: key.Type(), Metadata: key, Unlisted: true})
	}
	l.outline.Fields = append(l.outline.Fields, l.fields...)
	return l
}

func (l *layout) Outline() tables.Outline { return l.outline }

// Discover also reads what lies before the stretch.
func (s sampledLayout) Discover(ctx context.Context, in tables.Input) (tables.Layout, error) {
	l := *s.layout
	err := batch.InOrder(ctx, in.File.(backends.Log).Messages(true), func(b *batch.Batch) (err error) {
		l.fields, err = l.format.MessageFields(l.fields, b.Cols[0], in.Settings)
		return err
	})
	return l.described(), err
}

func (l *layout) Scan(_ context.Context, in tables.Input, fields []int, _ []batch.Bound) (batch.Stream, error) {
	var keys []settings.Metadata
	var wanted []int
	for _, field := range fields {
		if field < len(envelope) {
			keys = append(keys, envelope[field])
		} else {
			wanted = append(wanted, field-len(envelope))
		}
	}
	return batch.Map(in.File.(backends.Log).Messages(false, keys...), func(_ context.Context, j *joiner, messages *batch.Batch, emit batch.Emit) error {
		if j.decode == nil {
			j.decode, j.gathered = l.format.Decoder(l.fields, wanted, in.Settings), make([]batch.Vector, len(keys))
		}
		return j.decode(messages.Cols[0], func(rows *batch.Batch) error { return emit(j.join(rows, messages, fields)) })
	}), nil
}

// joiner puts rows beside the metadata of their messages. It is their Origin, in which a line is an offset.
type joiner struct {
	batch.Origin
	decode  tables.Decoder
	offsets []int64

	out      batch.Batch
	places   []int32 // of each row's message
	gathered []batch.Vector
}

func (j *joiner) join(rows, messages *batch.Batch, fields []int) *batch.Batch {
	j.Origin, j.offsets, j.places = rows.Origin, messages.Cols[1].Ints, j.places[:0]
	j.out = batch.Batch{Rows: rows.Rows, Cols: j.out.Cols[:0], Origin: j}
	for row := 0; row < rows.Rows && len(j.gathered) > 0; row++ {
		j.places = append(j.places, int32(rows.Origin.Line(row)))
	}
	keys := 0
	for i, field := range fields {
		if field >= len(envelope) {
			j.out.Cols = append(j.out.Cols, rows.Cols[i-keys])
			continue
		}
		j.gathered[keys].Gather(messages.Cols[2+keys], j.places)
		j.out.Cols, keys = append(j.out.Cols, &j.gathered[keys]), keys+1
	}
	return &j.out
}

func (j *joiner) Line(row int) int64 { return j.offsets[j.Origin.Line(row)] }

func (j *joiner) Unread() []batch.Fault {
	faults := slices.Clone(j.Origin.Unread())
	for i := range faults {
		faults[i].Line = j.offsets[faults[i].Line]
	}
	return faults
}
