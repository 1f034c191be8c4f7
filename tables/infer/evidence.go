package infer

import (
	"bytes"
	"net/netip"
	"time"

	"ccvfs/batch"
)

// signs is a set of things that some cell has shown.
type signs uint32

const (
	someValue signs = 1 << iota
	someTyped       // a value that is, or but for its unit would be, more than text
	nested
	obstructed // see isObstacle
	notBoolean
	notNumber
	notMoment
	notByPattern // some cell matched no dateFormat

	onlyPoint    // 1,234.5
	onlyComma    // 1.234,5
	pointEither  // 1.234
	commaEither  // 1,234
	grouped      // 1 234, the same under both readings
	looseGroups  // 555 123 456 or 1,23,456, which may be a number or a code
	labels       // (5) or 5-
	bracketed    // (10,20) or (3.14), which among their like may be points or references
	unbracketed  // any other number
	someFraction // of a number, under its only reading

	dates      // 2024-03-01
	clocks     // 09:30:00
	dateTimes  // 2024-03-01 09:30:00
	subsecond  // 09:30:00.5
	dayFirst   // 31/01/2024
	monthFirst // 01/31/2024
	eitherDate // 03/02/2024
	undotted   // an eitherDate without dots
	needsUser  // a date that only dateFormat can settle
)

const notTyped = notBoolean | notNumber | notMoment

func (s signs) has(some signs) bool { return s&some != 0 }

// rank orders the signs by how much their example explains.
func (s signs) rank() int {
	switch {
	case s.has(obstructed):
		return 3
	case s.has(labels):
		return 2
	case s.has(bracketed):
		return 1
	}
	return 0
}

func (s signs) onlyBracketed() bool { return s&(bracketed|unbracketed) == bracketed }

func (s signs) mayBeLabels() bool { return s.has(labels) || s.onlyBracketed() }

// decimalSep is the separator that the signs prove, or 0.
func (s signs) decimalSep() byte {
	switch s & (onlyPoint | onlyComma) {
	case onlyPoint:
		return '.'
	case onlyComma:
		return ','
	}
	return 0
}

// Evidence is what the cells of one column have shown so far. The zero value has seen none.
type Evidence struct {
	// Heading, if set, is the name of the column.
	Heading string

	seen         signs
	example      string // an obstacle, or else a number that may be a label
	point, comma digits // the numbers under each reading
}

// Observe takes one more cell that is not NULL into account.
func (e *Evidence) Observe(style *Style, cell []byte, mark batch.Mark) {
	if cell = tidy(cell, mark); style.absent(cell, mark) {
		return
	}
	e.seen |= someValue
	if mark == batch.Nested {
		e.seen |= nested
		return
	}
	var not signs
	if mark == batch.String || !is(cell, "true") && !is(cell, "false") {
		not |= notBoolean
	}
	if mark == batch.String || !e.observeNumber(style, cell, mark) {
		not |= notNumber
	}
	if !not.has(notNumber) && len(style.patterns) == 0 || !e.observeMoment(style, cell, mark) {
		not |= notMoment
	}
	switch {
	case not != notTyped:
		e.seen |= not | someTyped
	case e.noType() || !e.isObstacle(cell, mark):
		e.seen |= not
	default:
		if !isPlaceholder(cell) && string(cell) != e.Heading {
			e.seen |= someTyped | notBoolean | notMoment
		}
		e.Merge(Evidence{seen: obstructed, example: string(cell)})
	}
}

// noType reports whether the column would be text even without its obstacles.
func (e *Evidence) noType() bool { return e.seen&notTyped == notTyped }

// ObserveAll takes a vector of cells into account.
func (e *Evidence) ObserveAll(style *Style, cells *batch.Vector) {
	var met [batch.Nested + 1][plainForms]bool
	byForm := len(style.patterns) == 0 && !style.nullFormatIsPlain()
	for row := range cells.Spans {
		mark := markOf(cells, row)
		if cells.Nulls.Has(row) || mark != batch.Nested && e.noType() {
			continue
		}
		if form := plainForm(cells, row); byForm && form != 0 {
			if met[mark][form] {
				continue
			}
			met[mark][form] = true
		} else if byForm && mark != batch.String && e.hasDoubleLike(cells.Data, cells.Spans[row]) {
			continue
		}
		e.Observe(style, cells.Bytes(row), mark)
	}
}

