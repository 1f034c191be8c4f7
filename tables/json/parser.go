package json

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"ccvfs/backends"
	"ccvfs/batch"
	"ccvfs/settings"
	"ccvfs/tables"
	"ccvfs/tables/blocks"
)

// batchCells bounds a batch, whose rows may be far wider than their records.
const batchCells = 128 << 10

// parser turns blocks into batches. It is their Origin too.
type parser struct {
	objects
	layout   *layout
	settings settings.Settings
	// learning adds the keys that the layout lacks to keys, where a scan would fail.
	learning bool
	keys     []string
	wanted   []*member
	// binary has the places among wanted of the keys whose values are encoded bytes.
	binary []int
	// envelope is set for canal-json, where strangers are the unknown keys of all the rows of a message.
	envelope  *envelope
	strangers []string
	// messages, if set, are the places of the records, which then count as lines from 0.
	messages []batch.Span

	block blocks.Block
	done  int // how much of the block has been emitted, or is being
	// data is the block and, past its end, the strings that had escapes.
	data    []byte
	out     batch.Batch
	records []batch.Span
	faults  []batch.Fault
	// lines is the number of line ends before counted.
	lines, counted int
}

func (p *parser) init(l *layout, s settings.Settings, fields []int) {
	p.layout, p.settings, p.keys = l, s, slices.Clip(l.keys)
	p.multiline, p.maxDepth = l.framing != lines, s.MaxJSONDepth
	if !l.bare {
		p.maxDepth-- // for the record itself
	}
	p.members = make(map[string]*member, len(l.keys))
	for _, key := range l.keys {
		p.members[key] = &member{name: key}
	}
	for i, field := range fields {
		isBinary := func(c settings.Column) bool {
			return c.Type.Kind == batch.Bytes && strings.EqualFold(c.Name, l.keys[field])
		}
		if (l.changes || l.inMessages) && slices.ContainsFunc(s.Declared, isBinary) {
			p.binary = append(p.binary, i)
		}
		p.wanted, p.out.Cols = append(p.wanted, p.members[l.keys[field]]), append(p.out.Cols, new(batch.Vector))
	}
	if l.declared && !p.learning {
		p.adopt = p.adoptInAnyCase
	}
	if p.out.Origin = p; l.changes {
		p.initEnvelope()
	}
}

// adoptInAnyCase takes a new key for that of a declared column, if only their case differs.
func (p *parser) adoptInAnyCase(name string) *member {
	sameName := func(key string) bool { return strings.EqualFold(key, name) }
	isDeclared := func(c settings.Column) bool { return sameName(c.Name) }
	if at := slices.IndexFunc(p.keys, sameName); at >= 0 && slices.ContainsFunc(p.settings.Declared, isDeclared) {
		return p.members[p.keys[at]]
	}
	return p.adoptWithin(p.settings.MaxColumns, name)
}

func (p *parser) parse(block blocks.Block, emit batch.Emit) error {
	p.block, p.text, p.data, p.lines, p.counted = block, block.Data, block.Data, 0, 0
	p.reset()
	var err error
	if p.layout.framing == array {
		err = p.parseElements(emit)
	} else {
		err = p.parseSequence(emit)
	}
	if err != nil {
		return err
	}
	return p.flush(len(p.text), emit)
}

// parseSequence reads records that have only white space between them.
func (p *parser) parseSequence(emit batch.Emit) (err error) {
	for at := p.space(0); at < len(p.text) && err == nil; at = p.space(at) {
		if p.text[at] == '\n' {
			at++
			continue
		}
		start, end := at, p.scanRecord(at)
		if end != failed && !p.multiline && p.peek(end) != '\n' {
			// Files that lack a last line end leave two objects on a line when they are joined.
			if next := p.space(end); next < len(p.text) && p.text[next] != '\n' && (p.text[next] != '{' || p.layout.bare) {
				end = p.expected(next, "the end of the line")
			}
		}
		if end == failed && !p.multiline {
			line, _, _ := bytes.Cut(p.text[start:], newline)
			at = start + len(line)
			p.reject(start, at, p.problem)
			continue
		}
		at, err = end, p.accept(start, end, emit)
	}
	return err
}

// parseElements reads a block of an array, which starts at the array's bracket or after an element.
func (p *parser) parseElements(emit batch.Emit) error {
	at := p.space(0)
	for open := p.peek(at) != '['; at < len(p.text) || open && p.block.Last; at = p.space(at) {
		switch c := p.peek(at); {
		case open && c == ']':
			at, open = at+1, false
			continue
		case open && c != ',':
			return p.accept(at, p.expected(at, "a comma or ]"), emit)
		case !open && c != '[':
			return p.accept(at, p.expected(at, "the end of the file"), emit)
		}
		if at, open = p.space(at+1), true; p.peek(at) == ']' {
			continue
		}
		start := at
		at = p.scanRecord(start)
		if err := p.accept(start, at, emit); err != nil {
			return err
		}
	}
	return nil
}

