package local

import (
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path"

	"ccvfs/backends"
)

// Create writes to a hidden neighbour of the file.
func (s *Store) Create(_ context.Context, name string) (backends.Upload, error) {
	root, err := s.current()
	if err != nil {
		return nil, err
	}
	if err := root.MkdirAll(path.Dir(name), 0o777); err != nil {
		return nil, err
	}
	hidden := path.Join(path.Dir(name), ".ccvfs-"+rand.Text()+".tmp")
	handle, err := root.OpenFile(hidden, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return nil, err
	}
	return &upload{File: handle, root: root, hidden: hidden, name: name}, nil
}

type upload struct {
	*os.File
	root         *root
	hidden, name string
}

func (u *upload) Finish() error { return errors.Join(u.Sync(), u.Close()) }

func (u *upload) Publish(replace bool) error {
	if !replace {
		// Unlike a rename, a link fails when the name is taken.
		if err := u.root.Link(u.hidden, u.name); err == nil {
			return errors.Join(u.root.Remove(u.hidden), u.syncFolder())
		}
		if _, err := u.root.Lstat(u.name); err == nil {
			return &fs.PathError{Op: "publish", Path: u.name, Err: fs.ErrExist}
		}
	}
	if err := u.root.Rename(u.hidden, u.name); err != nil {
		return err
	}
	return u.syncFolder()
}

func (u *upload) syncFolder() error {
	folder, err := u.root.Open(path.Dir(u.name))
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}

func (u *upload) Discard() error {
	_ = u.Close() // Finish may have closed it
	return unlessMissing(u.root.Remove(u.hidden))
}
