// Package compute evaluates expressions a vector at a time. It has kernels for
// the common operations on values within 64 bits, and hands everything else to a
// Function, once for each distinct input. It may import batch and keys.
package compute

import (
	"fmt"
	"strings"

	"ccvfs/batch"
)

// Op is what an expression does with its arguments.
type Op uint8

// The operations. Those that compare take arguments that are stored alike: of one scale, say.
const (
	Column   Op = iota // stands for a column of the input, by its identity
	Constant           // Value
	Call               // Function of the arguments
	Direct             // the same, for a Function that costs less than remembering its results

	Equal
	Less
	LessOrEqual
	Same   // equal, or both NULL
	In     // is among Value
	within // lies between the two whole numbers of Value
	Like   // matches the pattern in Value, in which a backslash escapes
	IsNull
	IsTrue
	Sifted // may pass the Sieve; only ever a whole condition of a Program
	Not
	And
	Or

	Case     // condition, value, and so on, and then the value for other rows
	Coalesce // the first argument that is not NULL

	// From here on, a batch that the kernel cannot get right, as when a value
	// leaves 64 bits, goes to Function. So it is Function that reports overflow.
	Add
	Subtract
	Multiply
	Divide    // truncates to the scale of the result
	Remainder // has the sign of the dividend
	Cast      // rounds half away from zero
	CastDown
	CastUp
	CastTowardZero
	Floor  // a DateTime, down to a multiple of the constant second argument
	Epoch  // a DateTime, as seconds since 1970
	Length // in bytes
)

var opNames = [...]string{
	Equal: "=", Less: "<", LessOrEqual: "<=", Same: "<=>", In: "in", Like: "like", IsNull: "isnull", IsTrue: "istrue", Not: "not",
	And: "and", Or: "or", Case: "case", Coalesce: "coalesce", Add: "+", Subtract: "-", Multiply: "*", Divide: "/", Remainder: "%",
	Sifted: "sifted", Cast: "cast", CastDown: "floor", CastUp: "ceil", CastTowardZero: "truncate", Floor: "floor", Epoch: "epoch", Length: "length",
}

// Boolean is the type of conditions.
var Boolean = batch.Type{Kind: batch.Boolean}

// Expr is an expression. It never changes, and one that is shared by others is evaluated once.
type Expr struct {
	Op   Op
	Type batch.Type
	Args []*Expr
	// Name is how a Column or Call is shown.
	Name  string
	Value *batch.Vector
	Sieve *Sieve
	// Function is called once by each worker that needs it.
	Function func() Function
}

// Function appends to out a result for each of the given rows of args.
type Function func(out *batch.Vector, args []*batch.Vector, rows []int32) error

// NewColumn returns a column that differs from all others.
func NewColumn(name string, t batch.Type) *Expr { return &Expr{Op: Column, Name: name, Type: t} }

// NewConstant returns the only value of a vector.
func NewConstant(v *batch.Vector) *Expr { return &Expr{Op: Constant, Type: v.Type, Value: v} }

// Int returns a constant of a type that is stored in Ints.
func Int(n int64, t batch.Type) *Expr { return NewConstant(&batch.Vector{Type: t, Ints: []int64{n}}) }

// Null returns a NULL.
func Null(t batch.Type) *Expr {
	v := &batch.Vector{Type: t}
	v.AppendNull()
	return NewConstant(v)
}

// Test returns a condition.
func Test(op Op, args ...*Expr) *Expr { return &Expr{Op: op, Type: Boolean, Args: args} }

// Conjuncts splits a condition into those that must all hold.
func Conjuncts(e *Expr) []*Expr {
	if e.Op != And {
		return []*Expr{e}
	}
	var all []*Expr
	for _, arg := range e.Args {
		all = append(all, Conjuncts(arg)...)
	}
	return all
}

