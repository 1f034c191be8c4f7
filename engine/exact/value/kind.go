// Package value sorts go-mysql-server's types into MySQL's kinds, and converts
// values between them exactly. It imports nothing from this module.
package value

import (
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/dolthub/vitess/go/sqltypes"
)

// Kind is a family of types whose values share one Go type.
type Kind uint8

// The kinds. Numbers are ordered from narrow to wide.
const (
	Null     Kind = iota
	Int           // int64; go-mysql-server also makes bool and the narrower integers
	Uint          // uint64
	Decimal       // *apd.Decimal, never changed once made
	Double        // float64
	Date          // time.Time in UTC
	DateTime      // time.Time in UTC
	Time          // types.Timespan
	JSON          // sql.JSONWrapper
	Text          // string
	Bytes         // []byte
	Other         // enums, sets, geometry, rows
)

// MySQL's limits on digits.
const (
	MaxPrecision = types.DecimalTypeMaxPrecision
	MaxScale     = types.DecimalTypeMaxScale
	ClockScale   = types.MaxDatetimePrecision
)

// Loose is the type of text used as a number: a decimal with no fixed scale,
// whose values have no trailing zeros.
var Loose sql.Type = types.InternalDecimalType

// IsNumber reports whether k holds numbers.
func (k Kind) IsNumber() bool { return k >= Int && k <= Double }

// IsTemporal reports whether k holds dates or times.
func (k Kind) IsTemporal() bool { return k >= Date && k <= Time }

// IsString reports whether k holds text or bytes.
func (k Kind) IsString() bool { return k == Text || k == Bytes }

// KindOf returns the kind of t.
func KindOf(t sql.Type) Kind {
	switch t := t.(type) {
	case nil, sql.DeferredType:
		return Null
	case types.TupleType:
		return Other
	case sql.SystemVariableType:
		if _, isEnum := t.UnderlyingType().(sql.EnumType); isEnum {
			return Text
		}
	}
	switch wire := t.Type(); {
	case wire == sqltypes.Null:
		return Null
	case wire == sqltypes.Uint64 || wire == sqltypes.Bit:
		return Uint
	case sqltypes.IsIntegral(wire):
		return Int
	case wire == sqltypes.Decimal:
		return Decimal
	case sqltypes.IsFloat(wire):
		return Double
	case wire == sqltypes.Date:
		return Date
	case wire == sqltypes.Datetime || wire == sqltypes.Timestamp:
		return DateTime
	case wire == sqltypes.Time:
		return Time
	case wire == sqltypes.TypeJSON:
		return JSON
	case sqltypes.IsText(wire):
		return Text
	case sqltypes.IsBinary(wire):
		return Bytes
	}
	return Other
}

// Scale returns the digits after the point of a decimal, or of the seconds of a datetime or time.
func Scale(t sql.Type) int {
	switch t := t.(type) {
	case sql.DecimalType:
		return int(t.Scale())
	case interface{ Precision() int }:
		return t.Precision()
	}
	return 0
}

// WholeDigits returns the digits before the point that an exact number may have.
func WholeDigits(t sql.Type) int {
	if t, ok := t.(sql.DecimalType); ok {
		return int(t.Precision()) - int(t.Scale())
	}
	switch t.Type() {
	case sqltypes.Null, sqltypes.Int8, sqltypes.Uint8:
		return 3
	case sqltypes.Int16, sqltypes.Uint16:
		return 5
	case sqltypes.Int24, sqltypes.Uint24, sqltypes.Int32, sqltypes.Uint32:
		return 10
	case sqltypes.Int64:
		return 19
	}
	return 20
}

// DecimalType returns the decimal type with these digits on each side of the point, within MySQL's limits.
func DecimalType(whole, scale int) sql.Type {
	scale = min(scale, MaxScale)
	return types.MustCreateDecimalType(uint8(max(min(whole+scale, MaxPrecision), scale, 1)), uint8(scale))
}

// DateTimeType returns DATETIME with up to six digits after the seconds.
func DateTimeType(scale int) sql.Type {
	return types.MustCreateDatetimeType(sqltypes.Datetime, min(scale, ClockScale))
}

// TimeType returns TIME with up to six digits after the seconds.
func TimeType(scale int) sql.Type { return types.MustCreateTimespanType(min(scale, ClockScale)) }

// NumberType returns the type that values of t take when used as numbers.
func NumberType(t sql.Type) sql.Type {
	switch kind := KindOf(t); {
	case kind.IsNumber():
		return t
	case kind == Null:
		return types.Float64
	case kind.IsTemporal() && Scale(t) > 0:
		return DecimalType(14, Scale(t))
	case kind.IsTemporal():
		return types.Int64
	}
	return Loose
}

// Collation returns the collation of a text type, and the default for any other.
func Collation(t sql.Type) sql.CollationID {
	if t, ok := t.(sql.TypeWithCollation); ok {
		return t.Collation()
	}
	return sql.Collation_Default
}

// Common returns the type that holds the values of both a and b, as for CASE and UNION.
func Common(a, b sql.Type) sql.Type {
	low, high := KindOf(a), KindOf(b)
	if low > high {
		a, b, low, high = b, a, high, low
	}
	switch {
	case high == Null:
		return types.Null
	case low == Null:
		return Common(b, b)
	case high == Int:
		return types.Int64
	case low == Uint && high == Uint:
		return types.Uint64
	case high <= Decimal && (a == Loose || b == Loose):
		return Loose
	case high <= Decimal:
		return DecimalType(max(WholeDigits(a), WholeDigits(b)), max(Scale(a), Scale(b)))
	case high == Double:
		return types.Float64
	case low == Time && high == Time:
		return TimeType(max(Scale(a), Scale(b)))
	case low == high && high != DateTime && high != Other && a.Equals(b):
		return a
	case low.IsTemporal() && high.IsTemporal():
		return DateTimeType(max(Scale(a), Scale(b)))
	case low == Bytes || high == Bytes:
		return types.LongBlob
	case low == Text && Collation(a) == Collation(b):
		return types.CreateLongText(Collation(a))
	case low != Text && high == Text:
		return types.CreateLongText(Collation(b))
	}
	return types.LongText
}
