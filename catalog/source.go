package catalog

import (
	"os"
	"path"
	"slices"
	"strings"

	"ccvfs/backends"
	"ccvfs/backends/stores"
)

// Source is an opened source.
type Source struct {
	Name string
	stores.Root

	catalog  *Catalog
	target   bool
	mappings mappings
}

// fullPath is a path as __cc_src_file shows it.
func (s *Source) fullPath(name string) string {
	full, _ := s.Locate(name)
	return full
}

// within turns a full path or URL into a path in the source.
func (s *Source) within(name string) (string, bool) {
	full, address := s.Locate(".")
	for _, root := range []string{address, full} {
		if strings.Contains(root, "://") == strings.Contains(name, "://") && (s.Remote || root == address || path.IsAbs(name)) {
			if inside, ok := below(path.Join("/", root)[1:], path.Join("/", name)[1:]); ok {
				return inside, true
			}
		}
	}
	return "", false
}

// below is the path of name from dir, if name is dir or lies in it.
func below(dir, name string) (string, bool) {
	switch {
	case name == dir:
		return ".", true
	case dir == "" || dir == ".":
		return name, true
	}
	return strings.CutPrefix(name, dir+"/")
}

// offers reports whether a file is a table, or a folder a schema. It looks at the whole path.
func (s *Source) offers(entry backends.Entry) bool {
	switch {
	case entry.Path == ".":
		return true
	case s.File != "":
		return entry.Path == s.File
	case hasClutter(entry.Path):
		return false
	case entry.Dir, entry.Format != "":
		return true
	}
	name := strings.ToLower(path.Base(entry.Path))
	hasSuffix := func(suffix string) bool {
		return path.Ext(name) == suffix || suffix != "" && strings.HasSuffix(name, suffix)
	}
	return (len(s.Settings.Suffixes) == 0 || slices.ContainsFunc(s.Settings.Suffixes, hasSuffix)) && !s.conceals(entry)
}

// conceals compares files and not paths, so that a link to the config file is no table either.
func (s *Source) conceals(entry backends.Entry) bool {
	return !s.Remote && slices.ContainsFunc(s.catalog.concealed, func(name string) bool {
		concealed, err := os.Stat(name)
		if err != nil || concealed.Size() != entry.Size {
			return name == s.fullPath(entry.Path)
		}
		info, err := os.Stat(s.fullPath(entry.Path))
		return err == nil && os.SameFile(info, concealed)
	})
}

func hasClutter(name string) bool {
	for part := range strings.SplitSeq(name, "/") {
		if isClutter(part) {
			return true
		}
	}
	return false
}

// isClutter reports whether a name is hidden, or is one that Hadoop, Spark, Office or a desktop leaves around.
func isClutter(name string) bool {
	switch name {
	case "_SUCCESS", "_metadata", "_common_metadata", "_temporary", "_delta_log", "_spark_metadata", "__MACOSX", "Thumbs.db", "desktop.ini":
		return true
	}
	starts := func(prefix string) bool { return strings.HasPrefix(name, prefix) }
	return starts(".") || starts("~$") || starts("_committed_") || starts("_started_") || strings.HasSuffix(name, "_$folder$")
}
