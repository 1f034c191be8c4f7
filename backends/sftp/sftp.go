// Package sftp is the driver for SFTP servers. Of this module it imports only
// backends, remote and settings.
package sftp

import (
	"context"
	"io"
	"io/fs"
	"path"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"ccvfs/backends"
	"ccvfs/backends/remote"
	"ccvfs/settings"
)

// Driver is one folder of one server.
type Driver struct {
	pool     *pool
	root     string
	realRoot atomic.Pointer[string] // when it was last looked at
}

// New touches no network. No link is followed out of root.
func New(link *remote.Link, address, root string, s settings.Store) *Driver {
	return &Driver{pool: newPool(login{link: link, address: address, Store: s}), root: root}
}

// Traits says that times are whole seconds. Calls share sessions, so many can run at once.
func (*Driver) Traits() remote.Traits {
	return remote.Traits{Calls: 64, Tick: time.Second, Request: sshWindow}
}

// confine gives the real path of name, if that is within the root.
func (d *Driver) confine(s *session, name string) (string, error) {
	resolved, err := s.RealPath(name)
	if err != nil {
		return "", err
	}
	if name == d.root {
		d.realRoot.Store(&resolved)
		return resolved, nil
	}
	if known := d.realRoot.Load(); known != nil && remote.Confine(*known, resolved) == nil {
		return resolved, nil
	}
	root, err := d.confine(s, d.root) // it may be a link, and lead elsewhere by now
	if err != nil {
		return "", err
	}
	return resolved, remote.Confine(root, resolved)
}

// inspect runs look while it checks that name is within the root, which saves a round trip.
func (d *Driver) inspect(s *session, name string, look func() error) (resolved string, err error) {
	var check errgroup.Group
	check.Go(func() (err error) {
		resolved, err = d.confine(s, name)
		return err
	})
	err = look()
	if outside := check.Wait(); outside != nil {
		return "", outside
	}
	return resolved, err
}

// List leaves out devices, pipes, and links that dangle, loop or leave the root.
func (d *Driver) List(ctx context.Context, dir string) (entries []backends.Entry, err error) {
	err = d.pool.use(ctx, 0, func(s *session) error {
		var infos []fs.FileInfo
		resolved, err := d.inspect(s, dir, func() (err error) {
			infos, err = s.ReadDirContext(ctx, dir)
			return err
		})
		if err != nil {
			return err
		}
		entries = make([]backends.Entry, len(infos))
		var links errgroup.Group
		links.SetLimit(64)
		for i, info := range infos {
			if info.Mode()&fs.ModeSymlink == 0 {
				entries[i], _ = describe(info) // an entry without a name is left out
				continue
			}
			links.Go(func() (err error) {
				entries[i], err = d.follow(s, dir, resolved, info.Name())
				return err
			})
		}
		return links.Wait()
	})
	return entries, err
}

// follow describes where a link in dir leads, or returns no entry.
func (d *Driver) follow(s *session, dir, realDir, name string) (backends.Entry, error) {
	entry, target, err := d.stat(s, path.Join(dir, name))
	loops := entry.Dir && remote.Confine(target, realDir) == nil
	// Two links can each lead to the other's folder.
	for above := dir; err == nil && entry.Dir && !loops && above != d.root && above != path.Dir(above); {
		above = path.Dir(above)
		realDir, err = d.confine(s, above)
		loops = realDir == target
	}
	if loops || refused(err) {
		return backends.Entry{}, nil
	}
	return entry, err
}

// Stat follows links that stay within the root.
func (d *Driver) Stat(ctx context.Context, name string) (entry backends.Entry, err error) {
	err = d.pool.use(ctx, 0, func(s *session) error {
		entry, _, err = d.stat(s, name)
		return err
	})
	return entry, err
}

func (d *Driver) stat(s *session, name string) (entry backends.Entry, resolved string, err error) {
	resolved, err = d.inspect(s, name, func() error {
		info, err := s.Stat(name)
		if err == nil {
			entry, err = describe(info)
		}
		return err
	})
	return entry, resolved, err
}

func describe(info fs.FileInfo) (backends.Entry, error) {
	if !info.IsDir() && !info.Mode().IsRegular() {
		return backends.Entry{}, remote.Mark(fs.ErrNotExist, "not a regular file")
	}
	return remote.Describe(info.Name(), info.IsDir(), info.Size(), info.ModTime()), nil
}

// Read asks for all of p at once, a packet at a time.
func (d *Driver) Read(ctx context.Context, file backends.Entry, p []byte, offset int64) (n int, err error) {
	err = d.pool.use(ctx, len(p), func(s *session) error {
		handle, err := s.Open(file.Path)
		if err != nil {
			return err
		}
		defer func() { go handle.Close() }() // nothing depends on the answer
		var check errgroup.Group
		check.Go(func() error {
			if info, err := handle.Stat(); err == nil && info.Size() <= file.Size {
				if now, _ := describe(info); now.Version != file.Version {
					return backends.ErrChanged
				}
			}
			return nil // the file is looked at again after the last read
		})
		n, err = s.inPackets(handle.ReadAt, p, offset)
		if check.Wait() != nil || err == io.EOF { //nolint:errorlint // a wrapped EOF is a lost connection
			return backends.ErrChanged
		}
		return err
	})
	return n, err
}

// Remove deletes a file, or a link but not what it leads to.
func (d *Driver) Remove(ctx context.Context, name string) error {
	return d.pool.use(ctx, 0, func(s *session) error {
		if _, err := d.confine(s, path.Dir(name)); err != nil {
			return err
		}
		return s.Remove(name)
	})
}
