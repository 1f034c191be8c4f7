package codec

import (
	"archive/zip"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"slices"
	"strings"
	"sync"
)

// Archive is the directory of a zip. It holds no open file, so it can be kept
// to open many entries without being read again. It is safe for concurrent use.
type Archive struct {
	names []string
	files map[string]*zip.File

	mu sync.Mutex
	// lent is the file while package zip reads from it.
	lent source
}

// OpenArchive reads the directory of a zip.
func OpenArchive(file io.ReaderAt, size int64) (*Archive, error) {
	a := &Archive{files: map[string]*zip.File{}}
	defer a.lend(file)()
	directory, err := zip.NewReader(&a.lent, size)
	if err != nil {
		return nil, Zip.explain(err)
	}
	for _, entry := range directory.File {
		// Some Windows programs write backslashes.
		name := strings.ReplaceAll(entry.Name, `\`, "/")
		if strings.HasSuffix(name, "/") {
			continue
		}
		if a.files[name] != nil {
			return nil, fmt.Errorf("the zip has two entries named %q", name)
		}
		a.names, a.files[name] = append(a.names, name), entry
	}
	return a, nil
}

func (a *Archive) lend(file io.ReaderAt) (takeBack func()) {
	a.mu.Lock()
	a.lent.ReaderAt = file
	return func() {
		a.lent.ReaderAt = nil
		a.mu.Unlock()
	}
}

// Names lists the archive's files in its own order, but for dot files and what macOS adds.
func (a *Archive) Names() []string { return slices.DeleteFunc(slices.Clone(a.names), hidden) }

// AllNames is Names with none left out.
func (a *Archive) AllNames() []string { return a.names }

// Size is the length of an entry once it is decompressed. Open never yields more.
func (a *Archive) Size(name string) int64 {
	if entry := a.files[name]; entry != nil {
		return int64(min(entry.UncompressedSize64, 1<<62))
	}
	return 0
}

// Open decompresses one entry of the file that the directory was read from.
func (a *Archive) Open(file io.ReaderAt, name string) (io.ReadCloser, error) {
	const encrypted, methodBzip2, methodZstd = 1, 12, 93
	entry := a.files[name]
	switch {
	case entry == nil:
		return nil, fmt.Errorf("zip entry %q: %w", name, fs.ErrNotExist)
	case entry.Flags&encrypted != 0:
		return nil, errors.New("the zip is protected by a password")
	}
	takeBack := a.lend(file)
	offset, err := entry.DataOffset()
	if takeBack(); err != nil {
		return nil, Zip.explain(err)
	}
	stored := io.NewSectionReader(source{file}, offset, int64(min(entry.CompressedSize64, 1<<62)))
	var plain io.ReadCloser
	switch entry.Method {
	case zip.Store:
		plain = io.NopCloser(stored)
	case zip.Deflate:
		plain = io.NopCloser(newInflater(stored))
	case methodBzip2:
		plain, err = Bzip2.decompress(stored)
	case methodZstd:
		plain, err = Zstd.decompress(stored)
	default:
		return nil, fmt.Errorf("the zip uses compression method %d; only deflate, bzip2 and zstd can be read", entry.Method)
	}
	if err != nil {
		return nil, Zip.explain(err)
	}
	return reader{&checkedEntry{ReadCloser: plain, owed: a.Size(name), want: entry.CRC32}, Zip}, nil
}

// checkedEntry holds an entry to the size and checksum that the directory gives.
type checkedEntry struct {
	io.ReadCloser
	owed      int64
	sum, want uint32
}

func (e *checkedEntry) Read(p []byte) (int, error) {
	n, err := e.ReadCloser.Read(p)
	e.sum, e.owed = crc32.Update(e.sum, crc32.IEEETable, p[:n]), e.owed-int64(n)
	if e.owed < 0 || err == io.EOF && (e.owed > 0 || e.sum != e.want) {
		return 0, errChecksum
	}
	return n, err
}

func hidden(name string) bool {
	for element := range strings.SplitSeq(name, "/") {
		if element == "__MACOSX" || strings.HasPrefix(element, ".") && element != "." && element != ".." {
			return true
		}
	}
	return false
}
