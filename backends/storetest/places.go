package storetest

import (
	"crypto/rand"
	"io"
	"log"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"ccvfs/testkit"
)

// Secret is the password or key of every test server.
const Secret = "c3RvcmV0ZXN0LXNlY3JldA=="

// Place is a fresh folder in a store.
type Place struct {
	// URL has the credentials in its query.
	URL string
	// Dir is where its files are on this machine, if they are plain files.
	Dir string
	// Links says that the server follows symbolic links in Dir, and tells where they lead.
	Links bool
}

// Join is the URL of something in the place.
func (p Place) Join(name string) string {
	folder, query, _ := strings.Cut(p.URL, "?")
	return strings.TrimSuffix(folder+"/"+name+"?"+query, "?")
}

// Server is the host and port that the place's store connects to first.
func (p Place) Server() string {
	address, _ := url.Parse(p.URL)
	if endpoint, err := url.Parse(address.Query().Get("endpoint")); err == nil && endpoint.Host != "" {
		return endpoint.Host
	}
	return address.Host
}

// Via is the same place, reached through another host and port.
func (p Place) Via(server string) Place {
	p.URL = strings.Replace(p.URL, p.Server(), server, 1)
	return p
}

// Places makes a place in each kind of store that can be written. Those with
// the names of real servers skip the test unless .ci/with-servers has started them.
func Places() map[string]func(testing.TB) Place {
	return map[string]func(testing.TB) Place{
		"local": func(t testing.TB) Place {
			dir := t.TempDir()
			return Place{URL: "file://" + dir, Dir: dir, Links: true}
		},
		"sftp": SFTP, "ftp": FTP, "ftps": ImplicitFTPS, "s3": S3, "oss": OSS, "cos": COS, "azblob": Azure,
		"openssh":         onServer("CCVFS_TEST_SFTP", true),
		"vsftpd":          onServer("CCVFS_TEST_FTP", true),
		"vsftpd-tls":      onServer("CCVFS_TEST_FTPS", true),
		"vsftpd-implicit": onServer("CCVFS_TEST_FTPS_IMPLICIT", true),
		"seaweedfs":       onServer("CCVFS_TEST_S3", false),
		"azurite":         onServer("CCVFS_TEST_AZURE", false),
		"hadoop":          onServer("CCVFS_TEST_HDFS", false),
	}
}

func onServer(variable string, onDisk bool) func(testing.TB) Place {
	return func(t testing.TB) Place {
		name := "t" + strings.ToLower(rand.Text()[:10])
		place := Place{URL: Place{URL: testkit.Env(t, variable)}.Join(name), Links: onDisk}
		if onDisk {
			place.Dir = filepath.Join(testkit.Env(t, variable+"_DIR"), name)
			t.Cleanup(func() { _ = os.RemoveAll(place.Dir) })
		}
		return place
	}
}

// Proxied is the same place behind a proxy, for as long as the test runs.
func (p Place) Proxied(t testing.TB) (Place, *Proxy) {
	proxy, err := NewProxy(p.Server(), 0)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = proxy.Close() })
	return p.Via(proxy.Addr().String()), proxy
}

// Behind is the same place behind an HTTP handler, which may pass requests on to the server.
func (p Place) Behind(t testing.TB, handle func(w http.ResponseWriter, r *http.Request, server http.Handler)) Place {
	server := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: p.Server()})
	server.ErrorLog = log.New(io.Discard, "", 0)
	front := serveHTTP(t, func(w http.ResponseWriter, r *http.Request) { handle(w, r, server) })
	return p.Via(strings.TrimPrefix(front, "http://"))
}
