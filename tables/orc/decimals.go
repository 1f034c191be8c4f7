package orc

import (
	"encoding/binary"
	"math"
	"math/big"
	"math/bits"
	"slices"

	"ccvfs/batch"
	"ccvfs/tables/columnar"
)

// longestDecimal is the most bytes that a decimal may take.
const longestDecimal = 64

func (r *reader) readDecimals(n int) (err error) {
	if r.numbers, err = r.second.read(r.numbers, n); err != nil {
		return err
	}
	c, s := &r.Cells, &r.data.stream
	c.Ints = slices.Grow(c.Ints, n)
	for i, scale := range r.numbers {
		if len(s.data) < longestDecimal {
			if err := s.fill(longestDecimal); err != nil {
				return err
			}
		}
		shift := int64(r.Type.Scale) - scale
		small, size := shortVarint(s.data[:8])
		if size > 8 {
			small, size = binary.Varint(s.data)
		}
		if size > 0 && size <= len(s.data) && uint64(shift) < uint64(len(batch.Pow10)) {
			if high, low := bits.Mul64(uint64(max(small, -small)), uint64(batch.Pow10[shift])); high == 0 && low <= math.MaxInt64 {
				c.AppendInt(small * batch.Pow10[shift])
				s.data = s.data[size:]
				continue
			}
		}
		unscaled, size := bigVarint(s.data)
		if size == 0 || shift < -1000 || shift > 1000 {
			return columnar.Damaged("a decimal is cut short or invalid")
		}
		if s.data = s.data[size:]; shift > 0 {
			unscaled.Mul(unscaled, columnar.Pow10(int(shift)))
		} else if shift < 0 {
			if _, lost := unscaled.QuoRem(unscaled, columnar.Pow10(int(-shift)), new(big.Int)); lost.Sign() != 0 {
				c.Reject(i, "a number has more places than its decimal type")
			}
		}
		c.AppendBig(unscaled)
	}
	return nil
}

// shortVarint reads a signed varint from eight bytes, without branching on its length. Its size is 9 if it is longer.
func shortVarint(data []byte) (n int64, size int) {
	word := binary.LittleEndian.Uint64(data)
	ends := ^word & 0x8080808080808080
	word &= ends ^ (ends - 1)
	word = word&0x007f007f007f007f | word&0x7f007f007f007f00>>1
	word = word&0x00003fff00003fff | word&0x3fff00003fff0000>>2
	word = word&0x000000000fffffff | word&0x0fffffff00000000>>4
	return unzigzag(int64(word)), bits.TrailingZeros64(ends)/8 + 1
}

// bigVarint reads a signed varint of any length. Its size is 0 if it has no end.
func bigVarint(data []byte) (n *big.Int, size int) {
	size = 1 + slices.IndexFunc(data[:min(len(data), longestDecimal)], func(b byte) bool { return b < 0x80 })
	n = new(big.Int)
	var digit big.Int
	for _, b := range slices.Backward(data[:size]) {
		n.Lsh(n, 7).Or(n, digit.SetInt64(int64(b&0x7f)))
	}
	negative := n.Bit(0) == 1
	if n.Rsh(n, 1); negative {
		n.Not(n)
	}
	return n, size
}
