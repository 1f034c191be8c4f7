package batch

import (
	"iter"
	"math/bits"
)

// Nulls has a set bit for each NULL row. It ends at its last set bit or later,
// so a column without NULLs needs none.
type Nulls []uint64

// Has reports whether the row is NULL.
func (n Nulls) Has(row int) bool {
	word := uint(row) / 64
	return word < uint(len(n)) && n[word]&(1<<(uint(row)%64)) != 0
}

// Set marks the row as NULL.
func (n *Nulls) Set(row int) {
	for len(*n) <= row/64 {
		*n = append(*n, 0)
	}
	(*n)[row/64] |= 1 << (uint(row) % 64)
}

// Add marks the rows that are NULL in other too.
func (n *Nulls) Add(other Nulls) {
	shared := min(len(*n), len(other))
	for i, word := range other[:shared] {
		(*n)[i] |= word
	}
	*n = append(*n, other[shared:]...)
}

// Place marks, from row start on, the NULLs that other has from row from up to row to.
func (n *Nulls) Place(start int, other Nulls, from, to int) {
	for to = min(to, 64*len(other)); from < to; {
		count := min(64-from%64, to-from)
		n.mark(start, other[from/64]>>(from%64)&(1<<count-1))
		start, from = start+count, from+count
	}
}

// Gather marks, from row start on, those of the given rows that are NULL in other.
func (n *Nulls) Gather(start int, other Nulls, rows []int32) {
	for ; len(other) > 0 && len(rows) > 0; start += 64 {
		var word uint64
		some := rows[:min(64, len(rows))]
		for i, row := range some {
			if at := uint(row) / 64; at < uint(len(other)) {
				word |= other[at] >> (uint(row) % 64) & 1 << (i & 63)
			}
		}
		n.mark(start, word)
		rows = rows[len(some):]
	}
}

// mark sets the bits of word from row start on.
func (n *Nulls) mark(start int, word uint64) {
	if word == 0 {
		return
	}
	n.Set(start + bits.Len64(word) - 1)
	(*n)[start/64] |= word << (start % 64)
	if rest := word >> (64 - start%64); rest != 0 {
		(*n)[start/64+1] |= rest
	}
}

// Count is the number of NULL rows.
func (n Nulls) Count() int {
	count := 0
	for _, word := range n {
		count += bits.OnesCount64(word)
	}
	return count
}

// All yields the NULL rows in order.
func (n Nulls) All() iter.Seq[int] {
	return func(yield func(int) bool) {
		for i, word := range n {
			for ; word != 0; word &= word - 1 {
				if !yield(i*64 + bits.TrailingZeros64(word)) {
					return
				}
			}
		}
	}
}
