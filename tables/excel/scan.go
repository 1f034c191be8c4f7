package excel

import (
	"bytes"
	"context"
	"errors"
	"fmt"

	"ccvfs/batch"
	"ccvfs/settings"
	"ccvfs/tables"
)

// The size at which a batch is sent on. Shared strings and empty cells can make it far larger than what was read.
const batchCells, batchBytes = 128 << 10, 4 << 20

func (l *layout) Scan(ctx context.Context, in tables.Input, fields []int, _ []batch.Bound) (batch.Stream, error) {
	b, sheet, err := openSheet(in)
	if err != nil {
		return nil, err
	}
	return &scan{
		layout: l, book: b, sheet: sheet, settings: in.Settings, fields: fields,
		warn: func(message string) { tables.Warn(ctx, message) },
	}, nil
}

type scan struct {
	layout   *layout
	book     *book
	sheet    sheet
	settings settings.Settings
	fields   []int
	warn     func(string)
	builders batch.Locals[builder]
	// footer has the warnings of the last part.
	footer []string
}

func (s *scan) Next(context.Context) (batch.Part, error) {
	read, err := s.sheet.next()
	if err != nil {
		return nil, err
	}
	watchFooter := s.layout.sampled && s.sheet.progress() == 1
	return func(_ context.Context, emit batch.Emit) error {
		b := s.builders.Take()
		defer s.builders.Give(b)
		if b.layout == nil {
			b.init(s.layout, s.book, s.settings, s.fields)
		}
		b.reset()
		var last tail
		err := read(func(r row) error {
			if r.number <= s.layout.above || r.number > s.layout.last || s.book.blank(r) {
				return nil
			}
			if watchFooter {
				last.add(r)
			}
			if err := b.add(r); err != nil || len(b.numbers)*len(s.fields) < batchCells && len(b.data) < batchBytes {
				return err
			}
			defer b.reset()
			return emit(b.batch())
		})
		if err != nil {
			return err
		}
		if watchFooter {
			s.footer = s.book.footerWarnings(last, s.layout.right)
		}
		return emit(b.batch())
	}, nil
}

// Close gives the warnings that the outline lacks, now that the first cell of each kind is known.
func (s *scan) Close() error {
	for kind, warned := range s.layout.warned {
		var first sighting
		for _, b := range s.builders.All() {
			first.keepEarlier(b.nulls[kind])
		}
		if first.row > 0 && !warned {
			s.warn(first.warning())
		}
	}
	for _, warning := range s.footer {
		s.warn(warning)
	}
	return errors.Join(s.sheet.Close(), s.book.Close())
}

// sighting is a cell that is read as NULL though it is not empty.
type sighting struct {
	row  int // 0: none
	cell cell
}

func (s *sighting) keepEarlier(other sighting) {
	if other.row > 0 && (s.row == 0 || other.row < s.row) {
		*s = other
		s.cell.raw = bytes.Clone(s.cell.raw)
	}
}

func (s sighting) warning() string {
	if s.cell.kind == errorCell {
		return fmt.Sprintf("cells with errors are read as NULL, such as %s (%.20s)", s.cell.name(s.row), s.cell.raw)
	}
	return fmt.Sprintf("formulas saved without their results are read as NULL, such as %s; open and save the workbook in Excel to compute them", s.cell.name(s.row))
}

// builder turns rows into a batch. It is the batch's Origin too.
type builder struct {
	layout *layout
	book   *book
	// exclusive says that a value outside the layout's columns refutes it.
	exclusive bool
	most      int64
	fields    []int
	wanted    []bool
	current   []spelling // of the row being added, by column

	out     batch.Batch
	data    []byte // of all the vectors
	numbers []int
	nulls   [nullCell]sighting
}

type spelling struct {
	row  int
	span batch.Span
	mark batch.Mark
}

func (b *builder) init(l *layout, book *book, s settings.Settings, fields []int) {
	*b = builder{
		layout: l, book: book, exclusive: l.sampled && len(s.Declared) == 0, most: s.MaxRecordSize,
		fields: fields, wanted: make([]bool, l.right), current: make([]spelling, l.right),
	}
	for _, field := range fields {
		b.wanted[field], b.out.Cols = true, append(b.out.Cols, new(batch.Vector))
	}
	b.out.Origin = b
}

func (b *builder) add(r row) error {
	rowStart := len(b.data)
	for i := range r.cells {
		switch c := &r.cells[i]; {
		case c.column < b.layout.left || c.column >= b.layout.right:
			if b.exclusive && b.book.filled(c) {
				return tables.ErrGuess
			}
		case !b.wanted[c.column], c.kind == nullCell:
		case c.null():
			b.nulls[c.kind].keepEarlier(sighting{r.number, *c})
		default:
			data, mark, err := b.book.spell(b.data, c)
			if err != nil {
				return fmt.Errorf("cell %s: %w", c.name(r.number), err)
			}
			if err := checkRowSize(r, len(data)-rowStart, b.most); err != nil {
				return err
			}
			b.data, b.current[c.column] = data, spelling{r.number, batch.Span{Start: uint32(len(b.data)), End: uint32(len(data))}, mark}
		}
	}
	for i, field := range b.fields {
		v, value := b.out.Cols[i], b.current[field]
		if value.row != r.number {
			value = spelling{}
			v.Nulls.Set(len(b.numbers))
		}
		v.Spans, v.Marks = append(v.Spans, value.span), append(v.Marks, value.mark)
	}
	b.numbers = append(b.numbers, r.number)
	return nil
}

func (b *builder) batch() *batch.Batch {
	b.out.Rows = len(b.numbers)
	for _, v := range b.out.Cols {
		v.Data = b.data
	}
	return &b.out
}

func (b *builder) reset() {
	b.numbers, b.data = b.numbers[:0], b.data[:0]
	for _, v := range b.out.Cols {
		v.Reset(batch.Type{})
	}
}

func (b *builder) Line(row int) int64  { return int64(b.numbers[row]) }
func (*builder) Record(int) []byte     { return nil }
func (*builder) Unread() []batch.Fault { return nil }
