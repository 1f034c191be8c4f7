package keys

import (
	"bytes"
	"slices"

	"ccvfs/batch"
	"ccvfs/batch/column"
)

// resolve checks the ids that the hashes led to, and looks up again, by whole keys, the rare rows that have a wrong one.
func (t *Table) resolve(s *Scratch, cols []*batch.Vector, add bool) {
	s.doubtful = s.doubtful[:0]
	for c, v := range cols {
		t.doubt(s, c, v)
	}
	slices.Sort(s.doubtful)
	for _, row := range s.doubtful {
		hash := s.hashes[row]
		at := hash >> t.shift()
		for t.slots[at].other(hash) || t.slots[at] != 0 && !t.equal(t.slots[at].id(), cols, row) {
			at = (at + 1) & uint64(len(t.slots)-1)
		}
		if add && t.slots[at] == 0 {
			t.slots[at] = newSlot(hash, t.Len())
			s.fresh = append(s.fresh, row)
			t.keep(s, cols, s.fresh[len(s.fresh)-1:])
		}
		s.ids[row] = t.slots[at].id()
	}
}

func (t *Table) equal(id int32, cols []*batch.Vector, row int32) bool {
	for c, v := range cols {
		if column.Compare(t.Keys.Cols[c], int(id), v, int(row)) != 0 {
			return false
		}
	}
	return true
}

// doubt lists the rows that may differ in one column from the key of their id.
func (t *Table) doubt(s *Scratch, c int, v *batch.Vector) {
	kept, ids := t.Keys.Cols[c], s.ids
	if kept.Wide() || v.Wide() {
		s.doubtful = column.Sequence(s.doubtful, len(ids))
		return
	}
	keptWords, words := kept.Ints, s.words[c].values[:len(ids)]
	if len(keptWords) == 0 {
		keptWords = t.words[c]
	}
	if s.words[c].hashed {
		found := s.found()
		s.touchText(kept, found)
		for _, row := range found {
			if !bytes.Equal(v.Bytes(int(row)), kept.Bytes(int(ids[row]))) {
				s.doubtful = append(s.doubtful, row)
			}
		}
	} else {
		for row, id := range ids {
			if missing := id >> 31; (keptWords[id&^missing]^words[row])&^int64(missing) != 0 {
				s.doubtful = append(s.doubtful, int32(row))
			}
		}
	}
	if len(v.Nulls)+len(kept.Nulls) == 0 {
		return
	}
	for row, id := range ids {
		if v.Nulls.Has(row) != kept.Nulls.Has(int(id)) && id != Missing {
			s.doubtful = append(s.doubtful, int32(row))
		}
	}
}

// found lists the rows that have an id which they did not bring themselves.
func (s *Scratch) found() []int32 {
	s.listed = append(s.listed[:0], s.ids...)
	rows, count := s.listed, 0
	for _, row := range s.fresh {
		rows[row] = Missing
	}
	for row, id := range rows {
		rows[count] = int32(row)
		count += column.Bit(id != Missing)
	}
	return rows[:count]
}

// touchText loads the text of some rows' keys from a large table, in a loop without branches, where the cache misses overlap.
func (s *Scratch) touchText(kept *batch.Vector, rows []int32) {
	if len(kept.Data) < 1<<20 {
		return
	}
	sum, last := byte(0), uint32(len(kept.Data)-1)
	for _, row := range rows {
		span := kept.Spans[s.ids[row]]
		sum += kept.Data[min(span.Start, last)] + kept.Data[min(span.End, last)]
	}
	s.touched = sum
}
