package orc

import (
	"encoding/binary"
	"slices"
	"testing"
)

func decodeAll(t *testing.T, data []byte, signed bool, decode func([]int64, []byte, bool) (int, int)) (numbers []int64) {
	for len(data) > 0 {
		var out [maxRun]int64
		count, size := decode(out[:], slices.Grow(data, longestRun)[:longestRun], signed)
		if count == 0 || size > len(data) {
			t.Fatalf("% x is not a run", data)
		}
		numbers, data = append(numbers, out[:count]...), data[size:]
	}
	return numbers
}

func TestRunsThatOurWriterDoesNotMake(t *testing.T) {
	for _, c := range []struct {
		decode func([]int64, []byte, bool) (int, int)
		data   string
		want   []int64
	}{
		{decodeV1, "\x01\xfe\x06" + "\xfe\x01\x80\x01", []int64{3, 1, -1, -3, -1, 64}},
		{decodeV2, "\x08\x01\x01", []int64{-129, -129, -129}},                             // a short repeat
		{decodeV2, "\x44\x04\x29\xca", []int64{-1, 1, -2, 2, -3}},                         // three bits each
		{decodeV2, "\x82\x03\x03\x21\x85\x1b\xbc", []int64{-5, -4, 15<<2 + 2 - 5, 3 - 5}}, // base -5, and a patch for the third
	} {
		if got := decodeAll(t, []byte(c.data), true, c.decode); !slices.Equal(got, c.want) {
			t.Errorf("% x is %v, want %v", c.data, got, c.want)
		}
	}
}

func FuzzRuns(f *testing.F) {
	f.Add([]byte("numbers that rise and fall, eight bytes at a time"), uint8(40), true)
	f.Fuzz(func(t *testing.T, data []byte, drop uint8, signed bool) {
		var numbers []int64
		for rest := data; len(rest) >= 8; rest = rest[1:] {
			numbers = append(numbers, int64(binary.BigEndian.Uint64(rest))>>drop)
		}
		if got := decodeAll(t, appendV2(nil, numbers, signed), signed, decodeV2); !slices.Equal(got, numbers) {
			t.Errorf("%v came back as %v", numbers, got)
		}
		in := slices.Grow(data, longestRun)[:longestRun]
		decodeV1(make([]int64, maxRun), in, signed)
		decodeV2(make([]int64, maxRun), in, signed)
	})
}
