// Package infer decides the type of a column of cells, and converts cells to a
// type exactly. Evidence gathers what cells show, a Shape is what it comes to,
// and a Rule converts. It may import batch and settings.
package infer

import (
	"bytes"
	"slices"
	"time"

	"golang.org/x/text/width"

	"ccvfs/batch"
	"ccvfs/settings"
	"ccvfs/settings/datefmt"
)

// Style is how a file spells its values, as far as its settings and its first rows tell.
type Style struct {
	nullFormat []string
	patterns   []*datefmt.Pattern
	units      []string
	decimalSep byte
	trim       bool
	// nullsInText says that nullFormat applies to the cells of text columns, which the format has not matched.
	nullsInText bool
	zone        *time.Location

	semicolons bool // the separator of countries that write decimal commas
	lean       byte // the decimal separator that the file's unambiguous columns use
}

// NewStyle takes nullFormat, dateFormat, dropUnits, decimalSep, trim and timeZone from the settings.
func NewStyle(s settings.Settings) *Style {
	style := &Style{
		nullFormat: s.NullFormat, units: s.DropUnits, decimalSep: s.DecimalSep, trim: s.Trim,
		nullsInText: s.Trim && len(s.NullFormat) > 0, zone: s.TimeZone, semicolons: s.ColSep == ";",
	}
	return style.WithDateFormats(s.DateFormats...)
}

// KeepPadding is for cells that are already trimmed where they should be.
func (s *Style) KeepPadding() { s.trim = false }

// WithDateFormats returns the style with other date patterns, which settings has checked.
func (s *Style) WithDateFormats(formats ...string) *Style {
	style := *s
	style.patterns = nil
	for _, format := range formats {
		if pattern, err := datefmt.Compile(format); err == nil {
			style.patterns = append(style.patterns, pattern)
		}
	}
	return &style
}

// Lean lets columns such as 12,50 decide how the file's 1.234 is read.
func (s *Style) Lean(columns []Evidence) {
	var seen signs
	for _, column := range columns {
		if !column.seen.has(notNumber) {
			seen |= column.seen & (onlyPoint | onlyComma)
		}
	}
	s.lean = seen.decimalSep()
}

// DecimalCommas reports whether the file is one of semicolons whose numbers have shown decimal commas.
func (s *Style) DecimalCommas() bool { return s.semicolons && s.lean == ',' }

// tidy is a cell that is not to be text, without its padding, and in ASCII if it has full-width digits.
func tidy(cell []byte, mark batch.Mark) []byte {
	if mark != batch.Spelled {
		return cell
	}
	if bytes.IndexByte(cell, "０"[0]) >= 0 && bytes.ContainsAny(cell, "０１２３４５６７８９") {
		cell = width.Fold.Bytes(cell)
	}
	return bytes.TrimSpace(cell)
}

func (s *Style) unwrap(cell []byte, mark batch.Mark) ([]byte, sign) {
	if mark != batch.Spelled {
		return cell, sign{}
	}
	return unwrap(cell, s.units)
}

// absent reports whether a trimmed cell stands for NULL in a column that is not text.
func (s *Style) absent(cell []byte, mark batch.Mark) bool {
	switch {
	case s.isNullFormat(cell):
		return true
	case mark != batch.Spelled:
		return false
	}
	return len(cell) == 0 || len(s.nullFormat) == 0 && isNullWord(cell)
}

func (s *Style) isNullFormat(cell []byte) bool {
	return slices.ContainsFunc(s.nullFormat, func(word string) bool { return word == string(cell) })
}

func isNullWord(cell []byte) bool {
	return len(cell) <= len("null") && (is(cell, "null") || is(cell, "na") || is(cell, "n/a") || string(cell) == `\N`)
}

func is(cell []byte, word string) bool {
	return len(cell) == len(word) && bytes.EqualFold(cell, []byte(word))
}

func markOf(cells *batch.Vector, row int) batch.Mark {
	if len(cells.Marks) == 0 {
		return batch.Spelled
	}
	return cells.Marks[row]
}
