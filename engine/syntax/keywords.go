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
// FULL is left to synonyms, lest a FULL JOIN that fails to parse become an inner join of a table named full.
const overReserved = " account attribute avg bit_and bit_or bit_xor cast comment contained copy count cube encrypted encryption_key_id" +
	" escape event exclusive execute extract failed_login_attempts file firewall_exempt firewall_user first flush_status flush_tables format" +
	" get_format group_concat identified inplace json_arrayagg json_objectagg max min next none now off page_checksum page_compressed" +
	" page_compression_level password password_lock_time plan position process reload resource_group_user returning set_user_id shared" +
	" shutdown std stddev stddev_pop stddev_samp substr substring sum super system_time timestampadd timestampdiff transactional trim" +
	" var_pop var_samp variance vector versions view yes "

// isOverReserved also knows the privileges, such as ROLE_ADMIN.
func isOverReserved(word string) bool {
	word = strings.ToLower(word)
	return strings.Contains(overReserved, " "+word+" ") || strings.HasSuffix(word, "_admin")
}

// parseNames parses tokens, quoting each over-reserved word at which the parser stops.
func (e *editor) parseNames(tokens []Token, options ast.ParserOptions) (_ ast.Statement, err error) {
	defer func() {
		if recover() != nil { // it loses its place after some literals that no space sets off
			err = errors.New("syntax error: put spaces around the statement's strings")
		}
	}()
	const maxRepairs = 100
	for repairs := 0; ; repairs++ {
		statement, err := ast.ParseWithOptions(context.Background(), Join(tokens), options)
		stop, isSyntax := vterrors.AsSyntaxError(err)
		if !isSyntax || repairs == maxRepairs || !e.quoteCulprit(tokens, stop.Position) {
			return statement, err
		}
	}
}

// quoteCulprit looks at the last tokens read before a position: the parser may stop one past the word.
func (e *editor) quoteCulprit(tokens []Token, position int) bool {
	var read []int
	for i, end := 0, 0; i < len(tokens) && end < position-1; i++ {
		if end += len(tokens[i].Text); tokens[i].Kind != Blank {
			read = append(read, i)
		}
	}
	// This statement takes no keyword at all for a name.
	anyWord := len(read) == 4 && tokens[read[0]].Is("show") && tokens[read[1]].Is("create")
	for _, i := range slices.Backward(read[max(0, len(read)-2):]) {
		qualifies := i+1 < len(tokens) && tokens[i+1].Is(".") // as in out.orders, where MySQL takes any word
		if token := &tokens[i]; token.Kind == Word && (anyWord || qualifies || isOverReserved(token.Text)) {
			e.respell(token, QuoteName(token.Text))
			return true
		}
	}
	return false
}
