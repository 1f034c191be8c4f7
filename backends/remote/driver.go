// Package remote makes a backends.Store of a Driver, which only speaks a
// protocol. What all remote stores share is written here, once: retries,
// timeouts, the limit on calls, redaction, read-ahead and uploads in parts.
// Of this module it imports only backends, batch and settings.
package remote

import (
	"context"
	"fmt"
	"io/fs"
	"strings"
	"time"

	"ccvfs/backends"
)

// Driver makes one attempt at each call. Names are full paths on the server, or
// keys. It opens all its connections through the store's Link, so it may ignore
// a context: a call that hangs is ended by closing them.
type Driver interface {
	Traits() Traits
	// List describes what is directly in dir, in any order, with Path set to the last element only.
	List(ctx context.Context, dir string) ([]backends.Entry, error)
	// Stat describes a file or folder. Path need not be set.
	Stat(ctx context.Context, name string) (backends.Entry, error)
	// Read fills p from a file whose Path is full. When it fails, the first n bytes are still good.
	Read(ctx context.Context, file backends.Entry, p []byte, offset int64) (n int, err error)
}

// Traits is how stores differ.
type Traits struct {
	// Calls is how many calls may run at once, unless the connections setting says otherwise.
	Calls int
	// Pinned says that Read returns bytes of the entry's version or ErrChanged.
	// Otherwise files are looked at again after they are read, and may grow.
	Pinned bool
	// Tick is the precision of the times that versions are made from.
	Tick time.Duration
	// Request is the size of the largest read, a power of two, if less than the usual is better.
	Request int64
	// InOrder says that a draft takes one part at a time.
	InOrder bool
}

// Writer is a Driver that can write.
type Writer interface {
	// Draft starts a file without touching the network.
	Draft(name string) Draft
	Remove(ctx context.Context, name string) error
}

// Draft is a file that nobody sees yet. A call that fails may be made again.
type Draft interface {
	Put(ctx context.Context, part Part) error
	// Publish need not look whether the name is taken, but without replace it
	// uses whatever the protocol has against a writer that gets there first.
	Publish(ctx context.Context, replace bool) error
	Discard(ctx context.Context) error
}

// Part is a stretch of a file. Data is only lent.
type Part struct {
	Number int // from 1
	Offset int64
	Data   []byte
	// Last is set on the final part, which is put after all others, and is empty only if the file is.
	Last bool
}

// Renderer is a Driver with entries that have a Format.
type Renderer interface {
	// Render makes its own calls through the Link.
	Render(ctx context.Context, document backends.Entry) ([]byte, error)
}

// Describe makes the entry of a file or folder whose version is its size and time.
func Describe(name string, dir bool, size int64, modified time.Time) backends.Entry {
	if dir {
		return backends.Entry{Path: name, Dir: true, ModTime: modified}
	}
	return backends.Entry{Path: name, Size: size, ModTime: modified, Version: fmt.Sprintf("%d/%d", size, modified.UnixMilli())}
}

// Confine refuses a path that lies outside root. Neither has links in it.
func Confine(root, resolved string) error {
	if !strings.HasPrefix(resolved+"/", strings.TrimSuffix(root, "/")+"/") {
		return Mark(fs.ErrNotExist, "a link leads out of the source")
	}
	return nil
}

// Prefix is what the keys in a bucket's folder start with.
func Prefix(dir string) string {
	if dir == "" {
		return ""
	}
	return dir + "/"
}
