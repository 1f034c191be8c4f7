package order

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"

	"ccvfs/batch"
	"ccvfs/batch/column"
)

// Key is a column to sort by. NULL is the least value.
type Key struct {
	Column     int
	Descending bool
}

func compare(keys []Key, a *batch.Batch, i int, b *batch.Batch, j int) int {
	for _, key := range keys {
		if order := column.Compare(a.Cols[key.Column], i, b.Cols[key.Column], j); order != 0 {
			if key.Descending {
				return -order
			}
			return order
		}
	}
	return 0
}

// sorter sorts rows by one word of one key at a time, and goes on to the next word only among ties.
type sorter struct {
	rows         *batch.Batch
	items, spare []item
	sorted       []int32
}

type item struct {
	word uint64
	row  int32
}

const (
	// A word of text has 7 bytes and then the number of bytes left, which is textGoesOn if more follow.
	textPerWord = 7
	textGoesOn  = textPerWord + 1
	// Beyond maxPrefix equal bytes, comparing whole values is faster.
	maxPrefix = 16 * textPerWord
	fewItems  = 32
)

// sort returns the rows of b in order.
func (s *sorter) sort(b *batch.Batch, keys []Key) []int32 {
	s.rows, s.items, s.spare = b, batch.Resize(s.items, b.Rows), batch.Resize(s.spare, b.Rows)
	for i := range s.items {
		s.items[i].row = int32(i)
	}
	s.refine(s.items, keys, 0)
	s.sorted = batch.Resize(s.sorted, b.Rows)
	for i, it := range s.items {
		s.sorted[i] = it.row
	}
	return s.sorted
}

// refine sorts items that tie on all before keys, and on prefix bytes of the first of them.
func (s *sorter) refine(items []item, keys []Key, prefix int) {
	if len(items) < 2 || len(keys) == 0 {
		return
	}
	key := keys[0]
	v := s.rows.Cols[key.Column]
	if v.Wide() || prefix > maxPrefix {
		slices.SortFunc(items, func(a, b item) int { return compare(keys, s.rows, int(a.row), s.rows, int(b.row)) })
		return
	}
	if len(v.Nulls) > 0 && prefix == 0 {
		var nulls []item
		items, nulls = s.splitNulls(items, v.Nulls, key.Descending)
		s.refine(nulls, keys[1:], 0)
	}
	loadWords(items, v, key, prefix)
	s.sortWords(items)
	for len(items) > 1 {
		word, ties := items[0].word, 1
		for ties < len(items) && items[ties].word == word {
			ties++
		}
		switch {
		case ties == 1:
		case len(v.Spans) > 0 && byte(word^flip(key)) == textGoesOn:
			s.refine(items[:ties], keys, prefix+textPerWord)
		default:
			s.refine(items[:ties], keys[1:], 0)
		}
		items = items[ties:]
	}
}

func (s *sorter) splitNulls(items []item, nulls batch.Nulls, nullsLast bool) (values, nullItems []item) {
	front, back := items[:0], s.spare[:0]
	for _, it := range items {
		if nulls.Has(int(it.row)) == nullsLast {
			back = append(back, it)
		} else {
			front = append(front, it)
		}
	}
	copy(items[len(front):], back)
	if nullsLast {
		return front, items[len(front):]
	}
	return items[len(front):], front
}

func flip(key Key) uint64 { return -uint64(column.Bit(key.Descending)) }

// loadWords gives each item a word that is ordered as its value is, from prefix bytes on.
func loadWords(items []item, v *batch.Vector, key Key, prefix int) {
	const sign = 1 << 63
	flip := flip(key)
	switch {
	case len(v.Ints) > 0:
		for i, it := range items {
			items[i].word = uint64(v.Ints[it.row]) ^ sign ^ flip
		}
	case len(v.Floats) > 0:
		for i, it := range items {
			word := math.Float64bits(v.Floats[it.row] + 0) // -0 + 0 is 0
			items[i].word = word ^ (uint64(int64(word)>>63) | sign) ^ flip
		}
	default:
		for i, it := range items {
			span := v.Spans[it.row]
			text, left := v.Data[int(span.Start)+prefix:], min(uint64(int(span.End-span.Start)-prefix), textGoesOn)
			if len(text) < 8 {
				text = append(make([]byte, 0, 8), text...)[:8]
			}
			kept := ^(uint64(math.MaxUint64) >> (8 * min(left, textPerWord)))
			items[i].word = (binary.BigEndian.Uint64(text)&kept | left) ^ flip
		}
	}
}

// sortWords is a stable radix sort from the highest bits that differ.
func (s *sorter) sortWords(items []item) {
	if len(items) <= fewItems {
		for i := 1; i < len(items); i++ {
			it, at := items[i], i
			for ; at > 0 && items[at-1].word > it.word; at-- {
				items[at] = items[at-1]
			}
			items[at] = it
		}
		return
	}
	low, high, descents := items[0].word, items[0].word, 0
	for _, it := range items {
		descents += column.Bit(it.word < high)
		low, high = min(low, it.word), max(high, it.word)
	}
	if descents == 0 {
		return
	}
	shift := uint(max(bits.Len64(high-low)-8, 0)) & 63
	var ends [256]int32
	for _, it := range items {
		ends[byte((it.word-low)>>shift)]++
	}
	total := int32(0)
	for digit, count := range ends {
		ends[digit], total = total, total+count
	}
	spare := s.spare[:len(items)]
	copy(spare, items)
	for _, it := range spare {
		end := &ends[byte((it.word-low)>>shift)]
		items[*end] = it
		*end++
	}
	start := int32(0)
	for _, end := range &ends {
		if shift > 0 && end-start > 1 {
			s.sortWords(items[start:end])
		}
		start = end
	}
}
