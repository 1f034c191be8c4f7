package storetest

import (
	"bytes"
	"encoding/xml"
	"fmt"
	"html"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

// Azure starts a fake of the Blob service in this process. Its listings have two names to a page.
func Azure(t testing.TB) Place {
	c := &container{blobs: map[string]blob{}, blocks: map[string][]byte{}}
	return Place{URL: fmt.Sprintf("azblob://container/data?endpoint=%s/test&accountName=test&accountKey=%s", serveHTTP(t, c.serve), Secret)}
}

type container struct {
	mu     sync.Mutex
	blobs  map[string]blob
	blocks map[string][]byte
}

type blob struct {
	data     []byte
	modified time.Time
}

func (b blob) etag() string { return fmt.Sprintf("0x%X", b.modified.UnixNano()) }

func (c *container) serve(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	name, query := strings.TrimPrefix(r.URL.Path, "/test/container/"), r.URL.Query()
	c.mu.Lock()
	unlock := sync.OnceFunc(c.mu.Unlock)
	defer unlock()
	found, exists := c.blobs[name]
	switch comp := query.Get("comp"); {
	case err != nil:
		refuse(w, http.StatusBadRequest, "InvalidInput")
	case !strings.HasPrefix(r.Header.Get("Authorization"), "SharedKey test:") && query.Get("sig") != Secret:
		refuse(w, http.StatusForbidden, "AuthenticationFailed")
	case comp == "list":
		c.list(w, query.Get("prefix"), query.Get("marker"))
	case comp == "block":
		c.blocks[query.Get("blockid")] = body
		w.WriteHeader(http.StatusCreated)
	case comp == "blocklist" && exists && r.Header.Get("If-None-Match") == "*":
		refuse(w, http.StatusConflict, "BlobAlreadyExists")
	case comp == "blocklist":
		var list struct{ Latest []string }
		_ = xml.Unmarshal(body, &list)
		made := blob{modified: time.Now()}
		for _, id := range list.Latest {
			made.data = append(made.data, c.blocks[id]...)
		}
		c.blobs[name] = made
		w.WriteHeader(http.StatusCreated)
	case !exists:
		refuse(w, http.StatusNotFound, "BlobNotFound")
	case r.Method == http.MethodDelete:
		delete(c.blobs, name)
		w.WriteHeader(http.StatusAccepted)
	default:
		unlock()
		r.Header.Set("Range", r.Header.Get("x-ms-range"))
		w.Header().Set("ETag", `"`+found.etag()+`"`)
		http.ServeContent(w, r, "", found.modified, bytes.NewReader(found.data))
	}
}

func (c *container) list(w io.Writer, prefix, marker string) {
	items := map[string]string{}
	for name, b := range c.blobs {
		rest, within := strings.CutPrefix(name, prefix)
		if folder, _, deeper := strings.Cut(rest, "/"); within && deeper {
			items[folder] = fmt.Sprintf("<BlobPrefix><Name>%s/</Name></BlobPrefix>", html.EscapeString(prefix+folder))
		} else if within {
			items[rest] = fmt.Sprintf("<Blob><Name>%s</Name><Properties><Last-Modified>%s</Last-Modified><Etag>%s</Etag><Content-Length>%d</Content-Length></Properties></Blob>",
				html.EscapeString(name), b.modified.UTC().Format(http.TimeFormat), b.etag(), len(b.data))
		}
	}
	names := append(slices.DeleteFunc(slices.Sorted(maps.Keys(items)), func(name string) bool { return name < marker }), "", "", "")
	fmt.Fprintf(w, "<EnumerationResults><Blobs>%s%s</Blobs><NextMarker>%s</NextMarker></EnumerationResults>", items[names[0]], items[names[1]], html.EscapeString(names[2]))
}
