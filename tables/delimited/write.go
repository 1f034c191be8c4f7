package delimited

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/transform"

	"ccvfs/batch"
	"ccvfs/settings"
	"ccvfs/tables"
	"ccvfs/tables/blocks"
)

// Write writes the rows in a dialect, after their names if header is set.
// A value with one of the bytes in alsoQuoted is quoted though it need not be.
func Write(ctx context.Context, out tables.Output, d Dialect, header bool, alsoQuoted string) error {
	w := newWriter(ctx, out, d, alsoQuoted)
	start, err := w.start(header)
	if err != nil {
		return errors.Join(err, out.Rows.Close())
	}
	// Nothing is written before the first rows, so a statement that fails at once leaves no header behind.
	write := func(text []byte) error {
		if len(start) > 0 {
			text, start = append(start, text...), nil
		}
		_, err := out.To.Write(text)
		return err
	}
	if err := blocks.Write(ctx, out.Rows, w.appendRows, write); err != nil || len(start) == 0 {
		return err
	}
	return write(nil)
}

type writer struct {
	*splitter
	settings settings.Settings
	columns  []speller
	lineEnd  string
	nulls    []string
	// null is how NULL is written, and loneNull how it is in a row that has nothing else.
	null, loneNull string
	// risky has the bytes that call for quotes or escapes.
	risky [256]bool
	// plainNumbers says that numbers and dates never do.
	plainNumbers bool
}

func newWriter(ctx context.Context, out tables.Output, d Dialect, alsoQuoted string) *writer {
	s := out.Settings
	w := &writer{settings: s, lineEnd: "\n", nulls: nullWords(d, s)}
	ends := lineFeeds
	if len(s.LineSeps) > 0 {
		w.lineEnd, ends = s.LineSeps[0], givenLineEnds(s.LineSeps)
	}
	w.splitter = newSplitter(d, ends, s)
	w.risky = w.stops
	if d.Quote != 0 {
		for _, c := range []byte(string(d.Quote) + "\r\n" + alsoQuoted) {
			w.risky[c] = true
		}
	}
	if len(w.nulls) > 0 {
		if w.loneNull = w.nulls[0]; len(s.NullFormat) > 0 || s.KeepEmpty {
			w.null = w.loneNull
		}
	}
	w.plainNumbers = !s.QuoteAll && len(s.DateFormats)+len(s.NullFormat) == 0 && s.DecimalSep != ',' &&
		!slices.ContainsFunc([]byte("0123456789+-.: truefalsNIn"), func(c byte) bool { return w.risky[c] })
	for _, column := range out.Columns {
		w.columns = append(w.columns, newSpeller(ctx, column, s))
	}
	return w
}

// start is what comes before the rows.
func (w *writer) start(header bool) (text []byte, err error) {
	if to := w.settings.Encoding; to != nil {
		if letter, _ := to.NewEncoder().String("a"); len(letter) == 2 {
			text = []byte("\ufeff") // by which UTF-16 is known
		}
	}
	for i := 0; header && i < len(w.columns); i++ {
		if text, err = w.appendValue(text, []byte(w.columns[i].Name)); err != nil {
			return nil, fmt.Errorf("the header: %w", err)
		}
		text = append(text, w.after(i)...)
	}
	return w.encode(text, 0)
}

// after is what follows the field of a column.
func (w *writer) after(column int) string {
	if column == len(w.columns)-1 {
		return w.lineEnd
	}
	return w.Sep
}

func (w *writer) appendRows(dst []byte, b *batch.Batch) (_ []byte, err error) {
	start := len(dst)
	var spelled []byte
	for row := range b.Rows {
		for i, col := range b.Cols {
			switch {
			case col.Nulls.Has(row):
				dst, err = w.appendNull(dst, b, row)
			case i == 0 && w.settings.KeepEmpty && w.Quote != 0 && isBlank(b, row):
				dst = w.appendQuoted(dst, nil) // or else the row would be skipped when it is read
			case col.Type.Kind.HasSpans():
				dst, err = w.appendValue(dst, col.Bytes(row))
			case w.plainNumbers:
				dst = w.columns[i].append(dst, col, row)
			default:
				spelled = w.columns[i].append(spelled[:0], col, row)
				dst, err = w.appendValue(dst, spelled)
			}
			if err != nil {
				return nil, fmt.Errorf("column %s: %w", w.columns[i].Name, err)
			}
			if after := w.after(i); len(after) == 1 {
				dst = append(dst, after[0])
			} else {
				dst = append(dst, after...)
			}
		}
	}
	return w.encode(dst, start)
}

