// Package database is the one interface behind which PostgreSQL and MySQL take
// and give rows. Of this module it imports only batch.
package database

import (
	"context"
	"errors"
	"strings"

	"ccvfs/batch"
)

// Database is a server's address and dialect. It holds no connection.
type Database interface {
	Connect(ctx context.Context) (Conn, error)
	// Address is the URL without credentials or options.
	Address() string
	// Quote makes any name an identifier.
	Quote(name string) string
	// Definition is what follows the name in a CREATE TABLE for such columns.
	Definition(columns []batch.Column, primaryKey ...string) (string, error)
	// Encoder spells rows for the Sender of the same load.
	Encoder(load Load) Encoder
	// Connections is how many connections load a table fastest.
	Connections() int
}

// Conn is one session, for one goroutine. Closing it rolls back its transaction.
type Conn interface {
	// Exec runs a statement. Each ? stands for an argument: a string, an int64 or a []byte.
	Exec(ctx context.Context, sql string, args ...any) error
	// Query lends visit each row as text, or as bytes where that is the type. NULL is nil.
	Query(ctx context.Context, visit func(row [][]byte) error, sql string, args ...any) error
	// Scan is Query for some columns of a table, with times in UTC.
	Scan(ctx context.Context, visit func(row [][]byte) error, table *Table, columns []Column) error
	// Tables lists the tables and views that need no schema before their name.
	Tables(ctx context.Context) ([]string, error)
	// Describe finds "table" or "schema.table", in any case if there is no exact match.
	Describe(ctx context.Context, name string) (*Table, error)
	// Place says where a new table of that name would go.
	Place(ctx context.Context, name string) (Name, error)
	// Rename renames a table within its schema.
	Rename(ctx context.Context, from, to Name) error
	// TryLock takes a lock of this database, if it is free, until the session ends.
	TryLock(ctx context.Context, key string) (bool, error)
	// Evict ends the other sessions that hold any of the locks.
	Evict(ctx context.Context, keys []string) error
	// WaitLess makes the session give up sooner, with ErrLocked, where it could be waiting for rows that are not its own.
	WaitLess(ctx context.Context) error
	// LockRows is the clause that keeps selected rows from changing until the transaction ends.
	LockRows() string
	// Sender readies the session for a load. Call it outside a transaction.
	Sender(ctx context.Context, load Load) (Sender, error)
	Close() error
}

// Errors that every database shares.
var (
	ErrNoTable = errors.New("no such table")
	// ErrTransient marks a lost connection or a deadlock, after which a new session may succeed.
	ErrTransient = errors.New("interrupted")
	// ErrLocked marks a statement that gave up waiting for the locks of another session.
	ErrLocked = errors.New("blocked")
	// ErrNeedsAutocommit marks a statement that cannot be part of a transaction.
	ErrNeedsAutocommit = errors.New("not allowed in a transaction")
)

// Name is the full name of a table.
type Name struct{ Schema, Table string }

// In quotes the name for a database.
func (n Name) In(db Database) string { return db.Quote(n.Schema) + "." + db.Quote(n.Table) }

// Table describes a table or view.
type Table struct {
	Name
	Columns []Column
	// Keys are the unique sets of columns, the primary key first.
	Keys [][]string
	// Unique says that rows can conflict, by Keys or by a constraint on expressions.
	Unique bool
	// SelfReferring tables have a foreign key to themselves.
	SelfReferring bool
	// Triggers may change, order or redirect inserted rows.
	Triggers bool
	// TextOnly tables are not known to take rows in binary.
	TextOnly bool
	// NoRollback names the table's storage engine, if that has no transactions.
	NoRollback string
}

// Column describes a column. Its Type holds exactly the values that the server
// stores unchanged, as far as Check does not narrow them.
type Column struct {
	batch.Column
	// Native is the server's name for the type, without sizes.
	Native    string
	NotNull   bool
	Generated bool
	// AnyNumber columns keep a number with whatever digits it has.
	AnyNumber bool
	// Truth columns are integers that also stand for true and false.
	Truth bool
	// Check, if set, refuses a value that the server would alter in silence.
	Check Check
}

// Load is what rows are sent for.
type Load struct {
	Table *Table
	// Columns are some of the table's. One that is AnyNumber has the Type it is sent in.
	Columns []Column
	Conflict
	// Tolerant says that the load goes on after a Refusal.
	Tolerant bool
}

// Conflict says what becomes of a row whose key is taken. The zero value refuses it.
type Conflict struct {
	Ignore  bool
	Replace bool
	Updates []Update
	// Key, if set, is the only key that Updates are for: a row that meets another is refused.
	Key []Column
}

// Refuses reports whether this is a plain INSERT.
func (c Conflict) Refuses() bool { return !c.Ignore && !c.Replace && len(c.Updates) == 0 }

// Update sets a column of the existing row to a column of the new one.
type Update struct{ Column, From string }

// Encoder adds the rows from first up to end of vectors that have the types of a load's columns. Calls must not overlap.
type Encoder func(to *Rows, cols []*batch.Vector, first, end int)

// Rows are encoded rows, and where each ends in Data.
type Rows struct {
	Data []byte
	Ends []int
}

// Between is the rows from first up to end.
func (r *Rows) Between(first, end int) []byte {
	if first == 0 {
		return r.Data[:r.Ends[end-1]]
	}
	return r.Data[r.Ends[first-1]:r.Ends[end-1]]
}

// Sender sends encoded rows within a transaction, and returns how many were
// ignored as duplicates. After a *Refusal the caller must roll them all back.
type Sender func(ctx context.Context, data []byte, rows int) (ignored int, err error)

// Refusal says that the server would not take one of the rows as it is.
type Refusal struct{ Column, Reason string }

func (r *Refusal) Error() string { return r.Reason }

// List joins what spell makes of each item with commas.
func List[T any](items []T, spell func(T) string) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = spell(item)
	}
	return strings.Join(texts, ", ")
}

// Names lists the quoted names of columns.
func Names(db Database, columns []Column) string {
	return List(columns, func(column Column) string { return db.Quote(column.Name) })
}

// Strings returns all the rows of a query, with NULL as empty text.
func Strings(ctx context.Context, conn Conn, sql string, args ...any) ([][]string, error) {
	var rows [][]string
	err := conn.Query(ctx, func(row [][]byte) error {
		texts := make([]string, len(row))
		for i, value := range row {
			texts[i] = string(value)
		}
		rows = append(rows, texts)
		return nil
	}, sql, args...)
	return rows, err
}

// Values returns the first column of a query.
func Values(ctx context.Context, conn Conn, sql string, args ...any) ([]string, error) {
	var values []string
	err := conn.Query(ctx, func(row [][]byte) error {
		values = append(values, string(row[0]))
		return nil
	}, sql, args...)
	return values, err
}

// Define lists columns and a primary key for CREATE TABLE.
func Define(db Database, columns []batch.Column, primaryKey []string, typeName func(batch.Type) string) string {
	definition := List(columns, func(column batch.Column) string { return db.Quote(column.Name) + " " + typeName(column.Type) })
	if len(primaryKey) > 0 {
		definition += ", PRIMARY KEY (" + List(primaryKey, db.Quote) + ")"
	}
	return "(" + definition + ")"
}

// GroupKeys turns rows of a key's name and one of its columns into Table.Keys.
func GroupKeys(rows [][]string) [][]string {
	var keys [][]string
	for i, row := range rows {
		if i == 0 || row[0] != rows[i-1][0] {
			keys = append(keys, nil)
		}
		keys[len(keys)-1] = append(keys[len(keys)-1], row[1])
	}
	return keys
}
