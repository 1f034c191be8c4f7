package catalog

import (
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestEveryFormOfName(t *testing.T) {
	f := newFixture(t, map[string]string{"2025/q1/Order Lines.CSV": "n\n1\n", "[x].csv": "n\n2\n", "x.csv": "n\n3\n", "a#b.csv": "n\n4\n"})
	for _, schema := range []string{"data_2025_q1", "DATA_2025_Q1", "data/2025/q1", "data%2F2025%2Fq1", f.dir + "/2025/q1"} {
		for _, table := range []string{"Order_Lines_CSV", "order_lines_csv", "Order Lines.CSV", "Order Lines.csv", "order_lines", "*.csv"} {
			f.expect(schema, table, "1")
		}
	}
	f.expect("data", f.dir+"/2025/q1/Order Lines.CSV", "1")
	f.expect("data", "file://"+f.dir+"/x.csv", "3")
	f.expect("data", "[x].csv", "2")
	f.expect("data", "a#b.csv", "4")
	f.expect("data_2025", "x.csv", "error: unknown table")
	f.expect("data_2026", "x.csv", "error: unknown schema")
}

func TestListedNamesAreSafeAndLeadBack(t *testing.T) {
	long := strings.Repeat("长", 70)
	files := map[string]string{}
	for _, name := range []string{
		"A.csv", "a.csv", "a-b.csv", "a_b.csv", "2024", "订单 (1).csv", long + "1.csv", long + "2.csv",
		"x/y/t.csv", "x_y/t.csv", "x-y/t.csv", "x/y/z/t.csv", long + "/deep/t.csv", long + "/t.csv",
	} {
		files[name] = name + "\n"
	}
	f := newFixture(t, files, "format=text")
	schemas, err := f.view.Schemas(t.Context())
	f.must(err)
	safe, found := regexp.MustCompile(`^[\pL\d_]*[\pL_][\pL\d_]*$`), 0
	for _, schema := range schemas {
		listings, err := schema.Tables(t.Context())
		f.must(err)
		for _, listing := range listings {
			for _, name := range []string{schema.Name, listing.Name} {
				if !safe.MatchString(name) || utf8.RuneCountInString(name) > 64 {
					t.Errorf("%s is not safe", name)
				}
			}
			f.expect(schema.Name, listing.Name, strings.TrimPrefix(listing.Path, f.dir+"/"))
			found++
		}
	}
	if found != len(files) {
		t.Errorf("%d tables, want %d", found, len(files))
	}
	f.expect("data", "a_b_csv", "error: a-b.csv")
	f.expect("data", "a_csv", "error: A.csv")
	f.expect("data_x_y", "t_csv", "error: data/x/y")
}

func TestChangesShowAtOnce(t *testing.T) {
	f := newFixture(t, map[string]string{"t.csv": "n\n1\n"})
	f.expect("data", "t", "1")
	f.write("t.tsv", "n\n2\n")
	f.expect("data", "t", "error: t.tsv")
	f.must(os.Remove(filepath.Join(f.dir, "t.csv")))
	f.expect("data", "t", "2")
	f.expect("data", "t_csv", "error: unknown table")
}

func TestNothingOutsideTheSourceOrHiddenInItIsATable(t *testing.T) {
	f := newFixture(t, map[string]string{"t.csv": "n\n1\n", "../secret.csv": "n\n2\n", ".env": "x\n", ".git/t.csv": "n\n3\n", "_SUCCESS": "", "ccvfs.yaml": "users:\n"})
	f.catalog.concealed = []string{filepath.Join(f.dir, "ccvfs.yaml")}
	for link, target := range map[string]string{"out.csv": "../secret.csv", "up": "..", "loop": ".", "config.txt": "ccvfs.yaml"} {
		f.must(os.Symlink(target, filepath.Join(f.dir, link)))
	}
	for _, name := range []string{
		"../secret.csv", filepath.Dir(f.dir) + "/secret.csv", f.dir + "/../secret.csv", "out.csv", "up/secret.csv", "up/*", "../*", "{..,.}/secret.csv",
		".env", ".git/t.csv", ".git/*", ".*", "_SUCCESS", "ccvfs.yaml", "ccvfs_yaml", "config.txt",
	} {
		f.expect("data", name, "error: ")
	}
	f.expect("data/up", "secret.csv", "error: ")
	f.expect("data/..", "secret.csv", "error: unknown schema")
	f.expect("data", "**", "1")
	f.must(os.Symlink(filepath.Join(f.dir, "t.csv"), filepath.Join(f.dir, "latest.csv")))
	f.expect("data", "latest_csv", "1")
}

func TestGrantsHoldUnderEveryName(t *testing.T) {
	f := newFixture(t, map[string]string{"t.csv": "n\n1\n", "a/open/t.csv": "n\n2\n", "a/opener/t.csv": "n\n3\n"})
	f.view = f.catalog.View("data/a/open")
	f.expect("data_a_open", "t", "2")
	f.expect("data", "**/*.csv", "2")
	for _, name := range []string{"t", "t.csv", "*.csv", "a/opener/t.csv", f.dir + "/t.csv"} {
		f.expect("data", name, "error: unknown table")
	}
	f.expect("data_a_open", "../opener/t.csv", "error: unknown table")
	f.expect("data_a_opener", "t", "error: unknown schema")
	if f.view.Allows(f.dir+"/a/opener/t.csv") || !f.view.Allows(f.dir+"/a/open/t.csv") {
		t.Error("Allows disagrees with the grant")
	}
}

// Archives from other systems leave names in GBK or Latin-1.
func TestNamesThatAreNotUTF8(t *testing.T) {
	if runtime.GOOS == "darwin" {
		t.Skip("macOS stores no such names")
	}
	f := newFixture(t, map[string]string{"r\xe9gion/caf\xe9.csv": "n\n1\n"})
	f.expect("data_r_gion", "caf__csv", "1")
	f.expect("data_r_gion", "*.csv", "1")
}
