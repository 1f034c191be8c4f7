package migrate

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"strings"
	"time"

	"ccvfs/tables/codec"
)

// FileNames names the files of one table: Stem, then a tag that tells appended
// files apart, then a number if there is a maxFileSize, then Suffix.
type FileNames struct {
	Dir, Stem, Suffix string
	// Tagged files always have a tag.
	Tagged bool
	// Prefix says that every file whose name starts with Stem belongs to the table.
	Prefix bool
}

// newTag is unique, and sorts by time.
func newTag() string {
	return strings.Replace(time.Now().UTC().Format("20060102T150405.000"), ".", "", 1) + "_" + strings.ToLower(rand.Text()[:6])
}

func (n FileNames) path(tag string, number int) string {
	name := n.Stem
	if tag != "" {
		name += "__" + tag
	}
	if number > 0 {
		name += fmt.Sprintf("__%05d", number)
	}
	return path.Join(n.Dir, name+n.Suffix)
}

// existing lists the table's files. On the way it removes hidden files that crashed writers left long ago.
func (t *target) existing(ctx context.Context, n FileNames) (paths []string, err error) {
	entries, err := t.store.List(ctx, n.Dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	ours := regexp.MustCompile(`^` + regexp.QuoteMeta(n.Stem) + `(__\d{8}T\d{9}_\w{6})?(__\d{5,})*` + regexp.QuoteMeta(n.Suffix) + `$`)
	for _, entry := range entries {
		switch name := path.Base(entry.Path); {
		case entry.Dir:
		case strings.HasPrefix(name, ".ccvfs-"):
			if strings.HasSuffix(name, ".tmp") && time.Since(entry.ModTime) > 24*time.Hour {
				_ = t.store.Remove(ctx, entry.Path) // it harms nothing by staying
			}
		case ours.MatchString(name), n.Prefix && strings.HasPrefix(name, n.Stem):
			paths = append(paths, entry.Path)
		}
	}
	return paths, err
}

// fileNames reads the statement's table as a path. Without a suffix, it is a
// listed name such as orders_csv, or gets the suffix of the format. With
// fileName, it only gives the folder and the suffix.
func (c *change) fileNames() (FileNames, error) {
	if c.target.Names != nil {
		return *c.target.Names, nil
	}
	name, s := c.Table, c.settings
	if s.FileName == "" && path.Ext(name) == "" {
		listed := regexp.MustCompile(`(?i)_(csv|tsv|txt|json|jsonl|xlsx|parquet|orc)(_(gz|bz2|zst|lz4|zip))?$`)
		name = listed.ReplaceAllStringFunc(name, func(suffix string) string { return strings.ReplaceAll(suffix, "_", ".") })
	}
	n := FileNames{Dir: path.Dir(name), Prefix: s.FileName != ""}
	if n.Stem, n.Suffix = splitSuffix(path.Base(name)); n.Prefix {
		if n.Suffix == "" {
			n.Dir = path.Clean(name)
		}
		stem, suffix := splitSuffix(path.Base(s.FileName))
		n.Dir, n.Stem, n.Suffix = path.Join(n.Dir, path.Dir(s.FileName)), stem, cmp.Or(suffix, n.Suffix)
	}
	if n.Suffix == "" {
		format := cmp.Or(s.Format, "csv")
		n.Suffix = "." + cmp.Or(map[string]string{"text": "txt", "json": "jsonl", "excel": "xlsx", "binary": "bin"}[format], format)
		if compression, _ := codec.For("", s.Compress); format != "parquet" && format != "orc" {
			n.Suffix += compression.Suffix()
		}
	}
	if full := n.path("", 0); !fs.ValidPath(full) || n.Stem == "" || strings.Contains("/"+full, "/.") || strings.ContainsAny(full, "*?") {
		return n, fmt.Errorf("%q cannot be written: a table of %s is a file below it, not hidden and without wildcards", full, c.Target)
	}
	return n, nil
}

// splitSuffix keeps a format's suffix together with a codec's.
func splitSuffix(name string) (stem, suffix string) {
	_, stem = codec.For(name, "")
	stem = strings.TrimSuffix(stem, path.Ext(stem))
	return stem, name[len(stem):]
}
