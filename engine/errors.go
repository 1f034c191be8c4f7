package engine

import (
	"context"
	"errors"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/analyzer/analyzererrors"
	"github.com/dolthub/go-mysql-server/sql/planbuilder"
	"github.com/dolthub/vitess/go/mysql"

	"ccvfs/catalog"
)

// MySQL's error numbers that its client library for Go does not name.
const (
	codeOutOfMemory   = 1041
	codeWrongGroup    = 1055
	codeNoRollback    = 1196
	codeNoStatement   = 1243
	codeNoFunction    = 1305
	codeBadValue      = 1366
	codeViewRecursion = 1462
	codeReadOnlyMode  = 1792
	codeTimeout       = 3024
)

// sqlStates has the SQLSTATE of each error number whose state is not HY000.
var sqlStates = map[int]string{
	mysql.ERDBAccessDenied: "42000", mysql.ERNoDb: "3D000", mysql.ERBadDb: "42000", mysql.ERTableExists: "42S01",
	mysql.ERNonUniq: "23000", mysql.ERBadFieldError: "42S22", codeWrongGroup: "42000", mysql.ERParseError: "42000",
	mysql.ERNonUniqTable: "42000", mysql.ERMixOfGroupFuncAndFields: "42000", mysql.ERNoSuchTable: "42S02",
	mysql.ERSpecifiedAccessDenied: "42000", mysql.ERWrongValueForVar: "42000", mysql.ERNotSupportedYet: "42000",
	mysql.ERTooManyRows: "42000", mysql.EROperandColumns: "21000", mysql.ERSubqueryNo1Row: "21000", mysql.ERWrongNumberOfColumnsInSelect: "21000",
	codeNoFunction: "42000", mysql.ERQueryInterrupted: "70100", codeBadValue: "22000", codeReadOnlyMode: "25006",
}

func sqlError(code int, format string, args ...any) *mysql.SQLError {
	return mysql.NewSQLError(code, sqlStates[code], format, args...)
}

var (
	errInterrupted = sqlError(mysql.ERQueryInterrupted, "Query execution was interrupted")
	errTimeout     = sqlError(codeTimeout, "Query execution was interrupted, maximum statement execution time exceeded")
	errNoSchema    = sqlError(mysql.ERNoDb, "No database selected")
)

func refuse(what string) error {
	return sqlError(mysql.EROptionPreventsStatement, "%s is not allowed: ccvfs reads its sources and writes only to its targets", what)
}

// SQLError words an error as MySQL's clients expect it: a number, a SQLSTATE and a message.
func SQLError(err error) *mysql.SQLError {
	if wrapper, ok := err.(interface{ Cause() error }); ok && sql.ErrUnableSort.Is(err) && wrapper.Cause() != nil { // it has no Unwrap
		err = wrapper.Cause()
	}
	message := err.Error()
	var worded *mysql.SQLError
	if errors.As(err, &worded) {
		message = strings.Replace(message, worded.Error(), worded.Message, 1)
	} else {
		worded = sqlError(errorCode(err), "")
	}
	return &mysql.SQLError{Num: worded.Num, State: worded.State, Message: withPublicNames(withoutReferral(message))}
}

// withoutReferral drops go-mysql-server's requests to report to its makers, who do not make ccvfs.
func withoutReferral(message string) string {
	return strings.NewReplacer(
		". \n This is a bug. Please file an issue here: https://github.com/dolthub/dolt/issues", ": ccvfs cannot plan this statement; try selecting its expressions in a derived table",
		", please create an issue at https://github.com/dolthub/go-mysql-server/issues/new and the DoltHub developers will implement it", "",
	).Replace(message)
}

func errorCode(err error) int {
	var bad *catalog.BadRow
	switch {
	case errors.Is(err, catalog.ErrNoSchema):
		return mysql.ERBadDb
	case errors.Is(err, catalog.ErrNoTable):
		return mysql.ERNoSuchTable
	case errors.As(err, &bad):
		return codeBadValue
	case errors.Is(err, context.Canceled):
		return mysql.ERQueryInterrupted
	case isUnknownColumn(err):
		return mysql.ERBadFieldError
	case sql.ErrAmbiguousColumnName.Is(err), sql.ErrAmbiguousColumnOrAliasName.Is(err):
		return mysql.ERNonUniq
	case sql.ErrDuplicateAliasOrTable.Is(err):
		return mysql.ERNonUniqTable
	case sql.ErrFunctionNotFound.Is(err):
		return codeNoFunction
	case sql.ErrUnknownSystemVariable.Is(err):
		return mysql.ERUnknownSystemVariable
	case sql.ErrInvalidSystemVariableValue.Is(err):
		return mysql.ERWrongValueForVar
	case sql.ErrNoDatabaseSelected.Is(err):
		return mysql.ERNoDb
	case sql.ErrSyntaxError.Is(err), sql.ErrInvalidSyntax.Is(err):
		return mysql.ERParseError
	case sql.ErrUnsupportedFeature.Is(err), sql.ErrUnsupportedSyntax.Is(err):
		return mysql.ERNotSupportedYet
	case analyzererrors.ErrValidationGroupBy.Is(err), analyzererrors.ErrValidationGroupByHaving.Is(err):
		return codeWrongGroup
	}
	return sql.CastSQLError(err).Num
}

func isUnknownColumn(err error) bool {
	var worded *mysql.SQLError
	return sql.ErrColumnNotFound.Is(err) || sql.ErrTableColumnNotFound.Is(err) || sql.ErrUnknownColumn.Is(err) ||
		errors.As(err, &worded) && worded.Num == mysql.ERBadFieldError
}

// isMiscount reports whether a statement has too few or too many columns somewhere, as it may when * stands for a sample's.
func isMiscount(err error) bool {
	return planbuilder.ErrSelectsDifferentLength.Is(err) || sql.ErrColumnCountMismatch.Is(err) || sql.ErrInvalidOperandColumns.Is(err)
}
