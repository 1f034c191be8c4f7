package main

import (
	"bytes"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
)

// follower is a job that runs until it is stopped.
type follower struct {
	*exec.Cmd
	t   testing.TB
	log string
}

// follow returns once the job has fixed where it starts.
func follow(t testing.TB, command *exec.Cmd) *follower {
	t.Helper()
	f := &follower{command, t, filepath.Join(t.TempDir(), "log")}
	log, err := os.Create(f.log)
	if command.Stderr = log; err == nil {
		defer log.Close()
		err = command.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	f.await("the job follows its topic", func() bool { return strings.Contains(f.said(), "following kafka://") })
	return f
}

func (f *follower) said() string {
	text, _ := os.ReadFile(f.log)
	return string(text)
}

func (f *follower) await(what string, holds func() bool) {
	f.t.Helper()
	eventually(f.t, what, func() bool {
		if strings.Contains(f.said(), "ccvfs: ") {
			f.t.Fatal(f.said())
		}
		return holds()
	})
}

func (f *follower) stop() {
	f.t.Helper()
	_ = f.Process.Signal(os.Interrupt)
	if err := f.Wait(); err != nil {
		f.t.Fatalf("%v\n%s", err, f.said())
	}
}

func (f *follower) kill() {
	f.t.Helper()
	_ = f.Process.Kill()
	if _ = f.Wait(); f.ProcessState.Exited() {
		f.t.Fatalf("the job ended by itself:\n%s", f.said())
	}
}

func TestMetahubScript(t *testing.T) {
	t.Parallel()
	const message = `{"data":[%s],"database":"shop","es":1600000000123,"id":3,"isDdl":false,"mysqlType":{"id":"bigint"},"old":%s,` +
		`"pkNames":["id"],"sql":"","sqlType":{"id":-5,"user":12,"weight":7},"table":"parcels","ts":1600000001456,"type":"%s"}` + "\n"
	for _, declared := range []bool{true, false} {
		b := newBroker(t, kfake.SeedTopics(1, "changes", "sink"))
		script, sources := "", []string{"cdc=kafka://" + b.Addr}
		if declared {
			script, sources = "create table cdc.changes (`id` BIGINT, `user` STRING, weight float)"+b.with("changes", "json"), nil
			b.kcat(fmt.Sprintf(message, `{"id":"0","user":"too early","weight":"1"}`, "null", "INSERT"), "-P", "-t", "changes")
		}
		script += "-- 元数据\nset 'changes.value.format' = 'canal-json';\n"
		for _, column := range [][3]string{
			{"db", "value.database VIRTUAL", "String"}, {"tbl", "value.table VIRTUAL", "String"},
			{"types", "value.sql-type VIRTUAL", "MAP<STRING, INT>"}, {"pk", "value.pk-names VIRTUAL", "ARRAY<STRING>"},
			{"seen", "value.ingestion-timestamp VIRTUAL", "TIMESTAMP(3)"}, {"happened", "value.event-timestamp VIRTUAL", "TIMESTAMP(3)"},
			{"sent", "timestamp", "TIMESTAMP(3)"}, {"partition", "VIRTUAL", "bigint"}, {"offset", "VIRTUAL", "bigint"},
		} {
			script += fmt.Sprintf("set 'changes.metadata.field.expression.%s' = '%s';\nset 'changes.metadata.field.type.%[1]s' = '%[3]s';\n", column[0], column[1], column[2])
		}
		script += "set 'changes.properties.group.id' = 'g';\nset 'changes.scan.startup.mode' = 'latest-offset';\n" +
			"create table kafkaSink (`id` BIGINT, `user` STRING, weight float, db STRING, tbl STRING, types MAP<STRING, INT>, pk ARRAY<STRING>,\n" +
			"  seen TIMESTAMP, happened TIMESTAMP, sent TIMESTAMP, `partition` BIGINT, `offset` BIGINT,\n" +
			"  `ts` TIMESTAMP(3) METADATA FROM 'timestamp',  //消息的时间; it's written\n  primary key(`id`) not enforced\n)" +
			b.with("sink", "json", "'value.format' = 'canal-json'", "'value.canal-json.fail-on-missing-field' = 'false'", "'scan.startup.mode' = 'earliest-offset'") +
			"insert into kafkaSink select *, happened as ts from cdc.changes;"
		job := follow(t, ccvfs(t, append([]string{"run", writeFile(t, t.TempDir(), "job.sql", script)}, sources...)...))
		b.kcat(`{"data":null,"isDdl":true,"type":"CREATE"}`+"\n", "-P", "-t", "changes")
		time.Sleep(300 * time.Millisecond) // most likely a round of its own, in which no columns are known
		b.kcat(fmt.Sprintf(message, `{"id":"1","user":"007","weight":"3.14"},{"id":"2","user":null,"weight":"8"}`, "null", "INSERT")+
			`{"data":null,"isDdl":true,"sql":"ALTER TABLE parcels ADD x int","type":"ALTER"}`+"\n"+
			fmt.Sprintf(message, `{"id":"2","user":"bo","weight":"8"}`, `[{"user":null}]`, "UPDATE")+
			fmt.Sprintf(message, `{"id":"1","user":"007","weight":"3.14"}`, "null", "DELETE"), "-P", "-t", "changes")

		times := strings.Fields(b.kcat("", "-C", "-e", "-t", "changes", "-f", `%T\n`))
		var want string
		for _, change := range []struct {
			id, rest, kind string
			message        int
		}{{"1", `"007","weight":3.14`, "INSERT", 0}, {"2", `null,"weight":8`, "INSERT", 0}, {"2", `null,"weight":8`, "DELETE", 2},
			{"2", `"bo","weight":8`, "INSERT", 2}, {"1", `"007","weight":3.14`, "DELETE", 3}} {
			offset, millis := len(times)-4+change.message, int64(0)
			_, _ = fmt.Sscan(times[offset], &millis)
			want += fmt.Sprintf(`{"id":%s} 1600000000123 {"data":[{"id":%[1]s,"user":%s,"db":"shop","tbl":"parcels","types":{"id":-5,"user":12,"weight":7},"pk":["id"],`+
				`"seen":"2020-09-13 12:26:41.456","happened":"2020-09-13 12:26:40.123","sent":"%s","partition":0,"offset":%d}],"type":"%s"}`+"\n",
				change.id, change.rest, strings.TrimSuffix(time.UnixMilli(millis).UTC().Format("2006-01-02 15:04:05.000"), ".000"), offset, change.kind)
		}
		var got string
		job.await("the sink has every change", func() bool {
			got = b.kcat("", "-C", "-e", "-t", "sink", "-f", `%k %T %s\n`)
			return strings.Count(got, "\n") >= 5
		})
		if job.stop(); got != want {
			t.Errorf("the sink has\n%swant\n%s", got, want)
		}
	}
}

// shop changes a table at random, and tells a topic of it. Ids that are equal modulo 3 share a partition.
type shop struct {
	*broker
	random *rand.Rand
	model  map[int]int
	// changes counts the rows of all messages.
	changes   int
	malformed []string // partition/offset
	offsets   [3]int
}

func (s *shop) change(messages int) {
	partition := s.random.IntN(3)
	var values []string
	for range messages {
		kind := []string{"INSERT", "UPDATE", "UPDATE", "DELETE"}[s.random.IntN(4)]
		var data, old []string
		for range 1 + s.random.IntN(4) {
			id, other, stock := partition+3*s.random.IntN(20), partition+3*s.random.IntN(20), s.random.IntN(1000)
			was, exists := s.model[id]
			if _, taken := s.model[other]; exists == (kind == "INSERT") {
				continue
			} else if delete(s.model, id); kind == "DELETE" {
				stock = was
			} else if kind == "UPDATE" {
				old, s.changes = append(old, fmt.Sprintf(`{"id":"%d","stock":"%d"}`, id, was)), s.changes+1
				if !taken {
					id = other
				}
			}
			if data, s.changes = append(data, fmt.Sprintf(`{"id":"%d","stock":"%d"}`, id, stock)), s.changes+1; kind != "DELETE" {
				s.model[id] = stock
			}
		}
		values = append(values, fmt.Sprintf(`{"data":[%s],"old":[%s],"table":"t","type":"%s"}`, strings.Join(data, ","), strings.Join(old, ","), kind))
	}
	if s.random.IntN(3) == 0 {
		s.malformed = append(s.malformed, fmt.Sprintf("%d/%d", partition, s.offsets[partition]+len(values)))
		values = append(values, `{"data":[{"id":`)
	}
	s.offsets[partition] += len(values)
	s.produce("changes", int32(partition), values...)
}

func (s *shop) table(separator string) string {
	var rows []string
	for _, id := range slices.Sorted(maps.Keys(s.model)) {
		rows = append(rows, fmt.Sprint(id, separator, s.model[id]))
	}
	return strings.Join(rows, " ")
}

func newShop(t *testing.T) *shop {
	return &shop{broker: newBroker(t, kfake.SeedTopics(3, "changes", "sink")), random: rand.New(rand.NewPCG(1, 9)), model: map[int]int{}}
}

// outlive kills a job at random moments, while there are changes for it, and then lets it catch up.
func (s *shop) outlive(kills int, insert string, ccvfs func(args ...string) *exec.Cmd, caughtUp func() bool) {
	script := writeFile(s, s.TempDir(), "job.sql", "CREATE TABLE changes (id INT, stock INT)"+s.with("changes", "canal-json")+insert)
	start := func() *follower {
		return follow(s, ccvfs("run", script, "--part-rows", "15", "-o", "errorLimit=1000", "-o", "commitInterval=10ms"))
	}
	for range kills {
		s.change(20)
		s.change(20)
		job := start()
		s.change(5)
		time.Sleep(time.Duration(s.random.IntN(80_000)) * time.Microsecond)
		job.kill()
	}
	job := start()
	s.model[300], s.model[301], s.model[302], s.changes = 0, 0, 0, s.changes+3
	for partition := range int32(3) {
		s.produce("changes", partition, fmt.Sprintf(`{"data":[{"id":%d,"stock":0}],"type":"INSERT"}`, 300+partition))
	}
	job.await("the job has caught up", caughtUp)
	job.stop()

	slices.Sort(s.malformed)
	rejects := output(s, ccvfs("query", s.source(), "--format", "csv", "-e",
		"SELECT CONCAT(SUBSTRING_INDEX(path, '/', -1), '/', line) AS place FROM cc_virtual_fs.rejects ORDER BY 1"))
	if want := "place\n" + strings.Join(s.malformed, "\n") + "\n"; rejects != want {
		s.Errorf("the rejects are %q, want %q", rejects, want)
	}
}

func TestChangesReachADatabaseDespiteKills(t *testing.T) {
	t.Parallel()
	onDatabases(t, func(db *testDB) {
		db.exec("CREATE TABLE t (id int PRIMARY KEY, stock int NOT NULL)")
		s := newShop(db.T)
		s.outlive(20, "INSERT INTO db.t SELECT * FROM changes", db.ccvfs, func() bool { return db.rows("SELECT COUNT(*) FROM t WHERE id >= 300") == "3" })
		db.want("SELECT * FROM t ORDER BY id", s.table("|"))
	})
}

// Applying a change twice may do no harm, so these targets keep every change as a row.
func TestEachChangeLandsOnceDespiteKills(t *testing.T) {
	t.Parallel()
	const sums = "SELECT id, SUM(IF(__cc_op IN ('INSERT', 'UPDATE_AFTER'), stock, -stock)) FROM %s GROUP BY id " +
		"HAVING SUM(IF(__cc_op IN ('INSERT', 'UPDATE_AFTER'), 1, -1)) = 1 ORDER BY id"
	for name, sink := range map[string]struct{ insert, table string }{
		"topic":    {"SET 'db.sink.format' = 'canal-json'; INSERT INTO db.sink SELECT * FROM changes", "db.sink"},
		"files":    {"INSERT INTO db.`log.parquet` SELECT * FROM changes", "db.`log*.parquet`"},
		"database": {"INSERT INTO db.log SELECT *, __cc_op FROM changes", "db.log"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s, home := newShop(t), privateHome(t.TempDir())
			target, prelude := t.TempDir(), ""
			switch name {
			case "topic":
				target, prelude = "kafka://"+s.Addr, "SET 'db.sink.format' = 'canal-json';"
			case "database":
				db := newTestDB(t, "POSTGRES")
				db.exec("CREATE TABLE log (id int, stock int, __cc_op text)")
				target = db.URL.String()
			}
			command := func(args ...string) *exec.Cmd {
				command := ccvfs(t, append(args, "--target", "db="+target)...)
				command.Env = append(command.Env, home...)
				return command
			}
			ask := func(sql string) string {
				rows, _ := command("query", "--format", "csv", "-e", prelude+fmt.Sprintf(sql, sink.table)).Output()
				_, rows, _ = bytes.Cut(rows, []byte("\n"))
				return strings.Join(strings.Fields(string(rows)), " ")
			}
			s.outlive(8, sink.insert, command, func() bool { return ask("SELECT COUNT(*) FROM %s WHERE id >= 300") == "3" })
			if got := ask("SELECT COUNT(*) FROM %s"); got != fmt.Sprint(s.changes) {
				t.Errorf("%s rows for %d changes", got, s.changes)
			}
			if got := ask(sums); got != s.table(",") {
				t.Errorf("the changes add up to\n%s, want\n%s", got, s.table(","))
			}
		})
	}
}

