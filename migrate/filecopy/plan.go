package filecopy

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"ccvfs/backends"
	"ccvfs/backends/glob"
	"ccvfs/backends/stores"
	"ccvfs/settings"
)

// plan opens both stores, gives each file its name, and marks those that are already there.
func (c *copier) plan(ctx context.Context) ([]*transfer, error) {
	files, single, err := c.openSource(ctx)
	if err != nil {
		return nil, err
	}
	name, err := c.openTarget(ctx, single)
	if err != nil {
		return nil, err
	}
	if name != "" && len(files) > 1 {
		return nil, fmt.Errorf("fileName is for one file, but %d match", len(files))
	}
	transfers := make([]*transfer, len(files))
	for i, file := range files {
		transfers[i] = &transfer{source: file, name: name}
		if name == "" {
			transfers[i].name = file.Path + suffixOf(file)
		}
	}
	if err := c.survey(ctx, transfers); err != nil {
		return nil, err
	}
	c.memo = openMemo(c.Memos, c.from, c.to)
	c.wanted = map[string]bool{}
	for _, t := range transfers {
		c.wanted[t.name] = true
	}
	return transfers, each(ctx, transfers, c.place)
}

// suffixOf lets other programs open a document that its store renders.
func suffixOf(file backends.Entry) string {
	return map[string]string{"excel": ".xlsx", "text": ".txt"}[file.Format]
}

// openSource also reports whether From names one file, rather than a folder or a glob.
func (c *copier) openSource(ctx context.Context) (files []backends.Entry, single bool, err error) {
	location, err := stores.Parse(c.From)
	if err != nil {
		return nil, false, err
	}
	folder, pattern := location.Pattern()
	if !strings.Contains(pattern, "*") { // a name such as a[1].csv may be meant as it is
		name, err := find(ctx, location, c.Settings, &c.from)
		switch {
		case name != "":
			file, err := c.from.Stat(ctx, name)
			return []backends.Entry{file}, true, err
		case err == nil:
			files, err = glob.Files(ctx, c.from, "**", unfinished)
			return files, false, err
		case pattern == "" || !errors.Is(err, fs.ErrNotExist):
			return nil, false, err
		}
	}
	if _, err = find(ctx, folder, c.Settings, &c.from); err != nil {
		return nil, false, err
	}
	if files, err = glob.Files(ctx, c.from, pattern, unfinished); err == nil && len(files) == 0 {
		err = fmt.Errorf("no file matches %s", location)
	}
	return files, false, err
}

// unfinished reports whether a file is one that ccvfs is still writing.
func unfinished(file backends.Entry) bool {
	matched, _ := path.Match(".ccvfs-*.tmp", path.Base(file.Path))
	return matched
}

// find opens a location that exists into root, and gives the file's path if it is one.
func find(ctx context.Context, location stores.Location, s settings.Settings, root *stores.Root) (file string, err error) {
	opened, err := location.Open(s)
	if err != nil {
		return "", err
	}
	if file, err = opened.FindFile(ctx); err != nil {
		return "", errors.Join(err, opened.Close())
	}
	*root = opened
	return file, nil
}

// openTarget gives the name that the one file takes, if To or fileName says so.
// As with cp, To is that name unless it ends in a slash or is a folder already.
func (c *copier) openTarget(ctx context.Context, single bool) (name string, err error) {
	location, err := stores.Parse(c.To)
	if err != nil {
		return "", err
	}
	s, err := location.Settings(c.Settings)
	if err != nil {
		return "", err
	}
	if name = s.FileName; single && name == "" && location.Path != "" && !strings.HasSuffix(location.Path, "/") {
		var there stores.Root
		file, err := find(ctx, location, c.Settings, &there)
		if err == nil {
			err = there.Close()
		}
		if file != "" || errors.Is(err, fs.ErrNotExist) {
			location.Path, name = path.Dir(location.Path), path.Base(location.Path)
		} else if err != nil {
			return "", err
		}
	}
	c.to, err = location.OpenTarget(c.Settings)
	if err == nil && c.to.File != "" {
		err = fmt.Errorf("%s is a file, not a folder", location)
	}
	return name, err
}

// survey lists the folders that files go to.
func (c *copier) survey(ctx context.Context, transfers []*transfer) error {
	folders := map[string]bool{}
	for _, t := range transfers {
		folders[path.Dir(t.name)] = true
	}
	var mu sync.Mutex
	c.existing = map[string]backends.Entry{}
	return each(ctx, slices.Collect(maps.Keys(folders)), func(ctx context.Context, folder string) error {
		entries, err := c.to.List(ctx, folder)
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		mu.Lock()
		defer mu.Unlock()
		for _, entry := range entries {
			c.existing[entry.Path] = entry
		}
		return err
	})
}

// place decides what becomes of a file whose name may be taken. Under append,
// it tries a_2.csv, a_3.csv and so on, so that a rerun finds its own copy.
func (c *copier) place(ctx context.Context, t *transfer) (err error) {
	dir, base := path.Split(t.name)
	stem, _, _ := strings.Cut(base[1:], ".")
	stem = base[:1] + stem
	for number := 1; ; {
		there, taken := c.existing[t.name]
		if !taken {
			return nil
		}
		if t.done, err = c.same(ctx, t.source, there); t.done || err != nil {
			return c.about(t, err)
		}
		switch mode := c.to.Settings.WriteMode; {
		case mode == settings.Append:
			for again := true; again; again = c.wanted[t.name] {
				number++
				t.name = fmt.Sprint(dir, stem, "_", number, base[len(stem):])
			}
		case mode == settings.Overwrite && !there.Dir:
			return nil
		case there.Dir:
			return c.about(t, errors.New("a folder has its name"))
		default:
			_, address := c.to.Locate(t.name)
			return fmt.Errorf("%s exists with other content; set writeMode to overwrite or append", address)
		}
	}
}

func (c *copier) same(ctx context.Context, source, target backends.Entry) (bool, error) {
	switch {
	case target.Dir, source.Size != target.Size && source.Format == "":
		return false, nil
	case c.memo.has(source, target) && !c.Verify:
		return true, nil
	}
	defer c.admit(source)()
	equal, err := c.compare(ctx, source, target)
	if equal {
		c.memo.add(source, target)
	}
	return equal, err
}

// clear ends an overwrite under fileName, by removing the other files that start with that name.
func (c *copier) clear(ctx context.Context, transfers []*transfer) error {
	prefix := c.to.Settings.FileName
	if prefix == "" || c.to.Settings.WriteMode != settings.Overwrite || len(transfers) == 0 {
		return nil
	}
	_, source := c.from.Locate(transfers[0].source.Path)
	var old []string
	for name, entry := range c.existing {
		if _, address := c.to.Locate(name); !entry.Dir && name != prefix && strings.HasPrefix(name, prefix) && address != source {
			old = append(old, name)
		}
	}
	return each(ctx, old, c.to.Remove)
}
