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
