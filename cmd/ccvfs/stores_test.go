package main

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"ccvfs/backends/stores"
	"ccvfs/backends/storetest"
	"ccvfs/settings"
)

// storeFailure runs a command that must fail, and returns all that it printed.
func storeFailure(t *testing.T, args ...string) string {
	t.Helper()
	out, err := ccvfs(t, args...).CombinedOutput()
	if err == nil {
		t.Errorf("%v succeeded: %s", args, out)
	}
	return string(out)
}

func TestCopyBetweenStores(t *testing.T) {
	t.Parallel()
	files := map[string]string{"a.csv": "1", "sub dir/b.bin": string(storetest.Noise(1, 9<<20)), "sub dir/empty": ""}
	from, back := folder(t, files), t.TempDir()
	for _, to := range []string{storetest.S3(t).URL, storetest.SFTP(t).URL, storetest.Azure(t).URL, storetest.FTP(t).URL, back} {
		output(t, ccvfs(t, "cp", from, to))
		from = to
	}
	for name, want := range files {
		if got, err := os.ReadFile(filepath.Join(back, name)); err != nil || string(got) != want {
			t.Errorf("%s came back as %d bytes, %v", name, len(got), err)
		}
	}
}

func TestCopyAgainFetchesNoFile(t *testing.T) {
	t.Parallel()
	place, proxy := storetest.S3(t).Proxied(t)
	output(t, ccvfs(t, "cp", folder(t, map[string]string{"a": numbered(10_000)})+"/a", place.Join("renamed")))
	to := t.TempDir()
	first, again := ccvfs(t, "cp", place.Join("ren*"), to), ccvfs(t, "cp", place.Join("ren*"), to)
	again.Env = first.Env
	output(t, first)
	before := proxy.Fetched.Load()
	if output(t, again); before < 100_000 || proxy.Fetched.Load()-before > 10_000 {
		t.Errorf("fetched %d bytes, and then %d", before, proxy.Fetched.Load()-before)
	}
}

func TestCloudCanalMappingsOnStores(t *testing.T) {
	t.Parallel()
	dir := folder(t, map[string]string{"in/stats.csv": "1,x,2.50\n2,y,3.25\n"})
	server := storetest.SFTP(t)
	for _, c := range []struct {
		place         storetest.Place
		schema, table string
	}{
		{server, server.Dir + "/in", server.Dir + "/in/stats.csv"},
		{storetest.S3(t), "", "data/in/stats.csv"},
		{storetest.OSS(t), "", "data/in/stats.csv"},
	} {
		output(t, ccvfs(t, "cp", dir, c.place.URL))
		mapping := fmt.Sprintf(`dbsJson=[{"db":"cc_virtual_fs","schemas":[{"schema":%q,"tables":[{"table":%q,"columns":[
			{"column":"id","jdbcType":-5,"typeName":"bigint","idx":0},
			{"column":"cost","jdbcType":3,"typeName":"decimal","precise":10,"scale":2,"idx":2}]}]}]}]`, c.schema, c.table)
		got := query(t, "SELECT SUM(cost) AS cost, __cc_src_file AS f FROM src_in.stats_csv GROUP BY 2", "src="+c.place.URL, "-o", mapping)
		if want := fmt.Sprintf(`{"cost":5.75,"f":%q}`+"\n", c.table); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestStoreSecretsStayHidden(t *testing.T) {
	t.Parallel()
	dir := folder(t, map[string]string{"good.csv": "a\n1\n", "bad.parquet": "no"})
	web := httptest.NewServer(http.FileServer(http.Dir(dir)))
	t.Cleanup(web.Close)
	places := []storetest.Place{storetest.S3(t), storetest.Azure(t), storetest.SFTP(t), storetest.FTP(t)}
	for _, place := range places {
		output(t, ccvfs(t, "cp", dir, place.URL))
	}
	for _, place := range append(places, storetest.Place{URL: web.URL + "/good.csv?signature=" + storetest.Secret}) {
		t.Run(place.URL[:4], func(t *testing.T) {
			t.Parallel()
			source := "src=" + place.URL
			shown := query(t, "SELECT __cc_src_url, __cc_src_file FROM good; SELECT * FROM cc_virtual_fs.files; SELECT * FROM information_schema.tables", source)
			if !strings.Contains(shown, `good.csv"`) {
				t.Errorf("no URL in %s", shown)
			}
			shown += storeFailure(t, "query", source, "-e", "SELECT * FROM bad")
			gone, proxy := place.Proxied(t)
			proxy.Close()
			shown += storeFailure(t, "cp", gone.URL, t.TempDir())
			if strings.Contains(place.URL, "password") { // the FTP server repeats a wrong one
				shown += storeFailure(t, "query", source+"wrong", "-e", "SELECT * FROM good")
			}
			if strings.Contains(shown, strings.Trim(storetest.Secret, "=")) {
				t.Errorf("the secret shows in:\n%s", shown)
			}
		})
	}
}

func TestUnreachableSourceLeavesOthersWorking(t *testing.T) {
	t.Parallel()
	gone, proxy := storetest.SFTP(t).Proxied(t)
	proxy.Close()
	sources := []string{folder(t, map[string]string{"a.csv": "n\n1\n"}), "gone=" + gone.URL}
	if got := query(t, "SELECT * FROM a; SHOW DATABASES LIKE 'gone'", sources...); !strings.HasPrefix(got, `{"n":1}`) || !strings.Contains(got, `:"gone"`) {
		t.Errorf("got %s", got)
	}
	if got := storeFailure(t, append([]string{"query", "-e", "SELECT * FROM gone.a"}, sources...)...); !strings.Contains(got, "connection refused") {
		t.Errorf("got %s", got)
	}
}

func TestEachFormatOnEachStore(t *testing.T) {
	t.Parallel()
	dir := folder(t, map[string]string{"t.csv": "id,name,price,day\n1,\"a,\n\"\"b\",2.50,2024-03-01\n2,数据,,\n"})
	var writes, reads string
	files := strings.Fields("t.csv t.tsv t.jsonl t.json t.xlsx t.parquet t.orc t.csv.gz t.csv.bz2 t.csv.zst t.csv.lz4 t.csv.snappy t.csv.deflate")
	const read = "SELECT id, name, CAST(price AS DECIMAL(5,2)) AS price, day FROM %s;"
	for _, name := range files {
		writes += fmt.Sprintf("INSERT INTO lake.`in/%s` SELECT * FROM data.t;", name)
		reads += fmt.Sprintf(read, "`in/"+name+"`")
	}
	want := strings.Repeat(query(t, fmt.Sprintf(read, "t"), dir), len(files))
	for name, start := range storetest.Places() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			place := start(t)
			query(t, writes, dir, "--target", "lake="+place.URL)
			if got := query(t, reads, place.URL); got != want {
				t.Errorf("got\n%swant\n%s", got, want)
			}
			if got := storeFailure(t, "query", "-e", writes, dir, "--target", "lake="+place.URL); !strings.Contains(got, "writeMode") {
				t.Errorf("writing again gives %s", got)
			}
		})
	}
}

