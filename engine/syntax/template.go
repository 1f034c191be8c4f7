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
	var here mark
	for token := range each(text) {
		switch {
		case token.Is("?"):
			t.marks = append(t.marks, here)
		case isOneOf(&token, "preceding", "following") && len(t.marks) > 0 && strings.TrimSpace(text[t.marks[len(t.marks)-1].at:here.at]) == "?":
			t.marks[len(t.marks)-1].counts = true
		case token.Is("limit"), token.Is(")"):
			here.counts = token.Is("limit")
		}
		here.at += len(token.Text)
	}
	return t
}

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
