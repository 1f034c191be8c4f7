// Package exact makes go-mysql-server give MySQL's answers, through its extension points.
//
// Rewrite turns every operator of a statement into a function call, which
// packages scalar and aggregate bind, and restates what go-mysql-server cannot
// plan. An analyzer rule then corrects the types of set operations and settles
// the calls. It may import its subpackages and engine/syntax.
package exact

import (
	"sync"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/analyzer"
	"github.com/dolthub/go-mysql-server/sql/planbuilder"

	"ccvfs/engine/exact/aggregate"
	"ccvfs/engine/exact/scalar"
)

// settleID is outside the range of go-mysql-server's own rules.
const settleID analyzer.RuleId = 1000

var hookPlanner sync.Once

// Build makes an analyzer with the corrections.
func Build(builder *analyzer.Builder) *analyzer.Analyzer {
	a := builder.AddOverrides(sql.EngineOverrides{Builder: sql.BuilderOverrides{FunctionProvider: functions{}}}).Build()
	hookPlanner.Do(func() {
		// With a rule here, the analyzer gives simple queries no short list of rules without ours.
		analyzer.AlwaysBeforeDefault = []analyzer.Rule{{Id: settleID, Apply: settlePlan}}
		planbuilder.IsAggregateFunc = func(_ *sql.Context, name string) (bool, error) { return aggregate.IsAggregate(name), nil }
		planbuilder.IsWindowFunc = func(_ *sql.Context, name string) (bool, error) { return aggregate.IsWindow(name), nil }
	})
	for _, batch := range a.Batches {
		var rules []analyzer.Rule
		if batch.Desc == "once-before" {
			rules = append(rules, analyzer.AlwaysBeforeDefault...)
		}
		for _, rule := range batch.Rules {
			switch rule.Id.String() {
			case "validateGroupBy":
				rule.Apply = onColumnsOnly(rule.Apply)
			case "simplifyFilters", "pushdownSubqueryAliasFilters", "pushFilters":
				rule.Apply = unless(rule.Apply, isVolatile, isOuterLateral, isLargeFilter)
			case "optimizeJoins":
				rule.Apply = planJoins
			case "insertTopNNodes":
				rule.Apply = unless(rule.Apply, isFarLimit)
			case "hoistOutOfScopeFilters", "unnestInSubqueries": // both lose rows, under NOT EXISTS and NOT IN
				continue
			}
			rules = append(rules, stoppable(rule))
		}
		batch.Rules = rules
	}
	return a
}

type functions struct{}

// Function implements sql.FunctionProvider.
func (functions) Function(_ *sql.Context, label, name string) (sql.Function, bool) {
	f := sql.FunctionN{Name: name}
	switch {
	case scalar.Has(name):
		f.Fn = func(ctx *sql.Context, args ...sql.Expression) (sql.Expression, error) {
			return newPending(ctx, name, args)
		}
	case aggregate.IsAggregate(name), aggregate.IsWindow(name):
		f.Fn = func(ctx *sql.Context, args ...sql.Expression) (sql.Expression, error) {
			return aggregate.Bind(ctx, name, label, args...)
		}
	}
	return f, f.Fn != nil
}
