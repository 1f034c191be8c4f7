package lower

import (
	"cmp"
	"encoding/json"
	"errors"

	"github.com/dolthub/vitess/go/mysql"

	"ccvfs/batch"
	"ccvfs/engine/vector/compute"
)

// A correlated subquery is computed for all its rows before any outer row asks for them. So that a row
// which none asks for cannot fail the statement, its error is held as a value: a fault, NULL if there is none.

var faultType = batch.Type{Kind: batch.Bytes}

// holdCondition also keeps the rows on which e fails.
func (r *relation) holdCondition(e *compute.Expr) *compute.Expr {
	if e.Safe() {
		return e
	}
	return compute.Test(compute.Or, compute.Test(compute.Not, compute.Test(compute.IsNull, r.addFault(faultOf(e)))), e)
}

// holdValue is NULL for the rows on which e fails.
func (r *relation) holdValue(e *compute.Expr) *compute.Expr {
	if e.Safe() {
		return e
	}
	return unless(r.addFault(faultOf(e)), e, compute.Null(e.Type))
}

// addFault returns its argument, which may be nil.
func (r *relation) addFault(fault *compute.Expr) *compute.Expr {
	if r.fault == nil {
		r.fault = fault
	} else if fault != nil {
		r.fault = &compute.Expr{Op: compute.Coalesce, Type: faultType, Args: []*compute.Expr{r.fault, fault}}
	}
	return fault
}

func unless(fault, e, otherwise *compute.Expr) *compute.Expr {
	return &compute.Expr{Op: compute.Case, Type: e.Type, Args: []*compute.Expr{compute.Test(compute.IsNull, fault), e, otherwise}}
}

// faultOf tries e on all rows, and on the halves of those that fail.
func faultOf(e *compute.Expr) *compute.Expr {
	columns := compute.Columns(e)
	program := compute.Compile(columns, nil, []*compute.Expr{e})
	return &compute.Expr{Op: compute.Direct, Type: faultType, Args: columns, Name: "error of " + e.String(), Function: func() compute.Function {
		var runner compute.Runner
		var tried batch.Batch
		var try compute.Function
		try = func(out *batch.Vector, args []*batch.Vector, rows []int32) error {
			tried.Gather(&batch.Batch{Cols: args}, rows)
			err := runner.Run(program, &tried, func(*batch.Batch) error { return nil })
			switch fault, isOfValue := errors.AsType[*mysql.SQLError](err); {
			case !isOfValue:
				for range rows {
					out.AppendNull()
				}
				return err
			case len(rows) > 1:
				return cmp.Or(try(out, args, rows[:len(rows)/2]), try(out, args, rows[len(rows)/2:]))
			default:
				encoded, err := json.Marshal(fault)
				out.AppendBytes(encoded)
				return err
			}
		}
		return try
	}}
}

// checked is e, or the error of the fault.
func checked(e, fault *compute.Expr) *compute.Expr {
	raise := func(_ *batch.Vector, args []*batch.Vector, rows []int32) error {
		held := new(mysql.SQLError)
		if err := json.Unmarshal(args[0].Bytes(int(rows[0])), held); err != nil {
			return err
		}
		return held
	}
	return unless(fault, e, &compute.Expr{
		Op: compute.Direct, Type: e.Type, Args: []*compute.Expr{fault}, Name: "error", Function: func() compute.Function { return raise },
	})
}
