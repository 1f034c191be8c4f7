package group

import (
	"math"
	"math/big"
	"slices"

	"ccvfs/batch"
	"ccvfs/batch/column"
	"ccvfs/engine/vector/flow"
)

// Rows that follow each other often share one of a few groups, and each addition would wait
// for the last. So up to so many groups are totalled in four lanes, which take the rows in turn.
const laneGroups = 32

type lanes [4][laneGroups]int64

func (l *lanes) total(id int) int64 { return l[0][id] + l[1][id] + l[2][id] + l[3][id] }

func countRows(sizes []int64, ids []int32) {
	switch {
	case len(sizes) == 1:
		sizes[0] += int64(len(ids))
		return
	case len(sizes) <= laneGroups:
		var l lanes
		for ; len(ids) >= len(l); ids = ids[len(l):] {
			l[0][ids[0]&(laneGroups-1)]++
			l[1][ids[1]&(laneGroups-1)]++
			l[2][ids[2]&(laneGroups-1)]++
			l[3][ids[3]&(laneGroups-1)]++
		}
		for id := range sizes {
			sizes[id] += l.total(id)
		}
	}
	for _, id := range ids {
		sizes[id]++
	}
}

// count takes the NULLs of each group from its rows.
type count struct {
	Aggregate
	sizes []int64
	nulls []int64 // empty until one comes
}

func (c *count) add(u *update) {
	if c.sizes = u.sizes; c.Column == None || len(u.rows.Cols[c.Column].Nulls) == 0 {
		return
	}
	c.nulls = column.Extend(c.nulls, u.groups)
	for row := range u.rows.Cols[c.Column].Nulls.All() {
		c.nulls[u.ids[row]]++
	}
}

func (c *count) result() *batch.Vector {
	counts := c.sizes
	if len(c.nulls) > 0 {
		counts = slices.Clone(counts)
		for id, nulls := range c.nulls {
			counts[id] -= nulls
		}
	}
	return &batch.Vector{Type: c.Type, Ints: counts}
}

func (c *count) footprint() int64 { return int64(16 * len(c.nulls)) }
func (c *count) reset()           { c.sizes, c.nulls = nil, c.nulls[:0] }

// exactSum adds in 64 bits, and counts how often each sum has wrapped around.
type exactSum struct {
	Aggregate
	presence
	sums  []int64
	wraps []int64    // empty until a sum wraps
	wide  []*big.Int // the sums of vectors beyond 64 bits; empty until one comes
}

func (s *exactSum) add(u *update) {
	v := u.rows.Cols[s.Column]
	s.presence.add(u, v)
	s.sums = column.Extend(s.sums, u.groups)
	switch {
	case v.Wide():
		s.addWide(u, v)
	case u.groups > laneGroups || !s.addInLanes(u.ids, v.Ints):
		s.addEach(u.ids, v.Ints)
	}
}

func (s *exactSum) addEach(ids []int32, values []int64) {
	sums := s.sums
	values = values[:len(ids)]
	for row, id := range ids {
		n, old := values[row], sums[id]
		sum := old + n
		sums[id] = sum
		if (sum^old)&(sum^n) < 0 {
			s.wraps = column.Extend(s.wraps, len(sums))
			s.wraps[id] += n>>63 | 1
		}
	}
}

// addInLanes declines values so large that their total might wrap.
func (s *exactSum) addInLanes(ids []int32, values []int64) bool {
	safe := math.MaxInt64 / int64(len(values))
	if low, high := column.Range(values); low < -safe || high > safe {
		return false
	}
	var l lanes
	for ; len(ids) >= len(l) && len(values) >= len(l); ids, values = ids[len(l):], values[len(l):] {
		l[0][ids[0]&(laneGroups-1)] += values[0]
		l[1][ids[1]&(laneGroups-1)] += values[1]
		l[2][ids[2]&(laneGroups-1)] += values[2]
		l[3][ids[3]&(laneGroups-1)] += values[3]
	}
	s.addEach(ids, values)
	for id := range s.sums {
		s.addEach([]int32{int32(id)}, []int64{l.total(id)})
	}
	return true
}

func (s *exactSum) addWide(u *update, v *batch.Vector) {
	s.wide = column.Extend(s.wide, u.groups)
	for row, id := range u.ids {
		if s.wide[id] == nil {
			s.wide[id] = new(big.Int)
		}
		s.wide[id].Add(s.wide[id], v.Big[row])
	}
}

func (s *exactSum) result() *batch.Vector {
	v := &batch.Vector{Type: s.Type, Nulls: s.nulls()}
	if len(s.wraps)+len(s.wide) == 0 {
		v.Ints = s.sums
		return v
	}
	for id, low := range s.sums {
		sum := new(big.Int)
		if id < len(s.wraps) {
			sum.Lsh(big.NewInt(s.wraps[id]), 64)
		}
		if id < len(s.wide) && s.wide[id] != nil {
			sum.Add(sum, s.wide[id])
		}
		v.AppendBig(sum.Add(sum, big.NewInt(low)))
	}
	return v
}

func (s *exactSum) footprint() int64 {
	if len(s.wraps)+len(s.wide) > 0 {
		return int64(128 * len(s.sums))
	}
	return int64(9 * len(s.sums))
}

func (s *exactSum) reset() {
	s.presence.reset()
	s.sums, s.wraps, s.wide = s.sums[:0], nil, nil
}

// doubleSum adds the rows of one part in order, as MySQL adds a whole table. It
// adds the parts in twice the precision, so that it hardly matters which worker ran which.
type doubleSum struct {
	Aggregate
	presence
	sums []runningSum
}

type runningSum struct {
	part      int64
	inPart    float64
	high, low float64
}

// fold adds f to high and low, keeping in low what high loses to rounding.
func (r *runningSum) fold(f float64) {
	sum := exactly(r.high, f)
	r.high, r.low = sum.high, r.low+sum.low
}

func (s *doubleSum) add(u *update) {
	v := u.rows.Cols[s.Column]
	s.presence.add(u, v)
	s.sums = column.Extend(s.sums, u.groups)
	sums, values, part := s.sums, v.Floats[:len(u.ids)], u.rank/flow.Rank(1)
	if s.residue != 0 {
		for row, residue := range u.rows.Cols[s.residue].Floats {
			sums[u.ids[row]].low += residue
		}
	}
	if s.residue != 0 || s.shuffled {
		for row, id := range u.ids {
			sums[id].fold(values[row])
		}
		return
	}
	for row, id := range u.ids {
		sum := &sums[id]
		if sum.part != part {
			sum.fold(sum.inPart)
			sum.part, sum.inPart = part, 0
		}
		sum.inPart += values[row]
	}
}

func (s *doubleSum) result() *batch.Vector {
	v := &batch.Vector{Type: s.Type, Nulls: s.nulls(), Floats: make([]float64, len(s.sums))}
	for id := range s.sums {
		sum := &s.sums[id]
		sum.fold(sum.inPart)
		low := sum.low
		sum.inPart, sum.low = 0, 0
		sum.fold(low)
		v.Floats[id] = sum.high
	}
	return v
}

// residues is what the last result left out.
func (s *doubleSum) residues() *batch.Vector {
	v := &batch.Vector{Type: s.Type, Floats: make([]float64, len(s.sums))}
	for id, sum := range s.sums {
		v.Floats[id] = sum.low
	}
	return v
}

func (s *doubleSum) footprint() int64 { return int64(49 * len(s.sums)) }

func (s *doubleSum) reset() {
	s.presence.reset()
	s.sums = s.sums[:0]
}