// IsTrivial reports whether a condition is known to hold for every row.
func (e *Expr) IsTrivial() bool {
	if e.Op == IsNull {
		return e.Args[0].Op == Constant && e.Args[0].Value.Nulls.Has(0)
	}
	return e.Op == Constant && len(e.Value.Ints) == 1 && e.Value.Ints[0] != 0
}

// Walk visits each distinct part of the expressions once, arguments first.
func Walk(exprs []*Expr, visit func(*Expr)) {
	seen := map[*Expr]bool{}
	var walk func([]*Expr)
	walk = func(exprs []*Expr) {
		for _, e := range exprs {
			if !seen[e] {
				seen[e] = true
				walk(e.Args)
				visit(e)
			}
		}
	}
	walk(exprs)
}

// Columns lists the columns that the expressions read.
func Columns(exprs ...*Expr) (columns []*Expr) {
	Walk(exprs, func(e *Expr) {
		if e.Op == Column {
			columns = append(columns, e)
		}
	})
	return columns
}

// Safe reports whether no row can make e fail, so that it needs no other condition to guard it.
func (e *Expr) Safe() bool {
	safe := true
	Walk([]*Expr{e}, func(e *Expr) { safe = safe && e.Function == nil })
	return safe
}

// Substitute returns the expressions with some of their parts replaced.
func Substitute(exprs []*Expr, replacements map[*Expr]*Expr) []*Expr {
	done := map[*Expr]*Expr{}
	Walk(exprs, func(e *Expr) {
		if done[e] = replacements[e]; done[e] != nil {
			return
		}
		changed := *e
		changed.Args, done[e] = make([]*Expr, len(e.Args)), e
		for i, arg := range e.Args {
			if changed.Args[i] = done[arg]; done[arg] != arg {
				done[e] = &changed
			}
		}
	})
	replaced := make([]*Expr, len(exprs))
	for i, e := range exprs {
		replaced[i] = done[e]
	}
	return replaced
}

// Types lists the types of expressions.
func Types(exprs []*Expr) []batch.Type {
	types := make([]batch.Type, len(exprs))
	for i, e := range exprs {
		types[i] = e.Type
	}
	return types
}

// List spells expressions for EXPLAIN.
func List(exprs []*Expr) string { return spell(exprs, ", ", 8) }

func (e *Expr) String() string { return List([]*Expr{e}) }

func spell(exprs []*Expr, separator string, depth int) string {
	if depth == 0 {
		return "…"
	}
	spelled := make([]string, len(exprs))
	for i, e := range exprs {
		switch e.Op {
		case Column:
			spelled[i] = e.Name
		case Constant:
			spelled[i] = Values(e.Value)
		case In, Like:
			spelled[i] = fmt.Sprintf("%s %s (%s)", spell(e.Args, "", depth-1), opNames[e.Op], Values(e.Value))
		case Equal, Less, LessOrEqual, Same, And, Or, Add, Subtract, Multiply, Divide, Remainder:
			spelled[i] = "(" + spell(e.Args, " "+opNames[e.Op]+" ", depth-1) + ")"
		case Direct:
			spelled[i] = e.Name
		case Call:
			spelled[i] = "once per distinct(" + spell(e.Args, ", ", depth-1) + "){" + e.Name + "}"
		default:
			spelled[i] = opNames[e.Op] + "(" + spell(e.Args, ", ", depth-1) + ")"
		}
	}
	return strings.Join(spelled, separator)
}

// Values spells the rows of a vector, so that different values are spelled differently.
func Values(v *batch.Vector) string {
	spelled := make([]string, v.Len())
	for row := range spelled {
		switch {
		case v.Nulls.Has(row):
			spelled[row] = "NULL"
		case v.Type.Kind.HasSpans():
			spelled[row] = fmt.Sprintf("%q", v.Bytes(row))
		default:
			precise := *v
			if v.Type.Kind >= batch.Time {
				precise.Type.Scale = 6
			}
			spelled[row] = string(precise.AppendShortText(nil, row))
		}
	}
	return strings.Join(spelled, ", ")
}
