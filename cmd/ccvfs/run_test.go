package main

import (
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

// dataxJob is a job that loads the files of a folder, without their headers, into the table t.
func (db *testDB) dataxJob(data, setting, writerKeys string) string {
	password, _ := db.URL.User.Password()
	jdbc := db.pick("jdbc:postgresql://", "jdbc:mysql://") + db.URL.Host + db.URL.Path + db.pick("?currentSchema="+db.schema, "?useSSL=false")
	return writeFile(db, db.TempDir(), "job.json", fmt.Sprintf(`{"job": {"setting": {%s}, "content": [{
		"reader": {"name": "txtfilereader", "parameter": {"path": [%q], "skipHeader": true,
			"column": [{"index": 0, "type": "long"}, {"index": 1, "type": "string"}]}},
		"writer": {"name": %q, "parameter": {%s "username": %q, "password": %q, "column": ["id", "name"],
			"connection": [{"jdbcUrl": %q, "table": ["t"]}]}}}]}}`,
		setting, data, db.pick("postgresqlwriter", "mysqlwriter"), writerKeys, db.URL.User.Username(), password, jdbc))
}

func TestAJobKilledFiftyTimesLoadsEachRowOnce(t *testing.T) {
	const rows, kills = 40_000, 50
	// One row in 1,000 cannot be read, and the server refuses another.
	data := folder(t, map[string]string{"t.csv": strings.ReplaceAll(idsAndNames(rows), "500,name", "500x,name")})
	onDatabases(t, func(db *testDB) {
		db.exec("CREATE TABLE t (id int, name text, CHECK (id % 1000 <> 0))", "INSERT INTO t VALUES (1, 'old')", "CREATE TABLE calls (name text)")
		job := db.dataxJob(data, `"errorLimit": {"record": 80}, "speed": {"channel": 2, "record": 5000}`,
			`"preSql": ["INSERT INTO calls VALUES ('pre')", "DELETE FROM @table"], "postSql": ["INSERT INTO calls VALUES ('post')"],`)
		random := rand.New(rand.NewPCG(5, 0))
		for kill := range kills {
			// Each attempt splits the file and the rows in its own way.
			before := db.rows("SELECT COUNT(*) FROM t")
			command := db.ccvfs("run", job, "--part-rows", strconv.Itoa(5+random.IntN(40)), "-o", "blockSize="+strconv.Itoa(2000+random.IntN(50_000)))
			command.Stderr = os.Stderr
			if err := command.Start(); err != nil {
				db.Fatal(err)
			}
			if kill < 5 {
				time.Sleep(time.Duration(random.IntN(60_000)) * time.Microsecond)
			} else {
				db.await("SELECT COUNT(*) FROM t", func(count string) bool { return count != before })
				time.Sleep(time.Duration(random.IntN(10_000)) * time.Microsecond)
			}
			if command.Process.Kill() != nil || command.Wait() == nil {
				db.Fatalf("the job ended before kill %d", kill)
			}
		}
		text, _ := os.ReadFile(job)
		writeFile(db, filepath.Dir(job), "job.json", strings.Replace(string(text), `"record": 5000`, `"record": -1`, 1))
		says(db, db.ccvfs("run", job), 0, "resuming", "40000 read, 39920 written, 0 filtered out, 80 rejected")
		db.wantEachOnce("t", rows-80)
		db.want("SELECT name FROM calls ORDER BY name", "post pre")
		const want = "n,places\n80,80\nstatus,rows_written\nfinished,39920\n"
		if got := db.query(`SELECT COUNT(*) AS n, COUNT(DISTINCT line) AS places FROM cc_virtual_fs.rejects
			WHERE job = (SELECT MAX(job) FROM cc_virtual_fs.jobs);
			SELECT status, rows_written FROM cc_virtual_fs.jobs ORDER BY run DESC LIMIT 1`); got != want {
			db.Errorf("the system tables say\n%s", got)
		}
	})
}

// cutCommits relays to the database, and breaks the connection at every nth
// COMMIT: by turns before the server has it, and before the client has the answer.
func (db *testDB) cutCommits(nth int64) (cuts *atomic.Int64) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		db.Fatal(err)
	}
	db.Cleanup(func() { listener.Close() })
	cuts, commits, server := new(atomic.Int64), new(atomic.Int64), db.URL.Host
	relay := func(client net.Conn) {
		defer client.Close()
		upstream, err := net.Dial("tcp", server)
		if err != nil {
			return
		}
		defer upstream.Close()
		go io.Copy(client, upstream) //nolint:errcheck // it ends with either connection
		for buffer := make([]byte, 64<<10); ; {
			n, err := client.Read(buffer)
			if bytes.Contains(buffer[:n], []byte("COMMIT")) && commits.Add(1)%nth == 0 {
				if client.Close(); cuts.Add(1)%2 == 0 {
					return
				}
			}
			if _, failed := upstream.Write(buffer[:n]); err != nil || failed != nil {
				return
			}
		}
	}
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go relay(client)
		}
	}()
	db.URL.Host = listener.Addr().String()
	return cuts
}

