// Package web is the read-only driver for one file on an HTTP server. Of this
// module it imports only backends, remote and settings.
package web

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync"

	"ccvfs/backends"
	"ccvfs/backends/remote"
	"ccvfs/settings"
)

// Driver is one URL, whatever name it is asked for.
type Driver struct {
	client  *http.Client
	address string
	access  settings.Store

	mu     sync.Mutex
	spools []*spool // of the latest versions that could not be read in ranges
}

// New touches no network.
func New(link *remote.Link, address string, s settings.Store) *Driver {
	client := link.HTTP()
	client.CheckRedirect = func(next *http.Request, before []*http.Request) error {
		next.Header.Del("Referer") // it would pass a signed query on
		if len(before) >= 10 {
			return remote.Mark(remote.ErrRefused, "too many redirects")
		} else if before[0].URL.Scheme == "https" && next.URL.Scheme != "https" {
			return remote.Mark(remote.ErrRefused, "the server redirects from HTTPS to HTTP")
		}
		return nil
	}
	return &Driver{client: client, address: address, access: s}
}

// Traits says that every answer is checked against the version.
func (*Driver) Traits() remote.Traits { return remote.Traits{Calls: 16, Pinned: true} }

// List finds nothing: HTTP has no folders.
func (*Driver) List(context.Context, string) ([]backends.Entry, error) { return nil, nil }

// get asks for a range, or the whole file. It is used for Stat too, since signed URLs refuse HEAD.
func (d *Driver) get(ctx context.Context, byteRange string) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, d.address, nil)
	if err != nil {
		return nil, remote.Mark(remote.ErrRefused, "the URL is not valid")
	}
	if byteRange != "" {
		request.Header.Set("Range", byteRange)
	}
	if d.access.BearerToken != "" {
		request.Header.Set("Authorization", "Bearer "+d.access.BearerToken)
	} else if d.access.User != "" {
		request.SetBasicAuth(d.access.User, d.access.Password)
	}
	response, err := d.client.Do(request)
	if err != nil || response.StatusCode == http.StatusOK || response.StatusCode == http.StatusPartialContent {
		return response, err
	}
	_ = response.Body.Close()
	return response, remote.Status(response.StatusCode, "")
}

// version is empty if the server names none.
func version(response *http.Response, size int64) string {
	// Servers mark an ETag as weak in some answers only.
	validators := strings.TrimPrefix(response.Header.Get("ETag"), "W/") + response.Header.Get("Last-Modified")
	if validators == "" || size < 0 {
		return ""
	}
	return fmt.Sprintf("%d/%s", size, validators)
}

// totalSize is -1 if the server does not say.
func totalSize(response *http.Response) int64 {
	if response.StatusCode == http.StatusOK {
		return response.ContentLength
	}
	var first, last, size int64
	if _, err := fmt.Sscanf(response.Header.Get("Content-Range"), "bytes %d-%d/%d", &first, &last, &size); err != nil {
		return -1
	}
	return size
}

// Stat has to download a file whose size or version the server does not give.
func (d *Driver) Stat(ctx context.Context, _ string) (backends.Entry, error) {
	response, err := d.get(ctx, "bytes=0-0")
	empty := response != nil && response.StatusCode == http.StatusRequestedRangeNotSatisfiable
	if empty || err == nil && response.StatusCode == http.StatusPartialContent && version(response, totalSize(response)) == "" {
		_ = response.Body.Close()
		response, err = d.get(ctx, "")
	}
	if err != nil {
		return backends.Entry{}, err
	}
	defer response.Body.Close()
	entry := backends.Entry{Size: totalSize(response)}
	entry.ModTime, _ = http.ParseTime(response.Header.Get("Last-Modified")) // zero if there is none
	if entry.Version = version(response, entry.Size); entry.Version == "" {
		whole, err := download(response.Body)
		if err != nil {
			return entry, err
		}
		entry.Size, entry.Version = whole.length, whole.version
		d.keep(whole)
	} else if response.StatusCode == http.StatusOK {
		d.keep(&spool{version: entry.Version})
	}
	return entry, nil
}

// Read asks for a range, unless the server has none to give.
func (d *Driver) Read(ctx context.Context, file backends.Entry, p []byte, offset int64) (int, error) {
	if s := d.spooled(file.Version); s != nil {
		return s.read(ctx, d, p, offset)
	}
	response, err := d.get(ctx, remote.Range(p, offset))
	if err != nil {
		return 0, err
	}
	answer := remote.Answer{Body: response.Body, ContentRange: response.Header.Get("Content-Range"), Version: version(response, totalSize(response))}
	if response.StatusCode == http.StatusOK && answer.Version == file.Version && offset > 0 {
		_ = response.Body.Close()
		return d.keep(&spool{version: file.Version}).read(ctx, d, p, offset)
	}
	return answer.Fill(file, p, offset)
}
