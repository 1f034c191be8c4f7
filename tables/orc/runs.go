package orc

import (
	"encoding/binary"
	"math/bits"

	"ccvfs/batch"
	"ccvfs/tables/columnar"
)

// scheme is one of the run-length encodings.
type scheme uint8

const (
	byteRuns scheme = iota
	version1
	version2
)

// The kinds of run in version 2.
const (
	shortRepeat = iota
	direct
	patchedBase
	delta
)

const maxRun = 512

// widths lists the bit widths of version 2 by their codes.
var widths = [32]int{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 26, 28, 30, 32, 40, 48, 56, 64}

// runs reads a stream of run-length encoded numbers.
type runs struct {
	stream
	scheme scheme
	signed bool

	pending []int64 // the rest of the last run, in spare
	spare   []int64

	// For booleans: bits of the last byte that are still to be read, inverted and lowest first.
	carry, carried uint
	bytes          []int64
}

func (r *runs) open(b *blocks, span columnar.Range, at *positions, s scheme, signed bool) (err error) {
	r.scheme, r.signed, r.pending, r.carry, r.carried = s, signed, nil, 0, 0
	if err := r.stream.open(b, span, at); err != nil {
		return err
	}
	skip := at.next()
	if skip > 1<<20 {
		return columnar.Short()
	}
	r.bytes, err = r.read(r.bytes, int(skip))
	return err
}

func (r *runs) openBooleans(b *blocks, span columnar.Range, at *positions) error {
	if err := r.open(b, span, at, byteRuns, false); err != nil {
		return err
	}
	_, err := r.readFalse(nil, int(min(at.next(), 8)))
	return err
}

// read returns the next n numbers, in dst's memory.
func (r *runs) read(dst []int64, n int) ([]int64, error) {
	dst = batch.Resize(dst, n+maxRun)
	have := copy(dst[:n], r.pending)
	if r.pending = r.pending[have:]; have == n {
		return dst[:n], nil
	}
	for have < n {
		if err := r.fill(longestRun); err != nil {
			return nil, err
		}
		var count, size int
		switch in, out := r.data[:longestRun], dst[have:have+maxRun]; r.scheme {
		case version2:
			count, size = decodeV2(out, in, r.signed)
		case version1:
			count, size = decodeV1(out, in, r.signed)
		default:
			count, size = decodeBytes(out, in)
		}
		if count == 0 || size > len(r.data) {
			return nil, columnar.Damaged("a run of numbers is cut short or invalid")
		}
		r.data, have = r.data[size:], have+count
	}
	r.spare = append(r.spare[:0], dst[n:have]...)
	r.pending = r.spare
	return dst[:n], nil
}

// readFalse reads n booleans, and lists those that are false in dst's memory.
func (r *runs) readFalse(dst batch.Nulls, n int) (_ batch.Nulls, err error) {
	if r.bytes, err = r.read(r.bytes, (n+7-int(r.carried))/8); err != nil {
		return nil, err
	}
	dst = batch.Resize(dst, n/64+2)
	clear(dst)
	out, carry := columnar.Bytes(dst), r.carry
	for i, b := range r.bytes {
		carry |= uint(bits.Reverse8(^byte(b))) << r.carried
		out[i], carry = byte(carry), carry>>8
	}
	out[len(r.bytes)] = byte(carry)
	r.carry, r.carried = uint(binary.LittleEndian.Uint16(out[n/8:])>>(n%8)), r.carried+uint(8*len(r.bytes)-n)
	dst[n/64] &= 1<<(n%64) - 1
	return dst[:(n+63)/64], nil
}

// Each decoder takes one run, and returns its numbers and bytes. It returns no numbers for an invalid run.

func decodeBytes(out []int64, in []byte) (count, size int) {
	if count = int(int8(in[0])); count >= 0 {
		fill(out[:count+3], int64(int8(in[1])), 0)
		return count + 3, 2
	}
	for i, b := range in[1 : 1-count] {
		out[i] = int64(int8(b))
	}
	return -count, 1 - count
}

func fill(out []int64, first, step int64) {
	for i := range out {
		out[i] = first
		first += step
	}
}

func unzigzag(n int64) int64 { return int64(uint64(n)>>1) ^ -(n & 1) }

