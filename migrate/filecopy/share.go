package filecopy

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"path"
	"strings"

	"golang.org/x/sync/errgroup"

	"ccvfs/backends"
	"ccvfs/backends/stores"
	"ccvfs/settings"
)

// Order asks a worker to copy some files. From and To are folders, as URLs without credentials.
type Order struct {
	From, To string
	Files    []backends.Entry
	Names    []string // for each file
	Mode     settings.WriteMode
	Verify   bool
}

// Send has a worker carry out an order, at least once, and describes each copy. Calls overlap.
type Send func(context.Context, Order) (copies []backends.Entry, err error)

// dispatch has workers make the transfers.
func (c *copier) dispatch(ctx context.Context, pending []*transfer) error {
	var files []backends.Entry
	for _, t := range pending {
		files = append(files, t.source)
	}
	group, sending := errgroup.WithContext(ctx)
	group.SetLimit(backends.GroupsAtOnce)
	for _, files := range backends.Group(files) {
		share := pending[:len(files)]
		if pending = pending[len(files):]; sending.Err() == nil {
			group.Go(func() error { return c.send(sending, files, share) })
		}
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return context.Cause(ctx)
}

func (c *copier) send(ctx context.Context, files []backends.Entry, share []*transfer) error {
	order := Order{Files: files, Mode: c.to.Settings.WriteMode, Verify: c.Verify}
	_, order.From = c.from.Locate(".")
	_, order.To = c.to.Locate(".")
	for _, t := range share {
		order.Names = append(order.Names, t.name)
	}
	copies, err := c.Send(ctx, order)
	if err != nil {
		return err
	}
	// One URL can mean two places: a disk that is not shared, or a bucket at another endpoint.
	if there, err := c.to.Stat(ctx, share[0].name); errors.Is(err, fs.ErrNotExist) || err == nil && there.Size != copies[0].Size {
		return fmt.Errorf("a worker has copied %s, but not to %s as this machine finds it", share[0].source.Path, order.To)
	} else if err != nil {
		return err
	}
	for i, t := range share {
		t.done, copies[i].Path = true, t.name
		c.memo.add(t.source, copies[i])
		c.progress(int(t.source.Size))
	}
	return nil
}

// Work carries out an order, which may come more than once. It reads only within sources, and writes only within targets.
func Work(ctx context.Context, order Order, sources, targets []stores.Root) (copies []backends.Entry, err error) {
	c := newCopier(Job{Verify: order.Verify})
	var from, to string
	if c.from, from, err = rootOf(order.From, sources); err != nil {
		return nil, fmt.Errorf("%w sources", err)
	}
	if c.to, to, err = rootOf(order.To, targets); err != nil {
		return nil, fmt.Errorf("%w targets", err)
	}
	c.to.Settings.WriteMode = order.Mode
	transfers := make([]*transfer, len(order.Files))
	for i, file := range order.Files {
		file.Path = path.Join(from, file.Path)
		transfers[i] = &transfer{source: file, name: path.Join(to, order.Names[i])}
		if !backends.ValidPath(file.Path) || !backends.ValidPath(transfers[i].name) || c.from.File != "" && file.Path != c.from.File {
			return nil, fmt.Errorf("%s is not within the worker's sources and targets", file.Path)
		}
	}
	err = each(ctx, transfers, c.copyAgain)
	for _, t := range transfers {
		copies = append(copies, t.copied)
	}
	return copies, err
}

// copyAgain is content with the same copy by another attempt.
func (c *copier) copyAgain(ctx context.Context, t *transfer) error {
	err := c.copy(ctx, t)
	if !errors.Is(err, fs.ErrExist) {
		return err
	}
	var failure error
	if t.copied, failure = c.to.Stat(ctx, t.name); failure == nil {
		t.done, failure = c.compare(ctx, t.source, t.copied)
	}
	if t.done {
		return nil
	}
	return errors.Join(err, failure)
}

// rootOf finds the root that holds a folder, and the folder's path in it.
func rootOf(folder string, roots []stores.Root) (root stores.Root, dir string, err error) {
	for _, root := range roots {
		_, address := root.Locate(".")
		if rest, ok := strings.CutPrefix(folder+"/", strings.TrimSuffix(address, "/")+"/"); ok {
			dir, err = url.PathUnescape(rest)
			return root, path.Join(".", strings.Trim(dir, "/")), err
		}
	}
	return root, "", fmt.Errorf("%s is not within the worker's", folder)
}
