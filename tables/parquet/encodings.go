package parquet

import (
	"encoding/binary"
	"fmt"

	"github.com/parquet-go/bitpack"
	"github.com/parquet-go/parquet-go/format"

	"ccvfs/batch"
	"ccvfs/tables/columnar"
)

// hybrid decodes runs of equal and of bit-packed numbers: levels, codes and booleans. Its data has columnar.Slack.
type hybrid struct {
	data  []byte
	width int

	left   int // in the current run
	packed bool
	value  uint32

	buffer []uint32
	ahead  []uint32 // the end of buffer: numbers are unpacked eight at a time
}

func (h *hybrid) reset(data []byte, width int) {
	*h = hybrid{data: data, width: width, buffer: h.buffer}
}

// resetConstant is reset for numbers that are all 0 and not stored.
func (h *hybrid) resetConstant(count int) { *h = hybrid{left: count, buffer: h.buffer} }

// resetPacked is reset for bits that have no run header.
func (h *hybrid) resetPacked(data []byte) {
	*h = hybrid{data: data, width: 1, left: 8 * len(data), packed: true, buffer: h.buffer}
}

func (h *hybrid) nextRun() error {
	header, n := binary.Uvarint(h.data)
	if n <= 0 || header >= 1<<33 || h.width > 32 {
		return columnar.Short()
	}
	h.data, h.left, h.packed, h.value = h.data[n:], int(header>>1), header&1 == 1, 0
	if h.packed {
		if h.left *= 8; h.width > 0 {
			h.left = min(h.left, 8*len(h.data)/h.width) // some writers do not pad the last run
		}
		h.packed = h.width > 0
		return nil
	}
	size := (h.width + 7) / 8
	if size > len(h.data) {
		return columnar.Short()
	}
	for i, b := range h.data[:size] {
		h.value |= uint32(b) << (8 * i)
	}
	if h.data = h.data[size:]; h.value>>h.width != 0 {
		return columnar.Damaged("a run of %d does not fit %d bits", h.value, h.width)
	}
	return nil
}

// skipEqual passes over the next n numbers if they are plainly all equal to value.
func (h *hybrid) skipEqual(value uint32, n int) (bool, error) {
	if len(h.ahead) > 0 {
		return false, nil
	}
	if h.left == 0 {
		if err := h.nextRun(); err != nil {
			return false, err
		}
	}
	if h.packed || h.value != value || h.left < n {
		return false, nil
	}
	h.left -= n
	return true, nil
}

// take returns the next n numbers, which are valid until the next call.
func (h *hybrid) take(n int) ([]uint32, error) {
	h.buffer = batch.Resize(h.buffer, n+8)
	have := copy(h.buffer, h.ahead)
	for have < n {
		if h.left == 0 {
			if err := h.nextRun(); err != nil {
				return nil, err
			}
			continue
		}
		count := min(h.left, n-have)
		if h.packed {
			count = min(h.left, (count+7)&^7)
			bitpack.Unpack(h.buffer[have:have+count], h.data, uint(h.width))
			h.data = h.data[min(len(h.data), (count*h.width+7)/8):]
		} else {
			for i, run := 0, h.buffer[have:have+count]; i < len(run); i++ {
				run[i] = h.value
			}
		}
		h.left, have = h.left-count, have+count
	}
	h.ahead = h.buffer[n:have]
	return h.buffer[:n], nil
}

// transcoder turns a page in one of the rarer encodings into the plain one.
type transcoder struct {
	plain           []byte
	numbers, shared []int64
}

