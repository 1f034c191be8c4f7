package vfs

import (
	"context"
	"hash/fnv"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	fusefs "github.com/hanwen/go-fuse/v2/fs"
	"github.com/hanwen/go-fuse/v2/fuse"
)

// folder is what a directory holds.
type folder interface {
	list(ctx context.Context) ([]item, error)
	// find describes one item as it is now.
	find(ctx context.Context, name string) (item, error)
	// cheap says that find costs so little that nothing need be remembered.
	cheap() bool
}

// item is a name in a directory. One of folder, stored and render is set.
type item struct {
	name    string
	modTime time.Time

	folder folder
	stored *stored
	render renderer
}

const (
	kernelLife = 2 * time.Second // how long the kernel may trust a name that is dear to look up
	blockSize  = 1 << 20         // programs size their reads by it
)

// attributes are those that a listing shows.
func (i item) attributes() fuse.Attr {
	// Copies take on these modes, so they allow writing; the mount itself is read-only.
	attr := fuse.Attr{Mode: syscall.S_IFREG | 0o600, Nlink: 1, Blksize: blockSize}
	switch {
	case i.folder != nil:
		attr.Mode = syscall.S_IFDIR | 0o700
	case i.stored != nil:
		setSize(&attr, i.stored.entry.Size)
	default:
		attr.Size = unknownSize
	}
	attr.SetTimes(&i.modTime, &i.modTime, &i.modTime)
	return attr
}

func setSize(attr *fuse.Attr, size int64) {
	attr.Size, attr.Blocks = uint64(size), uint64(size+511)/512
}

// fixed is a folder that never changes.
type fixed []item

func (f fixed) list(context.Context) ([]item, error)              { return slices.Clone(f), nil }
func (f fixed) find(_ context.Context, name string) (item, error) { return pick(f, name) }
func (fixed) cheap() bool                                         { return false }

func pick(items []item, name string) (item, error) {
	if i := slices.IndexFunc(items, func(i item) bool { return i.name == name }); i >= 0 {
		return items[i], nil
	}
	return item{}, fs.ErrNotExist
}

type directory struct {
	fusefs.Inode
	item
	tree   *tree
	parent *directory
	path   string

	mu      sync.Mutex
	folders []item          // at the last reading
	visits  int             // to those, since
	newer   map[string]news // than listings may show
}

// news is a file that an open has found changed.
type news struct {
	item
	found  time.Time
	opened bool
}

func (d *directory) Getattr(_ context.Context, _ fusefs.FileHandle, out *fuse.AttrOut) syscall.Errno {
	out.Attr = d.attributes()
	return 0
}

func (d *directory) Lookup(ctx context.Context, name string, out *fuse.EntryOut) (*fusefs.Inode, syscall.Errno) {
	found, ok := d.tree.listed(d.path, name)
	if !ok {
		var err error
		if found, err = d.folder.find(ctx, name); err != nil {
			return nil, lookupErrno(ctx, path.Join(d.path, name), err)
		}
	}
	if existing := d.GetChild(name); existing != nil {
		if file, ok := existing.Operations().(*renderedFile); ok {
			file.lookedUp(ctx)
		}
	}
	return d.child(ctx, d.latest(found, ok), out), 0
}

// latest puts what an open has found in the place of what a listing shows.
func (d *directory) latest(found item, listed bool) item {
	const life = 10 * time.Second // of any listing, the catalog's included
	d.mu.Lock()
	defer d.mu.Unlock()
	newer, ok := d.newer[found.name]
	if ok && time.Since(newer.found) < life && (listed || !newer.opened) {
		return newer.item
	}
	delete(d.newer, found.name)
	return found
}

