package web

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"os"
	"slices"
	"sync"

	"ccvfs/backends"
	"ccvfs/backends/remote"
)

// spool is a download into a nameless temporary file, taken as far as reads have needed it.
type spool struct {
	version string

	mu     sync.Mutex
	file   *os.File // closed by the collector, once the driver and all reads have let go
	length int64
	body   io.ReadCloser
}

func (d *Driver) spooled(version string) *spool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.find(version)
}

func (d *Driver) find(version string) *spool {
	if i := slices.IndexFunc(d.spools, func(s *spool) bool { return s.version == version }); i >= 0 {
		return d.spools[i]
	}
	return nil
}

// keep returns the spool for fresh's version. A few older ones stay for statements that still read them.
func (d *Driver) keep(fresh *spool) *spool {
	const older = 3
	d.mu.Lock()
	defer d.mu.Unlock()
	if kept := d.find(fresh.version); kept != nil {
		return kept
	}
	for len(d.spools) > older {
		go d.spools[0].hangUp()
		d.spools = slices.Delete(d.spools, 0, 1)
	}
	d.spools = append(d.spools, fresh)
	return fresh
}

func (s *spool) hangUp() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.body != nil {
		_ = s.body.Close()
		s.body = nil
	}
}

func tempFile() (*os.File, error) {
	file, err := os.CreateTemp("", "ccvfs-")
	if err != nil {
		return nil, remote.Mark(remote.ErrRefused, "the server sends no ranges, and there is no room to download the file: %v", err)
	}
	return file, os.Remove(file.Name())
}

// download takes a whole body, whose version is its hash.
func download(body io.Reader) (*spool, error) {
	file, err := tempFile()
	if err != nil {
		return nil, err
	}
	hash := sha256.New()
	length, err := io.Copy(io.MultiWriter(file, hash), body)
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return &spool{version: hex.EncodeToString(hash.Sum(nil)), file: file, length: length}, nil
}

func (s *spool) read(ctx context.Context, d *Driver, p []byte, offset int64) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if end := offset + int64(len(p)); end > s.length {
		if err := s.resume(ctx, d); err != nil {
			return 0, err
		}
		n, err := io.CopyN(s.file, s.body, end-s.length)
		if s.length += n; err != nil {
			_ = s.body.Close()
			s.body = nil
			return 0, err
		}
	}
	return s.file.ReadAt(p, offset)
}

// resume starts the download, if none is under way, and passes over what the file already has.
func (s *spool) resume(ctx context.Context, d *Driver) (err error) {
	if s.body != nil {
		return nil
	}
	if s.file == nil {
		if s.file, err = tempFile(); err != nil {
			return err
		}
	}
	response, err := d.get(context.WithoutCancel(ctx), "") // later reads go on with it
	if err != nil {
		return err
	}
	if version(response, response.ContentLength) != s.version {
		err = backends.ErrChanged
	} else {
		_, err = io.CopyN(io.Discard, response.Body, s.length)
	}
	if err != nil {
		_ = response.Body.Close()
		return err
	}
	s.body = response.Body
	return nil
}
