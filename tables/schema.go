package tables

import (
	"fmt"
	"slices"
	"strings"

	"ccvfs/batch"
	"ccvfs/tables/infer"
)

// Schema is the columns of one or more files, matched by name and widened to hold them all.
type Schema struct {
	Columns []batch.Column
	// Blank says that no file has a column. Clients need one, so there is c1.
	Blank bool
	// Readers has an element for each file.
	Readers []*Reader

	places  map[string]int // of columns, by their names in lower case
	tallies []tally
}

// Reader reads one file as a Schema's columns.
type Reader struct {
	file  *File
	known *knowledge
	picks []pick // for each column of the schema
}

// pick is how one file supplies one column.
type pick struct {
	*column // nil when the file has no such column
	rule    infer.Rule
	// doubt names the setting that would settle cells that can be read two ways.
	doubt string
	// provisional says that only the whole column can tell how its cells are spelled.
	provisional bool
}

// Unify matches the files' columns by name, ignoring case, as far as they are known now.
func Unify(files []*File) Schema {
	places := map[string]int{}
	schema := Schema{Readers: make([]*Reader, len(files)), places: places}
	for i, file := range files {
		schema.Readers[i] = &Reader{file: file, known: file.snapshot()}
	}
	add := func(reader *Reader, appended bool) {
		for j := range reader.known.columns {
			c := &reader.known.columns[j]
			if c.appended != appended {
				continue
			}
			place, ok := places[strings.ToLower(c.name)]
			if !ok {
				place = len(schema.Columns)
				places[strings.ToLower(c.name)] = place
				schema.Columns = append(schema.Columns, batch.Column{Name: c.name})
			}
			reader.grow(place + 1)
			reader.picks[place].column = c
		}
	}
	for _, reader := range schema.Readers {
		add(reader, false)
	}
	if schema.Blank = len(schema.Columns) == 0; schema.Blank {
		schema.Columns = []batch.Column{{Name: new(Names).Add("")}}
	}
	for _, reader := range schema.Readers {
		add(reader, true)
	}
	for _, reader := range schema.Readers {
		reader.grow(len(schema.Columns))
	}
	schema.tallies = make([]tally, len(schema.Columns))
	for place := range schema.Columns {
		schema.settle(place)
	}
	return schema
}

func (r *Reader) grow(columns int) {
	r.picks = append(r.picks, make([]pick, max(columns-len(r.picks), 0))...)
}

// settle finds the type of one column, and each file's rule for it.
func (s *Schema) settle(place int) {
	t := &s.tallies[place]
	for _, reader := range s.Readers {
		if c := reader.picks[place].column; c != nil {
			t.peers.Merge(c.evidence)
		}
	}
	for _, reader := range s.Readers {
		t.add(reader, place)
	}
	s.Columns[place].Type = t.result()
	for _, reader := range s.Readers {
		p := &reader.picks[place]
		p.rule.Type, p.rule.Vacant = s.Columns[place].Type, t.shape.Empty()
	}
}

// Admit gives a Reader for one more file, or nil unless that needs no guess and changes nothing for the Schema's own.
func (s *Schema) Admit(file *File) *Reader {
	r := &Reader{file: file, known: file.snapshot(), picks: make([]pick, len(s.Columns))}
	for i := range r.known.columns {
		c := &r.known.columns[i]
		place, ok := s.places[strings.ToLower(c.name)]
		if !ok || !s.tallies[place].peers.Covers(c.evidence) {
			return nil
		}
		r.picks[place].column = c
	}
	for place, t := range s.tallies {
		p := &r.picks[place]
		vacant := t.shape.Empty()
		if t.add(r, place); t.result() != s.Columns[place].Type || t.shape.Empty() != vacant {
			return nil
		}
		if p.rule.Type, p.rule.Vacant = s.Columns[place].Type, vacant; !r.Verified([]int{place}) {
			return nil
		}
	}
	return r
}

// tally is what the files of a Schema have in one column.
type tally struct {
	peers infer.Evidence
	shape infer.Shape
	// fixed is the last type that was declared or stored. It holds unless the column is mixed.
	fixed        batch.Type
	given, mixed bool
}

