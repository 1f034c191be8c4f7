package syntax

import "strings"

// Template is a statement with a ? for each parameter.
type Template struct {
	text  string
	marks []mark
}

type mark struct {
	at int
	// counts says that only a count of rows may stand here.
	counts bool
}

// NewTemplate finds the parameters of a statement.
func NewTemplate(text string) Template {
	t := Template{text: text}
	type list struct {
		function string
		commas   int
		limited  bool
	}
	var previous Token
	at, open := 0, []list{{}}
	for token := range each(text) {
		switch in := &open[len(open)-1]; {
		case token.Is("?"):
			place, isWindow := countPlaces[in.function]
			t.marks = append(t.marks, mark{at, in.limited || isWindow && in.commas == place})
		case isOneOf(&token, "preceding", "following") && previous.Is("?"):
			t.marks[len(t.marks)-1].counts = true
		case token.Is("limit"):
			in.limited = true
		case token.Is(","):
			in.commas++
		case token.Is("("):
			open = append(open, list{function: strings.ToLower(previous.Text)})
		case token.Is(")") && len(open) > 1:
			open = open[:len(open)-1]
		}
		if at += len(token.Text); token.Kind != Blank {
			previous = token
		}
	}
	return t
}

// countPlaces says which argument of a window function is a count of rows.
var countPlaces = map[string]int{"ntile": 0, "lag": 1, "lead": 1, "nth_value": 1}

// Parameters is the number of parameters.
func (t Template) Parameters() int { return len(t.marks) }

// Fill is the statement with a literal in place of each parameter.
func (t Template) Fill(literals []string) string {
	var filled strings.Builder
	from := 0
	for i, mark := range t.marks {
		filled.WriteString(t.text[from:mark.at] + " " + literals[i] + " ")
		from = mark.at + 1
	}
	return filled.String() + t.text[from:]
}

// Sample is the statement with stand-ins for its parameters.
func (t Template) Sample() string {
	literals := make([]string, len(t.marks))
	for i, mark := range t.marks {
		if literals[i] = "NULL"; mark.counts {
			literals[i] = "1"
		}
	}
	return t.Fill(literals)
}
