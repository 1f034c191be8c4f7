// Package catalog turns names into tables: sources, folders, globs, dbsJson and
// the caches of schemas and columns. It may import tables, backends, settings and batch.
package catalog

import (
	"context"
	"errors"
	"time"

	"ccvfs/backends"
	"ccvfs/backends/stores"
	"ccvfs/batch"
	"ccvfs/settings"
)

// Name is the name of the catalog, and of the schema of its system tables.
const Name = "cc_virtual_fs"

// Columns that every table answers to.
const (
	FileColumn   = "__cc_src_file"
	URLColumn    = "__cc_src_url"
	LineColumn   = "__cc_src_line"   // bigint; always Hidden
	RecordColumn = "__cc_src_record" // the row as its file spells it; always Hidden
)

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
}

// Source is an opened source.
type Source struct {
	Name string
	stores.Root
}

// Catalog is safe for concurrent use.
type Catalog struct{}

// New opens the sources without reading them.
func New(Config) (*Catalog, error) { return nil, errors.ErrUnsupported }

// Close releases the stores.
func (c *Catalog) Close() error { return nil }

// Sources lists the sources in the order given.
func (c *Catalog) Sources() []*Source { return nil }

// View is the catalog as one connection sees it. grants are "source" or
// "source/folder", or "*" for everything.
func (c *Catalog) View(grants ...string) *View { return nil }

// View holds a connection's grants and SET overrides.
type View struct{}

// Schemas lists every folder. Sources that cannot be reached are warned about and listed alone.
func (v *View) Schemas(ctx context.Context) ([]*Schema, error) { return nil, nil }

// Schema finds a folder by any of its names, without walking the tree.
func (v *View) Schema(ctx context.Context, name string) (*Schema, error) { return nil, ErrNoSchema }

// Allows reports whether the view may read the file with this full path.
func (v *View) Allows(fullPath string) bool { return false }

// Schema is a folder.
type Schema struct {
	Name   string // as listed
	Source *Source
	Dir    string
}

// Listing is a table as a listing shows it.
type Listing struct {
	Name    string // as listed
	Path    string // full path, glob or path#sheet
	Size    int64
	ModTime time.Time
}

// Entries lists the folder's files and folders as stored. A remote listing may be a few seconds old.
func (s *Schema) Entries(ctx context.Context) ([]backends.Entry, error) { return nil, nil }

// Tables lists the folder's tables. It opens no file, except workbooks for their sheets.
func (s *Schema) Tables(ctx context.Context) ([]Listing, error) { return nil, nil }

// Table finds a table by any of its names, as its files are now. One statement
// keeps the result through all its plans and scans.
func (s *Schema) Table(ctx context.Context, name string) (*Table, error) { return nil, ErrNoTable }

// Set is SET '<table>.<key>' = '<value>' for this view, with s as the current schema.
func (s *Schema) Set(ctx context.Context, tableAndKey, value string) error { return nil }

// Table is the files behind one name, each pinned to one version. Its columns
// start as a guess, from a sample of its first file, and are refined by Verify.
type Table struct {
	Listing
	Settings settings.Settings
}

// Column is a column of a table.
type Column struct {
	batch.Column
	// Hidden columns can be selected by name, but are left out of * and of listings.
	Hidden bool
	// PerFile columns come from a file's path, so a filter on them can skip files.
	PerFile bool
}

// Columns lists the columns as far as they are known.
func (t *Table) Columns() []Column { return nil }

// Rows estimates the number of rows.
func (t *Table) Rows() int64 { return 0 }

// Files lists the files, pinned.
func (t *Table) Files() []backends.Entry { return nil }

// Scan is what a statement wants from a table.
type Scan struct {
	// Columns are picked from Table.Columns, in any order, with the types the plan was made for.
	Columns []batch.Column
	// KeepFiles, if set, gets a row for each file, with the table's PerFile
	// columns in their order, and returns the rows of the files to read.
	KeepFiles func(files *batch.Batch) ([]int32, error)
	Bounds    []batch.Bound
	// Reject, if set, receives each bad row that errorLimit lets the scan skip,
	// with the context of the part that met it. Calls may overlap.
	Reject func(ctx context.Context, bad BadRow) error
	// Progress, if set, is told of rows read, bad ones included. Calls may overlap.
	Progress func(rows int)
}

// BadRow is a row that was skipped or, as an error, failed the statement.
type BadRow struct {
	File string
	batch.Fault
}

func (b *BadRow) Error() string { return "" }

// Scan streams the rows in file order. It, or its stream, fails with
// tables.ErrGuess when the columns turn out to be wrong: then Verify and plan again.
func (t *Table) Scan(ctx context.Context, scan Scan) (batch.Stream, error) { return nil, nil }

// Verify makes sure that scan's columns hold for all it would read, so that
// it cannot fail with tables.ErrGuess, and reports whether Columns changed.
// It costs one pass, once for each version of a file.
func (t *Table) Verify(ctx context.Context, scan Scan) (changed bool, err error) { return false, nil }

// Describe samples every file, for DESCRIBE, PREPARE and information_schema.
func (t *Table) Describe(ctx context.Context) error { return nil }

// Discover finds every column's name, for a statement that names an unknown one. It reports whether Columns changed.
func (t *Table) Discover(ctx context.Context) (changed bool, err error) { return false, nil }

// Analyze verifies every column of every file.
func (t *Table) Analyze(ctx context.Context) error { return nil }

// Cells streams the table for the mount: like a scan of all its visible
// columns, but inferred ones hold their cells' text, so no typing pass is needed.
func (t *Table) Cells(ctx context.Context) ([]batch.Column, batch.Stream, error) {
	return nil, nil, nil
}

// FilesColumns are the columns of the system table files. The first three need no file opened.
var FilesColumns = []batch.Column{{Name: "table_schema"}, {Name: "table_name"}, {Name: "path"}}

// Report returns the rows of the system table files for one listed table. A file that cannot be read gives a row with the reason.
func (s *Schema) Report(ctx context.Context, table Listing) (*batch.Batch, error) { return nil, nil }

// DbsJSON verifies every table and spells the catalog as dbsJson.
func (v *View) DbsJSON(ctx context.Context) ([]byte, error) { return nil, nil }
