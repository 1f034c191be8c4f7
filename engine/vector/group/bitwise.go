package group

import "ccvfs/batch"

// bitwise is never NULL: a group without values has all bits for And, and otherwise none.
type bitwise struct {
	Aggregate
	bits []int64
}

func (b *bitwise) add(u *update) {
	for len(b.bits) < u.groups {
		b.bits = append(b.bits, NoBits(b.Func))
	}
	v := u.rows.Cols[b.Column]
	for row, id := range u.ids {
		switch n := v.Ints[row]; {
		case b.Func == Or:
			b.bits[id] |= n
		case b.Func == Xor:
			b.bits[id] ^= n
		case !v.Nulls.Has(row):
			b.bits[id] &= n
		}
	}
}

// NoBits is what And, Or or Xor makes of no values.
func NoBits(f Func) int64 {
	if f == And {
		return -1
	}
	return 0
}

func (b *bitwise) result() *batch.Vector { return &batch.Vector{Type: b.Type, Ints: b.bits} }
func (b *bitwise) footprint() int64      { return int64(8 * len(b.bits)) }
func (b *bitwise) reset()                { b.bits = b.bits[:0] }