// isBlank reports whether a row is all empty text.
func isBlank(b *batch.Batch, row int) bool {
	return !slices.ContainsFunc(b.Cols, func(col *batch.Vector) bool {
		return !col.Type.Kind.HasSpans() || col.Nulls.Has(row) || len(col.Bytes(row)) > 0
	})
}

func (w *writer) appendNull(dst []byte, b *batch.Batch, row int) ([]byte, error) {
	if len(w.nulls) == 0 {
		return nil, errors.New("a line of text cannot be NULL; set nullFormat to what should stand for it")
	}
	// Left empty, a row of NULLs would be skipped when it is read.
	if w.null != w.loneNull && !slices.ContainsFunc(b.Cols, func(col *batch.Vector) bool { return !col.Nulls.Has(row) }) {
		return append(dst, w.loneNull...), nil
	}
	return append(dst, w.null...), nil
}

func (w *writer) appendValue(dst, value []byte) ([]byte, error) {
	risky := false
	for _, c := range value {
		if w.risky[c] {
			risky = true
			break
		}
	}
	looksNull := isOneOf(value, w.nulls) || len(value) == 0 && !w.Verbatim && !w.settings.KeepEmpty
	switch {
	case w.Quote == 0 && (risky || looksNull):
		return w.appendUnquoted(dst, value, looksNull)
	case w.Quote == 0:
	case risky, looksNull, w.settings.QuoteAll,
		len(value) > 0 && (value[0] == ' ' || hasPrefix(value, "\ufeff")):
		return w.appendQuoted(dst, value), nil
	}
	return append(dst, value...), nil
}

func (w *writer) appendQuoted(dst, value []byte) []byte {
	dst = append(dst, w.Quote)
	if w.Escape != 0 {
		for _, c := range value {
			if c == w.Quote || c == w.Escape {
				dst = append(dst, w.Escape)
			}
			dst = append(dst, c)
		}
		return append(dst, w.Quote)
	}
	for {
		quote := bytes.IndexByte(value, w.Quote)
		if quote < 0 {
			return append(append(dst, value...), w.Quote)
		}
		dst, value = append(append(dst, value[:quote+1]...), w.Quote), value[quote+1:]
	}
}

// QuoteAdvice ends the error for a value that cannot be written without quotes.
const QuoteAdvice = "write format csv with a quote, or set another colSep or lineSep"

// appendUnquoted escapes a value if the dialect can, and fails if it would not read back.
func (w *writer) appendUnquoted(dst, value []byte, looksNull bool) ([]byte, error) {
	start := len(dst)
	for _, c := range value {
		if w.Escape != 0 && w.risky[c] {
			if control := strings.IndexByte(escapedControls, c); control >= 0 && w.Escape == '\\' {
				c = escapeLetters[control]
			}
			dst = append(dst, w.Escape)
		}
		dst = append(dst, c)
	}
	size := len(dst) - start
	switch {
	case len(value) == 0:
		return nil, errors.New("without quotes, empty text would read back as NULL; set keepEmpty=true, with a nullFormat that is not empty")
	case looksNull && size == len(value):
		return nil, fmt.Errorf("without quotes, %q would read back as NULL; set another nullFormat", value)
	}
	for _, after := range []string{w.Sep, w.lineEnd} {
		if end, _, _, _ := w.unquoted(append(dst, after...)[start:], 0); end != size {
			return nil, fmt.Errorf("%.60q holds a separator or a line end; %s", value, QuoteAdvice)
		}
	}
	return dst, nil
}

// encode turns text[start:] into the file's encoding.
func (w *writer) encode(text []byte, start int) ([]byte, error) {
	if w.settings.Encoding == nil {
		return text, nil
	}
	encoded, read, err := transform.Bytes(w.settings.Encoding.NewEncoder(), text[start:])
	if invalid := blocks.Invalid(text[start:]); invalid >= 0 {
		return nil, errors.New("bytes that are not text cannot be written in an encoding; write HEX() of them, or leave encoding unset")
	} else if err != nil {
		letter, _ := utf8.DecodeRune(text[start+read:])
		return nil, fmt.Errorf("%q (%U) has no place in this encoding; set encoding to one that has it, such as utf-8 or gb18030", letter, letter)
	}
	return append(text[:start], encoded...), nil
}
