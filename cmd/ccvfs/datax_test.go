package main

import (
	"fmt"
	"net/url"
	"path"
	"strings"
	"testing"

	"ccvfs/backends/storetest"
)

func TestAGreenplumJobNamesTheFixForNULL(t *testing.T) {
	db := newTestDB(t, "POSTGRES")
	db.exec("CREATE TABLE usage (day date, who text, app varchar(9), bytes bigint, count int)")
	data := writeFile(t, t.TempDir(), "usage.csv", strings.Repeat("2019-03-01,u1,\"mail,1024,1\n", 50)+"2019-03-02,u2,,NULL,2\n")
	job := func(null string) string {
		return writeFile(t, t.TempDir(), "job.json", fmt.Sprintf(`{"content": [{
			"reader": {"name": "txtfilereader", "parameter": {"path": [%q], "encoding": "utf-8", "fieldDelimiter": ",", %s
				"csvReaderConfig": {"safetySwitch": false, "skipEmptyRecords": false, "useTextQualifier": false},
				"column": [{"index": 0, "type": "date", "format": "yyyy-MM-dd"}, {"index": 1, "type": "string"}, {"index": 2, "type": "string"},
					{"index": 3, "type": "long"}, {"index": 4, "type": "long"}]}},
			"writer": {"name": "gpdbwriter", "parameter": {"username": "postgres", "password": "testsecret", "segment_reject_limit": 0,
				"column": ["day", "who", "app", "bytes", "count"],
				"connection": [{"jdbcUrl": "jdbc:postgresql://%s/postgres", "table": ["%s.usage"]}]}}}],
			"setting": {"errorLimit": {"percentage": 0.02, "record": 0}, "speed": {"channel": "1"}}}`, data, null, db.URL.Host, db.schema))
	}
	says(t, db.ccvfs("run", job(`"nullFormat": "null",`), "--part-rows", "10"), 1, "usage.csv, line 51", `"NULL"`, "nullFormat=NULL")
	db.want("SELECT COUNT(*) FROM usage", "0")
	for _, null := range []string{`"nullFormat": "NULL",`, ""} {
		says(t, db.ccvfs("run", job(null)), 0, "51 written")
		db.want("SELECT day, who, app, app IS NULL, bytes, SUM(count) FROM usage GROUP BY 1, 2, 3, 5 ORDER BY 1", `2019-03-01|u1|"mail|f|1024|50 2019-03-02|u2||f||2`)
		db.exec("DELETE FROM usage")
	}
}

func TestDataXChecksItsInputBeforeClearing(t *testing.T) {
	onDatabases(t, func(db *testDB) {
		data := folder(db, nil)
		db.exec("CREATE TABLE t (id int PRIMARY KEY, name varchar(9))", "INSERT INTO t VALUES (1, 'old')")
		job := db.dataxJob(data, "", `"preSql": ["TRUNCATE TABLE @table"], "postSql": ["`+db.pick("VACUUM", "ANALYZE TABLE")+` @table"],`)
		says(db, db.ccvfs("run", job), 1, "no file matches")
		writeFile(db, data, "t.csv", idsAndNames(5)+"6,far too long\n")
		says(db, db.ccvfs("run", job), 1, "nothing was changed", "line 7")
		db.want("SELECT * FROM t", "1|old")
		writeFile(db, data, "t.csv", idsAndNames(5))
		for range 2 {
			says(db, db.ccvfs("run", job), 0, "5 written")
			db.wantEachOnce("t", 5)
		}
		writeFile(db, data, "t.csv", "id,name\n5,new\n6,new\n")
		says(db, db.ccvfs("run", db.dataxJob(data, "", `"writeMode": "update", "session": ["SET `+db.pick("lock_timeout", "@x")+` = 0"],`)), 0)
		db.want("SELECT * FROM t WHERE id > 3 ORDER BY id", "4|name 4 5|new 6|new")
	})
}

