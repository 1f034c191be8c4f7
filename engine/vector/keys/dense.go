package keys

import (
	"math"

	"ccvfs/batch"
)

// dense finds the id of a whole number by its distance from the lowest.
type dense struct {
	on       bool
	freeSpan int
	low      int64
	next     []int32 // the id plus 1; 0 marks a value not seen
	null     int32   // the same, for NULL
}

// maxGap is the values per key at which an array takes as much memory as slots would.
const maxGap = 16

func (d *dense) reset() { d.next, d.null = nil, 0 }

// add is Table.Add for a table of count keys. It changes nothing, and reports false, if v would make it too sparse.
func (d *dense) add(s *Scratch, v *batch.Vector, count int) bool {
	if v.Wide() {
		return false
	}
	ids := s.ids[:len(v.Ints)]
	if d.lookUp(ids, v) {
		return true
	}
	if !d.cover(v, count+len(ids)) {
		return false
	}
	for row, n := range v.Ints {
		if ids[row] != Missing {
			continue
		}
		next := &d.null
		if !v.Nulls.Has(row) {
			next = &d.next[n-d.low]
		}
		if *next == 0 {
			s.fresh = append(s.fresh, int32(row))
			*next = int32(count + len(s.fresh))
		}
		ids[row] = *next - 1
	}
	return true
}

// lookUp reports whether every value has an id.
func (d *dense) lookUp(ids []int32, v *batch.Vector) bool {
	next, low, signs := d.next, d.low, int32(0)
	ids = ids[:len(v.Ints)]
	for row, n := range v.Ints {
		id := int32(Missing)
		if at := uint64(n - low); at < uint64(len(next)) {
			id = next[at] - 1
		}
		ids[row] = id
		signs |= id
	}
	for row := range v.Nulls.All() {
		ids[row] = d.null - 1
		signs |= d.null - 1
	}
	return signs >= 0
}

func (d *dense) find(ids []int32, cols []*batch.Vector) {
	if d.on && !cols[0].Wide() {
		d.lookUp(ids, cols[0])
		return
	}
	for row := range ids {
		ids[row] = Missing
		if !d.on {
			continue
		}
		if n := cols[0].Big[row]; cols[0].Nulls.Has(row) {
			ids[row] = d.null - 1
		} else if at := uint64(n.Int64() - d.low); n.IsInt64() && at < uint64(len(d.next)) {
			ids[row] = d.next[at] - 1
		}
	}
}

// cover widens the array to the values of v, if that suits so many keys.
func (d *dense) cover(v *batch.Vector, keys int) bool {
	low, high := int64(math.MaxInt64), int64(math.MinInt64)
	for row, n := range v.Ints {
		if n != 0 || !v.Nulls.Has(row) {
			low, high = min(low, n), max(high, n)
		}
	}
	oldLow, oldHigh := d.low, d.low+int64(len(d.next))-1
	if low > high || len(d.next) > 0 && low >= oldLow && high <= oldHigh {
		return true
	}
	if len(d.next) > 0 {
		low, high = min(low, oldLow), max(high, oldHigh)
	}
	const far = 1 << 62 // leaves room for the margins
	if low < -far || high > far || uint64(high-low) >= uint64(max(d.freeSpan, maxGap*keys)) {
		return false
	}
	// A margin on the side that grew keeps rising or falling keys from copying the array for each batch.
	margin := int64(len(d.next))
	if low < oldLow {
		low -= margin / 2
	}
	if high > oldHigh {
		high += margin / 2
	}
	next := make([]int32, high-low+1)
	if len(d.next) > 0 {
		copy(next[oldLow-low:], d.next)
	}
	d.low, d.next = low, next
	return true
}
