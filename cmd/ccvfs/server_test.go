package main

import (
	"bufio"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"net"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"

	"github.com/go-sql-driver/mysql"
)

const rootPassword = "correct horse"

// server is a running `ccvfs serve`, stopped when its test ends.
type server struct {
	Addr, Host, Port string
	// Monitor is the address of /metrics, if --metrics was given.
	Monitor string
	Process *os.Process

	mu  sync.Mutex
	log strings.Builder
}

// serve starts a server on a free port, where root has rootPassword.
func serve(t testing.TB, args ...string) *server {
	t.Helper()
	command := ccvfs(t, append([]string{"serve", "--listen", "127.0.0.1:0", "--log-format", "json"}, args...)...)
	command.Env = append(command.Env, "CCVFS_PASSWORD="+rootPassword)
	return startServer(t, command)
}

func startServer(t testing.TB, command *exec.Cmd) *server {
	t.Helper()
	command.Cancel = func() error { return command.Process.Signal(os.Interrupt) }
	stderr, err := command.StderrPipe()
	if err == nil {
		err = command.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	s := &server{Process: command.Process}
	ready, ended := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(ended)
		lines := bufio.NewReader(stderr)
		for {
			line, err := lines.ReadString('\n')
			if err != nil {
				return
			}
			s.mu.Lock()
			s.log.WriteString(line)
			s.mu.Unlock()
			var event struct{ Msg, Address string }
			switch _ = json.Unmarshal([]byte(line), &event); event.Msg {
			case "monitoring":
				s.Monitor = event.Address
			case "listening":
				s.Addr = event.Address
				close(ready)
			}
		}
	}()
	t.Cleanup(func() {
		<-ended
		if err := command.Wait(); err != nil && !errors.Is(err, context.Canceled) || strings.Contains(s.Log(), "internal error") {
			t.Errorf("the server did not run and stop cleanly: %v\n%s", err, s.Log())
		}
	})
	select {
	case <-ready:
	case <-ended:
		t.FailNow()
	}
	s.Host, s.Port, _ = net.SplitHostPort(s.Addr)
	return s
}

// Log is what the server has printed so far.
func (s *server) Log() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.log.String()
}

// DB connects as root, over one connection, with data as the current schema.
func (s *server) DB(t testing.TB) *sql.DB { return s.Open(t, "root", rootPassword, "data") }

// Open connects over one connection. schema may be followed by ?parameters of the driver.
func (s *server) Open(t testing.TB, user, password, schema string) *sql.DB {
	t.Helper()
	config, err := mysql.ParseDSN(user + ":" + password + "@tcp(" + s.Addr + ")/" + schema)
	if err != nil {
		t.Fatal(err)
	}
	config.Logger = &mysql.NopLogger{}
	connector, err := mysql.NewConnector(config)
	if err != nil {
		t.Fatal(err)
	}
	db := sql.OpenDB(connector)
	db.SetMaxOpenConns(1)
	t.Cleanup(func() { db.Close() })
	return db
}

// ask runs a statement and gives its rows as lines of values between bars.
func ask(ctx context.Context, db *sql.DB, statement string, args ...any) (string, error) {
	rows, err := db.QueryContext(ctx, statement, args...)
	if err != nil {
		return "", err
	}
	defer rows.Close()
	names, _ := rows.Columns()
	values, into := make([]sql.NullString, len(names)), make([]any, len(names))
	for i := range into {
		into[i] = &values[i]
	}
	var lines []string
	for rows.Next() {
		if err := rows.Scan(into...); err != nil {
			return "", err
		}
		cells := make([]string, len(values))
		for i, value := range values {
			if cells[i] = value.String; !value.Valid {
				cells[i] = "NULL"
			}
		}
		lines = append(lines, strings.Join(cells, "|"))
	}
	return strings.Join(lines, "\n"), rows.Err()
}

// wantRows checks the rows of a statement, as ask spells them.
func wantRows(t testing.TB, db *sql.DB, want, statement string, args ...any) {
	t.Helper()
	if got, err := ask(t.Context(), db, statement, args...); err != nil || got != want {
		t.Errorf("%s\ngot %.500q, error %v\nwant %.500q", statement, got, err, want)
	}
}

// wantCode checks that a statement fails with one of MySQL's error numbers, and returns the error.
func wantCode(t testing.TB, db *sql.DB, code uint16, statement string, args ...any) mysql.MySQLError {
	t.Helper()
	got, err := ask(t.Context(), db, statement, args...)
	failure := new(mysql.MySQLError)
	if !errors.As(err, &failure) || failure.Number != code {
		t.Errorf("%s\ngot %.200q, error %v\nwant error %d", statement, got, err, code)
	}
	return *failure
}
