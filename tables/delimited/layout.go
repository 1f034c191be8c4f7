package delimited

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"ccvfs/batch"
	"ccvfs/settings"
	"ccvfs/tables"
	"ccvfs/tables/blocks"
	"ccvfs/tables/codec"
	"ccvfs/tables/grid"
)

// layout is a dialect and the shape of one file's records.
type layout struct {
	*splitter
	settings settings.Settings
	kernel   kernel
	outline  tables.Outline
	start    blocks.Position // of the first record
	width    int
	trailing bool // a separator may follow the last field
	// nulls has the unquoted words for NULL.
	nulls []string
	// emptyIsNull says that nulls has the empty word.
	emptyIsNull bool
	// special has the first bytes of fields that may not be their own value.
	special [256]bool
	// checkFooter says that the scan is the first to see the last rows.
	checkFooter bool
}

func (h *Head) layout(t *Table) (tables.Layout, error) {
	s := h.settings
	names := make(grid.Row, t.Width)
	if t.Top.Header {
		if header := t.records[t.Top.Skip]; header.flaw != sound {
			return nil, fmt.Errorf("line %d: %s", h.lineAt(int(header.start)), header.flaw.reason())
		}
		copy(names, t.Rows[t.Top.Skip])
	}
	tableStart, bodyStart := t.startOf(t.Top.Skip), t.startOf(t.bodyStart())
	if t.Width > s.MaxColumns {
		return nil, h.tooWide(tableStart)
	}
	if at := blocks.Invalid(h.text[:bodyStart]); at >= 0 {
		return nil, blocks.EncodingError(h.lineAt(at))
	}

	l := &layout{splitter: t.splitter, settings: s, kernel: kernelFor(t.splitter), width: t.Width, trailing: t.trailing}
	l.markSpecials()
	l.outline = tables.Outline{Unit: "line", Trimmed: s.Trim && !l.Verbatim, Detected: h.detected(t, h.lineAt(tableStart)-1)}
	for _, name := range names {
		field := tables.Field{Name: string(bytes.TrimSpace(name.Text)), Untyped: true}
		if l.Verbatim && len(s.Declared) == 0 {
			field = tables.Field{Name: "line"}
		}
		l.outline.Fields = append(l.outline.Fields, field)
	}
	if l.outline.Warnings = t.Top.Warnings(); h.Warning != "" {
		l.outline.Warnings = append(l.outline.Warnings, h.Warning)
	}
	if l.checkFooter = l.width > 1 && s.SkipFooter == 0; l.checkFooter && h.ended && !t.cut {
		l.checkFooter = false
		if body := grid.WithoutEmpty(t.Body()); len(body) > 1 {
			l.outline.Warnings = append(l.outline.Warnings, grid.FooterWarnings(body)...)
		}
	}
	h.advance(bodyStart)
	l.start = h.start
	if err := l.sample(h); err != nil {
		return nil, err
	}
	if l.outline.Whole && t.Top.Header {
		l.hideEmptyLastFields()
	}
	if l.trailing && (!h.ended || t.cut) && !s.IgnoreExtraFields && len(s.Declared) == 0 && (!t.Top.Header || len(t.Rows[t.Top.Skip]) > l.width) {
		return guessedWidth{l}, nil
	}
	return l, nil
}

// hideEmptyLastFields leaves out the columns with no name and no value that spreadsheets add on the right.
func (l *layout) hideEmptyLastFields() {
	fields, sample := l.outline.Fields, l.outline.Sample
	for i := len(fields) - 1; i > 0 && fields[i].Name == "" && sample.Cols[i].Nulls.Count() == sample.Rows; i-- {
		fields[i].Unlisted = true
	}
}

// startOf is the place of a record in the head, or of what follows the last.
func (t *Table) startOf(record int) int {
	if record < len(t.records) {
		return int(t.records[record].start)
	}
	return t.next
}