func TestAConnectionCutAroundACommitLoadsEachRowOnce(t *testing.T) {
	data := folder(t, map[string]string{"t.csv": idsAndNames(3000)})
	onDatabases(t, func(db *testDB) {
		db.exec("CREATE TABLE t (id int, name text)")
		cuts := db.cutCommits(4)
		job := writeFile(db, db.TempDir(), "job.sql", "INSERT INTO db.t SELECT * FROM t")
		says(db, db.ccvfs("run", job, data, "--part-rows", "100"), 0, "3000 written")
		if db.wantEachOnce("t", 3000); cuts.Load() < 6 {
			db.Errorf("only %d commits were cut", cuts.Load())
		}
	})
}

func TestAJobInOneTransactionSurvivesACutCommit(t *testing.T) {
	data := folder(t, map[string]string{"t.csv": idsAndNames(300)})
	onDatabases(t, func(db *testDB) {
		db.exec("CREATE TABLE t (id int, name text)")
		db.cutCommits(1)
		job := writeFile(db, db.TempDir(), "job.sql", "INSERT INTO db.t SELECT id, MAX(name) FROM t GROUP BY id")
		for range 3 {
			_ = db.ccvfs("run", job, data).Run() // the first commit reaches the server, unanswered
		}
		db.wantEachOnce("t", 300)
	})
}

func TestAQueryThatMayChangeIsOneTransaction(t *testing.T) {
	db, data := newTestDB(t, "POSTGRES"), folder(t, map[string]string{"t.csv": idsAndNames(100)})
	db.exec("CREATE TABLE t (id int CHECK (id < 95), name text)")
	for _, condition := range []string{"id < YEAR(CURDATE())", "id < YEAR(CURRENT_TIMESTAMP)", "id < UNIX_TIMESTAMP()", "id > @least", "RAND() < 2"} {
		job := writeFile(t, t.TempDir(), "job.sql", "SET @least = 0; CREATE VIEW v AS SELECT * FROM t WHERE "+condition+"; INSERT INTO db.t SELECT * FROM v")
		says(t, db.ccvfs("run", job, data, "--part-rows", "10"), 1, "check constraint")
		db.want("SELECT COUNT(*) FROM t", "0")
	}
}

func TestWhenAJobRunsAgain(t *testing.T) {
	onDatabases(t, func(db *testDB) {
		data := folder(db, map[string]string{"t.csv": idsAndNames(100)})
		db.exec("CREATE TABLE t (id int, name text, CONSTRAINT small CHECK (id < 95))")
		job := writeFile(db, db.TempDir(), "job.sql", "CREATE VIEW v AS SELECT * FROM t WHERE id > ${after};\nINSERT INTO db.t SELECT * FROM v;")
		run := func(flags ...string) *exec.Cmd {
			return db.ccvfs(append([]string{"run", job, data, "-p", "-Dafter=0", "--part-rows", "10"}, flags...)...)
		}
		says(db, run("--dry-run"), 0, "would write 100 rows to db.t")
		db.wantTables("t")
		says(db, run(), 1, "statement 2", "t.csv, line 96", "90 rows written")
		says(db, run("--restart"), 1, "on top", "--force")
		says(db, run("-p", "-Dafter=-1"), 1, "unfinished job", "--force")
		db.exec("ALTER TABLE t DROP CONSTRAINT small")
		says(db, run(), 0, "resuming", "header=true", "100 read, 100 written")
		says(db, run(), 0, "already loaded this input")
		db.wantEachOnce("t", 100)

		db.exec("DELETE FROM t")
		says(db, run(), 0, "100 written")
		says(db, run("--restart", "--force"), 0, "100 written")
		db.want("SELECT COUNT(*) FROM t", "200")

		db.exec("ALTER TABLE t ADD CONSTRAINT small CHECK (id < 115)")
		writeFile(db, data, "t.csv", idsAndNames(120))
		says(db, run(), 1, "line 116")
		writeFile(db, data, "t.csv", idsAndNames(110))
		says(db, run(), 1, "input has changed", "--restart")
		db.exec("DELETE FROM t")
		says(db, run("--restart"), 0, "110 written")
		db.wantEachOnce("t", 110)
	})
}

