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
	return a.Func.String() + "(" + compute.List(a.Args) + ")"
}

func (a Aggregate) equal(b Aggregate) bool { return a.Func == b.Func && slices.Equal(a.Args, b.Args) }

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
	if slices.ContainsFunc(aggregates, func(a Aggregate) bool { return a.Distinct }) {
		return groupDistinct(input, keys, aggregates)
	}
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

	spec := group.Spec{Keys: compute.Types(g.keys), Rank: group.None}
	used := placesOf(r.reads(), g.results)
	var labels []string
	addsDoubles := false // whose sum depends a little on the order of the rows
	for _, a := range at(g.aggregates, used) {
		place := group.None
		if len(a.Args) > 0 {
			place = placeIn(&below.outputs, a.Args[0])
		}
		spec.Aggregates = append(spec.Aggregates, group.Aggregate{Func: a.Func, Column: place, Type: a.Type})
		labels = append(labels, a.String())
		addsDoubles = addsDoubles || a.Func == group.Sum && a.Type.Kind == batch.Double || a.Func == group.Moments
	}
	if rank := rankOf(g.input); rank != nil && !addsDoubles {
		spec.Rank, below.anyOrder = placeIn(&below.outputs, rank), true
	}
	input := g.input.plan(below)
	return r.finish(&Step{
		Label:  fmt.Sprintf("Group by (%s): %s", compute.List(g.keys), strings.Join(labels, ", ")),
		Inputs: []*Step{input},
		Open:   func() batch.Stream { return group.By(input.Open(), spec, r.budget) },
	}, slices.Concat(g.keyColumns, at(g.results, used), []*Expr{g.rank}))
}

// groupDistinct groups twice: by the keys and the distinct arguments, and then by the keys alone.
func groupDistinct(input Node, keys []*Expr, aggregates []Aggregate) (n Node, keyColumns, results []*Expr) {
	input, keys, aggregates = separate(input, keys, aggregates)
	innerKeys := slices.Clone(keys)
	var partial []Aggregate
	for _, a := range aggregates {
		if a.Distinct {
			innerKeys = append(innerKeys, a.Args...)
		} else {
			partial = append(partial, a)
		}
	}
	inner, innerColumns, partials := Group(input, innerKeys, partial)
	final := make([]Aggregate, len(aggregates))
	args := innerColumns[len(keys):]
	for i, a := range aggregates {
		if a.Distinct {
			final[i] = Aggregate{Func: a.Func, Args: []*Expr{nullIfAny(args[:len(a.Args)])}, Type: a.Type, Whole: a.Whole.of(args[0])}
			args = args[len(a.Args):]
		} else {
			final[i] = Aggregate{Func: a.Func.Merged(), Args: partials[:1], Type: a.Type}
			partials = partials[1:]
		}
	}
	n, keyColumns, results = Group(inner, innerColumns[:len(keys)], final)
	for i, a := range aggregates {
		if a.Func == group.Count && !a.Distinct {
			results[i] = OrZero(results[i])
		}
	}
	return n, keyColumns, results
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

// copying repeats each batch of its input, with other values for its columns each time.
type copying struct {
	Node
	outputs []*Expr
	copies  [][]*Expr
}

// separate gives each different list of distinct arguments a copy of the rows, in
// which the other lists are NULL, so that one grouping finds the values of them all.
func separate(input Node, keys []*Expr, aggregates []Aggregate) (Node, []*Expr, []Aggregate) {
	var lists [][]*Expr
	listOf := func(a Aggregate) int {
		return slices.IndexFunc(lists, func(list []*Expr) bool { return slices.Equal(list, a.Args) })
	}
	for _, a := range aggregates {
		if a.Distinct && listOf(a) < 0 {
			lists = append(lists, a.Args)
		}
	}
	if len(lists) == 1 {
		return input, keys, aggregates
	}
	const everyCopy = -1
	c := &copying{Node: input, copies: make([][]*Expr, len(lists))}
	only := func(copyWith int, exprs []*Expr) []*Expr {
		for i := range c.copies {
			for _, e := range exprs {
				if i != copyWith && copyWith != everyCopy {
					e = compute.Null(e.Type)
				}
				c.copies[i] = append(c.copies[i], e)
			}
		}
		columns := columnsFor(exprs)
		c.outputs = append(c.outputs, columns...)
		return columns
	}
	listColumns := make([][]*Expr, len(lists))
	for i, list := range lists {
		listColumns[i] = only(i, list)
	}
	aggregates = slices.Clone(aggregates)
	for i, a := range aggregates {
		switch {
		case a.Distinct:
			aggregates[i].Args = listColumns[listOf(a)]
		case len(a.Args) == 0:
			aggregates[i].Args = only(0, []*Expr{compute.Int(1, compute.Boolean)})
		default:
			aggregates[i].Args = only(0, a.Args)
		}
	}
	return c, only(everyCopy, keys), aggregates
}

func (c *copying) columns() []*Expr { return c.outputs }

func (c *copying) plan(r request) *Step {
	used := placesOf(r.reads(), c.outputs)
	copies := make([][]*Expr, len(c.copies))
	for i, exprs := range c.copies {
		copies[i] = at(exprs, used)
	}
	columns := compute.Columns(slices.Concat(copies...)...)
	input, program := c.Node.plan(r.ask(columns, nil)), compute.Compile(columns, nil, copies...)
	return r.finish(&Step{
		Label:  fmt.Sprintf("Repeat %d times", len(copies)),
		Inputs: []*Step{input},
		Open:   func() batch.Stream { return program.Apply(input.Open()) },
	}, at(c.outputs, used))
}
