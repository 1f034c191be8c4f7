package local

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"strings"
	"syscall"

	"ccvfs/backends"
)

// Open accepts a file that has only grown since an earlier Open, and reads it up to the size it had then.
func (s *Store) Open(_ context.Context, entry backends.Entry) (backends.File, error) {
	// O_NONBLOCK keeps a pipe that took the file's place from hanging the statement.
	handle, err := s.root.OpenFile(s.resolve(entry.Path), os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%w: %w", backends.ErrChanged, err)
	} else if err != nil {
		return nil, err
	}
	f := &file{store: s, handle: handle, entry: entry}
	info, err := handle.Stat()
	if err == nil {
		now := describe(entry.Path, info)
		if entry.Seal == "" {
			// Nothing has been read yet, so a longer file is taken as it is now, however it got longer.
			if lengthened(entry, now) {
				f.entry = now
			}
			f.entry.Seal = f.seal()
		}
		_, err = f.compare(now)
	}
	if err != nil {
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

// seal sums the first and last bytes of this version, which appending leaves alone.
func (f *file) seal() string {
	const length = 1024
	var ends [2 * length]byte
	_, _ = f.ReadAt(ends[:length], 0) // a failed read shows as a different seal, or in the reads that follow
	_, _ = f.ReadAt(ends[length:], max(f.entry.Size-length, 0))
	return fmt.Sprint(crc32.ChecksumIEEE(ends[:]))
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
