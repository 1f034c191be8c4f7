package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"

	"ccvfs/backends/storetest"
	"ccvfs/testkit"
)

// mounted is a running ccvfs mount.
type mounted struct {
	*testing.T
	at, logFile string
	command     *exec.Cmd
}

func needFUSE(t *testing.T) {
	testkit.Program(t, "fusermount3")
	device, err := os.OpenFile("/dev/fuse", os.O_RDWR, 0)
	if err != nil {
		t.Skipf("needs FUSE: %v", err)
	}
	device.Close()
	t.Parallel()
}

func mountAt(t *testing.T, at string, args ...string) *mounted {
	t.Helper()
	m := &mounted{t, at, filepath.Join(t.TempDir(), "log"), ccvfs(t, append([]string{"mount", "--at", at}, args...)...)}
	log, err := os.Create(m.logFile)
	m.must(err)
	defer log.Close()
	m.command.Stderr, m.command.Cancel = log, func() error { return m.command.Process.Signal(syscall.SIGTERM) }
	m.must(m.command.Start())
	t.Cleanup(func() { _ = m.command.Wait() })
	m.eventually("the mount", func() bool { return m.log() != "" })
	if !strings.Contains(m.log(), "msg=mounted") {
		t.Fatal(m.log())
	}
	return m
}

func mount(t *testing.T, args ...string) *mounted {
	t.Helper()
	return mountAt(t, filepath.Join(t.TempDir(), "mnt"), args...)
}

func (m *mounted) must(err error) {
	m.Helper()
	if err != nil {
		m.Fatalf("%v\n%s", err, m.log())
	}
}

func (m *mounted) log() string {
	log, _ := os.ReadFile(m.logFile)
	return string(log)
}

func (m *mounted) eventually(what string, holds func() bool) {
	m.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			m.Fatalf("gave up waiting for %s\n%s", what, m.log())
		}
	}
}

// shell runs a script in the mount, with a scratch folder in $OUT.
func (m *mounted) shell(script string) (string, error) {
	command := exec.CommandContext(m.Context(), "sh", "-ec", `cd "$AT"; `+script)
	command.Env = append(os.Environ(), "LC_ALL=C", "AT="+m.at, "OUT="+m.TempDir())
	out, err := command.CombinedOutput()
	return string(out), err
}

func (m *mounted) prints(script, want string) {
	m.Helper()
	if got, err := m.shell(script); err != nil || got != want {
		m.Errorf("%s\ngot  %.300q, %v\nwant %.300q\n%s", script, got, err, want, m.log())
	}
}

func (m *mounted) fails(script, want string) {
	m.Helper()
	if got, err := m.shell(script); err == nil || !strings.Contains(got, want) {
		m.Errorf("%s\ngot %.300q, %v; want a failure with %q", script, got, err, want)
	}
}

// numbered is a CSV file of about 25 bytes a row.
func numbered(rows int) string {
	text := []byte("id,name\n")
	for i := range rows {
		text = fmt.Appendf(text, "%d,name of row %d\n", i, i)
	}
	return string(text)
}

