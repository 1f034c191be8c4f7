package column

import (
	"encoding/binary"
	"hash/maphash"
	"math/bits"

	"github.com/parquet-go/bitpack/unsafecast"

	"ccvfs/batch"
)

// Dictionary finds the distinct values of a vector.
type Dictionary struct {
	// Entries are the distinct values, in order of appearance. They borrow the vector's Data.
	Entries batch.Vector
	// Codes has the entry of each value.
	Codes []uint32

	slots []uint32 // an entry plus one, or 0
	keys  []uint64 // of each entry
}

const (
	// A dictionary pays when values come so many times on average.
	leastRepeats = 4
	multiplier   = 0x9e3779b97f4a7c15
)

// Build reports whether the values repeat enough for a dictionary, and if so builds it. A NULL counts as zero or empty.
func (d *Dictionary) Build(v *batch.Vector) bool {
	limit := v.Len() / leastRepeats
	if limit == 0 || v.Wide() {
		return false
	}
	width := bits.Len(uint(limit)) + 1
	d.slots, d.keys, d.Codes = batch.Resize(d.slots, 1<<width), d.keys[:0], batch.Resize(d.Codes, v.Len())
	clear(d.slots)
	d.Entries.Reset(v.Type)
	switch {
	case v.Type.Kind.HasSpans():
		return d.addSpans(v, limit, uint(64-width))
	case v.Type.Kind == batch.Double:
		fits := d.addWords(unsafecast.Slice[uint64](v.Floats), limit, uint(64-width))
		d.Entries.Floats = append(d.Entries.Floats, unsafecast.Slice[float64](d.keys)...)
		return fits
	}
	fits := d.addWords(unsafecast.Slice[uint64](v.Ints), limit, uint(64-width))
	d.Entries.Ints = append(d.Entries.Ints, unsafecast.Slice[int64](d.keys)...)
	return fits
}

func scatter(key uint64, shift uint) int {
	high, low := bits.Mul64(key, multiplier)
	return int((high ^ low) * multiplier >> (shift & 63))
}

func (d *Dictionary) addWords(words []uint64, limit int, shift uint) bool {
	slots, codes := d.slots, d.Codes[:len(words)]
	for i, word := range words {
		at := scatter(word, shift)
		for slots[at] != 0 && d.keys[slots[at]-1] != word {
			at = (at + 1) & (len(slots) - 1)
		}
		if slots[at] == 0 {
			if len(d.keys) == limit {
				return false
			}
			d.keys = append(d.keys, word)
			slots[at] = uint32(len(d.keys))
		}
		codes[i] = slots[at] - 1
	}
	return true
}

func (d *Dictionary) addSpans(v *batch.Vector, limit int, shift uint) bool {
	slots, codes, seed := d.slots, d.Codes[:len(v.Spans)], maphash.MakeSeed()
	d.Entries.Data = v.Data
	for i, span := range v.Spans {
		// A short value is its own key, with its length in the top byte. The keys of others are hashes with the top bit set.
		value := v.Data[span.Start:span.End]
		var key uint64
		switch size := uint(len(value)); {
		case size >= 8:
			key = maphash.Bytes(seed, value) | 1<<63
		case cap(value) >= 8:
			key = binary.LittleEndian.Uint64(value[:8])&(1<<(8*size)-1) | uint64(size)<<56
		default:
			word := [8]byte{7: byte(size)}
			copy(word[:], value)
			key = binary.LittleEndian.Uint64(word[:])
		}
		at := scatter(key, shift)
		for slots[at] != 0 {
			entry := int(slots[at] - 1)
			if d.keys[entry] == key && (len(value) < 8 || string(d.Entries.Bytes(entry)) == string(value)) {
				break
			}
			at = (at + 1) & (len(slots) - 1)
		}
		if slots[at] == 0 {
			if len(d.keys) == limit {
				return false
			}
			d.keys, d.Entries.Spans = append(d.keys, key), append(d.Entries.Spans, span)
			slots[at] = uint32(len(d.keys))
		}
		codes[i] = slots[at] - 1
	}
	return true
}
