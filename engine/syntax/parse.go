package syntax

import (
	"context"
	"reflect"
	"strings"
	"unicode/utf8"

	ast "github.com/dolthub/vitess/go/vt/sqlparser"
)

// SettingPrefix starts the name of the variable that SET '<table>.<key>' is parsed as assigning.
const SettingPrefix = "setting:"

// Parse reads one statement. A name of three parts may start with catalog.
func Parse(ctx context.Context, text, catalog string, options ast.ParserOptions) (ast.Statement, error) {
	tokens := Tokens(text)
	var code []*Token
	for i := range tokens {
		switch token := &tokens[i]; {
		case token.Kind != Blank:
			code = append(code, token)
		case strings.HasPrefix(token.Text, "/*M!"): // for MariaDB alone
			token.Text = " "
		}
	}
	dropCatalog(code, catalog)
	quoteSettings(code)
	var undo []string
	for i, token := range code {
		spelled := token.Text
		switch {
		case token.Kind == Word && needsQuotes(spelled):
			token.Text = QuoteName(spelled)
		case token.Kind == String && (spelled[0] == '\'' || !options.AnsiQuotes):
			token.Text = keepPatternEscapes(spelled)
		case (token.Is("-") || token.Is("/")) && i+1 < len(code) && code[i+1].Is(spelled):
			token.Text += " " // the parser takes 1--1 and // for comments
		}
		if token.Text != spelled && token.Kind != Symbol {
			undo = append(undo, token.Text, spelled)
		}
	}
	statement, err := ast.ParseWithOptions(ctx, Join(tokens), options)
	if err == nil && len(undo) > 0 {
		respell := strings.NewReplacer(undo...)
		Walk(statement, func(column *ast.AliasedExpr) { column.InputExpression = respell.Replace(column.InputExpression) })
	}
	return statement, err
}

func dropCatalog(code []*Token, catalog string) {
	for i := 0; i+4 < len(code); i++ {
		if strings.EqualFold(code[i].Value(), catalog) && code[i+1].Is(".") && code[i+3].Is(".") {
			code[i].Text, code[i+1].Text = "", ""
		}
	}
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

// Walk calls visit for every node of type T in a tree, parents first. Unlike
// the parser's own walk, it leaves out no clause.
func Walk[T any](tree ast.SQLNode, visit func(*T)) {
	Inspect(tree, func(node any) bool {
		if wanted, ok := node.(*T); ok {
			visit(wanted)
		}
		return true
	})
}

// Inspect calls visit with every pointer in a tree, and goes below it if visit returns true.
func Inspect(tree ast.SQLNode, visit func(node any) bool) { inspect(reflect.ValueOf(tree), visit) }

func inspect(value reflect.Value, visit func(any) bool) {
	switch value.Kind() {
	case reflect.Interface:
		inspect(value.Elem(), visit)
	case reflect.Pointer:
		if !value.IsNil() && visit(value.Interface()) {
			inspect(value.Elem(), visit)
		}
	case reflect.Struct:
		for i := range value.NumField() {
			if field := value.Field(i); field.CanInterface() {
				inspect(field, visit)
			}
		}
	case reflect.Slice:
		for i := 0; i < value.Len() && value.Type().Elem().Kind() != reflect.Uint8; i++ {
			inspect(value.Index(i), visit)
		}
	}
}
