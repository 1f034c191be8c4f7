package stores_test

import (
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"ccvfs/backends/storetest"
)

func TestPagedListings(t *testing.T) {
	t.Parallel()
	for store, marker := range map[string]string{"s3": "NextContinuationToken", "cos": "NextMarker"} {
		direct := storetest.Places()[store](t)
		for i := range 7 {
			must(t, storetest.Write(t.Context(), target(t, direct.URL), fmt.Sprint("f", i), nil))
		}
		for _, lost := range []string{"nothing", marker} {
			place := direct.Behind(t, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
				r.URL.RawQuery = strings.Replace(r.URL.RawQuery, "max-keys=1000", "max-keys=3", 1)
				rewriting(w, r, server, func(body string) string {
					return regexp.MustCompile("<"+lost+">.*</"+lost+">").ReplaceAllString(body, "")
				})
			})
			// The older call can go on from the last key.
			entries, err := target(t, place.URL).List(t.Context(), ".")
			if wantErr := lost == "NextContinuationToken"; wantErr != (err != nil) || !wantErr && len(entries) != 7 {
				t.Errorf("%s without %s: %d files, %v", store, lost, len(entries), err)
			}
		}
	}
}

func TestRangeThatIsIgnored(t *testing.T) {
	t.Parallel()
	place := storetest.OSS(t).Behind(t, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		r.Header.Del("Range")
		server.ServeHTTP(w, r)
	})
	store := target(t, place.URL)
	must(t, storetest.Write(t.Context(), store, "file", storetest.Noise(1, 9<<20)))
	if _, err := storetest.Read(t.Context(), store, "file"); err == nil || !strings.Contains(err.Error(), "the server sent those from 0") {
		t.Errorf("reading gives %v", err)
	}
}

func TestBucketInAnotherRegion(t *testing.T) {
	t.Parallel()
	place := storetest.S3(t).Behind(t, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if strings.Contains(r.Header.Get("Authorization"), "/eu-west-3/") {
			server.ServeHTTP(w, r)
			return
		}
		w.Header().Set("x-amz-bucket-region", "eu-west-3")
		w.WriteHeader(http.StatusMovedPermanently)
	})
	must(t, storetest.Write(t.Context(), target(t, place.URL), "file", nil))
}

func TestCredentialsFromTheEnvironment(t *testing.T) {
	home := t.TempDir()
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); regexp.MustCompile(`^(AWS|OSS|ALIBABA|TENCENTCLOUD|AZURE)_`).MatchString(name) {
			t.Setenv(name, "")
		}
	}
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	t.Setenv("AWS_CONFIG_FILE", filepath.Join(home, "config"))
	t.Setenv("AWS_SHARED_CREDENTIALS_FILE", filepath.Join(home, "credentials"))
	must(t, os.WriteFile(filepath.Join(home, "credentials"), []byte("[etl]\naws_access_key_id=test\naws_secret_access_key=x\n"), 0o600))
	bare := func(place storetest.Place) string {
		return regexp.MustCompile("&(accessKeyId|accountName).*").ReplaceAllString(place.URL, "")
	}
	write := func(location string) error { return storetest.Write(t.Context(), target(t, location), "file", nil) }

	s3, oss, azure := storetest.S3(t), storetest.OSS(t), storetest.Azure(t)
	if err := write(bare(s3)); !errors.Is(err, fs.ErrPermission) || !strings.Contains(err.Error(), "set accessKeyId") {
		t.Errorf("with no credentials: %v", err)
	}
	must(t, write(bare(s3)+"&profile=etl"))
	t.Setenv("AWS_ACCESS_KEY_ID", "test")
	t.Setenv("AWS_SECRET_ACCESS_KEY", "x")
	must(t, write(bare(s3)))
	if write(bare(oss)) == nil || write(bare(s3)+"&anonymous=true") == nil {
		t.Error("Amazon's credentials were sent where they do not belong")
	}
	t.Setenv("OSS_ACCESS_KEY_ID", "test")
	t.Setenv("OSS_ACCESS_KEY_SECRET", "x")
	must(t, write(bare(oss)))

	must(t, write(bare(azure)+"&sasToken=sv=1%26sig="+storetest.Secret))
	t.Setenv("AZURE_STORAGE_CONNECTION_STRING", fmt.Sprintf("AccountName=test;AccountKey=%s;BlobEndpoint=http://%s/test", storetest.Secret, azure.Server()))
	must(t, write("azblob://container/data"))
}
