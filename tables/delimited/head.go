package delimited

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"ccvfs/batch"
	"ccvfs/settings"
	"ccvfs/tables"
	"ccvfs/tables/blocks"
)

const (
	sampleSize = 64 << 10
	// The dialect is judged by a few records, and by many the header and the width, if they are in doubt.
	trialRecords, mostRecords = 128, 4096
	// A file with long records gets a larger sample, until that has enough of them or is large.
	enoughRecords = 32
	largeSample   = 1 << 20
)

// Head is the start of a file, from which its dialect and layout are worked out.
type Head struct {
	// Warning, if set, says that the choice of dialect is doubtful.
	Warning string

	in       tables.Input
	settings settings.Settings
	file     *blocks.Text
	ends     lineEnds

	text  []byte
	start blocks.Position // of text
	ended bool            // the file has no more
	final bool            // and its last record is whole

	trials map[Dialect]*Table // of text
}

// Open describes a file, in the dialect that choose picks, which has the given quote.
func Open(in tables.Input, quote byte, choose func(*Head) Dialect) (tables.Layout, error) {
	file, err := blocks.Open(in)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	h := &Head{in: in, settings: in.Settings, file: file, trials: map[Dialect]*Table{}}
	if err := h.readTo(sampleSize); err != nil {
		return nil, err
	}
	if h.isBinary() {
		return nil, errors.New("this is not a text file: it has NUL bytes; set encoding=utf-16le if it is UTF-16, compress if it is compressed, or format=binary")
	}
	if h.ends = givenLineEnds(in.Settings.LineSeps); len(h.ends) == 0 {
		h.ends = detectLineEnds(h.text, quote)
	}
	if err := h.skipLines(); err != nil {
		return nil, err
	}
	return h.describe(choose)
}

// describe reads on until the head has enough records to go by.
func (h *Head) describe(choose func(*Head) Dialect) (tables.Layout, error) {
	limit := int(h.settings.MaxRecordSize)
	for {
		t, size := h.settled(choose(h)), sampleSize
		large, tooLong := len(h.text) >= largeSample, len(h.text)-t.next > limit
		switch records := len(t.records); {
		case t.Width == 0 && records > 0:
			h.advance(t.next) // nothing but empty rows so far
		case h.ended, records >= enoughRecords, records > 1 && large, records > 0 && tooLong:
			return h.layout(t)
		case records == 0 && large && t.unfinishedFields > h.settings.MaxColumns:
			return nil, h.tooWide(0)
		case tooLong:
			return nil, blocks.TooLong(h.lineAt(t.next), h.settings.MaxRecordSize)
		default:
			size += min(4*len(h.text), t.next+limit)
		}
		if err := h.readTo(size); err != nil {
			return nil, err
		}
	}
}

func (h *Head) tooWide(at int) error {
	return fmt.Errorf("line %d: more than %d columns; check colSep and lineSep, or raise maxColumns", h.lineAt(at), h.settings.MaxColumns)
}

// readTo reads on until the text has the given size.
func (h *Head) readTo(size int) error {
	had := len(h.text)
	if size = h.file.Enough(size); h.ended || size <= had {
		return nil
	}
	clear(h.trials)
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

// bytesFields lists the fields that are declared as bytes, and so need not be text unless the file is decoded.
func bytesFields(s settings.Settings) (fields []int) {
	for _, column := range s.Declared {
		if column.Type.Kind == batch.Bytes && !column.Constant.Given && s.Encoding == nil {
			fields = append(fields, column.Field)
		}
	}
	return fields
}

// detectLineEnds takes a carriage return alone for a line end if there is no
// line feed, or in a dialect with quotes if it ends the first record.
func detectLineEnds(text []byte, quote byte) lineEnds {
	quoted := false
	for at := 0; quote != 0 && at < len(text); at++ {
		switch c := text[at]; {
		case c == quote:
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
	clear(h.trials)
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