// varint returns the number at in[at:] and its end. That is past any run if the number is invalid.
func varint(in []byte, at int, signed bool) (n int64, end int) {
	u, size := binary.Uvarint(in[min(at, len(in)):])
	if size <= 0 {
		return 0, 1 << 40
	}
	if signed {
		return unzigzag(int64(u)), at + size
	}
	return int64(u), at + size
}

func decodeV1(out []int64, in []byte, signed bool) (count, size int) {
	if count = int(int8(in[0])); count >= 0 {
		first, size := varint(in, 2, signed)
		fill(out[:count+3], first, int64(int8(in[1])))
		return count + 3, size
	}
	size = 1
	for i := range -count {
		out[i], size = varint(in, size, signed)
	}
	return -count, size
}

func decodeV2(out []int64, in []byte, signed bool) (count, size int) {
	code := in[0] >> 1 & 31
	count = int(binary.BigEndian.Uint16(in))&511 + 1
	switch in[0] >> 6 {
	case shortRepeat:
		count, size = int(in[0]&7)+3, int(in[0]>>3)+1
		n := int64(binary.BigEndian.Uint64(in[1:]) >> (64 - 8*size))
		if signed {
			n = unzigzag(n)
		}
		fill(out[:count], n, 0)
		return count, 1 + size
	case direct:
		out = out[:count]
		size = 2 + unpack(out, in[2:], widths[code])
		if signed {
			for i, n := range out {
				out[i] = unzigzag(n)
			}
		}
		return count, size
	case patchedBase:
		return decodePatched(out[:count], in, widths[code])
	}
	first, size := varint(in, 2, signed)
	step, size := varint(in, size, true)
	if code == 0 || size > len(in) {
		fill(out[:count], first, step)
		return count, size
	}
	if count < 2 {
		return 0, 0
	}
	out[0], out[1] = first, first+step
	size += unpack(out[2:count], in[size:], widths[code])
	last, sign := out[1], step>>63|1
	for i, gap := range out[2:count] {
		last += sign * gap
		out[2+i] = last
	}
	return count, size
}

func decodePatched(out []int64, in []byte, width int) (count, size int) {
	baseBytes, patchWidth, gapWidth := int(in[2]>>5)+1, widths[in[2]&31], int(in[3]>>5)+1
	if patchWidth+gapWidth > 64 {
		return 0, 0
	}
	base := int64(binary.BigEndian.Uint64(in[4:]) << 1 >> (65 - 8*baseBytes))
	if in[4]>>7 == 1 {
		base = -base
	}
	size = 4 + baseBytes
	size += unpack(out, in[size:], width)
	var space [31]int64
	patches := space[:in[3]&31]
	size += unpack(patches, in[size:], widths[widthCode(patchWidth+gapWidth)])
	at := uint64(0)
	for _, patch := range patches {
		if at += uint64(patch) >> patchWidth; at >= uint64(len(out)) {
			return 0, 0
		}
		out[at] |= patch & (1<<patchWidth - 1) << width
	}
	for i := range out {
		out[i] += base
	}
	return len(out), size
}

// widthCode is the code of the narrowest width that has so many bits.
func widthCode(width int) (code int) {
	for widths[code] < width {
		code++
	}
	return code
}

// unpack reads numbers that are packed from the highest bit down, and returns their bytes.
func unpack(out []int64, in []byte, width int) int {
	size := (len(out)*width + 7) / 8
	w := uint(width)
	drop, bit := (64-w)&63, uint(0)
	if width <= 14 || width == 16 { // four of them lie within one word
		for ; len(out) >= 4; out, bit = out[4:], bit+4*w {
			word := binary.BigEndian.Uint64(in[bit/8:bit/8+8]) << (bit % 8)
			out[0], out[1] = int64(word>>drop), int64(word<<(w&63)>>drop)
			out[2], out[3] = int64(word<<(2*w&63)>>drop), int64(word<<(3*w&63)>>drop)
		}
	}
	for i := range out {
		out[i] = int64(binary.BigEndian.Uint64(in[bit/8:bit/8+8]) << (bit % 8) >> drop)
		bit += w
	}
	return size
}
