package catalog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"strings"

	"ccvfs/backends"
	"ccvfs/backends/glob"
	"ccvfs/settings"
	"ccvfs/tables"
	"ccvfs/tables/codec"
	"ccvfs/tables/formats"
)

// reference is what a table's name stands for.
type reference struct {
	name   string // as listed
	source *Source
	// path is that of a file, or a glob when file is nil.
	path   string
	file   *backends.Entry
	member string // a sheet, or an entry of a zip
	// mapping is set for a table that dbsJson has named.
	mapping *mapping
}

func (r reference) fullPath() string { return withMember(r.source.fullPath(r.path), r.member) }

func withMember(name, member string) string {
	if member == "" {
		return name
	}
	return name + "#" + member
}

// identity is the same for every name of one table.
func (r reference) identity() string {
	if r.mapping != nil {
		return r.source.Name + "\x00" + r.mapping.dir + "\x00" + r.mapping.name
	}
	return r.source.Name + "\x00" + r.fullPath()
}

// resolve tries a name as one given in dbsJson, as a path, and as a listed name.
func (s *Schema) resolve(ctx context.Context, name string) (reference, error) {
	if stream := s.view.Stream(s.Name, name); stream != nil {
		return stream.reference(), nil
	}
	for _, m := range s.mapped() {
		if strings.EqualFold(m.name, name) && s.view.reads(s.Source, s.Dir) {
			if m.files != nil {
				return reference{name: m.name, source: s.Source, path: m.table, mapping: m}, nil
			}
			ref, err := s.view.resolvePath(ctx, s.Source, m.table)
			ref.name, ref.mapping = m.name, m
			return ref, err
		}
	}
	sources := append([]*Source{s.Source}, s.view.catalog.sources...)
	ref, err := reference{}, ErrNoTable
	if !path.IsAbs(name) && !strings.Contains(name, "://") {
		ref, err = s.view.resolveIn(ctx, s.Source, s.Dir, name)
	}
	for i := 0; i < len(sources) && errors.Is(err, ErrNoTable); i++ {
		if inside, ok := sources[i].within(name); ok && strings.Contains(name, "/") {
			ref, err = s.view.resolvePath(ctx, sources[i], inside)
		}
	}
	if first, inside, ok := strings.Cut(name, "/"); ok && first != "" && errors.Is(err, ErrNoTable) {
		if source := s.view.catalog.source(first); source != nil {
			ref, err = s.view.resolvePath(ctx, source, inside)
		}
	}
	if !errors.Is(err, ErrNoTable) {
		return ref, err
	}
	if strings.Contains(name, "/") || !s.view.reads(s.Source, s.Dir) {
		return ref, fmt.Errorf("%w %s", ErrNoTable, name)
	}
	if ref, err = s.resolveListed(ctx, name, recent); errors.Is(err, ErrNoTable) && s.Source.Remote {
		return s.resolveListed(ctx, name, current)
	}
	return ref, err
}

func (v *View) resolvePath(ctx context.Context, source *Source, name string) (reference, error) {
	return v.resolveIn(ctx, source, ".", name)
}

// resolveIn takes a literal file over file#sheet, and both over a glob. Nothing in dir is a wildcard.
func (v *View) resolveIn(ctx context.Context, source *Source, dir, written string) (reference, error) {
	name := path.Join(dir, written)
	if !backends.ValidPath(name) {
		return reference{}, ErrNoTable
	}
	for end := len(name); end > 0; end = strings.LastIndexByte(name[:end], '#') {
		ref := reference{source: source, path: name[:end], member: name[min(end+1, len(name)):]}
		if !v.sees(source, backends.Entry{Path: ref.path, Dir: true}) || !v.reads(source, ref.path) {
			continue
		}
		entry, err := source.Stat(ctx, ref.path)
		if err == nil && !entry.Dir && source.offers(entry) {
			ref.file, ref.name = &entry, named{plainName(path.Base(name)), name}.listed(false)
			return ref, nil
		}
		if err != nil && !backends.IsMissing(err) {
			return ref, fmt.Errorf("%s: %w", source.fullPath(ref.path), err)
		}
	}
	ref := reference{name: name, source: source}
	if hash := strings.LastIndexByte(written, '#'); hash > 0 && !glob.IsPattern(written[hash:]) && hasMembers(written[:hash], source.Settings) {
		written, ref.member = written[:hash], written[hash+1:]
	}
	if ref.path = path.Join(glob.Escape(dir), written); !glob.IsPattern(written) {
		return ref, fmt.Errorf("%w %s", ErrNoTable, source.fullPath(name))
	}
	return ref, nil
}

// formatted fills in the format that a store has told.
func formatted(s settings.Settings, entry backends.Entry) settings.Settings {
	s.Format = cmp.Or(s.Format, entry.Format)
	return s
}

func isWorkbook(name string, s settings.Settings) bool {
	_, ok := formats.For(name, s).Format.(tables.Workbook)
	return ok
}

func hasMembers(name string, s settings.Settings) bool {
	return isWorkbook(name, s) || formats.For(name, s).Codec == codec.Zip
}

// resolveListed takes a listed name, a file's name in another case, or else its stem.
func (s *Schema) resolveListed(ctx context.Context, name string, age freshness) (reference, error) {
	folder, err := s.Source.folder(ctx, s.Dir, age)
	if err != nil {
		return reference{}, err
	}
	plain := plainName(name)
	refs, things := s.references(ctx, folder, folder.fileIndex.leadingTo(plain), func(book named) bool {
		return book.leadsTo(plain) && !book.answersTo(plain)
	})
	for _, matches := range []func(reference, named) bool{
		func(_ reference, thing named) bool {
			return thing.answersTo(name) || strings.EqualFold(path.Base(thing.path), name)
		},
		func(ref reference, _ named) bool {
			return ref.member == "" && strings.EqualFold(plainStem(ref.path), plain)
		},
	} {
		var found []named
		var ref reference
		for i, thing := range things {
			if matches(refs[i], thing) {
				found, ref = append(found, thing), refs[i]
			}
		}
		if len(found) > 1 {
			return ref, clashError(name, found)
		}
		if len(found) == 1 {
			now, err := s.Source.Stat(ctx, ref.path) // the listing may be older than the file
			if ref.file = &now; backends.IsMissing(err) {
				break
			}
			return ref, err
		}
	}
	return reference{}, fmt.Errorf("%w %s", ErrNoTable, name)
}
