package delimited

import (
	"fmt"

	"ccvfs/batch"
	"ccvfs/settings"
	"ccvfs/tables"
	"ccvfs/tables/blocks"
)

// messageParser reads one record from each message. It is the Origin of its rows.
type messageParser struct {
	*splitter
	settings settings.Settings
	width    int
	fields   []int
	nulls    []string

	messages *batch.Vector
	out      batch.Batch
	places   []int // of each row's message
	cells    []cell
	faults   []batch.Fault
}

// MessageWidth is the number of fields in the first message that has a record, or 0.
func MessageWidth(d Dialect, messages *batch.Vector, s settings.Settings) int {
	for i := range messages.Spans {
		if text := messages.Bytes(i); len(text) > 0 {
			if r, _, _ := newSplitter(d, lineFeeds, s).split(text, 0, true, nil); r.flaw == sound {
				return int(r.fields)
			}
		}
	}
	return 0
}

// Decoder reads the given fields of messages that each hold a record of width fields.
func Decoder(d Dialect, width int, fields []int, s settings.Settings) tables.Decoder {
	p := &messageParser{splitter: newSplitter(d, lineFeeds, s), settings: s, width: width, fields: fields, nulls: nullWords(d, s)}
	for range fields {
		p.out.Cols = append(p.out.Cols, new(batch.Vector))
	}
	p.out.Origin = p
	return p.parse
}

func (p *messageParser) parse(messages *batch.Vector, emit batch.Emit) error {
	p.messages, p.places, p.faults = messages, p.places[:0], p.faults[:0]
	for _, col := range p.out.Cols {
		col.Reset(batch.Type{})
	}
	for place := range messages.Spans {
		text := messages.Bytes(place)
		if len(text) == p.ends.before(text) {
			continue
		}
		if reason := p.check(text); reason != "" {
			p.faults = append(p.faults, batch.Fault{Line: int64(place), Reason: reason, Record: string(text)})
			continue
		}
		p.places = append(p.places, place)
		for i, field := range p.fields {
			if field >= len(p.cells) || p.isNull(text, p.cells[field]) {
				p.out.Cols[i].AppendNull()
			} else {
				p.out.Cols[i].AppendBytes(p.value(text, p.cells[field]))
			}
		}
	}
	p.out.Rows = len(p.places)
	return emit(&p.out)
}

// check splits a message, and says what keeps it from being a row.
func (p *messageParser) check(text []byte) (reason string) {
	r, cells, next := p.split(text, 0, true, p.cells[:0])
	p.cells = cells
	switch fields := int(r.fields); {
	case blocks.Invalid(text) >= 0:
		return "the message is not UTF-8"
	case r.flaw != sound:
		return r.flaw.reason()
	case next < len(text):
		return "the message has more than one line"
	case fields > p.width && !p.settings.IgnoreExtraFields, fields < p.width && !p.settings.PadShortRows:
		return fmt.Sprintf("%s where %d should be; check colSep", plural(fields, "field"), p.width)
	}
	return ""
}

func (p *messageParser) isNull(text []byte, c cell) bool {
	return !c.quoted && (c.Start == c.End && !p.settings.KeepEmpty || isOneOf(text[c.Start:c.End], p.nulls))
}

func (p *messageParser) Line(row int) int64    { return int64(p.places[row]) }
func (p *messageParser) Record(row int) []byte { return p.messages.Bytes(p.places[row]) }
func (p *messageParser) Unread() []batch.Fault { return p.faults }
