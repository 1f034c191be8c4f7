package delimited

import (
	"bytes"
	"errors"
	"slices"

	"ccvfs/batch"
	"ccvfs/settings"
	"ccvfs/tables"
	"ccvfs/tables/blocks"
	"ccvfs/tables/grid"
)

const (
	sampleSize = 64 << 10
	// A file with long records gets a larger sample, until that has enough of them or is large.
	enoughRecords = 32
	largeSample   = 1 << 20
)

// Head is the start of a file, from which its dialect and layout are worked out.
type Head struct {
	in       tables.Input
	settings settings.Settings
	file     *blocks.Text
	ends     lineEnds

	text  []byte
	start blocks.Position // of text
	ended bool            // the file has no more
	final bool            // and its last record is whole
}

// Open describes a file, in the dialect that choose picks.
func Open(in tables.Input, choose func(*Head) Dialect) (tables.Layout, error) {
	file, err := blocks.Open(in)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	h := &Head{in: in, settings: in.Settings, file: file}
	if err := h.readTo(sampleSize); err != nil {
		return nil, err
	}
	if h.isBinary() {
		return nil, errors.New("this is not a text file: it has NUL bytes; set encoding=utf-16le if it is UTF-16, compress if it is compressed, or format=binary")
	}
	if h.ends = givenLineEnds(in.Settings.LineSeps); len(h.ends) == 0 {
		h.ends = detectLineEnds(h.text)
	}
	for {
		if err := h.skipLines(); err != nil {
			return nil, err
		}
		t := h.Table(choose(h), len(h.text))
		switch tooLong := int64(len(h.text)-t.next) > in.Settings.MaxRecordSize; {
		case h.ended, len(t.records) >= enoughRecords && t.Width > 0, len(t.records) > 1 && len(h.text) >= largeSample && t.Width > 0, tooLong && t.Width > 0:
			return h.layout(t)
		case tooLong, int64(len(h.text)) > 2*max(in.Settings.MaxRecordSize, largeSample):
			return nil, blocks.TooLong(h.lineAt(t.next), in.Settings.MaxRecordSize)
		}
		if err := h.readTo(min(4*len(h.text), len(h.text)+int(in.Settings.MaxRecordSize)/2) + sampleSize); err != nil {
			return nil, err
		}
	}
}

// readTo reads on until the text has the given size.
func (h *Head) readTo(size int) error {
	had := len(h.text)
	if h.ended || size <= had {
		return nil
	}
	h.text = slices.Grow(h.text, size-had)
	n, ended, err := h.file.Fill(h.text[had:size])
	if h.text, h.ended = h.text[:had+n], ended; !ended {
		return err
	}
	grown, err := h.in.File.Check()
	h.final = !grown
	return err
}

// isBinary lets a text with a stray NUL pass.
func (h *Head) isBinary() bool {
	nuls := bytes.Count(h.text, []byte{0})
	expected := h.settings.ColSep == "\x00" || slices.Contains(h.settings.LineSeps, "\x00") || len(bytesFields(h.settings)) > 0
	if nuls == 0 || expected {
		return false
	}
	invalid := blocks.Invalid(h.text)
	return 4*nuls > len(h.text) || invalid >= 0 && (h.ended || invalid < len(h.text)-3)
}

// bytesFields lists the fields that are declared as bytes, and so need not be text.
func bytesFields(s settings.Settings) (fields []int) {
	for _, column := range s.Declared {
		if column.Type.Kind == batch.Bytes && !column.Constant.Given {
			fields = append(fields, column.Field)
		}
	}
	return fields
}

// detectLineEnds takes a carriage return alone for a line end if that is what ends the first line.
func detectLineEnds(text []byte) lineEnds {
	quoted := false
	for at, c := range text {
		switch {
		case c == '"':
			quoted = !quoted
		case !quoted && lineFeeds.at(text[at:]) > 0:
			return lineFeeds
		case !quoted && c == '\r' && at+2 < len(text):
			return returns
		}
	}
	if bytes.IndexByte(text, '\n') < 0 && bytes.IndexByte(text, '\r') >= 0 {
		return returns
	}
	return lineFeeds
}

// skipLines drops the lines of a given skipRows, however many they are.
func (h *Head) skipLines() error {
	for h.start.Lines < int64(h.settings.SkipRows.Value) && (len(h.text) > 0 || !h.ended) {
		if end, next := h.ends.first(h.text); h.ended || end+len(h.ends[0]) <= len(h.text) && end < next {
			h.advance(next)
		} else if int64(end) > h.settings.MaxRecordSize {
			return blocks.TooLong(h.lineAt(0), h.settings.MaxRecordSize)
		} else if err := h.readTo(2*len(h.text) + sampleSize); err != nil {
			return err
		}
	}
	return h.readTo(sampleSize)
}

func (h *Head) advance(size int) {
	h.start = blocks.Position{Offset: h.start.Offset + int64(size), Lines: h.lineAt(size) - 1}
	h.text = h.text[size:]
}

func (h *Head) lineAt(offset int) int64 {
	return h.start.Lines + 1 + int64(h.ends.count(h.text[:offset]))
}

