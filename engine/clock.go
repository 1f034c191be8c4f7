package engine

import (
	"slices"
	"strings"

	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"ccvfs/engine/syntax"
)

// dependsOnRun reports whether a bound query reads the clock or a variable. Planning turns
// those into constants, so the plan no longer shows that another run may give other rows.
func dependsOnRun(tree ast.Statement) (found bool) {
	syntax.Walk(tree, func(column *ast.ColName) { found = found || strings.HasPrefix(column.Name.String(), "@") })
	syntax.Walk(tree, func(call *ast.FuncExpr) {
		name := call.Name.Lowered()
		found = found || strings.HasPrefix(name, "current_") || strings.HasPrefix(name, "utc_") || strings.HasPrefix(name, "localtime") ||
			slices.Contains([]string{"now", "sysdate", "curdate", "curtime", "connection_id"}, name) || name == "unix_timestamp" && len(call.Exprs) == 0
	})
	return found
}