func (p *parser) scanRecord(at int) int {
	if p.peek(at) == '{' && p.layout.changes {
		return p.scanMessage(at)
	} else if p.peek(at) == '{' && !p.layout.bare {
		return p.object(at)
	}
	p.record++
	p.escaped = false
	end := p.value(at)
	if p.layout.bare {
		m := p.members[p.keys[0]]
		m.start, m.end, m.record, m.escaped = uint32(at), uint32(end), p.record, p.escaped
	}
	return end
}

// accept makes a row or a fault of the record that was just scanned.
func (p *parser) accept(start, end int, emit batch.Emit) error {
	switch {
	case end == failed:
		return fmt.Errorf("line %d: %s", p.lineAt(p.problemAt), p.problem)
	case int64(end-start) > p.settings.MaxRecordSize:
		return blocks.TooLong(p.lineAt(start), p.settings.MaxRecordSize)
	case p.text[start] != '{' && !p.layout.bare:
		p.reject(start, end, "the record is not an object, as the others are")
		return nil
	case p.repeated != nil:
		p.reject(start, end, repeatedKey(p.repeated))
		return nil
	}
	var err error
	first := len(p.records)
	if p.layout.changes {
		err = p.addChanges(start, end)
	} else {
		err = p.addRow(start, end)
	}
	if err != nil {
		return err
	}
	if len(p.binary) > 0 {
		if err := p.decodeBytes(first); err != nil {
			p.dropRows(first)
			p.reject(start, end, err.Error())
		}
	}
	if len(p.records)*len(p.wanted) >= batchCells {
		return p.flush(end, emit)
	}
	return nil
}

func (p *parser) learn() error {
	switch {
	case p.learning:
	case p.layout.sampled:
		return tables.ErrGuess
	default:
		return backends.ErrChanged
	}
	for _, key := range p.unknown {
		if p.members[key] == nil {
			p.members[key], p.keys = &member{name: key}, append(p.keys, key)
		}
	}
	return checkWidth(len(p.keys), p.settings.MaxColumns)
}

func checkWidth(keys, most int) error {
	if keys > most {
		return fmt.Errorf("the records have more than %d different keys; raise maxColumns", most)
	}
	return nil
}

func (p *parser) addRow(start, end int) error {
	if len(p.unknown) > 0 && !p.layout.declared {
		if err := p.learn(); err != nil {
			return err
		}
	}
	p.records = append(p.records, batch.Span{Start: uint32(start), End: uint32(end)})
	for i, m := range p.wanted {
		p.addCell(p.out.Cols[i], p.cellOf(m))
	}
	return nil
}

func (p *parser) addCell(v *batch.Vector, c cell) {
	first, mark := byte('n'), batch.Literal
	if c.End > 0 {
		first = p.text[c.Start]
	}
	switch first {
	case '"':
		if c.Span, mark = (batch.Span{Start: c.Start + 1, End: c.End - 1}), batch.String; c.escaped {
			p.addSpelled(v, appendUnescaped(slices.Grow(p.data, int(c.End-c.Start)), p.text[c.Start:c.End]), mark)
			return
		}
	case '{', '[':
		mark = batch.Nested
	case 'n':
		c.Span = batch.Span{}
		v.Nulls.Set(len(v.Spans))
	}
	v.Spans, v.Marks = append(v.Spans, c.Span), append(v.Marks, mark)
}

// addSpelled adds the cell by which extended is longer than data.
func (p *parser) addSpelled(v *batch.Vector, extended []byte, mark batch.Mark) {
	v.Spans, v.Marks = append(v.Spans, batch.Span{Start: uint32(len(p.data)), End: uint32(len(extended))}), append(v.Marks, mark)
	p.data = extended
}

func repeatedKey(m *member) string {
	return fmt.Sprintf("the key %q appears twice, so one of its values would be lost", m.name)
}

func (p *parser) reject(start, end int, reason string) {
	record := bytes.TrimRight(p.text[start:end], "\r")
	p.faults = append(p.faults, batch.Fault{Line: p.lineAt(start), Reason: reason, Record: string(record)})
}

func (p *parser) flush(end int, emit batch.Emit) error {
	p.done, p.out.Rows = end, len(p.records)
	for _, v := range p.out.Cols {
		v.Data = p.data
	}
	defer p.reset()
	return emit(&p.out)
}

func (p *parser) reset() {
	p.records, p.faults = p.records[:0], p.faults[:0]
	for _, v := range p.out.Cols {
		v.Reset(batch.Type{})
	}
}

// lineAt counts from the place it was last asked about, which is usually near.
func (p *parser) lineAt(at int) int64 {
	if p.messages != nil {
		return p.messageAt(at)
	} else if at >= p.counted {
		p.lines += bytes.Count(p.text[p.counted:at], newline)
	} else {
		p.lines -= bytes.Count(p.text[at:p.counted], newline)
	}
	p.counted = at
	return p.block.Line + int64(p.lines)
}

func (p *parser) Line(row int) int64    { return p.lineAt(int(p.records[row].Start)) }
func (p *parser) Record(row int) []byte { return p.text[p.records[row].Start:p.records[row].End] }
func (p *parser) Unread() []batch.Fault { return p.faults }
