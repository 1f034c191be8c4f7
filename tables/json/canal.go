package json

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"ccvfs/batch"
	"ccvfs/settings"
	"ccvfs/tables"
)

// Canal is the canal-json format, in which a record is a message with changes to some rows of a database.
type Canal struct{}

// Open takes the keys of the rows in the file's first block.
func (Canal) Open(ctx context.Context, in tables.Input) (tables.Layout, error) {
	return open(ctx, in, &layout{changes: true, keys: envelopeKeys()})
}

// metadataMark starts the keys that stand for metadata. No JSON key has it, as it is not UTF-8.
const metadataMark = "\xff"

func envelopeKeys() (keys []string) {
	for _, key := range []settings.Metadata{
		settings.ChangeKind, settings.ChangeDatabase, settings.ChangeTable, settings.ChangeSQLType,
		settings.ChangeKeyNames, settings.ChangeIngested, settings.ChangeHappened,
	} {
		keys = append(keys, metadataMark+string(key))
	}
	return keys
}

// envelope reads a message in one pass, though its type may follow its rows.
type envelope struct {
	objects
	kind, ddl, database, table, sqlType *member
	data, old                           images
	// metadata has, for each wanted key, the member that holds it; that of the kind is kind. It is nil for a row's own key.
	metadata []*member
	// typesSeen is the sqlType that the members of the rows are marked for.
	typesSeen []byte
}

// images are the rows in data or old.
type images struct {
	*member
	count int
	cells []cell // for each row, one for each wanted key
	flaw  string
}

func (p *parser) initEnvelope() {
	e := &envelope{scanner: p.scanner, members: map[string]*member{}}
	add := func(name string) *member {
		m := &member{name: name}
		e.members[name], m.nested = m, e.memoized()
		return m
	}
	e.adopt = func(name string) *member { return e.adoptWithin(p.settings.MaxColumns, name) }
	e.kind, e.ddl, e.database, e.table, e.sqlType = add("type"), add("isDdl"), add("database"), add("table"), add("sqlType")
	e.data.member, e.old.member = add("data"), add("old")
	e.data.nested = func(at int) int { return p.scanImages(&e.data, at) }
	e.old.nested = func(at int) int { return p.scanImages(&e.old, at) }
	add("mysqlType")
	holders := map[settings.Metadata]*member{
		settings.ChangeKind: e.kind, settings.ChangeDatabase: e.database, settings.ChangeTable: e.table, settings.ChangeSQLType: e.sqlType,
		settings.ChangeKeyNames: add("pkNames"), settings.ChangeIngested: add("ts"), settings.ChangeHappened: add("es"),
	}
	for _, m := range p.wanted {
		e.metadata = append(e.metadata, holders[fieldOf(m.name).Metadata])
	}
	p.envelope = e
}

// memoized moves past a nested value that most messages repeat, by comparing it with the last.
func (e *envelope) memoized() func(at int) int {
	var last []byte
	return func(at int) int {
		if len(last) > 0 && bytes.HasPrefix(e.text[at:], last) {
			return at + len(last)
		}
		end := e.nested(at)
		if end != failed {
			last = append(last[:0], e.text[at:end]...)
		}
		return end
	}
}

func (p *parser) scanMessage(at int) int {
	e := p.envelope
	e.text, p.strangers = p.text, p.strangers[:0]
	e.data.clear()
	e.old.clear()
	end := e.object(at)
	p.problem, p.problemAt, p.repeated = e.problem, e.problemAt, e.repeated
	return end
}

func (i *images) clear() { i.count, i.cells, i.flaw = 0, i.cells[:0], "" }

// scanImages moves past data or old, and keeps the cells of its rows.
func (p *parser) scanImages(into *images, at int) int {
	e := p.envelope
	if p.text[at] != '[' {
		into.flaw = into.name + " is not an array"
		return e.nested(at)
	}
	if at = p.space(at + 1); p.peek(at) == ']' {
		return at + 1
	}
	for ; ; at = p.space(at + 1) {
		if p.peek(at) == '{' {
			at = p.object(at)
			p.strangers = append(p.strangers, p.unknown...)
			if p.repeated != nil {
				into.flaw = repeatedKey(p.repeated)
			}
		} else {
			at, into.flaw = p.value(at), into.name+" holds something that is not an object"
		}
		if at == failed {
			return e.fail(p.problemAt, p.problem)
		}
		into.count++
		for _, m := range p.wanted {
			into.cells = append(into.cells, p.cellOf(m))
		}
		if at = p.space(at); p.peek(at) == ']' {
			return at + 1
		} else if p.peek(at) != ',' {
			return e.expected(at, "a comma or ]")
		}
	}
}

// word is a member's value, without any quotes or escapes. It is empty for null.
func (e *envelope) word(m *member) []byte {
	switch c := e.cellOf(m); {
	case c.End == 0 || e.text[c.Start] == 'n':
		return nil
	case c.escaped:
		return appendUnescaped(nil, e.text[c.Start+1:c.End-1])
	case e.text[c.Start] == '"':
		return e.text[c.Start+1 : c.End-1]
	default:
		return e.text[c.Start:c.End]
	}
}

