// Package catalog turns names into tables: sources, folders, globs, dbsJson and
// the caches of schemas and columns. It may import tables, backends, settings and batch.
package catalog

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"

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
