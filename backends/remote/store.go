package remote

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"net/url"
	"path"
	"slices"
	"strings"
	"sync/atomic"

	"ccvfs/backends"
)

// Kind is what a store's root is.
type Kind int32

// The kinds. A root that is a file is shown as a folder that holds only that file.
const (
	Unknown Kind = iota // until the first call asks the server
	Folder
	SingleFile
)

// Store is a Driver with all that remote stores share.
type Store struct {
	driver Driver
	traits Traits
	link   *Link
	origin string
	root   string
	kind   atomic.Int32

	buffered atomic.Int64  // bytes held by all open files
	parts    chan struct{} // parts being put, by all uploads
}

// New makes the store for root, a full path or key. Origin is its URL up to the path, without credentials.
func New(driver Driver, link *Link, origin, root string, kind Kind) *Store {
	const partsAtOnce = 16
	s := &Store{driver: driver, traits: driver.Traits(), link: link, origin: origin, root: root, parts: make(chan struct{}, partsAtOnce)}
	s.kind.Store(int32(kind))
	if link.slots == nil {
		link.slots = make(chan struct{}, s.traits.Calls)
	}
	return s
}

func (s *Store) single() bool { return Kind(s.kind.Load()) == SingleFile }

// Locate gives the path on the server, or the key, and the URL.
func (s *Store) Locate(name string) (full, address string) {
	if full = path.Join(s.root, name); s.single() {
		full = path.Join(path.Dir(s.root), name)
	}
	if full == "." {
		full = ""
	}
	return full, s.origin + (&url.URL{Path: path.Join("/", full)}).EscapedPath()
}

// resolve gives the driver's name for a path.
func (s *Store) resolve(ctx context.Context, name string) (string, error) {
	if !backends.ValidPath(name) {
		return "", fs.ErrInvalid
	}
	if Kind(s.kind.Load()) == Unknown {
		root, err := s.stat(ctx, s.root)
		if err != nil {
			return "", err
		}
		kind := SingleFile
		if root.Dir {
			kind = Folder
		}
		s.kind.Store(int32(kind))
	}
	if s.single() && name != "." && name != path.Base(s.root) {
		return "", fs.ErrNotExist
	}
	full, _ := s.Locate(name)
	return full, nil
}

// File gives the path of the only file, if the root is one, and fails if the root is missing.
func (s *Store) File(ctx context.Context) (string, error) {
	if _, err := s.resolve(ctx, "."); err != nil || !s.single() {
		return "", s.explain(".", err)
	}
	return path.Base(s.root), nil
}

// explain names the file in an error, and takes out secrets.
func (s *Store) explain(name string, err error) error {
	if err == nil {
		return nil
	}
	_, address := s.Locate(name)
	return Mark(err, "%s: %s", address, redact(err, s.link.secrets))
}

// List leaves out what has no valid path, such as the key a//b.
func (s *Store) List(ctx context.Context, dir string) ([]backends.Entry, error) {
	full, err := s.resolve(ctx, dir)
	switch {
	case err != nil:
		return nil, s.explain(dir, err)
	case s.single() && dir != ".":
		return nil, s.explain(dir, fs.ErrNotExist)
	case s.single():
		file, err := s.Stat(ctx, path.Base(s.root))
		if err != nil {
			return nil, err
		}
		return []backends.Entry{file}, nil
	}
	entries, err := ask(ctx, s.link, func(ctx context.Context) ([]backends.Entry, error) { return s.driver.List(ctx, full) })
	if err != nil {
		return nil, s.explain(dir, err)
	}
	entries = slices.DeleteFunc(entries, func(e backends.Entry) bool {
		return e.Path == "" || e.Path == "." || e.Path == ".." || strings.Contains(e.Path, "/")
	})
	// Hadoop and others mark a bucket's folder with an empty object of the same name.
	folders := map[string]bool{}
	for i := range entries {
		if entries[i].Path = path.Join(dir, entries[i].Path); entries[i].Dir {
			folders[entries[i].Path] = true
		}
	}
	entries = slices.DeleteFunc(entries, func(e backends.Entry) bool { return !e.Dir && e.Size == 0 && folders[e.Path] })
	slices.SortFunc(entries, backends.ByPath)
	return slices.Compact(entries), nil
}

// Stat describes a file or folder as it is now.
func (s *Store) Stat(ctx context.Context, name string) (backends.Entry, error) {
	entry := backends.Entry{Dir: true}
	full, err := s.resolve(ctx, name)
	if err == nil && (name != "." || !s.single()) {
		entry, err = s.stat(ctx, full)
	}
	if err != nil {
		return backends.Entry{}, s.explain(name, err)
	}
	entry.Path = name
	return entry, nil
}

func (s *Store) stat(ctx context.Context, full string) (backends.Entry, error) {
	return ask(ctx, s.link, func(ctx context.Context) (backends.Entry, error) { return s.driver.Stat(ctx, full) })
}

func (s *Store) writer(ctx context.Context, name string) (Writer, string, error) {
	writer, ok := s.driver.(Writer)
	if !ok {
		return nil, "", s.explain(name, backends.ErrReadOnly)
	}
	full, err := s.resolve(ctx, name)
	return writer, full, s.explain(name, err)
}

// Remove deletes a file.
func (s *Store) Remove(ctx context.Context, name string) error {
	writer, full, err := s.writer(ctx, name)
	if err == nil {
		err = s.explain(name, s.link.Do(ctx, func(ctx context.Context) error { return writer.Remove(ctx, full) }))
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// Close ends the connections.
func (s *Store) Close() error {
	s.link.hangUp(true)
	if driver, ok := s.driver.(io.Closer); ok {
		return driver.Close()
	}
	return nil
}
