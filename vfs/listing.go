package vfs

import (
	"context"
	"slices"
	"strings"
	"time"
)

const listingLife = 3 * time.Second

// listing is a folder's items, which those who want them at about the same time share.
type listing struct {
	done  chan struct{}
	items []item // sorted by name
	err   error
}

// startListing lists a folder in the background, unless a listing of it is still fresh.
func (t *tree) startListing(path string, f folder) *listing {
	t.mu.Lock()
	defer t.mu.Unlock()
	if l := t.listings[path]; l != nil {
		return l
	}
	l := &listing{done: make(chan struct{})}
	t.listings[path] = l
	forget := func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		delete(t.listings, path)
	}
	go func() {
		defer close(l.done)
		ctx, cancel := t.detach(path)
		defer cancel()
		l.items, l.err = f.list(ctx)
		slices.SortFunc(l.items, func(a, b item) int { return strings.Compare(a.name, b.name) })
		if l.err != nil || f.cheap() {
			forget()
		} else {
			time.AfterFunc(listingLife, forget)
		}
	}()
	return l
}

// listed finds an item in a listing that is complete and still fresh.
func (t *tree) listed(path, name string) (item, bool) {
	t.mu.Lock()
	l := t.listings[path]
	t.mu.Unlock()
	if l == nil {
		return item{}, false
	}
	select {
	case <-l.done:
		return l.find(name)
	default:
		return item{}, false
	}
}

func (l *listing) wait(ctx context.Context) error {
	select {
	case <-l.done:
		return l.err
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (l *listing) find(name string) (item, bool) {
	if i, ok := search(l.items, name); ok {
		return l.items[i], true
	}
	return item{}, false
}

func search(items []item, name string) (int, bool) {
	return slices.BinarySearchFunc(items, name, func(i item, name string) int { return strings.Compare(i.name, name) })
}