// toPlain decodes at most count values, into at most limit bytes.
func (t *transcoder) toPlain(l *leaf, encoding format.Encoding, data []byte, count, limit int) ([]byte, error) {
	count = min(count, limit/8)
	var err error
	switch {
	case len(data) == 0:
		return nil, nil
	case encoding == format.ByteStreamSplit && l.width > 0:
		t.plain = columnar.Buffer(t.plain, len(data)/l.width*l.width)
		for stream, n := 0, len(data)/l.width; stream < l.width; stream++ {
			for i, b := range data[stream*n : (stream+1)*n] {
				t.plain[i*l.width+stream] = b
			}
		}
		return t.plain, nil
	case encoding == format.DeltaBinaryPacked && l.physical == format.Int64:
		t.numbers, _, err = decodeDeltas(t.numbers, data, count)
		return columnar.Bytes(t.numbers), err
	case encoding == format.DeltaBinaryPacked && l.physical == format.Int32:
		t.numbers, _, err = decodeDeltas(t.numbers, data, count)
		t.plain = t.plain[:0]
		for _, n := range t.numbers {
			t.plain = binary.LittleEndian.AppendUint32(t.plain, uint32(n))
		}
		return t.plain, err
	case encoding == format.DeltaLengthByteArray && l.physical == format.ByteArray:
		t.shared = t.shared[:0]
		return t.joinBytes(l, data, count, limit)
	case encoding == format.DeltaByteArray && l.physical >= format.ByteArray:
		if t.shared, data, err = decodeDeltas(t.shared, data, count); err != nil {
			return nil, err
		}
		return t.joinBytes(l, data, count, limit)
	}
	return nil, fmt.Errorf("encoding %d of %s is not supported", encoding, l.physical)
}

// joinBytes decodes lengths and then bytes. Each value starts with as many bytes of the one before as t.shared says.
func (t *transcoder) joinBytes(l *leaf, data []byte, count, limit int) (_ []byte, err error) {
	if t.numbers, data, err = decodeDeltas(t.numbers, data, count); err != nil {
		return nil, err
	}
	plain, previous := t.plain[:0], 0
	for i, length := range t.numbers {
		own, shared := int(uint32(length)), 0
		if i < len(t.shared) {
			shared = int(uint32(t.shared[i]))
		}
		if own > len(data) || shared > previous || l.width > 0 && shared+own != l.width {
			return nil, columnar.Short()
		}
		if len(plain)+shared+own > limit {
			return nil, columnar.TooLarge("a page")
		}
		prefix := plain[len(plain)-previous:][:shared]
		if l.width == 0 {
			plain = binary.LittleEndian.AppendUint32(plain, uint32(shared+own))
		}
		plain, data, previous = append(append(plain, prefix...), data[:own]...), data[own:], shared+own
	}
	t.plain = plain
	return plain, nil
}

// decodeDeltas decodes at most limit numbers in DELTA_BINARY_PACKED, and returns the data after them.
func decodeDeltas(dst []int64, data []byte, limit int) (numbers []int64, rest []byte, err error) {
	w := walker{rest: data}
	signed := func() int64 {
		zigzag := w.varint()
		return int64(zigzag>>1) ^ -int64(zigzag&1)
	}
	blockSize, miniblocks, total, last := w.varint(), w.varint(), w.varint(), signed()
	if miniblocks == 0 || blockSize > 1<<24 || blockSize < miniblocks || blockSize/miniblocks%8 != 0 || total > uint64(limit) {
		return nil, nil, columnar.Damaged("a page has an invalid delta header")
	}
	size := int(blockSize / miniblocks)
	numbers = batch.Resize(dst, int(total))
	for left := numbers[copy(numbers, []int64{last}):]; len(left) > 0 && w.err == nil; {
		least := signed()
		widths := w.rest[:min(int(miniblocks), len(w.rest))]
		w.skip(miniblocks)
		for _, width := range widths {
			run := left[:min(size, len(left))]
			if len(run) == 0 {
				break
			}
			if width > 64 || len(run)*int(width) > 8*len(w.rest) {
				return nil, nil, columnar.Short()
			}
			if clear(run); width > 0 {
				bitpack.Unpack(run, w.rest, uint(width))
			}
			for i, delta := range run {
				last += least + delta
				run[i] = last
			}
			left, w.rest = left[len(run):], w.rest[min(size*int(width)/8, len(w.rest)):]
		}
	}
	if w.err != nil {
		return nil, nil, columnar.Short()
	}
	return numbers, w.rest, nil
}
