package infer

import "cmp"

// Spelling settles the cells of a column that could be read two ways.
type Spelling struct {
	// DecimalSep is '.' or ',', and allows thousands marks and accounting signs. 0 is a point without them.
	DecimalSep byte
	Order      Order
}

// Order is the order of day and month in a date that ends with its year.
type Order uint8

// The orders. Without one, only dates such as 05/05/2024 can be read.
const (
	DayFirst Order = iota + 1
	MonthFirst
)

// Verdict is what a column's evidence comes to.
type Verdict struct {
	Shape    Shape
	Spelling Spelling
	// Doubt names the setting that would settle cells that can be read two
	// ways. Shape is then text, though further cells might decide.
	Doubt string
	// Provisional says that a further cell could fit the verdict and yet be misread, as 1,234 would after 12 345.
	Provisional bool
}

// Judge settles the column. peers is the evidence of the same column in the
// table's other files, which decides only what this file leaves open.
func (e *Evidence) Judge(style *Style, peers Evidence) Verdict {
	separator, numbersClear := e.decimalSep(style, peers.seen)
	order, datesClear := e.order(style, peers.seen)
	verdict := Verdict{Spelling: Spelling{separator, order}}
	verdict.Shape = e.shape(verdict.Spelling)
	unproven := verdict.Shape.family == numbers && style.decimalSep == 0 && e.seen.decimalSep() == 0
	verdict.Provisional = unproven && (e.seen.has(grouped) || style.semicolons && e.point.scientific)
	switch family := verdict.Shape.family; {
	case !numbersClear && family != moments:
		verdict.Doubt = "decimalSep"
	case !datesClear && family != numbers:
		verdict.Doubt = "dateFormat"
	default:
		return verdict
	}
	if verdict.Shape.family != documents {
		verdict.Shape = Shape{family: texts}
	}
	return verdict
}

// PlainText reports whether the column is text however its cells are spelled.
func (e *Evidence) PlainText() bool { return e.noType() || e.seen.has(obstructed) }

func (e *Evidence) decimalSep(style *Style, peers signs) (separator byte, settled bool) {
	seen, proven := e.seen, e.seen.decimalSep()
	lean := cmp.Or(style.lean, peers.decimalSep())
	switch {
	case style.decimalSep != 0:
		return style.decimalSep, true
	case seen.has(labels), proven == 0 && seen.has(onlyPoint|onlyComma):
		return 0, false
	case seen.has(looseGroups) && !seen.has(someFraction|commaEither) && !style.semicolons:
		return 0, false
	case proven != 0:
		return proven, !(seen | peers&unbracketed).onlyBracketed() // a declared number can still go by it
	case !seen.has(pointEither | commaEither):
		if seen.has(grouped) {
			return '.', true
		}
		return 0, true
	case lean == '.', lean == ',' && (style.semicolons || !seen.has(pointEither)):
		return lean, true
	case lean == 0 && !style.semicolons && !seen.has(commaEither|grouped):
		return 0, true
	}
	return 0, false
}

func (e *Evidence) order(style *Style, peers signs) (order Order, settled bool) {
	proof := cmp.Or(e.seen&(dayFirst|monthFirst), peers&(dayFirst|monthFirst))
	switch {
	case e.seen.has(needsUser), e.seen&(dayFirst|monthFirst) == dayFirst|monthFirst:
		return 0, false
	case proof == dayFirst:
		return DayFirst, true
	case proof == monthFirst:
		return MonthFirst, true
	case !e.seen.has(eitherDate):
		return 0, true
	case proof == 0 && !e.seen.has(undotted) && (style.semicolons || style.lean == ','):
		return DayFirst, true // no country that writes decimal commas and dotted dates puts the month first
	}
	return 0, false
}
