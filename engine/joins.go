package engine

import (
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/analyzer"
	"github.com/dolthub/go-mysql-server/sql/plan"
	"github.com/dolthub/go-mysql-server/sql/transform"
)

// boundJoinSearch keeps go-mysql-server from trying every order of a long join,
// which takes minutes and cannot be stopped. Batch operators order joins by themselves.
func boundJoinSearch(a *analyzer.Analyzer) {
	const maxJoins = 8
	for _, batch := range a.Batches {
		i := slices.IndexFunc(batch.Rules, func(rule analyzer.Rule) bool { return rule.Id.String() == "optimizeJoins" })
		if i < 0 {
			continue
		}
		search := batch.Rules[i].Apply
		batch.Rules = slices.Clone(batch.Rules) // they are shared by all analyzers
		batch.Rules[i].Apply = func(ctx *sql.Context, a *analyzer.Analyzer, n sql.Node, scope *plan.Scope, rules analyzer.RuleSelector, flags *sql.QueryFlags) (sql.Node, transform.TreeIdentity, error) {
			if countJoins(n) > maxJoins {
				return n, transform.SameTree, nil
			}
			return search(ctx, a, n, scope, rules, flags)
		}
	}
}

// countJoins leaves out subqueries, which are searched on their own.
func countJoins(node sql.Node) (joins int) {
	if sql.IsOpaque(node) {
		return 0
	}
	if _, ok := node.(*plan.JoinNode); ok {
		joins++
	}
	for _, child := range node.Children() {
		joins += countJoins(child)
	}
	return joins
}