// hasDoubleLike reports whether a cell is a long double that shows nothing new.
func (e *Evidence) hasDoubleLike(data []byte, cell batch.Span) bool {
	const longest = 17 // digits of a double
	d, text := &e.point, data[cell.Start:cell.End]
	if !d.long || len(text) < longest || !readable(data, cell) {
		return false
	}
	size, _, exponent, ok := (&plainRule{point: '.'}).readScientific(data, cell)
	room, scientific := d.whole-exponent, text[len(text)-4]|0x20 == 'e'
	if !ok || exponent >= 0 || scientific && text[1] != '.' && text[2] != '.' || -exponent > d.places || room < longest && size >= uint64(batch.Pow10[room]) || scientific && !d.scientific {
		return false
	}
	_, ok = shortestDouble(size, exponent)
	return ok
}

const plainForms = 256

// plainForm numbers the common forms of cells, such as 12.34 or an ISO date. All
// cells of one form are the same evidence, so one is enough. It is 0 for other cells.
func plainForm(cells *batch.Vector, row int) uint8 {
	const dateForm, dateTimeForm, subsecondForm, mostDigits = 255, 254, 253, 15
	if span := cells.Spans[row]; readable(cells.Data, span) && cells.Data[span.Start+4] < '0' {
		iso := plainRule{scale: 6}
		if micros, ok := iso.readDateTime(cells.Data, span); ok && span.End-span.Start == uint32(len(time.DateOnly)) {
			return dateForm
		} else if ok && micros%batch.Second == 0 {
			return dateTimeForm
		} else if ok {
			return subsecondForm
		}
	}
	cell := bytes.TrimPrefix(cells.Bytes(row), []byte("-"))
	if len(cell) == 0 || len(cell) > mostDigits {
		return 0
	}
	point := len(cell)
	for i, c := range cell {
		if c == '.' && point == len(cell) {
			point = i
		} else if c-'0' > 9 {
			return 0
		}
	}
	if point == 0 || cell[0] == '0' && point > 1 {
		return 0
	} else if cell[0] == '0' {
		point = 0
	}
	return uint8(len(cell)<<4|point) - 16 + 1
}

func (e *Evidence) observeNumber(style *Style, cell []byte, mark batch.Mark) bool {
	inner, sign := style.unwrap(cell, mark)
	switch {
	case !e.observeDigits(style, inner, sign, mark):
		return false
	case sign.mayBeLabel(inner):
		e.Merge(Evidence{seen: labels, example: string(cell)})
	case sign.bracketed && !bytes.ContainsFunc(inner[:len(inner)-len(".00")], isMark):
		e.Merge(Evidence{seen: bracketed, example: string(cell)})
	default:
		e.seen |= unbracketed
	}
	return true
}

func (e *Evidence) observeDigits(style *Style, cell []byte, s sign, mark batch.Mark) bool {
	var point, comma number
	if mark == batch.Literal || bytes.IndexFunc(cell, isMark) < 0 {
		if !point.parseSigned(cell, s, 0) || point.codeLike {
			return false
		}
		e.point.add(&point)
		e.comma.add(&point)
		return true
	}
	asPoint := style.decimalSep != ',' && point.parseSigned(cell, s, '.') && !point.codeLike
	asComma := style.decimalSep != '.' && comma.parseSigned(cell, s, ',') && !comma.codeLike && !isAddress(cell, &comma)
	if asPoint {
		e.point.add(&point)
	}
	if asComma {
		e.comma.add(&comma)
	}
	switch {
	case asPoint && asComma && point.places > 0:
		e.seen |= pointEither
	case asPoint && asComma && comma.places > 0:
		e.seen |= commaEither
	case asPoint && asComma:
		e.seen |= groupSigns(&point) | grouped
	case asPoint:
		e.seen |= groupSigns(&point) | onlyPoint
	case asComma:
		e.seen |= groupSigns(&comma) | onlyComma
	}
	return asPoint || asComma
}

