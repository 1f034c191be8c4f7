package codec_test

import (
	"archive/zip"
	"bytes"
	"compress/flate"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"math/rand/v2"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"ccvfs/tables/codec"
	"ccvfs/testkit"
)

var writable = []codec.Codec{
	codec.Gzip, codec.Deflate, codec.Bzip2, codec.Zstd, codec.LZ4, codec.HadoopLZ4, codec.HadoopSnappy, codec.FramingSnappy,
}

func pack(t testing.TB, c codec.Codec, plain []byte) []byte {
	t.Helper()
	var packed bytes.Buffer
	w, err := c.Create(&packed)
	if err != nil {
		t.Fatal(err)
	}
	_, err = w.Write(plain)
	if err := errors.Join(err, w.Close()); err != nil {
		t.Fatal(err)
	}
	return packed.Bytes()
}

func unpack(c codec.Codec, packed []byte, entry string) ([]byte, error) {
	r, err := c.Open(bytes.NewReader(packed), int64(len(packed)), entry)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	return io.ReadAll(io.LimitReader(r, 8<<20))
}

func numbers(count int) []byte {
	var text []byte
	random := rand.New(rand.NewPCG(1, 2))
	for range count {
		text = fmt.Appendf(text, "%d\n", random.IntN(1000))
	}
	return text
}

func TestEveryMemberReadsBack(t *testing.T) {
	noise := make([]byte, 200_000)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	members := [][]byte{nil, numbers(60_000), nil, noise, []byte("end")}
	for _, c := range writable {
		var packed []byte
		for i, member := range members {
			packed = append(packed, pack(t, c, member)...)
			if got, err := unpack(c, packed, ""); err != nil || !bytes.Equal(got, slices.Concat(members[:i+1]...)) {
				t.Errorf("%s, %d members: %d bytes, %v", c, i+1, len(got), err)
			}
		}
	}
}

func TestEveryCutIsAnError(t *testing.T) {
	for _, c := range writable {
		packed := pack(t, c, numbers(100))
		for cut := 1; cut < len(packed); cut++ {
			if c == codec.FramingSnappy && cut == 10 {
				continue // its header alone is a whole, empty stream
			}
			for _, before := range [][]byte{nil, packed} {
				_, err := unpack(c, slices.Concat(before, packed[:cut]), "")
				if err == nil || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
					t.Errorf("%s cut at %d+%d of %d: %v", c, len(before), cut, len(packed), err)
				}
			}
		}
	}
}

func TestPlainTextNamesTheSetting(t *testing.T) {
	for _, c := range writable {
		if _, err := unpack(c, numbers(100), ""); err == nil || !strings.Contains(err.Error(), "compress") {
			t.Errorf("%s: %v", c, err)
		}
	}
}

func TestFramingsAreToldApart(t *testing.T) {
	plain := numbers(100)
	var raw bytes.Buffer
	w, _ := flate.NewWriter(&raw, flate.BestSpeed)
	_, _ = w.Write(plain)
	_ = w.Close()
	for _, test := range []struct {
		name   string
		packed []byte
	}{
		{"t.DEFLATE", raw.Bytes()}, {"t.lz4", pack(t, codec.HadoopLZ4, plain)}, {"t.lz4", pack(t, codec.LZ4, plain)},
		{"t.snappy", pack(t, codec.FramingSnappy, plain)}, {"t.snappy", pack(t, codec.HadoopSnappy, plain)},
	} {
		c, stem := codec.For(test.name, "")
		if got, err := unpack(c, test.packed, ""); err != nil || stem != "t" || !bytes.Equal(got, plain) {
			t.Errorf("%s: stem %s, %d bytes, %v", test.name, stem, len(got), err)
		}
	}
}

func TestHadoopBlockOfSeveralChunks(t *testing.T) {
	const block = "\x00\x00\x00\x05" + "\x00\x00\x00\x04\x02\x04ab" + "\x00\x00\x00\x05\x03\x08cde"
	if got, err := unpack(codec.Snappy, []byte(block), ""); err != nil || string(got) != "abcde" {
		t.Errorf("%q, %v", got, err)
	}
}

