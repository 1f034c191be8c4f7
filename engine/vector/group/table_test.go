package group

import (
	"slices"
	"testing"

	"ccvfs/batch"
	"ccvfs/engine/vector/flow"
)

func TestAnEarlierPartMayComeLater(t *testing.T) {
	groups := new(table).prepare(Spec{Types: []batch.Type{rankType, rankType}, Keys: []int{0}, Aggregates: []Aggregate{{Func: First, Column: 1, Type: rankType}}, Rank: None}, 0)
	for _, seq := range []int{1, 0, 2} {
		groups.add(&batch.Batch{Rows: 1, Cols: []*batch.Vector{{Ints: []int64{7}}, {Ints: []int64{100 + int64(seq)}}}}, flow.Rank(seq))
	}
	if cols := groups.partial().Cols; !slices.Equal(cols[1].Ints, []int64{100}) || !slices.Equal(cols[2].Ints, []int64{0}) {
		t.Errorf("the first value is %v, with rank %v", cols[1].Ints, cols[2].Ints)
	}
}
