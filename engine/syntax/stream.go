package syntax

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	ast "github.com/dolthub/vitess/go/vt/sqlparser"
)

// CreateStream is Flink's CREATE TABLE … WITH (…).
type CreateStream struct {
	// Statement only makes this one an ast.Statement.
	ast.Statement
	Schema, Name string
	IfNotExists  bool
	Columns      []StreamColumn
	PrimaryKey   []string
	Options      [][2]string
}

// StreamColumn is a column of a CreateStream.
type StreamColumn struct {
	Name, Type string
	// Metadata is the key that the column shows, if any.
	Metadata string
	Virtual  bool
}

// cursor takes tokens off the front of some code.
type cursor []*Token

// take moves past the given words if they all come next.
func (c *cursor) take(words ...string) bool {
	if len(*c) < len(words) || !slices.EqualFunc((*c)[:len(words)], words, (*Token).Is) {
		return false
	}
	*c = (*c)[len(words):]
	return true
}

// value moves past a token of one of the kinds, or returns empty text.
func (c *cursor) value(kinds ...Kind) string {
	if len(*c) == 0 || !slices.Contains(kinds, (*c)[0].Kind) {
		return ""
	}
	token := (*c)[0]
	*c = (*c)[1:]
	return token.Value()
}

// list moves past a list in parentheses, and gives its items. The commas of a type such as MAP<A, B> part none.
func (c *cursor) list() (items []cursor) {
	if !c.take("(") {
		return nil
	}
	depth, start := 0, 0
	for i, token := range *c {
		switch {
		case depth == 0 && (token.Is(",") || token.Is(")")):
			if items, start = append(items, (*c)[start:i]), i+1; token.Is(")") {
				*c = (*c)[start:]
				return items
			}
		case token.Is("("), token.Is("<"):
			depth++
		case token.Is(")"), token.Is(">"):
			depth--
		}
	}
	return nil
}

func (c cursor) String() string {
	words := make([]string, len(c))
	for i, token := range c {
		words[i] = token.Text
	}
	return strings.Join(words, " ")
}

// parseStream returns nil for any other statement.
func parseStream(code cursor) (*CreateStream, error) {
	s := &CreateStream{Statement: new(ast.Commit)}
	if !code.take("create", "table") && !code.take("create", "temporary", "table") {
		return nil, nil
	}
	s.IfNotExists = code.take("if", "not", "exists")
	for s.Name = code.value(Word, Name); code.take("."); {
		s.Schema, s.Name = s.Name, code.value(Word, Name)
	}
	items := code.list()
	if code.take("comment") {
		code.value(String)
	}
	if s.Name == "" || !code.take("with") || len(code) == 0 || !code[0].Is("(") {
		return nil, nil
	}
	options := code.list()
	if code.take(";"); options == nil || len(code) > 0 {
		return nil, errors.New("WITH takes a list such as ('connector' = 'kafka', 'topic' = 'orders'), which ends the statement")
	}
	for _, option := range options {
		key := option.value(String)
		if key == "" || !option.take("=") || len(option) != 1 || option[0].Kind != String {
			// The value may be a secret.
			return nil, fmt.Errorf("option %d of WITH is not 'key' = 'value'", len(s.Options)+1)
		}
		s.Options = append(s.Options, [2]string{key, option.value(String)})
	}
	for _, item := range items {
		if err := s.add(item); err != nil {
			return nil, fmt.Errorf("%q: %w", item, err)
		}
	}
	return s, nil
}

func (s *CreateStream) add(item cursor) error {
	if item.take("constraint") {
		item.value(Word, Name)
	}
	switch {
	case item.take("watermark", "for"): // it matters only to windows over time, which a stream here has not
		return nil
	case item.take("primary", "key"):
		for _, name := range item.list() {
			s.PrimaryKey = append(s.PrimaryKey, name.value(Word, Name))
		}
		item.take("not", "enforced")
	default:
		column := StreamColumn{Name: item.value(Word, Name)}
		if item.take("as") {
			return errors.New("computed columns are not supported; compute it in the SELECT or in a view")
		}
		column.Type = item.columnType()
		if item.take("metadata") {
			if item.take("from") {
				column.Metadata = item.value(String)
			}
			column.Metadata, column.Virtual = cmp.Or(column.Metadata, column.Name), item.take("virtual")
		}
		if item.take("primary", "key") {
			s.PrimaryKey = append(s.PrimaryKey, column.Name)
			item.take("not", "enforced")
		}
		if item.take("comment") {
			item.value(String)
		}
		s.Columns = append(s.Columns, column)
	}
	if len(item) > 0 {
		return fmt.Errorf("%s was not expected", item[0].Text)
	}
	return nil
}

// columnType moves past a type, whose own fields may have comments.
func (c *cursor) columnType() string {
	end, depth := 0, 0
	for ; end < len(*c); end++ {
		if token := (*c)[end]; token.Is("<") || token.Is("(") {
			depth++
		} else if token.Is(">") || token.Is(")") {
			depth--
		} else if depth == 0 && (token.Is("metadata") || token.Is("primary") || token.Is("comment")) {
			break
		}
	}
	spelled := (*c)[:end].String()
	*c = (*c)[end:]
	return spelled
}

// slashes knows where // starts a comment, as it does in Flink's scripts. Where
// a division could stand it does not, lest 7 // 2 be taken for 7.
type slashes struct {
	midLine, afterValue bool
	// defining is set from CREATE to the end of the statement, or to a SELECT within it.
	defining bool
}

func (s *slashes) comment() bool { return !s.midLine || !s.afterValue || s.defining }

func (s *slashes) pass(token Token) {
	if token.Kind == Blank {
		s.midLine = s.midLine && !strings.Contains(token.Text, "\n")
		return
	}
	s.midLine, s.afterValue = true, token.Kind != Symbol || token.Text == ")" || token.Text == "/"
	if token.Text == ";" || token.Kind == Word && len(token.Text) == len("create") && (token.Is("create") || token.Is("select")) {
		s.defining = token.Is("create")
	}
}

// Redacted is a statement without the options of WITH, which may hold secrets.
func Redacted(text string) string {
	var last [2]Token
	end := 0
	for token := range each(text) {
		if token.Kind == String && last[0].Is("with") && last[1].Is("(") {
			return text[:end] + "…)"
		}
		if end += len(token.Text); token.Kind != Blank {
			last = [2]Token{last[1], token}
		}
	}
	return text
}