func TestPyarrowReadsWhatWeWrite(t *testing.T) {
	python, plain := testkit.Python(t, "pyarrow"), numbers(60_000)
	const script = `import sys, pyarrow as pa
sys.stdout.buffer.write(pa.CompressedInputStream(pa.BufferReader(sys.stdin.buffer.read()), sys.argv[1]).read())`
	for c, name := range map[codec.Codec]string{codec.Gzip: "gzip", codec.Bzip2: "bz2", codec.Zstd: "zstd", codec.LZ4: "lz4"} {
		command := exec.CommandContext(t.Context(), python, "-c", script, name)
		command.Stdin = bytes.NewReader(pack(t, c, plain))
		if got, err := command.Output(); err != nil || !bytes.Equal(got, plain) {
			t.Errorf("%s: %d bytes, %v", c, len(got), err)
		}
	}
}

type failing struct{ error }

func (f failing) ReadAt([]byte, int64) (int, error) { return 0, f.error }

func TestStoreErrorsPassThrough(t *testing.T) {
	gone := errors.New("gone")
	for _, c := range append(writable, codec.Zip) {
		if _, err := c.Open(failing{gone}, 100, "a"); !errors.Is(err, gone) || strings.Contains(err.Error(), "damaged") {
			t.Errorf("%s: %v", c, err)
		}
	}
}

func TestZip(t *testing.T) {
	var packed bytes.Buffer
	w := zip.NewWriter(&packed)
	for _, name := range []string{"b.csv", "in/", `in\a.csv`, "__MACOSX/in/a.csv", "in/.DS_Store", ".git/config", "./c.csv", "locked"} {
		header := &zip.FileHeader{Name: name, Method: zip.Deflate}
		if name == "locked" {
			header.Flags = 1
		}
		entry, _ := w.CreateHeader(header)
		_, _ = io.WriteString(entry, "text of "+name)
	}
	_ = w.Close()
	archive, err := codec.OpenArchive(bytes.NewReader(packed.Bytes()), int64(packed.Len()))
	if err != nil {
		t.Fatal(err)
	}
	if want := []string{"b.csv", "in/a.csv", "./c.csv", "locked"}; !slices.Equal(archive.Names(), want) {
		t.Errorf("entries %q", archive.Names())
	}
	if got, err := unpack(codec.Zip, packed.Bytes(), "in/a.csv"); err != nil || string(got) != `text of in\a.csv` {
		t.Errorf("%q, %v", got, err)
	}
	if _, err := unpack(codec.Zip, packed.Bytes(), "locked"); err == nil || !strings.Contains(err.Error(), "password") {
		t.Errorf("locked: %v", err)
	}
	damaged := bytes.Replace(packed.Bytes(), binary.LittleEndian.AppendUint32(nil, crc32.ChecksumIEEE([]byte("text of b.csv"))), []byte("sum!"), 2)
	if _, err := unpack(codec.Zip, damaged, "b.csv"); err == nil || !strings.Contains(err.Error(), "checksum") {
		t.Errorf("wrong checksum: %v", err)
	}
	if _, err := unpack(codec.Zip, packed.Bytes()[:packed.Len()-30], "b.csv"); err == nil {
		t.Error("a cut zip was read")
	}
}

func FuzzHadoop(f *testing.F) {
	f.Add(pack(f, codec.HadoopLZ4, numbers(50)))
	f.Add(pack(f, codec.HadoopSnappy, numbers(50)))
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, c := range []codec.Codec{codec.HadoopLZ4, codec.HadoopSnappy} {
			_, _ = unpack(c, data, "")
			if got, err := unpack(c, pack(t, c, data), ""); err != nil || !bytes.Equal(got, data) {
				t.Fatalf("%s: %q, %v", c, got, err)
			}
		}
	})
}
