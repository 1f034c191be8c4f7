package keys

import (
	"ccvfs/batch"
	"ccvfs/batch/column"
)

// dense finds the id of a whole number by its distance from the lowest.
type dense struct {
	on       bool
	freeSpan int
	low      int64
	// next has the id plus 1, or 0 for a value not seen. Its last element stays 0, and stands for all values beyond.
	next    []int32
	null    int32 // the same, for NULL
	growing bool  // the last batch had new keys
}

// maxGap is the values per key at which an array takes about as much memory as slots would.
const maxGap = 8

func (d *dense) reset() { d.next, d.null = d.next[:0], 0 }

// add is Table.Add for a table of count keys. It changes nothing, and reports false, if v would make it too sparse.
func (d *dense) add(s *Scratch, v *batch.Vector, count int) bool {
	if v.Wide() {
		return false
	}
	ids := s.ids[:len(v.Ints)]
	if !d.growing && d.lookUp(ids, v) {
		return true
	}
	if !d.cover(v, count+len(ids)) {
		return false
	}
	next, low, nulls := d.next, d.low, v.Nulls
	for row, n := range v.Ints {
		place := &d.null
		if !nulls.Has(row) {
			place = &next[n-low]
		}
		if *place == 0 {
			s.fresh = append(s.fresh, int32(row))
			*place = int32(count + len(s.fresh))
		}
		ids[row] = *place - 1
	}
	d.growing = len(s.fresh) > 0
	return true
}

// lookUp reports whether every value has an id.
func (d *dense) lookUp(ids []int32, v *batch.Vector) bool {
	next, low, signs := d.next, d.low, int32(0)
	if len(next) == 0 {
		next = []int32{0}
	}
	ids = ids[:len(v.Ints)]
	for row, n := range v.Ints {
		ids[row] = next[column.AtMost(uint64(n-low), uint64(len(next)-1))] - 1
		signs |= ids[row]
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
	low, high := column.RangeOf(v)
	if low > high {
		return true
	}
	if len(d.next) == 0 {
		d.low = low
	}
	oldLow, oldHigh := d.low, d.low+int64(len(d.next))-2
	if len(d.next) > 0 {
		if low >= oldLow && high <= oldHigh {
			return true
		}
		low, high = min(low, oldLow), max(high, oldHigh)
	}
	const far = 1 << 62 // leaves room for the margin
	if low < -far || high > far || uint64(high-low) >= uint64(max(d.freeSpan, maxGap*keys)) {
		return false
	}
	if low < oldLow {
		// A margin keeps falling keys from copying the array for each batch.
		d.low = low - int64(len(d.next)/2)
		d.next = append(make([]int32, oldLow-d.low, high-d.low+2), d.next...)
	}
	d.next = column.Extend(d.next, int(high-d.low+2))
	return true
}
