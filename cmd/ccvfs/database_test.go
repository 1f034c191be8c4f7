package main

import (
	"bytes"
	"context"
	"crypto/rand"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"ccvfs/backends/database"
	"ccvfs/backends/mysql"
	"ccvfs/backends/postgres"
	"ccvfs/testkit"
)

// testDB is a schema of a real server that one test has to itself. It is the target db.
type testDB struct {
	*testing.T
	URL      *url.URL
	Postgres bool
	schema   string
	conn     database.Conn
	home     []string
}

// onDatabases runs a test on PostgreSQL, MariaDB and any other servers named.
func onDatabases(t *testing.T, test func(db *testDB), others ...string) {
	for _, server := range append([]string{"POSTGRES", "MARIADB"}, others...) {
		t.Run(strings.ToLower(server), func(t *testing.T) {
			t.Parallel()
			test(newTestDB(t, server))
		})
	}
}

func newTestDB(t *testing.T, server string) *testDB {
	address, err := url.Parse(testkit.Env(t, "CCVFS_TEST_"+server))
	if err != nil {
		t.Fatal(err)
	}
	db := &testDB{T: t, URL: address, Postgres: server == "POSTGRES", schema: "t" + strings.ToLower(rand.Text()[:12]), home: privateHome(t.TempDir())}
	var opened database.Database
	if db.Postgres {
		opened, err = postgres.Open(address.String(), nil)
		address.RawQuery = "search_path=" + db.schema
	} else {
		opened, err = mysql.Open(address, nil)
		address.Path = "/" + db.schema
	}
	if err == nil {
		db.conn, err = opened.Connect(t.Context())
	}
	if err != nil {
		t.Fatal(err)
	}
	db.exec("CREATE SCHEMA "+db.schema+db.pick("", " CHARACTER SET utf8mb4"), db.pick("SET search_path = ", "USE ")+db.schema)
	t.Cleanup(func() {
		db.exec("DROP SCHEMA " + db.schema + db.pick(" CASCADE", ""))
		db.conn.Close()
	})
	return db
}

func (db *testDB) pick(forPostgres, forMySQL string) string {
	if db.Postgres {
		return forPostgres
	}
	return forMySQL
}

func (db *testDB) exec(statements ...string) {
	db.Helper()
	for _, statement := range statements {
		if err := db.conn.Exec(context.Background(), statement); err != nil {
			db.Fatalf("%s: %v", statement, err)
		}
	}
}

// rows asks the server itself. Values are parted by bars, and rows by spaces.
func (db *testDB) rows(query string) string {
	db.Helper()
	rows, err := database.Strings(db.Context(), db.conn, query)
	if err != nil {
		db.Fatalf("%s: %v", query, err)
	}
	lines := make([]string, len(rows))
	for i, row := range rows {
		lines[i] = strings.Join(row, "|")
	}
	return strings.Join(lines, " ")
}

func (db *testDB) want(query, want string) {
	db.Helper()
	if got := db.rows(query); got != want {
		db.Errorf("%s\n got %s\nwant %s", query, got, want)
	}
}

func (db *testDB) wantTables(want string) {
	db.Helper()
	db.want("SELECT table_name FROM information_schema.tables WHERE table_schema = '"+db.schema+"' ORDER BY 1", want)
}

// ccvfs runs in a zone of its own, and with the same state folder each time.
func (db *testDB) ccvfs(args ...string) *exec.Cmd {
	command := ccvfs(db, append(args, "--target", "db="+db.URL.String())...)
	command.Env = append(append(command.Env, db.home...), "TZ=Pacific/Chatham")
	return command
}

func (db *testDB) query(sql string, args ...string) string {
	db.Helper()
	return output(db, db.ccvfs(append([]string{"query", "--format", "csv", "-e", sql}, args...)...))
}

// says runs a command, and checks its exit code and that its messages hold some texts and no password.
func says(t testing.TB, command *exec.Cmd, exitCode int, texts ...string) {
	t.Helper()
	var stderr bytes.Buffer
	command.Stderr = &stderr
	_ = command.Run()
	if got := command.ProcessState.ExitCode(); got != exitCode || strings.Contains(stderr.String(), "testsecret") {
		t.Fatalf("%s: exit code %d, want %d\n%s", command, got, exitCode, &stderr)
	}
	for _, text := range texts {
		if !strings.Contains(stderr.String(), text) {
			t.Fatalf("%s: no %q in\n%s", command, text, &stderr)
		}
	}
}

func writeFile(t testing.TB, dir, name, content string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
		t.Fatal(err)
	}
	return path
}

// idsAndNames is a CSV of ids from 1, and names.
func idsAndNames(rows int) string {
	text := []byte("id,name\n")
	for id := 1; id <= rows; id++ {
		text = fmt.Appendf(text, "%d,name %[1]d\n", id)
	}
	return string(text)
}

func (db *testDB) wantEachOnce(table string, rows int) {
	db.Helper()
	db.want("SELECT COUNT(*), COUNT(DISTINCT id) FROM "+table, fmt.Sprintf("%d|%[1]d", rows))
}
