package columnar

import (
	"bytes"
	"encoding/binary"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/klauspost/compress/snappy"
)

// randomBlock has tags of every kind and size, which no one encoder makes.
func randomBlock(random *rand.Rand) []byte {
	var tags []byte
	size := 0
	for range random.IntN(200) {
		length, kind := 1+random.IntN(1<<random.IntN(7)), random.IntN(4)
		offset := uint32(1 + random.IntN(max(1, min(size, 1<<random.IntN(11)))))
		switch {
		case size == 0 || kind == 0:
			if length > 60 {
				tags = append(tags, 60<<2, byte(length-1))
			} else {
				tags = append(tags, byte(length-1)<<2)
			}
			for range length {
				tags = append(tags, byte(random.Uint32()))
			}
		case kind == 1:
			length = 4 + length%8
			tags = append(tags, byte(offset>>8)<<5|byte(length-4)<<2|1, byte(offset))
		case kind == 2:
			tags = binary.LittleEndian.AppendUint16(append(tags, byte(length-1)<<2|2), uint16(offset))
		default:
			tags = binary.LittleEndian.AppendUint32(append(tags, byte(length-1)<<2|3), offset)
		}
		size += length
	}
	return append(binary.AppendUvarint(nil, uint64(size)), tags...)
}

func checkSnappy(t *testing.T, block []byte) {
	size, err := snappy.DecodedLen(block)
	if err != nil || size > 1<<20 {
		return
	}
	want, wantErr := snappy.DecodeStrict(nil, block)
	fence := bytes.Repeat([]byte{0xaa}, 200)
	got := slices.Concat(make([]byte, size), fence)
	err = decodeSnappy(got[:size], block)
	if wantErr == nil && (err != nil || !bytes.Equal(got[:size], want)) || !bytes.HasSuffix(got, fence) {
		t.Fatalf("% x is decoded wrongly: %v", block, err)
	}
	if _, lenientErr := snappy.Decode(nil, block); lenientErr != nil && err == nil {
		t.Fatalf("% x is taken for valid", block)
	}
}

func TestSnappyAgreesWithTheLibrary(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	for range 5000 {
		block := randomBlock(random)
		checkSnappy(t, block)
		block[random.IntN(len(block))] = byte(random.Uint32())
		checkSnappy(t, block)
		checkSnappy(t, block[:random.IntN(len(block))])
	}
}

func FuzzSnappy(f *testing.F) {
	f.Add(randomBlock(rand.New(rand.NewPCG(1, 0))))
	f.Fuzz(checkSnappy)
}
