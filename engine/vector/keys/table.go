// Package keys numbers the distinct rows of some vectors. Grouping, joins, IN and
// the memory of function results all rest on it. It may import batch and flow.
package keys

import (
	"math/bits"

	"ccvfs/batch"
	"ccvfs/batch/column"
)

// Missing is the id of a key that is not in a table.
const Missing = -1

// Table gives each distinct key an id, counting from 0. NULL is a value like any other.
//
// A batch is looked up by its hashes alone, and the ids found are then checked a
// column at a time, so that no loop depends on the number or types of the columns.
type Table struct {
	// Keys has a row for each id.
	Keys *batch.Batch

	dense dense
	slots []slot
	words [][]int64 // of the Keys that are not stored in Ints
}

// slot has the upper half of a hash, and below it an id plus 1. A free slot is 0.
type slot uint64

func newSlot(hash uint64, id int) slot { return slot(hash>>32<<32 | uint64(id+1)) }

func (s slot) id() int32 { return int32(s) - 1 }

// other reports whether the slot is taken by a key with another hash.
func (s slot) other(hash uint64) bool { return s != 0 && (uint64(s)^hash)>>32 != 0 }

// Scratch is the working memory of one caller of Add or Find. What those return lives in it.
type Scratch struct {
	words      []words
	hashes     []uint64
	ids, fresh []int32
	doubtful   []int32
	listed     []int32
	touched    byte
	coded      column.Coded
	spread     []int32
}

// New returns an empty table. A single column of whole numbers is indexed by
// value, without hashing, as long as it is dense or spans at most denseSpan values.
func New(types []batch.Type, denseSpan int) *Table {
	t := &Table{Keys: column.NewBatch(types), words: make([][]int64, len(types))}
	if len(types) == 1 && types[0].Kind.HasInts() {
		t.dense = dense{on: denseSpan > 0, freeSpan: denseSpan}
	}
	return t
}

// Len is the number of keys.
func (t *Table) Len() int { return t.Keys.Rows }

// Footprint is about the bytes that the keys need.
func (t *Table) Footprint() int64 {
	size := column.Filled(t.Keys.Cols) + int64(4*len(t.dense.next))
	if !t.dense.on {
		size += int64(32 * t.Len())
	}
	for _, words := range t.words {
		size += int64(8 * len(words))
	}
	return size
}

// Reset empties the table and keeps its memory.
func (t *Table) Reset() {
	column.Empty(t.Keys)
	clear(t.slots)
	t.dense.reset()
	for c := range t.words {
		t.words[c] = t.words[c][:0]
	}
}

// Add returns the id of each row, and for each id that is new, in order, the first row
// that has it. New ids follow the order of their rows, except where hashes collide.
func (t *Table) Add(s *Scratch, cols []*batch.Vector, rows int) (ids, fresh []int32) {
	s.ids, s.fresh = batch.Resize(s.ids, rows), s.fresh[:0]
	if rows == 0 {
		return nil, nil
	}
	if t.dense.on {
		if t.dense.add(s, cols[0], t.Len()) {
			column.AppendRows(t.Keys.Cols[0], cols[0], s.fresh)
			t.Keys.Rows += len(s.fresh)
			return s.ids, s.fresh
		}
		t.startHashing()
	}
	if s.coded.Reduce(cols, rows) {
		ids, fresh = t.Add(s, s.coded.Distinct.Cols, s.coded.Distinct.Rows)
		for i, distinct := range fresh {
			fresh[i] = s.coded.Firsts[distinct]
		}
		s.spread = s.coded.Spread(s.spread, ids)
		return s.spread, fresh
	}
	s.hash(cols, rows)
	t.reserve(t.Len() + rows)
	t.insert(s, t.lookUp(s, true))
	t.keep(s, cols, s.fresh)
	t.resolve(s, cols, true)
	return s.ids, s.fresh
}

// Find returns the id of each row, or Missing. Calls may overlap while nothing is added.
func (t *Table) Find(s *Scratch, cols []*batch.Vector, rows int) []int32 {
	s.ids, s.fresh = batch.Resize(s.ids, rows), s.fresh[:0]
	if t.dense.on || t.Len() == 0 {
		t.dense.find(s.ids, cols)
		return s.ids
	}
	if s.coded.Reduce(cols, rows) {
		s.spread = s.coded.Spread(s.spread, t.Find(s, s.coded.Distinct.Cols, s.coded.Distinct.Rows))
		return s.spread
	}
	s.hash(cols, rows)
	for _, row := range t.lookUp(s, false) {
		s.ids[row] = probe(t.slots, t.shift(), s.hashes[row]).id()
	}
	t.resolve(s, cols, false)
	return s.ids
}