// TestDataXOnRemoteStores writes with each plugin and reads back with its reader.
func TestDataXOnRemoteStores(t *testing.T) {
	for _, c := range []struct{ place, plugin, keys string }{
		{"ftp", "ftp", `"suffix": ".csv", "fileFormat": "csv",`}, {"sftp", "ftp", `"compress": "gzip", "suffix": ".gz",`}, {"oss", "oss", `"suffix": "csv",`},
		{"hadoop", "hdfs", `"fileType": "text",`}, {"hadoop", "hdfs", `"fileType": "orc",`}, {"hadoop", "hdfs", `"fileType": "parquet",`},
	} {
		t.Run(c.place, func(t *testing.T) {
			t.Parallel()
			address, err := url.Parse(storetest.Places()[c.place](t).URL)
			if err != nil {
				t.Fatal(err)
			}
			access, flags := dataxAccess(c.plugin, address)
			dir := path.Join("/", address.Path, "out put")
			writer, reader := fmt.Sprintf(`"path": %q, "fileName": "part"`, dir), fmt.Sprintf(`"path": ["%s/pa*"]`, dir)
			switch c.plugin {
			case "oss":
				writer, reader = fmt.Sprintf(`"object": "%s/part"`, dir[1:]), fmt.Sprintf(`"object": ["%s/pa*"]`, dir[1:])
			case "hdfs":
				writer, reader = writer+`, "column": [{"name": "id", "type": "BIGINT"}, {"name": "name", "type": "STRING"}]`, c.keys+reader
			}
			const columns = `"column": [{"index": 0, "type": "long"}, {"index": 1, "type": "string"}]`
			run := func(readerName, readerKeys, writerName, writerKeys string) string {
				job := writeFile(t, t.TempDir(), "job.json", fmt.Sprintf(`{"content": [{"reader": {"name": %q, "parameter": {%s, %s}},
					"writer": {"name": %q, "parameter": {%s}}}]}`, readerName, readerKeys, columns, writerName, writerKeys))
				return output(t, ccvfs(t, append([]string{"run", job}, flags...)...))
			}
			for _, rows := range []string{"9,old\n", "1,é\n2,b\n"} {
				local := fmt.Sprintf(`"path": %q`, writeFile(t, t.TempDir(), "t.csv", rows))
				run("txtfilereader", local, c.plugin+"writer", access+c.keys+`"writeMode": "truncate", `+writer)
			}
			if got := run(c.plugin+"reader", access+reader, "streamwriter", ""); got != "1\té\n2\tb\n" {
				t.Errorf("read back %q", got)
			}
		})
	}
}

// dataxAccess spells a store's URL as a plugin's keys, and as flags for what DataX has no key for.
func dataxAccess(plugin string, address *url.URL) (keys string, flags []string) {
	options, _ := url.ParseQuery(strings.ReplaceAll(address.RawQuery, "+", "%2B")) // as stores read it
	if password, ok := address.User.Password(); ok {
		options.Set("user", address.User.Username())
		options.Set("password", password)
	}
	keys = map[string]string{
		"ftp":  fmt.Sprintf(`"protocol": %q, "host": %q, "port": %q,`, address.Scheme, address.Hostname(), address.Port()),
		"oss":  fmt.Sprintf(`"bucket": %q,`, address.Host),
		"hdfs": fmt.Sprintf(`"defaultFS": "hdfs://%s",`, address.Host),
	}[plugin]
	names := map[string]map[string]string{
		"ftp": {"user": "username", "password": "password"},
		"oss": {"endpoint": "endpoint", "user": "accessId", "password": "accessKey", "accessKeyId": "accessId", "secretAccessKey": "accessKey"},
	}[plugin]
	for key := range options {
		if name, ok := names[key]; ok {
			keys += fmt.Sprintf("%q: %q,", name, options.Get(key))
		} else {
			flags = append(flags, "-o", key+"="+options.Get(key))
		}
	}
	return keys, flags
}
