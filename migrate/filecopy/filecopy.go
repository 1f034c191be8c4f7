// Package filecopy copies whole files from any store to any other. Of this
// module it imports only backends and settings.
package filecopy

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"ccvfs/backends"
	"ccvfs/backends/stores"
	"ccvfs/settings"
)

// Job is one copy.
type Job struct {
	// From is a file, a folder or a glob. To is a folder, or the new name of a single file.
	From, To string
	Settings settings.Settings
	// Verify reads each copy back and compares it with its source. Sizes are always checked.
	Verify bool
	// Memos is a folder in which to note what was copied, so that a rerun need not compare it. It may be empty.
	Memos string
	// Start, if set, is told how many bytes there are to copy, and returns what to tell as they are. Those calls may overlap.
	Start func(bytes int64) (progress func(bytes int))
	// Send, if set, has workers do the copying.
	Send Send
}

// Summary is what a job did, even one that failed.
type Summary struct {
	Copied, Skipped int
	Bytes           int64
}

// Many small files at once hide latency. A large one fills the line alone, and takes memory.
const (
	filesAtOnce = 32
	largeAtOnce = 4
	largeFile   = 8 << 20
)

// Run skips files that are there with the same content. Under writeMode
// nonConflict, it copies nothing if any name is taken by other content.
func Run(ctx context.Context, job Job) (Summary, error) {
	c := newCopier(job)
	defer c.close()
	transfers, err := c.plan(ctx)
	if err != nil {
		return Summary{}, err
	}
	var (
		summary Summary
		pending []*transfer
		total   int64
	)
	for _, t := range transfers {
		if !t.done {
			pending, total = append(pending, t), total+t.source.Size
		}
	}
	if job.Start != nil && len(pending) > 0 {
		c.progress = job.Start(total)
	}
	if job.Send != nil {
		err = c.dispatch(ctx, pending)
	} else {
		err = each(ctx, pending, c.copy)
	}
	for _, t := range pending {
		if t.done {
			summary.Copied, summary.Bytes = summary.Copied+1, summary.Bytes+t.source.Size
		}
	}
	if summary.Skipped = len(transfers) - len(pending); err == nil {
		err = c.clear(ctx, transfers)
	}
	return summary, err
}

type copier struct {
	Job
	from, to stores.Root
	existing map[string]backends.Entry // in the folders that files go to
	wanted   map[string]bool           // the files' own names, which no other may be given
	memo     *memo
	progress func(bytes int)
	buffers  sync.Pool
	large    chan struct{}
}

func newCopier(job Job) *copier {
	return &copier{Job: job, progress: func(int) {}, large: make(chan struct{}, largeAtOnce)}
}

// transfer is one file on its way.
type transfer struct {
	source backends.Entry
	name   string
	done   bool
	copied backends.Entry
}

func (c *copier) close() {
	for _, root := range []stores.Root{c.from, c.to} {
		if root.Store != nil {
			_ = root.Close()
		}
	}
	c.memo.close()
}

// each stops at the first failure.
func each[T any](ctx context.Context, items []T, do func(context.Context, T) error) error {
	group, ctx := errgroup.WithContext(ctx)
	var next atomic.Int64
	for range min(filesAtOnce, len(items)) {
		group.Go(func() (err error) {
			for i := next.Add(1); i <= int64(len(items)) && err == nil; i = next.Add(1) {
				if err = context.Cause(ctx); err == nil {
					err = do(ctx, items[i-1])
				}
			}
			return err
		})
	}
	return group.Wait()
}

// admit waits until there is room to work on a file.
func (c *copier) admit(file backends.Entry) (leave func()) {
	if file.Size <= largeFile {
		return func() {}
	}
	c.large <- struct{}{}
	return func() { <-c.large }
}

func (c *copier) copy(ctx context.Context, t *transfer) (err error) {
	defer c.admit(t.source)()
	file, err := c.from.Open(ctx, t.source)
	if err != nil {
		return c.about(t, err)
	}
	defer file.Close()
	t.source = file.Entry()
	upload, err := c.to.Create(ctx, t.name)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, upload.Discard()) }()
	err = c.scan(ctx, file, func(block []byte, _ int64) error {
		_, err := upload.Write(block)
		c.progress(len(block))
		return err
	})
	if err == nil {
		err = upload.Finish()
	}
	if err == nil {
		err = upload.Publish(c.to.Settings.WriteMode == settings.Overwrite)
	}
	if err == nil {
		err = c.check(ctx, t)
	}
	t.done = err == nil
	return c.about(t, err)
}

func (c *copier) about(t *transfer, err error) error {
	if err != nil {
		return fmt.Errorf("copying %s: %w", t.source.Path, err)
	}
	return nil
}

// check removes a copy that is wrong.
func (c *copier) check(ctx context.Context, t *transfer) error {
	copied, err := c.to.Stat(ctx, t.name)
	right := copied.Size == t.source.Size
	if err == nil && right && c.Verify {
		right, err = c.compare(ctx, t.source, copied)
	}
	switch {
	case err != nil:
		return err
	case !right:
		return errors.Join(errors.New("the copy differs from the file"), c.to.Remove(ctx, t.name))
	}
	t.copied = copied
	c.memo.add(t.source, copied)
	return nil
}

// scan passes a whole file to visit, and fails if it changed meanwhile.
func (c *copier) scan(ctx context.Context, file backends.File, visit func(block []byte, offset int64) error) error {
	buffer := c.buffer()
	defer c.buffers.Put(buffer)
	if remote, ok := file.(interface{ ExpectScan() }); ok {
		remote.ExpectScan()
	}
	for offset, size := int64(0), file.Entry().Size; offset < size; offset += blockSize {
		block := buffer[:min(blockSize, size-offset)]
		if _, err := file.ReadAt(block, offset); err != nil {
			return err
		}
		if err := errors.Join(context.Cause(ctx), visit(block, offset)); err != nil {
			return err
		}
	}
	_, err := file.Check()
	return err
}

const blockSize = 512 << 10

func (c *copier) buffer() *[blockSize]byte {
	if buffer, ok := c.buffers.Get().(*[blockSize]byte); ok {
		return buffer
	}
	return new([blockSize]byte)
}

var errDiffers = errors.New("the files differ")

// compare reads both files, as far as they are equal.
func (c *copier) compare(ctx context.Context, source, target backends.Entry) (equal bool, err error) {
	original, err := c.from.Open(ctx, source)
	if err != nil {
		return false, err
	}
	defer original.Close()
	copied, err := c.to.Open(ctx, target)
	if err != nil {
		return false, err
	}
	defer copied.Close()
	if original.Entry().Size != copied.Entry().Size {
		return false, nil
	}
	buffer := c.buffer()
	defer c.buffers.Put(buffer)
	err = c.scan(ctx, original, func(block []byte, offset int64) error {
		_, err := copied.ReadAt(buffer[:len(block)], offset)
		if err == nil && !bytes.Equal(block, buffer[:len(block)]) {
			return errDiffers
		}
		return err
	})
	if errors.Is(err, errDiffers) {
		return false, nil
	}
	return err == nil, err
}
