// Package local is the store for this machine's disks.
package local

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"sync/atomic"
	"syscall"

	"ccvfs/backends"
)

// Store is a local folder.
type Store struct {
	dir    string
	latest atomic.Pointer[root] // from which entries have come
}

// Open returns the store for a folder that exists.
func Open(dir string) (*Store, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	s := &Store{dir: dir}
	if _, err := s.current(); err != nil {
		return nil, err
	}
	return s, nil
}

// List leaves out devices, pipes and links that dangle or leave the root.
func (s *Store) List(ctx context.Context, dir string) ([]backends.Entry, error) {
	root, err := s.current()
	if err != nil {
		return nil, err
	}
	folder, err := s.open(root, dir, syscall.O_DIRECTORY)
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	infos, err := folder.Readdir(-1)
	if err != nil {
		return nil, err
	}
	entries := make([]backends.Entry, 0, len(infos))
	for _, info := range infos {
		name := path.Join(dir, info.Name())
		if info.IsDir() || info.Mode().IsRegular() {
			entries = append(entries, describe(name, info))
		} else if entry, err := s.Stat(ctx, name); err == nil && !s.loops(entry) {
			entries = append(entries, entry)
		}
	}
	slices.SortFunc(entries, backends.ByPath)
	return entries, nil
}

// loops reports whether a link leads to a folder that is already on its path.
func (s *Store) loops(link backends.Entry) bool {
	if !link.Dir {
		return false
	}
	target := s.resolve(link.Path)
	for dir := link.Path; dir != "."; {
		dir = path.Dir(dir)
		if s.resolve(dir) == target {
			return true
		}
	}
	return false
}

// Stat follows links that stay within the root.
func (s *Store) Stat(_ context.Context, name string) (backends.Entry, error) {
	root, err := s.current()
	if err != nil {
		return backends.Entry{}, err
	}
	info, err := following(s, name, root.Stat)
	if err != nil {
		return backends.Entry{}, err
	}
	if !info.IsDir() && !info.Mode().IsRegular() {
		return backends.Entry{}, fmt.Errorf("%s is not a regular file: %w", name, fs.ErrNotExist)
	}
	return describe(name, info), nil
}

// open never waits, as it would for a pipe that has taken a file's or a folder's place.
func (s *Store) open(root *root, name string, flags int) (*os.File, error) {
	flags |= os.O_RDONLY | syscall.O_NONBLOCK
	if file := openBeneath(root.top, name, flags); file != nil {
		return file, nil
	}
	return following(s, name, func(name string) (*os.File, error) { return root.OpenFile(name, flags, 0) })
}

// following makes a call of os.Root, which refuses absolute links wherever they
// point, and if need be makes it again without them. os.Root remains the guard.
func following[T any](s *Store, name string, call func(name string) (T, error)) (T, error) {
	result, err := call(name)
	if err == nil || errors.Is(err, fs.ErrNotExist) {
		return result, err
	}
	return call(s.resolve(name))
}

// resolve spells name without links, where they stay inside the root.
func (s *Store) resolve(name string) string {
	dir, dirErr := filepath.EvalSymlinks(s.dir)
	target, err := filepath.EvalSymlinks(filepath.Join(s.dir, name))
	if errors.Join(dirErr, err) != nil || !backends.ValidPath(name) {
		return name
	}
	if inside, err := filepath.Rel(dir, target); err == nil && filepath.IsLocal(inside) {
		return inside
	}
	return name
}

func describe(name string, info fs.FileInfo) backends.Entry {
	if info.IsDir() {
		return backends.Entry{Path: name, Dir: true, ModTime: info.ModTime(), Version: version(info)}
	}
	return backends.Entry{Path: name, Size: info.Size(), ModTime: info.ModTime(), Version: version(info)}
}

// Remove deletes a file.
func (s *Store) Remove(_ context.Context, name string) error {
	root, err := s.current()
	if err == nil {
		err = root.Remove(name)
	}
	return unlessMissing(err)
}

func unlessMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// Locate gives the absolute path and the file URL.
func (s *Store) Locate(name string) (full, address string) {
	full = filepath.Join(s.dir, name)
	return full, (&url.URL{Scheme: "file", Path: full}).String()
}

// Close releases the folder.
func (s *Store) Close() error { return s.latest.Load().close() }
