package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"ccvfs/backends/storetest"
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

func TestTopRowsOfAGlobHaveTheColumnsOfEveryFile(t *testing.T) {
	t.Parallel()
	for _, count := range []int{2, 300} {
		files := map[string]string{}
		for n := range count {
			files[fmt.Sprintf("%03d.csv", n)] = "id\n1\n"
		}
		files["001.csv"] = "id,extra\n2,7\n"
		if got := query(t, "SELECT * FROM `*.csv` ORDER BY id DESC LIMIT 1", folder(t, files), "--format", "csv"); got != "id,extra\n2,7\n" {
			t.Errorf("%d files: got %q", count, got)
		}
	}
}

func TestAGlobFailsAtAForbiddenFolderOverFTP(t *testing.T) {
	t.Parallel()
	place := storetest.FTP(t)
	output(t, ccvfs(t, "cp", folder(t, map[string]string{"a/in/t.csv": "n\n1\n", "b/in/t.csv": "n\n2\n"}), place.URL))
	if got := query(t, "SELECT SUM(n) n FROM `{a,b,missing}/in/*.csv`", place.URL, "--format", "csv"); got != "n\n3\n" {
		t.Errorf("got %q", got)
	}
	shut := filepath.Join(place.Dir, "b", "in")
	if err := os.Chmod(shut, 0); err != nil {
		t.Fatal(err)
	}
	defer os.Chmod(shut, 0o755) //nolint:errcheck // removing the folder would report it
	says(t, ccvfs(t, "query", place.URL, "-e", "SELECT SUM(n) FROM `**/*.csv`"), 1, "/data/b/in: the server refused")
}
