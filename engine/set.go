package engine

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/dolthub/vitess/go/mysql"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"ccvfs/catalog"
	"ccvfs/engine/syntax"
)

// set assigns variables and table settings, from left to right.
func (r *run) set(set *ast.Set) error {
	given := map[string][]string{} // a list key collects its repeats
	for _, assignment := range set.Exprs {
		var err error
		if key, ok := strings.CutPrefix(assignment.Name.Name.String(), syntax.SettingPrefix); ok {
			err = r.setTable(key, assignment.Expr, given)
		} else if assignment.Scope == ast.SetScope_User {
			err = r.assign(assignment.Name.Name.String(), assignment.Expr)
		} else {
			err = r.setSystem(*assignment)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *run) setSystem(assignment ast.SetVarExpr) error {
	if err := checkAssignment(&assignment); err != nil {
		return err
	}
	if _, isDefault := assignment.Expr.(*ast.Default); assignment.Name.Name.EqualString("time_zone") && !isDefault {
		if bare, ok := assignment.Expr.(*ast.ColName); ok && !strings.HasPrefix(ast.String(bare), "@") {
			assignment.Expr = ast.NewStrVal([]byte(bare.Name.String()))
		}
		assignment.Expr = syntax.Call("zone name", assignment.Expr)
	}
	_, err := r.query(&ast.Set{Exprs: ast.SetVarExprs{&assignment}}, forEffect)
	return err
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
	if !slices.Contains([]string{"names", "charset", "character_set_client", "character_set_results"}, column.Name.Lowered()) {
		return nil
	}
	if strings.HasPrefix(value, "@") || slices.Contains([]string{"utf8", "utf8mb3", "utf8mb4", "ascii", "binary", "null", "default"}, value) {
		return nil
	}
	return sqlError(mysql.ERUnknownCharacterSet, "character set %s is not supported: connect with utf8mb4", value)
}
