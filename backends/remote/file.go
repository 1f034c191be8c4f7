package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"time"

	"golang.org/x/sync/errgroup"

	"ccvfs/backends"
)

// Open accepts a file that has only grown, where files can. If none of it has
// been read before, so that entry has no seal, it opens the file as it is now.
func (s *Store) Open(ctx context.Context, entry backends.Entry) (backends.File, error) {
	full, err := s.resolve(ctx, entry.Path)
	if err == nil {
		err = s.settle(ctx, entry)
	}
	if err != nil {
		return nil, s.explain(entry.Path, err)
	}
	if renderer, ok := s.driver.(Renderer); ok && entry.Format != "" {
		return s.render(ctx, renderer, entry, full)
	}
	f := s.newFile(ctx, entry, full)
	if s.traits.Pinned {
		return f, nil
	}
	look := f.seal
	if entry.Seal != "" && entry.Size > smallFile {
		look = f.now // compare reads the ends, if it must
	}
	now, err := look()
	if err == nil && entry.Seal == "" && now.Size > entry.Size {
		_ = f.Close()
		entry, f = now, s.newFile(ctx, now, full)
		now, err = f.seal()
	}
	if err == nil && entry.Seal != "" && entry.Seal != f.entry.Seal {
		err = s.explain(entry.Path, backends.ErrChanged)
	}
	if err == nil {
		f.grown, err = f.compare(now)
	}
	if err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return f, nil
}

// settle waits out the tick in which a file was written. A second write within
// it would not show in the version, and leave what was read in caches for good.
func (s *Store) settle(ctx context.Context, entry backends.Entry) error {
	const slack = 20 * time.Millisecond // file times come from a coarse clock
	if wait := time.Until(entry.ModTime.Add(s.traits.Tick)); wait > -slack && wait <= s.traits.Tick && s.traits.Tick > 0 {
		return Sleep(ctx, wait+slack)
	}
	return nil
}

type file struct {
	*window
	store *Store
	entry backends.Entry
	full  string
	grown bool // at Open
}

func (s *Store) newFile(ctx context.Context, entry backends.Entry, full string) *file {
	f := &file{store: s, entry: entry, full: full}
	f.window = newWindow(ctx, entry.Size, cmp.Or(s.traits.Request, mostRequest), &s.buffered, f.fetch)
	return f
}

func (f *file) Entry() backends.Entry { return f.entry }

// fetch fills p. A read that breaks resumes at its offset, with its attempts renewed.
func (f *file) fetch(ctx context.Context, p []byte, offset int64) error {
	target := backends.Entry{Path: f.full, Size: f.size, Version: f.entry.Version}
	for len(p) > 0 {
		err := f.store.link.Do(ctx, func(ctx context.Context) error {
			n, err := f.store.driver.Read(ctx, target, p, offset)
			if p, offset = p[n:], offset+int64(n); n > 0 && !permanent(err) {
				return nil
			} else if err == nil || err == io.EOF { //nolint:errorlint // what io.ReadFull returns for an empty body
				return io.ErrUnexpectedEOF
			}
			return err
		})
		if err != nil {
			return f.store.explain(f.entry.Path, gone(err))
		}
	}
	return nil
}

// gone turns the error for a file that is missing into that for one that has changed.
func gone(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return backends.ErrChanged
	}
	return err
}

// seal sums the ends of the file into its entry, and then looks at it again.
func (f *file) seal() (backends.Entry, error) {
	seal, err := f.sumEnds(func(_ context.Context, p []byte, offset int64) error {
		_, err := f.ReadAt(p, offset)
		return err
	})
	if err != nil {
		return backends.Entry{}, err
	}
	f.entry.Seal = seal
	return f.now()
}

// sumEnds sums the first and last bytes of this version, which appending leaves alone.
func (f *file) sumEnds(read func(context.Context, []byte, int64) error) (string, error) {
	length := min(f.size, 1024)
	ends := make([]byte, 2*length)
	var both errgroup.Group
	both.Go(func() error { return read(f.ctx, ends[:length], 0) })
	both.Go(func() error { return read(f.ctx, ends[length:], f.size-length) })
	err := both.Wait()
	return fmt.Sprint(crc32.ChecksumIEEE(ends)), err
}

func (f *file) now() (backends.Entry, error) {
	now, err := f.store.stat(f.ctx, f.full)
	now.Path = f.entry.Path
	return now, f.store.explain(f.entry.Path, gone(err))
}

func (f *file) compare(now backends.Entry) (grown bool, err error) {
	if now.Version == f.entry.Version {
		return false, nil
	}
	if now.Size > f.size {
		if seal, err := f.sumEnds(f.fetch); err != nil || seal == f.entry.Seal {
			return err == nil, err
		}
	}
	return false, f.store.explain(f.entry.Path, backends.ErrChanged)
}

func (f *file) Check() (bool, error) {
	// Open has read a small file whole, and checked it.
	if f.store.traits.Pinned || f.size <= smallFile {
		return f.grown, nil
	}
	now, err := f.now()
	if err != nil {
		return false, err
	}
	return f.compare(now)
}

func (s *Store) render(ctx context.Context, renderer Renderer, entry backends.Entry, full string) (backends.File, error) {
	data, err := renderer.Render(ctx, entry)
	if err != nil {
		return nil, s.explain(entry.Path, gone(err))
	}
	now, err := s.stat(ctx, full)
	if err == nil && now.Version != entry.Version {
		err = backends.ErrChanged
	}
	if err != nil {
		return nil, s.explain(entry.Path, gone(err))
	}
	entry.Size = int64(len(data))
	return &backends.Held{Version: entry, Data: data}, nil
}
