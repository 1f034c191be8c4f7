package local

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"strconv"
	"strings"
	"syscall"

	"ccvfs/backends"
)

// smallFile is the size up to which Open reads a file whole, which takes fewer system calls than checking it later.
const smallFile = 64 << 10

// Open accepts a file that has only grown since an earlier Open, and reads it up to the size it had then.
func (s *Store) Open(_ context.Context, entry backends.Entry) (backends.File, error) {
	handle, err := s.open(s.latest.Load(), entry.Path, 0)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%w: %w", backends.ErrChanged, err)
	} else if err != nil {
		return nil, err
	}
	var data []byte
	if entry.Size <= smallFile {
		data = make([]byte, entry.Size)
		n, _ := handle.ReadAt(data, 0) // a later read reports why this one fell short
		data = data[:n]
	}
	info, err := handle.Stat()
	if err != nil {
		return nil, errors.Join(err, handle.Close())
	}
	now := describe(entry.Path, info)
	if now.Version == entry.Version && int64(len(data)) == entry.Size {
		entry.Seal = seal(data[:min(len(data), sealed)], data[max(len(data)-sealed, 0):])
		return &backends.Held{Version: entry, Data: data}, handle.Close()
	}
	f := &file{store: s, handle: handle, entry: entry}
	if entry.Seal == "" {
		// Nothing has been read yet, so a longer file is taken as it is now, however it got longer.
		if lengthened(entry, now) {
			f.entry = now
		}
		f.entry.Seal = f.seal()
	}
	if _, err := f.compare(now); err != nil {
		return nil, errors.Join(err, handle.Close())
	}
	return f, nil
}

type file struct {
	store  *Store
	handle *os.File
	entry  backends.Entry
}

func (f *file) Entry() backends.Entry { return f.entry }

func (f *file) Close() error { return f.handle.Close() }

func (f *file) ReadAt(p []byte, offset int64) (int, error) {
	want := int(min(int64(len(p)), max(f.entry.Size-offset, 0)))
	n, err := f.handle.ReadAt(p[:want], offset)
	switch {
	case errors.Is(err, io.EOF):
		return n, backends.ErrChanged
	case err == nil && n < len(p):
		return n, io.EOF
	}
	return n, err
}

func (f *file) Check() (bool, error) {
	now, err := f.store.Stat(context.Background(), f.entry.Path)
	if errors.Is(err, fs.ErrNotExist) {
		return false, backends.ErrChanged
	} else if err != nil {
		return false, err
	}
	return f.compare(now)
}

func (f *file) compare(now backends.Entry) (grown bool, err error) {
	if now.Version == f.entry.Version {
		return false, nil
	}
	if lengthened(f.entry, now) && f.seal() == f.entry.Seal {
		return true, nil
	}
	return false, backends.ErrChanged
}

// Intact is Check for a reader who is content with the version that it has
// open: a file that has lost its name to another, or was deleted, still has its bytes.
func (f *file) Intact() error {
	info, err := f.handle.Stat()
	switch {
	case err != nil:
		return err
	case info.Size() == f.entry.Size && info.ModTime().Equal(f.entry.ModTime):
		return nil
	case info.Size() > f.entry.Size && f.seal() == f.entry.Seal:
		return nil
	}
	return backends.ErrChanged
}

// sealed is how many bytes at each end of a file its seal sums. Appending leaves them alone.
const sealed = 1024

func seal(head, tail []byte) string {
	return strconv.FormatUint(uint64(crc32.Update(crc32.ChecksumIEEE(head), crc32.IEEETable, tail)), 10)
}

func (f *file) seal() string {
	length := min(f.entry.Size, sealed)
	head, tail := make([]byte, length), make([]byte, length)
	_, _ = f.ReadAt(head, 0) // a failed read shows as a different seal, or in the reads that follow
	_, _ = f.ReadAt(tail, f.entry.Size-length)
	return seal(head, tail)
}

// version includes the change time, which no program can set back. It leaves
// out the device, whose number differs between the machines that mount one disk.
func version(info fs.FileInfo) string {
	stat, ok := info.Sys().(*syscall.Stat_t)
	if !ok {
		stat = new(syscall.Stat_t)
	}
	return fmt.Sprintf("%d/%d/%d/%d", stat.Ino, info.Size(), info.ModTime().UnixNano(), changeTime(stat))
}

// lengthened reports whether now is the same inode as before, with more bytes.
func lengthened(before, now backends.Entry) bool {
	inode, _, _ := strings.Cut(before.Version, "/")
	return strings.HasPrefix(now.Version, inode+"/") && now.Size > before.Size
}
