package database

import (
	"bytes"

	"ccvfs/batch"
)

// Spell appends a value that is not NULL, with its escapes.
type Spell func(dst []byte, v *batch.Vector, row int) []byte

// Lines encodes rows in the text form that COPY and LOAD DATA share: tabs
// between values, \N for NULL, and backslash escapes.
func Lines(columns []Column, spellOf func(Column) Spell) Encoder {
	spells := make([]Spell, len(columns))
	for i, column := range columns {
		spells[i] = spellOf(column)
	}
	return func(to *Rows, cols []*batch.Vector, first, end int) {
		dst := to.Data
		for row := first; row < end; row++ {
			for i, spell := range spells {
				if v := cols[i]; v.Nulls.Has(row) {
					dst = append(dst, `\N`...)
				} else {
					dst = spell(dst, v, row)
				}
				dst = append(dst, '\t')
			}
			dst[len(dst)-1] = '\n'
			to.Ends = append(to.Ends, len(dst))
		}
		to.Data = dst
	}
}

var escapes = [256]byte{'\\': '\\', '\t': 't', '\n': 'n', '\r': 'r'}

// Plain spells a value as MySQL prints it.
func Plain(dst []byte, v *batch.Vector, row int) []byte {
	if !v.Type.Kind.HasSpans() {
		return v.AppendText(dst, row)
	}
	value, start := v.Bytes(row), 0
	for i, c := range value {
		if escapes[c] != 0 {
			dst = append(append(dst, value[start:i]...), '\\', escapes[c])
			start = i + 1
		}
	}
	return append(dst, value[start:]...)
}

// Unescape undoes Lines for one value. NULL is nil.
func Unescape(field []byte) []byte {
	if string(field) == `\N` {
		return nil
	}
	value := make([]byte, 0, len(field))
	for i := 0; i < len(field); i++ {
		c := field[i]
		if c == '\\' {
			i++
			c = byte(bytes.IndexByte(escapes[:], field[i]))
		}
		value = append(value, c)
	}
	return value
}