// FirstLine is the first line of the file, unless that has been skipped.
func (h *Head) FirstLine() []byte {
	if h.start.Offset > 0 {
		return nil
	}
	end, _ := h.ends.first(h.text)
	return h.text[:end]
}

// SkipFirstLine leaves FirstLine out of the table.
func (h *Head) SkipFirstLine() {
	_, next := h.ends.first(h.text)
	h.advance(next)
}

// Contains reports whether the head has the given text.
func (h *Head) Contains(text string) bool { return bytes.Contains(h.text, []byte(text)) }

// Table is the head as one dialect reads it.
type Table struct {
	// Rows has a row for each record.
	Rows []grid.Row
	Top  grid.Top
	// Width is the number of fields that a record should have.
	Width int

	*splitter
	records  []record
	next     int  // where the text after the records starts
	trailing bool // a separator may follow the last field
}

// Table reads up to the given number of records.
func (h *Head) Table(d Dialect, most int) *Table {
	t := &Table{splitter: newSplitter(d, h.ends, h.settings)}
	text := h.text
	if h.ended {
		text = t.body(text, h.final, h.settings.SkipFooter)
	}
	var cells []cell
	for t.next < len(text) && len(t.records) < min(most, largeSample/4) {
		r, found, next := t.split(text, t.next, h.final, cells[:0])
		if next < 0 {
			break
		}
		var row grid.Row
		if cells = found; r.end > r.start {
			row = t.row(text, cells)
		}
		t.records, t.Rows, t.next = append(t.records, r), append(t.Rows, row), next
	}
	if d.Verbatim && len(h.settings.Declared) == 0 {
		t.Top.Header, t.Width = h.settings.Header.Value && len(t.Rows) > 0, 1
		return t
	}
	t.Top = grid.Find(t.Rows, h.settings)
	if d.Verbatim {
		t.Top = grid.Top{Header: h.settings.Header.Value && len(t.Rows) > 0}
	}
	for !d.Verbatim && t.Top.Skip < len(t.Rows) && len(t.Rows[t.Top.Skip]) == 0 {
		t.Top.Skip++
	}
	t.measure(h.settings)
	return t
}

// Body is the rows below the header.
func (t *Table) Body() []grid.Row { return t.Rows[t.bodyStart():] }

func (t *Table) bodyStart() int {
	if t.Top.Header {
		return t.Top.Skip + 1
	}
	return t.Top.Skip
}

// measure works out how many fields a record has, and whether a separator follows the last.
func (t *Table) measure(s settings.Settings) {
	needed := neededFields(s)
	body := grid.WithoutEmpty(t.Body())
	allEndEmpty := func(width int) bool {
		return !slices.ContainsFunc(body, func(row grid.Row) bool { return len(row) == width && len(row[width-1].Text) > 0 })
	}
	common := grid.Width(body)
	switch {
	case t.Top.Header:
		header := t.Rows[t.Top.Skip]
		t.Width = len(header)
		if t.Width > max(needed, 1) && len(bytes.TrimSpace(header[t.Width-1].Text)) == 0 && allEndEmpty(t.Width) {
			t.Width--
			t.trailing = true
		} else {
			t.trailing = t.Width > 1 && common == t.Width+1 && allEndEmpty(common)
		}
	case len(body) > 0 && len(body[0]) == needed:
		t.Width = needed
	case needed > 0:
		t.Width = common
	default:
		t.Width = common
		for _, row := range body {
			if s.PadShortRows {
				t.Width = max(t.Width, len(row))
			}
		}
		if t.trailing = t.Width > 1 && len(body) > 1 && allEndEmpty(t.Width); t.trailing {
			t.Width--
		}
	}
	if len(s.Declared) > 0 {
		t.Width = max(t.Width, needed, 1)
	}
}

// neededFields is how many fields it takes to hold every declared column.
func neededFields(s settings.Settings) (needed int) {
	for _, column := range s.Declared {
		if !column.Constant.Given {
			needed = max(needed, column.Field+1)
		}
	}
	return needed
}

// Fit is the number of the table's rows that have its width, less the number that have not.
func (t *Table) Fit() int {
	fit := 0
	for i := t.Top.Skip; i < len(t.Rows); i++ {
		switch row := t.Rows[i]; {
		case row.Filled() == 0:
		case t.records[i].flaw == sound && (len(row) == t.Width || t.trailing && len(row) == t.Width+1):
			fit++
		default:
			fit--
		}
	}
	return fit
}

// AllSpaced reports whether, in a Spaced dialect, a space did follow each of the table's separators.
func (t *Table) AllSpaced() bool {
	records := t.records[t.Top.Skip:]
	return len(records) > 0 && records[0].spaced && !slices.ContainsFunc(records, func(r record) bool { return r.tight })
}

// body is data without the end-of-file mark of DOS and without the footer. If
// data is not final, it holds back the lines that may turn out to be the footer.
func (s *splitter) body(data []byte, final bool, footer int) []byte {
	if final {
		data = bytes.TrimSuffix(data, []byte{0x1a})
	} else if footer > 0 {
		data = data[:s.ends.lastStart(data)]
	}
	return s.withoutLastLines(data, footer)
}
