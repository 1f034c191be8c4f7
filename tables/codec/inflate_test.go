package codec

import (
	"bytes"
	"compress/flate"
	"compress/gzip"
	"io"
	"math/rand/v2"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func inflate(packed []byte) ([]byte, error) {
	return io.ReadAll(newInflater(io.NewSectionReader(bytes.NewReader(packed), 0, int64(len(packed)))))
}

// skewed has runs, far repeats and bytes so rare that their codes are of the greatest length.
func skewed(r *rand.Rand, size int) []byte {
	text := make([]byte, 0, size+300)
	for len(text) < size {
		if text = append(text, byte(r.ExpFloat64()*float64(1+len(text)>>14))); r.IntN(8) == 0 {
			distance := 1 + r.IntN(min(len(text), 1<<r.IntN(16)))
			for range r.IntN(1 << r.IntN(10)) {
				text = append(text, text[len(text)-distance])
			}
		}
	}
	return text
}

func TestInflateReadsWhatTheStandardLibraryWrites(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		var packed bytes.Buffer
		w, _ := flate.NewWriter(&packed, rapid.IntRange(flate.HuffmanOnly, flate.BestCompression).Draw(t, "level"))
		var want []byte
		for range r.IntN(6) {
			piece := skewed(r, r.IntN(1<<r.IntN(19)))
			want = append(want, piece...)
			_, _ = w.Write(piece)
			_ = w.Flush()
		}
		_ = w.Close()
		if got, err := inflate(packed.Bytes()); err != nil || !bytes.Equal(got, want) {
			t.Fatalf("%d bytes of %d, %v", len(got), len(want), err)
		}
	})
}

func TestGzipHeadersPaddingAndDamage(t *testing.T) {
	want := skewed(rand.New(rand.NewPCG(1, 2)), 2000)
	var member bytes.Buffer
	w := gzip.NewWriter(&member)
	w.Header = gzip.Header{Name: "t.csv", Comment: "note", Extra: make([]byte, 3000)}
	_, _ = w.Write(want)
	_ = w.Close()
	read := func(packed []byte) ([]byte, error) {
		r, err := Gzip.Open(bytes.NewReader(packed), int64(len(packed)), "")
		if err != nil {
			return nil, err
		}
		return io.ReadAll(r)
	}
	if got, err := read(slices.Concat(bytes.Repeat(member.Bytes(), 200), make([]byte, 300_000))); err != nil || !bytes.Equal(got, bytes.Repeat(want, 200)) {
		t.Errorf("padded: %d bytes, %v", len(got), err)
	}
	if _, err := read(slices.Concat(member.Bytes(), []byte("\x00more"))); err == nil {
		t.Error("text after the end was dropped")
	}
	for at := range member.Len() {
		damaged := slices.Clone(member.Bytes())
		damaged[at] ^= 1 << (at % 8)
		if got, err := read(damaged); err == nil && !bytes.Equal(got, want) {
			t.Fatalf("damage at %d went unnoticed", at)
		}
	}
}

func FuzzInflate(f *testing.F) {
	for _, level := range []int{flate.NoCompression, flate.BestSpeed, flate.BestCompression} {
		var packed bytes.Buffer
		w, _ := flate.NewWriter(&packed, level)
		_, _ = w.Write(skewed(rand.New(rand.NewPCG(1, 2)), 40*level))
		_ = w.Close()
		f.Add(packed.Bytes())
	}
	f.Fuzz(func(t *testing.T, packed []byte) {
		got, err := inflate(packed)
		want, wantErr := io.ReadAll(flate.NewReader(bytes.NewReader(packed)))
		if wantErr == nil && (err != nil || !bytes.Equal(got, want)) {
			t.Fatalf("%q, %v; want %q", got, err, want)
		}
	})
}
