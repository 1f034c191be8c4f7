// Package glob finds the files of a store that match a pattern. Of this module it imports only backends.
package glob

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync"
	"syscall"

	"golang.org/x/sync/errgroup"

	"ccvfs/backends"
)

// IsPattern reports whether a name has any of * ? [ {.
func IsPattern(name string) bool { return strings.ContainsAny(name, "*?[{") }

// Escape makes a pattern that matches only name.
func Escape(name string) string {
	return strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, "{", `\{`).Replace(name)
}

// Files lists the matching files, sorted by path. In a pattern, * ? and [a-z]
// stay within a name, {a,b} is either, and ** is any number of folders. The
// suffix matches in any case. Only folders that could hold a match are listed,
// and wildcards pass over whatever skip, which may be nil, reports.
func Files(ctx context.Context, store backends.Store, pattern string, skip func(backends.Entry) bool) ([]backends.Entry, error) {
	const listingsAtOnce = 32
	w := &walk{store: store, skip: skip}
	w.group, ctx = errgroup.WithContext(ctx)
	w.group.SetLimit(listingsAtOnce)
	patterns, err := expand(pattern)
	if err != nil {
		return nil, err
	}
	for _, pattern := range patterns {
		w.group.Go(func() error { return w.visit(ctx, ".", strings.Split(pattern, "/")) })
	}
	err = w.group.Wait()
	slices.SortFunc(w.found, func(a, b backends.Entry) int { return strings.Compare(a.Path, b.Path) })
	return slices.CompactFunc(w.found, func(a, b backends.Entry) bool { return a.Path == b.Path }), err
}

// Match reports whether Files would find a file with this path.
func Match(pattern, name string) bool {
	patterns, _ := expand(pattern) // a bad one matches nothing
	return slices.ContainsFunc(patterns, func(one string) bool { return matchAll(strings.Split(one, "/"), strings.Split(name, "/")) })
}

func matchAll(parts, names []string) bool {
	switch {
	case len(parts) == 0 || len(names) == 0:
		return len(parts) == len(names)
	case parts[0] == "**":
		return len(parts) == 1 || matchAll(parts[1:], names) || matchAll(parts, names[1:])
	}
	return matches(parts[0], names[0]) && matchAll(parts[1:], names[1:])
}

// expand spells out the braces.
func expand(pattern string) ([]string, error) {
	const most = 1024
	negations := strings.NewReplacer(`\\`, `\\`, `\[`, `\[`, "[!", "[^") // as shells spell them
	var plain []string
	for open := []string{pattern}; len(open) > 0; open = open[1:] {
		start := strings.LastIndex(strings.ReplaceAll(open[0], `\{`, "__"), "{")
		choices, after, closed := strings.Cut(open[0][start+1:], "}")
		if start < 0 || !closed {
			plain = append(plain, path.Clean(negations.Replace(open[0])))
			continue
		}
		for choice := range strings.SplitSeq(choices, ",") {
			open = append(open, open[0][:start]+choice+after)
		}
		if len(open)+len(plain) > most {
			return nil, fmt.Errorf("%s has more than %d choices", pattern, most)
		}
	}
	for _, one := range plain {
		if _, err := path.Match(one, ""); err != nil || !fs.ValidPath(one) {
			return nil, fmt.Errorf("%s is not a pattern for files within the source", pattern)
		}
	}
	return plain, nil
}

type walk struct {
	store backends.Store
	skip  func(backends.Entry) bool
	group *errgroup.Group

	mu    sync.Mutex
	found []backends.Entry
}

func (w *walk) visit(ctx context.Context, dir string, parts []string) error {
	for len(parts) > 1 && !strings.ContainsAny(parts[0], `*?[\`) {
		dir, parts = path.Join(dir, parts[0]), parts[1:]
	}
	entries, err := w.store.List(ctx, dir)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return nil
	} else if err != nil {
		return err
	}
	for _, entry := range entries {
		if w.skip == nil || !w.skip(entry) {
			if err := w.match(ctx, entry, parts); err != nil {
				return err
			}
		}
	}
	return ctx.Err()
}

func (w *walk) match(ctx context.Context, entry backends.Entry, parts []string) error {
	deep := parts[0] == "**"
	switch {
	case deep && len(parts) > 1:
		if err := w.match(ctx, entry, parts[1:]); err != nil || !entry.Dir {
			return err
		}
	case !deep && !matches(parts[0], path.Base(entry.Path)), !entry.Dir && len(parts) > 1:
		return nil
	case !entry.Dir:
		w.mu.Lock()
		defer w.mu.Unlock()
		w.found = append(w.found, entry)
		return nil
	}
	if !deep {
		parts = parts[1:]
	}
	visit := func() error { return w.visit(ctx, entry.Path, parts) }
	if len(parts) == 0 || w.group.TryGo(visit) {
		return nil
	}
	return visit()
}

func matches(pattern, name string) bool {
	suffix := pattern[strings.LastIndexAny(pattern, `*?]\`)+1:]
	if dot := strings.IndexByte(suffix, '.'); dot >= 0 && len(suffix)-dot <= len(name) {
		suffix = suffix[dot:]
		if stem := len(name) - len(suffix); strings.EqualFold(name[stem:], suffix) {
			name = name[:stem] + suffix
		}
	}
	matched, _ := path.Match(pattern, name) // expand has checked it
	return matched
}
