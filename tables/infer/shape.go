package infer

import "ccvfs/batch"

// Shape is what a type must hold. Unlike types, shapes merge without widening
// more than their values need. The zero Shape has no values.
type Shape struct {
	family family
	digits digits
	seen   signs // of moments
}

type family uint8

const (
	nothing family = iota
	booleans
	numbers
	moments
	texts
	blobs
	documents
)

// digits sums up a set of numbers.
type digits struct {
	whole, places int
	beyondBigInt  bool
	scientific    bool
	long          bool // 16 or 17 digits with a long fraction, as programs print doubles
	notDouble     bool // a double would lose a digit
}

func (d *digits) add(n *number) {
	d.whole, d.places = max(d.whole, n.whole()), max(d.places, min(n.places, max(-n.exponent, batch.MaxScale)))
	d.scientific = d.scientific || n.scientific
	if n.whole() > 18 {
		_, fits := n.scaled(0)
		d.beyondBigInt = d.beyondBigInt || !fits
	}
	if (n.count > 15 || n.scientific) && !d.notDouble {
		_, lossless := n.double()
		d.notDouble, d.long = !lossless, d.long || n.count > 15 && n.places >= 10
	}
}

func (d *digits) merge(other digits) {
	*d = digits{
		max(d.whole, other.whole), max(d.places, other.places), d.beyondBigInt || other.beyondBigInt,
		d.scientific || other.scientific, d.long || other.long, d.notDouble || other.notDouble,
	}
}

func (d digits) narrowest() batch.Type {
	precision := d.whole + d.places
	fitsDecimal := precision <= batch.MaxPrecision && d.places <= batch.MaxScale
	switch {
	case !d.notDouble && (d.scientific || d.places > 0 && !fitsDecimal || d.long && precision > 18):
		return batch.Type{Kind: batch.Double}
	case !fitsDecimal:
		return batch.Type{}
	case d.places == 0 && !d.beyondBigInt:
		return batch.Type{Kind: batch.BigInt}
	case precision <= 18:
		return batch.Type{Kind: batch.Decimal, Size: 18, Scale: d.places}
	case precision <= 38:
		return batch.Type{Kind: batch.Decimal, Size: 38, Scale: d.places}
	}
	return batch.Type{Kind: batch.Decimal, Size: batch.MaxPrecision, Scale: d.places}
}

// ShapeOf is the shape of a column that a file has typed itself.
func ShapeOf(t batch.Type) Shape {
	var fraction signs
	if t.Scale > 0 {
		fraction = subsecond
	}
	return [...]Shape{
		batch.Text:     {family: texts},
		batch.Bytes:    {family: blobs},
		batch.JSON:     {family: documents},
		batch.Boolean:  {family: booleans},
		batch.Integer:  {family: numbers, digits: digits{whole: 10}},
		batch.BigInt:   {family: numbers, digits: digits{whole: 19}},
		batch.Decimal:  {family: numbers, digits: digits{whole: t.Size - t.Scale, places: t.Scale, beyondBigInt: true}},
		batch.Double:   {family: numbers, digits: digits{whole: 309, scientific: true}},
		batch.Date:     {family: moments, seen: dates},
		batch.Time:     {family: moments, seen: clocks | fraction},
		batch.DateTime: {family: moments, seen: dateTimes | fraction},
	}[t.Kind]
}

// Empty reports whether the shape has no values.
func (s Shape) Empty() bool { return s.family == nothing }

// Merge is the shape that holds the values of both.
func (s Shape) Merge(other Shape) Shape {
	switch {
	case s.Empty():
		return other
	case other.Empty():
		return s
	case s.family != other.family:
		return Shape{family: max(s.family, other.family, texts)}
	}
	s.digits.merge(other.digits)
	s.seen |= other.seen
	return s
}

// Type is the narrowest type that holds the shape. Without values, that is text.
func (s Shape) Type() batch.Type {
	scale := 0
	if s.seen.has(subsecond) {
		scale = 6
	}
	switch {
	case s.family == booleans:
		return batch.Type{Kind: batch.Boolean}
	case s.family == numbers:
		return s.digits.narrowest()
	case s.family == blobs:
		return batch.Type{Kind: batch.Bytes}
	case s.family == documents:
		return batch.Type{Kind: batch.JSON}
	case s.seen == dates:
		return batch.Type{Kind: batch.Date}
	case s.seen&^subsecond == clocks:
		return batch.Type{Kind: batch.Time, Scale: scale}
	case s.family == moments && !s.seen.has(clocks):
		return batch.Type{Kind: batch.DateTime, Scale: scale}
	}
	return batch.Type{}
}
