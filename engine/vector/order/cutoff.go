package order

import (
	"math"

	"ccvfs/batch"
	"ccvfs/batch/column"
)

// beforeCutoff picks the rows that can still be among the first.
func (w *worker) beforeCutoff(b *batch.Batch, keys []Key) []int32 {
	w.contenders = batch.Resize(w.contenders, b.Rows)
	near := w.nearCutoff(b.Cols[keys[0].Column], w.cutoff.Cols[keys[0].Column], keys[0])
	// Many rows may tie on the first key, as on a count that is mostly 1. The second then settles most of them.
	next := keys[min(1, len(keys)-1)]
	first, second := b.Cols[keys[0].Column], b.Cols[next.Column]
	tie, edge := w.cutoff.Cols[keys[0].Column], w.cutoff.Cols[next.Column]
	plain, flip, kept := isPlain(first) && isPlain(second) && isPlain(tie) && isPlain(edge), int64(flip(next)), near[:0]
	for _, row := range near {
		behind := plain && first.Ints[row] == tie.Ints[0] && second.Ints[row]^flip > edge.Ints[0]^flip
		if !behind && compare(keys, b, int(row), w.cutoff, 0) < 0 {
			kept = append(kept, row)
		}
	}
	return kept
}

func isPlain(v *batch.Vector) bool { return len(v.Ints) > 0 && len(v.Nulls) == 0 }

// nearCutoff picks at least the rows whose value does not come after edge, by one word of each.
func (w *worker) nearCutoff(v, edge *batch.Vector, key Key) []int32 {
	switch plain := isPlain(v) && isPlain(edge); {
	case plain && key.Descending:
		return column.SelectRange(w.contenders, v.Ints, edge.Ints[0], math.MaxInt64, true)
	case plain:
		return column.SelectRange(w.contenders, v.Ints, math.MinInt64, edge.Ints[0], true)
	}
	w.items = batch.Resize(w.items, len(w.contenders))
	items, limit := w.items, [1]item{{word: math.MaxUint64}}
	for i := range items {
		items[i] = item{row: int32(i)}
	}
	if !v.Wide() && !edge.Wide() && !edge.Nulls.Has(0) {
		loadWords(limit[:], edge, key, 0)
		loadWords(items, v, key, 0)
		for row := range v.Nulls.All() {
			items[row].word = flip(key)
		}
	}
	kept := 0
	for _, it := range items {
		w.contenders[kept] = it.row
		kept += column.Bit(it.word <= limit[0].word)
	}
	return w.contenders[:kept]
}
