// Package batch holds what every layer passes around: column types, vectors,
// batches of rows and parallel streams of batches. It imports nothing from
// this module.
package batch

import "fmt"

// Kind is a family of types. It decides which field of a Vector holds the values.
type Kind uint8

// The kinds, with their storage.
const (
	Text     Kind = iota // Spans: valid UTF-8
	Bytes                // Spans
	JSON                 // Spans: one JSON document
	Boolean              // Ints: 0 or 1
	Integer              // Ints: within 32 bits
	BigInt               // Ints
	Decimal              // Ints or Big: the value times 10^Scale
	Double               // Floats
	Date                 // Ints: days since 1970-01-01
	Time                 // Ints: microseconds, within ±838:59:59
	DateTime             // Ints: microseconds since 1970-01-01 00:00:00, in no zone
)

// MySQL's limits on DECIMAL.
const (
	MaxPrecision = 65
	MaxScale     = 30
)

// HasSpans reports whether values of this kind are runs of bytes.
func (k Kind) HasSpans() bool { return k <= JSON }

// HasInts reports whether values of this kind are whole numbers, which only a wide Decimal keeps outside Ints.
func (k Kind) HasInts() bool { return !k.HasSpans() && k != Double }

// Exact reports whether this kind holds whole or decimal numbers.
func (k Kind) Exact() bool { return k >= Boolean && k <= Decimal }

// Type is the type of a column. The zero Type is text of any length.
type Type struct {
	Kind Kind
	// Size is the digits of a Decimal, the characters of Text or the length of
	// Bytes. Text and Bytes of size 0 have no bound.
	Size int
	// Scale is the digits after the point of a Decimal, Time or DateTime.
	Scale int
}

// AnyDecimal is the type of text used as a number, whose values have no common scale. They print without trailing zeros.
var AnyDecimal = Type{Kind: Decimal, Size: MaxPrecision, Scale: MaxScale}

// String spells the type as SQL does.
func (t Type) String() string {
	name := [...]string{"text", "bytes", "json", "boolean", "integer", "bigint", "decimal", "double", "date", "time", "datetime"}[t.Kind]
	switch {
	case t.Kind == Decimal:
		return fmt.Sprintf("decimal(%d,%d)", t.Size, t.Scale)
	case t.Kind == Text && t.Size > 0:
		return fmt.Sprintf("varchar(%d)", t.Size)
	case t.Size+t.Scale > 0:
		return fmt.Sprintf("%s(%d)", name, t.Size+t.Scale)
	}
	return name
}

// Column is a name and a type. Every column may hold NULL.
type Column struct {
	Name string
	Type Type
}
