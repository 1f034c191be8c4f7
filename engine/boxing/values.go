package boxing

import (
	"bytes"
	"fmt"
	"math/big"
	"strconv"
	"time"

	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/dolthub/vitess/go/sqltypes"

	"ccvfs/batch"
)

// Box copies one row of a vector into a new value of the engine type t, where
// v.Type is BatchType(t). NULL is nil.
func Box(v *batch.Vector, row int, t sql.Type) any {
	if v.Nulls.Has(row) {
		return nil
	}
	switch v.Type.Kind {
	case batch.Text:
		return string(v.Bytes(row))
	case batch.Bytes:
		return append([]byte{}, v.Bytes(row)...)
	case batch.JSON:
		return newDocument(bytes.Clone(v.Bytes(row)))
	case batch.Double:
		if t.Type() == sqltypes.Float32 {
			return float32(v.Floats[row])
		}
		return v.Floats[row]
	case batch.Date:
		return time.UnixMicro(v.Ints[row] * batch.Day).UTC()
	case batch.DateTime:
		return time.UnixMicro(v.Ints[row]).UTC()
	case batch.Time:
		return types.Timespan(v.Ints[row])
	case batch.Decimal:
		return boxDecimal(v, row, t)
	}
	return boxInteger(v.Ints[row], t)
}

func boxDecimal(v *batch.Vector, row int, t sql.Type) any {
	switch {
	case t.Type() == sqltypes.Uint64:
		return v.Unscaled(row).Uint64()
	case v.Wide():
		return apd.NewWithBigInt(new(apd.BigInt).SetMathBigInt(v.Big[row]), int32(-v.Type.Scale))
	}
	return apd.New(v.Ints[row], int32(-v.Type.Scale))
}

func boxInteger(n int64, t sql.Type) any {
	switch t.Type() {
	case sqltypes.Int8:
		return int8(n)
	case sqltypes.Uint8:
		return uint8(n)
	case sqltypes.Int16, sqltypes.Year:
		return int16(n)
	case sqltypes.Uint16:
		return uint16(n)
	case sqltypes.Int24, sqltypes.Int32:
		return int32(n)
	case sqltypes.Uint24, sqltypes.Uint32:
		return uint32(n)
	}
	return n
}

// Unbox appends a value of the engine type t to a vector of BatchType(t). The
// engine's expressions often return another Go type than they declare, so the
// value is converted as it would be on its way to a client.
func Unbox(ctx *sql.Context, v *batch.Vector, t sql.Type, value any) error {
	if value == nil {
		v.AppendNull()
		return nil
	}
	if appendTyped(v, value) {
		return nil
	}
	switch {
	case v.Type.Kind == batch.JSON:
		return appendJSON(ctx, v, value)
	case v.Type.Kind.HasSpans():
		return appendPrinted(ctx, v, t, value)
	case v.Type.Kind.Exact():
		return appendExact(v, value)
	}
	converted, _, err := t.Convert(ctx, value)
	switch {
	case err != nil:
		return err
	case converted == nil:
		v.AppendNull()
	case !appendTyped(v, converted):
		return fmt.Errorf("%v is no value of type %s", value, t)
	}
	return nil
}

// appendTyped takes the values that need no conversion, and reports whether it did.
func appendTyped(v *batch.Vector, value any) bool {
	kind := v.Type.Kind
	switch value := value.(type) {
	case string:
		if kind == batch.Text || kind == batch.Bytes {
			v.AppendString(value)
			return true
		}
	case []byte:
		if kind == batch.Text || kind == batch.Bytes {
			v.AppendBytes(value)
			return true
		}
	case float64:
		if kind == batch.Double {
			v.Floats = append(v.Floats, value)
			return true
		}
	case float32:
		// Widening through the shortest text keeps 0.1 from turning into 0.10000000149.
		wide, _ := strconv.ParseFloat(strconv.FormatFloat(float64(value), 'g', -1, 32), 64)
		return appendTyped(v, wide)
	case types.Timespan:
		if kind == batch.Time {
			v.AppendInt(int64(value))
			return true
		}
	case time.Time:
		return appendMoment(v, value)
	default:
		if n, ok := integer(value); ok && kind.Exact() && v.Type.Scale == 0 {
			v.AppendInt(n)
			return true
		}
	}
	return false
}

func appendMoment(v *batch.Vector, moment time.Time) bool {
	_, offset := moment.Zone()
	micros := moment.UnixMicro() + int64(offset)*batch.Second
	switch v.Type.Kind {
	case batch.DateTime:
		v.AppendInt(micros)
	case batch.Date:
		days, _ := batch.SplitDateTime(micros)
		v.AppendInt(days)
	default:
		return false
	}
	return true
}

func integer(value any) (n int64, ok bool) {
	switch value := value.(type) {
	case int64:
		return value, true
	case int32:
		return int64(value), true
	case int16:
		return int64(value), true
	case int8:
		return int64(value), true
	case int:
		return int64(value), true
	case uint32:
		return int64(value), true
	case uint16:
		return int64(value), true
	case uint8:
		return int64(value), true
	case bool:
		if value {
			return 1, true
		}
		return 0, true
	}
	return 0, false
}

// appendExact rounds a number to the vector's scale, half away from zero.
func appendExact(v *batch.Vector, value any) error {
	number, err := types.InternalDecimalType.ConvertToDecimal(value)
	if err != nil {
		return err
	}
	if number.Exponent != int32(-v.Type.Scale) {
		if number, err = sql.DecimalRound(number, int32(v.Type.Scale)); err != nil {
			return err
		}
	}
	unscaled := new(big.Int).Set(number.Coeff.MathBigInt())
	if number.Negative {
		unscaled.Neg(unscaled)
	}
	if number.Form != apd.Finite || v.Type.Kind != batch.Decimal && !unscaled.IsInt64() {
		return sql.ErrValueOutOfRange.New(value, v.Type)
	}
	v.AppendBig(unscaled)
	return nil
}

func appendPrinted(ctx *sql.Context, v *batch.Vector, t sql.Type, value any) error {
	printed, err := t.SQL(ctx, nil, value)
	if printed.IsNull() {
		v.AppendNull()
	} else {
		v.AppendBytes(printed.Raw())
	}
	return err
}
