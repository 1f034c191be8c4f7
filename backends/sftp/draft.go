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
	return &draft{Driver: d, Neighbour: remote.NeighbourOf(name)}
}

type draft struct {
	*Driver
	remote.Neighbour
	begun   atomic.Bool // the folder is known to be there, and within the root
	created atomic.Bool
}

func (d *draft) Put(ctx context.Context, part remote.Part) error {
	return d.pool.use(ctx, len(part.Data), func(s *session) error {
		if !d.begun.Load() {
			if err := d.makeFolder(s, path.Dir(d.Name)); err != nil {
				return err
			}
			d.begun.Store(true)
		}
		flags := os.O_WRONLY
		if !d.created.Load() { // afterwards, making it again would leave a hole where earlier parts were
			flags |= os.O_CREATE
		}
		handle, err := s.OpenFile(d.Hidden, flags)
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

func (s *session) moves() remote.Moves {
	return remote.Moves{Rename: s.Rename, Remove: s.Remove, Refused: refused, Stat: func(name string) error {
		_, err := s.Lstat(name)
		return err
	}}
}

func (d *draft) Publish(ctx context.Context, replace bool) error {
	return d.pool.use(ctx, 0, func(s *session) error {
		if _, ok := s.HasExtension("posix-rename@openssh.com"); ok && replace {
			return s.PosixRename(d.Hidden, d.Name)
		}
		return d.Neighbour.Publish(s.moves(), replace)
	})
}

func (d *draft) Discard(ctx context.Context) error {
	if !d.begun.Load() {
		return nil
	}
	return d.pool.use(ctx, 0, func(s *session) error {
		if err := d.Restore(s.moves()); err != nil {
			return err
		}
		return s.Remove(d.Hidden)
	})
}
