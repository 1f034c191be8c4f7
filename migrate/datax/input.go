package datax

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"ccvfs/backends"
	"ccvfs/backends/stores"
	"ccvfs/catalog"
	"ccvfs/settings"
	"ccvfs/tables"
	"ccvfs/tables/codec"
	"ccvfs/tables/formats"
)

// find makes the reader's files a table of the source.
func (r *reader) find(ctx context.Context, source *catalog.SourceConfig) (found bool, err error) {
	root, err := stores.Open(source.Location, source.Settings)
	if err != nil {
		return false, err
	}
	defer root.Close()
	var files []backends.Entry
	for _, given := range r.paths {
		matched, err := r.match(ctx, root, given)
		if errors.Is(err, fs.ErrNotExist) && !r.optional {
			return false, fmt.Errorf("the reader's path %s does not exist", given)
		} else if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return false, err
		}
		files = append(files, matched...)
	}
	if len(files) == 0 {
		if r.optional {
			return false, nil
		}
		return false, fmt.Errorf("no file matches %s", strings.Join(r.paths, ", "))
	}
	slices.SortFunc(files, func(a, b backends.Entry) int { return strings.Compare(a.Path, b.Path) })
	files = slices.CompactFunc(files, func(a, b backends.Entry) bool { return a.Path == b.Path })
	// Markers such as _SUCCESS are empty, and no Parquet or ORC.
	if filled := slices.DeleteFunc(slices.Clone(files), func(file backends.Entry) bool { return file.Size == 0 }); len(filled) > 0 {
		files = filled
	}
	source.Tables = map[string][]string{}
	for _, file := range files {
		source.Tables[inputName] = append(source.Tables[inputName], file.Path)
	}
	source.Settings.IgnoreExtraFields = len(r.columns) > 0
	if len(r.columns) == 0 && source.Settings.Format == "csv" {
		source.Settings.Declared, err = allFields(ctx, root, files, source.Settings)
	}
	return true, err
}

// match lists a file, the files below a folder, or those that match wildcards. As in DataX, * crosses folders.
func (r *reader) match(ctx context.Context, store backends.Store, given string) (files []backends.Entry, err error) {
	if r.local {
		if given, err = filepath.Abs(given); err != nil {
			return nil, err
		}
	}
	start := path.Join(".", path.Join("/", given))
	pattern := `.*`
	if wildcard := strings.IndexAny(start, "*?"); wildcard >= 0 {
		pattern = strings.NewReplacer(`\*`, `.*`, `\?`, `.?`).Replace(regexp.QuoteMeta(start))
		start = path.Dir(start[:wildcard+1])
	}
	matches, err := regexp.Compile(`(?s)^` + pattern + `(/.*)?$`)
	if err != nil {
		return nil, err
	}
	var walk func(entry backends.Entry, depth int) error
	walk = func(entry backends.Entry, depth int) error {
		if !entry.Dir {
			if matches.MatchString(entry.Path) && !strings.HasPrefix(path.Base(entry.Path), ".ccvfs-") {
				files = append(files, entry)
			}
			return nil
		}
		if r.depth > 0 && depth >= r.depth {
			return fmt.Errorf("%s lies deeper than maxTraversalLevel", entry.Path)
		}
		entries, err := store.List(ctx, entry.Path)
		for i := 0; i < len(entries) && err == nil; i++ {
			err = walk(entries[i], depth+1)
		}
		return err
	}
	entry, err := store.Stat(ctx, start)
	if err == nil {
		err = walk(entry, 0)
	}
	return files, err
}

// allFields declares every field as text. The files must agree on how many there are.
func allFields(ctx context.Context, store backends.Store, files []backends.Entry, s settings.Settings) (columns []settings.Column, err error) {
	width := 0
	for _, entry := range files {
		full, _ := store.Locate(entry.Path)
		fields, err := countFields(ctx, store, entry, s)
		switch {
		case err != nil:
			return nil, fmt.Errorf("%s: %w", full, err)
		case width > 0 && fields > 0 && fields != width:
			return nil, fmt.Errorf("%s has %d fields, and the files before it have %d; list the reader's columns", full, fields, width)
		}
		width = max(width, fields)
	}
	for field := range max(width, 1) {
		columns = append(columns, settings.Column{Name: fmt.Sprint("index ", field), Field: field})
	}
	return columns, nil
}

func countFields(ctx context.Context, store backends.Store, entry backends.Entry, s settings.Settings) (int, error) {
	file, err := store.Open(ctx, entry)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	choice := formats.For(entry.Path, s)
	in := tables.Input{File: file, Name: choice.Stem, Codec: choice.Codec, Settings: s}
	if choice.Codec == codec.Zip {
		archive, err := codec.OpenArchive(file, in.Size())
		if err != nil || len(archive.Names()) == 0 {
			return 0, err
		}
		in.Member = archive.Names()[0]
	}
	layout, err := choice.Format.Open(ctx, in)
	if err != nil {
		return 0, err
	}
	return len(layout.Outline().Fields), nil
}
