package rel

import (
	"slices"

	"ccvfs/engine/vector/compute"
)

// factored splits conditions into distinct conjuncts, and adds those that all alternatives of an OR share.
func factored(conditions []*Expr) (all []*Expr) {
	seen := set{}
	for _, e := range compute.Conjuncts(compute.Test(compute.And, conditions...)) {
		var shared []*Expr
		if e.Op == compute.Or {
			shared, _ = split(implied(e), (*Expr).Safe)
		}
		for _, e := range append(shared, e) {
			if !seen[e] {
				seen[e], all = true, append(all, e)
			}
		}
	}
	return all
}

// implied lists conjuncts that hold wherever e does.
func implied(e *Expr) []*Expr {
	if e.Op != compute.Or {
		return compute.Conjuncts(e)
	}
	shared := implied(e.Args[0])
	for _, alternative := range e.Args[1:] {
		others := implied(alternative)
		shared, _ = split(shared, func(e *Expr) bool { return slices.Contains(others, e) })
	}
	return shared
}

// weakened returns a condition on some columns alone that holds wherever e does, or nil. It leaves out what is known to hold.
func weakened(e *Expr, columns, known set) *Expr {
	if e.Op != compute.And && e.Op != compute.Or {
		if known[e] || !columns.covers(e) || !e.Safe() {
			return nil
		}
		return e
	}
	var args []*Expr
	for _, arg := range e.Args {
		if weak := weakened(arg, columns, known); weak != nil {
			args = append(args, weak)
		}
	}
	if len(args) == 0 || e.Op == compute.Or && len(args) < len(e.Args) {
		return nil
	}
	return compute.Test(e.Op, args...)
}

// isCheap reports whether a condition only compares numbers, and so is best tested before others.
func isCheap(e *Expr) bool {
	return e.Safe() && !slices.ContainsFunc(compute.Columns(e), func(column *Expr) bool { return column.Type.Kind.HasSpans() })
}
