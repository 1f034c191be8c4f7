package main

import (
	"fmt"
	"math/big"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"ccvfs/backends/storetest"
)

const everyType = `[{"column":"b","typeName":"boolean"},{"column":"i","typeName":"integer"},{"column":"l","typeName":"bigint"},
{"column":"m","typeName":"decimal","precise":18,"scale":3},{"column":"w","typeName":"decimal","precise":65,"scale":29},
{"column":"f","typeName":"double"},{"column":"d","typeName":"date"},{"column":"c","typeName":"time"},{"column":"at","typeName":"timestamp"},
{"column":"v","typeName":"varchar","precise":3},{"column":"sé \"l'ect; --","typeName":"text"},{"column":"raw","typeName":"bytes"},{"column":"j","typeName":"json"}]`

func TestEveryTypeMakesTheRoundTrip(t *testing.T) {
	rows := `true,-2147483648,-9223372036854775808,-999999999999999.999,-999999999999999999999999999999999999.99999999999999999999999999999,` +
		`-1.7976931348623157e308,1000-01-01,00:00:00,1000-01-01 00:00:00,億😀é,"a	b` + "\r\n" + `c\N\\.'); DROP TABLE t; --",` + "a\\\x01z" + `,"{""a"": [1, null]}"
false,2147483647,9223372036854775807,0.001,0.00000000000000000000000000001,1e-300,9999-12-31,23:59:59.999999,9999-12-31 23:59:59.999999,"a  ","\N","",[]
true,0,0,0,0,0.1,2024-02-29,02:30:00,2024-03-10 02:30:00.000001,"",NULL,é,"""x"""
,,,,,,,,,,,,
`
	random := rand.New(rand.NewPCG(3, 3))
	for range 300 {
		digits := new(big.Int).Exp(big.NewInt(random.Int64N(2e6)-1e6), big.NewInt(1+random.Int64N(5)), nil)
		moment := time.UnixMicro(random.Int64N(2e17) - 3e16).UTC()
		rows += fmt.Sprintf("true,%d,%d,%de-3,%se-%d,%g,%s,x,x,x,1\n", random.Int32(), random.Int64(), (random.Int64N(2e18-2)-1e18+1)>>random.IntN(60),
			digits, random.IntN(30), random.NormFloat64(), moment.Format("2006-01-02,15:04:05.000000,2006-01-02 15:04:05.000000"))
	}
	source := []string{folder(t, map[string]string{"t.csv": rows}), "-o", "defaultLineSchemaJson=" + everyType}
	onDatabases(t, func(db *testDB) {
		want := db.query("SELECT * FROM t ORDER BY l", source...)
		db.query("CREATE TABLE db.made AS SELECT * FROM t; CREATE TABLE db.alike LIKE t; INSERT INTO db.alike SELECT * FROM db.made;"+
			"CREATE TABLE db.ignoring LIKE t; INSERT IGNORE INTO db.ignoring SELECT * FROM t", source...)
		// A type without a binary form makes PostgreSQL take text.
		db.query("CREATE TABLE db.texts LIKE t", source...)
		db.exec("ALTER TABLE texts ADD extra " + db.pick("inet", "text"))
		db.query("INSERT INTO db.texts SELECT *, '10.0.0.1' FROM t", source...)
		db.exec("ALTER TABLE texts DROP extra")
		for _, table := range []string{"made", "alike", "ignoring", "texts"} {
			if got := db.query("SELECT * FROM db." + table + " ORDER BY l"); got != want {
				db.Errorf("%s differs from its source: %s", table, firstDifference(got, want))
			}
		}
		db.want("SELECT m, d, at, v FROM made WHERE l = 0 OR i = 2147483647 ORDER BY l",
			"0.000|2024-02-29|2024-03-10 02:30:00.000001| 0.001|9999-12-31|9999-12-31 23:59:59.999999|a  ")
		if got := db.query("SHOW TABLES FROM db; SELECT COUNT(*) AS n FROM db.made"); !strings.Contains(got, "alike\nignoring\nmade\ntexts\nn\n304\n") {
			db.Errorf("listed %q", got)
		}
	}, "MYSQL")
}

