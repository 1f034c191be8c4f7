package sftp

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"sync/atomic"

	"ccvfs/backends/remote"
)

// Draft is a hidden neighbour of the file. Each part opens it anew, on any session.
func (d *Driver) Draft(name string) remote.Draft {
	return &draft{Driver: d, name: name, hidden: remote.HiddenName(name)}
}

type draft struct {
	*Driver
	name, hidden string
	begun        atomic.Bool // the folder is known to be there, and within the root
	created      atomic.Bool
}

func (d *draft) Put(ctx context.Context, part remote.Part) error {
	return d.pool.use(ctx, len(part.Data), func(s *session) error {
		if !d.begun.Load() {
			if err := d.makeFolder(s, path.Dir(d.name)); err != nil {
				return err
			}
			d.begun.Store(true)
		}
		flags := os.O_WRONLY
		if !d.created.Load() { // afterwards, making it again would leave a hole where earlier parts were
			flags |= os.O_CREATE
		}
		handle, err := s.OpenFile(d.hidden, flags)
		if err != nil {
			return err
		}
		d.created.Store(true)
		_, err = s.inPackets(handle.WriteAt, part.Data, part.Offset)
		if _, ok := s.HasExtension("fsync@openssh.com"); ok && part.Last && err == nil {
			err = handle.Sync()
		}
		return errors.Join(err, handle.Close())
	})
}

// makeFolder checks each folder before it makes one in it, so that no link leads it out of the root.
func (d *Driver) makeFolder(s *session, dir string) error {
	entry, _, err := d.stat(s, dir)
	switch {
	case err == nil && !entry.Dir:
		return remote.Mark(remote.ErrRefused, "%s is not a folder", dir)
	case !errors.Is(err, fs.ErrNotExist):
		return err
	case dir != d.root:
		if err := d.makeFolder(s, path.Dir(dir)); err != nil {
			return err
		}
	}
	if err := s.MkdirAll(dir); err != nil {
		return err
	}
	_, err = d.confine(s, dir)
	return err
}

func (d *draft) Publish(ctx context.Context, replace bool) error {
	return d.pool.use(ctx, 0, func(s *session) error {
		if _, ok := s.HasExtension("posix-rename@openssh.com"); ok && replace {
			return s.PosixRename(d.hidden, d.name)
		}
		err := s.Rename(d.hidden, d.name) // which refuses a name that is taken
		if err == nil || errors.Is(err, fs.ErrNotExist) || !refused(err) {
			return err
		}
		if _, missing := s.Lstat(d.name); missing != nil {
			return err
		} else if !replace {
			return fs.ErrExist
		}
		// The old file steps aside, so that it can come back if the new one fails to take its place.
		aside := remote.HiddenName(d.name)
		if err := s.Rename(d.name, aside); err != nil {
			return err
		}
		if err := s.Rename(d.hidden, d.name); err != nil {
			return errors.Join(err, s.Rename(aside, d.name))
		}
		return s.Remove(aside)
	})
}

func (d *draft) Discard(ctx context.Context) error {
	if !d.begun.Load() {
		return nil
	}
	return d.pool.use(ctx, 0, func(s *session) error { return s.Remove(d.hidden) })
}
