package keys

import (
	"context"
	"sync/atomic"

	"ccvfs/batch"
	"ccvfs/batch/column"
	"ccvfs/engine/vector/flow"
)

// Index makes a table for Find of all the rows of keys at once, on all cores if they are many. It takes the
// keys over, and returns the id of each row. The table may have ids that no row has.
func Index(ctx context.Context, types []batch.Type, keys *batch.Batch, denseSpan int) (*Table, []int32, error) {
	const manyRows = 8 * column.BatchRows
	t, ids := New(types, max(denseSpan, maxGap*keys.Rows)), make([]int32, keys.Rows)
	if keys.Rows < manyRows || t.needsNoHashing(keys) {
		var s Scratch
		rest := ids
		return t, ids, column.EmitSlices(keys, func(b *batch.Batch) error {
			added, _ := t.Add(&s, b.Cols, b.Rows)
			rest = rest[copy(rest, added):]
			return nil
		})
	}
	t.dense = dense{}
	t.reserve(keys.Rows)
	t.Keys = keys
	for c, v := range keys.Cols {
		if !v.Type.Kind.HasInts() {
			t.words[c] = make([]int64, keys.Rows)
		}
	}
	var scratches batch.Locals[Scratch]
	return t, ids, batch.Each(ctx, flow.Count((keys.Rows+column.BatchRows-1)/column.BatchRows, func(_ context.Context, i int, _ batch.Emit) error {
		s := scratches.Take()
		defer scratches.Give(s)
		t.claim(s, ids, i*column.BatchRows, min((i+1)*column.BatchRows, keys.Rows))
		return nil
	}), nil)
}

// needsNoHashing reports whether the keys are dense or coded, so that one core soon adds them all.
func (t *Table) needsNoHashing(keys *batch.Batch) bool {
	if t.dense.on {
		return !keys.Cols[0].Wide() && t.dense.cover(keys.Cols[0], keys.Rows)
	}
	return len(keys.Cols) == 0 || len(keys.Cols) == 1 && len(keys.Cols[0].Codes) > 0
}

// claim indexes some rows of Keys, beside calls for others. The id of a key is whichever of its rows gets a slot first.
func (t *Table) claim(s *Scratch, ids []int32, start, end int) {
	s.hash(column.Slice(t.Keys, start, end).Cols, end-start)
	for c, words := range t.words {
		if len(words) > 0 {
			copy(words[start:], s.words[c].values)
		}
	}
	slots, shift := t.slots, t.shift()
	for _, hash := range s.hashes {
		s.touched += byte(atomic.LoadUint64((*uint64)(&slots[hash>>shift]))) // here the cache misses overlap
	}
	for i, hash := range s.hashes {
		row := int32(start + i)
		for at := hash >> shift; ; at = (at + 1) & uint64(len(slots)-1) {
			place := (*uint64)(&slots[at])
			if atomic.LoadUint64(place) == 0 {
				atomic.CompareAndSwapUint64(place, 0, uint64(newSlot(hash, int(row))))
			}
			if found := slot(atomic.LoadUint64(place)); found.id() == row || !found.other(hash) && t.equal(found.id(), t.Keys.Cols, row) {
				ids[row] = found.id()
				break
			}
		}
	}
}