func TestWhatNeedsRetractionIsRefused(t *testing.T) {
	t.Parallel()
	b := newBroker(t, kfake.SeedTopics(1, "t"))
	b.produce("t", 0, `{"id":1}`, `{"id":1}`)
	out, home := t.TempDir(), privateHome(t.TempDir())
	run := func(script string, exitCode int, texts ...string) {
		t.Helper()
		command := ccvfs(t, "run", writeFile(t, t.TempDir(), "job.sql", script), b.source(), "--target", "lake="+out)
		command.Env = append(command.Env, home...)
		says(t, command, exitCode, texts...)
	}
	const bounded = "SET 't.scan.bounded.mode' = 'latest-offset';"
	run("INSERT INTO lake.sums SELECT id, COUNT(*) FROM t GROUP BY id", 1, "retract")
	run("INSERT INTO lake.sums SELECT DISTINCT id FROM t", 1, "retract")
	run("SET 't.format' = 'canal-json'; INSERT INTO lake.a SELECT * FROM t", 1, "offset 0: the type of the message")
	run("INSERT INTO lake.a SELECT * FROM t; INSERT INTO lake.b SELECT * FROM t", 1, "would never run")
	run(bounded+"INSERT INTO lake.sums SELECT id, COUNT(*) FROM t GROUP BY id", 0, "1 written")

	// A bounded job goes on from its offsets.
	run(bounded+"INSERT INTO lake.mirror SELECT * FROM t", 0, "2 written")
	run(bounded+"INSERT INTO lake.mirror SELECT * FROM t", 0, "0 written")
	b.produce("t", 0, `{"id":2}`)
	run(bounded+"INSERT INTO lake.mirror SELECT * FROM t", 0, "1 written")
	b.want("1 1 2", "SELECT id FROM `mirror*.csv` ORDER BY id", out)
	b.produce("t", 0, `{"more":3,"id":3}`)
	run(bounded+"INSERT INTO lake.mirror SELECT * FROM t", 1, "columns", "have changed")
}