// add judges how one file spells the column.
func (t *tally) add(r *Reader, place int) {
	p := &r.picks[place]
	if p.column == nil {
		return
	}
	verdict := p.evidence.Judge(p.style, t.peers)
	p.rule, p.doubt = infer.Rule{Spelling: verdict.Spelling, Declared: p.declared != nil}, verdict.Doubt
	p.provisional = verdict.Provisional || verdict.Doubt != ""
	switch {
	case p.declared != nil:
		if t.fix(p.declared.Type); p.declared.Type.Kind.HasSpans() {
			p.doubt, p.provisional = "", false
		} else if p.rule.Spelling.DecimalSep == 0 && p.doubt == "" && p.style.DecimalCommas() {
			p.rule.Spelling.DecimalSep = ',' // its own first rows are whole numbers, and a declared type is not guessed again
		}
	case !r.known.untyped(p.column):
		t.fix(r.known.outline.Fields[p.field].Type)
	default:
		p.provisional = p.provisional && !p.evidence.PlainText()
		t.shape, t.mixed = t.shape.Merge(verdict.Shape), t.mixed || !verdict.Shape.Empty()
	}
}

func (t *tally) fix(fixed batch.Type) {
	t.shape, t.mixed = t.shape.Merge(infer.ShapeOf(fixed)), t.mixed || t.given && t.fixed != fixed
	t.fixed, t.given = fixed, true
}

func (t *tally) result() batch.Type {
	if t.given && !t.mixed {
		return t.fixed
	}
	return t.shape.Type()
}

// Warnings lists what the user should know about the file and the given columns of it.
func (r *Reader) Warnings(columns []int) []string {
	warnings := slices.Clone(r.known.outline.Warnings)
	for _, place := range columns {
		if place < 0 || r.picks[place].column == nil {
			continue
		}
		p := r.picks[place]
		if p.declared != nil {
			if key, found := r.known.unreadKey(p.column); found {
				warnings = append(warnings, fmt.Sprintf("column %s takes the key %q, and leaves out %q", p.name, r.known.outline.Fields[p.field].Name, key))
			}
		} else if warning := p.evidence.Warning(p.doubt); warning != "" {
			warnings = append(warnings, "column "+p.name+" "+warning)
		}
	}
	return warnings
}

// Field is the position in the file of the field behind a column, or -1.
func (r *Reader) Field(place int) int {
	if p := r.picks[place]; p.column != nil {
		return max(p.field, noField)
	}
	return noField
}

// Rule is how the cells of a column are converted.
func (r *Reader) Rule(place int) infer.Rule { return r.picks[place].rule }

// Signature is equal for columns that have the same values, in one File.
func (r *Reader) Signature(place int) string {
	p := r.picks[place]
	if p.column == nil {
		return fmt.Sprint(p.rule)
	}
	return fmt.Sprint(p.name, p.field, p.rule)
}

// guesses lists what a scan of the columns takes from the sample and no scan has proven.
func (r *Reader) guesses(columns []int) []guess {
	known := r.file.snapshot()
	var guesses []guess
	_, sampled := r.known.layout.(Discoverer)
	add := func(g guess) {
		if !known.proven[g] {
			guesses = append(guesses, g)
		}
	}
	if sampled && r.file.Untyped() {
		add(guess{})
	}
	for _, place := range columns {
		if place < 0 || r.Field(place) == noField {
			continue
		}
		if p := r.picks[place]; r.guessed(p) || sampled && r.known.outline.Fields[p.field].Guessed {
			add(p.guess())
		}
	}
	return guesses
}

func (p pick) guess() guess { return guess{p.field + 1, p.rule} }

// guessed reports whether a later cell could change how the column is read.
func (r *Reader) guessed(p pick) bool {
	if p.column == nil || !r.known.untyped(p.column) || p.exact {
		return false
	}
	// Only formats that mark their cells have nested ones, which turn text into JSON.
	settledText := p.rule.Type.Kind.HasSpans() && p.evidence.PlainText() && !r.known.outline.Keyed
	return p.provisional || p.declared == nil && !settledText
}

// outdated reports whether the file's columns have been discovered since the Schema was made.
func (r *Reader) outdated() bool {
	_, was := r.known.layout.(Discoverer)
	_, is := r.file.snapshot().layout.(Discoverer)
	return was && !is
}

// Verified reports whether a scan of the columns is sure not to fail with ErrGuess.
func (r *Reader) Verified(columns []int) bool { return len(r.guesses(columns)) == 0 }
