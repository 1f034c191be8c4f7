package excel

import (
	"cmp"
	"io"
	"math"
	"slices"
	"strconv"
)

// xlsSheet is the records of a sheet that hold cells.
type xlsSheet struct {
	book   *book
	stream []byte
	// places are sorted by row, which the records need not be.
	places []place
	done   int
}

type place struct{ row, offset uint32 }

func openXLSSheet(b *book, stream []byte) (*xlsSheet, error) {
	s := &xlsSheet{book: b, stream: stream}
	r := records{rest: stream}
	// A chart on the sheet is nested in it, and has cells of its own.
	for offset, depth := 0, 0; r.next() && (depth > 0 || r.kind == recordBOF); offset = len(stream) - len(r.rest) {
		switch r.kind {
		case recordBOF:
			depth++
		case recordEOF:
			if depth--; depth == 0 {
				slices.SortStableFunc(s.places, func(a, b place) int { return cmp.Compare(a.row, b.row) })
				return s, nil
			}
		case recordLabelSST, recordLabel, recordRString, recordNumber, recordRK, recordMulRK, recordBoolErr, recordFormula:
			if depth == 1 {
				s.places = append(s.places, place{uint32(r.uint(2)), uint32(offset)})
			}
		}
	}
	return nil, damaged("the sheet is cut short")
}

func (s *xlsSheet) progress() float64 { return float64(s.done) / float64(max(len(s.places), 1)) }

func (*xlsSheet) Close() error { return nil }

func (s *xlsSheet) next() (stretch, error) {
	const recordsAtOnce = 16384
	if s.done == len(s.places) {
		return nil, io.EOF
	}
	end := min(s.done+recordsAtOnce, len(s.places))
	for end < len(s.places) && s.places[end].row == s.places[end-1].row {
		end++
	}
	places := s.places[s.done:end]
	s.done = end
	return func(visit func(row) error) error {
		p := recordParser{book: s.book}
		for i, at := range places {
			p.records = records{rest: s.stream[at.offset:]}
			if p.parse(); p.short {
				return damaged("a cell in row %d is malformed", at.row+1)
			}
			if i+1 == len(places) || places[i+1].row != at.row {
				if err := visit(row{int(at.row) + 1, p.cells}); err != nil {
					return err
				}
				p.cells, p.scratch = p.cells[:0], p.scratch[:0]
			}
		}
		return nil
	}, nil
}

// recordParser gathers the cells of one row.
type recordParser struct {
	records
	book    *book
	cells   []cell
	scratch []byte // their text
}

// parse adds the cells of the next record.
func (p *recordParser) parse() {
	p.next()
	p.skip(2)
	const lastColumnSize = 2 // ends a MULRK record
	for column, first := p.int(2), true; first || p.kind == recordMulRK && len(p.body) > lastColumnSize; column, first = column+1, false {
		c := cell{column: column, style: p.book.style(p.int(2))}
		start := len(p.scratch)
		c.kind = p.value()
		c.raw = p.scratch[start:]
		p.cells, p.short = append(p.cells, c), p.short || column >= maxColumns || len(p.cells) >= maxColumns
	}
}

// value appends a cell's raw value to scratch.
func (p *recordParser) value() cellKind {
	switch p.kind {
	case recordLabelSST:
		p.scratch = strconv.AppendUint(p.scratch, p.uint(4), 10)
		return sharedCell
	case recordLabel, recordRString:
		p.scratch = p.appendString(p.scratch, 2)
		return textCell
	case recordNumber:
		p.scratch = appendNumber(p.scratch, math.Float64frombits(p.uint(8)))
		return numberCell
	case recordRK, recordMulRK:
		p.scratch = appendNumber(p.scratch, unpackRK(uint32(p.uint(4))))
		return numberCell
	case recordBoolErr:
		return p.booleanOrError(byte(p.uint(1)), p.uint(1) != 0)
	}
	return p.result()
}

// unpackRK reads a number of 30 bits: an integer or the top of a double, perhaps in hundredths.
func unpackRK(rk uint32) float64 {
	const hundredths, integer = 1, 2
	value := math.Float64frombits(uint64(rk&^3) << 32)
	if rk&integer != 0 {
		value = float64(int32(rk) >> 2)
	}
	if rk&hundredths != 0 {
		return value / 100
	}
	return value
}

func (p *recordParser) booleanOrError(value byte, isError bool) cellKind {
	if !isError {
		p.scratch = append(p.scratch, '0'+min(value, 1))
		return booleanCell
	}
	names := map[byte]string{0: "#NULL!", 7: "#DIV/0!", 15: "#VALUE!", 23: "#REF!", 29: "#NAME?", 36: "#NUM!"}
	p.scratch = append(p.scratch, cmp.Or(names[value], "#N/A")...)
	return errorCell
}

// result reads what a formula last came to. Anything but a number poses as a NaN.
func (p *recordParser) result() cellKind {
	const text, boolean, failure, empty = 0, 1, 2, 3
	bits := p.uint(8)
	switch kind := byte(bits); {
	case bits>>48 != 0xffff:
		p.scratch = appendNumber(p.scratch, math.Float64frombits(bits))
		return resultCell
	case kind == boolean, kind == failure:
		return p.booleanOrError(byte(bits>>16), kind == failure)
	case kind == empty:
		return textCell
	case kind == text:
		// The text follows, after the definition of a shared, array or table formula.
		ahead := p.records
		for ahead.next() && slices.Contains([]int{recordContinue, 0x04bc, 0x0221, 0x0236}, ahead.kind) {
		}
		if ahead.kind == recordString {
			p.scratch = ahead.appendString(p.scratch, 2)
			p.short = p.short || ahead.short
			return textCell
		}
	}
	return uncomputedCell
}
