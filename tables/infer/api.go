// Package infer decides the type of a column of cells, and converts cells to a type exactly.
package infer

import (
	"ccvfs/batch"
	"ccvfs/settings"
)

// Style is how a file spells its values.
type Style struct{}

// NewStyle takes nullFormat, dateFormat, decimalSep, trim and timeZone from the settings.
func NewStyle(s settings.Settings) *Style { return &Style{} }

// Evidence is what the cells of one column have shown so far. The zero value has seen none.
type Evidence struct{}

// Observe takes one more cell that is not NULL into account.
func (e *Evidence) Observe(style *Style, cell []byte, mark batch.Mark) {}

// Empty reports whether all the cells were blank or words for NULL.
func (e *Evidence) Empty() bool { return false }

// Kind is the kind of the narrowest type that holds every cell. Cells that can be read two ways count as dates or numbers.
func (e *Evidence) Kind() batch.Kind { return batch.Text }

// Cast appends one row of from to the vector to, as to's type, if that changes
// no value. Text is read as a declared column is. The error says why it does not fit.
func Cast(to, from *batch.Vector, row int) error { return nil }
