package exact

import (
	"maps"
	"testing"

	"github.com/dolthub/go-mysql-server/sql/analyzer"
)

// A rule that the library renames would otherwise go uncorrected without a sign.
func TestCorrectedRulesExist(t *testing.T) {
	missing := maps.Clone(corrections)
	for _, batch := range analyzer.NewBuilder(nil).Build().Batches {
		for _, rule := range batch.Rules {
			delete(missing, rule.Id.String())
		}
	}
	for name := range missing {
		t.Errorf("go-mysql-server has no rule %s", name)
	}
}
