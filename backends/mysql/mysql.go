// Package mysql is the database.Database for MySQL and MariaDB.
// Of this module it may import only backends/database and batch.
package mysql

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/go-sql-driver/mysql"

	"ccvfs/backends/database"
	"ccvfs/batch"
)

// Database is a MySQL database.
type Database struct {
	config  *mysql.Config
	session []string
}

// Open reads a mysql:// URL, whose query may hold tls and timeout. Each
// connection starts with the session statements.
func Open(address *url.URL, session []string) (*Database, error) {
	config := mysql.NewConfig()
	config.Net, config.Addr = "tcp", net.JoinHostPort(address.Hostname(), cmp.Or(address.Port(), "3306"))
	config.User, config.DBName = address.User.Username(), strings.TrimPrefix(address.Path, "/")
	password, _ := address.User.Password()
	config.Passwd = cmp.Or(password, os.Getenv("MYSQL_PWD"))
	config.Timeout, config.TLSConfig, config.Logger = 15*time.Second, "preferred", &mysql.NopLogger{}
	if config.DBName == "" {
		return nil, errors.New("the URL names no database, as in mysql://user@host/database")
	}
	var err error
	for key, values := range address.Query() {
		switch key {
		case "tls":
			config.TLSConfig = values[0]
		case "timeout":
			config.Timeout, err = time.ParseDuration(values[0])
		default:
			return nil, fmt.Errorf("unknown option %q: a mysql URL takes tls, timeout and settings", key)
		}
	}
	return &Database{config, session}, err
}

// Connect opens a session.
func (d *Database) Connect(ctx context.Context) (database.Conn, error) {
	connector, err := mysql.NewConnector(d.config)
	if err != nil {
		return nil, err
	}
	c := &conn{db: d, pool: sql.OpenDB(connector)}
	if c.session, err = c.pool.Conn(ctx); err != nil {
		return nil, errors.Join(err, c.pool.Close())
	}
	for _, statement := range slices.Concat(d.session, []string{"SET NAMES utf8mb4, autocommit = 1"}) {
		if err := c.Exec(ctx, statement); err != nil {
			return nil, errors.Join(err, c.Close())
		}
	}
	return c, nil
}

// Address is the URL without credentials or options.
func (d *Database) Address() string { return "mysql://" + d.config.Addr + "/" + d.config.DBName }

// Quote makes any name an identifier.
func (*Database) Quote(name string) string { return "`" + strings.ReplaceAll(name, "`", "``") + "`" }

// Connections is one: more only fight over the end of the table.
func (*Database) Connections() int { return 1 }

// Definition makes a table that can roll back and holds any character.
func (d *Database) Definition(columns []batch.Column, primaryKey ...string) (string, error) {
	return database.Define(d, columns, primaryKey, typeName) + " ENGINE = InnoDB CHARACTER SET utf8mb4", nil
}

type conn struct {
	db      *Database
	pool    *sql.DB
	session *sql.Conn
}

func (c *conn) Exec(ctx context.Context, statement string, args ...any) error {
	_, err := c.session.ExecContext(ctx, statement, args...)
	return classify(err)
}

func (c *conn) Query(ctx context.Context, visit func([][]byte) error, query string, args ...any) error {
	ctx, abandon := context.WithCancel(ctx)
	defer abandon()
	rows, err := c.session.QueryContext(ctx, query, args...)
	if err != nil {
		return classify(err)
	}
	defer rows.Close()
	names, err := rows.Columns()
	if err != nil {
		return err
	}
	row, into := make([][]byte, len(names)), make([]any, len(names))
	for i := range row {
		into[i] = &row[i]
	}
	for rows.Next() {
		if err = rows.Scan(into...); err == nil {
			err = visit(row)
		}
		if err != nil {
			abandon() // or Close would read all the other rows
			return err
		}
	}
	return classify(rows.Err())
}

const inUTC = "SET time_zone = '+00:00'"

func (c *conn) Scan(ctx context.Context, visit func([][]byte) error, table *database.Table, columns []database.Column) error {
	if err := c.Exec(ctx, inUTC); err != nil {
		return err
	}
	list := database.List(columns, func(column database.Column) string {
		if column.Native == "bit" {
			return c.db.Quote(column.Name) + " + 0"
		}
		return c.db.Quote(column.Name)
	})
	return c.Query(ctx, visit, "SELECT "+list+" FROM "+table.In(c.db))
}

// classify marks the errors after which a new session may succeed.
func classify(err error) error {
	const lockTimeout, deadlock, killed = 1205, 1213, 1927
	var refused *mysql.MySQLError
	var network net.Error
	if errors.Is(err, mysql.ErrInvalidConn) || errors.Is(err, driver.ErrBadConn) || errors.Is(err, sql.ErrConnDone) || errors.As(err, &network) ||
		errors.As(err, &refused) && (refused.Number == deadlock || refused.Number == killed) {
		return fmt.Errorf("%w: %w", database.ErrTransient, err)
	}
	if refused != nil && refused.Number == lockTimeout {
		return fmt.Errorf("%w: %w", database.ErrLocked, err)
	}
	return err
}

func (c *conn) Rename(ctx context.Context, from, to database.Name) error {
	return c.Exec(ctx, "RENAME TABLE "+from.In(c.db)+" TO "+to.In(c.db))
}

func (c *conn) TryLock(ctx context.Context, key string) (bool, error) {
	taken, err := database.Values(ctx, c, "SELECT GET_LOCK(?, 0)", key)
	return err == nil && taken[0] == "1", err
}

func (*conn) LockRows() string { return "LOCK IN SHARE MODE" }

func (c *conn) Close() error {
	_ = c.session.Close() // fails only when the connection is already gone
	return c.pool.Close()
}
