package delimited

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"sync/atomic"

	"ccvfs/batch"
	"ccvfs/tables"
	"ccvfs/tables/blocks"
	"ccvfs/tables/grid"
)

// scan is what the parts of one scan share.
type scan struct {
	*layout
	fields  []int
	guessed bool // a value after the last field is ErrGuess

	emptyRows atomic.Int64
}

func (s *scan) stream(ctx context.Context, in tables.Input) (batch.Stream, error) {
	rows, err := blocks.Scan(in, s.start, func() blocks.Parser { return newParser(s) })
	if err != nil {
		return nil, err
	}
	return batch.Finally(rows, func(bool) error {
		if skipped := s.emptyRows.Load(); skipped > 0 {
			tables.Warn(ctx, fmt.Sprintf("skipped %s that held only separators", plural(int(skipped), "row")))
		}
		return nil
	}), nil
}

func plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// parser turns one block after another into batches.
type parser struct {
	*scan
	// keepsEmpty says that rows of separators only are rows, and keepsBlank the same of the last blank lines of one column.
	keepsEmpty, keepsBlank bool
	least                  int // the fewest fields that make a row

	// What the latest Parse found: an index, or else records.
	indexed bool
	index   index
	records []record
	cells   []cell
	bad     []record
	skipped int

	data   []byte // the block, and after it the values that had to be unescaped
	batch  batch.Batch
	origin origin
}

func newParser(s *scan) *parser {
	// With these settings, a writer has no other way to spell such rows.
	spelledEmpty := s.settings.KeepEmpty && s.Quote == 0 || slices.Contains(s.settings.NullFormat, "")
	p := &parser{scan: s, keepsBlank: s.Verbatim || spelledEmpty}
	p.keepsEmpty = !s.settings.SkipEmptyRows.Or(len(s.settings.Declared) == 0 && !spelledEmpty)
	switch {
	case s.settings.PadShortRows:
	case s.settings.IgnoreExtraFields && len(s.settings.Declared) > 0:
		p.least = neededFields(s.settings)
	default:
		p.least = s.width
	}
	p.batch = *batch.New(make([]batch.Column, len(s.fields)))
	p.batch.Origin = &p.origin
	return p
}

func (p *parser) Parse(data []byte, final bool) (size, lines int) {
	data = p.body(data, final, p.settings.SkipFooter)
	if p.width == 1 && !p.keepsBlank {
		// Blank lines count only once a value has come after them.
		if !final {
			data = data[:p.ends.lastStart(data)]
		}
		data = p.withoutLastBlanks(data)
	}
	p.records, p.cells, p.bad, p.skipped = p.records[:0], p.cells[:0], p.bad[:0], 0
	if size, lines, p.indexed = p.parseRegular(data, final); p.indexed {
		return size, lines
	}
	p.index.hidden = p.index.hidden[:0]
	for size < min(len(data), blocks.Stretch(p.settings)) {
		r, cells, next := p.split(data, size, final, p.cells)
		if next < 0 {
			break
		}
		p.cells, size = cells, next
		p.sort(r, data[r.start:r.end])
	}
	return size, p.ends.count(data[:size])
}

// sort keeps a record as a row, skips it or lists it as bad.
func (p *parser) sort(r record, text []byte) {
	fields := int(r.fields)
	if p.trailing && fields == p.width+1 {
		if last := p.cells[len(p.cells)-1]; last.Start == last.End {
			fields--
		}
	}
	switch {
	case p.width != 1 && fields == 1 && len(bytes.Trim(text, " \t")) == 0:
	case r.fields > 1 && p.onlySeparators(text):
		if !p.keepsEmpty {
			p.skipped++
			break
		}
		p.records = append(p.records, r)
		return
	case r.flaw == sound && p.least <= fields && (fields <= p.width || p.settings.IgnoreExtraFields):
		p.records = append(p.records, r)
		return
	default:
		p.bad = append(p.bad, r)
	}
	p.cells = p.cells[:r.first]
}

