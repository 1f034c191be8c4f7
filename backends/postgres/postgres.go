// Package postgres is the database.Database for PostgreSQL and Greenplum.
// Of this module it may import only backends/database and batch.
package postgres

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"hash/fnv"
	"net"
	"runtime"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"ccvfs/backends/database"
	"ccvfs/batch"
)

// Database is a PostgreSQL database.
type Database struct {
	config  *pgconn.Config
	session []string
}

// Open reads a postgres:// URL, with libpq's options, variables and password
// file. Each connection starts with the session statements.
func Open(address string, session []string) (*Database, error) {
	config, err := pgconn.ParseConfig(address)
	if parse := new(*pgconn.ParseConfigError); errors.As(err, parse) {
		return nil, errors.Join(errors.New("the URL is not one that libpq reads"), (*parse).Unwrap())
	} else if err != nil {
		return nil, err
	}
	if config.ConnectTimeout == 0 {
		config.ConnectTimeout = 15 * time.Second
	}
	config.RuntimeParams["client_encoding"] = "UTF8"
	if config.RuntimeParams["application_name"] == "" {
		config.RuntimeParams["application_name"] = "ccvfs"
	}
	return &Database{config, session}, nil
}

// Connect leaves the session's time zone alone, since defaults and triggers depend on it.
func (d *Database) Connect(ctx context.Context) (database.Conn, error) {
	session, err := pgconn.ConnectConfig(ctx, d.config)
	if err != nil {
		return nil, err
	}
	c := &conn{d, session}
	const spelling = "SET datestyle = ISO; SET bytea_output = hex; SET extra_float_digits = 3"
	if err := c.Exec(ctx, strings.Join(append([]string{spelling}, d.session...), "\n;")); err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return c, nil
}

// Address includes the search path, which decides what a table's name means.
func (d *Database) Address() string {
	address := "postgres://" + net.JoinHostPort(d.config.Host, strconv.Itoa(int(d.config.Port))) + "/" + d.config.Database
	if path := d.config.RuntimeParams["search_path"]; path != "" {
		address += "?search_path=" + path
	}
	return address
}

// Quote makes any name an identifier.
func (*Database) Quote(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

// Connections is one for each core, within what is polite to a shared server.
func (*Database) Connections() int { return min(max(runtime.GOMAXPROCS(0), 2), 8) }

// Definition refuses names that the server would cut.
func (d *Database) Definition(columns []batch.Column, primaryKey ...string) (string, error) {
	for _, column := range columns {
		if err := checkName(column.Name); err != nil {
			return "", err
		}
	}
	return database.Define(d, columns, primaryKey, typeName), nil
}

const maxNameBytes = 63

func checkName(name string) error {
	if len(name) > maxNameBytes || strings.Contains(name, "\x00") {
		return fmt.Errorf("PostgreSQL would cut the name %q: it takes %d bytes and no NUL", name, maxNameBytes)
	}
	return nil
}

type conn struct {
	db      *Database
	session *pgconn.PgConn
}

func (c *conn) Exec(ctx context.Context, sql string, args ...any) error {
	if len(args) == 0 {
		return c.classify(c.session.Exec(ctx, sql).Close())
	}
	return c.Query(ctx, func([][]byte) error { return nil }, sql, args...)
}

const byteaOID = 17

func (c *conn) Query(ctx context.Context, visit func([][]byte) error, sql string, args ...any) error {
	values, formats := make([][]byte, len(args)), make([]int16, len(args))
	for i, arg := range args {
		if raw, ok := arg.([]byte); ok {
			values[i], formats[i] = raw, 1
		} else {
			values[i] = fmt.Append([]byte{}, arg)
		}
	}
	if len(args) > 0 {
		sql = numbered(sql)
	}
	ctx, abandon := context.WithCancel(ctx)
	defer abandon()
	result := c.session.ExecParams(ctx, sql, values, nil, formats, nil)
	for result.NextRow() {
		row := result.Values()
		var err error
		for i, field := range result.FieldDescriptions() {
			if field.DataTypeOID == byteaOID && row[i] != nil && err == nil {
				row[i], err = hex.AppendDecode([]byte{}, row[i][len(`\x`):])
			}
		}
		if err == nil {
			err = visit(row)
		}
		if err != nil {
			abandon() // or Close would read all the other rows
			_, _ = result.Close()
			return err
		}
	}
	_, err := result.Close()
	return c.classify(err)
}

// numbered turns each ? into $1, $2 and so on, but for those in quoted names.
func numbered(sql string) string {
	var text []byte
	count, quoted := 0, false
	for _, c := range []byte(sql) {
		if quoted = quoted != (c == '"'); c == '?' && !quoted {
			count++
			text = fmt.Append(text, "$", count)
		} else {
			text = append(text, c)
		}
	}
	return string(text)
}

func (c *conn) Scan(ctx context.Context, visit func([][]byte) error, table *database.Table, columns []database.Column) error {
	list := database.List(columns, func(column database.Column) string {
		return c.db.Quote(column.Name) + map[string]string{
			"bool": "::int", "money": "::numeric", "timestamptz": " AT TIME ZONE 'UTC'",
		}[column.Native]
	})
	return c.Query(ctx, visit, "SELECT "+list+" FROM "+table.In(c.db))
}

// classify marks the errors that a caller can do something about.
func (c *conn) classify(err error) error {
	var refused *pgconn.PgError
	switch {
	case err == nil, errors.Is(err, context.Canceled):
	case c.session.IsClosed(), errors.As(err, &refused) && strings.HasPrefix(refused.Code, "40"):
		return fmt.Errorf("%w: %w", database.ErrTransient, err)
	case refused != nil && (refused.Code == "25001" || refused.Code == "2D000"):
		return fmt.Errorf("%w: %w", database.ErrNeedsAutocommit, err)
	}
	return err
}

func (c *conn) Rename(ctx context.Context, from, to database.Name) error {
	return c.Exec(ctx, "ALTER TABLE "+from.In(c.db)+" RENAME TO "+c.db.Quote(to.Table))
}

func lockNumber(key string) int64 {
	hash := fnv.New64a()
	hash.Write([]byte(key))
	return int64(hash.Sum64())
}

func (c *conn) TryLock(ctx context.Context, key string) (bool, error) {
	taken, err := database.Values(ctx, c, "SELECT pg_try_advisory_lock(?::bigint)", lockNumber(key))
	return err == nil && taken[0] == "t", err
}

func (*conn) LockRows() string { return "FOR SHARE" }

func (c *conn) Close() error {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	return c.session.Close(ctx)
}
