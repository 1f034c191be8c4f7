// Package keys numbers the distinct rows of some vectors. Grouping, joins, IN and
// the memory of function results all rest on it. It may import batch and column.
package keys

import (
	"bytes"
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

	dense     dense
	slots     []slot
	words     [][]int64 // of the Keys that are not stored in Ints
	ambiguous bool      // some key's hash does not stand for it
}

type slot struct {
	hash uint64
	next int32 // the id plus 1; 0 marks a free slot
}

// Scratch is the working memory of one caller of Add or Find. What those return lives in it.
type Scratch struct {
	words      []words
	hashes     []uint64
	ids, fresh []int32
	touched    int32
	coded      *coded
}

// New returns an empty table. A single column of whole numbers is indexed by
// value, without hashing, as long as it is dense or spans at most denseSpan values.
func New(types []batch.Type, denseSpan int) *Table {
	t := &Table{Keys: column.NewBatch(types), words: make([][]int64, len(types))}
	if len(types) == 1 && !types[0].Kind.HasSpans() && types[0].Kind != batch.Double {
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
		size += int64(48 * t.Len())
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
	t.ambiguous = false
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
	if c := s.decode(cols, rows); c != nil {
		ids, fresh = t.Add(&c.scratch, c.distinct.Cols, c.distinct.Rows)
		return c.spread(s, ids, fresh)
	}
	t.ambiguous = !s.hash(cols, rows) || t.ambiguous
	t.reserve(t.Len() + rows)
	t.touch(s)
	t.insert(s)
	t.keep(s, cols, s.fresh)
	if t.ambiguous && !t.verify(s, cols) {
		t.resolve(s, cols, true)
	}
	return s.ids, s.fresh
}

// Find returns the id of each row, or Missing. Calls may overlap while nothing is added.
func (t *Table) Find(s *Scratch, cols []*batch.Vector, rows int) []int32 {
	s.ids = batch.Resize(s.ids, rows)
	if t.dense.on || t.Len() == 0 {
		t.dense.find(s.ids, cols)
		return s.ids
	}
	if c := s.decode(cols, rows); c != nil {
		ids, _ := c.spread(s, t.Find(&c.scratch, c.distinct.Cols, c.distinct.Rows), nil)
		return ids
	}
	telling := s.hash(cols, rows)
	t.touch(s)
	slots, shift, ids := t.slots, t.shift(), s.ids[:len(s.hashes)]
	for row, hash := range s.hashes {
		at := hash >> shift
		for slots[at].hash != hash && slots[at].next != 0 {
			at = (at + 1) & uint64(len(slots)-1)
		}
		ids[row] = slots[at].next - 1
	}
	if (t.ambiguous || !telling) && !t.verify(s, cols) {
		t.resolve(s, cols, false)
	}
	return ids
}

func (t *Table) shift() uint { return uint(bits.LeadingZeros64(uint64(len(t.slots)-1))) & 63 }

// reserve keeps the slots at most half full with so many keys.
func (t *Table) reserve(keys int) {
	if 2*keys <= len(t.slots) {
		return
	}
	old := t.slots
	t.slots = make([]slot, 1<<bits.Len(uint(2*keys)))
	slots, shift := t.slots, t.shift()
	for _, moved := range old {
		if moved.next != 0 {
			at := moved.hash >> shift
			for slots[at].next != 0 {
				at = (at + 1) & uint64(len(slots)-1)
			}
			slots[at] = moved
		}
	}
}

// touch loads the slots of a large table in a loop without branches, where the cache misses overlap.
func (t *Table) touch(s *Scratch) {
	if t.Len() < 1<<15 {
		return
	}
	slots, shift, sum := t.slots, t.shift(), int32(0)
	for _, hash := range s.hashes {
		sum += slots[hash>>shift].next
	}
	s.touched = sum
}

// touchText does the same for the text of the ids that were found.
func (s *Scratch) touchText(kept *batch.Vector) {
	if len(kept.Data) < 1<<20 {
		return
	}
	sum, last := byte(0), uint32(len(kept.Data)-1)
	for _, id := range s.ids {
		span := kept.Spans[max(id, 0)]
		sum += kept.Data[min(span.Start, last)] + kept.Data[min(span.End, last)]
	}
	s.touched = int32(sum)
}

func (t *Table) insert(s *Scratch) {
	slots, shift, ids, count := t.slots, t.shift(), s.ids[:len(s.hashes)], int32(t.Len())
	for row, hash := range s.hashes {
		at := hash >> shift
		for slots[at].hash != hash && slots[at].next != 0 {
			at = (at + 1) & uint64(len(slots)-1)
		}
		if slots[at].next == 0 {
			count++
			slots[at] = slot{hash, count}
			s.fresh = append(s.fresh, int32(row))
		}
		ids[row] = slots[at].next - 1
	}
}

// keep stores the keys of new ids.
func (t *Table) keep(s *Scratch, cols []*batch.Vector, rows []int32) {
	for c, v := range cols {
		column.AppendRows(t.Keys.Cols[c], v, rows)
		if v.Type.Kind.HasSpans() || v.Type.Kind == batch.Double {
			t.words[c] = column.Extend(t.words[c], t.Len()+len(rows))
			added, words := t.words[c][t.Len():], s.words[c].values
			for i, row := range rows {
				added[i] = words[row]
			}
		}
	}
	t.Keys.Rows += len(rows)
}

// verify reports whether each row certainly equals the key of the id that its hash led to.
func (t *Table) verify(s *Scratch, cols []*batch.Vector) bool {
	for c, v := range cols {
		kept, words := t.Keys.Cols[c], &s.words[c]
		if kept.Wide() || v.Wide() {
			return false
		}
		keptWords, values, differences := kept.Ints, words.values[:len(s.ids)], int64(0)
		if len(keptWords) == 0 {
			keptWords = t.words[c]
		}
		for row, id := range s.ids {
			if id != Missing {
				differences |= keptWords[id] ^ values[row]
			}
		}
		if differences != 0 {
			return false
		}
		if words.hashed {
			s.touchText(kept)
			for row, id := range s.ids {
				if values[row] < 0 && id != Missing && !bytes.Equal(v.Bytes(row), kept.Bytes(int(id))) {
					return false
				}
			}
		}
		if len(v.Nulls)+len(kept.Nulls) > 0 {
			for row, id := range s.ids {
				if values[row] == 0 && id != Missing && v.Nulls.Has(row) != kept.Nulls.Has(int(id)) {
					return false
				}
			}
		}
	}
	return true
}

// resolve looks each row up again, comparing whole keys.
func (t *Table) resolve(s *Scratch, cols []*batch.Vector, add bool) {
	for row, hash := range s.hashes {
		at := hash >> t.shift()
		for t.slots[at].next != 0 && (t.slots[at].hash != hash || !t.equal(t.slots[at].next-1, cols, row)) {
			at = (at + 1) & uint64(len(t.slots)-1)
		}
		if add && t.slots[at].next == 0 {
			s.fresh = append(s.fresh, int32(row))
			t.keep(s, cols, s.fresh[len(s.fresh)-1:])
			t.slots[at] = slot{hash, int32(t.Len())}
		}
		s.ids[row] = t.slots[at].next - 1
	}
}

func (t *Table) equal(id int32, cols []*batch.Vector, row int) bool {
	for c, v := range cols {
		if column.Compare(t.Keys.Cols[c], int(id), v, row) != 0 {
			return false
		}
	}
	return true
}

// startHashing moves the keys of a table that has become too sparse into slots, under the same ids.
func (t *Table) startHashing() {
	kept := t.Keys
	t.dense, t.Keys = dense{}, column.NewBatch([]batch.Type{kept.Cols[0].Type})
	t.Add(new(Scratch), kept.Cols, kept.Rows)
}
