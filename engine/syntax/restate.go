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

// fractionMark starts the interval that stands in for a fraction before PRECEDING or FOLLOWING.
const fractionMark = "#"

// restate respells what the parser lacks or misreads.
func (e *editor) restate(code []*Token) {
	e.unwrap(code)
	for i := 1; i < len(code); i++ {
		before, token, next := code[i-1], code[i], code[min(i+1, len(code)-1)]
		endsDistance := isOneOf(next, "preceding", "following")
		switch {
		case isOneOf(token, "date", "time", "timestamp") && next.Kind == String && !before.Is("."):
			e.undo = append(e.undo, " ("+next.Text+")", " "+next.Text)
			*next = Token{Symbol, "(" + next.Text + ")"} // the parser would drop the type
		case isCompoundUnit(token) && !before.Is("(") && !endsDistance:
			e.respell(token, QuoteName(token.Text))
		case endsDistance && i > 1 && before.Is("."):
			e.respell(code[i-2], "INTERVAL '"+fractionMark+code[i-2].Text)
			e.respell(token, token.Text+"' DAY")
		case isOneOf(token, "any", "some", "all") && next.Is("(") && isOneOf(before, "<", "=", ">"):
			name := Any
			if token.Is("all") {
				name = All
			}
			e.respell(token, QuoteName(name)+"(")
			e.respell(code[closing(code, i+1)], ")/**/)")
		case before.Is(":") && token.Is("=") && !code[0].Is("set"):
			e.undo = append(e.undo, assignMark, ":=")
			before.Text, token.Text = assignMark, ""
		case token.Is("interval") && next.Is("(") && hasComma(code, i+1):
			e.respell(token, QuoteName(token.Text))
		case token.Is("unknown") && (before.Is("is") || before.Is("not") && i > 1 && code[i-2].Is("is")):
			e.respell(token, "/**/NULL")
		case isOneOf(before, "substring", "substr") && token.Is("("):
			for j, end := i+1, closing(code, i); j < end; j++ {
				if code[j].Is("(") {
					j = closing(code, j)
				} else if isOneOf(code[j], "from", "for") {
					e.respell(code[j], "/*"+code[j].Text+"*/,")
				}
			}
		}
	}
}

// unwrap respells a statement that starts with a parenthesis, which the parser takes only before a set operation.
func (e *editor) unwrap(code []*Token) {
	if len(code) == 0 || !code[0].Is("(") {
		return
	}
	switch end := closing(code, 0); {
	case !code[end].Is(")") || !isOneOf(code[1], "(", "select", "with"):
	case end+1 == len(code) || code[end+1].Is(";"):
		e.substitute(code[0], "")
		e.substitute(code[end], "")
		e.unwrap(code[1:end])
	case isOneOf(code[end+1], "order", "limit"):
		code[0].Text, code[end].Text = "SELECT * FROM (", ") AS `#derived`"
	case code[1].Is("(") && closing(code, 1) == end-1:
		e.substitute(code[1], "")
		e.substitute(code[end-1], "")
	}
}

// dropNational removes the N of N'text', which the parser would take for a column.
func dropNational(tokens []Token) {
	for i := 1; i < len(tokens); i++ {
		if tokens[i-1].Is("n") && tokens[i].Kind == String && tokens[i].Text[0] == '\'' {
			tokens[i-1] = Token{Blank, " "}
		}
	}
}

func isOneOf(token *Token, words ...string) bool { return slices.ContainsFunc(words, token.Is) }

// isCompoundUnit recognises the units such as DAY_HOUR, which are reserved words.
func isCompoundUnit(token *Token) bool {
	larger, smaller, isCompound := strings.Cut(token.Text, "_")
	if token.Kind != Word || !isCompound {
		return false
	}
	units := []string{"day", "hour", "minute", "second", "microsecond"}
	i := slices.Index(units, strings.ToLower(larger))
	return token.Is("year_month") || i >= 0 && i < slices.Index(units, strings.ToLower(smaller))
}

func restoreFraction(bound *ast.FrameBound) {
	if interval, ok := bound.Expr.(*ast.IntervalExpr); ok {
		if number, ok := strings.CutPrefix(ast.String(interval.Expr), "'"+fractionMark); ok {
			bound.Expr = ast.NewFloatVal([]byte(strings.TrimSuffix(number, "'")))
		}
	}
}

// closing returns the index of the token that closes the parenthesis at open, or else the last.
func closing(code []*Token, open int) int {
	depth := 0
	for i := open; i < len(code); i++ {
		if code[i].Is("(") {
			depth++
		} else if code[i].Kind == Symbol && strings.HasPrefix(code[i].Text, ")") {
			depth--
		}
		if depth == 0 {
			return i
		}
	}
	return len(code) - 1
}

// hasComma reports whether the parenthesis at open holds a list.
func hasComma(code []*Token, open int) bool {
	for i := open + 1; i < len(code) && !code[i].Is(")"); i++ {
		if code[i].Is("(") {
			i = closing(code, i)
		} else if code[i].Is(",") {
			return true
		}
	}
	return false
}
