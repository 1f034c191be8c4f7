package main

import (
	"crypto/rand"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"

	"ccvfs/backends/storetest"
	"ccvfs/testkit"
)

// testCrew is some workers, on a queue of their own.
type testCrew struct {
	*testing.T
	address, queue string
	// shared has the sources and targets.
	shared  []string
	home    []string
	workers []*exec.Cmd
	log     string
}

func hire(t *testing.T, workers int, shared ...string) *testCrew {
	c := &testCrew{T: t, address: testkit.Env(t, "CCVFS_TEST_TEMPORAL"), queue: rand.Text(), shared: shared, home: privateHome(t.TempDir())}
	c.log = filepath.Join(t.TempDir(), "log")
	log, err := os.OpenFile(c.log, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		t.Fatal(err)
	}
	for range workers {
		worker := ccvfs(t, c.with("worker", shared...)...)
		if worker.Stderr = log; worker.Start() != nil {
			t.Fatal("cannot start a worker")
		}
		c.workers = append(c.workers, worker)
		t.Cleanup(func() { _ = worker.Wait() })
	}
	t.Cleanup(func() { log.Close() })
	c.awaitLog("taking shares", workers)
	return c
}

func (c *testCrew) with(command string, args ...string) []string {
	return append([]string{command, "--temporal", c.address, "--temporal-queue", c.queue}, args...)
}

func (c *testCrew) awaitLog(text string, times int) {
	c.Helper()
	for deadline := time.Now().Add(2 * time.Minute); ; time.Sleep(5 * time.Millisecond) {
		if log, _ := os.ReadFile(c.log); strings.Count(string(log), text) >= times {
			return
		} else if time.Now().After(deadline) {
			c.Fatalf("gave up waiting for %q in\n%s", text, log)
		}
	}
}

func (c *testCrew) ccvfs(args ...string) *exec.Cmd {
	command := ccvfs(c, args...)
	command.Env = append(command.Env, c.home...)
	return command
}

// run runs a script on the workers.
func (c *testCrew) run(sql string, flags ...string) *exec.Cmd {
	return c.ccvfs(c.with("run", slices.Concat([]string{writeFile(c, c.TempDir(), "job.sql", sql)}, c.shared, flags)...)...)
}

func (c *testCrew) signal(worker int, signal syscall.Signal) {
	if err := c.workers[worker].Process.Signal(signal); err != nil {
		c.Fatal(err)
	}
}

// wantCleanHistory checks that each workflow of the queue is short, and has no password or key.
func (c *testCrew) wantCleanHistory(workflows int) {
	server, err := client.DialContext(c.Context(), client.Options{HostPort: c.address})
	if err != nil {
		c.Fatal(err)
	}
	defer server.Close()
	var listed *workflowservice.ListWorkflowExecutionsResponse
	for deadline := time.Now().Add(time.Minute); len(listed.GetExecutions()) < workflows; time.Sleep(50 * time.Millisecond) {
		listed, err = server.ListWorkflow(c.Context(), &workflowservice.ListWorkflowExecutionsRequest{Query: "TaskQueue = '" + c.queue + "'"})
		if err != nil || time.Now().After(deadline) {
			c.Fatalf("%d workflows are listed: %v", len(listed.GetExecutions()), err)
		}
	}
	for _, w := range listed.Executions {
		var history []string
		for events := server.GetWorkflowHistory(c.Context(), w.Execution.WorkflowId, w.Execution.RunId, false, enums.HISTORY_EVENT_FILTER_TYPE_ALL_EVENT); events.HasNext(); {
			event, err := events.Next()
			if err != nil {
				c.Fatal(err)
			}
			history = append(history, event.String())
		}
		text := strings.Join(history, "\n")
		if len(history) > 30 || !strings.Contains(text, ".csv") || strings.Contains(text, "testsecret") || strings.Contains(text, strings.Trim(storetest.Secret, "=")) {
			c.Fatalf("the history is\n%s", text)
		}
	}
}

// idFiles is some files that have the ids from 1 between them.
func idFiles(files, rowsEach int) map[string]string {
	lines, contents := strings.SplitAfter(idsAndNames(files*rowsEach), "\n"), map[string]string{}
	for i := range files {
		contents[fmt.Sprintf("%02d.csv", i)] = lines[0] + strings.Join(lines[1+i*rowsEach:][:rowsEach], "")
	}
	return contents
}