func firstDifference(got, want string) string {
	gotten, wanted := strings.Split(got+"\n(end)", "\n"), strings.Split(want+"\n(end)", "\n")
	for i := range min(len(gotten), len(wanted)) {
		if gotten[i] != wanted[i] {
			return fmt.Sprintf("\n got %q\nwant %q", gotten[i], wanted[i])
		}
	}
	return ""
}

func TestInstantsAreUTCAndDefaultsKeepTheServersZone(t *testing.T) {
	data := folder(t, map[string]string{"t.csv": "at\n2024-06-01T12:00:00+02:00\n"})
	onDatabases(t, func(db *testDB) {
		db.exec("CREATE TABLE t (at "+db.pick("timestamptz", "timestamp NULL")+")", "CREATE TABLE u (id int, at "+db.pick("timestamp", "datetime")+" DEFAULT CURRENT_TIMESTAMP)")
		if got := db.query("INSERT INTO db.t SELECT * FROM t; INSERT INTO db.u (id) VALUES (1); SELECT at = '2024-06-01 10:00:00' AS same FROM db.t", data); got != "same\n1\n" {
			db.Errorf("read back %q", got)
		}
		db.want("SELECT "+db.pick("extract(epoch FROM at)::int", "UNIX_TIMESTAMP(at)")+" FROM t", "1717236000")
		db.want("SELECT COUNT(*) FROM u WHERE at BETWEEN LOCALTIMESTAMP - INTERVAL '20' MINUTE AND LOCALTIMESTAMP + INTERVAL '1' MINUTE", "1")
	})
}

func TestValuesThatWouldChangeAreRejected(t *testing.T) {
	type column struct{ declared, good, bad string }
	shared := []column{
		{"decimal(5,2)", "1.500", "1.005"}, {"decimal(5,2)", "999.99", "1000"}, {"smallint", "-32768", "32768"}, {"int", "7.0", "7.5"},
		{"varchar(3)", "億😀é", "abc "}, {"date", "2024-01-02 00:00:00", "2024-01-02 03:04:05"}, {"time(0)", "01:02:03.000", "01:02:03.5"},
		{"double precision", "0.1", "0.12345678901234567890"}, {"float4", "0.1", "0.123456789"}, {"int NOT NULL", "1", ""},
		{"int CHECK (x > 0)", "1", "0"}, {"json", "[1]", "[1"}, {"boolean", "true", "maybe"},
	}
	onDatabases(t, func(db *testDB) {
		columns := []column{
			{"char(3)", "a", "a "}, {"enum('a','b')", "b", "2"}, {"set('a','b')", "a", "A"}, {"year", "2024", "24"}, {"binary(2)", "ab", "a"},
			{"bigint unsigned", "18446744073709551615", "-1"}, {"bit(3)", "7", "8"}, {"double(5,2)", "1.25", "1.255"},
			{"text CHARACTER SET latin1", "é", "億"}, {"tinytext", "a", strings.Repeat("a", 255) + " "}, {"timestamp NULL", "2024-01-01", "1960-01-01"},
		}
		if db.Postgres {
			db.exec("CREATE DOMAIN cents AS numeric(5,2)", "CREATE TYPE mood AS ENUM ('ok')")
			columns = []column{
				{"text", "a", "a\x00b"}, {"cents", "1.25", "1.255"}, {"mood", "ok", "OK"}, {"numeric", "1.10", "x"}, {"numeric(3,-1)", "120", "125"},
				{"uuid", "00000000-0000-0000-0000-000000000001", "1"}, {"money", "1.25", "1.255"}, {"jsonb", "[1]", `["\u0000"]`},
			}
		}
		if strings.HasSuffix(db.Name(), "/mysql") {
			columns = append(columns, column{"json", `[18446744073709551615, 0.30000000000000004, "12345678901234567.89"]`, "[12345678901234567.89]"})
		}
		var script string
		files := map[string]string{}
		for i, c := range append(columns, shared...) {
			db.exec(fmt.Sprintf("CREATE TABLE t%d (id int, x %s)", i, c.declared))
			files[fmt.Sprintf("t%d.txt", i)] = fmt.Sprintf("1|%s\n2|%s\n3|%[1]s\n", c.good, c.bad)
			script += fmt.Sprintf("INSERT INTO db.t%d SELECT * FROM t%[1]d;", i)
		}
		db.query(script, folder(db, files), "-o", "errorLimit=1", "-o", "colSep=|",
			"-o", `defaultLineSchemaJson=[{"column":"id","typeName":"bigint"},{"column":"x","typeName":"text"}]`)
		rejects := db.query("SELECT CONCAT(SUBSTRING_INDEX(path, '/', -1), ':', line, ':', LEFT(record, 1)) AS r FROM cc_virtual_fs.rejects")
		for i, c := range append(columns, shared...) {
			if got := db.rows(fmt.Sprintf("SELECT id FROM t%d ORDER BY id", i)); got != "1 3" || !strings.Contains(rejects, fmt.Sprintf("\nt%d.txt:2:2\n", i)) {
				db.Errorf("%+v: rows %q were loaded, and the rejects are %q", c, got, rejects)
			}
		}
	}, "MYSQL")
}

