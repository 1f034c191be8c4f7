package tables

import (
	"strings"

	"ccvfs/batch"
	"ccvfs/tables/infer"
)

// Ruling is how one file supplies one column, in a form that another process can be given.
type Ruling struct {
	Rule  infer.Rule
	Doubt string `json:",omitempty"`
}

// Rulings has an element for each column of the schema.
func (r *Reader) Rulings() []Ruling {
	rulings := make([]Ruling, len(r.picks))
	for place, p := range r.picks {
		rulings[place] = Ruling{p.rule, p.doubt}
	}
	return rulings
}

// Impose is Unify for some of the files of a schema that was verified
// elsewhere. No type is guessed, so a cell that does not fit is a bad row.
func Impose(columns []batch.Column, files []*File, rulings [][]Ruling) Schema {
	places := map[string]int{}
	for place, c := range columns {
		places[strings.ToLower(c.Name)] = place
	}
	schema := Schema{Columns: columns}
	for i, file := range files {
		reader := &Reader{file: file, known: file.snapshot()}
		for _, ruling := range rulings[i] {
			reader.picks = append(reader.picks, pick{rule: ruling.Rule, doubt: ruling.Doubt})
		}
		for _, c := range reader.known.columns {
			if place, ok := places[strings.ToLower(c.name)]; ok {
				c.exact, reader.picks[place].column = true, &c
			}
		}
		schema.Readers = append(schema.Readers, reader)
	}
	return schema
}
