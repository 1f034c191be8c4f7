package value

import (
	"fmt"
	"math"
	"reflect"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
)

// A Conversion turns a value that is not NULL into one of another type, or into NULL.
type Conversion func(any) (any, error)

// Converter returns the conversion between two types. Text that is no number is
// an error; text that is no date is NULL, as in MySQL.
func Converter(ctx *sql.Context, from, to sql.Type) Conversion {
	source, target := KindOf(from), KindOf(to)
	text := func(v any) (string, error) { return Format(ctx, v, from) }
	switch {
	case target == Text:
		return func(v any) (any, error) { return text(v) }
	case target == Bytes:
		return func(v any) (any, error) {
			s, err := text(v)
			return []byte(s), err
		}
	case target == JSON:
		return func(v any) (any, error) {
			if !source.IsString() {
				return Document(ctx, v, from)
			}
			s, _ := text(v)
			return ParseJSON([]byte(s))
		}
	case source == JSON:
		convert := Converter(ctx, types.LongText, to)
		return func(v any) (any, error) {
			v, err := scalarIn(ctx, v)
			if v == nil || err != nil {
				return nil, err
			}
			return convert(v)
		}
	case target.IsTemporal():
		return temporalConverter(ctx, from, to)
	case target.IsNumber() && (source.IsTemporal() || source == Other):
		return func(v any) (any, error) {
			s, err := text(v)
			if err != nil {
				return nil, err
			}
			if source.IsTemporal() {
				s = s[:1] + strings.Map(digitOrPoint, s[1:])
			}
			d, err := ParseDecimal(s)
			if err != nil {
				return nil, err
			}
			return Number(d, to)
		}
	case target.IsNumber():
		return func(v any) (any, error) { return Number(v, to) }
	}
	return func(v any) (any, error) { return v, nil }
}

func digitOrPoint(c rune) rune {
	if c == '.' || unicode.IsDigit(c) {
		return c
	}
	return -1
}

// Number converts a number, or text that spells one, to the number type t.
func Number(v any, t sql.Type) (any, error) {
	switch KindOf(t) {
	case Int:
		return AsInt(v)
	case Uint:
		return AsUint(v)
	case Double:
		return AsDouble(v)
	}
	d, err := AsDecimal(v)
	if err != nil {
		return nil, err
	}
	return Fit(d, t)
}

// plain reduces the many Go types that go-mysql-server gives numbers and strings to one for each kind.
func plain(v any) any {
	switch v := v.(type) {
	case int64, uint64, float64, string, *apd.Decimal, types.Timespan:
		return v
	case []byte:
		return string(v)
	case float32:
		return float64(v)
	case bool:
		if v {
			return int64(1)
		}
		return int64(0)
	}
	if reflected := reflect.ValueOf(v); reflected.CanInt() {
		return reflected.Int()
	} else if reflected.CanUint() {
		return reflected.Uint()
	}
	return v
}

// AsDecimal converts a number, or text that spells one.
func AsDecimal(v any) (*apd.Decimal, error) {
	switch v := plain(v).(type) {
	case *apd.Decimal:
		return v, nil
	case int64:
		return apd.New(v, 0), nil
	case uint64:
		return apd.NewWithBigInt(new(apd.BigInt).SetUint64(v), 0), nil
	case float64:
		return new(apd.Decimal).SetFloat64(v)
	case string:
		return ParseDecimal(v)
	}
	return nil, Incorrect("DECIMAL", fmt.Sprint(v))
}

// AsWhole rounds a number to a whole one, as MySQL does. Text must spell one as it is.
func AsWhole(v any) (*apd.Decimal, error) {
	v = plain(v)
	if f, ok := v.(float64); ok {
		v = strconv.FormatFloat(math.RoundToEven(f), 'f', 0, 64)
	}
	d, err := AsDecimal(v)
	if text, ok := v.(string); ok && (err != nil || d.Exponent < 0) {
		return nil, Incorrect("INTEGER", text)
	}
	if err != nil {
		return nil, err
	}
	return Round(d, 0, Nearest), nil
}

