package spill

import (
	"encoding/binary"
	"math/big"
	"unsafe"

	"ccvfs/batch"
)

// A spilled batch is read back only by the process that wrote it, so its slices
// are written as they lie in memory, each after its length and padded to whole words.

func encode(dst []byte, b *batch.Batch) []byte {
	dst = put(dst, []int{b.Rows, len(b.Cols)})
	for _, v := range b.Cols {
		dst = put(dst, []batch.Type{v.Type})
		dst = put(put(put(dst, v.Nulls), v.Ints), v.Floats)
		dst = put(put(dst, v.Spans), v.Data)
		signs := make([]int, len(v.Big))
		for i, n := range v.Big {
			signs[i] = n.Sign()
		}
		dst = put(dst, signs)
		for _, n := range v.Big {
			dst = put(dst, n.Bits())
		}
	}
	return dst
}

// decode returns a batch that points into src.
func decode(src []byte) *batch.Batch {
	shape := get[int](&src)
	b := &batch.Batch{Rows: shape[0], Cols: make([]*batch.Vector, shape[1])}
	for i := range b.Cols {
		v := &batch.Vector{Type: get[batch.Type](&src)[0]}
		v.Nulls, v.Ints, v.Floats = get[uint64](&src), get[int64](&src), get[float64](&src)
		v.Spans, v.Data = get[batch.Span](&src), get[byte](&src)
		for _, sign := range get[int](&src) {
			n := new(big.Int).SetBits(get[big.Word](&src))
			if sign < 0 {
				n.Neg(n)
			}
			v.Big = append(v.Big, n)
		}
		b.Cols[i] = v
	}
	return b
}

func put[T any](dst []byte, values []T) []byte {
	size := len(values) * int(unsafe.Sizeof(*new(T)))
	dst = binary.NativeEndian.AppendUint64(dst, uint64(len(values)))
	dst = append(dst, unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), size)...)
	return append(dst, make([]byte, -size&7)...)
}

func get[T any](src *[]byte) []T {
	count := int(binary.NativeEndian.Uint64(*src))
	size := count * int(unsafe.Sizeof(*new(T)))
	values := (*src)[8:]
	*src = values[size+-size&7:]
	if count == 0 {
		return nil
	}
	return unsafe.Slice((*T)(unsafe.Pointer(&values[0])), count)
}
