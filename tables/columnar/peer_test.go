package columnar_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"ccvfs/batch"
	"ccvfs/testkit"
)

func peer(t *testing.T, args ...string) {
	t.Helper()
	command := exec.CommandContext(t.Context(), testkit.Python(t, "pyarrow"), append([]string{"testdata/peer.py"}, args...)...)
	if out, err := command.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
}

func loadFiles(t fataler, pattern string) (files []*memoryFile) {
	t.Helper()
	paths, _ := filepath.Glob(pattern)
	if len(paths) == 0 {
		t.Fatal("no files match", pattern)
	}
	for _, path := range paths {
		data, err := os.ReadFile(path)
		check(t, err)
		files = append(files, newFile(path, data))
	}
	return files
}

func saveRows(t *testing.T, path string, rows []string) {
	check(t, os.WriteFile(path+".jsonl", []byte(strings.Join(rows, "\n")), 0o600))
}

func TestWeReadWhatPyarrowWrites(t *testing.T) {
	dir, args := t.TempDir(), []string{"check"}
	peer(t, "write", dir)
	for _, f := range loadFiles(t, dir+"/*") {
		got, err := f.read(t.Context())
		if err != nil || got.faults != nil {
			t.Fatal(f.name, err, got.faults)
		}
		saveRows(t, f.name, got.rows)
		args = append(args, f.name)
	}
	peer(t, args...)
}

func TestPyarrowReadsWhatWeWrite(t *testing.T) {
	dir, args := t.TempDir(), []string{"check"}
	for seed := range 10 {
		columns, batches := randomTable(uint64(seed), seed*seed*7)
		for _, suffix := range []string{".parquet", ".orc"} {
			for i, column := range columns {
				if suffix == ".orc" && column.Type.Kind == batch.DateTime { // pyarrow holds them in 64 bits of nanoseconds
					for row := range batches[0].Rows {
						batches[0].Cols[i].Ints[row] %= 100_000 * batch.Day
					}
				}
			}
			f := newFile(fmt.Sprint(dir, "/", seed, suffix), nil)
			f.settings.Compress = codecs[seed%len(codecs)]
			check(t, f.write(columns, batches...))
			check(t, os.WriteFile(f.name, f.data, 0o600))
			saveRows(t, f.name, rowsOf(batches...))
			args = append(args, f.name)
		}
	}
	peer(t, args...)
}

func TestOneLongGroupIsSplit(t *testing.T) {
	dir := t.TempDir()
	peer(t, "write-long", dir)
	for _, f := range loadFiles(t, dir+"/*") {
		layout, err := f.open(t.Context())
		check(t, err)
		stream, err := layout.Scan(t.Context(), f.input(), []int{0, 1, 2, 3, 4, 5, 6, 7}, nil)
		check(t, err)
		parts, rows := 0, int64(0)
		var text []byte
		for part, err := stream.Next(t.Context()); err == nil; part, err = stream.Next(t.Context()) {
			parts++
			check(t, part(t.Context(), func(b *batch.Batch) error {
				for row := range b.Rows {
					rows++
					n, c := rows, b.Cols
					text = c[0].AppendText(text[:0], row)
					right := c[0].Ints[row] == n && b.Origin.Line(row) == n
					for _, col := range c[1:] {
						right = right && col.Nulls.Has(row) == (n&7 == 3)
					}
					if !right || n&7 != 3 && (c[1].Ints[row] != n || string(c[2].Bytes(row)) != string(text) || string(c[3].Bytes(row)) != fmt.Sprint(n&15) ||
						c[4].Ints[row] != n&1 || c[5].Floats[row] != float64(n) || c[6].Ints[row] != n || c[7].Ints[row] != n) {
						return fmt.Errorf("%s: row %d is %s", f.name, n, rowsOf(b)[row])
					}
				}
				if len(b.Cols[3].Codes) != b.Rows {
					return fmt.Errorf("%s: a dictionary's codes are lost", f.name)
				}
				return nil
			}))
		}
		if parts != 2 || rows != 600_000 {
			t.Errorf("%s: %d rows in %d parts", f.name, rows, parts)
		}
	}
}
