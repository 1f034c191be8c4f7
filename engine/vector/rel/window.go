package rel

import (
	"context"
	"fmt"
	"slices"

	"ccvfs/batch"
	"ccvfs/engine/vector/compute"
	"ccvfs/engine/vector/flow"
	"ccvfs/engine/vector/group"
	"ccvfs/engine/vector/spill"
	"ccvfs/engine/vector/window"
)

// Over says which rows a window function sees together, and in what order. Rows that tie keep the order they had.
type Over struct {
	Partition []*Expr
	Order     []SortKey
}

func (o Over) equal(other Over) bool {
	return slices.Equal(o.Partition, other.Partition) && slices.Equal(o.Order, other.Order)
}

func (o Over) keys() (keys []SortKey) {
	for _, e := range o.Partition {
		keys = append(keys, SortKey{Expr: e})
	}
	return append(keys, o.Order...)
}

// WindowCall is a use of a window function.
type WindowCall struct {
	// Result is the column that Window adds for it.
	Result *Expr
	// Aggregate may be set if the result is that aggregate of the partition, in any order.
	Aggregate *Aggregate

	function window.Function
	args     []*Expr
	over     Over
}

// NewWindowCall applies a function, whose name is for EXPLAIN.
func NewWindowCall(name string, function window.Function, args []*Expr, over Over) *WindowCall {
	return &WindowCall{Result: compute.NewColumn(name+"("+compute.List(args)+")", function.Type), function: function, args: args, over: over}
}

// windowing adds columns that are computed over one order of the rows.
type windowing struct {
	Node
	over    Over
	calls   []*WindowCall
	results []*Expr
}

// Window returns the node with a column added for each call. Its rows keep their order.
func Window(input Node, calls ...*WindowCall) Node {
	var all []*windowing
	for _, call := range calls {
		same := slices.IndexFunc(all, func(w *windowing) bool { return w.over.equal(call.over) })
		if same < 0 {
			same, all = len(all), append(all, &windowing{over: call.over})
		}
		w := all[same]
		w.calls, w.results = append(w.calls, call), append(w.results, call.Result)
	}
	// A window without keys wants the rows as they come, so it goes first.
	slices.SortStableFunc(all, func(a, b *windowing) int { return min(len(a.over.keys()), 1) - min(len(b.over.keys()), 1) })
	for _, w := range all {
		if len(w.over.keys()) > 0 && rankOf(input) == nil {
			input = &ranking{input, compute.NewColumn("rank", rankType)}
		}
		w.Node, input = input, w
	}
	return input
}

func (w *windowing) columns() []*Expr { return slices.Concat(w.Node.columns(), w.results) }

// rank is the column that restores the order of the rows, if they are sorted.
func (w *windowing) rank() *Expr {
	if len(w.over.keys()) == 0 {
		return nil
	}
	return rankOf(w.Node)
}

func (w *windowing) plan(r request) *Step {
	used := placesOf(r.reads(), w.results)
	if len(used) == 0 {
		return w.Node.plan(r)
	}
	early, late := split(r.conditions, w.keepsWholePartitions)
	if aggregates := w.aggregates(used, r.budget); aggregates != nil {
		r.conditions = late
		return w.joinGroups(r, early, aggregates, at(w.results, used))
	} else if w.rank() != nil && !r.anyOrder {
		return Sort(w, []SortKey{{Expr: w.rank()}}).plan(r)
	}
	r.conditions = late
	columns, _ := split(r.reads(), setOf(w.Node.columns()).covers)
	var spec window.Spec
	for _, e := range w.over.Partition {
		spec.Partition = append(spec.Partition, placeIn(&columns, e))
	}
	var order []*Expr
	for _, key := range w.over.Order {
		spec.Order, order = append(spec.Order, placeIn(&columns, key.Expr)), append(order, key.Expr)
	}
	for _, call := range at(w.calls, used) {
		args := make([]int, len(call.args))
		for i, arg := range call.args {
			args[i] = placeIn(&columns, arg)
		}
		spec.Calls = append(spec.Calls, window.Call{Function: call.function, Args: args})
	}
	spec.Types = compute.Types(columns)
	sorted := w.Node
	if w.rank() != nil {
		sorted = Sort(w.Node, w.over.keys())
	}
	input, results := sorted.plan(r.ask(columns, early)), at(w.results, used)
	return r.finish(&Step{
		Label:  fmt.Sprintf("Window by (%s) in order of (%s): %s", compute.List(w.over.Partition), compute.List(order), compute.List(results)),
		Inputs: []*Step{input},
		Open:   func() batch.Stream { return window.Over(input.Open(), spec, r.budget) },
	}, slices.Concat(columns, results))
}

