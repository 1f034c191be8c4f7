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

// corrections gives what takes the place of each of these rules of go-mysql-server's. It exports none of their ids.
var corrections = map[string]func(analyzer.RuleFunc) analyzer.RuleFunc{
	"validateGroupBy":              onColumnsOnly,
	"simplifyFilters":              unless(isVolatile, isOuterLateral, isLargeFilter),
	"pushdownSubqueryAliasFilters": unless(isVolatile, isOuterLateral, isLargeFilter),
	"pushFilters":                  unless(isVolatile, isOuterLateral, isLargeFilter),
	"insertTopNNodes":              unless(isFarLimit),
	"optimizeJoins":                func(analyzer.RuleFunc) analyzer.RuleFunc { return planJoins },
	"hoistOutOfScopeFilters":       never, // it loses rows under NOT EXISTS
	"unnestInSubqueries":           never, // it loses rows under NOT IN
	"applyDefaultSelectLimit":      never, // it would also cut short a query that feeds a write
}

func never(analyzer.RuleFunc) analyzer.RuleFunc { return nil }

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
			if correct, ok := corrections[rule.Id.String()]; ok {
				rule.Apply = correct(rule.Apply)
			}
			if rule.Apply != nil {
				rules = append(rules, rule)
			}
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
