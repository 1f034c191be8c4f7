// Package codec compresses and decompresses whole files. It imports nothing from this module.
package codec

import (
	"archive/zip"
	"fmt"
	"io"
	"path"
	"strings"

	"github.com/klauspost/compress/gzip"
)

// Codec is a value of the compress setting.
type Codec string

// The codecs.
const (
	None Codec = ""
	Gzip Codec = "gzip"
	Zip  Codec = "zip"
)

var bySuffix = map[string]Codec{".gz": Gzip, ".zip": Zip}

// For picks a file's codec by the compress setting or, when that is empty, by
// suffix. It also returns the name without a codec's suffix.
func For(name, compress string) (Codec, string) {
	suffix := path.Ext(name)
	found, ok := bySuffix[strings.ToLower(suffix)]
	if ok {
		name = strings.TrimSuffix(name, suffix)
	}
	switch compress {
	case "":
		return found, name
	case "none":
		return None, name
	}
	return Codec(compress), name
}

// Open decompresses a file or, for Zip, the named entry.
func (c Codec) Open(file io.ReaderAt, size int64, entry string) (io.ReadCloser, error) {
	switch stored := io.NewSectionReader(file, 0, size); c {
	case None:
		return io.NopCloser(stored), nil
	case Gzip:
		return gzip.NewReader(stored)
	}
	return nil, fmt.Errorf("cannot read %s", c)
}

// Create compresses what is written into to. Closing it does not close to.
func (c Codec) Create(to io.Writer) (io.WriteCloser, error) {
	if c == Gzip {
		return gzip.NewWriter(to), nil
	}
	return nil, fmt.Errorf("cannot write %s", c)
}

// Entries lists the files in a zip.
func Entries(file io.ReaderAt, size int64) ([]string, error) {
	archive, err := zip.NewReader(file, size)
	if err != nil {
		return nil, err
	}
	var names []string
	for _, entry := range archive.File {
		if !entry.FileInfo().IsDir() {
			names = append(names, entry.Name)
		}
	}
	return names, nil
}