func TestCloudsGetTheBucketInTheHostName(t *testing.T) {
	t.Parallel()
	var host atomic.Value
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		host.Store(r.Host)
		w.WriteHeader(http.StatusForbidden)
	}))
	defer proxy.Close()
	for scheme, want := range map[string]string{"oss": "files.store.test", "cos": "files.store.test", "s3": "store.test"} {
		command := ccvfs(t, "cp", scheme+"://files?endpoint=http://store.test&accessKeyId=a&secretAccessKey=b", t.TempDir())
		command.Env = append(command.Env, "HTTP_PROXY="+proxy.URL, "NO_PROXY=", "no_proxy=")
		if command.Run() == nil || host.Load() != want {
			t.Errorf("%s asked %v, want %s", scheme, host.Load(), want)
		}
	}
}

// Each fault strikes the first request of a statement, then the second, and so on.
func TestStatementIsRightOrFailsAfterAFaultAtAnyCall(t *testing.T) {
	t.Parallel()
	for _, fault := range []string{"reset", "503", "short body", "replacement"} {
		t.Run(fault, func(t *testing.T) {
			t.Parallel()
			place := storetest.S3(t)
			store, err := stores.OpenTarget(place.URL, settings.Default())
			if err != nil {
				t.Fatal(err)
			}
			defer store.Close()
			put := func(digit string) {
				if err := storetest.Write(t.Context(), store, "t.csv", []byte("n\n"+strings.Repeat(digit+"\n", 600_000))); err != nil {
					t.Error(err)
				}
			}
			var left atomic.Int64
			front := place.Behind(t, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
				if left.Add(-1) == 0 {
					switch fault {
					case "reset":
						panic(http.ErrAbortHandler)
					case "503":
						w.WriteHeader(http.StatusServiceUnavailable)
						return
					case "short body":
						answer := httptest.NewRecorder()
						server.ServeHTTP(answer, r)
						maps.Copy(w.Header(), answer.Header())
						w.Header().Set("Content-Length", cmp.Or(answer.Header().Get("Content-Length"), fmt.Sprint(answer.Body.Len())))
						w.WriteHeader(answer.Code)
						_, _ = w.Write(answer.Body.Next(answer.Body.Len() / 2))
						return
					}
					put("2")
				}
				server.ServeHTTP(w, r)
			})
			for call := int64(1); left.Load() <= 0; call++ {
				put("1")
				left.Store(call)
				out, err := ccvfs(t, "query", front.URL, "--format", "csv", "-e", "SELECT SUM(n) AS s FROM t").CombinedOutput()
				noticed := string(out) == "s\n1200000\n" || err != nil && strings.Contains(string(out), "was replaced")
				if string(out) != "s\n600000\n" && (fault != "replacement" || !noticed) {
					t.Errorf("call %d: %s, %v", call, out, err)
				}
			}
		})
	}
}

