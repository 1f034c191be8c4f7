// Package storetest has the conformance suite that every store passes, servers
// to run it on, and a proxy that slows or breaks connections. Only tests and
// benchmarks import it.
package storetest

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"ccvfs/backends"
)

// Conform runs the suite. Each test gets an empty store from open, with the place that it is in.
func Conform(t *testing.T, open func(*testing.T) (backends.Store, Place)) {
	for name, test := range map[string]func(subject){
		"Listing": testListing, "OddNames": testOddNames, "Missing": testMissing, "Ranges": testRanges,
		"Publish": testPublish, "Discard": testDiscard, "Replacement": testReplacement, "Cancel": testCancel,
		"Growth": testGrowth, "Links": testLinks, "LinkedRoot": testLinkedRoot,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			store, place := open(t)
			test(subject{t, store, place})
		})
	}
}

// Noise is the same bytes for the same seed.
func Noise(seed byte, size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(data)
	return data
}

// Write publishes a file, over any that is there.
func Write(ctx context.Context, store backends.Store, name string, data []byte) error {
	upload, err := store.Create(ctx, name)
	if err != nil {
		return err
	}
	if _, err = upload.Write(data); err == nil {
		err = upload.Finish()
	}
	if err == nil {
		err = upload.Publish(true)
	}
	return errors.Join(err, upload.Discard())
}

// Read reads a file as it is now.
func Read(ctx context.Context, store backends.Store, name string) ([]byte, error) {
	entry, err := store.Stat(ctx, name)
	if err != nil {
		return nil, err
	}
	file, err := store.Open(ctx, entry)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return readAll(file)
}

func readAll(file backends.File) ([]byte, error) {
	var data bytes.Buffer
	data.Grow(int(file.Entry().Size) + bytes.MinRead)
	_, err := data.ReadFrom(io.NewSectionReader(file, 0, file.Entry().Size))
	if err == nil {
		_, err = file.Check()
	}
	return data.Bytes(), err
}

type subject struct {
	*testing.T
	store backends.Store
	place Place
}

func (s subject) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s subject) fails(what string, err, want error) {
	s.Helper()
	if !errors.Is(err, want) {
		s.Errorf("%s: got %v, want %v", what, err, want)
	}
}

func (s subject) write(name string, data []byte) backends.Entry {
	s.Helper()
	s.must(Write(s.Context(), s.store, name, data))
	entry, err := s.store.Stat(s.Context(), name)
	s.must(err)
	return entry
}

func (s subject) open(entry backends.Entry) backends.File {
	s.Helper()
	file, err := s.store.Open(s.Context(), entry)
	s.must(err)
	s.Cleanup(func() { _ = file.Close() })
	return file
}

func (s subject) draft(ctx context.Context, name string, data []byte) backends.Upload {
	s.Helper()
	upload, err := s.store.Create(ctx, name)
	s.must(err)
	_, err = upload.Write(data)
	s.must(err)
	return upload
}

func (s subject) holds(name string, want []byte) {
	s.Helper()
	if got, err := Read(s.Context(), s.store, name); err != nil || !bytes.Equal(got, want) {
		s.Errorf("%s: read %d bytes, %v; want %d other bytes", name, len(got), err, len(want))
	}
}

// lists compares a listing with paths, in which folders end in a slash.
func (s subject) lists(dir string, want ...string) []backends.Entry {
	s.Helper()
	entries, err := s.store.List(s.Context(), dir)
	s.must(err)
	var got []string
	for _, entry := range entries {
		if entry.Dir {
			entry.Path += "/"
		}
		got = append(got, entry.Path)
	}
	if !slices.Equal(got, want) {
		s.Errorf("%s lists %q, want %q", dir, got, want)
	}
	return entries
}

func testListing(s subject) {
	for _, name := range []string{"b.csv", "a/deep/x", "a/y", "a.csv", ".hidden"} {
		s.write(name, []byte(name))
	}
	s.lists("a", "a/deep/", "a/y")
	for _, listed := range s.lists(".", ".hidden", "a/", "a.csv", "b.csv") {
		stat, err := s.store.Stat(s.Context(), listed.Path)
		s.must(err)
		if stat.Path != listed.Path || stat.Dir != listed.Dir || stat.Size != listed.Size || stat.Version != listed.Version {
			s.Errorf("listed as %+v, but Stat gives %+v", listed, stat)
		}
		if !listed.Dir && (listed.Size != int64(len(listed.Path)) || listed.Version == "" || listed.ModTime.IsZero()) {
			s.Errorf("listed as %+v", listed)
		}
	}
	if root, err := s.store.Stat(s.Context(), "."); err != nil || !root.Dir {
		s.Errorf("the root is %+v, %v", root, err)
	}
	if full, url := s.store.Locate("a/x y"); !strings.HasSuffix(full, "/a/x y") || !strings.HasSuffix(url, "/a/x%20y") || strings.Contains(url, "@") {
		s.Errorf("located at %s, %s", full, url)
	}
}

