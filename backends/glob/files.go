package glob

import (
	"context"
	"path"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"ccvfs/backends"
)

// Files lists the files that match a pattern, sorted by path. Only folders that could hold
// a match are listed, each once, and wildcards pass over whatever skip, which may be nil, reports.
func Files(ctx context.Context, store backends.Store, pattern string, skip func(backends.Entry) bool) ([]backends.Entry, error) {
	const listingsAtOnce = 32
	compiled, err := Compile(pattern)
	if err != nil {
		return nil, err
	}
	w := &walk{store: store, skip: skip}
	w.group, ctx = errgroup.WithContext(ctx)
	w.group.SetLimit(listingsAtOnce)
	w.group.Go(func() error { return w.visit(ctx, ".", compiled) })
	err = w.group.Wait()
	// Folders mostly come whole, which leaves little for the second sort to do.
	slices.SortFunc(w.found, func(a, b []backends.Entry) int { return backends.ByPath(a[0], b[0]) })
	found := slices.Concat(w.found...)
	slices.SortFunc(found, backends.ByPath)
	return found, err
}

type walk struct {
	store backends.Store
	skip  func(backends.Entry) bool
	group *errgroup.Group

	mu    sync.Mutex
	found [][]backends.Entry // by folder
}

func (w *walk) visit(ctx context.Context, dir string, p Pattern) (err error) {
	folders := p.folders()
	if folders == nil {
		folders, err = w.list(ctx, dir, p)
	}
	for _, name := range folders {
		visit := func() error { return w.visit(ctx, path.Join(dir, name), p.enter(name)) }
		if err == nil && !w.group.TryGo(visit) {
			err = visit()
		}
	}
	return err
}

// list keeps the matching files of a folder, and names the folders in it that could hold more.
func (w *walk) list(ctx context.Context, dir string, p Pattern) (folders []string, err error) {
	entries, err := w.store.List(ctx, dir)
	if backends.IsMissing(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	files := make([]backends.Entry, 0, len(entries))
	for _, entry := range entries {
		name := path.Base(entry.Path)
		switch wanted := entry.Dir && len(p.enter(name)) > 0 || !entry.Dir && p.takes(name); {
		case !wanted, w.skip != nil && w.skip(entry):
		case entry.Dir:
			folders = append(folders, name)
		default:
			files = append(files, entry)
		}
	}
	if len(files) > 0 {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.found = append(w.found, files)
	}
	return folders, ctx.Err()
}
