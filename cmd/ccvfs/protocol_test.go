package main

import (
	"context"
	"database/sql"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"ccvfs/testkit/churn"
)

const typedCSV = "id,name,day,at,clock,amount,ok,ratio\n" +
	"1,Ann,2024-03-01,2024-03-01 09:30:00.123456,09:30:00,12.50,true,1e300\n" +
	"2,李雷,1999-12-31,1969-12-31 23:59:59.000001,23:59:59,-0.05,false,2.5e-20\n" +
	"3,,,,,,,\n"

// numbers is a CSV file of rows from 1 to n, followed by tail.
func numbers(n int, tail string) string {
	text := []byte("id,v,note\n")
	for i := 1; i <= n; i++ {
		text = fmt.Appendf(text, "%d,%d,row number %d\n", i, i%100, i)
	}
	return string(text) + tail
}

// eventually waits until a condition holds.
func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("gave up waiting until " + what)
		}
	}
}

func (s *server) metric(t testing.TB, name string) float64 {
	t.Helper()
	value, err := churn.Gauge(s.Monitor, name)
	if err != nil {
		t.Fatal(err)
	}
	return value
}

func TestTextAndBinaryRowsAgree(t *testing.T) {
	t.Parallel()
	db := serve(t, folder(t, map[string]string{"t.csv": typedCSV})).DB(t)
	const want = "1|Ann|2024-03-01|2024-03-01 09:30:00.123456|12.50|1\n2|李雷|1999-12-31|1969-12-31 23:59:59.000001|-0.05|0\n3|NULL|NULL|NULL|NULL|NULL"
	wantRows(t, db, want, "SELECT id, name, day, at, amount, ok FROM t")
	wantRows(t, db, want, "SELECT id, name, day, at, amount, ok FROM t WHERE id > ? LIMIT ?", -1, 5)
	wantRows(t, db, "1e+300|1", "SELECT ratio, clock = '09:30:00' FROM t WHERE id = ?", 1)

	var kinds []string
	rows, err := db.QueryContext(t.Context(), "SELECT * FROM t LIMIT 0")
	if err != nil {
		t.Fatal(err)
	}
	defer rows.Close()
	columns, _ := rows.ColumnTypes()
	for _, column := range columns {
		kinds = append(kinds, column.DatabaseTypeName())
	}
	if got := strings.Join(kinds, " "); got != "BIGINT TEXT DATE DATETIME TIME DECIMAL TINYINT DOUBLE" {
		t.Errorf("column types are %s", got)
	}
}

