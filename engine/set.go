package engine

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/vitess/go/mysql"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"ccvfs/batch"
	"ccvfs/catalog"
	"ccvfs/engine/boxing"
	"ccvfs/engine/syntax"
)

// set assigns variables and table settings, from left to right.
func (r *run) set(set *ast.Set) error {
	given := map[string][]string{} // a list key collects its repeats
	for _, assignment := range set.Exprs {
		var err error
		if key, ok := strings.CutPrefix(assignment.Name.Name.String(), syntax.SettingPrefix); ok {
			err = r.setTable(key, assignment.Expr, given)
		} else if err = checkAssignment(assignment); err == nil {
			_, err = r.query(&ast.Set{Exprs: ast.SetVarExprs{assignment}}, forEffect)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *run) setTable(tableAndKey string, value ast.Expr, given map[string][]string) error {
	var text string
	switch value := value.(type) {
	case *ast.SQLVal:
		text = string(value.Val)
	case ast.BoolVal:
		text = strconv.FormatBool(bool(value))
	default:
		return sqlError(mysql.ERWrongValueForVar, "the value of '%s' must be a literal", tableAndKey)
	}
	given[tableAndKey] = append(given[tableAndKey], text)
	qualifier, _, _ := strings.Cut(strings.TrimPrefix(tableAndKey, catalog.Name+"."), ".")
	for _, schema := range []string{r.session.settingSchema(), strings.Trim(qualifier, "`")} {
		space, err := r.session.namespace(r.ctx, schema)
		if folder, ok := space.(folder); ok && err == nil {
			return folder.Set(r.ctx, tableAndKey, given[tableAndKey]...)
		}
	}
	return fmt.Errorf("'%s' names no table of files: put its schema first, or USE that", tableAndKey)
}

// checkAssignment refuses what would reach other sessions, and what would change how text must be read.
func checkAssignment(assignment *ast.SetVarExpr) error {
	column, scope, _, err := ast.VarScopeForColName(assignment.Name)
	if err != nil {
		return err
	}
	for _, scope := range []ast.SetScope{scope, assignment.Scope} {
		if scope != ast.SetScope_None && scope != ast.SetScope_Session && scope != ast.SetScope_User {
			return sqlError(mysql.ERSpecifiedAccessDenied, "SET %s is not allowed: variables belong to one session", strings.ToUpper(string(scope)))
		}
	}
	value := strings.ToLower(strings.Trim(ast.String(assignment.Expr), "'`"))
	if column.Name.EqualString("sql_mode") && strings.Contains(value, "no_backslash_escapes") {
		return sqlError(mysql.ERNotSupportedYet, "NO_BACKSLASH_ESCAPES is not supported")
	}
	if assignment.Scope == ast.SetScope_User || !slices.Contains([]string{"names", "charset", "character_set_client", "character_set_results"}, column.Name.Lowered()) {
		return nil
	}
	if strings.HasPrefix(value, "@") || slices.Contains([]string{"utf8", "utf8mb3", "utf8mb4", "ascii", "binary", "null", "default"}, value) {
		return nil
	}
	return sqlError(mysql.ERUnknownCharacterSet, "character set %s is not supported: connect with utf8mb4", value)
}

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
