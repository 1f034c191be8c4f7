package codec

import (
	"archive/zip"
	"compress/bzip2"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/zstd"
)

// Archive is the directory of a zip.
type Archive struct {
	names []string
	files map[string]*zip.File
}

// OpenArchive reads the directory of a zip. The file must stay open while the archive is in use.
func OpenArchive(file io.ReaderAt, size int64) (*Archive, error) {
	const methodBzip2 = 12
	directory, err := zip.NewReader(source{file}, size)
	if err != nil {
		return nil, Zip.explain(err)
	}
	directory.RegisterDecompressor(zip.Deflate, func(stored io.Reader) io.ReadCloser {
		size := int64(readSize)
		if section, ok := stored.(*io.SectionReader); ok {
			size = section.Size()
		}
		return flate.NewReader(buffered(stored, size))
	})
	directory.RegisterDecompressor(methodBzip2, func(stored io.Reader) io.ReadCloser { return io.NopCloser(bzip2.NewReader(stored)) })
	directory.RegisterDecompressor(zstd.ZipMethodWinZip, zstd.ZipDecompressor())
	archive := &Archive{files: make(map[string]*zip.File, len(directory.File))}
	for _, entry := range directory.File {
		// Some Windows programs write backslashes.
		name := strings.ReplaceAll(entry.Name, `\`, "/")
		if strings.HasSuffix(name, "/") {
			continue
		}
		if archive.files[name] != nil {
			return nil, fmt.Errorf("the zip has two entries named %q", name)
		}
		archive.names, archive.files[name] = append(archive.names, name), entry
	}
	return archive, nil
}

// Names lists the archive's files in its own order.
func (a *Archive) Names() []string { return a.names }

// Size is the length of an entry once it is decompressed. Open never yields more.
func (a *Archive) Size(name string) int64 {
	if entry := a.files[name]; entry != nil {
		return int64(min(entry.UncompressedSize64, 1<<62))
	}
	return 0
}

// Open decompresses one entry.
func (a *Archive) Open(name string) (io.ReadCloser, error) {
	const encrypted = 1
	entry := a.files[name]
	switch {
	case entry == nil:
		return nil, fmt.Errorf("zip entry %q: %w", name, fs.ErrNotExist)
	case entry.Flags&encrypted != 0:
		return nil, errors.New("the zip is protected by a password")
	}
	plain, err := entry.Open()
	switch {
	case errors.Is(err, zip.ErrAlgorithm):
		return nil, fmt.Errorf("the zip uses compression method %d; only deflate, bzip2 and zstd can be read", entry.Method)
	case err != nil:
		return nil, Zip.explain(err)
	}
	return reader{plain, Zip}, nil
}

// Entries lists the files in a zip, but for dot files and what macOS adds.
func Entries(file io.ReaderAt, size int64) ([]string, error) {
	archive, err := OpenArchive(file, size)
	if err != nil {
		return nil, err
	}
	var names []string
	for _, name := range archive.names {
		if !hidden(name) {
			names = append(names, name)
		}
	}
	return names, nil
}

func hidden(name string) bool {
	for element := range strings.SplitSeq(name, "/") {
		if element == "__MACOSX" || strings.HasPrefix(element, ".") && element != "." && element != ".." {
			return true
		}
	}
	return false
}