func TestParametersStayValues(t *testing.T) {
	t.Parallel()
	db := serve(t, folder(t, nil)).DB(t)
	for _, text := range []string{"", "it's", `back\slash\`, `\% \_ \n`, "?", "a\x00b", "' OR '1'='1", "; SELECT 1 -- ", "城市 🙂", "\xff\xfe"} {
		wantRows(t, db, text+"|?", "SELECT ?, '?'", text)
	}
	wantRows(t, db, "6|NULL|18446744073709551615|-9223372036854775808|0.1", "SELECT 1-?, ?, ?, ?, ?", -5, nil, uint64(1<<64-1), int64(-1<<63), 0.1)
	wantRows(t, db, "", "PREPARE p FROM 'SELECT ? + 1, ? LIMIT ?'")
	wantRows(t, db, "", "SET @n = 41, @s = 'x'")
	wantRows(t, db, "42|x", "EXECUTE p USING @n, @s, @n")
}

func TestPacketsBeyondOneFrame(t *testing.T) {
	t.Parallel()
	db := serve(t, folder(t, nil)).DB(t)
	for _, size := range []int{1<<24 - 5, 1<<24 + 10} { // the first fills a frame exactly
		text := strings.Repeat("x", size)
		if got, err := ask(t.Context(), db, "SELECT ? AS v", text); got != text {
			t.Errorf("%d bytes came back as %d: %v", size, len(got), err)
		}
		wantRows(t, db, text, fmt.Sprintf("SELECT REPEAT('x', %d)", size))
	}
}

func TestErrorsHaveMySQLsNumbers(t *testing.T) {
	t.Parallel()
	db := serve(t, folder(t, map[string]string{"t.csv": typedCSV})).DB(t)
	for statement, want := range map[string]string{
		"SELECT * FROM missing":         "1146 42S02",
		"DESCRIBE missing":              "1146 42S02",
		"SHOW CREATE TABLE missing":     "1146 42S02",
		"USE missing":                   "1049 42000",
		"SELECT missing FROM t":         "1054 42S22",
		"SELECT id FROM t a, t b":       "1052 23000",
		"select $$":                     "1064 42000",
		"SELECT 1; SELECT 2":            "1064 42000",
		"SELECT missing(1)":             "1305 42000",
		"SET GLOBAL max_connections=1":  "1227 42000",
		"INSERT INTO t (id) VALUES (9)": "1044 42000",
		"CREATE VIEW v AS SELECT 1":     "1290 HY000",
		"SET NAMES gbk":                 "1115 HY000",
	} {
		code, _ := strconv.Atoi(want[:4])
		if failure := wantCode(t, db, uint16(code), statement); string(failure.SQLState[:]) != want[5:] {
			t.Errorf("%s: SQLSTATE %s, want %s", statement, failure.SQLState, want[5:])
		}
	}
}

func TestLateValueWidensALargeResult(t *testing.T) {
	t.Parallel()
	const n = 400_000
	db := serve(t, folder(t, map[string]string{"t.csv": numbers(n, "0,2.75,last\n")})).DB(t)
	got, err := ask(t.Context(), db, "SELECT id, v, note FROM t")
	lines := strings.Split(got, "\n")
	if err != nil || len(lines) != n+1 || lines[n] != "0|2.75|last" {
		t.Fatalf("%d rows, the last %q: %v", len(lines), lines[len(lines)-1], err)
	}
	for i, line := range lines[:n] {
		if want := fmt.Sprintf("%d|%d.00|row number %d", i+1, (i+1)%100, i+1); line != want {
			t.Fatalf("row %q, want %q", line, want)
		}
	}
}

func TestBadRowInMidResultIsAnError(t *testing.T) {
	t.Parallel()
	const declared = `defaultLineSchemaJson=[{"column":"id","typeName":"bigint"},{"column":"v","typeName":"integer"},{"column":"note","typeName":"text"}]`
	db := serve(t, folder(t, map[string]string{"t.csv": numbers(400_000, "0,many,last\n")}), "-o", declared).DB(t)
	if failure := wantCode(t, db, 1366, "SELECT * FROM t"); !strings.Contains(failure.Message, "line 400002, column v") {
		t.Error(failure)
	}
	wantRows(t, db, "", "SET 't.errorLimit' = '1'") // so the connection is the same one
	wantRows(t, db, "400000", "SELECT COUNT(v) FROM t")
	if warnings, _ := ask(t.Context(), db, "SHOW WARNINGS"); !strings.Contains(warnings, "skipped 1 bad") {
		t.Errorf("warnings are %q", warnings)
	}
	wantRows(t, db, "400002|v|0,many,last", "SELECT line, column_name, record FROM cc_virtual_fs.rejects")
}

func TestChangedFilesShowWithoutRestart(t *testing.T) {
	t.Parallel()
	dir := folder(t, map[string]string{"a.csv": "n\n1\n"})
	db := serve(t, dir).DB(t)
	wantRows(t, db, "1", "SELECT * FROM a")
	for _, name := range []string{"a.csv", "b.csv"} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte("n\nx\n"), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	wantRows(t, db, "x", "SELECT * FROM a")
	if err := os.Remove(filepath.Join(dir, "a.csv")); err != nil {
		t.Fatal(err)
	}
	wantRows(t, db, "b_csv", "SHOW TABLES")
}

// endless runs for hours.
const endless = "SELECT COUNT(*) FROM t a, t b, t c WHERE a.id + b.id + c.id < 0"

func TestStatementsCanBeStopped(t *testing.T) {
	t.Parallel()
	s := serve(t, folder(t, map[string]string{"t.csv": numbers(20_000, "")}), "--metrics", "127.0.0.1:0")
	admin := s.DB(t)
	running := func(want float64) func() bool {
		return func() bool { return s.metric(t, "ccvfs_statements_running") == want }
	}
	start := func(ctx context.Context) (db *sql.DB, id string, failure chan error) {
		db, failure = s.DB(t), make(chan error, 1)
		id, _ = ask(ctx, db, "SELECT CONNECTION_ID()")
		go func() {
			_, err := ask(ctx, db, endless)
			failure <- err
		}()
		eventually(t, "it runs", func() bool {
			info, _ := ask(ctx, admin, "SELECT info FROM information_schema.processlist WHERE id = "+id)
			return info == endless
		})
		return db, id, failure
	}

	db, id, failure := start(t.Context())
	wantRows(t, admin, "", "KILL QUERY "+id)
	if err := <-failure; !strings.Contains(fmt.Sprint(err), "1317") {
		t.Errorf("after KILL QUERY: %v", err)
	}
	wantRows(t, db, id, "SELECT CONNECTION_ID()")
	wantRows(t, db, "", "SET max_execution_time = 50")
	wantCode(t, db, 3024, endless)

	_, id, failure = start(t.Context())
	wantRows(t, admin, "", "KILL "+id)
	if <-failure == nil {
		t.Error("the statement outlived its connection")
	}

	ctx, leave := context.WithCancel(t.Context())
	start(ctx)
	leave()
	eventually(t, "the statement of a client that left stops", running(0))
}

func TestLimits(t *testing.T) {
	t.Parallel()
	dir := folder(t, map[string]string{"t.csv": numbers(20_000, "")})

	s := serve(t, dir, "--max-connections", "1", "--statement-timeout", "100ms")
	wantCode(t, s.DB(t), 3024, endless)
	wantCode(t, s.DB(t), 1040, "SELECT 1")

	db := serve(t, dir, "--memory-limit", "100MiB").DB(t)
	_, err := ask(t.Context(), db, "SELECT a.note, ROW_NUMBER() OVER (ORDER BY RAND()) FROM t a, t b") // RAND keeps it off the batches, which would spill
	if !strings.Contains(fmt.Sprint(err), "--memory-limit") {
		t.Errorf("a statement beyond the memory limit gave %v", err)
	}
	wantRows(t, db, "20000", "SELECT COUNT(*) FROM t")
}

func TestSeveralStatementsInOneQuery(t *testing.T) {
	t.Parallel()
	db := serve(t, folder(t, nil)).Open(t, "root", rootPassword, "data?multiStatements=true")
	wantRows(t, db, "a;b", "SET @x = 'a;b'; SELECT @x; SELECT 2")
}

func TestGarbageEndsOnlyItsConnection(t *testing.T) {
	t.Parallel()
	s := serve(t, folder(t, nil))
	for _, garbage := range []string{"GET / HTTP/1.1\r\n\r\n", "\x00\x00\x00\x01", "\x05\x00\x00\x01hello"} {
		socket, err := net.Dial("tcp", s.Addr)
		if err != nil {
			t.Fatal(err)
		}
		fmt.Fprint(socket, garbage)
		_, _ = io.Copy(io.Discard, socket) // returns when the server hangs up
		socket.Close()
	}
	wantRows(t, s.DB(t), "1", "SELECT 1")
}

func TestManyConnectionsWhileFilesAreReplaced(t *testing.T) {
	dir := folder(t, nil)
	s := serve(t, dir, "--metrics", "127.0.0.1:0")
	db := s.DB(t)
	tally, err := churn.Run(t.Context(), db, dir, 200, 2*time.Second)
	if err != nil {
		t.Fatal(err)
	}
	t.Logf("%d answered, %d overtaken", tally.Answered.Load(), tally.Overtaken.Load())
	wantRows(t, db, "1", "SELECT COUNT(*) > 0 FROM part0")
	db.Close()
	eventually(t, "goroutines and descriptors are let go", func() bool {
		return s.metric(t, "ccvfs_connections") == 0 && s.metric(t, "go_goroutines") < 15 && s.metric(t, "process_open_fds") < 20
	})
}
