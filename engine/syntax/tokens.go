// Package syntax reads SQL as MySQL does, where go-mysql-server's parser reads
// it otherwise or not at all. It imports nothing from this module.
package syntax

import (
	"errors"
	"iter"
	"slices"
	"strings"
	"unicode/utf8"
)

// Kind is a class of tokens.
type Kind uint8

// The kinds of tokens.
const (
	Blank      Kind = iota // white space or a comment
	Word                   // a keyword, a name or the digits of a number
	Name                   // in backticks
	String                 // in single or double quotes
	Executable             // a /*! comment */, which MySQL runs
	Symbol                 // any other single character
)

// Token is a piece of SQL as it was spelled.
type Token struct {
	Kind Kind
	Text string
}

// Is reports whether the token is this keyword or symbol, in any case.
func (t Token) Is(text string) bool { return strings.EqualFold(t.Text, text) }

// Value is the text without its quotes.
func (t Token) Value() string {
	if t.Kind != Name && t.Kind != String || len(t.Text) < 2 {
		return t.Text
	}
	quote := t.Text[:1]
	return strings.ReplaceAll(t.Text[1:len(t.Text)-1], quote+quote, quote)
}

// Tokens cuts text into pieces that join up to it again. What is left unclosed runs to the end.
func Tokens(text string) []Token { return slices.Collect(each(text)) }

func each(text string) iter.Seq[Token] {
	return func(yield func(Token) bool) {
		var slashes slashes
		for rest := text; rest != ""; {
			kind, size := scan(rest)
			if strings.HasPrefix(rest, "//") && slashes.comment() {
				kind, size = Blank, through(rest, 0, "\n")
			}
			if slashes.pass(Token{kind, rest[:size]}); !yield(Token{kind, rest[:size]}) {
				return
			}
			rest = rest[size:]
		}
	}
}

// Join puts tokens together again.
func Join(tokens []Token) string {
	var text strings.Builder
	for _, token := range tokens {
		text.WriteString(token.Text)
	}
	return text.String()
}

func scan(text string) (Kind, int) {
	switch first := text[0]; {
	case first <= ' ':
		return Blank, max(1, len(text)-len(strings.TrimLeft(text, " \t\r\n")))
	case first == '#', strings.HasPrefix(text, "--") && (len(text) == 2 || text[2] <= ' '):
		return Blank, through(text, 0, "\n")
	case strings.HasPrefix(text, "/*!"):
		return Executable, through(text, 2, "*/")
	case strings.HasPrefix(text, "/*"):
		return Blank, through(text, 2, "*/")
	case first == '`':
		return Name, quoted(text)
	case first == '\'' || first == '"':
		return String, quoted(text)
	case isWordByte(first):
		size := 1
		for size < len(text) && isWordByte(text[size]) {
			size++
		}
		return Word, size
	}
	return Symbol, 1
}

func through(text string, from int, end string) int {
	if at := strings.Index(text[from:], end); at >= 0 {
		return from + at + len(end)
	}
	return len(text)
}

func quoted(text string) int {
	quote := text[0]
	for i := 1; i < len(text); i++ {
		switch {
		case text[i] == '\\' && quote != '`', text[i] == quote && i+1 < len(text) && text[i+1] == quote:
			i++
		case text[i] == quote:
			return i + 1
		}
	}
	return len(text)
}

func isWordByte(c byte) bool {
	return c >= utf8.RuneSelf || c == '_' || c == '$' || '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'z'
}

// Split cuts a script into statements, leaving out those that are only comments.
func Split(script string) []string {
	var statements []string
	script = strings.TrimPrefix(script, "\ufeff")
	for script != "" {
		end, empty := 0, true
		for token := range each(script) {
			if token.Is(";") {
				break
			}
			end, empty = end+len(token.Text), empty && token.Kind == Blank
		}
		if !empty {
			statements = append(statements, strings.TrimSpace(script[:end]))
		}
		script = script[min(end+1, len(script)):]
	}
	return statements
}

// CheckLineEnds refuses a script in which a comment hides the lines after it, as only a line feed ends one.
func CheckLineEnds(script string) error {
	for token := range each(script) {
		if token.Kind == Blank && !strings.HasPrefix(token.Text, "/*") && strings.Contains(strings.TrimSpace(token.Text), "\r") {
			return errors.New("the script's lines end in a carriage return alone, which ends no comment: save it with line feeds")
		}
	}
	return nil
}

// Ended reports whether the last statement of a script has its semicolon.
func Ended(script string) bool {
	var last Token
	for token := range each(script) {
		if token.Kind != Blank {
			last = token
		}
	}
	return last.Is(";")
}

// QuoteName spells a name so that it is read back as that name.
func QuoteName(name string) string { return "`" + strings.ReplaceAll(name, "`", "``") + "`" }

// QuoteString spells text as a string literal.
func QuoteString(text string) string {
	return "'" + strings.ReplaceAll(strings.ReplaceAll(text, `\`, `\\`), "'", "''") + "'"
}
