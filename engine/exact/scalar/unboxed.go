package scalar

import (
	"errors"
	"time"
	"unsafe"

	"github.com/dolthub/go-mysql-server/sql"

	"ccvfs/batch"
	"ccvfs/batch/column"
)

// Unboxed appends to out what a function makes of the given rows of its arguments. It takes
// vectors of text, whole numbers, doubles, dates and moments, as its parameters were cast.
type Unboxed func(out *batch.Vector, args []*batch.Vector, rows []int32) error

// errNull is how a function with an unboxed result returns NULL.
var errNull = errors.New("NULL")

func boxed[R any](result R, err error) (any, error) {
	if err == nil {
		return result, nil
	} else if errors.Is(err, errNull) {
		err = nil
	}
	return nil, err
}

// reader returns how a T is read from a vector, or nil. A string is only lent: a function must not keep it.
func reader[T any]() func(*batch.Vector, int32) T {
	for _, candidate := range []any{
		func(v *batch.Vector, row int32) string {
			text := v.Bytes(int(row))
			return unsafe.String(unsafe.SliceData(text), len(text))
		},
		func(v *batch.Vector, row int32) int64 { return v.Ints[row] },
		func(v *batch.Vector, row int32) float64 { return v.Floats[row] },
		func(v *batch.Vector, row int32) time.Time {
			if v.Type.Kind == batch.Date {
				return time.Unix(v.Ints[row]*(batch.Day/batch.Second), 0).UTC()
			}
			return time.UnixMicro(v.Ints[row]).UTC()
		},
	} {
		if read, ok := candidate.(func(*batch.Vector, int32) T); ok {
			return read
		}
	}
	return nil
}

// writer returns how a T is appended to a vector, or nil.
func writer[T any]() func(*batch.Vector, T) {
	for _, candidate := range []any{
		(*batch.Vector).AppendString,
		(*batch.Vector).AppendInt,
		func(v *batch.Vector, b bool) { v.AppendInt(int64(column.Bit(b))) },
		func(v *batch.Vector, f float64) { v.Floats = append(v.Floats, f) },
		func(v *batch.Vector, t time.Time) {
			n := t.UnixMicro()
			if v.Type.Kind == batch.Date {
				n, _ = batch.SplitDateTime(n)
			}
			v.AppendInt(n)
		},
	} {
		if write, ok := candidate.(func(*batch.Vector, T)); ok {
			return write
		}
	}
	return nil
}

// unboxed makes an Unboxed of a strict function of one row. It is nil unless the arguments are readable and R can be written.
func unboxed[R any](readable bool, f func(args []*batch.Vector, row int32) (R, error)) Unboxed {
	write := writer[R]()
	if write == nil || !readable {
		return nil
	}
	return func(out *batch.Vector, args []*batch.Vector, rows []int32) error {
		nulls := anyNull(args)
		for _, row := range rows {
			if nulls.Has(int(row)) {
				out.AppendNull()
			} else if result, err := f(args, row); err == nil {
				write(out, result)
			} else if errors.Is(err, errNull) {
				out.AppendNull()
			} else {
				return err
			}
		}
		return nil
	}
}

func concatUnboxed(out *batch.Vector, args []*batch.Vector, rows []int32) error {
	nulls := anyNull(args)
	for _, row := range rows {
		if nulls.Has(int(row)) {
			out.AppendNull()
			continue
		}
		start := len(out.Data)
		for _, v := range args {
			out.Data = append(out.Data, v.Bytes(int(row))...)
		}
		out.EndValue(start)
	}
	return nil
}

func anyNull(args []*batch.Vector) (nulls batch.Nulls) {
	for _, v := range args {
		nulls.Add(v.Nulls)
	}
	return nulls
}

// with gives a bound call its Unboxed. A call that was folded needs none.
func (u Unboxed) with(bound sql.Expression) sql.Expression {
	if call, ok := bound.(*Call); ok {
		call.Unboxed = u
	}
	return bound
}