func TestMountWithTools(t *testing.T) {
	needFUSE(t)
	testkit.Program(t, "rsync")
	python := testkit.Python(t, "csv")
	large := numbered(150_000) // more than is rendered unasked
	dir := folder(t, map[string]string{"large.csv": large, "sub/small.csv": "a;b\n007;\"x\ny\"\n", ".hidden": "h", "empty.txt": ""})
	for _, store := range []string{"local", "sftp", "s3", "openssh", "seaweedfs"} {
		t.Run(store, func(t *testing.T) {
			t.Parallel()
			place := storetest.Places()[store](t)
			output(t, ccvfs(t, "cp", dir, place.URL))
			m := mount(t, "data="+place.URL)
			m.prints(`find files | sort`, "files\nfiles/data\nfiles/data/.hidden\nfiles/data/empty.txt\nfiles/data/large.csv\nfiles/data/sub\nfiles/data/sub/small.csv\n")
			m.prints(`ls tables tables/data_sub`, "tables:\ndata\ndata_sub\n\ntables/data_sub:\nsmall_csv.csv\nsmall_csv.jsonl\nsmall_csv.sql\n")
			m.prints(`rsync -a files/data/ $OUT/r; diff -r $OUT/r `+dir+`; tar cf - -C files data | tar xf - -C $OUT; diff -r $OUT/data `+dir, "")
			m.prints(`cat tables/data_sub/small_csv.csv tables/data_sub/small_csv.jsonl`, "a,b\n007,\"x\ny\"\n"+`{"a":"007","b":"x\ny"}`+"\n")
			m.prints(`head -n 1 tables/data/large_csv.jsonl; grep -ci 'id. bigint' tables/data/large_csv.sql`, `{"id":0,"name":"name of row 0"}`+"\n1\n")
			for _, file := range []string{"files/data/large.csv", "tables/data/large_csv.csv"} {
				m.prints(fmt.Sprintf(`head -n 2 %[1]s; tail -n 1 %[1]s; wc -c <%[1]s; grep -c 'row 14999' %[1]s`, file),
					fmt.Sprintf("id,name\n0,name of row 0\n149999,name of row 149999\n%d\n11\n", len(large)))
				m.prints(fmt.Sprintf(`cat %[1]s >$OUT/a; grep '' %[1]s >$OUT/b; sed '' %[1]s >$OUT/c; cut -b 1- %[1]s >$OUT/d; awk 1 %[1]s >$OUT/e
					for copy in a b c d e; do cmp $OUT/$copy %[2]s/large.csv; done; head -n -149999 %[1]s`, file, dir), "id,name\n0,name of row 0\n")
				m.prints(`dd bs=100 skip=30000 count=1 status=none if=`+file, large[3_000_000:3_000_100])
				m.prints(fmt.Sprintf(`cp %[1]s $OUT/a & rsync %[1]s $OUT/b & tar cf - %[1]s | tar xOf - >$OUT/c; wait
					for copy in a b c; do cmp $OUT/$copy %[2]s/large.csv; done`, file, dir), "")
				m.prints(python+` -c "import csv; print(sum(int(row['id']) for row in csv.DictReader(open('`+file+`'))))"`, "11249925000\n")
			}
			// tarfile trusts the listed size alone.
			m.fails(python+` -c "import tarfile; tarfile.open('$OUT/t', 'w').add('tables/data_sub/small_csv.csv')"`, "unexpected end of data")
			// So does wc -c with several files, and it seeks to that size.
			m.fails(`wc -c tables/data_sub/small_csv.csv tables/data/large_csv.csv`, "Input/output error")
			if strings.Contains(m.log(), "splice") {
				t.Errorf("large reads fill the log: %.200s", m.log())
			}
			m.fails(`touch files/data/new`, "Read-only")
			m.fails(`cat tables/data/missing.csv`, "No such file")
		})
	}
}

func TestMountListsWithoutReading(t *testing.T) {
	needFUSE(t)
	place, proxy := storetest.S3(t).Proxied(t)
	output(t, ccvfs(t, "cp", folder(t, map[string]string{"a.csv": numbered(50_000), "b/c.parquet": numbered(50_000), "d.xlsx": numbered(50_000)}), place.URL))
	m := mount(t, "data="+place.URL)
	before := proxy.Fetched.Load()
	m.prints(`ls -lR | grep -c '^-'`, "13\n")
	if fetched := proxy.Fetched.Load() - before; fetched > 50_000 {
		t.Errorf("ls fetched %d bytes", fetched)
	}
	// Nor does it matter that someone has the table open.
	table, err := os.Open(m.at + "/tables/data/a_csv.csv")
	m.must(err)
	defer table.Close()
	m.prints(`stat -c %s tables/data/a_csv.csv`, fmt.Sprintln(1<<40))
}

