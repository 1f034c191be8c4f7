package syntax

import (
	"slices"
	"strings"

	ast "github.com/dolthub/vitess/go/vt/sqlparser"
)

// Any and All are the functions that stand in for those words before a subquery, which the parser lacks.
const (
	Any = "#any"
	All = "#all"
)

// isCompoundUnit recognises the units such as DAY_HOUR, which are reserved words.
func isCompoundUnit(token *Token) bool {
	units := []string{"day", "hour", "minute", "second", "microsecond"}
	larger, smaller, _ := strings.Cut(strings.ToLower(token.Text), "_")
	i := slices.Index(units, larger)
	return token.Kind == Word && (token.Is("year_month") || i >= 0 && i < slices.Index(units, smaller))
}

// restate respells what the parser lacks or misreads, and returns pairs of the new and the old text.
func restate(code []*Token) (undo []string) {
	for i := 1; i+1 < len(code); i++ {
		before, token, next := code[i-1], code[i], code[i+1]
		endsDistance := next.Is("preceding") || next.Is("following")
		switch {
		case next.Kind == String && !before.Is(".") && (token.Is("date") || token.Is("time") || token.Is("timestamp")):
			// The parser would drop the type.
			undo = append(undo, " ("+next.Text+")", " "+next.Text)
			*next = Token{Symbol, "(" + next.Text + ")"}
		case isCompoundUnit(token) && !before.Is("(") && !endsDistance:
			undo = append(undo, QuoteName(token.Text), token.Text)
			*token = Token{Name, QuoteName(token.Text)}
		case endsDistance && i > 1 && before.Is("."):
			whole := code[i-2]
			number := whole.Text + "." + token.Text
			whole.Text, token.Text = "INTERVAL '"+fractionMark+whole.Text, token.Text+"' DAY"
			undo = append(undo, whole.Text+"."+token.Text, number)
		case next.Is("(") && before.Kind == Symbol && strings.ContainsAny(before.Text, "<=>") && (token.Is("any") || token.Is("some") || token.Is("all")):
			name := Any
			if token.Is("all") {
				name = All
			}
			end := closing(code, i+1)
			undo = append(undo, QuoteName(name)+"(", token.Text, ") /**/)", ")")
			token.Text, end.Text = QuoteName(name)+"(", end.Text+" /**/)"
		}
	}
	return undo
}

// fractionMark starts the interval that stands in for a fraction before PRECEDING or FOLLOWING.
const fractionMark = "#"

func restoreFraction(bound *ast.FrameBound) {
	if interval, ok := bound.Expr.(*ast.IntervalExpr); ok {
		if number, ok := strings.CutPrefix(ast.String(interval.Expr), "'"+fractionMark); ok {
			bound.Expr = ast.NewFloatVal([]byte(strings.TrimSuffix(number, "'")))
		}
	}
}

// closing returns the token that closes the parenthesis at open, or else the last.
func closing(code []*Token, open int) *Token {
	depth := 0
	for _, token := range code[open:] {
		if token.Is("(") {
			depth++
		} else if strings.HasPrefix(token.Text, ")") && token.Kind == Symbol {
			if depth--; depth == 0 {
				return token
			}
		}
	}
	return code[len(code)-1]
}
