package catalog

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"path"
	"slices"
	"strings"
	"sync"

	"ccvfs/backends"
	"ccvfs/settings"
	"ccvfs/tables"
)

// View holds a connection's grants and SET overrides.
type View struct {
	catalog  *Catalog
	grants   map[*Source][]string // folders
	portions []Portion

	mu        sync.Mutex
	overrides map[string][]settings.Pair // by table
	streams   []*Stream
}

// View is the catalog as one connection sees it. grants are "source" or
// "source/folder", or "*" for everything.
func (c *Catalog) View(grants ...string) *View {
	v := &View{catalog: c, grants: map[*Source][]string{}, overrides: map[string][]settings.Pair{}}
	for _, grant := range grants {
		name, dir, _ := strings.Cut(grant, "/")
		for _, source := range c.sources {
			if name == "*" || source == c.source(name) {
				v.grants[source] = append(v.grants[source], path.Clean(dir))
			}
		}
	}
	for _, stream := range c.streams {
		if slices.ContainsFunc(grants, func(grant string) bool { return grant == "*" || strings.EqualFold(grant, stream.Schema) }) {
			v.streams = append(v.streams, stream)
		}
	}
	return v
}

// reads reports whether a path lies in a granted folder.
func (v *View) reads(source *Source, name string) bool {
	return slices.ContainsFunc(v.grants[source], func(dir string) bool { _, ok := below(dir, name); return ok })
}

// sees reports whether an entry is on offer and granted, or is a folder on the way to a grant.
func (v *View) sees(source *Source, entry backends.Entry) bool {
	leads := func(dir string) bool { _, ok := below(entry.Path, dir); return ok }
	return (v.reads(source, entry.Path) || entry.Dir && slices.ContainsFunc(v.grants[source], leads)) && source.offers(entry)
}

// Allows reports whether the view may read the file with this full path.
func (v *View) Allows(fullPath string) bool {
	return v.streamsHave(fullPath) || slices.ContainsFunc(v.catalog.sources, func(source *Source) bool {
		name, ok := source.within(fullPath)
		return ok && v.reads(source, name)
	})
}

// schemaOf is a folder with the name that it has unless it clashes.
func (v *View) schemaOf(source *Source, dir string) *Schema {
	s := &Schema{Source: source, Dir: dir, view: v}
	s.Name = s.named().listed(false)
	return s
}

func (s *Schema) named() named { return s.Source.schemaNamed(s.Dir) }

func (s *Source) schemaNamed(dir string) named {
	full := path.Join(s.Name, dir)
	return named{plainName(full), full}
}

// Schemas lists every folder. Sources that cannot be reached are warned about and listed alone.
func (v *View) Schemas(ctx context.Context) ([]*Schema, error) {
	var roots, folders []*Schema
	var reserved []string
	for _, source := range v.catalog.sources {
		if reserved = append(reserved, source.Name); len(v.grants[source]) > 0 {
			roots = append(roots, v.schemaOf(source, "."))
		}
	}
	for level := roots; len(level) > 0; {
		next := make([][]*Schema, len(level))
		err := each(len(level), openAtOnce, func(i int) (err error) {
			if next[i], err = level[i].children(ctx); err != nil {
				tables.Warn(ctx, fmt.Sprintf("cannot list %s: %v", level[i].Name, err))
			}
			return ctx.Err()
		})
		if err != nil {
			return nil, err
		}
		level = slices.Concat(next...)
		folders = append(folders, level...)
	}
	things := make([]named, len(folders))
	for i, folder := range folders {
		things[i] = folder.named()
	}
	for i, name := range listedNames(things, append(reserved, Name, "information_schema")...) {
		folders[i].Name = name
	}
	all := v.withStreamSchemas(slices.Concat(roots, folders))
	slices.SortFunc(all, func(a, b *Schema) int { return strings.Compare(a.Name, b.Name) })
	return all, nil
}

func (s *Schema) children(ctx context.Context) ([]*Schema, error) {
	folder, err := s.Source.folder(ctx, s.Dir, recent)
	if err != nil {
		return nil, err
	}
	var children []*Schema
	for _, entry := range folder.folders {
		if s.view.sees(s.Source, entry) {
			children = append(children, &Schema{Source: s.Source, Dir: entry.Path, view: s.view})
		}
	}
	return children, nil
}

// Schema finds a folder by any of its names, without walking the tree.
func (v *View) Schema(ctx context.Context, name string) (*Schema, error) {
	schema, err := v.findSchema(ctx, name)
	for _, ofStreams := range v.withStreamSchemas(nil) {
		if errors.Is(err, ErrNoSchema) && strings.EqualFold(ofStreams.Name, name) {
			return ofStreams, nil
		}
	}
	if decoded, _ := url.PathUnescape(name); errors.Is(err, ErrNoSchema) && decoded != "" && decoded != name {
		return v.findSchema(ctx, decoded) // some clients pass on a name from their URL as it is
	}
	return schema, err
}

func (v *View) findSchema(ctx context.Context, name string) (*Schema, error) {
	first, rest, isPath := strings.Cut(name, "/")
	if source := v.catalog.source(first); source != nil && first != "" {
		return v.schemaAt(ctx, source, path.Clean(rest), name)
	}
	for _, source := range v.catalog.sources {
		if dir, ok := source.within(name); ok && isPath {
			return v.schemaAt(ctx, source, dir, name)
		}
	}
	for _, age := range []freshness{recent, current} {
		var found []*Schema
		for _, source := range v.catalog.sources {
			if len(v.grants[source]) > 0 && !isPath {
				if err := v.schemaOf(source, ".").search(ctx, name, age, &found); err != nil {
					return nil, err
				}
			}
		}
		if len(found) == 1 {
			thing := found[0].named()
			found[0].Name = thing.listed(!strings.EqualFold(thing.plain, name))
			return found[0], nil
		}
		things := make([]named, len(found))
		for i, schema := range found {
			things[i] = schema.named()
		}
		if len(things) > 0 {
			return nil, clashError(name, things)
		}
	}
	return nil, fmt.Errorf("%w %s", ErrNoSchema, name)
}

func (v *View) schemaAt(ctx context.Context, source *Source, dir, name string) (*Schema, error) {
	entry := backends.Entry{Path: dir, Dir: true}
	if !backends.ValidPath(dir) || !v.sees(source, entry) {
		return nil, fmt.Errorf("%w %s", ErrNoSchema, name)
	}
	if dir != "." {
		entry, err := source.Stat(ctx, dir)
		if backends.IsMissing(err) || err == nil && !entry.Dir {
			return nil, fmt.Errorf("%w %s", ErrNoSchema, name)
		} else if err != nil {
			return nil, err
		}
	}
	return v.schemaOf(source, dir), nil
}

// search collects the folders below s that answer to a listed name.
func (s *Schema) search(ctx context.Context, name string, age freshness, found *[]*Schema) error {
	if !s.named().leadsTo(name) {
		return nil
	}
	if s.Dir != "." && s.named().answersTo(name) {
		if *found = append(*found, s); strings.EqualFold(s.named().plain, name) {
			return nil
		}
	}
	folder, err := s.Source.folder(ctx, s.Dir, age)
	if err != nil {
		return err
	}
	for _, place := range folder.folderIndex.leadingTo(name) {
		if entry := folder.folders[place]; err == nil && s.view.sees(s.Source, entry) {
			err = s.view.schemaOf(s.Source, entry.Path).search(ctx, name, age, found)
		}
	}
	return err
}
