package storetest

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/johannesboyne/gofakes3"
	"github.com/johannesboyne/gofakes3/backend/s3mem"
)

// S3 starts a server in this process.
func S3(t testing.TB) Place { return bucket(t, "s3", "") }

// OSS starts an S3 server that refuses what Aliyun's reference says OSS refuses.
func OSS(t testing.TB) Place { return bucket(t, "oss", "x-oss-forbid-overwrite") }

// COS starts an S3 server that refuses what Tencent's reference says COS refuses, or leaves open.
func COS(t testing.TB) Place { return bucket(t, "cos", "x-cos-forbid-overwrite") }

func bucket(t testing.TB, scheme, forbidOverwrite string) Place {
	objects := s3mem.New()
	if err := objects.CreateBucket("bucket"); err != nil {
		t.Fatal(err)
	}
	s3 := gofakes3.New(objects).Server()
	endpoint := serveHTTP(t, func(w http.ResponseWriter, r *http.Request) {
		_, missing := objects.HeadObject("bucket", strings.TrimPrefix(r.URL.Path, "/bucket/"))
		switch vendor := scheme != "s3"; {
		case !strings.Contains(r.Header.Get("Authorization"), "Credential=test/"):
			refuse(w, http.StatusForbidden, "InvalidAccessKeyId")
		case vendor && (r.Header.Get("Content-Encoding") == "aws-chunked" || r.Header.Get("x-amz-trailer") != "" || r.URL.Query().Has("delete")),
			vendor && r.Header.Get("If-None-Match") != "",
			scheme == "cos" && r.URL.Query().Has("list-type"):
			refuse(w, http.StatusBadRequest, "InvalidArgument")
		case r.Header.Get(forbidOverwrite) == "true" && missing == nil:
			refuse(w, http.StatusConflict, "FileAlreadyExists")
		default:
			s3.ServeHTTP(w, r)
		}
	})
	return Place{URL: fmt.Sprintf("%s://bucket/data?endpoint=%s&region=test&accessKeyId=test&secretAccessKey=%s", scheme, endpoint, Secret)}
}

func refuse(w http.ResponseWriter, status int, code string) {
	w.Header().Set("x-ms-error-code", code)
	w.WriteHeader(status)
	fmt.Fprintf(w, "<Error><Code>%s</Code></Error>", code)
}

func serveHTTP(t testing.TB, handle http.HandlerFunc) string {
	server := httptest.NewServer(handle)
	t.Cleanup(server.Close)
	return server.URL
}
