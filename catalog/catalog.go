// Package catalog turns names into tables: sources, folders, globs, dbsJson and
// the caches of schemas and columns. It may import tables, backends, settings and batch.
package catalog

import (
	"errors"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"
	"sync"

	"ccvfs/backends"
	"ccvfs/backends/stores"
	"ccvfs/catalog/cache"
	"ccvfs/settings"
	"ccvfs/tables"
)

// Name is the name of the catalog, and of the schema of its system tables.
const Name = "cc_virtual_fs"

// Errors for names that lead nowhere, or nowhere that the view may see.
var (
	ErrNoSchema = errors.New("unknown schema")
	ErrNoTable  = errors.New("unknown table")
)

// Config is what a catalog is made from.
type Config struct {
	Sources []SourceConfig
	// Settings apply to dbsJson schemas that become sources, when there is no other source.
	Settings settings.Settings
	// Conceal lists local files that are never tables, such as the config file.
	Conceal []string
	// CacheBytes is the room for parsed columns; 0 keeps none.
	CacheBytes int64
}

// SourceConfig is one source.
type SourceConfig struct {
	Name     string // empty: the last element of Location
	Location string // a path or URL
	Settings settings.Settings
	// Target says that files are written here too, so SET may name one that does not exist yet.
	Target bool
	// Tables names lists of files, hidden ones included, by their paths in the source.
	Tables map[string][]string
}

// Source is an opened source.
type Source struct {
	Name string
	stores.Root

	catalog  *Catalog
	target   bool
	mappings mappings
}

// Catalog is safe for concurrent use.
type Catalog struct {
	sources   []*Source
	concealed []string
	settings  settings.Settings
	// streams are the stream tables that every view starts with, and brokers the clusters that only stream tables name.
	streams []*Stream
	mu      sync.Mutex
	brokers []*Source

	folders *cache.LRU[string, *folder]
	sheets  *cache.LRU[string, []tables.Sheet]
	files   *cache.LRU[string, sampled]
	faults  *cache.LRU[string, error] // why the last scan of a file failed
	columns *cache.Columns
	// keepsColumns says that columns has any room.
	keepsColumns bool
}

// cacheRoom is the bytes for each kind of thing that is known about files, columns aside.
const cacheRoom = 32 << 20

// New opens the sources without reading them.
func New(config Config) (*Catalog, error) {
	c := &Catalog{
		settings: config.Settings,
		folders:  cache.NewLRU[string, *folder](cacheRoom),
		sheets:   cache.NewLRU[string, []tables.Sheet](cacheRoom),
		files:    cache.NewLRU[string, sampled](cacheRoom),
		faults:   cache.NewLRU[string, error](cacheRoom),
		columns:  cache.NewColumns(config.CacheBytes),

		keepsColumns: config.CacheBytes > 0,
	}
	for _, name := range config.Conceal {
		c.concealed = append(c.concealed, absolute(name))
	}
	var err error
	if !slices.ContainsFunc(config.Sources, func(source SourceConfig) bool { return !source.Target }) {
		var mapped []SourceConfig
		mapped, err = sourcesOf(config.Settings)
		config.Sources = append(mapped, config.Sources...)
	}
	for i := 0; i < len(config.Sources) && err == nil; i++ {
		err = c.add(config.Sources[i])
	}
	if err == nil {
		err = c.checkMappings()
	}
	if err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return c, nil
}

func (c *Catalog) add(config SourceConfig) error {
	if config.Name == "" {
		config.Name = lastElement(config.Location)
	}
	name := sourceName(config.Name)
	for _, taken := range []string{Name, "information_schema", "mysql", "performance_schema"} {
		if strings.EqualFold(name, taken) {
			return fmt.Errorf("a source cannot be called %s; name it with NAME=LOCATION", name)
		}
	}
	if c.source(name) != nil {
		return fmt.Errorf("two sources are called %s; name them with NAME=LOCATION", name)
	}
	open := stores.Open
	if config.Target {
		open = stores.OpenTarget
	}
	root, err := open(config.Location, config.Settings)
	if err != nil {
		return fmt.Errorf("source %s: %w", name, err)
	}
	if key := root.Settings.Store.KeyFile; key != "" {
		c.concealed = append(c.concealed, absolute(key))
	}
	source := &Source{Name: name, Root: root, catalog: c, target: config.Target}
	c.sources = append(c.sources, source)
	for table, files := range config.Tables {
		source.mappings.add(&mapping{name: table, table: table, dir: ".", files: files})
	}
	return source.readMappings()
}

func lastElement(location string) string {
	parsed, _ := stores.Parse(location) // opening it reports any error, and without secrets
	return path.Base(absolute(parsed.String()))
}

// source finds a source by its name, as listed or as given.
func (c *Catalog) source(name string) *Source {
	for _, source := range c.sources {
		if strings.EqualFold(source.Name, sourceName(name)) && !strings.Contains(name, "/") {
			return source
		}
	}
	return nil
}

// Close releases the stores.
func (c *Catalog) Close() error {
	var errs []error
	for _, source := range slices.Concat(c.sources, c.brokers) {
		errs = append(errs, source.Close())
	}
	return errors.Join(errs...)
}

// Sources lists the sources in the order given.
func (c *Catalog) Sources() []*Source { return c.sources }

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
