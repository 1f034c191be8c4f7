package compute

import (
	"math/bits"
	"sync/atomic"

	"ccvfs/batch"
	"ccvfs/batch/column"
)

// Sieve lets an operator tell those below it, once the plan runs, which values of a column it has use for.
// It is a hint: rows with other values may still come.
type Sieve struct{ atomic.Pointer[Mesh] }

// Sift returns the condition that applies a sieve to a column of whole numbers.
func (s *Sieve) Sift(column *Expr) *Expr {
	return &Expr{Op: Sifted, Type: Boolean, Args: []*Expr{column}, Sieve: s}
}

// Mesh lets through the values from Low to High, or some of them, and NULL if Nulls is set.
type Mesh struct {
	Low, High int64
	Nulls     bool

	// holes, if set, has a bit for each value let through: at its distance from Low or, given a shift, at a hash of that.
	holes []uint64
	shift uint
}

const golden = 0x9e3779b97f4a7c15

// MeshOf returns a mesh for the values of a vector that uses Ints. It is exact if they lie close together.
func MeshOf(v *batch.Vector) *Mesh {
	const bitsPerValue, cachedBits = 16, 1 << 22
	m, spread := new(Mesh), uint64(1)
	m.Low, m.High = column.RangeOf(v)
	last := uint64(m.High - m.Low)
	if m.Low > m.High {
		return m
	} else if room := uint64(bitsPerValue * len(v.Ints)); last > max(room, cachedBits) {
		spread, m.shift = golden, uint(bits.LeadingZeros64(max(room, cachedBits/32)))
		last = 1<<(64-m.shift) - 1
	}
	m.holes = make([]uint64, last/64+1)
	for row, n := range v.Ints {
		if !v.Nulls.Has(row) {
			bit := uint64(n-m.Low) * spread >> m.shift
			m.holes[bit/64] |= 1 << (bit % 64)
		}
	}
	return m
}

func (m *Mesh) selectRows(out []int32, values []int64) []int32 {
	if len(m.holes) == 0 {
		return column.SelectRange(out, values, m.Low, m.High, true)
	}
	holes, low, kept := m.holes, m.Low, uint64(0)
	if m.shift == 0 {
		for row, n := range values {
			if bit := uint64(n - low); bit/64 < uint64(len(holes)) {
				out[kept] = int32(row)
				kept += holes[bit/64] >> (bit % 64) & 1
			}
		}
		return out[:kept]
	}
	for row, n := range values {
		bit := uint64(n-low) * golden >> (m.shift & 63)
		out[kept] = int32(row)
		kept += holes[bit/64] >> (bit % 64) & 1
	}
	return out[:kept]
}

// sift returns the rows that pass a Sifted. A sieve that held back few rows rests for a while.
func (f *frame) sift(n *node, s *slot) (rows []int32, err error) {
	mesh, resting := n.Sieve.Load(), &f.runner.resting[n.index]
	if *resting--; mesh == nil || *resting >= 0 {
		return s.all(f.rows), nil
	}
	v, err := f.eval(n.args[0])
	if err != nil || v.Wide() || mesh.Nulls && len(v.Nulls) > 0 {
		return s.all(f.rows), err
	}
	s.rows[0] = batch.Resize(s.rows[0], f.rows)
	if rows = withoutNulls(mesh.selectRows(s.rows[0], v.Ints), v.Nulls); len(rows) > f.rows*3/4 {
		*resting = restFactor
	}
	return rows, nil
}
