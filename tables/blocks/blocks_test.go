package blocks_test

import (
	"bytes"
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"ccvfs/batch"
	"ccvfs/tables/blocks"
	"ccvfs/tables/tablestest"
)

func TestLinesKnowTheirNumbers(t *testing.T) {
	const lines = 5000
	var text strings.Builder
	for n := 1; n <= lines; n++ {
		fmt.Fprintf(&text, "%*d\n", n*n%97, n)
	}
	for _, blockSize := range []string{"13", "1000", "1MiB"} {
		var seen atomic.Int64
		in := tablestest.Input("t", []byte("\ufeff"+strings.TrimSuffix(text.String(), "\n")), "blockSize="+blockSize)
		stream, err := blocks.Lines(in, blocks.Position{}, func(_ context.Context, _ *struct{}, block blocks.Block, _ batch.Emit) error {
			for i, word := range bytes.Fields(block.Data) {
				if seen.Add(1); string(word) != fmt.Sprint(block.Line+int64(i)) {
					return fmt.Errorf("%q is on line %d", word, block.Line+int64(i))
				}
			}
			return nil
		})
		if err == nil {
			err = batch.Each(batch.WithWorkers(t.Context(), 4), stream, nil)
		}
		if err != nil || seen.Load() != lines {
			t.Errorf("blocks of %s: %d lines, %v", blockSize, seen.Load(), err)
		}
	}
}

// endless is a parser of one record that ends with the file.
type endless struct{ parsed *atomic.Int64 }

func (e endless) Parse(data []byte, final bool) (size, lines int) {
	if e.parsed.Add(int64(len(data))); final {
		return len(data), 1
	}
	return 0, 0
}

func (endless) Emit(context.Context, blocks.Block, batch.Emit) error { return nil }

func TestAHugeRecordIsParsedOnlyAFewTimes(t *testing.T) {
	const size = 4 << 20
	var parsed atomic.Int64
	in := tablestest.Input("t", []byte(strings.Repeat("x", size)), "blockSize=1KiB")
	stream, err := blocks.Scan(in, blocks.Position{}, func() blocks.Parser { return endless{&parsed} })
	if err == nil {
		err = batch.Each(t.Context(), stream, nil)
	}
	if err != nil || parsed.Load() > 8*size {
		t.Errorf("parsed %d bytes of %d, %v", parsed.Load(), size, err)
	}
}

func checkInvalid(t rapid.TB, text []byte) {
	at := blocks.Invalid(text)
	if at < 0 {
		at = len(text)
	}
	if _, size := utf8.DecodeRune(text[at:]); !utf8.Valid(text[:at]) || size > 1 || size == 1 && text[at] < utf8.RuneSelf {
		t.Fatalf("Invalid(%q) is %d", text, at)
	}
}

func TestInvalidAgreesWithUTF8(t *testing.T) {
	edges := []byte{0x41, 0x80, 0x8f, 0x90, 0x9f, 0xa0, 0xbf, 0xc1, 0xc2, 0xe0, 0xed, 0xef, 0xf0, 0xf4, 0xf5}
	text := bytes.Repeat([]byte("a"), 200)
	for _, at := range []int{2, 33, 64, 65, 66} {
		for pair := range 1 << 16 {
			for _, rest := range []string{"aa", "\x80a", "\x80\x80"} {
				if bytes.IndexByte(edges, byte(pair)) >= 0 {
					copy(text[at:], append([]byte{byte(pair >> 8), byte(pair)}, rest...))
					checkInvalid(t, text)
				}
			}
		}
		copy(text[at:], "aaaa")
	}
	rapid.Check(t, func(t *rapid.T) {
		text := []byte(rapid.StringN(60, 200, -1).Draw(t, "text"))
		checkInvalid(t, text)
		text[rapid.IntRange(0, len(text)-1).Draw(t, "at")] = rapid.SampledFrom(edges).Draw(t, "byte")
		checkInvalid(t, text)
	})
}

func FuzzInvalid(f *testing.F) {
	f.Add([]byte(strings.Repeat("aé仓😀", 20)))
	f.Fuzz(func(t *testing.T, text []byte) { checkInvalid(t, text) })
}