const insertAll = "INSERT INTO db.t SELECT * FROM `*.csv`"

func TestWorkersKilledAndPausedInMidPartLoadEachRowOnce(t *testing.T) {
	t.Parallel()
	const files, rowsEach = 6, 1000
	onDatabases(t, func(db *testDB) {
		bucket := storetest.Places()["seaweedfs"](db.T).URL
		output(db, ccvfs(db, "cp", folder(db, idFiles(files, rowsEach)), bucket))
		db.exec("CREATE TABLE t (id int PRIMARY KEY, name text)")
		// One row of each file waits for this transaction, with the rest of its part around it.
		other := newTestDB(db.T, db.pick("POSTGRES", "MARIADB"))
		other.exec("BEGIN")
		for file := range files {
			other.exec(fmt.Sprintf("INSERT INTO %s.t (id) VALUES (%d)", db.schema, file*rowsEach+550))
		}
		crew := hire(db.T, 3, "data="+bucket, "--target", "db="+db.URL.String())
		job := crew.run(insertAll, "--part-rows", "100")
		ended := make(chan struct{})
		go func() {
			defer close(ended)
			says(db, job, 0, "split into 6 shares", "6000 read, 6000 written")
		}()
		all := func(count string) bool { return count == "3" }
		db.await("SELECT COUNT(*) FROM t WHERE id % 1000 = 500", all)
		db.await(db.pick("SELECT COUNT(*) FROM pg_stat_activity WHERE wait_event_type = 'Lock' AND query LIKE '%",
			"SELECT COUNT(*) FROM information_schema.processlist WHERE info LIKE 'LOAD DATA%")+db.schema+"%'", all)
		crew.signal(0, syscall.SIGKILL)
		crew.signal(1, syscall.SIGSTOP)
		other.exec("ROLLBACK")
		<-ended
		crew.signal(1, syscall.SIGCONT)
		crew.awaitLog("failed", 1)
		db.wantEachOnce("t", files*rowsEach)
		crew.wantCleanHistory(files)
		says(db, crew.run(insertAll), 0, "already loaded")
	})
}

func TestAKilledLeaderResumesOnWorkers(t *testing.T) {
	t.Parallel()
	data := folder(t, idFiles(8, 2000))
	onDatabases(t, func(db *testDB) {
		db.exec("CREATE TABLE t (id int, name text)")
		crew := hire(db.T, 3, data, "--target", "db="+db.URL.String())
		for kill := range 3 {
			before, job := db.rows("SELECT COUNT(*) FROM t"), crew.run(insertAll, "--part-rows", strconv.Itoa(3+kill))
			if err := job.Start(); err != nil {
				db.Fatal(err)
			}
			db.await("SELECT COUNT(*) FROM t", func(count string) bool { return count != before })
			if job.Process.Kill() != nil || job.Wait() == nil {
				db.Fatal("the job ended too soon")
			}
		}
		says(db, db.ccvfs("run", writeFile(db, db.TempDir(), "job.sql", insertAll), data), 1, "began on workers")
		says(db, crew.run(insertAll), 0, "resuming", "16000 read, 16000 written")
		db.wantEachOnce("t", 16000)
	})
}

// hugeFile has ids from 1, values of two lines that look like records, a bad row on line 20,000 and a footer.
func hugeFile(rows int) string {
	text := []byte("\ufeffid,name\n")
	for id := 1; id <= rows; id++ {
		if text = fmt.Appendf(text, "%d,\"a\n0,b\"\n", id); id == 9999 {
			text = append(text, "1,2,3\n"...)
		}
	}
	return string(text) + "0,end of report\n"
}

