package lower

import (
	"github.com/dolthub/go-mysql-server/sql/plan"

	"ccvfs/batch"
	"ccvfs/engine/exact/series"
	"ccvfs/engine/vector/compute"
	"ccvfs/engine/vector/group"
	"ccvfs/engine/vector/rel"
	"ccvfs/engine/vector/window"
)

// setOp puts the left rows before the right ones. INTERSECT and EXCEPT then bring equal rows together, so they spill.
func (d *draft) setOp(n *plan.SetOp) *relation {
	require(len(n.SortConditions) == 0 && n.Limit == nil && n.Offset == nil)
	var branches []rel.Branch
	var outputs []typed
	for i := range d.children {
		side := d.anyInput(i)
		require(len(side.pending) == 0)
		outputs = d.conformed(side.outputs, n.Schema(d.ctx))
		branches = append(branches, rel.Branch{Node: side.node, Outputs: append(exprsOf(outputs), compute.Int(int64(i), compute.Boolean))})
	}
	node, columns := rel.Union(branches...)
	columns, isRight := columns[:len(outputs)], columns[len(outputs)]
	r := &relation{node: node, outputs: retyped(columns, outputs)}
	if n.SetOpType == plan.UnionType {
		if n.Distinct {
			return d.distinct(r)
		}
		return r
	}
	var keys []*compute.Expr
	for i, e := range columns {
		require(e.Type.Kind != batch.JSON)
		// A constant that both sides share, such as the padding of EXCEPT, would only slow the grouping.
		if left := branches[0].Outputs[i]; i == 0 || left.Op != compute.Constant || left != branches[1].Outputs[i] {
			keys = append(keys, e)
		}
	}
	var inBoth *compute.Expr
	if n.Distinct {
		isRight, inBoth = r.compareSets(keys, isRight)
	} else {
		inBoth = r.compareBags(keys, isRight)
	}
	if n.SetOpType == plan.ExceptType {
		inBoth = compute.Test(compute.Not, inBoth)
	}
	r.node = rel.Filter(r.node, compute.Test(compute.Not, isRight), inBoth)
	return r
}

// compareSets keeps the first of equal rows, and tells whether that is of the right side and whether any is.
func (r *relation) compareSets(keys []*compute.Expr, isRight *compute.Expr) (firstIsRight, anyIsRight *compute.Expr) {
	side := typed{Expr: isRight}
	aggregates := []rel.Aggregate{first(side), {Func: group.Max, Args: []*compute.Expr{isRight}, Type: isRight.Type}}
	for _, e := range r.outputs {
		aggregates = append(aggregates, first(e))
	}
	var results []*compute.Expr
	r.node, _, results = rel.Group(r.node, keys, aggregates)
	r.outputs = retyped(results[2:], r.outputs)
	return results[0], results[1]
}

// compareBags tells for the nth of some equal left rows whether the right side has n of them.
func (r *relation) compareBags(keys []*compute.Expr, isRight *compute.Expr) *compute.Expr {
	over := rel.Over{Partition: keys}
	onlyRight := &compute.Expr{Op: compute.Case, Type: isRight.Type, Args: []*compute.Expr{isRight, isRight, compute.Null(isRight.Type)}}
	nth := rel.NewWindowCall("row_number", window.Ordinal(series.Ordinal("row_number", 0)), nil, over)
	rights := rel.NewWindowCall("count", window.Count(series.Frame{}), []*compute.Expr{onlyRight}, over)
	r.node = rel.Window(r.node, nth, rights)
	return compute.Test(compute.LessOrEqual, nth.Result, rights.Result)
}
