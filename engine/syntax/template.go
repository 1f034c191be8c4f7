package syntax

import "slices"

// Template is a statement with a ? for each parameter.
type Template struct {
	tokens []Token
	marks  []int
}

// NewTemplate finds the parameters of a statement.
func NewTemplate(text string) Template {
	t := Template{tokens: Tokens(text)}
	for i, token := range t.tokens {
		if token.Is("?") {
			t.marks = append(t.marks, i)
		}
	}
	return t
}

// Parameters is the number of parameters.
func (t Template) Parameters() int { return len(t.marks) }

// Fill is the statement with a literal in place of each parameter.
func (t Template) Fill(literals []string) string {
	tokens := slices.Clone(t.tokens)
	for i, at := range t.marks {
		tokens[at].Text = " " + literals[i] + " "
	}
	return Join(tokens)
}

// Sample is the statement with stand-ins for its parameters: NULL, or 1 where only a count may stand.
func (t Template) Sample() string {
	var literals []string
	counting := false
	for _, token := range t.tokens {
		switch {
		case token.Is("?") && counting:
			literals = append(literals, "1")
		case token.Is("?"):
			literals = append(literals, "NULL")
		case token.Is("limit"):
			counting = true
		case token.Is(")"):
			counting = false
		}
	}
	return t.Fill(literals)
}