func TestGoogleDrive(t *testing.T) {
	t.Parallel()
	text := func(s string) string { return fmt.Sprintf(`{"effectiveValue":{"stringValue":%q}}`, s) }
	number := func(n, format string) string {
		return fmt.Sprintf(`{"effectiveValue":{"numberValue":%s},"effectiveFormat":{"numberFormat":{"type":%q}}}`, n, format)
	}
	row := func(cells ...string) string { return strings.Join(cells, ",") }
	header := row(text("ID"), text("NAME"), text("born"), text("share"), text("ok"))
	drive := "d=" + storetest.Drive(t,
		storetest.DriveItem{ID: "S1", Parent: "top", Name: "person", Kind: "spreadsheet", Tabs: []storetest.Tab{
			{Title: "person", Rows: map[int]string{
				1:      header,
				2:      row(text("007"), text(" <a> & _x0041_\r\n"), number("45352", "DATE"), number("0.123456789", "PERCENT"), `{"effectiveValue":{"boolValue":true}}`),
				19_000: row(text("008"), "{}", number("45353", "DATE")), // after a window that is empty
			}},
			{Title: "it's", Rows: map[int]string{1: header, 2: row(text("009"), text("c"))}},
		}},
		storetest.DriveItem{ID: "D1", Parent: "top", Name: "notes", Kind: "document", Content: "one\r\ntwo"},
		storetest.DriveItem{ID: "F1", Parent: "top", Name: "2024/25", Kind: "folder"},
		storetest.DriveItem{ID: "C1", Parent: "F1", Name: "o'k.csv", Content: "n\n1\n"},
		storetest.DriveItem{ID: "C2", Parent: "F1", Name: "o'k.csv", Content: "n\n20\n"},
		storetest.DriveItem{ID: "L1", Parent: "top", Name: "elsewhere", Kind: "shortcut"},
	).URL
	mapping := `dbsJson=[{"db":"cc_virtual_fs","schemas":[{"schema":"top","tables":[{"table":"person#S1#person_it's","colSep":"",
		"sheetRanges":["person","it's"],"columns":[{"column":"ID","jdbcType":12,"typeName":"varchar","precise":32,"idx":0}]}]}]}]`
	for sql, want := range map[string]string{
		"SELECT * FROM `person#S1`": `{"ID":"007","NAME":" <a> & _x0041_\r\n","born":"2024-03-01","share":0.123456789,"ok":1}` + "\n" +
			`{"ID":"008","NAME":null,"born":"2024-03-02","share":null,"ok":null}`,
		"SELECT NAME FROM `person#S1#it's`":                           `{"NAME":"c"}`,
		"SELECT GROUP_CONCAT(ID) AS ids FROM `person#S1#person_it's`": `{"ids":"007,008,009"}`,
		"SELECT GROUP_CONCAT(line) AS l FROM `notes#D1`":              `{"l":"one,two"}`,
		"SELECT SUM(n) AS n FROM `*/*.csv`":                           `{"n":21}`,
		"SELECT n, __cc_src_url AS u FROM `2024／25/o'k#C2.csv`":       `{"n":20,"u":"gdrive://top/2024%EF%BC%8F25/o%27k%23C2.csv"}`,

		"SELECT GROUP_CONCAT(table_name ORDER BY table_name) AS t FROM information_schema.tables WHERE table_schema = 'd'": `{"t":"notes_D1,person_S1,person_S1_it_s,person_S1_person,person_S1_person_it_s"}`,
	} {
		if got := query(t, sql, drive, "-o", mapping); got != want+"\n" {
			t.Errorf("%s\ngot  %swant %s", sql, got, want)
		}
	}
	_, keyFile, _ := strings.Cut(drive, "keyFile=")
	if got := storeFailure(t, "query", filepath.Dir(keyFile), drive, "-e", "SELECT * FROM `key.json`"); strings.Contains(got, "PRIVATE") {
		t.Errorf("the key is a table: %s", got)
	}
	if got := storeFailure(t, "query", strings.Replace(drive, "top", "unknown", 1), "-e", "SHOW TABLES"); !strings.Contains(got, "not shared with reader@example.test") {
		t.Errorf("got %s", got)
	}
}

func TestServerSeesChangedRemoteFiles(t *testing.T) {
	t.Parallel()
	for _, place := range []storetest.Place{storetest.S3(t), storetest.SFTP(t)} {
		db := serve(t, "data="+place.URL).DB(t)
		for _, value := range []string{"100", "200", "3"} {
			output(t, ccvfs(t, "cp", folder(t, map[string]string{"t.csv": "n\n" + value + "\n"}), place.URL, "-o", "writeMode=overwrite"))
			for _, table := range []string{"t_csv", "`*.csv`"} {
				var got string
				if err := db.QueryRowContext(t.Context(), "SELECT n FROM "+table).Scan(&got); err != nil || got != value {
					t.Errorf("%s: got %s, %v; want %s", table, got, err, value)
				}
			}
		}
	}
}