func TestOneFileIsSplitAndResumesAtTheSameSeams(t *testing.T) {
	t.Parallel()
	const rows = 30_000
	data := folder(t, map[string]string{"t.csv": hugeFile(rows)})
	onDatabases(t, func(db *testDB) {
		// Shares run in any order, so the one that fails must first commit parts of its own.
		db.exec("CREATE TABLE t (id int, name text, CONSTRAINT small CHECK (id NOT IN (23000, 23001)))")
		crew := hire(db.T, 2, data, "--target", "db="+db.URL.String())
		run := func(blockSize string) *exec.Cmd {
			return crew.run(insertAll, "--part-rows", "1000", "-o", "skipFooter=1", "-o", "errorLimit=1", "-o", "blockSize="+blockSize)
		}
		says(db, run("1000"), 1, "split into 6 shares", "errorLimit (1)")
		if loaded := db.rows("SELECT COUNT(*) FROM t"); loaded == "0" {
			db.Fatal("no share has loaded a row")
		}
		db.exec("ALTER TABLE t DROP CONSTRAINT small")
		says(db, run("1700"), 0, "resuming", "split into 6 shares", "30001 read, 30000 written")
		db.wantEachOnce("t", rows)
		db.want("SELECT MIN(id), COUNT(DISTINCT name) FROM t", "1|1")
		if got := output(db, crew.ccvfs("query", "--format", "csv", "-e", "SELECT line, record FROM cc_virtual_fs.rejects")); got != "line,record\n20000,\"1,2,3\"\n" {
			db.Errorf("the rejects are\n%s", got)
		}
	})
}

func TestSlicesOfEachFormatGiveTheRowsOfTheWhole(t *testing.T) {
	t.Parallel()
	const rows = 20_000
	lines := func(last string) string {
		records := make([]string, rows)
		for i := range records {
			records[i] = fmt.Sprintf(`{"id": %d}`, i)
		}
		return strings.Join(append(records, last), "\n")
	}
	data, lake := folder(t, map[string]string{
		"late.jsonl": lines(`{"late": 1.5}`), "clash.jsonl": `{"a": 1}` + "\n" + lines(`{"b": 1, "B": 2}`), "t.csv": idsAndNames(1_200_000),
		"array.json": "[" + strings.ReplaceAll(lines(`{"id": -1}`), "\n", ",\n") + "]",
	}), t.TempDir()
	query(t, "INSERT INTO d.`groups.parquet` SELECT * FROM t; INSERT INTO d.`packed.csv.gz` SELECT * FROM t LIMIT 100000", data, "--target", "d="+data)
	crew := hire(t, 2, data, "--target", "lake="+lake)
	for file, split := range map[string]string{
		"late.jsonl": "is split", "array.json": "is split", "groups.parquet": "is split", "clash.jsonl": "one worker", "packed.csv.gz": "one worker",
	} {
		name, _, _ := strings.Cut(file, ".")
		says(t, crew.run("INSERT INTO lake.`"+name+".csv` SELECT *, __cc_src_line AS line FROM `"+file+"`", "-o", "blockSize=1000"), 0, split)
		got, want := query(t, "SELECT * FROM `"+name+"*.csv`", lake, "--format", "csv"), query(t, "SELECT *, __cc_src_line AS line FROM `"+file+"`", data, "--format", "csv")
		if got != want {
			t.Errorf("%s: %s", file, firstDifference(got, want))
		}
	}
}

func TestWorkersTakeTheTypesOfTheWholeInput(t *testing.T) {
	t.Parallel()
	data := folder(t, map[string]string{
		"k=1/a.csv":  "id,day,code\n1,03/02/2024,7\n" + strings.Repeat(",,1\n", 20_000),
		"k=2/b.csv":  "id,day,code\n2.5,31/01/2024,007\n",
		"k=x/c.csv":  "code,id,extra\n8,3,true\n" + strings.Repeat("1,,\n", 20_000),
		"k=y/d.json": strings.Repeat(`{"id": null}`+"\n", 100_000) + `{"id": 4, "late": 1.25}`,
		"k=z/e.csv":  "id\nskipped\n",
	})
	db := newTestDB(t, "POSTGRES")
	crew := hire(t, 2, data, "--target", "db="+db.URL.String())
	const query = " AS SELECT * FROM `**/*` WHERE k <> 'z' AND id IS NOT NULL"
	db.query("CREATE TABLE db.here"+query, data)
	says(t, crew.run("CREATE TABLE db.there"+query), 0, "split into 4 shares", "140004 read, 4 written, 140000 filtered out")
	const types = "SELECT column_name, data_type, numeric_scale FROM information_schema.columns WHERE table_schema = current_schema AND table_name = '%s' ORDER BY ordinal_position"
	db.want(fmt.Sprintf(types, "there"), db.rows(fmt.Sprintf(types, "here")))
	db.want("SELECT * FROM there ORDER BY id", db.rows("SELECT * FROM here ORDER BY id"))
	db.want("SELECT day, code FROM there WHERE id = 1", "2024-02-03|7")

	says(t, crew.run("CREATE VIEW v AS SELECT * FROM `k=[12]/*`; CREATE TABLE db.total AS SELECT SUM(id) AS total FROM v"), 0, "cannot be split", "one worker")
	db.want("SELECT * FROM total", "3.5")
	says(t, crew.run("SET @n = 2; INSERT INTO db.total SELECT @n FROM `k=1/*`"), 0, "runs here")
	db.wantTables("ccvfs_ledger here there total")
}