// child makes the node for an item. Its inode number follows from its path. Each
// version of a stored file is a node of its own, with its own size and cached pages.
func (d *directory) child(ctx context.Context, i item, out *fuse.EntryOut) *fusefs.Inode {
	where := path.Join(d.path, i.name)
	out.Attr = i.attributes()
	stable := fusefs.StableAttr{Mode: out.Mode & syscall.S_IFMT, Ino: hash(where)}
	if i.render == nil {
		out.SetAttrTimeout(time.Hour)
		if !d.folder.cheap() || i.folder != nil {
			out.SetEntryTimeout(kernelLife)
		}
	}
	switch {
	case i.folder != nil:
		return d.NewInode(ctx, &directory{item: i, tree: d.tree, parent: d, path: where}, stable)
	case i.stored != nil:
		stable.Gen = hash(i.stored.entry.Version)
		return d.NewInode(ctx, &storedFile{item: i, parent: d, path: where}, stable)
	}
	if existing := d.GetChild(i.name); existing != nil {
		if file, ok := existing.Operations().(*renderedFile); ok {
			file.update(i)
		}
	}
	return d.NewInode(ctx, &renderedFile{item: i, tree: d.tree, path: where}, stable)
}

func hash(text string) uint64 {
	h := fnv.New64a()
	_, _ = h.Write([]byte(text))
	return h.Sum64()>>1 | 2 // 0, 1 and the upper half have meanings of their own
}

// OpendirHandle lists nothing yet: programs open directories just to name files in them.
func (d *directory) OpendirHandle(context.Context, uint32) (fusefs.FileHandle, uint32, syscall.Errno) {
	return &reading{dir: d}, 0, 0
}

func (d *directory) read(ctx context.Context) (*listing, error) {
	l := d.tree.startListing(d.path, d.folder)
	if d.parent != nil && !d.folder.cheap() {
		d.parent.listAhead(d.name)
	}
	if err := l.wait(ctx); err != nil {
		return nil, err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.visits, d.folders = 0, nil
	for _, i := range l.items {
		if i.folder != nil {
			d.folders = append(d.folders, i)
		}
	}
	return l, nil
}

// listAhead lists the folders after one that is being read, more of them the
// more it looks like a walk, so that find and ls -R do not wait for each in turn.
func (d *directory) listAhead(after string) {
	const most = 32
	d.mu.Lock()
	defer d.mu.Unlock()
	withinSource := strings.HasPrefix(d.path, "files/")
	if at, ok := search(d.folders, after); ok && (withinSource || d.path == "tables") {
		for _, next := range d.folders[at+1 : min(at+1+min(4*d.visits, most), len(d.folders))] {
			d.tree.startListing(path.Join(d.path, next.name), next.folder)
		}
		d.visits++
	}
}

// reading is an open directory.
type reading struct {
	dir     *directory
	listing *listing
	next    int // counting . and ..
}

func (r *reading) Readdirent(ctx context.Context) (*fuse.DirEntry, syscall.Errno) {
	if r.listing == nil {
		l, err := r.dir.read(ctx)
		if err != nil {
			// ENOENT would pass for an empty directory.
			return nil, errno(ctx, r.dir.path, err)
		}
		r.listing = l
	}
	entry := &fuse.DirEntry{Mode: syscall.S_IFDIR, Off: uint64(r.next + 1)}
	switch at := r.next - 2; {
	case at < 0:
		entry.Name = ".."[:r.next+1]
	case at < len(r.listing.items):
		entry.Name, entry.Mode = r.listing.items[at].name, r.listing.items[at].attributes().Mode
	default:
		return nil, 0
	}
	r.next++
	entry.Ino = hash(path.Join(r.dir.path, entry.Name))
	return entry, 0
}

func (r *reading) Seekdir(_ context.Context, offset uint64) syscall.Errno {
	if r.next = int(offset); offset == 0 {
		r.listing = nil
	}
	return 0
}

// Lookup describes the items along with their names, from the same listing.
func (r *reading) Lookup(ctx context.Context, name string, out *fuse.EntryOut) (*fusefs.Inode, syscall.Errno) {
	if r.listing != nil {
		if found, ok := r.listing.find(name); ok {
			return r.dir.child(ctx, r.dir.latest(found, true), out), 0
		}
	}
	return nil, syscall.ENOENT
}
