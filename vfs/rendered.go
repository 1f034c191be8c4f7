package vfs

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"syscall"

	fusefs "github.com/hanwen/go-fuse/v2/fs"
	"github.com/hanwen/go-fuse/v2/fuse"
)

// unknownSize is what a listing shows for a file that has yet to be rendered.
// Any guess could be too small, and a program that trusted it would make a cut
// copy that looks complete. With this one, it meets the end early and fails.
const unknownSize = 1 << 40

var errListedSize = errors.New("a program has gone by the listed size, which is not the table's; give it the file as standard input")

// renderedFile is rendered anew for each open. A program that asks for the size
// of the file it has open, as rsync, tar, tail and cp do, waits and is told the truth.
//
// The kernel sends stat and fstat as the same request. But it may cache nothing
// of this file, so a stat always comes right after a lookup by the same thread.
type renderedFile struct {
	fusefs.Inode
	tree *tree
	path string

	mu sync.Mutex
	item
	handles []*renderedHandle
	byName  map[uint32]bool // threads whose last request was a lookup
}

type renderedHandle struct {
	*spool
	file   *renderedFile
	thread uint32
}

func threadOf(request context.Context) uint32 {
	if caller, ok := fuse.FromContext(request); ok {
		return caller.Pid
	}
	return 0
}

// streams reports whether a request is from a program that asks for the size of
// its input but reads to the end whatever it is told, and so need not wait for it.
func streams(request context.Context) bool {
	program, _ := os.ReadFile(fmt.Sprintf("/proc/%d/comm", threadOf(request))) // an unknown one waits
	return slices.Contains([]string{"cat", "grep", "sed", "cut", "awk", "gawk", "mawk"}, strings.TrimSpace(string(program)))
}

func (f *renderedFile) update(i item) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.item = i
}

func (f *renderedFile) lookedUp(request context.Context) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if len(f.handles) > 0 {
		f.byName[threadOf(request)] = true
	}
}

// asked returns the file's attributes, and the open handle that a request is about, if any.
func (f *renderedFile) asked(request context.Context) (item, *renderedHandle) {
	f.mu.Lock()
	defer f.mu.Unlock()
	thread := threadOf(request)
	defer delete(f.byName, thread)
	if f.byName[thread] || len(f.handles) == 0 {
		return f.item, nil
	}
	for _, h := range slices.Backward(f.handles) {
		if h.thread == thread {
			return f.item, h
		}
	}
	return f.item, f.handles[len(f.handles)-1]
}

func (f *renderedFile) Access(request context.Context, mask uint32) syscall.Errno {
	if f.asked(request); mask&^fuse.R_OK != 0 {
		return syscall.EACCES
	}
	return 0
}

func (f *renderedFile) Getattr(request context.Context, _ fusefs.FileHandle, out *fuse.AttrOut) syscall.Errno {
	i, h := f.asked(request)
	if out.Attr = i.attributes(); h == nil || streams(request) {
		return 0
	}
	size, err := h.size(request)
	setSize(&out.Attr, size)
	return errno(request, f.path, err)
}

// Open waits for the first bytes, by when the table's files are open and so keep their version.
func (f *renderedFile) Open(request context.Context, _ uint32) (fusefs.FileHandle, uint32, syscall.Errno) {
	i, _ := f.asked(request)
	s, err := f.tree.startSpool(f.path, i.render)
	if err != nil {
		return nil, 0, errno(request, f.path, err)
	}
	if _, err := s.await(request, 1); err != nil {
		s.close()
		return nil, 0, lookupErrno(request, f.path, err)
	}
	h := &renderedHandle{s, f, threadOf(request)}
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.handles = append(f.handles, h); len(f.handles) == 1 {
		f.byName = map[uint32]bool{}
	}
	return h, fuse.FOPEN_DIRECT_IO, 0
}

func (h *renderedHandle) Read(request context.Context, dest []byte, offset int64) (fuse.ReadResult, syscall.Errno) {
	h.file.asked(request)
	length, err := h.await(request, offset+int64(len(dest)))
	if err == nil && offset > max(length, unknownSize/2) {
		err = errListedSize // an end of file here would pass for the true one
	}
	if err != nil {
		return nil, errno(request, h.file.path, err)
	}
	return fuse.ReadResultFd(h.scratch.Fd(), offset, int(max(min(length-offset, int64(len(dest))), 0))), 0
}

func (h *renderedHandle) Release(context.Context) syscall.Errno {
	h.file.mu.Lock()
	h.file.handles = slices.DeleteFunc(h.file.handles, func(other *renderedHandle) bool { return other == h })
	h.file.mu.Unlock()
	h.close()
	return 0
}
