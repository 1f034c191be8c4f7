package join

import (
	"cmp"
	"slices"
	"sort"

	"ccvfs/batch/column"
)

// sortRanges orders the members by their low ends. A single value is a range too, with both ends alike.
func (j *joining) sortRanges() {
	low, high := j.rows.Cols[j.hashed.Low], j.rows.Cols[j.hashed.High]
	j.members = slices.DeleteFunc(j.members, func(row int32) bool { return low.Nulls.Has(int(row)) || high.Nulls.Has(int(row)) })
	slices.SortFunc(j.members, func(a, b int32) int { return cmp.Or(column.Compare(low, int(a), low, int(b)), cmp.Compare(a, b)) })
	j.furthest = slices.Clone(j.members)
	for i := 1; i < len(j.furthest); i++ {
		if before := j.furthest[i-1]; column.Compare(high, int(before), high, int(j.furthest[i])) > 0 {
			j.furthest[i] = before
		}
	}
}

// near returns at least the members whose ranges overlap that of a probed row.
func (p *prober) near(row int) []int32 {
	low, high := p.input.Cols[p.probed.Low], p.input.Cols[p.probed.High]
	if low.Nulls.Has(row) || high.Nulls.Has(row) {
		return nil
	}
	lows, highs := p.rows.Cols[p.hashed.Low], p.rows.Cols[p.hashed.High]
	end := sort.Search(len(p.members), func(i int) bool { return column.Compare(lows, int(p.members[i]), high, row) > 0 })
	start := sort.Search(end, func(i int) bool { return column.Compare(highs, int(p.furthest[i]), low, row) >= 0 })
	return p.members[start:end]
}
