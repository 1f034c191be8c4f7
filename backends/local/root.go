package local

import (
	"errors"
	"io/fs"
	"os"
)

// root is an open folder, which confines every path and link to itself, with no race.
type root struct {
	*os.Root
	top  *os.File // the same folder
	info fs.FileInfo
}

func openRoot(dir string) (_ *root, err error) {
	r := new(root)
	if r.Root, err = os.OpenRoot(dir); err != nil {
		return nil, err
	}
	if r.top, err = r.Open("."); err != nil {
		return nil, errors.Join(err, r.Close())
	}
	if r.info, err = r.top.Stat(); err != nil {
		return nil, errors.Join(err, r.close())
	}
	return r, nil
}

func (r *root) close() error { return errors.Join(r.top.Close(), r.Close()) }

// current is the folder that has the store's path now: people make one anew, or point a link at another.
// The collector closes the one before, which calls in flight may still be using.
func (s *Store) current() (*root, error) {
	info, err := os.Stat(s.dir)
	if err != nil {
		return nil, err
	}
	r := s.latest.Load()
	if r == nil || !os.SameFile(info, r.info) {
		if r, err = openRoot(s.dir); err == nil {
			s.latest.Store(r)
		}
	}
	return r, err
}