func TestMountWorkbookAndView(t *testing.T) {
	needFUSE(t)
	duckdb := testkit.Program(t, "duckdb")
	dir := folder(t, map[string]string{
		"gbk.csv": "\xc3\xfb\n\xd6\xd0\n", "init.sql": "CREATE VIEW big AS SELECT region FROM book_xlsx WHERE amount > 2",
		"ccvfs.yaml": "init: init.sql\n",
	})
	book := excelize.NewFile()
	for i, row := range [][]any{{"region", "amount"}, {"north, far", 1.25}, {"south", 2.5}, {"south", 3}} {
		if err := book.SetSheetRow("Sheet1", fmt.Sprint("A", i+1), &row); err != nil {
			t.Fatal(err)
		}
	}
	if err := book.SaveAs(dir + "/book.xlsx"); err != nil {
		t.Fatal(err)
	}
	m := mount(t, dir, "zh=file://"+dir+"/gbk.csv?encoding=gbk", "--config", dir+"/ccvfs.yaml")
	const sql = "SELECT region, COUNT(*) AS n, CAST(SUM(amount) AS DECIMAL(9,2)) AS total FROM %s GROUP BY region ORDER BY region"
	m.prints(duckdb+` -csv -c "`+fmt.Sprintf(sql, "'tables/data/book_xlsx.csv'")+`"`, query(t, fmt.Sprintf(sql, "book_xlsx"), dir, "--format", "csv"))
	m.prints(`cmp tables/data/book_xlsx.csv tables/data/book_xlsx_Sheet1.csv; cat tables/data/big.csv tables/zh/gbk_csv.csv; ls files/zh`, "region\nsouth\nsouth\n名\n中\ngbk.csv\n")
	m.prints(`ls tables/data | grep book; cat tables/data/book_xlsx.sheets`, "book_xlsx.csv\nbook_xlsx.jsonl\nbook_xlsx.sheets\nbook_xlsx.sql\nbook_xlsx_Sheet1\n")
	m.fails(`cat tables/data/book_xlsx_Sheet2.csv`, "No such file")
	m.fails(`cat tables/data/book.csv`, "No such file")
	m.fails(`cat files/data/ccvfs.yaml`, "No such file")
	m.fails(`cat files/zh/book.xlsx`, "No such file")
}

func TestMountKeepsVersions(t *testing.T) {
	needFUSE(t)
	for _, store := range []string{"local", "sftp", "s3"} {
		t.Run(store, func(t *testing.T) {
			t.Parallel()
			place := storetest.Places()[store](t)
			put := func(small, large string) {
				output(t, ccvfs(t, "cp", folder(t, map[string]string{"small.csv": small, "large.csv": large}), place.URL, "-o", "writeMode=overwrite"))
			}
			small, large := "a\n1\n", numbered(100_000)
			put(small, large)
			m := mount(t, "data="+place.URL)
			const inodes = `stat -c %i files/data/small.csv tables/data/small_csv.csv`
			before, _ := m.shell(`ls -lR >/dev/null; ` + inodes)
			opened := map[*os.File]string{}
			for name, content := range map[string]string{"files/data/small.csv": small, "tables/data/small_csv.csv": small, "files/data/large.csv": large} {
				file, err := os.Open(m.at + "/" + name)
				m.must(err)
				defer file.Close()
				opened[file] = content
			}
			put("a\n22\n", strings.ToUpper(large)+"0,\n")
			m.prints(`cat files/data/small.csv tables/data/small_csv.csv; head -n 1 files/data/large.csv; stat -c %s files/data/small.csv`, "a\n22\na\n22\nID,NAME\n5\n")
			m.prints(inodes, before)
			for file, want := range opened {
				// A remote store no longer has the old bytes of a large file.
				if got, err := io.ReadAll(file); (string(got) != want || err != nil) && (!errors.Is(err, syscall.EIO) || want == small || store == "local") {
					t.Errorf("%s: read %d bytes of another version, %v", file.Name(), len(got), err)
				}
			}
		})
	}
}

func TestMountFailures(t *testing.T) {
	needFUSE(t)
	place, proxy := storetest.S3(t).Proxied(t)
	output(t, ccvfs(t, "cp", folder(t, map[string]string{"big.csv": numbered(100_000)}), place.URL))
	m := mount(t, folder(t, map[string]string{"bad.csv": numbered(500_000) + "1,2,3\n"}), "far="+place.URL)
	m.prints(`head -n 1 tables/data/bad_csv.csv`, "id,name\n")
	// Had these waited for the whole table, they would have met its bad row first.
	m.prints(`cd tables/data; cat bad_csv.csv | head -n 1; grep -m 1 row bad_csv.csv; sed 1q bad_csv.csv; head -n 1 <bad_csv.csv`, "id,name\n0,name of row 0\nid,name\nid,name\n")
	m.fails(`grep -c row tables/data/bad_csv.csv`, "Input/output error")
	m.fails(`cat tables/data/bad_csv.csv >/dev/null`, "Input/output error")
	m.fails(`tail -n 1 tables/data/bad_csv.csv`, "Input/output error")
	if !strings.Contains(m.log(), "line 500002") {
		t.Errorf("the log does not name the bad row:\n%s", m.log())
	}

	file, err := os.Open(m.at + "/files/far/big.csv")
	m.must(err)
	defer file.Close()
	proxy.Meddle(func() storetest.Fault { return storetest.Reset })
	if _, err := io.ReadAll(file); !errors.Is(err, syscall.EIO) {
		t.Errorf("reading from a lost store: %v", err)
	}
	m.fails(`ls files/far`, "Input/output error")
	m.prints(`ls files/data`, "bad.csv\n")
	if strings.Contains(m.log(), storetest.Secret) {
		t.Errorf("the log shows the secret:\n%s", m.log())
	}
}