func TestExactlyTheRefusedRowsAreLeftOut(t *testing.T) {
	data := folder(t, map[string]string{"t.csv": idsAndNames(5000) + "17,again\n5001,too,wide\n4999,\"twice\nover\"\n5002,last\n"})
	onDatabases(t, func(db *testDB) {
		db.exec("CREATE TABLE t (id int PRIMARY KEY, name text, CHECK (id <> 2500))", "INSERT INTO t VALUES (0, 'old')")
		const insert = "INSERT INTO db.t SELECT * FROM t WHERE id <> 3"
		says(db, db.ccvfs("query", data, "-e", insert, "-o", "errorLimit=3"), 1, "errorLimit (3)", "t.csv, line ")
		says(db, db.ccvfs("query", data, "-e", insert, "-o", "errorLimit=0.07%"), 1, "4 of 5004 rows are bad")
		db.want("SELECT * FROM t", "0|old")
		says(db, db.ccvfs("query", data, "-e", insert, "-o", "errorLimit=4"), 0, "rejected 4 of 5004 rows", "rows written: 4999")
		db.want("SELECT * FROM t WHERE id IN (17, 2500, 4999, 5002) ORDER BY id", "17|name 17 4999|name 4999 5002|last")
		const want = "line,record\n2501,\"2500,name 2500\"\n5002,\"17,again\"\n5003,\"5001,too,wide\"\n5004,\"4999,\"\"twice\nover\"\"\"\n"
		if got := db.query("SELECT line, record FROM cc_virtual_fs.rejects ORDER BY line"); got != want {
			db.Errorf("the rejects are\n%s", got)
		}
	})
}

func TestColumnListsAndUpserts(t *testing.T) {
	data := folder(t, map[string]string{"t.csv": "id,name\n1,a\n2,b\n1,c\n"})
	onDatabases(t, func(db *testDB) {
		db.exec("CREATE TABLE t (id int PRIMARY KEY, name text, note varchar(99) DEFAULT 'none')")
		for _, c := range [][2]string{
			{"INSERT INTO db.t (NOTE, id) VALUES ('kept', 2), ('it''s', 3), (NULL, 4)", "2||kept 3||it's 4||"},
			{"INSERT IGNORE INTO db.t (id, name) SELECT * FROM t", "1|a|none 2||kept 3||it's 4||"},
			{"INSERT INTO db.t (id, name) SELECT * FROM t ON DUPLICATE KEY UPDATE name = VALUES(name)", "1|c|none 2|b|kept 3||it's 4||"},
			{"REPLACE INTO db.t (id, name) SELECT id, UPPER(name) FROM t", "1|C|none 2|B|none 3||it's 4||"},
			{"TRUNCATE TABLE db.t; INSERT INTO db.t SELECT id, MAX(name), RIGHT(MAX(__cc_src_file), 5) FROM t GROUP BY id", "1|c|t.csv 2|b|t.csv"},
		} {
			db.query(c[0], data)
			db.want("SELECT * FROM t ORDER BY id", c[1])
		}
		for statement, message := range map[string]string{
			"INSERT INTO db.t SELECT * FROM t":                                   "takes 3 columns (id, name, note), but the input has 2",
			"INSERT INTO db.t (id, nom) SELECT * FROM t":                         "no column nom",
			"INSERT INTO db.nope SELECT * FROM t":                                "unknown table db.nope",
			"INSERT INTO db.t (id, name) SELECT id + 5, name FROM t":             "t.csv, line 4",
			"INSERT INTO db.t (id) VALUES (9), (1)":                              "row 2",
			"INSERT INTO db.t (id) VALUES (1) ON DUPLICATE KEY UPDATE id = id+1": "VALUES(column)",
			"CREATE TABLE db.t AS SELECT * FROM t":                               "already exists",
		} {
			says(db, db.ccvfs("query", data, "-e", statement), 1, message)
		}
		db.query("CREATE TABLE IF NOT EXISTS db.t AS SELECT * FROM t", data)
		db.want("SELECT COUNT(*) FROM t", "2")
		db.query("DROP TABLE db.t; DROP TABLE IF EXISTS db.t")
		db.wantTables("")
	}, "MYSQL")
}