func TestWorkersGetEveryOneOfManyTinyFiles(t *testing.T) {
	t.Parallel()
	db := newTestDB(t, "POSTGRES")
	crew := hire(t, 2, folder(t, idFiles(300, 2)), "--target", "db="+db.URL.String())
	says(t, crew.run("CREATE TABLE db.t AS SELECT * FROM `*.csv`"), 0, "is split", "600 written")
	db.wantEachOnce("t", 600)
}

func TestRejectsAddUpAcrossWorkers(t *testing.T) {
	t.Parallel()
	files := idFiles(4, 100)
	files["00.csv"] += "1,2,3\nx,misfit\n4,5,6\n"
	files["03.csv"] += "1,2,3\n"
	data, lake := folder(t, files), t.TempDir()
	db := newTestDB(t, "POSTGRES")
	db.exec("CREATE TABLE t (id int, name text)")
	crew := hire(t, 2, data, "--target", "db="+db.URL.String(), "--target", "lake="+lake)
	says(t, crew.run(insertAll), 1, "on the worker at", ".csv, line 10")
	says(t, crew.run(insertAll, "-o", "errorLimit=3"), 1, "errorLimit (3)")
	says(t, crew.run(insertAll, "-o", "errorLimit=0.5%"), 1, "4 of 404 rows are bad")
	says(t, crew.run(insertAll, "-o", "errorLimit=1%"), 0, "404 read, 400 written, 0 filtered out, 4 rejected")
	db.wantEachOnce("t", 400)
	// The first file alone is over the percentage.
	says(t, crew.run("INSERT INTO lake.`t.csv` SELECT * FROM `*.csv`", "-o", "errorLimit=1%"), 0, "404 read, 401 written, 0 filtered out, 3 rejected")
	const count = "SELECT COUNT(*) AS n FROM cc_virtual_fs.rejects GROUP BY job ORDER BY n"
	if got := output(t, crew.ccvfs("query", data, "--format", "csv", "-e", count)); got != "n\n3\n4\n" {
		t.Errorf("the rejects of the jobs are\n%s", got)
	}
}

func TestWorkersWriteFiles(t *testing.T) {
	t.Parallel()
	data, lake := folder(t, idFiles(4, 100)), storetest.Places()["seaweedfs"](t).URL
	crew := hire(t, 2, data, "--target", "lake="+lake)
	want := func(table, rows string) {
		t.Helper()
		if got := query(t, "SELECT COUNT(*) n, COUNT(DISTINCT __cc_src_file) files FROM `"+table+"`", lake, "--format", "csv"); got != "n,files\n"+rows+"\n" {
			t.Errorf("%s has\n%s", table, got)
		}
	}
	const insert = "INSERT INTO lake.`t.parquet` SELECT * FROM `*.csv`"
	says(t, crew.run(insert), 0, "400 written")
	says(t, crew.run(insert), 0, "already loaded")
	says(t, crew.run(insert+" WHERE id > 0"), 1, "already exists")
	want("t*", "400,4")
	says(t, crew.run("SET 'lake.t.parquet.writeMode' = 'append';"+insert), 0)
	want("t*", "800,8")
	says(t, crew.run(insert+" WHERE id > 50", "-o", "writeMode=overwrite"), 0)
	want("t*", "350,4")
	says(t, crew.run("INSERT INTO lake.`sum.csv` SELECT SUM(id) FROM `*.csv`"), 0, "one worker")
	want("sum.csv", "1,1")
}