// isMark reports whether a letter could be a decimal separator or a thousands mark.
func isMark(letter rune) bool { return letter < '0' && letter != '-' || letter > 'z' }

func groupSigns(n *number) signs {
	switch {
	case n.places > 0:
		return someFraction
	case n.group == '.' || n.group == ' ' || n.indian:
		return looseGroups
	}
	return 0
}

func isAddress(cell []byte, n *number) bool {
	if n.group != '.' || n.whole() < 10 {
		return false
	}
	_, err := netip.ParseAddr(string(cell))
	return err == nil
}

func (e *Evidence) observeMoment(style *Style, cell []byte, mark batch.Mark) bool {
	m, byPattern, ok := style.readMoment(cell, mark)
	if !ok {
		return false
	}
	if !byPattern {
		e.seen |= notByPattern
	}
	swapped := m.swapped()
	asDayFirst, asMonthFirst := m.Valid(), m.unordered && swapped.Valid()
	switch {
	case !asDayFirst && !asMonthFirst, m.HasDate && m.Year%9999 == 0 && !inRange(m.DateTime(style.zone)):
		return false
	case m.shortYear || m.period || m.unordered && len(style.patterns) > 0:
		e.seen |= needsUser
	case !m.unordered || m.Day == m.Month:
	case !asMonthFirst:
		e.seen |= dayFirst
	case !asDayFirst:
		e.seen |= monthFirst
	case m.dotted:
		e.seen |= eitherDate
	default:
		e.seen |= eitherDate | undotted
	}
	switch {
	case !m.HasClock:
		e.seen |= dates
	case !m.HasDate:
		e.seen |= clocks
	default:
		e.seen |= dateTimes
	}
	if m.Micros != 0 {
		e.seen |= subsecond
	}
	return true
}

// Merge adds what other cells of the same column have shown.
func (e *Evidence) Merge(other Evidence) {
	// The least example does not depend on the order of the cells.
	if rank, otherRank := e.seen.rank(), other.seen.rank(); otherRank > rank || otherRank == rank && other.example < e.example {
		e.example = other.example
	}
	e.seen |= other.seen
	e.point.merge(other.point)
	e.comma.merge(other.comma)
}

// Covers reports whether merging other would leave the same evidence for Judge to take as peers.
func (e *Evidence) Covers(other Evidence) bool {
	return other.seen&^e.seen == 0
}

// Empty reports whether all the cells were blank or words for NULL.
func (e *Evidence) Empty() bool { return !e.seen.has(someValue) }

// Kind is the kind of the narrowest type that holds every cell. Cells that can be read two ways count as dates or numbers.
func (e *Evidence) Kind() batch.Kind {
	return e.shape(Spelling{DecimalSep: e.seen.decimalSep()}).Type().Kind
}

// shape is the narrowest that holds every cell, supposing that they can all be read in the given spelling.
func (e *Evidence) shape(spelling Spelling) Shape {
	seen := e.seen
	isMoment := !seen.has(notMoment) && (!seen.has(clocks) || !seen.has(dates|dateTimes))
	switch {
	case e.Empty():
		return Shape{}
	case seen.has(nested):
		return Shape{family: documents}
	case seen.has(obstructed):
		return Shape{family: texts}
	case !seen.has(notBoolean):
		return Shape{family: booleans}
	case isMoment && (seen.has(notNumber) || !seen.has(notByPattern)):
		return Shape{family: moments, seen: seen & (dates | clocks | dateTimes | subsecond)}
	case seen.has(notNumber):
		return Shape{family: texts}
	case spelling.DecimalSep == ',':
		return Shape{family: numbers, digits: e.comma}
	}
	return Shape{family: numbers, digits: e.point}
}
