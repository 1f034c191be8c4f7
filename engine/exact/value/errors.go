package value

import (
	"errors"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/vitess/go/mysql"
)

// ErrOutOfRange says that a result does not fit its type. Describe says where.
var ErrOutOfRange = errors.New("out of range")

// Describe turns ErrOutOfRange into MySQL's error 1690 for the expression that met it.
func Describe(ctx *sql.Context, err error, in sql.Expression) error {
	if !errors.Is(err, ErrOutOfRange) {
		return err
	}
	name := map[Kind]string{Int: "BIGINT", Uint: "BIGINT UNSIGNED", Decimal: "DECIMAL", Double: "DOUBLE"}[KindOf(in.Type(ctx))]
	if name == "" {
		name = "The"
	}
	return mysql.NewSQLError(1690, "22003", "%s value is out of range in '%s'", name, in)
}

const incorrect = "Incorrect %s value: '%.128s'"

// Warn is Incorrect for where MySQL goes on with NULL, or with part of the text.
func Warn(ctx *sql.Context, name, text string) { ctx.Warn(1292, incorrect, name, text) }

// Incorrect returns the error for text that is not a value of the named type.
func Incorrect(name, text string) error {
	return mysql.NewSQLError(1292, "22007", incorrect, name, text)
}

// Unsupported returns the error for something that MySQL does and we do not.
func Unsupported(what string) error {
	return mysql.NewSQLError(1235, "42000", "%s is not supported", what)
}
