package column

import (
	"encoding/binary"
	"math"

	"ccvfs/batch"
)

// The kernels over whole numbers. On amd64 each hands all but the last few values to assembly.
// Those that select write every row to out and advance only past those that pass, so no branch is mispredicted.

// SelectRange lists in out the rows whose values lie from low to high, or all others.
func SelectRange(out []int32, values []int64, low, high int64, inside bool) []int32 {
	out = out[:len(values)]
	if low > high {
		low, high, inside = math.MinInt64, math.MaxInt64, !inside
	}
	done, kept := selectRangeFast(out, values, low, high, inside)
	outside, width := Bit(!inside), uint64(high-low)
	for row := done; row < len(values); row++ {
		out[kept] = int32(row)
		kept += Bit(uint64(values[row]-low) <= width) ^ outside
	}
	return out[:kept]
}

// SelectLess lists in out the rows where a < b is as wanted.
func SelectLess(out []int32, a, b []int64, want bool) []int32 {
	out, b = out[:len(a)], b[:len(a)]
	done, kept := selectLessFast(out, a, b, want)
	for row := done; row < len(a); row++ {
		out[kept] = int32(row)
		kept += Bit((a[row] < b[row]) == want)
	}
	return out[:kept]
}

// Range returns the least and the greatest value. Of no values, low is above high.
func Range(values []int64) (low, high int64) {
	done, low, high := rangeFast(values)
	for _, n := range values[done:] {
		low, high = min(low, n), max(high, n)
	}
	return low, high
}

// RangeOf is the Range of the rows of v that are not NULL.
func RangeOf(v *batch.Vector) (low, high int64) {
	if low, high = Range(v.Ints); len(v.Nulls) == 0 || low != 0 && high != 0 {
		return low, high
	}
	low, high = Range(nil)
	for row, n := range v.Ints {
		if n != 0 || !v.Nulls.Has(row) {
			low, high = min(low, n), max(high, n)
		}
	}
	return low, high
}

// Packed is whole numbers, each held as its steps above the least in as few bytes as all of them need.
type Packed struct {
	least, step int64
	width       int
	steps       []byte
}

// Pack reports whether the values fit 4 bytes each. It tries step, which is below 2^32, and else steps of 1.
func Pack(values []int64, step int64) (p Packed, ok bool) {
	low, high := Range(values)
	for i := 0; step > 1 && i < len(values); i++ {
		if values[i]%step != 0 {
			step = 1
		}
	}
	most := uint64(high-low) / uint64(step)
	if len(values) == 0 || most > math.MaxUint32 {
		return p, false
	}
	p = Packed{least: low, step: step, width: 1 << (Bit(most > math.MaxUint8) + Bit(most > math.MaxUint16))}
	// Each value is written as 4 bytes, of which the next overwrites those not needed.
	p.steps = make([]byte, len(values)*p.width+3)
	for i, n := range values {
		steps := uint64(n - low)
		if step > 1 {
			steps /= uint64(step)
		}
		binary.LittleEndian.PutUint32(p.steps[i*p.width:], uint32(steps))
	}
	return p, true
}

// Size is the bytes that p holds: 0 for the zero Packed.
func (p Packed) Size() int { return cap(p.steps) }

// Unpack fills out, which has an element for each value.
func (p Packed) Unpack(out []int64) {
	mask := uint32(1<<(8*p.width) - 1)
	for i := unpackFast(out, p.steps[:len(out)*p.width], p.width, p.least, p.step); i < len(out); i++ {
		out[i] = p.least + p.step*int64(binary.LittleEndian.Uint32(p.steps[i*p.width:])&mask)
	}
}