func TestWritingOverTheWire(t *testing.T) {
	data := folder(t, map[string]string{"t.csv": idsAndNames(10)})
	onDatabases(t, func(db *testDB) {
		client := serve(db, data, "--target", "db="+db.URL.String()).DB(db)
		result, err := client.ExecContext(db.Context(), "CREATE TABLE db.t AS SELECT * FROM t WHERE id > ?", 3)
		if err != nil {
			db.Fatal(err)
		}
		written, _ := result.RowsAffected()
		if sum, err := ask(db.Context(), client, "SELECT SUM(id) FROM db.t"); written != 7 || strings.TrimSpace(sum) != "49" {
			db.Errorf("wrote %d rows, whose sum is %q: %v", written, sum, err)
		}
	})
}

// holdInserts makes the row with the given id wait in the server until release is called.
func (db *testDB) holdInserts(table string, id int) (awaitWriter, release func()) {
	other := newTestDB(db.T, db.pick("POSTGRES", "MARIADB"))
	other.exec("BEGIN", fmt.Sprintf("INSERT INTO %s.%s (id) VALUES (%d)", db.schema, table, id))
	waiting := db.pick("SELECT COUNT(*) FROM pg_stat_activity WHERE wait_event_type = 'Lock' AND query LIKE '%",
		"SELECT COUNT(*) FROM information_schema.processlist WHERE info LIKE 'LOAD DATA%") + db.schema + "%'"
	return func() { db.await(waiting, func(count string) bool { return count != "0" }) }, func() { other.exec("ROLLBACK") }
}

func (db *testDB) await(query string, reached func(rows string) bool) {
	db.Helper()
	for deadline := time.Now().Add(time.Minute); !reached(db.rows(query)); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			db.Fatalf("gave up waiting on %s", query)
		}
	}
}

func TestAStoppedInsertLeavesItsTableAsItWas(t *testing.T) {
	data := folder(t, map[string]string{"t.csv": idsAndNames(3000)})
	onDatabases(t, func(db *testDB) {
		db.exec("CREATE TABLE t (id int PRIMARY KEY, name text)", "INSERT INTO t VALUES (0, 'old')")
		for _, signal := range []os.Signal{syscall.SIGINT, syscall.SIGKILL} {
			awaitWriter, release := db.holdInserts("t", 2900)
			command := db.ccvfs("query", data, "-e", "INSERT INTO db.t SELECT * FROM t")
			if err := command.Start(); err != nil {
				db.Fatal(err)
			}
			awaitWriter()
			if command.Process.Signal(signal) != nil || command.Wait() == nil {
				db.Errorf("the statement outlived %v", signal)
			}
			release()
			db.exec("BEGIN", db.pick("LOCK TABLE t", "SELECT * FROM t FOR UPDATE"), "COMMIT") // waits for the writer's session to end
			db.want("SELECT * FROM t", "0|old")
		}
	})
}

func TestCreateLeavesNoStagingTable(t *testing.T) {
	data := folder(t, map[string]string{"t.csv": idsAndNames(3000) + "1,2,3\n"})
	onDatabases(t, func(db *testDB) {
		db.exec("CREATE TABLE ccvfs_staging_abcdefghijklmnopqrstuvwxyz (crashed int)")
		says(db, db.ccvfs("query", data, "-e", "CREATE TABLE db.t AS SELECT * FROM t", "-o",
			`defaultLineSchemaJson=[{"column":"id","typeName":"bigint"},{"column":"name","typeName":"text"}]`), 1, "line 3002")
		db.wantTables("")
	})
}

