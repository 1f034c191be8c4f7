package lower

import (
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"ccvfs/batch"
	"ccvfs/engine/exact/scalar"
	"ccvfs/engine/exact/value"
	"ccvfs/engine/vector/compute"
)

// Timestamps hardly repeat, but their days do. A function that looks only at the day,
// hour or minute gets its argument cut down to that, and is then evaluated once for each.

const (
	minute = 60 * batch.Second
	hour   = 60 * minute
)

// grain is the finest unit that a function sees of its first argument, or 0.
func grain(e *scalar.Call) int64 {
	switch e.Name {
	case "year", "quarter", "month", "day", "dayofmonth", "dayofyear", "dayofweek", "weekday", "dayname", "monthname",
		"week", "yearweek", "weekofyear", "to_days", "last_day":
		return batch.Day
	case "hour":
		return hour
	case "minute":
		return minute
	case "date_format":
		if format, ok := word(e.Args[1]); ok {
			return formatGrain(format)
		}
	}
	return 0
}

func formatGrain(format string) int64 {
	unit := batch.Day
	for i := 0; i+1 < len(format); i++ {
		if format[i] != '%' {
			continue
		}
		switch i++; {
		case strings.IndexByte("fsSTr", format[i]) >= 0:
			return 0
		case format[i] == 'i':
			unit = minute
		case strings.IndexByte("HhIklp", format[i]) >= 0:
			unit = min(unit, hour)
		}
	}
	return unit
}

// coarse lowers e, or something that equals it down to the unit.
func (b *binder) coarse(e sql.Expression, unit int64) typed {
	isMoment := func(e sql.Expression) bool { return value.KindOf(e.Type(b.ctx)) == value.DateTime }
	call, isCall := e.(*scalar.Call)
	// A TIME may be negative, unless it is the clock of a moment.
	isClock := isCall && call.Name == "cast" && value.KindOf(e.Type(b.ctx)) == value.Time && isMoment(call.Args[0])
	if !isMoment(e) && !isClock {
		return b.expr(e)
	}
	if isMoment(e) && unit == batch.Day {
		return b.convert(b.shifted(e), types.Date)
	}
	fine := b.expr(e)
	step := b.intern(compute.Int(unit, batch.Type{Kind: batch.BigInt}))
	return typed{b.intern(&compute.Expr{Op: compute.Floor, Type: fine.Type, Args: []*compute.Expr{fine.Expr, step}}), fine.boxed}
}

// shifted lowers a moment of which only the day matters. Adding whole days to one needs only its day too.
func (b *binder) shifted(e sql.Expression) typed {
	if call, ok := e.(*scalar.Call); ok && slices.Contains([]string{"date_add", "date_sub", "adddate", "subdate"}, call.Name) {
		if unit, _ := word(call.Args[2]); slices.Contains([]string{"day", "week", "month", "quarter", "year"}, strings.ToLower(unit)) {
			return typed{b.call(call, new(b.coarse(call.Args[0], batch.Day))), call.Type(b.ctx)}
		}
	}
	return b.expr(e)
}