func TestAScriptResumesAtItsUnfinishedStatement(t *testing.T) {
	data := folder(t, map[string]string{"t.csv": idsAndNames(100)})
	onDatabases(t, func(db *testDB) {
		db.exec("CREATE TABLE last (id int, name text, CONSTRAINT small CHECK (id < 95))")
		job := writeFile(db, db.TempDir(), "job.sql", `DROP TABLE IF EXISTS db.t; CREATE TABLE db.t LIKE t; INSERT INTO db.t SELECT * FROM t;
			CREATE TABLE db.twin AS SELECT * FROM t; INSERT INTO db.last SELECT * FROM db.t; SELECT COUNT(*) AS loaded FROM db.last`)
		says(db, db.ccvfs("run", job, data), 1, "statement 5")
		db.exec("ALTER TABLE last DROP CONSTRAINT small")
		if got := output(db, db.ccvfs("run", job, data)); !strings.Contains(got, "100") {
			db.Errorf("the script printed %q", got)
		}
		for _, table := range []string{"t", "twin", "last"} {
			db.wantEachOnce(table, 100)
		}
	})
}

func TestAJobWhoseRenameFailedDoesNotTakeAnotherTableForItsOwn(t *testing.T) {
	db, data := newTestDB(t, "POSTGRES"), folder(t, map[string]string{"t.csv": idsAndNames(3)})
	job := writeFile(t, t.TempDir(), "job.sql", "CREATE TABLE db.t AS SELECT * FROM t")
	db.exec("CREATE SEQUENCE t")
	says(t, db.ccvfs("run", job, data), 1, "already exists")
	db.exec("DROP SEQUENCE t", "CREATE TABLE t (other int)")
	says(t, db.ccvfs("run", job, data), 1, "already exists")
}

func TestTwoCopiesOfAJobCannotBothLoad(t *testing.T) {
	data := folder(t, map[string]string{"t.csv": idsAndNames(100)})
	onDatabases(t, func(db *testDB) {
		db.exec("CREATE TABLE t (id int PRIMARY KEY, name text)")
		job := writeFile(db, db.TempDir(), "job.sql", "INSERT INTO db.t SELECT * FROM t")
		awaitWriter, release := db.holdInserts("t", 50)
		first := db.ccvfs("run", job, data)
		if err := first.Start(); err != nil {
			db.Fatal(err)
		}
		awaitWriter()
		if got := db.query("SELECT status FROM cc_virtual_fs.jobs"); got != "status\nrunning\n" {
			db.Errorf("jobs says %q", got)
		}
		db.home = privateHome(db.TempDir()) // as on another machine
		says(db, db.ccvfs("run", job, data), 1, "another copy")
		if release(); first.Wait() != nil {
			db.Error("the first copy failed")
		}
		says(db, db.ccvfs("run", job, data), 0, "already loaded")
		db.wantEachOnce("t", 100)
	})
}