func TestAFullDiskIsNoBadRow(t *testing.T) {
	data := folder(t, map[string]string{"t.csv": idsAndNames(3000)})
	onDatabases(t, func(db *testDB) {
		db.exec("CREATE TABLE t (id int, name text)")
		if db.Postgres {
			db.exec(`CREATE FUNCTION fill() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE 'disk is full' USING ERRCODE = 'disk_full'; END $$`,
				"CREATE TRIGGER fill BEFORE INSERT ON t FOR EACH ROW WHEN (NEW.id = 2900) EXECUTE FUNCTION fill()")
		} else {
			db.exec("CREATE TRIGGER fill BEFORE INSERT ON t FOR EACH ROW IF NEW.id = 2900 THEN SIGNAL SQLSTATE 'HY000' SET MYSQL_ERRNO = 1114, MESSAGE_TEXT = 'disk is full'; END IF")
		}
		says(db, db.ccvfs("query", data, "-e", "INSERT INTO db.t SELECT * FROM t", "-o", "errorLimit=100"), 1, "disk is full")
		db.want("SELECT COUNT(*) FROM t", "0")
	})
}

func TestAFullDiskLeavesFilesAsTheyWere(t *testing.T) {
	data, lake := folder(t, map[string]string{"t.csv": idsAndNames(30_000)}), t.TempDir()
	old := writeFile(t, lake, "t.csv", "old\n")
	command := ccvfs(t, "query", data, "--target", "lake="+lake, "-o", "writeMode=overwrite", "-e", "INSERT INTO lake.t SELECT * FROM t")
	command.Path, command.Args = "/bin/sh", append([]string{"sh", "-c", `ulimit -f 64; exec "$@"`, "sh"}, command.Args...)
	says(t, command, 1, "file too large")
	names, _ := filepath.Glob(filepath.Join(lake, "*"))
	if content, _ := os.ReadFile(old); string(content) != "old\n" || len(names) != 1 {
		t.Errorf("the folder holds %v, and the old file %q", names, content)
	}
}

func TestEachStoreIsATarget(t *testing.T) {
	data := folder(t, map[string]string{"t.csv": idsAndNames(3)})
	job := writeFile(t, t.TempDir(), "job.sql", `SET 'lake.t.writeMode' = 'append'; INSERT INTO lake.t SELECT * FROM t`)
	for name, place := range storetest.Places() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			target := "lake=" + place(t).Join("new")
			const count = "SELECT COUNT(*) AS n FROM lake.`t*.csv`;"
			got := query(t, "SHOW TABLES FROM lake; INSERT INTO lake.t SELECT * FROM t; SELECT MAX(id) AS n FROM lake.t", data, "--target", target)
			says(t, ccvfs(t, "run", job, data, "--target", target), 0, "3 written")
			says(t, ccvfs(t, "run", job, data, "--target", target), 0, "already loaded")
			got += query(t, count+"INSERT INTO lake.t SELECT * FROM t LIMIT 1;"+count, data, "--target", target, "-o", "writeMode=overwrite")
			if got != `{"n":3}`+"\n"+`{"n":6}`+"\n"+`{"n":1}`+"\n" {
				t.Errorf("read back %s", got)
			}
		})
	}
}

func TestTablesThatCannotRollBackAreRefused(t *testing.T) {
	db := newTestDB(t, "MARIADB")
	db.exec("CREATE TABLE t (id int) ENGINE = MyISAM")
	says(t, db.ccvfs("query", "-e", "INSERT INTO db.t VALUES (1)"), 1, "MyISAM", "roll back")
}

func TestAGuessThatFailsLateLoadsEachRowOnce(t *testing.T) {
	// The parts grow and shrink, and only the last has a letter outside ASCII.
	const rows = 150_000
	data := folder(t, map[string]string{"t.csv": idsAndNames(rows-1) + "0.5,né\n"})
	onDatabases(t, func(db *testDB) {
		db.query("CREATE TABLE db.t AS SELECT * FROM t", data)
		db.wantEachOnce("t", rows)
		db.want("SELECT * FROM t WHERE id < 2 OR id > 149998 ORDER BY id", "0.5|né 1.0|name 1 149999.0|name 149999")
	})
}