func TestMountStopsWithItsReader(t *testing.T) {
	needFUSE(t)
	place, proxy := storetest.S3(t).Proxied(t)
	output(t, ccvfs(t, "cp", folder(t, map[string]string{"big.csv": numbered(400_000)}), place.URL))
	m := mount(t, "data="+place.URL+"&timeout=10m")
	start := proxy.Fetched.Load()
	proxy.Meddle(func() storetest.Fault {
		if proxy.Fetched.Load()-start > 5<<20 {
			return storetest.Stall
		}
		return storetest.Pass
	})
	rendering := func() bool {
		open, _ := m.shell(fmt.Sprintf("ls -l /proc/%d/fd", m.command.Process.Pid))
		return strings.Contains(open, "/table-")
	}
	reader := exec.CommandContext(t.Context(), "cat", m.at+"/tables/data/big_csv.csv")
	m.must(reader.Start())
	m.eventually("the store to stall", func() bool { return proxy.Fetched.Load()-start > 5<<20 && rendering() })
	m.must(reader.Process.Signal(syscall.SIGTERM))
	_ = reader.Wait()
	m.eventually("the rendering to end", func() bool { return !rendering() })
}

func TestMountPoints(t *testing.T) {
	needFUSE(t)
	dir, at := folder(t, map[string]string{"a.csv": "a\n1\n"}), filepath.Join(t.TempDir(), "a mount")
	refuses := func(at, want string) {
		t.Helper()
		if out, err := ccvfs(t, "mount", dir, "--at", at).CombinedOutput(); err == nil || !bytes.Contains(out, []byte(want)) {
			t.Errorf("mounting at %s: %s, %v; want %q", at, out, err, want)
		}
	}
	refuses(dir+"/mnt", "inside the source data")
	refuses(filepath.Dir(dir), "choose an empty folder")

	crashed := mountAt(t, at, dir)
	refuses(at, "another ccvfs is mounted there")
	crashed.must(crashed.command.Process.Kill())
	_ = crashed.command.Wait()

	for _, signal := range []os.Signal{syscall.SIGINT, syscall.SIGTERM} {
		m := mountAt(t, at, dir)
		busy, err := os.Open(at + "/files/data/a.csv")
		m.must(err)
		m.must(m.command.Process.Signal(signal))
		m.must(m.command.Wait())
		busy.Close()
		m.prints(`ls`, "")
	}

	serve(t, dir, "--at", at)
	if got, err := os.ReadFile(at + "/tables/data/a_csv.csv"); string(got) != "a\n1\n" {
		t.Errorf("serve --at shows %q, %v", got, err)
	}
}

// The helper is hidden in a mount namespace of the command's own, where it also gives up the right to mount.
func TestMountWithoutFusermount(t *testing.T) {
	needFUSE(t)
	unshare := testkit.Program(t, "unshare")
	if err := exec.CommandContext(t.Context(), unshare, "--mount", "true").Run(); err != nil {
		t.Skipf("needs the right to make a mount namespace: %v", err)
	}
	command := ccvfs(t, "mount", folder(t, map[string]string{"a.csv": "a\n"}), "--at", t.TempDir())
	const script = `mount --bind /dev/null "$(command -v fusermount3)"; exec setpriv --bounding-set -sys_admin "$@"`
	command.Path, command.Args = unshare, append([]string{unshare, "--mount", "sh", "-ec", script, "sh", command.Path}, command.Args[1:]...)
	if out, err := command.CombinedOutput(); err == nil || !bytes.Contains(out, []byte("fusermount3 is missing; install the package fuse3")) {
		t.Errorf("%s, %v", out, err)
	}
}