func TestWithoutALedgerAJobIsOneTransaction(t *testing.T) {
	data := folder(t, map[string]string{"t.csv": idsAndNames(100)})
	onDatabases(t, func(db *testDB) {
		db.exec("CREATE TABLE t (id int, name text, CONSTRAINT small CHECK (id < 95))")
		user := db.schema + db.pick("", "@'127.0.0.1'")
		db.exec("CREATE USER "+user+db.pick(" PASSWORD", " IDENTIFIED BY")+" 'testsecret'", "GRANT SELECT, INSERT ON t TO "+user)
		if db.Postgres {
			db.exec("GRANT USAGE ON SCHEMA " + db.schema + " TO " + user)
			defer db.exec("DROP OWNED BY "+user, "DROP USER "+user)
		} else {
			defer db.exec("DROP USER " + user)
		}
		db.URL.User = url.UserPassword(db.schema, "testsecret")
		job := writeFile(db, db.TempDir(), "job.sql", "INSERT INTO db.t SELECT * FROM t")
		says(db, db.ccvfs("run", job, data, "--part-rows", "10"), 1, "one transaction", "line 96")
		db.want("SELECT COUNT(*) FROM t", "0")
		db.exec("ALTER TABLE t DROP CONSTRAINT small")
		says(db, db.ccvfs("run", job, data), 0, "100 written")
		says(db, db.ccvfs("run", job, data), 0, "already loaded")
		db.wantEachOnce("t", 100)
	})
}

func TestALedgerOfVersion1Resumes(t *testing.T) {
	data := folder(t, map[string]string{"t.csv": idsAndNames(30)})
	onDatabases(t, func(db *testDB) {
		db.exec("CREATE TABLE t (id int, name text, CONSTRAINT small CHECK (id < 15))")
		job := writeFile(db, db.TempDir(), "job.sql", "INSERT INTO db.t SELECT * FROM t")
		says(db, db.ccvfs("run", job, data, "--part-rows", "10", "-o", "errorLimit=1"), 1)
		const entry = `{"version":%d,"first":10,"end":20,"written":9,"refused":[{"file":"/old/t.csv","line":12,"reason":"no","record":"11,x","at":"2025-01-31T00:00:00Z"}]}`
		db.exec("ALTER TABLE t DROP CONSTRAINT small", "DELETE FROM t", "INSERT INTO t VALUES (0, 'stands for rows 11 to 20')",
			"DELETE FROM ccvfs_ledger WHERE part > 1", fmt.Sprintf("UPDATE ccvfs_ledger SET entry = '"+entry+"' WHERE part = 1", 2))
		says(db, db.ccvfs("run", job, data), 1, "format version 2")
		db.exec(fmt.Sprintf("UPDATE ccvfs_ledger SET entry = '"+entry+"' WHERE part = 1", 1))
		says(db, db.ccvfs("run", job, data, "-o", "errorLimit=1"), 0, "30 read, 29 written, 0 filtered out, 1 rejected")
		db.want("SELECT COUNT(*), SUM(id) FROM t", "21|310")
	})
}

func TestAJobKilledWhileWritingFilesWritesEachRowOnce(t *testing.T) {
	data, lake, home := folder(t, map[string]string{"t.csv": idsAndNames(5000)}), t.TempDir(), privateHome(t.TempDir())
	writeFile(t, lake, "t.csv", "id,name\n0,old\n")
	job := writeFile(t, t.TempDir(), "job.sql", "INSERT INTO lake.t SELECT * FROM t")
	run := func() *exec.Cmd {
		command := ccvfs(t, "run", job, data, "--target", "lake=file://"+lake+"?writeMode=append&maxFileSize=2KiB")
		command.Env = append(command.Env, home...)
		return command
	}
	published := func() int {
		names, _ := filepath.Glob(filepath.Join(lake, "t__*"))
		return len(names)
	}
	for range 3 {
		command, before, ended := run(), published(), make(chan bool, 1)
		if err := command.Start(); err != nil {
			t.Fatal(err)
		}
		go func() { ended <- command.Wait() == nil }()
		for published() == before && len(ended) == 0 {
			time.Sleep(200 * time.Microsecond)
		}
		_ = command.Process.Kill() // it may have ended
		<-ended
	}
	says(t, run(), 0)
	if got := query(t, "SELECT COUNT(*) AS n, COUNT(DISTINCT id) AS ids FROM `t*.csv`", lake); got != `{"n":5001,"ids":5001}`+"\n" {
		t.Errorf("the files hold %s", got)
	}
}
