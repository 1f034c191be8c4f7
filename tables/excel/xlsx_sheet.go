package excel

import (
	"bytes"
	"fmt"
	"unicode/utf8"

	"ccvfs/batch"
)

// xlsxStrings is the shared strings of an xlsx file.
type xlsxStrings struct {
	*splitter
	buffer []byte
}

func (s *xlsxStrings) extend(table *stringTable) (err error) {
	if s.buffer, err = s.block(s.buffer); err != nil {
		return err
	}
	x := tags{text: s.buffer}
	for x.next() {
		if x.opens("si") {
			start := len(table.data)
			if table.data = x.appendRuns(table.data, "si"); x.err != nil || !utf8.Valid(table.data[start:]) {
				return damaged("shared string %d is malformed", len(table.ends))
			}
			table.end()
		}
	}
	return x.err
}

// xlsxSheet inflates a sheet in order, and leaves the parsing to its stretches.
type xlsxSheet struct {
	*splitter
	book    *book
	lastRow int // of the stretches handed out
	parsers batch.Locals[rowParser]
}

func (s *xlsxSheet) next() (_ stretch, err error) {
	p := s.parsers.Take()
	if p.text, err = s.block(p.text); err != nil {
		return nil, err
	}
	p.tags, p.book, p.row.number = tags{text: p.text}, s.book, s.lastRow
	s.lastRow = lastRowNumber(p.text, s.lastRow)
	return func(visit func(row) error) error {
		defer s.parsers.Give(p)
		return p.parse(visit)
	}, nil
}

// lastRowNumber counts rows only as far back as they lack a number of their own.
func lastRowNumber(text []byte, before int) int {
	unnumbered := 0
	for at := range starts(text, "row") {
		x := tags{text: text, at: at}
		x.tag()
		if number, ok := parseCount(x.r); ok {
			return number + unnumbered
		}
		unnumbered++
	}
	return before + unnumbered
}

// rowParser reads one block of a sheet.
type rowParser struct {
	tags
	book    *book
	row     row
	scratch []byte // the row's text
}

func (p *rowParser) parse(visit func(row) error) error {
	for p.r = nil; p.next(); p.r = nil {
		if !p.opens("row") {
			continue
		}
		if err := p.parseRow(); err != nil {
			return damaged("row %d: %v", p.row.number, err)
		}
		if len(p.row.cells) > 0 {
			if err := visit(p.row); err != nil {
				return err
			}
		}
	}
	if p.err != nil {
		return damaged("after row %d: %v", p.row.number, p.err)
	}
	return nil
}

func (p *rowParser) parseRow() error {
	previous := p.row.number
	number, ok := parseCount(p.r)
	if !ok {
		number = previous + 1
	}
	p.row, p.scratch = row{number, p.row.cells[:0]}, p.scratch[:0]
	if number <= previous {
		return fmt.Errorf("it follows row %d", previous)
	}
	if number > maxRows {
		return fmt.Errorf("a sheet has at most %d rows", maxRows)
	}
	for column, open := -1, !p.empty; open; {
		p.r, p.s, p.t = nil, nil, nil
		if open = p.inside("row"); !open || !p.opens("c") {
			continue
		}
		if column = columnOf(p.r, column+1); column >= maxColumns || len(p.row.cells) >= maxColumns {
			return fmt.Errorf("it has more than %d columns", maxColumns)
		}
		if err := p.parseCell(column); err != nil {
			return err
		}
	}
	return p.err
}

// columnOf reads the letters of a reference such as B7, which a cell need not have.
func columnOf(reference []byte, otherwise int) int {
	column := 0
	for _, c := range reference {
		letter := c | 0x20 - 'a'
		if letter >= 26 || column > maxColumns {
			break
		}
		column = column*26 + int(letter) + 1
	}
	if column == 0 {
		return otherwise
	}
	return column - 1
}

func (p *rowParser) parseCell(column int) error {
	c, kind := cell{column: column}, p.t
	if index, ok := parseCount(p.s); ok || p.s == nil {
		c.style = p.book.style(index)
	}
	var hasValue, hasFormula bool
	start := len(p.scratch)
	for open := !p.empty; open && p.inside("c"); {
		switch {
		case p.opens("v") && !hasValue:
			p.scratch, hasValue = p.appendContent(p.scratch), true
		case p.opens("is"):
			p.scratch, hasValue, kind = p.appendRuns(p.scratch[:start], "is"), true, []byte("str")
		case p.opens("f"):
			hasFormula = true
		}
	}
	c.raw = p.scratch[start:]
	switch string(kind) {
	case "", "n":
		if hasFormula {
			c.kind = resultCell
		}
	case "s":
		c.kind = sharedCell
	case "str", "inlineStr":
		c.kind = textCell
	case "b":
		c.kind = booleanCell
	case "d":
		c.kind = isoCell
	case "e":
		c.kind = errorCell
	default:
		return fmt.Errorf("cell %s has the unknown type %.20q", c.name(p.row.number), kind)
	}
	if c.kind != textCell {
		c.raw = bytes.TrimSpace(c.raw)
		hasValue = len(c.raw) > 0
	}
	switch {
	case hasValue:
	case hasFormula:
		c.kind = uncomputedCell
	case c.style == keptRow:
		c.kind = nullCell
	default:
		return nil
	}
	p.row.cells = append(p.row.cells, c)
	return nil
}
