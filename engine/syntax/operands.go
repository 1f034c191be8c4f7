package syntax

import (
	"strings"

	ast "github.com/dolthub/vitess/go/vt/sqlparser"
)

// The parser takes no predicate for the operand of another, as in a = b = c or EXISTS (…) = 1.
// Such an operand is put between these marks, which stay in the tree as a call.
const (
	operand      = "#operand"
	operandStart = "`" + operand + "`("
	operandEnd   = "/*#*/)"
)

// A chain is the operators of one expression that bind tighter than NOT.
type chain struct {
	start       int // negative outside an expression
	hasOperator bool
	inBetween   bool
	closer      string // of the level that holds it
	exists      int    // where an EXISTS before that level stands, or 0
}

// markOperands gives the text of a statement with each operand that is a predicate marked.
func markOperands(tokens []Token) string {
	var at []int
	for i, token := range tokens {
		if token.Kind != Blank {
			at = append(at, i)
		}
	}
	opens, closes := make([]int, len(tokens)), make([]int, len(tokens))
	mark := func(first, last int) { opens[at[first]], closes[at[last]] = opens[at[first]]+1, closes[at[last]]+1 }
	levels := []chain{{start: -1}}
	for i := 0; i < len(at); {
		c := &levels[len(levels)-1]
		text, size := operatorAt(tokens, at[i:])
		switch text {
		case "(", "case":
			inner := chain{start: i + 1, closer: map[string]string{"(": ")", "case": "end"}[text]}
			if i > 0 && tokens[at[i-1]].Is("exists") {
				inner.exists = i - 1
			}
			levels = append(levels, inner)
		case c.closer:
			if levels = levels[:len(levels)-1]; c.exists > 0 {
				mark(c.exists, i)
			}
		case "=", "<", ">", "<=", ">=", "<>", "!=", "<=>", "is", "is not", "member",
			"in", "like", "regexp", "rlike", "between", "not in", "not like", "not regexp", "not rlike", "not between":
			if c.hasOperator && c.start >= 0 {
				mark(c.start, i-1)
			}
			c.hasOperator, c.inBetween = true, strings.HasSuffix(text, "between")
		case ",", "and", "&&", "or", "||", "xor", "not", ":=", "select", "distinct", "where", "on", "having", "by", "when", "then", "else":
			if !c.inBetween {
				c.start, c.hasOperator = i+size, false
			}
			c.inBetween = false
		}
		i += size
	}
	var marked strings.Builder
	for i, token := range tokens {
		marked.WriteString(strings.Repeat(operandStart, opens[i]) + token.Text + strings.Repeat(operandEnd, closes[i]))
	}
	return marked.String()
}

// operatorAt gives the first of some tokens in lower case, with those that make one operator with it.
func operatorAt(tokens []Token, at []int) (text string, size int) {
	text = strings.ToLower(tokens[at[0]].Text)
	switch {
	case at[0] > 0 && (tokens[at[0]-1].Is(".") || tokens[at[0]-1].Is("@")) && tokens[at[0]].Kind == Word:
		return "name", 1
	case tokens[at[0]].Kind == Symbol:
		ahead := Join(tokens[at[0]:min(at[0]+3, len(tokens))])
		for _, operator := range []string{"<=>", "->>", "->", "<<", ">>", "<=", ">=", "<>", "!=", ":=", "&&", "||"} {
			if strings.HasPrefix(ahead, operator) {
				return operator, len(operator)
			}
		}
	case len(at) > 1:
		next := &tokens[at[1]]
		if text == "is" && next.Is("not") || text == "not" && isOneOf(next, "in", "like", "regexp", "rlike", "between") {
			return text + " " + strings.ToLower(next.Text), 2
		}
	}
	return text, 1
}

// unmarkOperand takes the marks out of an expression whose own parts have none.
// IN, LIKE and BETWEEN take their operand from a comparison before them, as they bind tighter.
func unmarkOperand(e ast.Expr) ast.Expr {
	var left *ast.Expr
	switch e := e.(type) {
	case *ast.FuncExpr:
		if arg, ok := onlyArgument(e); ok && e.Name.EqualString(operand) {
			return arg
		}
	case *ast.RangeCond:
		left = &e.Left
	case *ast.ComparisonExpr:
		if !isComparison(e) {
			left = &e.Left
		}
	}
	if left != nil {
		if before, ok := (*left).(*ast.ComparisonExpr); ok && isComparison(before) {
			*left, before.Right = before.Right, e
			return before
		}
	}
	return e
}

func isComparison(e *ast.ComparisonExpr) bool { return strings.ContainsAny(e.Operator, "<=>") }

func onlyArgument(f *ast.FuncExpr) (ast.Expr, bool) {
	if len(f.Exprs) == 1 {
		if arg, ok := f.Exprs[0].(*ast.AliasedExpr); ok {
			return arg.Expr, true
		}
	}
	return nil, false
}
