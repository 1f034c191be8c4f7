package rel

import (
	"fmt"
	"slices"
	"strings"

	"ccvfs/batch"
	"ccvfs/engine/vector/compute"
	"ccvfs/engine/vector/group"
)

// Aggregate is a function of the rows of a group. A Count without Args counts
// rows; only a distinct Count may have several, and counts where none is NULL.
type Aggregate struct {
	Func     group.Func
	Args     []*Expr
	Distinct bool
	Type     batch.Type
	// Whole, if set, takes the place of Func.
	Whole *Whole
}

func (a Aggregate) String() string {
	name := a.Func.String()
	if a.Distinct {
		name += " distinct"
	}
	return name + "(" + compute.List(a.Args) + ")"
}

func (a Aggregate) equal(b Aggregate) bool {
	return a.Func == b.Func && a.Distinct == b.Distinct && slices.Equal(a.Args, b.Args)
}

type grouping struct {
	input      Node
	keys       []*Expr
	aggregates []Aggregate

	keyColumns, results []*Expr
	rank                *Expr
}

// Group returns a node with a row for each distinct key, in order of first
// appearance, and the expressions for the keys and the aggregates in it.
func Group(input Node, keys []*Expr, aggregates []Aggregate) (n Node, keyColumns, results []*Expr) {
	input, aggregates = withTotals(input, keys, aggregates)
	g := &grouping{input: input, rank: compute.NewColumn("first appearance", rankType)}
	for _, key := range keys {
		placeIn(&g.keys, key)
	}
	g.keyColumns = columnsFor(g.keys)
	for _, key := range keys {
		keyColumns = append(keyColumns, g.keyColumns[slices.Index(g.keys, key)])
	}
	for _, a := range aggregates {
		results = append(results, g.result(a))
	}
	return g, keyColumns, results
}

func (g *grouping) result(a Aggregate) *Expr {
	if a.Func == group.First && slices.Contains(g.keys, a.Args[0]) {
		return g.keyColumns[slices.Index(g.keys, a.Args[0])]
	}
	if same := slices.IndexFunc(g.aggregates, a.equal); same >= 0 {
		return g.results[same]
	}
	g.aggregates, g.results = append(g.aggregates, a), append(g.results, compute.NewColumn(a.String(), a.Type))
	return g.results[len(g.results)-1]
}

func (g *grouping) columns() []*Expr { return slices.Concat(g.keyColumns, g.results, []*Expr{g.rank}) }

func (g *grouping) plan(r request) *Step {
	if rankOf(g) != nil && !r.anyOrder {
		return Sort(g, []SortKey{{Expr: g.rank}}).plan(r)
	}
	onKeys := setOf(g.keyColumns)
	early, late := split(r.conditions, func(e *Expr) bool { return len(g.keys) > 0 && e.Safe() && onKeys.covers(e) })
	r.conditions = late
	below := r.ask(nil, early).substituted(g.keyColumns, g.keys)
	below.outputs = slices.Clone(g.keys)

	spec := group.Spec{Rank: group.Unwanted}
	for place := range g.keys {
		spec.Keys = append(spec.Keys, place)
	}
	used := placesOf(r.reads(), g.results)
	columns := slices.Concat(g.keyColumns, at(g.results, used))
	var labels []string
	ranked := slices.Contains(r.reads(), g.rank)
	addsDoubles := false // whose sum depends a little on the order of the rows
	for _, a := range at(g.aggregates, used) {
		spec.Aggregates, labels = append(spec.Aggregates, a.placed(&below.outputs)), append(labels, a.String())
		ranked = ranked || a.Func == group.First
		addsDoubles = addsDoubles || a.Func == group.Sum && a.Type.Kind == batch.Double || a.Func == group.Moments
	}
	below.anyOrder, below.sameParts = !ranked && !addsDoubles, addsDoubles
	if ranked {
		spec.Rank, columns = group.None, append(columns, g.rank)
		if rank := rankOf(g.input); rank != nil && !addsDoubles {
			spec.Rank, below.anyOrder = placeIn(&below.outputs, rank), true
		}
	}
	spec.Types = compute.Types(below.outputs)
	input := g.input.plan(below)
	return r.finish(&Step{
		Label:  fmt.Sprintf("Group by (%s): %s", compute.List(g.keys), strings.Join(labels, ", ")),
		Inputs: []*Step{input},
		Open:   func() batch.Stream { return group.By(input.Open(), spec, r.budget) },
	}, columns)
}

// placed is the aggregate over a list of columns, to which its arguments are added.
func (a Aggregate) placed(columns *[]*Expr) group.Aggregate {
	placed := group.Aggregate{Func: a.Func, Column: group.None, Type: a.Type}
	if len(a.Args) > 0 {
		placed.Column = placeIn(columns, nullIfAny(a.Args))
	}
	if a.Distinct {
		placed.Distinct = []int{placed.Column}
		for _, arg := range a.Args[1:] {
			placed.Distinct = append(placed.Distinct, placeIn(columns, arg))
		}
	}
	return placed
}

// OrZero makes a count of no rows 0.
func OrZero(count *Expr) *Expr {
	return &Expr{Op: compute.Coalesce, Type: count.Type, Args: []*Expr{count, compute.Int(0, count.Type)}}
}

// nullIfAny is the first argument, or NULL where any is.
func nullIfAny(args []*Expr) *Expr {
	e := args[0]
	for _, arg := range args[1:] {
		e = &Expr{Op: compute.Case, Type: e.Type, Args: []*Expr{compute.Test(compute.IsNull, arg), compute.Null(e.Type), e}}
	}
	return e
}
