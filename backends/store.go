// Package backends is the outside world: one subpackage for each store or
// database. This package defines Store, which moves bytes and knows no format.
// Of this module, backends may import only batch and settings.
package backends

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"strings"
	"syscall"
	"time"
)

// Store is a tree of files below one root. Paths are relative to that root, use
// forward slashes and satisfy ValidPath; the root itself is ".". No path or
// symbolic link leads out of the root. Methods may be called concurrently, and
// a missing file or folder is fs.ErrNotExist.
type Store interface {
	// List returns the files and folders directly in dir, sorted by name.
	List(ctx context.Context, dir string) ([]Entry, error)
	// Stat describes a file or folder as it is now.
	Stat(ctx context.Context, path string) (Entry, error)
	// Open reads the version of a file that entry describes. Open or a read
	// fails with ErrChanged once that version is gone. Reads end with ctx.
	Open(ctx context.Context, entry Entry) (File, error)
	// Create starts a file, and its folders, that nobody sees until it is published.
	// A store that cannot be written returns ErrReadOnly.
	Create(ctx context.Context, path string) (Upload, error)
	// Remove deletes a file. Deleting one that is missing is no error.
	Remove(ctx context.Context, path string) error
	// Locate gives a path's full form, as __cc_src_file shows it, and its URL without credentials.
	Locate(path string) (full, url string)
	Close() error
}

// Entry describes a file or folder.
type Entry struct {
	Path    string
	Dir     bool
	Size    int64
	ModTime time.Time
	// Version differs whenever the content does: an ETag, or size, times and inode.
	Version string
	// Format is set by stores whose names do not tell, to a value of the format setting.
	Format string
	// Seal is set by Open on stores whose files can grow. With it, a later Open
	// tells a file that was appended to from one that was rewritten longer.
	Seal string
}

// ByPath orders entries.
func ByPath(a, b Entry) int { return strings.Compare(a.Path, b.Path) }

// ValidPath is fs.ValidPath, but takes names that are not UTF-8, as disks and servers have them.
func ValidPath(name string) bool { return fs.ValidPath(strings.ToValidUTF8(name, "?")) }

// File is one version of a file. ReadAt may be called concurrently, and never reads past Entry().Size.
type File interface {
	io.ReaderAt
	io.Closer
	Entry() Entry
	// Check returns ErrChanged if what was read may not all belong to this
	// version. Otherwise it reports whether the file has been appended to since.
	Check() (grown bool, err error)
}

// Upload is a file being written.
type Upload interface {
	io.Writer
	// Finish makes what was written durable, still unseen.
	Finish() error
	// Publish shows a finished file under its name, whole and at once. Unless
	// replace is set, a name that is taken is fs.ErrExist.
	Publish(replace bool) error
	// Discard removes every trace of a file that was not published, even after
	// the upload's context has ended. After Publish it does nothing.
	Discard() error
}

// Errors that every store shares.
var (
	ErrChanged  = errors.New("the file was replaced or cut while it was being read")
	ErrReadOnly = errors.New("this store is read-only")
)

// IsMissing reports whether an error says that a path leads to nothing.
func IsMissing(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) || errors.Is(err, syscall.ENAMETOOLONG)
}
