package stores_test

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"ccvfs/backends"
	"ccvfs/backends/storetest"
)

// fuse blows once, at the call whose number it was set to.
type fuse struct{ left atomic.Int64 }

func (f *fuse) blows() bool { return f.left.Add(-1) == 0 }

// atEveryCall runs try with the fuse set to the first call, the second and so on, until it is not reached.
func (f *fuse) atEveryCall(t *testing.T, try func(call int64)) {
	for call := int64(1); !t.Failed(); call++ {
		f.left.Store(call)
		if try(call); f.left.Swap(0) > 0 {
			if call == 1 {
				t.Error("no fault was injected")
			}
			return
		}
	}
}

// faulty makes each kind of store fail in each way, when the fuse blows.
func faulty(t *testing.T, test func(t *testing.T, direct, faulty storetest.Place, f *fuse)) {
	t.Parallel()
	for _, store := range []string{"s3", "azblob", "sftp", "ftp"} {
		for name, fault := range map[string]storetest.Fault{"reset": storetest.Reset, "short": storetest.Cut, "503": storetest.Pass} {
			if name == "503" && strings.HasSuffix(store, "ftp") {
				continue
			}
			t.Run(store+"/"+name, func(t *testing.T) {
				t.Parallel()
				direct, f := storetest.Places()[store](t), new(fuse)
				place, proxy := direct.Proxied(t)
				proxy.Meddle(func() storetest.Fault { return map[bool]storetest.Fault{true: fault}[name != "503" && f.blows()] })
				if name == "503" {
					place = direct.Behind(t, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
						if f.blows() {
							w.WriteHeader(http.StatusServiceUnavailable)
						} else {
							server.ServeHTTP(w, r)
						}
					})
				}
				test(t, direct, place, f)
			})
		}
	}
}

func TestReadsOutliveAFaultAtAnyCall(t *testing.T) {
	faulty(t, func(t *testing.T, direct, faulty storetest.Place, f *fuse) {
		data := storetest.Noise(1, 70_000)
		for _, name := range []string{"a", "b", "c"} {
			must(t, storetest.Write(t.Context(), target(t, direct.URL), name, data))
		}
		f.atEveryCall(t, func(call int64) {
			store := source(t, faulty.URL)
			if entries, err := store.List(t.Context(), "."); err != nil || len(entries) != 3 {
				t.Errorf("call %d: listed %d files, %v", call, len(entries), err)
			}
			if got, err := storetest.Read(t.Context(), store, "b"); err != nil || !bytes.Equal(got, data) {
				t.Errorf("call %d: read %d bytes, %v", call, len(got), err)
			}
		})
	})
}

func TestWritesAreWholeAfterAFaultAtAnyCall(t *testing.T) {
	faulty(t, func(t *testing.T, direct, faulty storetest.Place, f *fuse) {
		data, observer := storetest.Noise(1, 70_000), target(t, direct.URL)
		f.atEveryCall(t, func(call int64) {
			must(t, storetest.Write(t.Context(), observer, "file", []byte("old")))
			err := storetest.Write(t.Context(), target(t, faulty.URL), "file", data)
			entries, _ := observer.List(t.Context(), ".")
			if len(entries) != 1 || entries[0].Size != int64(len(data)) && (err == nil || entries[0].Size != 3) {
				t.Errorf("call %d: after %v, there is %+v", call, err, entries)
			}
		})
	})
}

func TestReplacementAtAnyCall(t *testing.T) {
	t.Parallel()
	versions := [][]byte{storetest.Noise(1, 1<<20+1), storetest.Noise(2, 1<<20+1)}
	for _, store := range []string{"s3", "azblob"} {
		var f fuse
		direct := storetest.Places()[store](t)
		other := target(t, direct.URL)
		place := direct.Behind(t, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
			if f.blows() {
				must(t, storetest.Write(t.Context(), other, "file", versions[1]))
			}
			r.Header.Del("If-Match") // as some servers pay it no heed
			server.ServeHTTP(w, r)
		})
		f.atEveryCall(t, func(call int64) {
			must(t, storetest.Write(t.Context(), other, "file", versions[0]))
			entry, err := other.Stat(t.Context(), "file")
			must(t, err)
			file, err := target(t, place.URL).Open(t.Context(), entry)
			must(t, err)
			defer file.Close()
			if got, err := io.ReadAll(io.NewSectionReader(file, 0, entry.Size)); !errors.Is(err, backends.ErrChanged) && (err != nil || !bytes.Equal(got, versions[0])) {
				t.Errorf("%s, call %d: read %d bytes, %v", store, call, len(got), err)
			}
		})
	}
}

func TestSilentServer(t *testing.T) {
	t.Parallel()
	for _, store := range []string{"s3", "azblob", "sftp", "ftp"} {
		direct := storetest.Places()[store](t)
		must(t, storetest.Write(t.Context(), target(t, direct.URL), "file", nil))
		place, proxy := direct.Proxied(t)
		proxy.Meddle(func() storetest.Fault { return storetest.Stall })
		if _, err := source(t, place.URL+"&timeout=300ms").List(t.Context(), "."); err == nil || !strings.Contains(err.Error(), "timeout") {
			t.Errorf("%s: %v", store, err)
		}
	}
}

func TestFailedMultipartUploadIsAborted(t *testing.T) {
	t.Parallel()
	var open sync.Map
	place := storetest.S3(t).Behind(t, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		id := r.URL.Query().Get("uploadId")
		switch {
		case r.URL.Query().Get("partNumber") == "2":
			open.Store(id, true)
			w.WriteHeader(http.StatusForbidden)
			return
		case r.Method == http.MethodDelete:
			open.Store(id, false)
		}
		server.ServeHTTP(w, r)
	})
	store := target(t, place.URL)
	if err := storetest.Write(t.Context(), store, "file", make([]byte, 9<<20)); !errors.Is(err, fs.ErrPermission) {
		t.Errorf("writing gives %v", err)
	}
	for id, isOpen := range open.Range {
		if isOpen == true {
			t.Errorf("the upload %v is still open", id)
		}
	}
	if _, err := store.Stat(t.Context(), "file"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("Stat gives %v", err)
	}
}

// rewriting passes a request on, and edits the body of the answer.
func rewriting(w http.ResponseWriter, r *http.Request, server http.Handler, edit func(string) string) {
	answer := httptest.NewRecorder()
	server.ServeHTTP(answer, r)
	w.WriteHeader(answer.Code)
	_, _ = io.WriteString(w, edit(answer.Body.String()))
}
