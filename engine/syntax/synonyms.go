package syntax

import "strings"

// Member is the function that stands in for MEMBER OF, on the right of an equals sign.
const Member = "#member"

// An editor respells tokens, and notes pairs of the new and the old text.
// A comment marks new text that could not otherwise be told from what was written.
type editor struct{ undo []string }

func (e *editor) respell(token *Token, text string) {
	e.undo = append(e.undo, text, token.Text)
	*token = Token{Symbol, text}
}

// substitute respells a token with text that is too common to be told apart by itself.
func (e *editor) substitute(token *Token, text string) { e.respell(token, "/* "+token.Text+" */"+text) }

// synonyms respells what MySQL has two ways to say, and the parser one.
func (e *editor) synonyms(code []*Token) {
	endOfRow := -1 // of the last one of VALUES
	inQuery := false
	for i := 1; i < len(code); i++ {
		before, token, next := code[i-1], code[i], code[min(i+1, len(code)-1)]
		unit, isODBCUnit := strings.CutPrefix(strings.ToLower(token.Text), "sql_tsi_")
		switch inQuery = inQuery || before.Is("select"); {
		case before.Is("."), before.Is("@"):
		case token.Is("default") && next.Is("(") && inQuery:
			e.respell(token, QuoteName(token.Text))
		case token.Is("inner") && before.Is("natural"):
			e.substitute(token, "")
		case token.Is("dec") && inQuery:
			e.substitute(token, "DECIMAL")
		case token.Is("row") && next.Is("("):
			if before.Is("values") || i-2 == endOfRow {
				endOfRow = closing(code, i+1)
			} else {
				e.substitute(token, "")
			}
		case token.Is("respect") && next.Is("nulls"), token.Is("from") && next.Is("first") && i+2 < len(code) && isOneOf(code[i+2], "over", "respect"):
			e.substitute(token, "")
			e.substitute(next, "")
		case token.Is("member") && next.Is("of") && i+2 < len(code) && code[i+2].Is("("):
			e.substitute(token, "=")
			e.respell(next, QuoteName(Member))
		case token.Is("json_value") && next.Is("("):
			e.returning(code[i : closing(code, i+1)+1])
		case isOneOf(token, "high_priority", "sql_small_result", "sql_big_result", "sql_buffer_result"):
			e.substitute(token, "")
		case token.Is("distinctrow"):
			e.substitute(token, "DISTINCT")
		case token.Is("share") && before.Is("for"):
			e.substitute(token, "UPDATE")
		case token.Is("int") && isOneOf(before, "signed", "unsigned"):
			e.substitute(token, "INTEGER")
		case isODBCUnit && before.Is("("):
			e.substitute(token, unit)
		case token.Is("full") && !isOneOf(next, "join", "outer") && !code[0].Is("show") && !before.Is("match"):
			e.respell(token, QuoteName(token.Text))
		case token.Is("{") && next.Kind == Word:
			e.escape(token, next)
		case token.Is("}"):
			e.substitute(token, ")")
		}
	}
}

// escape opens one of ODBC's escapes, such as {d '2025-01-31'}, {fn NOW()} or {oj a LEFT JOIN b ON c}.
func (e *editor) escape(brace, kind *Token) {
	e.respell(brace, map[string]string{"d": "DATE", "t": "TIME", "ts": "TIMESTAMP"}[strings.ToLower(kind.Text)]+"(/* { */")
	e.substitute(kind, "")
}

// returning makes a cast of JSON_VALUE(… RETURNING type), but for JSON and CHAR(n), where a cast gives other values.
func (e *editor) returning(call []*Token) {
	for i := 2; i+2 < len(call); i++ {
		switch {
		case call[i].Is("("):
			i = closing(call, i)
		case call[i].Is("returning") && !call[i+1].Is("json") && (!call[i+1].Is("char") || !call[i+2].Is("(")):
			e.respell(call[0], "CAST(/**/"+call[0].Text)
			e.substitute(call[i], ") AS")
		}
	}
}
