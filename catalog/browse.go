package catalog

import (
	"context"
	"io/fs"
	"path"

	"ccvfs/backends"
)

// Entry describes one of the folder's Entries as it is now, without listing the folder.
func (s *Schema) Entry(ctx context.Context, name string) (backends.Entry, error) {
	entry, err := s.Source.Stat(ctx, path.Join(s.Dir, name))
	if isMissing(err) || err == nil && (!s.shows(entry) || s.Source.File != "" && entry.Path != s.Source.File) {
		return backends.Entry{}, fs.ErrNotExist
	}
	return entry, err
}

// Folder is the schema of a folder among the Entries, which may be a hidden one.
func (s *Schema) Folder(entry backends.Entry) *Schema { return s.view.schemaOf(s.Source, entry.Path) }

func (s *Schema) shows(entry backends.Entry) bool {
	return s.view.reads(s.Source, entry.Path) && !s.Source.conceals(entry) || s.view.sees(s.Source, entry)
}
