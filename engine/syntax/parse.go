package syntax

import (
	"fmt"
	"strings"
	"unicode/utf8"

	ast "github.com/dolthub/vitess/go/vt/sqlparser"
	"github.com/dolthub/vitess/go/vt/vterrors"
)

// SettingPrefix starts the name of the variable that SET '<table>.<key>' is parsed as assigning.
const SettingPrefix = "setting:"

// Dialect is what a statement may use beyond MySQL's plain grammar.
type Dialect struct {
	ast.ParserOptions
	// Catalog may start a name of three parts.
	Catalog string
}

// Do is DO, whose expressions are selected for their effects.
type Do struct{ *ast.Select }

// Parse reads one statement. It returns ast.ErrEmpty for text that is only comments.
func Parse(text string, dialect Dialect) (ast.Statement, error) {
	statement, err := parse(text, dialect)
	if _, isSyntax := vterrors.AsSyntaxError(err); isSyntax {
		if marked := markOperands(Tokens(text)); marked != text {
			if statement, err = parse(marked, dialect, operandStart, "", operandEnd, ""); err == nil {
				Replace(statement, nil, unmarkOperand)
			}
		}
	}
	return statement, err
}

// parse takes pairs of text that was put into the statement already, and what it replaced.
func parse(text string, dialect Dialect, undo ...string) (ast.Statement, error) {
	tokens, code, err := codeOf(text)
	if err != nil {
		return nil, err
	}
	dropCatalog(code, dialect.Catalog)
	if stream, err := parseStream(code); stream != nil || err != nil {
		return stream, err
	}
	isDo := len(code) > 0 && code[0].Is("do")
	if isDo {
		code[0].Text = "SELECT "
	}
	quoteSettings(code)
	edits := editor{undo}
	edits.synonyms(code)
	edits.restate(code)
	edits.protect(code, dialect)
	statement, err := edits.parseNames(tokens, dialect.ParserOptions)
	if err != nil {
		return nil, err
	}
	Replace(statement, balanceLogic, nil)
	respell := strings.NewReplacer(edits.undo...)
	Inspect(statement, func(node any) bool {
		switch node := node.(type) {
		case *ast.SetOp:
			balanceUnions(node)
		case *ast.FrameBound:
			restoreFraction(node)
		case *ast.CommonTableExpr:
			if values, ok := node.Expr.(*ast.ValuesStatement); ok {
				node.Expr = &ast.Subquery{Select: SelectAll(values, "#values")}
			}
		case *ast.AliasedExpr:
			nameAsWritten(node, respell)
		}
		return true
	})
	if _, depth := Measure(statement); depth > MaxDepth {
		return nil, ErrTooDeep
	}
	if query, ok := statement.(*ast.Select); ok && isDo {
		return &Do{query}, nil
	}
	return statement, nil
}

// codeOf cuts a statement into tokens, and points to those that are not blank.
func codeOf(text string) (tokens []Token, code []*Token, err error) {
	for token := range each(withoutVersions(text)) {
		if tokens = append(tokens, token); len(tokens) > maxTokens {
			return nil, nil, fmt.Errorf("the statement has more than %d words, symbols and spaces", maxTokens)
		}
	}
	dropNational(tokens)
	for i := range tokens {
		switch token := &tokens[i]; {
		case token.Kind == Executable, strings.HasPrefix(token.Text, "/*M!"): // within another, or for MariaDB alone
			*token = Token{Blank, " "}
		case token.Kind == Word && passesForFraction(tokens, i):
			*token, code = Token{Name, QuoteName(token.Text)}, append(code, token)
		case token.Kind != Blank:
			if code = append(code, token); token.Kind == String && i > 0 && tokens[i-1].Is("select") {
				tokens[i-1].Text += " " // else the parser names the column from the wrong place
			}
		}
	}
	return tokens, code, checkNesting(code)
}

// withoutVersions opens each /*! comment */, and drops those for releases after ours.
func withoutVersions(text string) string {
	const release = "80036"
	if !strings.Contains(text, "/*!") {
		return text
	}
	var opened strings.Builder
	for token := range each(text) {
		if inner, isClosed := strings.CutSuffix(token.Text, "*/"); token.Kind == Executable && isClosed {
			inner = inner[len("/*!"):]
			if digits := len(inner) - len(strings.TrimLeft(inner, "0123456789")); digits >= len(release) {
				version := inner[:digits]
				if inner = inner[digits:]; digits > len(release) || version > release {
					inner = ""
				}
			}
			token.Text = " " + inner + "\n"
		}
		opened.WriteString(token.Text)
	}
	return opened.String()
}

// protect respells the names, strings and signs that the parser would misread.
func (e *editor) protect(code []*Token, dialect Dialect) {
	for i, token := range code {
		spelled := token.Text
		switch {
		case token.Kind == Word && needsQuotes(spelled) && i > 0 && code[i-1].Is("@"): // the parser wants the sign within the quotes
			code[i-1].Text, spelled = "", "@"+spelled
			token.Text = QuoteName(spelled)
		case token.Kind == Word && needsQuotes(spelled):
			token.Text = QuoteName(spelled)
		case token.Kind == String && (spelled[0] == '\'' || !dialect.AnsiQuotes):
			token.Text = keepPatternEscapes(spelled)
		case (token.Is("-") || token.Is("/")) && i+1 < len(code) && code[i+1].Is(spelled):
			token.Text += " " // the parser takes 1--1 and // for comments
		}
		if token.Text != spelled && token.Kind != Symbol {
			e.undo = append(e.undo, token.Text, spelled)
		}
	}
}

// nameAsWritten gives a selected expression the name that it has in MySQL.
func nameAsWritten(column *ast.AliasedExpr, respell *strings.Replacer) {
	name := column.InputExpression
	if _, isLiteral := column.Expr.(*ast.SQLVal); !isLiteral { // after t.*, the parser starts it at the comma
		name = strings.TrimLeft(name, ", \t\r\n")
	}
	column.InputExpression = respell.Replace(name)
	if inner, ok := column.Expr.(*ast.ParenExpr); ok && name != "" {
		if _, isColumn := inner.Expr.(*ast.ColName); isColumn { // as in DISTINCT(a)
			column.Expr, column.InputExpression = inner.Expr, ""
		}
	}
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
