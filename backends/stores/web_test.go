package stores_test

import (
	"bytes"
	"encoding/pem"
	"errors"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"ccvfs/backends"
	"ccvfs/backends/storetest"
)

func TestHTTP(t *testing.T) {
	t.Parallel()
	for name, serve := range map[string]func(w http.ResponseWriter, r *http.Request, data []byte){
		"ranges": func(w http.ResponseWriter, r *http.Request, data []byte) {
			w.Header().Set("ETag", strconv.Quote(strconv.Itoa(int(data[0]))))
			http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(data))
		},
		"ranges, no version": func(w http.ResponseWriter, r *http.Request, data []byte) {
			http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(data))
		},
		"no ranges": func(w http.ResponseWriter, r *http.Request, data []byte) {
			r.Header.Del("Range")
			http.ServeContent(w, r, "", time.Unix(1e9+int64(data[0]), 0), bytes.NewReader(data))
		},
		"no length": func(w http.ResponseWriter, _ *http.Request, data []byte) { _, _ = w.Write(data) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			versions := [][]byte{storetest.Noise(1, 1<<20+1), storetest.Noise(2, 1<<20+1)}
			var current atomic.Int64
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if user, password, _ := r.BasicAuth(); user+":"+password != "me:p@ss" || r.RequestURI != "/a%20b.csv?sig=x%2By&colSep=%3B" {
					w.WriteHeader(http.StatusForbidden)
					return
				}
				serve(w, r, versions[current.Load()])
			}))
			t.Cleanup(server.Close)
			place, proxy := storetest.Place{URL: strings.Replace(server.URL, "//", "//me:p%40ss@", 1) + "/a%20b.csv?sig=x%2By&colSep=%3B"}.Proxied(t)
			var f fuse
			proxy.Meddle(func() storetest.Fault { return map[bool]storetest.Fault{true: storetest.Cut}[f.blows()] })
			f.atEveryCall(t, func(call int64) {
				if got, err := storetest.Read(t.Context(), source(t, place.URL), "a b.csv"); err != nil || !bytes.Equal(got, versions[0]) {
					t.Errorf("call %d: read %d bytes, %v", call, len(got), err)
				}
			})

			store := source(t, place.URL)
			if _, url := store.Locate(store.File); !strings.HasSuffix(url, "/a%20b.csv") || strings.Contains(url, "@") || store.Settings.ColSep != ";" {
				t.Errorf("the URL is %s, and colSep %q", url, store.Settings.ColSep)
			}
			if _, err := store.Create(t.Context(), store.File); !errors.Is(err, backends.ErrReadOnly) {
				t.Errorf("Create gives %v", err)
			}
			entry, err := store.Stat(t.Context(), store.File)
			must(t, err)
			file, err := store.Open(t.Context(), entry)
			must(t, err)
			defer file.Close()
			current.Store(1)
			if got, err := io.ReadAll(io.NewSectionReader(file, 0, entry.Size)); !errors.Is(err, backends.ErrChanged) && (err != nil || !bytes.Equal(got, versions[0])) {
				t.Errorf("after a change: read %d bytes, %v", len(got), err)
			}
			if got, err := storetest.Read(t.Context(), store, store.File); err != nil || !bytes.Equal(got, versions[1]) {
				t.Errorf("the new version: read %d bytes, %v", len(got), err)
			}
		})
	}
}

func TestCertificatesAreVerified(t *testing.T) {
	t.Parallel()
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		http.ServeContent(w, r, "", time.Unix(1e9, 0), strings.NewReader(""))
	}))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	t.Cleanup(server.Close)
	for _, location := range []string{server.URL + "/f", "s3://bucket?anonymous=true&endpoint=" + server.URL, "azblob://c?anonymous=true&endpoint=" + server.URL} {
		if _, err := source(t, location).Stat(t.Context(), "f"); err == nil || !strings.Contains(err.Error(), "set caFile") {
			t.Errorf("%s: %v", location, err)
		}
	}
	caFile := t.TempDir() + "/ca.pem"
	must(t, os.WriteFile(caFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600))
	if got, err := storetest.Read(t.Context(), source(t, server.URL+"/f?caFile="+caFile), "f"); err != nil || len(got) > 0 {
		t.Errorf("with caFile: %q, %v", got, err)
	}
}
