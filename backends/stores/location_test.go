package stores_test

import (
	"errors"
	"io/fs"
	"strings"
	"testing"

	"ccvfs/backends/stores"
	"ccvfs/backends/storetest"
	"ccvfs/settings"
)

func TestLocations(t *testing.T) {
	for location, want := range map[string]string{
		"s3://bucket":                                      "f s3://bucket/f",
		"S3://id:a+b@bucket/100%/a#b/?region=x":            "100%/a#b/f s3://bucket/100%25/a%23b/f",
		"oss://b/a%20b?region=oss-cn-hangzhou":             "a b/f oss://b/a%20b/f",
		"sftp://me:p@ss#@host:2222/srv//in/../x":           "/srv/x/f sftp://host:2222/srv/x/f",
		"ftps://[::1]:990/":                                "/f ftps://[::1]:990/f",
		"hdfs://one:8020,two:8020/warehouse":               "/warehouse/f hdfs://one:8020,two:8020/warehouse/f",
		"https://host/x/y.csv?X-Amz-Signature=1&format=no": "/x/f https://host/x/f",
	} {
		if full, url := source(t, location).Locate("f"); full+" "+url != want {
			t.Errorf("%s: got %s %s, want %s", location, full, url, want)
		}
	}
	for location, want := range map[string]string{
		"sftp://me:hidden/word@host/x":        "write / as %2F",
		"sftp://host/x?password=a&hidden":     "write & as %26",
		"s3://b/x?secret_key=hidden":          "did you mean secretKey",
		"sftp://host/x?pasword=hidden":        "did you mean password",
		"s3://b?secretAccessKey=hidden":       "give both",
		"cos://b?secretId=a&secretKey=hidden": "set region",
		"gs://me:hidden@b":                    "not one of",
		"file://relative/x":                   "absolute path",
		"azblob://c?connectionString=hidden":  "connectionString is not",
	} {
		if _, err := stores.Open(location, settings.Default()); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hidden") {
			t.Errorf("%s: got %v, want %q", location, err, want)
		}
	}
}

func TestURLOfASingleFile(t *testing.T) {
	t.Parallel()
	for name, start := range storetest.Places() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			place := start(t)
			for _, name := range []string{"one.csv", "other.csv"} {
				must(t, storetest.Write(t.Context(), target(t, place.URL), name, []byte(name)))
			}
			store := source(t, place.Join("one.csv"))
			file, err := store.FindFile(t.Context())
			must(t, err)
			if got, err := storetest.Read(t.Context(), store, file); file != "one.csv" || string(got) != file {
				t.Errorf("%s holds %q, %v", file, got, err)
			}
			if !store.Remote {
				return // the catalog heeds Root.File
			}
			entries, err := store.List(t.Context(), ".")
			if _, hidden := store.Stat(t.Context(), "other.csv"); err != nil || len(entries) != 1 || !errors.Is(hidden, fs.ErrNotExist) {
				t.Errorf("it lists %+v, %v; its neighbour gives %v", entries, err, hidden)
			}
		})
	}
}

func FuzzParse(f *testing.F) {
	f.Add("host:22/a/*/b?.csv?region=x")
	f.Add("[::1]/%zz#?")
	f.Fuzz(func(t *testing.T, rest string) {
		l, err := stores.Parse("sftp://me:hidden@" + rest)
		if err != nil || strings.Contains(rest+l.Path, "hidden") {
			return
		}
		folder, pattern := l.Pattern()
		if strings.Contains(l.String(), "hidden") || folder.Path+pattern != l.Path {
			t.Errorf("%q gives %s, and the pattern %q in %s", rest, l, pattern, folder)
		}
	})
}