// judge gives the kind of change of the message that was just scanned, or none for a message without rows to read.
func (e *envelope) judge(s *settings.Stream) (kind string, err error) {
	if s.Databases != nil && !s.Databases.Match(e.word(e.database)) || s.Tables != nil && !s.Tables.Match(e.word(e.table)) {
		return "", nil
	}
	switch word := e.word(e.kind); string(word) {
	case tables.Insert, "INIT":
		kind = tables.Insert
	case tables.Delete:
		kind = tables.Delete
	case "UPDATE":
		kind = tables.UpdateAfter
	case "CREATE", "ALTER", "ERASE", "QUERY", "RENAME", "CINDEX", "DINDEX":
		return "", nil
	case "TRUNCATE":
		return "", errors.New("TRUNCATE deletes rows without listing them, so it cannot be read as changes")
	default:
		if string(e.word(e.ddl)) == "true" {
			return "", nil
		}
		return "", fmt.Errorf("the type of the message is %.40q, and not INSERT, UPDATE, DELETE or one of DDL", word)
	}
	switch data := e.word(e.data.member); {
	case e.data.flaw != "":
		err = errors.New(e.data.flaw)
	case len(data) == 0 || e.text[e.data.start] != '[':
		err = errors.New("the message has no array under data")
	case kind != tables.UpdateAfter:
	case e.old.flaw != "":
		err = errors.New(e.old.flaw)
	case e.old.count != e.data.count:
		err = fmt.Errorf("the UPDATE has %d rows in data and %d in old", e.data.count, e.old.count)
	}
	return kind, err
}

// addChanges makes rows or a fault of the message that was just scanned.
func (p *parser) addChanges(start, end int) error {
	e := p.envelope
	kind, err := e.judge(&p.settings.Stream)
	if err != nil {
		p.reject(start, end, err.Error())
	}
	if err != nil || kind == "" {
		return nil
	}
	if p.unknown = append(p.unknown[:0], p.strangers...); len(p.unknown) > 0 && !p.layout.declared {
		if err := p.learn(); err != nil {
			return err
		}
	}
	if !p.layout.declared {
		p.markNumbers()
	}
	width := len(p.wanted)
	for i := range e.data.count {
		cells := e.data.cells[i*width:][:width]
		if kind == tables.UpdateAfter {
			p.addChange(start, end, tables.UpdateBefore, cells, e.old.cells[i*width:][:width])
		}
		p.addChange(start, end, kind, cells, cells)
	}
	return nil
}

// addChange adds a row that has the cells of over, and of under where those are absent.
func (p *parser) addChange(start, end int, kind string, under, over []cell) {
	e := p.envelope
	p.records = append(p.records, batch.Span{Start: uint32(start), End: uint32(end)})
	for i, holder := range e.metadata {
		v, c := p.out.Cols[i], over[i]
		switch {
		case holder == e.kind:
			p.addSpelled(v, append(p.data, kind...), batch.String)
		case holder == nil:
			if c.End == 0 {
				c = under[i]
			}
			p.addCell(v, c)
			p.retype(v, p.wanted[i])
		case holder.name == "ts" || holder.name == "es":
			if millis, err := strconv.ParseInt(string(e.word(holder)), 10, 64); err == nil {
				p.addSpelled(v, time.UnixMilli(millis).UTC().AppendFormat(p.data, "2006-01-02 15:04:05.000"), batch.Literal)
				continue
			}
			fallthrough
		default:
			p.addCell(v, e.cellOf(holder))
		}
	}
}

// byCanal tells the messages of Canal, which quotes every value, from those of Flink and ccvfs.
func (e *envelope) byCanal() bool { return e.table.record == e.record || e.sqlType.record == e.record }

// retype unquotes the number that v ends with, unless the message says that its column is not numeric.
func (p *parser) retype(v *batch.Vector, m *member) {
	last := len(v.Spans) - 1
	if span := v.Spans[last]; v.Marks[last] == batch.String && span.End > span.Start && !m.textual && p.envelope.byCanal() {
		if first := p.data[span.Start]; first-'0' <= 9 || first == '-' {
			v.Marks[last] = batch.Literal
		}
	}
}

// markNumbers tells the wanted members what the message's sqlType says of them.
func (p *parser) markNumbers() {
	e := p.envelope
	spelled := e.word(e.sqlType)
	if bytes.Equal(spelled, e.typesSeen) {
		return
	}
	e.typesSeen = append(e.typesSeen[:0], spelled...)
	types := objects{text: spelled, multiline: true, maxDepth: p.maxDepth, members: map[string]*member{}}
	for _, m := range p.wanted {
		types.members[m.name] = new(member)
	}
	known := types.peek(0) == '{' && types.object(0) != failed
	for _, m := range p.wanted {
		switch c := types.cellOf(types.members[m.name]); string(spelled[c.Start:c.End]) {
		case "", "-7", "-6", "-5", "2", "3", "4", "5", "6", "7", "8", "16": // none, and the numeric types of JDBC
			m.textual = false
		default:
			m.textual = known
		}
	}
}
