package engine

import (
	"fmt"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/vitess/go/mysql"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"ccvfs/batch"
	"ccvfs/engine/boxing"
	"ccvfs/engine/syntax"
)

// maxPrepared is how many statements a session may keep under PREPARE.
const maxPrepared = 1024

func (r *run) prepare(prepare *ast.Prepare) error {
	s, text := r.session, prepare.Expr
	if name, ok := strings.CutPrefix(text, "@"); ok {
		_, value, err := s.state.GetUserVariable(r.ctx, name)
		if err != nil {
			return err
		}
		text = fmt.Sprint(value)
	}
	if len(s.prepared) >= maxPrepared {
		return fmt.Errorf("a session can hold %d prepared statements", maxPrepared)
	}
	template := syntax.NewTemplate(text)
	sample, err := s.Parse(template.Sample())
	if err != nil {
		return err
	}
	if _, nested := sample.AST.(*ast.Execute); nested {
		return sqlError(mysql.ERNotSupportedYet, "EXECUTE cannot be prepared")
	}
	if _, err = s.Describe(r.ctx, sample); err == nil {
		s.prepared[strings.ToLower(prepare.Name)] = template
	}
	return err
}

func (s *Session) template(name string) (syntax.Template, error) {
	template, ok := s.prepared[strings.ToLower(name)]
	if !ok {
		return template, sqlError(codeNoStatement, "Unknown prepared statement handler (%s)", name)
	}
	return template, nil
}

func (r *run) execute(execute *ast.Execute) (*Result, error) {
	template, err := r.session.template(execute.Name)
	if err != nil {
		return nil, err
	}
	if len(execute.VarList) != template.Parameters() {
		return nil, sqlError(mysql.ERWrongArguments, "%s takes %d parameters", execute.Name, template.Parameters())
	}
	literals := make([]string, len(execute.VarList))
	for i, name := range execute.VarList {
		if literals[i], err = variableLiteral(r.ctx, strings.TrimPrefix(name, "@")); err != nil {
			return nil, err
		}
	}
	statement, err := r.session.Parse(template.Fill(literals))
	if err != nil {
		return nil, err
	}
	return r.exec(statement)
}

// variableLiteral spells the value of a user variable, since LIMIT takes nothing else.
func variableLiteral(ctx *sql.Context, name string) (string, error) {
	t, value, err := ctx.GetUserVariable(ctx, name)
	if err != nil || value == nil {
		return "NULL", err
	}
	v := &batch.Vector{Type: boxing.BatchType(t)}
	if !v.Type.Kind.Exact() {
		return "@" + syntax.QuoteName(name), nil
	}
	if err := boxing.Unbox(ctx, v, t, value); err != nil {
		return "", err
	}
	return string(v.AppendText(nil, 0)), nil
}