func testOddNames(s subject) {
	names := []string{"with space.csv", "数据 é.csv", "a+b&c=d;e", "100%.csv", "a%20b", "#?.txt", "*[x]{y}", `it's "q"`, "-a", "<x>"}
	slices.Sort(names)
	const dir = "odd [dir] +%"
	for i, name := range names {
		names[i] = dir + "/" + name
		s.write(names[i], []byte(name))
	}
	s.lists(".", dir+"/")
	for _, entry := range s.lists(dir, names...) {
		s.holds(entry.Path, []byte(strings.TrimPrefix(entry.Path, dir+"/")))
		s.must(s.store.Remove(s.Context(), entry.Path))
		_, err := s.store.Stat(s.Context(), entry.Path)
		s.fails("Stat after Remove", err, fs.ErrNotExist)
	}
}

func testMissing(s subject) {
	s.write("there/file", []byte("x"))
	for _, name := range []string{"missing", "missing/file", "there/fil", "the"} {
		_, err := s.store.Stat(s.Context(), name)
		s.fails("Stat "+name, err, fs.ErrNotExist)
		_, err = s.store.List(s.Context(), name)
		s.fails("List "+name, err, fs.ErrNotExist)
		s.must(s.store.Remove(s.Context(), name))
	}
	for _, name := range []string{"..", "../x", "/etc/passwd", "there/../../x"} {
		_, statErr := s.store.Stat(s.Context(), name)
		_, listErr := s.store.List(s.Context(), name)
		if statErr == nil || listErr == nil || Write(s.Context(), s.store, name+"/y", nil) == nil {
			s.Errorf("%s leads out of the root", name)
		}
	}
}

func testRanges(s subject) {
	s.write("empty", nil)
	s.holds("empty", nil)
	data := Noise(1, 17<<20+123) // three parts
	file := s.open(s.write("large", data))
	var readers errgroup.Group
	for _, r := range [][2]int{{0, 1}, {5, 300_000}, {8<<20 - 10, 20}, {3 << 20, 9 << 20}, {len(data) - 7, 7}, {len(data) - 7, 8}, {len(data), 1}, {len(data) + 9, 1}} {
		readers.Go(func() error {
			p := make([]byte, r[1])
			n, err := file.ReadAt(p, int64(r[0]))
			want := data[min(r[0], len(data)):min(r[0]+r[1], len(data))]
			if short := len(want) < len(p); !bytes.Equal(p[:n], want) || short != errors.Is(err, io.EOF) || !short && err != nil {
				s.Errorf("%d bytes at %d: got %d, %v", r[1], r[0], n, err)
			}
			return nil
		})
	}
	s.must(readers.Wait())
	s.holds("large", data)
}

func testPublish(s subject) {
	for name, size := range map[string]int{"small": 10, "large": 8<<20 + 1} {
		first, second := s.draft(s.Context(), name, Noise(1, size)), s.draft(s.Context(), name, Noise(2, size))
		s.must(errors.Join(first.Finish(), second.Finish()))
		_, err := s.store.Stat(s.Context(), name)
		s.fails("Stat before Publish", err, fs.ErrNotExist)
		s.must(first.Publish(false))
		s.fails("Publish under a taken name", second.Publish(false), fs.ErrExist)
		s.must(errors.Join(first.Discard(), second.Discard()))
		s.holds(name, Noise(1, size))
		s.write(name, []byte("new"))
		s.holds(name, []byte("new"))
	}
	s.lists(".", "large", "small")
}

func testDiscard(s subject) {
	s.write("kept", []byte("old"))
	for _, size := range []int{0, 10, 8<<20 + 1} {
		for _, finish := range []bool{false, true} {
			ctx, cancel := context.WithCancel(s.Context())
			upload := s.draft(ctx, "kept", make([]byte, size))
			if finish {
				s.must(upload.Finish())
			}
			cancel()
			s.must(upload.Discard())
		}
	}
	s.lists(".", "kept")
	s.holds("kept", []byte("old"))
}

