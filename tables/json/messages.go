package json

import (
	"cmp"
	"encoding/base64"
	"errors"
	"slices"

	"golang.org/x/text/encoding/charmap"

	"ccvfs/batch"
	"ccvfs/settings"
	"ccvfs/tables"
	"ccvfs/tables/blocks"
)

// MessageFields has a field for each key of the objects.
func (Format) MessageFields(known []tables.Field, messages *batch.Vector, s settings.Settings) ([]tables.Field, error) {
	return messageLayout(known, false, s).messageFields(messages, s)
}

// Decoder makes a row of each message.
func (Format) Decoder(fields []tables.Field, wanted []int, s settings.Settings) tables.Decoder {
	return messageLayout(fields, false, s).decoder(wanted, s)
}

// MessageFields has the metadata of changes, and a field for each key of their rows.
func (Canal) MessageFields(known []tables.Field, messages *batch.Vector, s settings.Settings) ([]tables.Field, error) {
	return messageLayout(known, true, s).messageFields(messages, s)
}

// Decoder makes a row of each change.
func (Canal) Decoder(fields []tables.Field, wanted []int, s settings.Settings) tables.Decoder {
	return messageLayout(fields, true, s).decoder(wanted, s)
}

func messageLayout(fields []tables.Field, changes bool, s settings.Settings) *layout {
	l := &layout{framing: sequence, changes: changes, inMessages: true, sampled: true, declared: len(s.Declared) > 0}
	if changes {
		l.keys = envelopeKeys()
	}
	for _, field := range fields[min(len(l.keys), len(fields)):] {
		l.keys = append(l.keys, field.Name)
	}
	return l
}

func (l *layout) messageFields(messages *batch.Vector, s settings.Settings) (fields []tables.Field, err error) {
	p := parser{learning: true}
	p.init(l, s, nil)
	err = p.parseMessages(messages, func(*batch.Batch) error { return nil })
	for _, key := range p.keys {
		fields = append(fields, fieldOf(key))
	}
	return fields, err
}

func (l *layout) decoder(wanted []int, s settings.Settings) tables.Decoder {
	p := new(parser)
	p.init(l, s, wanted)
	return p.parseMessages
}

// parseMessages is parse for records whose ends are known, so that none can spoil the next.
func (p *parser) parseMessages(messages *batch.Vector, emit batch.Emit) error {
	p.messages, p.data = messages.Spans, messages.Data
	p.reset()
	allText := blocks.Invalid(messages.Data) < 0
	for _, span := range messages.Spans {
		p.text = messages.Data[:span.End]
		start := p.space(int(span.Start))
		if start == len(p.text) {
			continue
		}
		end := p.scanRecord(start)
		switch {
		case !allText && blocks.Invalid(p.text[start:]) >= 0:
			end = p.fail(start, "the message is not UTF-8")
		case end != failed && p.space(end) < len(p.text):
			end = p.expected(p.space(end), "the end of the message")
		}
		if end == failed {
			p.reject(start, len(p.text), p.problem)
		} else if err := p.accept(start, end, emit); err != nil {
			return err
		}
	}
	return p.flush(len(p.text), emit)
}

// messageAt is the place of the message that has a byte.
func (p *parser) messageAt(at int) int64 {
	place, _ := slices.BinarySearchFunc(p.messages, uint32(at+1), func(span batch.Span, end uint32) int { return cmp.Compare(span.End, end) })
	return int64(place)
}

// decodeBytes replaces the text of the cells that are declared as bytes, in the rows from first on.
// Canal spells bytes as ISO 8859-1, and Flink in base64.
func (p *parser) decodeBytes(first int) (err error) {
	for _, i := range p.binary {
		v := p.out.Cols[i]
		for row := first; row < len(v.Spans) && err == nil; row++ {
			start, text := len(p.data), p.data[v.Spans[row].Start:v.Spans[row].End]
			if p.envelope != nil && p.envelope.byCanal() {
				text, err = charmap.ISO8859_1.NewEncoder().Bytes(text)
				p.data = append(p.data, text...)
			} else {
				p.data, err = base64.StdEncoding.AppendDecode(p.data, text)
			}
			v.Spans[row] = batch.Span{Start: uint32(start), End: uint32(len(p.data))}
		}
		if err != nil {
			return errors.New("the value of " + p.wanted[i].name + " does not spell bytes: " + err.Error())
		}
	}
	return nil
}

// dropRows takes back the rows from first on.
func (p *parser) dropRows(first int) {
	p.records = p.records[:first]
	for _, v := range p.out.Cols {
		nulls := slices.Collect(v.Nulls.All())
		v.Spans, v.Marks, v.Nulls = v.Spans[:first], v.Marks[:first], v.Nulls[:0]
		for _, row := range nulls {
			if row < first {
				v.Nulls.Set(row)
			}
		}
	}
}
