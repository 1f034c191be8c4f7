package catalog

import (
	"context"
	"io/fs"
	"path"
	"time"

	"ccvfs/backends"
)

// folder is the listing of a folder.
type folder struct {
	entries        []backends.Entry // as stored
	files, folders []backends.Entry // those on offer
	names          []named          // of files
	// fileIndex has files under their plain names and stems, and folderIndex has folders under those of their schemas.
	fileIndex, folderIndex nameIndex

	listed  time.Time
	version string // of a local folder, once it has settled
}

// freshness says how old a listing may be.
type freshness bool

const (
	// recent is a few seconds old for a remote folder. For a local one, its names are current.
	recent  freshness = false
	current freshness = true

	listingLife = 5 * time.Second
)

func (s *Source) folder(ctx context.Context, dir string, age freshness) (*folder, error) {
	key := path.Join(s.Name, dir)
	f := &folder{listed: time.Now(), fileIndex: nameIndex{}, folderIndex: nameIndex{}}
	if !s.Remote {
		if entry, err := s.Stat(ctx, dir); err == nil && settled(entry) {
			f.version = entry.Version
		}
	}
	if old, ok := s.catalog.folders.Get(key); ok && age == recent {
		if s.Remote && !s.target && time.Since(old.listed) < listingLife || f.version != "" && f.version == old.version {
			return old, nil
		}
	}
	var err error
	if f.entries, err = s.list(ctx, dir); err != nil {
		return nil, err
	}
	for _, entry := range f.entries {
		switch {
		case !s.offers(entry):
		case entry.Dir:
			f.folderIndex.add(s.schemaNamed(entry.Path).plain, len(f.folders))
			f.folders = append(f.folders, entry)
		default:
			name := nameOf(entry)
			f.fileIndex.add(name.plain, len(f.files))
			f.fileIndex.add(plainStem(entry.Path), len(f.files))
			f.files, f.names = append(f.files, entry), append(f.names, name)
		}
	}
	// A folder too large to be kept would be listed again for each of its tables.
	const entryCost = 384
	s.catalog.folders.Put(key, f, min(int64(1+len(f.entries))*entryCost, cacheRoom*3/4))
	return f, nil
}

func nameOf(file backends.Entry) named { return named{plainName(path.Base(file.Path)), file.Path} }

func (s *Source) list(ctx context.Context, dir string) ([]backends.Entry, error) {
	if s.File == "" {
		entries, err := s.List(ctx, dir)
		if s.target && dir == "." && backends.IsMissing(err) {
			return nil, nil // the first write makes it
		}
		return entries, err
	}
	entry, err := s.Stat(ctx, s.File)
	if backends.IsMissing(err) {
		return nil, nil
	}
	return []backends.Entry{entry}, err
}

// settled reports whether the entry is old enough that a further change would
// give it another time. Until then, nothing about it is kept for later statements.
func settled(entry backends.Entry) bool {
	tick := 20 * time.Millisecond
	if entry.ModTime.Nanosecond() == 0 {
		if tick = 2 * time.Second; entry.ModTime.Second() == 0 {
			tick = time.Minute + tick
		}
	}
	return time.Since(entry.ModTime).Abs() > tick
}

// Schema is a folder.
type Schema struct {
	Name   string // as listed
	Source *Source
	Dir    string

	view *View
}

// browse lists the folder for display: local sizes and times are always current.
func (s *Schema) browse(ctx context.Context) (*folder, error) {
	return s.Source.folder(ctx, s.Dir, freshness(!s.Source.Remote))
}

// Entries lists the folder's files and folders as stored. A remote listing may be a few seconds old.
func (s *Schema) Entries(ctx context.Context) ([]backends.Entry, error) {
	folder, err := s.browse(ctx)
	if err != nil {
		return nil, err
	}
	var entries []backends.Entry
	for _, entry := range folder.entries {
		if s.shows(entry) {
			entries = append(entries, entry)
		}
	}
	return entries, nil
}

// Entry describes one of the folder's Entries as it is now, without listing the folder.
func (s *Schema) Entry(ctx context.Context, name string) (backends.Entry, error) {
	entry, err := s.Source.Stat(ctx, path.Join(s.Dir, name))
	if backends.IsMissing(err) || err == nil && (!s.shows(entry) || s.Source.File != "" && entry.Path != s.Source.File) {
		return backends.Entry{}, fs.ErrNotExist
	}
	return entry, err
}

// Folder is the schema of a folder among the Entries, which may be a hidden one.
func (s *Schema) Folder(entry backends.Entry) *Schema { return s.view.schemaOf(s.Source, entry.Path) }

func (s *Schema) shows(entry backends.Entry) bool {
	return s.view.reads(s.Source, entry.Path) && !s.Source.conceals(entry) || s.view.sees(s.Source, entry)
}