func TestChangesAreAppliedByKey(t *testing.T) {
	t.Parallel()
	row := func(part, amount, name string) string {
		return fmt.Sprintf(`{"part":"%s","amount":"9007199254740993.%s","at":"2024-03-01 09:30:00","name":%s}`, part, amount, name)
	}
	change := func(kind, old string, rows ...string) string {
		return fmt.Sprintf(`{"table":"t","type":"%s","data":[%s],"old":[%s]}`+"\n", kind, strings.Join(rows, ","), old)
	}
	data := folder(t, map[string]string{
		"first.canal-json": change("INSERT", "", row("a'?", "01", `"x"`), row("a'?", "02", `"y"`), row("b", "01", `"z"`), row("c", "01", `"w"`)),
		"second.canal-json": change("DELETE", "", row("a'?", "01", "null")) + change("UPDATE", `{"name":"z"}`, row("b", "01", `"x"`)) +
			change("UPDATE", `{"part":"c","name":"w"}`, row("d", "01", `"too long"`)) + change("UPDATE", `{"name":"y"}`, row("a'?", "02", `"no"`)),
		"clash.canal-json": change("INSERT", "", row("e", "01", `"x"`)),
	})
	onDatabases(t, func(db *testDB) {
		db.exec("CREATE TABLE t (part varchar(9), amount decimal(20,2), at "+db.pick("timestamptz", "timestamp")+
			", name varchar(3) NOT NULL UNIQUE CHECK (name <> 'no'), PRIMARY KEY (part, amount, at))",
			"CREATE TABLE keyless (part text, name text)")
		db.query("INSERT INTO db.t SELECT * FROM first", data)
		says(db, db.ccvfs("query", data, "-e", "INSERT INTO db.t SELECT * FROM second"), 1, "line 3")
		db.want("SELECT part, name FROM t ORDER BY part, name", "a'?|x a'?|y b|z c|w")
		db.query("INSERT INTO db.t SELECT * FROM second", data, "-o", "errorLimit=3")
		db.want("SELECT part, name FROM t ORDER BY part", "a'?|y b|x c|w")
		says(db, db.ccvfs("query", data, "-e", "INSERT INTO db.t SELECT * FROM clash"), 1, "unique")
		says(db, db.ccvfs("query", data, "-e", "INSERT INTO db.keyless SELECT part, name FROM first"), 1, "primary or unique key")
		says(db, db.ccvfs("query", data, "-e", "INSERT INTO db.keyless SELECT part, MAX(name) FROM first GROUP BY part"), 1, "retract")
	}, "MYSQL")
}

func TestAKeyWithAQuestionMarkInItsNameIsDeletedBy(t *testing.T) {
	data := folder(t, map[string]string{"t.canal-json": `{"table":"t","type":"DELETE","data":[{"ok?":"a"}]}` + "\n"})
	onDatabases(t, func(db *testDB) {
		db.exec("CREATE TABLE t ("+db.pick(`"ok?"`, "`ok?`")+" varchar(9) PRIMARY KEY)", "INSERT INTO t VALUES ('a'), ('b')")
		db.query("INSERT INTO db.t SELECT * FROM t", data)
		db.want("SELECT * FROM t", "b")
	})
}

func TestChangesThatFollowPlainRowsInOneGlobAreApplied(t *testing.T) {
	db, data := newTestDB(t, "POSTGRES"), folder(t, map[string]string{
		"1.csv": "id\na\nb\n", "2.canal-json": `{"table":"t","type":"DELETE","data":[{"id":"a"}]}` + "\n",
	})
	db.exec("CREATE TABLE t (id text PRIMARY KEY)")
	db.query("INSERT INTO db.t SELECT * FROM `*`", data, "-o", "header=true")
	db.want("SELECT * FROM t", "b")
}
