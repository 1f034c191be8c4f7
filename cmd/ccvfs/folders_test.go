package main

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"
)

func TestServerFollowsASourceFolderThatIsReplaced(t *testing.T) {
	t.Parallel()
	// Unpacked archives may give every release the same time.
	release := func(name, value string) string {
		dir, made := folder(t, map[string]string{name + ".csv": "n\n" + value + "\n"}), time.Unix(1_700_000_000, 0)
		if err := os.Chtimes(dir, made, made); err != nil {
			t.Fatal(err)
		}
		return dir
	}
	dir := release("a", "1")
	db := serve(t, dir).DB(t)
	for _, step := range []struct {
		table, want string
		change      func() error
	}{
		{"a_csv", "1", func() error { return nil }},
		{"b_csv", "2", func() error { return errors.Join(os.RemoveAll(dir), os.Rename(release("b", "2"), dir)) }},
		{"b_csv", "3", func() error {
			return errors.Join(os.Rename(dir, filepath.Join(t.TempDir(), "old")), os.Symlink(release("b", "3"), dir))
		}},
		{"c_csv", "4", func() error { return errors.Join(os.Remove(dir), os.Symlink(release("c", "4"), dir)) }},
	} {
		if err := step.change(); err != nil {
			t.Fatal(err)
		}
		for _, table := range []string{step.table, "`*.csv`"} {
			var got string
			if err := db.QueryRowContext(t.Context(), "SELECT n FROM "+table).Scan(&got); err != nil || got != step.want {
				t.Errorf("%s: got %s, %v; want %s", table, got, err, step.want)
			}
		}
	}
}
