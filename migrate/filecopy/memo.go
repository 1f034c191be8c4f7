package filecopy

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"ccvfs/backends"
	"ccvfs/backends/stores"
)

// memo notes pairs of file versions that were equal. Stores share no checksum,
// so without it a rerun would read both files. It is a cache: one that is
// missing or damaged costs only that time, so its errors are ignored.
type memo struct {
	file  *os.File
	pairs map[digest]bool
}

type digest = [sha256.Size]byte

func sum(parts ...string) digest { return sha256.Sum256(fmt.Appendf(nil, "1%q", parts)) }

func pair(source, target backends.Entry) digest {
	return sum(source.Path, source.Version, target.Path, target.Version)
}

// openMemo returns nil, which remembers nothing, if dir is no place for one.
func openMemo(dir string, from, to stores.Root) *memo {
	if dir == "" || os.MkdirAll(dir, 0o700) != nil {
		return nil
	}
	_, source := from.Locate(".")
	_, target := to.Locate(".")
	name := sum(source, from.Settings.Store.Endpoint, target, to.Settings.Store.Endpoint)
	file, err := os.OpenFile(filepath.Join(dir, hex.EncodeToString(name[:])), os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return nil
	}
	data, _ := io.ReadAll(file)
	data = data[:len(data)/sha256.Size*sha256.Size]
	_ = file.Truncate(int64(len(data))) // in case a crash cut the last one
	m := &memo{file, map[digest]bool{}}
	for record := range slices.Chunk(data, sha256.Size) {
		m.pairs[digest(record)] = true
	}
	return m
}

func (m *memo) has(source, target backends.Entry) bool {
	return m != nil && m.pairs[pair(source, target)]
}

// add is for the next run.
func (m *memo) add(source, target backends.Entry) {
	if m != nil && !m.has(source, target) {
		record := pair(source, target)
		_, _ = m.file.Write(record[:])
	}
}

func (m *memo) close() {
	if m != nil {
		_ = m.file.Close()
	}
}
