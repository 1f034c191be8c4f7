package syntax

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	ast "github.com/dolthub/vitess/go/vt/sqlparser"
)

// SettingPrefix starts the name of the variable that SET '<table>.<key>' is parsed as assigning.
const SettingPrefix = "setting:"

// Dialect is what a statement may use beyond MySQL's plain grammar.
type Dialect struct {
	ast.ParserOptions
	// Catalog may start a name of three parts.
	Catalog string
	// Rollup stands in for WITH ROLLUP, which the parser lacks.
	Rollup string
}

// Parse reads one statement. It returns ast.ErrEmpty for text that is only comments.
func Parse(text string, dialect Dialect) (ast.Statement, error) {
	const maxTokens = 4_000_000
	var tokens []Token
	for token := range each(text) {
		if tokens = append(tokens, token); len(tokens) > maxTokens {
			return nil, fmt.Errorf("the statement has more than %d words and symbols", maxTokens)
		}
	}
	dropNational(tokens)
	var code []*Token
	for i := range tokens {
		switch token := &tokens[i]; {
		case token.Kind == Word && passesForFraction(tokens, i):
			*token, code = Token{Name, QuoteName(token.Text)}, append(code, token)
		case token.Kind != Blank:
			if code = append(code, token); token.Kind == String && i > 0 && tokens[i-1].Is("select") {
				tokens[i-1].Text += " " // else the parser names the column from the wrong place
			}
		case strings.HasPrefix(token.Text, "/*M!"): // for MariaDB alone
			token.Text = " "
		}
	}
	if tooDeep(code) {
		return nil, errors.New("an expression is too long or nested too deeply")
	}
	dropCatalog(code, dialect.Catalog)
	if stream, err := parseStream(code); stream != nil || err != nil {
		return stream, err
	}
	quoteSettings(code)
	var edits editor
	edits.synonyms(code)
	edits.restate(code)
	for i, token := range code {
		spelled := token.Text
		switch {
		case token.Kind == Word && needsQuotes(spelled):
			token.Text = QuoteName(spelled)
		case token.Kind == String && (spelled[0] == '\'' || !dialect.AnsiQuotes):
			token.Text = keepPatternEscapes(spelled)
		case token.Is("with") && i+1 < len(code) && code[i+1].Is("rollup"):
			token.Text, code[i+1].Text = dialect.Rollup, ""
		case (token.Is("-") || token.Is("/")) && i+1 < len(code) && code[i+1].Is(spelled):
			token.Text += " " // the parser takes 1--1 and // for comments
		}
		if token.Text != spelled && token.Kind != Symbol {
			edits.undo = append(edits.undo, token.Text, spelled)
		}
	}
	statement, err := edits.parseNames(tokens, dialect.ParserOptions)
	if err != nil {
		return nil, err
	}
	Walk(statement, restoreFraction)
	respell := strings.NewReplacer(edits.undo...)
	Walk(statement, func(column *ast.AliasedExpr) {
		name := column.InputExpression
		if _, isLiteral := column.Expr.(*ast.SQLVal); !isLiteral { // after t.*, the parser starts it at the comma
			name = strings.TrimLeft(name, ", \t\r\n")
		}
		column.InputExpression = respell.Replace(name)
	})
	return statement, nil
}

// dropCatalog takes the catalog off the names of tables and columns, and off that of a schema after USE or SHOW TABLES FROM.
func dropCatalog(code []*Token, catalog string) {
	for i := 1; i+2 < len(code); i++ {
		ofTable := i+4 < len(code) && code[i+3].Is(".")
		ofSchema := i == 1 && code[0].Is("use") || code[0].Is("show") && i > 2 && (code[i-2].Is("tables") || code[i-2].Is("status"))
		if strings.EqualFold(code[i].Value(), catalog) && code[i+1].Is(".") && (ofTable || ofSchema) {
			code[i].Text, code[i+1].Text = "", ""
		}
	}
}

// passesForFraction reports whether the word at i is a name after a name and a dot, as in data.2024_csv, that the parser would take for a number.
func passesForFraction(tokens []Token, i int) bool {
	const digits = "0123456789"
	if word := tokens[i].Text; i < 2 || !tokens[i-1].Is(".") || !strings.Contains(digits, word[:1]) || strings.Trim(word, digits+"eE") == "" {
		return false
	}
	return tokens[i-2].Kind == Name || tokens[i-2].Kind == Word && strings.Trim(tokens[i-2].Text, digits) != ""
}

func quoteSettings(code []*Token) {
	if len(code) == 0 || !code[0].Is("set") {
		return
	}
	depth := 0
	for i := 1; i+1 < len(code); i++ {
		switch token := code[i]; {
		case token.Is("("):
			depth++
		case token.Is(")"):
			depth--
		case token.Kind == String && depth == 0 && (i == 1 || code[i-1].Is(",")) && code[i+1].Is("="):
			*token = Token{Name, QuoteName(SettingPrefix + token.Value())}
		}
	}
}

// needsQuotes reports whether MySQL takes a word for a name and the parser does not.
func needsQuotes(word string) bool {
	return strings.LastIndexByte(word, '$') > 0 && word[0] != '$' || strings.ContainsFunc(word, func(r rune) bool { return r >= utf8.RuneSelf })
}

// keepPatternEscapes protects the backslash of \% and \_, which MySQL keeps for LIKE and the parser drops.
func keepPatternEscapes(literal string) string {
	if !strings.Contains(literal, `\`) {
		return literal
	}
	return strings.NewReplacer(`\\`, `\\`, `\%`, `\\%`, `\_`, `\\_`).Replace(literal)
}

// tooDeep reports whether the tree of a statement could exhaust the stack of
// whatever walks it. Only a comma starts a sibling; any other token may add a level.
func tooDeep(code []*Token) bool {
	const limit = 50_000
	type level struct{ item, deepest int }
	levels := []level{{}}
	for _, token := range code {
		top := &levels[len(levels)-1]
		switch {
		case token.Is("("):
			levels = append(levels, level{})
		case token.Is(")") && len(levels) > 1:
			levels = levels[:len(levels)-1]
			levels[len(levels)-1].item += 1 + max(top.item, top.deepest)
		case token.Is(","):
			*top = level{deepest: max(top.item, top.deepest)}
		case token.Kind == Executable:
			top.item += len(token.Text)
		default:
			top.item++
		}
		if levels[len(levels)-1].item > limit {
			return true
		}
	}
	return false
}