// AsInt is AsWhole within the range of BIGINT.
func AsInt(v any) (int64, error) {
	if n, ok := plain(v).(int64); ok {
		return n, nil
	}
	d, err := AsWhole(v)
	if err != nil {
		return 0, err
	}
	n, err := d.Int64()
	if err != nil {
		return 0, ErrOutOfRange
	}
	return n, nil
}

// AsUint is AsWhole within the range of BIGINT UNSIGNED.
func AsUint(v any) (uint64, error) {
	d, err := AsWhole(v)
	if err != nil {
		return 0, err
	}
	if d.Negative || !d.Coeff.IsUint64() {
		return 0, ErrOutOfRange
	}
	return d.Coeff.Uint64(), nil
}

// AsDouble returns the double nearest to a number, or to text that spells one.
func AsDouble(v any) (float64, error) {
	switch v := plain(v).(type) {
	case float64:
		return v, nil
	case int64:
		return float64(v), nil
	case uint64:
		return float64(v), nil
	case *apd.Decimal:
		return v.Float64()
	case string:
		digits, ok := numeral(v)
		if f, err := strconv.ParseFloat(digits, 64); ok && err == nil {
			return f, nil
		}
		return 0, Incorrect("DOUBLE", v)
	}
	return 0, Incorrect("DOUBLE", fmt.Sprint(v))
}

// Finite returns f, or ErrOutOfRange where it overflowed.
func Finite(f float64) (any, error) {
	if math.IsInf(f, 0) || math.IsNaN(f) {
		return nil, ErrOutOfRange
	}
	return f, nil
}

// Format spells a value of type t as MySQL does.
func Format(ctx *sql.Context, v any, t sql.Type) (string, error) {
	if s, ok := v.(string); ok {
		return s, nil
	}
	kind := KindOf(t)
	if document, ok := v.(sql.JSONWrapper); ok {
		return types.JsonToMySqlString(ctx, document)
	} else if kind == Other {
		encoded, err := t.SQL(ctx, nil, v)
		return encoded.ToString(), err
	}
	switch v := plain(v).(type) {
	case string:
		return v, nil
	case int64:
		return strconv.FormatInt(v, 10), nil
	case float64:
		return formatDouble(v), nil
	case *apd.Decimal:
		if kind == Decimal && t != Loose {
			v = Round(v, Scale(t), Nearest)
		}
		return v.Text('f'), nil
	case types.Timespan:
		if kind != Time {
			return v.String(), nil
		}
		return FormatTime(v, Scale(t)), nil
	case time.Time:
		if kind == Date {
			return v.Format(time.DateOnly), nil
		}
		return FormatDateTime(v, Scale(t)), nil
	default:
		return fmt.Sprint(v), nil
	}
}

func formatDouble(f float64) string {
	mantissa, power, _ := strings.Cut(strconv.FormatFloat(f, 'e', -1, 64), "e")
	exponent, _ := strconv.Atoi(power)
	if exponent >= -15 && (exponent < 15 || f != math.Trunc(f)) {
		return strconv.FormatFloat(f, 'f', -1, 64)
	}
	return mantissa + "e" + strconv.Itoa(exponent)
}

// Key returns a string that two values of type t share exactly when they are equal.
func Key(ctx *sql.Context, v any, t sql.Type) (string, error) {
	if f, ok := v.(float64); ok && f == 0 {
		return "0", nil
	}
	text, err := Format(ctx, v, t)
	if collation := Collation(t); err == nil && KindOf(t) == Text && collation != sql.Collation_Default {
		var weights strings.Builder
		err = collation.WriteWeightString(&weights, text)
		text = weights.String()
	}
	return text, err
}

// Compare orders two values of type t, with NULL first.
func Compare(ctx *sql.Context, a, b any, t sql.Type) (int, error) {
	switch {
	case a == nil && b == nil:
		return 0, nil
	case a == nil:
		return -1, nil
	case b == nil:
		return 1, nil
	}
	if x, ok := a.(*apd.Decimal); ok {
		if y, ok := b.(*apd.Decimal); ok {
			return x.Cmp(y), nil
		}
	}
	if _, ok := a.(sql.JSONWrapper); ok {
		return CompareTrees(Tree(ctx, a), Tree(ctx, b)), nil
	}
	return t.Compare(ctx, a, b)
}
