package syntax

import (
	"context"
	"errors"
	"slices"
	"strings"

	ast "github.com/dolthub/vitess/go/vt/sqlparser"
	"github.com/dolthub/vitess/go/vt/vterrors"
)

// overReserved has the words that MySQL allows as names, and the parser does not in every place.
// FULL is left out, lest a FULL JOIN that fails to parse become an inner join of a table named full.
const overReserved = " account attribute avg comment cube escape event execute failed_login_attempts file first format get_format" +
	" identified next none off password password_lock_time process reload returning shutdown super timestampadd timestampdiff vector view "

// parseNames parses tokens, quoting each over-reserved word at which the parser stops.
func parseNames(tokens []Token, options ast.ParserOptions) (_ ast.Statement, err error) {
	defer func() {
		if recover() != nil { // it loses its place after some literals that no space sets off
			err = errors.New("syntax error: put spaces around the statement's strings")
		}
	}()
	const maxRepairs = 100
	for repairs := 0; ; repairs++ {
		statement, err := ast.ParseWithOptions(context.Background(), Join(tokens), options)
		stop, isSyntax := vterrors.AsSyntaxError(err)
		if !isSyntax || repairs == maxRepairs || !quoteCulprit(tokens, stop.Position) {
			return statement, err
		}
	}
}

// quoteCulprit looks at the last tokens read before a position: the parser may stop one past the word.
func quoteCulprit(tokens []Token, position int) bool {
	var read []*Token
	for i, end := 0, 0; i < len(tokens) && end < position-1; i++ {
		if end += len(tokens[i].Text); tokens[i].Kind != Blank {
			read = append(read, &tokens[i])
		}
	}
	// This statement takes no keyword at all for a name.
	anyWord := len(read) == 4 && read[0].Is("show") && read[1].Is("create")
	for _, token := range slices.Backward(read[max(0, len(read)-2):]) {
		if token.Kind == Word && (anyWord || strings.Contains(overReserved, " "+strings.ToLower(token.Text)+" ")) {
			*token = Token{Name, QuoteName(token.Text)}
			return true
		}
	}
	return false
}
