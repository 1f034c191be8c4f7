package group

import (
	"ccvfs/batch"
	"ccvfs/batch/column"
	"ccvfs/engine/vector/flow"
	"ccvfs/engine/vector/keys"
	"ccvfs/engine/vector/spill"
)

// table is the groups that one worker has met.
type table struct {
	spec         Spec
	keys         *keys.Table
	scratch      keys.Scratch
	accumulators []accumulator
	ranks        []int64
	latest       int64 // the highest rank that a batch has started at
	lease        spill.Lease
	keyCols      []*batch.Vector
	// Of the rows seen, so many were recalled: they belonged to a group from an earlier batch.
	seen, recalled int
	counting       bool
	update
}

// update is a batch on its way into the accumulators.
type update struct {
	rows   *batch.Batch
	rank   int64   // of the first row
	groups int     // how many there are, with this batch's
	ids    []int32 // the group of each row
	firsts []int32 // the rows that come before all others of their group
	sizes  []int64 // the rows of each group so far, if some aggregate counts
}

// accumulator holds one aggregate for each group.
type accumulator interface {
	add(u *update)
	// result is valid until the next call of any method.
	result() *batch.Vector
	footprint() int64
	reset()
}

// prepare readies a zero table, and leaves one that is in use as it is.
func (t *table) prepare(spec Spec, denseSpan int) *table {
	if t.keys != nil {
		return t
	}
	t.spec, t.keys = spec, keys.New(spec.keyTypes(), denseSpan)
	for _, a := range spec.Aggregates {
		t.accumulators, t.counting = append(t.accumulators, newAccumulator(a)), t.counting || a.Func == Count
	}
	return t
}

func (t *table) reset() {
	t.keys.Reset()
	t.ranks, t.sizes, t.groups, t.seen, t.recalled = t.ranks[:0], t.sizes[:0], 0, 0, 0
	for _, a := range t.accumulators {
		a.reset()
	}
}

// add aggregates a batch whose first row has the given rank, unless the Spec has a column for that.
func (t *table) add(b *batch.Batch, rank int64) {
	if b.Rows == 0 {
		return
	}
	var fresh []int32
	if len(t.spec.Keys) > 0 {
		t.keyCols = t.keyCols[:0]
		for _, key := range t.spec.Keys {
			t.keyCols = append(t.keyCols, b.Cols[key])
		}
		t.ids, fresh = t.keys.Add(&t.scratch, t.keyCols, b.Rows)
	} else {
		_, fresh = t.keys.Add(&t.scratch, nil, 1)
		t.ids = batch.Resize(t.ids, b.Rows) // never written, so all zero
	}
	old := t.groups
	t.rows, t.rank, t.groups, t.seen = b, rank, t.keys.Len(), t.seen+b.Rows
	t.recalled += b.Rows
	if len(fresh) > 0 {
		t.recalled -= countFrom(t.ids, int32(old))
	}
	if t.spec.Rank != Unwanted {
		t.rankGroups(fresh, old)
	}
	if t.counting {
		t.sizes = column.Extend(t.sizes, t.groups)
		countRows(t.sizes, t.ids)
	}
	for _, a := range t.accumulators {
		a.add(&t.update)
	}
}

func countFrom(ids []int32, least int32) (count int) {
	for _, id := range ids {
		count += column.Bit(id >= least)
	}
	return count
}

// rankGroups finds the ranks and first rows of the groups from old on, and of others that the batch precedes.
func (t *table) rankGroups(fresh []int32, old int) {
	t.ranks = column.Extend(t.ranks, t.groups)
	t.firsts = append(t.firsts[:0], fresh...)
	switch {
	case t.spec.Rank != None:
		t.lowerRanks(t.rows.Cols[t.spec.Rank].Ints, old)
	case t.rank < t.latest: // a part that was slow to start has got the table of a later one
		t.lowerRanks(flow.Ranks(nil, t.rank, t.rows.Rows), old)
	default:
		t.latest = t.rank
		for i, row := range fresh {
			t.ranks[old+i] = t.rank + int64(row)
		}
	}
}

func (t *table) lowerRanks(ranks []int64, old int) {
	for i, row := range t.firsts {
		t.ranks[old+i] = ranks[row]
	}
	for row, id := range t.ids {
		if ranks[row] < t.ranks[id] {
			t.ranks[id] = ranks[row]
			t.firsts = append(t.firsts, int32(row))
		}
	}
}

// headsBeyond reports whether the table has outgrown a core's cache and is heading for more than so many
// groups, as the share of rows that were recalled tells. Sorted keys count as unique, since they never come back.
func (t *table) headsBeyond(groups int) bool {
	const cached = 28_000
	return t.groups > cached && 2*t.recalled*groups < t.seen*t.groups
}

func (t *table) footprint() int64 {
	size := t.keys.Footprint() + int64(8*(len(t.ranks)+len(t.sizes)))
	for _, a := range t.accumulators {
		size += a.footprint()
	}
	return size
}

// partial is a view of the groups, in the columns that Spec.merging expects.
func (t *table) partial() *batch.Batch {
	cols := append([]*batch.Vector{}, t.keys.Keys.Cols...)
	var residues []*batch.Vector
	for _, a := range t.accumulators {
		cols = append(cols, a.result())
		if sum, ok := a.(*doubleSum); ok {
			residues = append(residues, sum.residues())
		}
	}
	if t.spec.Rank != Unwanted {
		cols = append(cols, &batch.Vector{Type: rankType, Ints: t.ranks})
	}
	return &batch.Batch{Rows: t.groups, Cols: append(cols, residues...)}
}

func newAccumulator(a Aggregate) accumulator {
	switch {
	case a.Func == Count:
		return &count{Aggregate: a}
	case a.Func == Sum && a.Type.Kind == batch.Double:
		return &doubleSum{Aggregate: a}
	case a.Func == Sum:
		return &exactSum{Aggregate: a}
	case a.Func == And || a.Func == Or || a.Func == Xor:
		return &bitwise{Aggregate: a}
	case a.Func == Moments:
		return &moments{Aggregate: a}
	}
	return &choice{Aggregate: a, values: batch.Vector{Type: a.Type}}
}

// presence tells the groups that have had a value from those that are still NULL.
type presence struct {
	has   []bool
	count int
}

func (p *presence) mark(id int32) {
	p.count += column.Bit(!p.has[id])
	p.has[id] = true
}

func (p *presence) add(u *update, v *batch.Vector) {
	old := len(p.has)
	if p.has = column.Extend(p.has, u.groups); p.count == old && len(v.Nulls) == 0 {
		for added := p.has[old:]; len(added) > 0; added = added[1:] {
			added[0] = true
		}
		p.count = u.groups
	}
	if p.count == u.groups {
		return
	}
	for row, id := range u.ids {
		if !p.has[id] && !v.Nulls.Has(row) {
			p.mark(id)
		}
	}
}

func (p *presence) nulls() (nulls batch.Nulls) {
	for id := 0; p.count < len(p.has) && id < len(p.has); id++ {
		if !p.has[id] {
			nulls.Set(id)
		}
	}
	return nulls
}

func (p *presence) reset() { p.has, p.count = p.has[:0], 0 }