// nullWords lists what stands for NULL where it is not quoted, an empty field aside.
func nullWords(d Dialect, s settings.Settings) []string {
	if len(s.NullFormat) > 0 || d.Verbatim {
		return s.NullFormat
	}
	return []string{`\N`}
}

func (l *layout) markSpecials() {
	l.nulls = nullWords(l.Dialect, l.settings)
	if !l.Verbatim && !l.settings.KeepEmpty {
		l.nulls = append(slices.Clone(l.nulls), "")
	}
	l.emptyIsNull = slices.Contains(l.nulls, "")
	l.special = l.stops // where an empty field starts, a stop stands
	l.special[l.Quote] = true
	for _, word := range l.nulls {
		if word != "" {
			l.special[word[0]] = true
		}
	}
}

func (h *Head) detected(t *Table, linesAbove int64) (pairs []settings.Pair) {
	s := h.settings
	add := func(found bool, key, value string) {
		if found {
			pairs = append(pairs, settings.Pair{Key: key, Value: value})
		}
	}
	add(s.ColSep == "" && t.Sep != "", "colSep", settings.Literal(t.Sep))
	for _, end := range returns {
		add(len(s.LineSeps) == 0 && slices.Equal(h.ends, returns), "lineSep", settings.Literal(end))
	}
	add(!s.Header.Given && !t.Verbatim, "header", strconv.FormatBool(t.Top.Header))
	add(!s.SkipRows.Given && linesAbove > 0, "skipRows", strconv.FormatInt(linesAbove, 10))
	return pairs
}

// sample reads the head as a scan would.
func (l *layout) sample(h *Head) error {
	p := newParser(&scan{layout: l, fields: tables.AllFields(l.width)})
	size, _ := p.Parse(h.text, h.final)
	errEnough := errors.New("enough")
	err := p.deliver(blocks.Block{Data: h.text[:size], Line: l.start.Lines + 1}, func(b *batch.Batch) error {
		l.outline.Sample = &batch.Batch{Rows: b.Rows, Cols: b.Cols} // the parser has no further use for them
		return errEnough
	})
	if !errors.Is(err, errEnough) {
		return err
	}
	l.outline.Rows, l.outline.Whole = int64(p.rows()), h.ended && size < blocks.Stretch(l.settings) && l.outline.Sample.Rows == p.rows()
	if stored := h.in.Size(); !l.outline.Whole && size > 0 {
		if h.in.Codec != codec.None {
			stored *= 4 // a usual ratio for text
		}
		l.outline.Rows = max(l.outline.Rows, int64(float64(l.outline.Rows)*float64(stored)/float64(size)))
	}
	return nil
}

func (l *layout) Outline() tables.Outline { return l.outline }

func (l *layout) Scan(ctx context.Context, in tables.Input, fields []int, _ []batch.Bound) (batch.Stream, error) {
	return (&scan{layout: l, fields: fields}).stream(ctx, in)
}

// guessedWidth is a layout that takes an unnamed last field, empty throughout
// the sample, for a trailing separator.
type guessedWidth struct{ *layout }

func (g guessedWidth) Scan(ctx context.Context, in tables.Input, fields []int, _ []batch.Bound) (batch.Stream, error) {
	return (&scan{layout: g.layout, fields: fields, guessed: true}).stream(ctx, in)
}

func (g guessedWidth) Discover(ctx context.Context, in tables.Input) (tables.Layout, error) {
	ctx = tables.WithWarnings(ctx, func(string) {}) // the statement's own scan gives them
	rows, err := g.Scan(ctx, in, nil, nil)
	if err == nil {
		err = batch.Each(ctx, rows, func(*batch.Batch) error { return nil })
	}
	if !errors.Is(err, tables.ErrGuess) {
		return g.layout, err
	}
	wider := *g.layout
	wider.width, wider.trailing = g.width+1, false
	wider.outline.Fields = append(slices.Clone(g.outline.Fields), tables.Field{Untyped: true})
	return &wider, nil
}