// aggregates returns what the calls aggregate, if that is all they do and a hash table of their results is likely to fit.
func (w *windowing) aggregates(used []int, budget *spill.Budget) (aggregates []Aggregate) {
	const groupBytes = 100
	if len(w.over.Partition) > 0 && w.estimate().unfiltered*groupBytes > float64(budget.Share(1)) {
		return nil
	}
	for _, call := range at(w.calls, used) {
		if call.Aggregate == nil || call.Aggregate.Type.Kind.HasSpans() {
			return nil
		}
		aggregates = append(aggregates, *call.Aggregate)
	}
	return aggregates
}

// joinGroups spares the sorting: it keeps the rows, groups them, and joins each to its group.
func (w *windowing) joinGroups(r request, early []*Expr, aggregates []Aggregate, results []*Expr) *Step {
	read := slices.Concat(r.reads(), w.over.Partition)
	for _, a := range aggregates {
		read = append(read, a.Args...)
	}
	columns, _ := split(compute.Columns(read...), setOf(w.Node.columns()).covers)
	below := r.ask(columns, early)
	below.anyOrder = r.anyOrder
	input := w.Node.plan(below)

	var replay func() batch.Stream
	kept := &Step{Label: "Kept rows", Open: func() batch.Stream { return replay() }}
	rows := &Source{Columns: columns, Rows: Rows(w.Node), Read: func(wanted Reading) *Step {
		return r.ask(at(columns, wanted.Places), nil).finish(kept, columns)
	}}
	groups, keys, totals := Group(rows, w.over.Partition, aggregates)
	on := make([]*Expr, len(keys))
	for i, key := range keys {
		on[i] = compute.Test(compute.Same, w.over.Partition[i], key)
	}
	// Without conditions, it is the groups that are hashed, and so the rows keep their order.
	joined := LeftJoin(rows, groups, on).plan(r.ask(r.reads(), nil).substituted(results, totals))
	return r.finish(&Step{Label: "Keep the rows of the first for the second", Inputs: []*Step{input, joined}, Open: func() batch.Stream {
		store := r.budget.NewStore()
		return flow.Deferred(func(ctx context.Context) (_ batch.Stream, err error) {
			if replay, err = flow.Record(ctx, input.Open(), store); err != nil {
				return nil, err
			}
			return joined.Open(), nil
		}, store)
	}}, r.reads())
}

func (w *windowing) keepsWholePartitions(condition *Expr) bool {
	keys := columnsFor(w.over.Partition)
	onKeys := request{conditions: []*Expr{condition}}.substituted(w.over.Partition, keys)
	return condition.Safe() && setOf(keys).covers(onKeys.conditions[0])
}

// ranking adds a column that rises in the order of the rows.
type ranking struct {
	Node
	rank *Expr
}

func (n *ranking) columns() []*Expr { return append(slices.Clip(n.Node.columns()), n.rank) }

func (n *ranking) plan(r request) *Step {
	if !slices.Contains(r.reads(), n.rank) {
		return n.Node.plan(r)
	}
	columns, _ := split(r.outputs, func(e *Expr) bool { return e != n.rank })
	input := n.Node.plan(r.ask(columns, r.conditions))
	ranked := &Step{Label: input.Label, Inputs: input.Inputs, Open: func() batch.Stream { return flow.Ranked(input.Open()) }}
	return r.ask(r.outputs, nil).finish(ranked, append(columns, n.rank))
}

// Whole is an aggregate function that must see all rows of a group at once, in order.
type Whole struct {
	// Total is made by window.Totals.
	Total window.Function
	Name  string
	// Order is that of the rows.
	Order []SortKey
}

// withTotals computes each Whole as a window function, which leaves the grouping to pick its one value.
func withTotals(input Node, keys []*Expr, aggregates []Aggregate) (Node, []Aggregate) {
	var calls []*WindowCall
	aggregates = slices.Clone(aggregates)
	for i, a := range aggregates {
		if a.Whole != nil {
			call := NewWindowCall(a.Whole.Name, a.Whole.Total, a.Args, Over{keys, a.Whole.Order})
			calls, aggregates[i] = append(calls, call), Aggregate{Func: group.Max, Args: []*Expr{call.Result}, Type: a.Type}
		}
	}
	return Window(input, calls...), aggregates
}
