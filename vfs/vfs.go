// Package vfs mounts the catalog as a read-only file system:
//
//	files/<source>/...              the files as stored
//	tables/<schema>/<table>.csv     any table or view, also as .jsonl and .sql
//
// It has no storage or format code of its own, and may import any package below cmd.
package vfs

import (
	"context"
	"errors"
	"io/fs"
	"log/slog"
	"sync"
	"syscall"
	"time"

	"ccvfs/catalog"
	"ccvfs/engine"
	"ccvfs/tables"
)

// Config is what is mounted, and where.
type Config struct {
	At      string
	Catalog *catalog.Catalog
	Engine  *engine.Engine
	// Scratch is the folder in which open tables are rendered.
	Scratch string
}

// tree is what all nodes of a mount share.
type tree struct {
	Config
	// ctx ends with the mount. Open files and listings outlive the requests that start them.
	ctx     context.Context
	view    *catalog.View
	mounted time.Time

	mu       sync.Mutex
	listings map[string]*listing // by path in the mount
}

func (t *tree) root() *directory {
	return &directory{tree: t, name: ".", modTime: t.mounted, folder: fixed{
		{name: "files", modTime: t.mounted, folder: sources{t}},
		{name: "tables", modTime: t.mounted, folder: schemas{t}},
	}, path: "."}
}

// detach gives work on a path a context that ends with the mount, and sends its warnings to the log.
func (t *tree) detach(path string) (context.Context, context.CancelFunc) {
	return context.WithCancel(tables.WithWarnings(t.ctx, func(message string) { slog.Warn(message, "path", path) }))
}

// errno logs the reason for a failure, which the caller will know only as EIO.
func errno(request context.Context, path string, err error) syscall.Errno {
	switch {
	case err == nil:
		return 0
	case request.Err() != nil:
		return syscall.EINTR
	case !errors.Is(err, context.Canceled):
		slog.Error("cannot read", "path", path, "reason", err.Error())
	}
	return syscall.EIO
}

// lookupErrno is errno for a request that may simply name something that is not there.
func lookupErrno(request context.Context, path string, err error) syscall.Errno {
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, catalog.ErrNoSchema) || errors.Is(err, catalog.ErrNoTable) {
		return syscall.ENOENT
	}
	return errno(request, path, err)
}