func TestFilesAreWrittenOnceThoughLeaderAndWorkerAreKilled(t *testing.T) {
	t.Parallel()
	data, lake := folder(t, idFiles(12, 2000)), t.TempDir()
	crew := hire(t, 2, data, "--target", "lake="+lake)
	const insert = "INSERT INTO lake.`t.csv` SELECT * FROM `*.csv`"
	crew.signal(1, syscall.SIGSTOP)
	job := crew.run(insert, "-o", "maxFileSize=2KiB")
	if err := job.Start(); err != nil {
		t.Fatal(err)
	}
	crew.awaitLog("started", 2)
	crew.signal(0, syscall.SIGKILL)
	if job.Process.Kill() != nil || job.Wait() == nil {
		t.Fatal("the job ended too soon")
	}
	crew.signal(1, syscall.SIGCONT)
	says(t, crew.run(insert, "-o", "maxFileSize=2KiB"), 0, "resuming", "24000 read, 24000 written")
	if got := query(t, "SELECT COUNT(*) n, COUNT(DISTINCT id) ids FROM `*`", lake, "--format", "csv"); got != "n,ids\n24000,24000\n" {
		t.Errorf("the files have\n%s", got)
	}
}

func TestAWorkerRefusesInputThatIsNotTheJobs(t *testing.T) {
	t.Parallel()
	data, lake := folder(t, idFiles(3, 10)), "lake="+t.TempDir()
	const insert = "INSERT INTO lake.`t.csv` SELECT * FROM `*.csv`"
	crew := hire(t, 1, data, "--target", lake, "-o", "trim=true")
	crew.shared = crew.shared[:3]
	says(t, crew.run(insert), 1, "settings differ")

	// A file is replaced while its share waits for a worker.
	crew = hire(t, 1, data, "--target", "lake="+t.TempDir())
	crew.signal(0, syscall.SIGSTOP)
	job := crew.run(insert)
	log, err := os.OpenFile(crew.log, os.O_WRONLY|os.O_APPEND, 0)
	if job.Stderr = log; err != nil || job.Start() != nil {
		t.Fatal("cannot start the job", err)
	}
	defer log.Close()
	crew.awaitLog("split into", 1)
	writeFile(t, data, "01.csv", "id,name\n")
	crew.signal(0, syscall.SIGCONT)
	if job.Wait() == nil {
		t.Error("the job went on")
	}
	crew.awaitLog("01.csv: the file was replaced", 2)
}

func TestWorkersRunADataXJob(t *testing.T) {
	t.Parallel()
	db := newTestDB(t, "POSTGRES")
	db.exec("CREATE TABLE t (id int, name text)", "INSERT INTO t VALUES (1, 'old')")
	job := db.dataxJob(folder(t, idFiles(3, 100)), "", `"preSql": ["DELETE FROM @table"],`)
	crew := hire(t, 2, "--job", job)
	says(t, crew.ccvfs(crew.with("run", job)...), 0, "split into 3 shares", "300 written")
	db.wantEachOnce("t", 300)
	crew.wantCleanHistory(3)
}

func TestWorkersCopyFiles(t *testing.T) {
	t.Parallel()
	files := idFiles(5, 100)
	files["deep/50% of 数据.csv"] = "id,name\n501,last\n"
	data, bucket := folder(t, files), storetest.Places()["seaweedfs"](t)
	crew := hire(t, 2, filepath.Dir(data), "--target", "lake="+bucket.URL)
	copyTo := func(from, to string) *exec.Cmd { return crew.ccvfs(crew.with("cp", from, to)...) }
	says(t, copyTo(data, bucket.Join("in/")), 0, "6 copied")
	says(t, copyTo(data, bucket.Join("in/")), 0, "0 copied", "6 already there")
	if got := query(t, "SELECT COUNT(DISTINCT id) n FROM `in/**/*.csv`", bucket.URL); got != `{"n":501}`+"\n" {
		t.Errorf("the copies have %s", got)
	}
	crew.wantCleanHistory(5)
	says(t, copyTo(data, t.TempDir()), 1, "not within the worker's targets")
	says(t, copyTo(folder(t, files), bucket.URL), 1, "not within the worker's sources")
}
