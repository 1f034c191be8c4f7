package glob_test

import (
	"context"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"testing/fstest"

	"ccvfs/backends"
	"ccvfs/backends/glob"
	"ccvfs/backends/local"
)

type recording struct {
	backends.Store
	mu     sync.Mutex
	listed []string
}

func (r *recording) List(ctx context.Context, dir string) ([]backends.Entry, error) {
	r.mu.Lock()
	r.listed = append(r.listed, dir)
	r.mu.Unlock()
	return r.Store.List(ctx, dir)
}

func TestFiles(t *testing.T) {
	dir := t.TempDir()
	for name := range strings.FieldsSeq("a.csv B.CSV [x].csv c.tsv logs/1.csv logs/2025/2.csv logs/2025/q1/3.csv other/4.csv") {
		name = filepath.Join(dir, name)
		if os.MkdirAll(filepath.Dir(name), 0o755) != nil || os.WriteFile(name, nil, 0o644) != nil {
			t.Fatal("cannot write", name)
		}
	}
	if err := syscall.Mkfifo(dir+"/pipe", 0o644); err != nil {
		t.Fatal(err)
	}
	store, err := local.Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	defer store.Close()
	for _, c := range []struct{ pattern, files, listed string }{
		{"*.csv", "B.CSV [x].csv a.csv", "."},
		{"?.{csv,tsv}", "B.CSV a.csv c.tsv", "."},
		{"{logs,other}/{1,4}.csv", "logs/1.csv other/4.csv", "logs other"},
		{"{a,c}.?sv{", "", "."},
		{"**/*/**/*/**/3.csv", "logs/2025/q1/3.csv", ". logs logs/2025 logs/2025/q1 other"},
		{"pipe/*", "", "pipe"},
		{glob.Escape("[x].csv"), "[x].csv", "."},
		{"*/[1-3].csv", "logs/1.csv", ". logs other"},
		{"logs/**/*.csv", "logs/1.csv logs/2025/2.csv logs/2025/q1/3.csv", "logs logs/2025 logs/2025/q1"},
		{"logs/2025/**", "logs/2025/2.csv logs/2025/q1/3.csv", "logs/2025 logs/2025/q1"},
		{"missing/*", "", "missing"},
		{"a.csv/*", "", "a.csv"},
	} {
		recorder := &recording{Store: store}
		entries, err := glob.Files(t.Context(), recorder, c.pattern, nil)
		var files []string
		for _, entry := range entries {
			files = append(files, entry.Path)
		}
		slices.Sort(recorder.listed)
		if err != nil || strings.Join(files, " ") != c.files || strings.Join(recorder.listed, " ") != c.listed {
			t.Errorf("%s: found %v, listed %v, error %v", c.pattern, files, recorder.listed, err)
		}
	}
	for _, pattern := range []string{"../*", "{..,logs}/*", "/etc/*", "[a", "[a/b]", strings.Repeat("{a,b}", 40)} {
		if _, err := glob.Files(t.Context(), store, pattern, nil); err == nil {
			t.Errorf("%s was accepted", pattern)
		}
	}
}

// tree is a store that can only be listed.
type tree struct {
	backends.Store
	files fstest.MapFS
}

func (t tree) List(_ context.Context, dir string) (entries []backends.Entry, err error) {
	children, _ := fs.ReadDir(t.files, dir) // what is no folder has none
	for _, child := range children {
		entries = append(entries, backends.Entry{Path: path.Join(dir, child.Name()), Dir: child.IsDir()})
	}
	return entries, nil
}

func FuzzFiles(f *testing.F) {
	for _, pattern := range []string{"**/*.csv", "{a,x.d}/{b/,}[!x]*", `\{a,b}/?`, "**/a/**/a/**", "x.D/*", "{{a,b},{"} {
		f.Add(pattern, "{a,b}/[*].CSV")
	}
	f.Fuzz(func(t *testing.T, pattern, name string) {
		if name = "odd/" + name; !fs.ValidPath(name) || len(name) > 200 {
			return
		}
		if escaped, err := glob.Compile(glob.Escape(name)); err != nil || !escaped.Match(name) || escaped.Match(name+"x") {
			t.Errorf("%q is escaped as %q, %v", name, escaped, err)
		}
		store := tree{files: fstest.MapFS{name: {}, "top.csv": {}, "a/b/c.CSV": {}, "a/a/a/x": {}, "x.d/y.tsv": {}}}
		compiled, bad := glob.Compile(pattern)
		found, err := glob.Files(t.Context(), store, pattern, nil)
		if (err == nil) != (bad == nil) {
			t.Fatalf("Files gives %v, and Compile %v", err, bad)
		}
		for file := range store.files {
			if times := len(slices.DeleteFunc(slices.Clone(found), func(e backends.Entry) bool { return e.Path != file })); times > 1 || times == 1 != compiled.Match(file) {
				t.Errorf("%q finds %q %d times, but Match says %v", pattern, file, times, compiled.Match(file))
			}
		}
	})
}
