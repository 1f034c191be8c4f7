package excel

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"

	"ccvfs/settings"
	"ccvfs/tables"
	"ccvfs/tables/grid"
)

// layout is where the table lies in a sheet.
type layout struct {
	// The data is in the rows after above, through last, and in the columns from left up to right.
	above, last int
	left, right int
	// sampled says that later rows may use other columns.
	sampled bool
	names   []string
	outline tables.Outline
	// warned holds the kinds of NULL cells that the outline warns of.
	warned [nullCell]bool
}

type sampledLayout struct{ *layout }

func (l *layout) Outline() tables.Outline { return l.outline }

func (sampledLayout) Discover(ctx context.Context, in tables.Input) (tables.Layout, error) {
	return survey(ctx, in, true)
}

// survey lays out a sheet by its first rows or, if thorough, by all.
func survey(ctx context.Context, in tables.Input, thorough bool) (tables.Layout, error) {
	b, sheet, err := openSheet(in)
	if err != nil {
		return nil, err
	}
	defer b.Close()
	defer sheet.Close()
	s := &surveyor{book: b, settings: in.Settings, layout: &layout{above: in.Settings.SkipRows.Value, last: math.MaxInt, left: maxColumns}}
	for {
		read, err := sheet.next()
		if err == io.EOF { //nolint:errorlint // a wrapped EOF is the store's
			break
		}
		if err = errors.Join(err, context.Cause(ctx)); err == nil {
			err = read(s.visit)
		}
		if err != nil {
			return nil, err
		}
		if s.sampled = s.count > len(s.head) && !thorough && sheet.progress() < 1; s.sampled {
			s.count = int(float64(s.count) / sheet.progress())
			break
		}
	}
	if err := s.finish(); err != nil {
		return nil, err
	}
	if others := slices.DeleteFunc(slices.Clone(b.sheets), func(s tables.Sheet) bool { return s.Hidden }); in.Member == "" && len(others) > 1 && s.outline.Rows <= 1 {
		s.outline.Warnings = append(s.outline.Warnings, fmt.Sprintf("only the first sheet is read, which has next to nothing; add #%s to the file's name for the next", others[1].Name))
	}
	if s.sampled && len(in.Settings.Declared) == 0 {
		return sampledLayout{s.layout}, nil
	}
	return s.layout, nil
}

// surveyor gathers what it takes to make a layout. It sees no blank rows.
type surveyor struct {
	*layout
	book     *book
	settings settings.Settings

	head      []row // the sample
	headBytes int
	headWidth int
	headFull  bool
	later     []extent // the latest rows after the head, while they might be the footer
	tail      tail
	count     int
}

// extent is the columns that a row fills.
type extent struct{ number, left, right int }

func (s *surveyor) extent(r row) extent {
	e := extent{r.number, maxColumns, 0}
	for i := range r.cells {
		if c := &r.cells[i]; (c.column < e.left || c.column >= e.right) && s.book.filled(c) {
			e.left, e.right = min(e.left, c.column), max(e.right, c.column+1)
		}
	}
	return e
}

func (s *surveyor) widen(e extent) { s.left, s.right = min(s.left, e.left), max(s.right, e.right) }

func (s *surveyor) visit(r row) error {
	const sampleRows, cellBytes = 1024, 32
	if r.number <= s.above || s.book.blank(r) {
		return nil
	}
	s.count++
	s.tail.add(r)
	e := s.extent(r)
	width := max(s.headWidth, e.right)
	if s.headFull = s.headFull || len(s.head) == sampleRows || len(s.head)*width > batchCells || s.headBytes > batchBytes; !s.headFull {
		size := s.book.size(r)
		s.head, s.headWidth, s.headBytes = append(s.head, r.clone(nil)), width, s.headBytes+size+cellBytes*len(r.cells)
		return checkRowSize(r, size, s.settings.MaxRecordSize)
	}
	if s.later = append(s.later, e); len(s.later) > s.settings.SkipFooter {
		s.widen(s.later[0])
		s.later = s.later[1:]
	}
	return nil
}

func (s *surveyor) finish() error {
	whole := s.count == len(s.head)
	if footer := min(s.settings.SkipFooter, s.count); footer > len(s.later) {
		kept := s.count - footer
		s.last, s.head = s.head[kept].number-1, s.head[:kept]
	} else if footer > 0 {
		s.last = s.later[0].number - 1
	}
	s.outline = tables.Outline{Unit: "row", Whole: whole, Rows: int64(max(s.count-s.settings.SkipFooter, 0))}
	if err := s.findTop(); err != nil {
		return err
	}
	if !s.sampled && s.settings.SkipFooter == 0 {
		body := slices.DeleteFunc(s.tail, func(r row) bool { return r.number <= s.above })
		s.outline.Warnings = append(s.outline.Warnings, s.book.footerWarnings(body, s.right)...)
	}
	for _, column := range s.settings.Declared {
		if !column.Constant.Given {
			s.left, s.right = 0, min(max(s.right, column.Field+1), maxColumns)
		}
	}
	s.outline.Fields = make([]tables.Field, s.right)
	for i := range s.outline.Fields {
		s.outline.Fields[i] = tables.Field{Untyped: true, Unlisted: i < s.left}
		if i < len(s.names) {
			s.outline.Fields[i].Name = s.names[i]
		}
	}
	return s.sample()
}

// findTop passes over the titles and the header, and widens the layout to the header and the rest of the head.
func (s *surveyor) findTop() error {
	var rows []grid.Row
	var numbers []int
	previous := s.above
	for _, r := range s.head {
		if r.number > previous+1 { // one blank row stands for them all
			rows, numbers = append(rows, nil), append(numbers, previous+1)
		}
		spelled, err := s.book.spellRow(r, s.headWidth)
		if err != nil {
			return err
		}
		rows, numbers, previous = append(rows, spelled), append(numbers, r.number), r.number
	}
	top := grid.Find(rows, s.settings)
	if top.Header {
		s.above = numbers[top.Skip] - 1
	}
	s.outline.Detected = []settings.Pair{{Key: "skipRows", Value: strconv.Itoa(s.above)}, {Key: "header", Value: strconv.FormatBool(top.Header)}}
	for _, r := range s.head {
		if r.number > s.above {
			s.widen(s.extent(r))
		}
	}
	if top.Header {
		s.above += s.settings.HeaderRows
		for _, c := range rows[top.Skip] {
			s.names = append(s.names, string(bytes.TrimSpace(c.Text)))
		}
	}
	s.outline.Warnings = top.Warnings()
	return nil
}

func (s *surveyor) sample() error {
	var sample builder
	sample.init(s.layout, s.book, s.settings, tables.AllFields(s.right))
	for _, r := range s.head {
		if r.number <= s.above {
			s.outline.Rows--
		} else if err := sample.add(r); err != nil {
			return err
		}
	}
	s.outline.Sample = sample.batch().Clone()
	for kind, first := range sample.nulls {
		if s.warned[kind] = first.row > 0; s.warned[kind] {
			s.outline.Warnings = append(s.outline.Warnings, first.warning())
		}
	}
	return nil
}