func (t *Table) shift() uint { return uint(bits.LeadingZeros64(uint64(len(t.slots)-1))) & 63 }

// lookUp tries only the first slot of each row, in a loop without branches, where the cache misses overlap.
// It returns the rows whose slot is another key's, and if asked those whose slot is free.
func (t *Table) lookUp(s *Scratch, listFree bool) []int32 {
	s.doubtful = batch.Resize(s.doubtful, len(s.hashes))
	slots, shift, ids := t.slots, t.shift(), s.ids[:len(s.hashes)]
	const taken = Missing - 1
	for row, hash := range s.hashes {
		found := slots[hash>>shift]
		differs := -int32(column.Bit((uint64(found)^hash)>>32 != 0))
		ids[row] = found.id()&^differs | (Missing-int32(column.Bit(found != 0)))&differs
	}
	unsettled, count, limit := s.doubtful, 0, taken+int32(column.Bit(listFree))
	for row, id := range ids {
		unsettled[count] = int32(row)
		count += column.Bit(id <= limit)
	}
	return unsettled[:count]
}

// probe returns the first slot that has the hash or is free.
func probe(slots []slot, shift uint, hash uint64) *slot {
	at := hash >> (shift & 63)
	for slots[at].other(hash) {
		at = (at + 1) & uint64(len(slots)-1)
	}
	return &slots[at]
}

func (t *Table) insert(s *Scratch, rows []int32) {
	slots, shift, hashes, ids := t.slots, t.shift(), s.hashes, s.ids
	fresh, count, known := batch.Resize(s.fresh, len(rows)), 0, t.Len()
	for _, row := range rows {
		hash := hashes[row]
		found := probe(slots, shift, hash)
		if *found == 0 {
			*found, fresh[count] = newSlot(hash, known+count), row
			count++
		}
		ids[row] = found.id()
	}
	s.fresh = fresh[:count]
}

// reserve keeps the slots at most half full with so many keys. While they fit a core's cache they are kept emptier, to spare probing.
func (t *Table) reserve(keys int) {
	const cached = 1 << 16
	needed := max(2*keys, min(8*keys, cached))
	if needed <= len(t.slots) {
		return
	}
	taken, count := t.slots, 0
	for _, s := range taken {
		taken[count] = s
		count += column.Bit(s != 0)
	}
	t.slots = column.Zeros[slot](1 << bits.Len(uint(needed-1)))
	t.place(taken[:count])
}

// place puts slots for keys that the table lacks.
func (t *Table) place(added []slot) {
	slots, shift := t.slots, t.shift()
	for _, s := range added {
		at := uint64(s) >> shift
		for slots[at] != 0 {
			at = (at + 1) & uint64(len(slots)-1)
		}
		slots[at] = s
	}
}

// keep stores the keys of new ids.
func (t *Table) keep(s *Scratch, cols []*batch.Vector, rows []int32) {
	for c, v := range cols {
		column.AppendRows(t.Keys.Cols[c], v, rows)
		if !v.Type.Kind.HasInts() {
			t.words[c] = column.AppendPicked(t.words[c], s.words[c].values, rows)
		}
	}
	t.Keys.Rows += len(rows)
}

// startHashing moves the keys of a table that has become too sparse into slots, under the same ids.
func (t *Table) startHashing() {
	t.dense = dense{}
	t.reserve(t.Len() + 1)
	added := make([]slot, t.Len())
	for id, hash := range new(Scratch).Hashes(t.Keys.Cols, t.Len()) {
		added[id] = newSlot(hash, id)
	}
	t.place(added)
}

// Words is a view of the keys that hashes as they do, without reading their text.
func (t *Table) Words() *batch.Batch {
	view := &batch.Batch{Rows: t.Len()}
	for c, v := range t.Keys.Cols {
		if len(t.words[c]) > 0 {
			v = &batch.Vector{Nulls: v.Nulls, Ints: t.words[c]}
		}
		view.Cols = append(view.Cols, v)
	}
	return view
}
