package vfs

import (
	"context"
	"errors"
	"io"
	"path"
	"syscall"
	"time"

	fusefs "github.com/hanwen/go-fuse/v2/fs"
	"github.com/hanwen/go-fuse/v2/fuse"

	"ccvfs/backends"
	"ccvfs/catalog"
)

// sources is the folder files/.
type sources struct{ *tree }

func (s sources) list(ctx context.Context) ([]item, error) {
	var items []item
	for _, source := range s.Catalog.Sources() {
		schema, err := s.view.Schema(ctx, source.Name)
		if err != nil {
			return nil, err
		}
		items = append(items, item{name: source.Name, modTime: s.mounted, folder: files{s.tree, schema}})
	}
	return items, nil
}

func (s sources) find(ctx context.Context, name string) (item, error) {
	items, err := s.list(ctx)
	if err != nil {
		return item{}, err
	}
	return pick(items, name)
}

func (sources) cheap() bool { return false }

// files is a folder of a source.
type files struct {
	*tree
	schema *catalog.Schema
}

func (f files) cheap() bool { return !f.schema.Source.Remote }

func (f files) list(ctx context.Context) ([]item, error) {
	entries, err := f.schema.Entries(ctx)
	items := make([]item, len(entries))
	for i, entry := range entries {
		items[i] = f.describe(entry)
	}
	return items, err
}

func (f files) find(ctx context.Context, name string) (item, error) {
	entry, err := f.schema.Entry(ctx, name)
	return f.describe(entry), err
}

func (f files) describe(entry backends.Entry) item {
	i := item{name: path.Base(entry.Path), modTime: entry.ModTime}
	if entry.ModTime.IsZero() {
		i.modTime = f.mounted
	}
	switch {
	case entry.Dir:
		i.folder = files{f.tree, f.schema.Folder(entry)}
	case entry.Format != "": // its store renders it, so its size is as unknown as a table's
		i.render = func(ctx context.Context, to io.Writer) error { return f.copy(ctx, i.name, to) }
	default:
		i.stored = &stored{f.schema.Source, entry}
	}
	return i
}

func (f files) copy(ctx context.Context, name string, to io.Writer) error {
	entry, err := f.schema.Entry(ctx, name)
	if err != nil {
		return err
	}
	file, err := f.schema.Source.Open(ctx, entry)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = io.Copy(to, io.NewSectionReader(file, 0, file.Entry().Size))
	return err
}

// stored is one version of a file.
type stored struct {
	source *catalog.Source
	entry  backends.Entry
}

type storedFile struct {
	fusefs.Inode
	item
	parent *directory
	path   string
}

func (f *storedFile) Getattr(_ context.Context, _ fusefs.FileHandle, out *fuse.AttrOut) syscall.Errno {
	out.Attr = f.attributes()
	out.SetTimeout(time.Hour)
	return 0
}

// Open answers ESTALE if the file has changed. The kernel then looks it up again, and opens that.
func (f *storedFile) Open(request context.Context, _ uint32) (fusefs.FileHandle, uint32, syscall.Errno) {
	if current, err := f.current(request); err != nil {
		return nil, 0, lookupErrno(request, f.path, err)
	} else if !current {
		return nil, 0, syscall.ESTALE
	}
	h := &storedHandle{path: f.path, size: f.stored.entry.Size}
	ctx, cancel := f.parent.tree.detach(f.path)
	err := interruptibly(request, cancel, func() (err error) {
		h.file, err = f.stored.open(ctx)
		return err
	})
	if h.cancel = cancel; err != nil {
		_ = h.Release(request)
		if errors.Is(err, backends.ErrChanged) {
			return nil, 0, syscall.ESTALE
		}
		return nil, 0, errno(request, f.path, err)
	}
	// Reads go straight to the store's own read-ahead, which is far wider than the kernel's.
	if _, held := h.file.(*backends.Held); !held {
		return h, fuse.FOPEN_DIRECT_IO, 0
	}
	return h, 0, 0
}

// current looks at a remote file again, since its node may come from a listing.
// It trusts the node that the last look made, or a busy log could never be opened.
func (f *storedFile) current(ctx context.Context) (bool, error) {
	d, version := f.parent, f.stored.entry.Version
	d.mu.Lock()
	newer, ok := d.newer[f.name]
	trusted := ok && !newer.opened && newer.stored.entry.Version == version
	if newer.opened = true; trusted {
		d.newer[f.name] = newer
	}
	d.mu.Unlock()
	if trusted || d.folder.cheap() {
		return true, nil
	}
	now, err := d.folder.find(ctx, f.name)
	if err != nil || now.stored == nil || now.stored.entry.Version == version {
		return now.stored != nil, err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.newer == nil {
		d.newer = map[string]news{}
	}
	d.newer[f.name] = news{item: now, found: time.Now()}
	return false, nil
}

// interruptibly cancels work if the request is interrupted before it ends.
func interruptibly(request context.Context, cancel context.CancelFunc, work func() error) error {
	stop := context.AfterFunc(request, cancel)
	err := work()
	if !stop() {
		return context.Canceled
	}
	return err
}

type storedHandle struct {
	path   string
	size   int64
	cancel context.CancelFunc
	file   backends.File
}

// open reads a small file at once, so that it stays as it was whatever happens to it.
func (s *stored) open(ctx context.Context) (backends.File, error) {
	const small = 1 << 20
	if s.entry.Size > small {
		return s.source.Open(ctx, s.entry)
	}
	held, err := backends.Hold(ctx, s.source, s.entry)
	if err != nil {
		return nil, err
	}
	return held, nil
}

func (h *storedHandle) Read(request context.Context, dest []byte, offset int64) (fuse.ReadResult, syscall.Errno) {
	offset = min(offset, h.size)
	dest = dest[:min(int64(len(dest)), h.size-offset)]
	if len(dest) == 0 {
		return fuse.ReadResultData(nil), 0
	}
	var err error
	if remote, ok := h.file.(interface {
		Await(ctx context.Context, p []byte, offset int64) (int, error)
	}); ok {
		_, err = remote.Await(request, dest, offset)
	} else {
		_, err = h.file.ReadAt(dest, offset)
	}
	if local, ok := h.file.(interface{ Intact() error }); ok && err == nil {
		err = local.Intact()
	} else if err == nil && offset+int64(len(dest)) == h.size {
		_, err = h.file.Check() // so that a mix of two versions never reaches its end
	}
	return fuse.ReadResultData(dest), errno(request, h.path, err)
}

func (h *storedHandle) Release(context.Context) syscall.Errno {
	if h.cancel(); h.file != nil {
		_ = h.file.Close()
	}
	return 0
}