func (p *parser) rows() int {
	if p.indexed {
		return p.index.rows
	}
	return len(p.records)
}

// extent is the place of a row in the block, without its line end.
func (p *parser) extent(row int) (start, end uint32) {
	if !p.indexed {
		return p.records[row].start, p.records[row].end
	}
	start, end = p.index.marks[row*p.index.stride]+1, p.index.marks[(row+1)*p.index.stride]
	return start, withoutReturns(p.data, start, end, p.index.returns)
}

func (p *parser) Emit(ctx context.Context, block blocks.Block, emit batch.Emit) error {
	if p.guessed && slices.ContainsFunc(p.bad, func(r record) bool { return r.flaw == sound && int(r.fields) == p.width+1 }) {
		return tables.ErrGuess
	}
	p.emptyRows.Add(int64(p.skipped))
	if err := p.deliver(block, emit); err != nil {
		return err
	}
	if block.Last && p.checkFooter {
		var last []grid.Row
		for row := max(p.rows()-grid.FooterRows, 0); row < p.rows(); row++ {
			start, end := p.extent(row)
			_, cells, _ := p.split(block.Data[:end], int(start), true, nil)
			last = append(last, p.row(block.Data, cells))
		}
		for _, warning := range grid.FooterWarnings(grid.WithoutEmpty(last)) {
			tables.Warn(ctx, warning)
		}
	}
	return nil
}

// maxCells bounds a batch, which padding could otherwise make far larger than its block.
const maxCells = 1 << 20

// deliver emits at least one batch.
func (p *parser) deliver(block blocks.Block, emit batch.Emit) error {
	p.data = block.Data
	p.origin = origin{parser: p, block: block, line: block.Line}
	if err := p.checkSizes(); err != nil {
		return err
	}
	invalid := -1
	if !p.indexed || !p.index.ascii {
		invalid = blocks.Invalid(block.Data)
	}
	binary := bytesFields(p.settings)
	if invalid >= 0 && len(binary) == 0 {
		// Even in a column that is not used: a byte of such a letter may pass for a separator.
		return blocks.EncodingError(p.origin.lineAt(uint32(invalid)))
	}
	bad := p.bad
	for first := 0; first == 0 || first < p.rows(); first += max(p.batch.Rows, 1) {
		p.batch.Rows = min(p.rows()-first, max(maxCells/max(len(p.fields), 1), 1))
		within := len(bad)
		if next := first + p.batch.Rows; next < p.rows() {
			start, _ := p.extent(next)
			within, _ = slices.BinarySearchFunc(bad, start, func(r record, start uint32) int { return int(r.start) - int(start) })
		}
		p.origin.first, p.origin.bad, bad = first, bad[:within], bad[within:]
		p.fill(first)
		if invalid >= 0 {
			if err := p.checkText(binary); err != nil {
				return err
			}
		}
		if err := emit(&p.batch); err != nil {
			return err
		}
	}
	return nil
}

func (p *parser) checkSizes() error {
	limit := p.settings.MaxRecordSize
	for row := 0; int64(len(p.data)) > limit && row < p.rows(); row++ {
		if start, end := p.extent(row); int64(end-start) > limit {
			return blocks.TooLong(p.origin.lineAt(start), limit)
		}
	}
	return nil
}

// checkText checks the encoding of the batch's cells, but for those of the given fields.
func (p *parser) checkText(binary []int) error {
	for row := range p.batch.Rows {
		for i, col := range p.batch.Cols {
			if !slices.Contains(binary, p.fields[i]) && blocks.Invalid(col.Bytes(row)) >= 0 {
				return blocks.EncodingError(p.origin.Line(row))
			}
		}
	}
	return nil
}

func (s *splitter) row(data []byte, cells []cell) grid.Row {
	row := make(grid.Row, len(cells))
	for i := range row {
		row[i].Text = s.value(data, cells[i])
	}
	return row
}