// A file that changes after it is opened gives its old bytes or ErrChanged.
func testReplacement(s subject) {
	const size = 2 << 20
	changes := map[string][]byte{"same size": Noise(2, size), "shorter": Noise(2, size/2), "longer": Noise(2, size+9), "removed": nil}
	for name := range changes {
		s.write(name, Noise(1, size))
	}
	for name, data := range changes {
		entry, err := s.store.Stat(s.Context(), name)
		s.must(err)
		file := s.open(entry)
		_, err = file.ReadAt(make([]byte, 10), 0)
		s.must(err)
		if data == nil {
			s.must(s.store.Remove(s.Context(), name))
		} else if s.write(name, data).Version == entry.Version {
			s.Errorf("%s: the version is unchanged", name)
		}
		if got, err := readAll(file); err != nil || !bytes.Equal(got, Noise(1, size)) {
			s.fails(name+": reading on", err, backends.ErrChanged)
		}
		again, err := s.store.Open(s.Context(), file.Entry())
		if err == nil {
			_, err = readAll(again)
			s.must(again.Close())
		}
		s.fails(name+": opening the old version", err, backends.ErrChanged)
	}
}

func testCancel(s subject) {
	entry := s.write("file", Noise(1, 2<<20))
	ctx, cancel := context.WithCancel(s.Context())
	file, err := s.store.Open(ctx, entry)
	s.must(err)
	cancel()
	if got, err := readAll(file); err != nil || !bytes.Equal(got, Noise(1, 2<<20)) {
		s.fails("reading after the context has ended", err, context.Canceled)
	}
	s.must(file.Close())
	s.holds("file", Noise(1, 2<<20))
}

func testGrowth(s subject) {
	if s.place.Dir == "" {
		return
	}
	for name, size := range map[string]int{"small": 100, "large": 2 << 20} {
		file := s.open(s.write(name, Noise(1, size)))
		log, err := os.OpenFile(filepath.Join(s.place.Dir, name), os.O_WRONLY|os.O_APPEND, 0)
		s.must(err)
		_, err = log.WriteString("more")
		s.must(errors.Join(err, log.Close()))
		again := s.open(file.Entry())
		for _, file := range []backends.File{file, again} {
			if got, err := readAll(file); err != nil || !bytes.Equal(got, Noise(1, size)) {
				s.Errorf("%s: read %d bytes of a file that grew, %v", name, len(got), err)
			}
		}
		if grown, err := again.Check(); !grown || err != nil {
			s.Errorf("%s: Check gives %v, %v", name, grown, err)
		}
		s.must(os.WriteFile(filepath.Join(s.place.Dir, name), Noise(2, size+50), 0o644))
		_, err = s.store.Open(s.Context(), file.Entry())
		s.fails(name+": opening a file that was rewritten longer", err, backends.ErrChanged)
	}
}

func testLinks(s subject) {
	if !s.place.Links {
		return
	}
	s.write("in/file", []byte("inside"))
	outside := s.place.Dir + "-outside" // it starts with the root's name
	s.must(errors.Join(os.Mkdir(outside, 0o777), os.Chmod(outside, 0o777), os.WriteFile(outside+"/secret", []byte("outside"), 0o644)))
	defer os.RemoveAll(outside)
	relative := "../" + filepath.Base(outside)
	for name, target := range map[string]string{
		"file-out": relative + "/secret", "dir-out": relative, "absolute-out": outside, "dangling": "nowhere", "in/loop": "..", "self": "self",
	} {
		s.must(os.Symlink(target, filepath.Join(s.place.Dir, name)))
	}
	s.lists(".", "in/")
	s.lists("in", "in/file")
	for _, name := range []string{"file-out", "dir-out", "dir-out/secret", "absolute-out/secret"} {
		_, statErr := s.store.Stat(s.Context(), name)
		if _, listErr := s.store.List(s.Context(), name); statErr == nil || listErr == nil {
			s.Errorf("%s can be seen", name)
		}
	}
	for _, name := range []string{"dir-out/new", "dir-out/folder/new"} {
		if Write(s.Context(), s.store, name, nil) == nil {
			s.Errorf("%s can be written", name)
		}
	}
	_ = s.store.Remove(s.Context(), "dir-out/secret")
	if left, err := os.ReadDir(outside); err != nil || len(left) != 1 || left[0].Name() != "secret" {
		s.Errorf("outside the root there is now %v, %v", left, err)
	}
}

// A source is often a link that is pointed at each new release.
func testLinkedRoot(s subject) {
	if !s.place.Links {
		return
	}
	s.write("in/file", []byte("first"))
	release := s.place.Dir + "-next"
	defer os.RemoveAll(release)
	s.must(errors.Join(os.MkdirAll(release+"/in", 0o777), os.WriteFile(release+"/in/new", []byte("second"), 0o644)))
	s.must(errors.Join(os.RemoveAll(s.place.Dir), os.Symlink(filepath.Base(release), s.place.Dir)))
	s.lists("in", "in/new")
	s.holds("in/new", []byte("second"))
}
