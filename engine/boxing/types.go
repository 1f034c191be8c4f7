// Package boxing carries types, values and whole tables between batches and
// go-mysql-server, which holds each value in an interface. Of this module it
// imports batch and engine/exact/value.
package boxing

import (
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/dolthub/vitess/go/sqltypes"

	"ccvfs/batch"
	"ccvfs/engine/exact/value"
)

// The longest VARCHAR of four-byte characters, and the longest VARBINARY.
const (
	maxVarChar   = 16383
	maxVarBinary = 65535
)

// SQLType is the engine's type for a column. The collation applies to Text.
func SQLType(t batch.Type, collation sql.CollationID) sql.Type {
	switch t.Kind {
	case batch.Text:
		if t.Size == 0 || t.Size > maxVarChar {
			return types.CreateLongText(collation)
		}
		return types.MustCreateString(sqltypes.VarChar, int64(t.Size), collation)
	case batch.Bytes:
		if t.Size == 0 || t.Size > maxVarBinary {
			return types.LongBlob
		}
		return types.MustCreateBinary(sqltypes.VarBinary, int64(t.Size))
	case batch.JSON:
		return types.JSON
	case batch.Boolean:
		return types.Boolean
	case batch.Integer:
		return types.Int32
	case batch.BigInt:
		return types.Int64
	case batch.Decimal:
		return types.MustCreateColumnDecimalType(uint8(t.Size), uint8(t.Scale))
	case batch.Double:
		return types.Float64
	case batch.Date:
		return types.Date
	case batch.Time:
		return value.TimeType(t.Scale)
	}
	return types.MustCreateDatetimeType(sqltypes.Datetime, t.Scale)
}

// BatchType is the type of the vectors that hold values of an engine type.
// BIGINT UNSIGNED becomes a decimal; what has no counterpart, such as ENUM or
// GEOMETRY, becomes the text or bytes that a client would get.
func BatchType(t sql.Type) batch.Type {
	if variable, ok := t.(sql.SystemVariableType); ok {
		t = variable.UnderlyingType()
	}
	if types.IsBoolean(t) {
		return batch.Type{Kind: batch.Boolean}
	}
	switch t.Type() {
	case sqltypes.Int8, sqltypes.Uint8, sqltypes.Int16, sqltypes.Uint16, sqltypes.Int24, sqltypes.Uint24, sqltypes.Int32, sqltypes.Year:
		return batch.Type{Kind: batch.Integer}
	case sqltypes.Uint32, sqltypes.Int64:
		return batch.Type{Kind: batch.BigInt}
	case sqltypes.Uint64:
		return batch.Type{Kind: batch.Decimal, Size: 20}
	case sqltypes.Float32, sqltypes.Float64:
		return batch.Type{Kind: batch.Double}
	case sqltypes.Date:
		return batch.Type{Kind: batch.Date}
	case sqltypes.Time:
		return batch.Type{Kind: batch.Time, Scale: fraction(t)}
	case sqltypes.Datetime, sqltypes.Timestamp:
		return batch.Type{Kind: batch.DateTime, Scale: fraction(t)}
	case sqltypes.TypeJSON:
		return batch.Type{Kind: batch.JSON}
	case sqltypes.Char, sqltypes.VarChar:
		return batch.Type{Kind: batch.Text, Size: length(t)}
	case sqltypes.Binary, sqltypes.VarBinary:
		return batch.Type{Kind: batch.Bytes, Size: length(t)}
	case sqltypes.Blob, sqltypes.Bit, sqltypes.Geometry:
		return batch.Type{Kind: batch.Bytes}
	}
	if decimal, ok := t.(sql.DecimalType); ok {
		return batch.Type{Kind: batch.Decimal, Size: int(decimal.Precision()), Scale: int(decimal.Scale())}
	}
	return batch.Type{Kind: batch.Text}
}

// fraction is the digits after the point of a temporal type.
func fraction(t sql.Type) int {
	if precise, ok := t.(interface{ Precision() int }); ok {
		return precise.Precision()
	}
	return 6
}

func length(t sql.Type) int {
	if text, ok := t.(sql.StringType); ok {
		return int(text.Length())
	}
	return 0
}

// Columns names and types the vectors that hold rows of the schema.
func Columns(schema sql.Schema) []batch.Column {
	columns := make([]batch.Column, len(schema))
	for i, column := range schema {
		columns[i] = batch.Column{Name: column.Name, Type: BatchType(column.Type)}
	}
	return columns
}
