package glob_test

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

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
	store, err := local.Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	defer store.Close()
	for _, c := range []struct{ pattern, files, listed string }{
		{"*.csv", "B.CSV [x].csv a.csv", "."},
		{"?.{csv,tsv}", "B.CSV a.csv c.tsv", ". ."},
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
	for _, pattern := range []string{"../*", "{..,logs}/*", "/etc/*", "[a", strings.Repeat("{a,b}", 40)} {
		if _, err := glob.Files(t.Context(), store, pattern, nil); err == nil {
			t.Errorf("%s was accepted", pattern)
		}
	}
}
