// Package rel plans relational algebra onto the operators. In one pass from the
// root it prunes columns, pushes conditions down and orders joins. It may import
// batch and the operators, and knows nothing of SQL.
package rel

import (
	"slices"

	"ccvfs/batch"
	"ccvfs/engine/vector/compute"
	"ccvfs/engine/vector/spill"
)

// Expr is an expression over the columns of a Node.
type Expr = compute.Expr

// Node is a table. It has no projection of its own: whoever uses it asks for expressions over its columns.
type Node interface {
	columns() []*Expr
	estimate() estimate
	plan(request) *Step
}

// request is what is wanted of a Node.
type request struct {
	budget *spill.Budget
	// outputs are made for the rows that meet the conditions, in the order of those.
	outputs, conditions []*Expr
	// anyOrder frees a node that has a rank from sorting by it.
	anyOrder bool
	// sameParts says that the result depends on how the rows are cut into parts.
	sameParts bool
	// peek is the column at whose end a Source is only peeked.
	peek *SortKey
}

// ask returns a request, under the same budget, to an input.
func (r request) ask(outputs, conditions []*Expr) request {
	return request{budget: r.budget, outputs: outputs, conditions: conditions, sameParts: r.sameParts}
}

// reads lists the columns that the request needs.
func (r request) reads() []*Expr { return compute.Columns(slices.Concat(r.outputs, r.conditions)...) }

// substituted is the request with each of the columns replaced by its expression.
func (r request) substituted(columns, exprs []*Expr) request {
	replacements := make(map[*Expr]*Expr, len(columns))
	for i, column := range columns {
		replacements[column] = exprs[i]
	}
	r.outputs, r.conditions = compute.Substitute(r.outputs, replacements), compute.Substitute(r.conditions, replacements)
	return r
}

// finish answers the request from a step whose batches hold the given columns.
func (r request) finish(step *Step, columns []*Expr) *Step {
	r.conditions, _ = split(r.conditions, func(e *Expr) bool {
		// No condition guards a sieve, so it must not compute anything.
		return !e.IsTrivial() && (e.Op != compute.Sifted || e.Args[0].Op == compute.Column)
	})
	cheap, rest := split(r.conditions, isCheap)
	r.conditions = append(cheap, rest...)
	if len(r.conditions) == 0 && slices.Equal(r.outputs, columns) {
		return step
	}
	program := compute.Compile(columns, r.conditions, r.outputs)
	finished := &Step{Label: step.Label, Inputs: step.Inputs, Open: func() batch.Stream { return program.Apply(step.Open()) }}
	if len(r.conditions) > 0 {
		finished.Label, finished.Inputs = "Filter "+compute.List(r.conditions), []*Step{step}
	}
	return finished
}

// Step is an operator with its inputs.
type Step struct {
	Label  string
	Inputs []*Step
	// Open returns a stream that does no work until it is read. It may be called again.
	Open func() batch.Stream
}

// Plan returns the step that streams the outputs for each row of the node.
func Plan(n Node, outputs []*Expr, budget *spill.Budget) *Step {
	return n.plan(request{budget: budget, outputs: outputs})
}

// Source is a table from outside.
type Source struct {
	Columns []*Expr
	Rows    float64
	Read    func(Reading) *Step
	// Peeks says that Read takes a Peek.
	Peeks bool
}

// Reading is what is wanted of a Source.
type Reading struct {
	Places []int
	// Rows that fail the Conditions may be left out.
	Conditions []*Expr
	// SameParts asks for the same parts from a cache as from a file.
	SameParts bool
	// Peek asks for some rows near one end of a column if they are cheap to get, and else for none.
	Peek *batch.End
}

func (s *Source) columns() []*Expr { return s.Columns }

func (s *Source) plan(r request) *Step {
	reading := Reading{Places: placesOf(r.reads(), s.Columns), Conditions: r.conditions, SameParts: r.sameParts}
	columns := at(s.Columns, reading.Places)
	if r.peek != nil {
		reading.Peek = &batch.End{Column: slices.Index(columns, r.peek.Expr), High: r.peek.Descending}
	}
	return r.finish(s.Read(reading), columns)
}

type filter struct {
	Node
	conditions []*Expr
}

// Filter keeps the rows that meet all conditions.
func Filter(input Node, conditions ...*Expr) Node {
	if len(conditions) == 0 {
		return input
	}
	return &filter{input, conditions}
}

// Unfiltered is the node below any filters.
func Unfiltered(n Node) Node {
	switch n := n.(type) {
	case *filter:
		return Unfiltered(n.Node)
	case *sized:
		return Unfiltered(n.Node)
	}
	return n
}

func (f *filter) plan(r request) *Step {
	r.conditions = slices.Concat(f.conditions, r.conditions)
	return f.Node.plan(r)
}

// union is its branches, one after the other.
type union struct {
	branches []Branch
	outputs  []*Expr
}

// Branch is expressions over a node.
type Branch struct {
	Node    Node
	Outputs []*Expr
}

// Union returns a node with the rows of all branches, and its columns. Of one
// branch it makes a node that holds the outputs as columns, as an outer join needs.
func Union(branches ...Branch) (Node, []*Expr) {
	u := &union{branches: branches, outputs: columnsFor(branches[0].Outputs)}
	return u, u.outputs
}

func (u *union) columns() []*Expr { return u.outputs }

func (u *union) plan(r request) *Step {
	step := &Step{Label: "Union all"}
	for _, branch := range u.branches {
		step.Inputs = append(step.Inputs, branch.Node.plan(r.substituted(u.outputs, branch.Outputs)))
	}
	if len(step.Inputs) == 1 {
		return step.Inputs[0]
	}
	step.Open = func() batch.Stream {
		return batch.Concat(len(step.Inputs), func(i int) (batch.Stream, error) { return step.Inputs[i].Open(), nil })
	}
	return step
}

// columnsFor returns a new column for each expression.
func columnsFor(exprs []*Expr) []*Expr {
	columns := make([]*Expr, len(exprs))
	for i, e := range exprs {
		columns[i] = compute.NewColumn(e.String(), e.Type)
	}
	return columns
}

// set is some expressions.
type set map[*Expr]bool

func setOf(exprs []*Expr) set {
	s := make(set, len(exprs))
	for _, e := range exprs {
		s[e] = true
	}
	return s
}

// covers reports whether e reads no column beyond the set.
func (s set) covers(e *Expr) bool {
	return !slices.ContainsFunc(compute.Columns(e), func(column *Expr) bool { return !s[column] })
}

// split parts the expressions into those that pass a test and the rest.
func split(exprs []*Expr, test func(*Expr) bool) (passed, rest []*Expr) {
	for _, e := range exprs {
		if test(e) {
			passed = append(passed, e)
		} else {
			rest = append(rest, e)
		}
	}
	return passed, rest
}

// placesOf lists, in rising order, where the wanted columns are among all.
func placesOf(wanted, all []*Expr) []int {
	s, places := setOf(wanted), []int{}
	for place, column := range all {
		if s[column] {
			places = append(places, place)
		}
	}
	return places
}

func at[T any](all []T, places []int) []T {
	picked := make([]T, len(places))
	for i, place := range places {
		picked[i] = all[place]
	}
	return picked
}

// placeIn returns the place of e in a list, to which it is added if need be.
func placeIn(list *[]*Expr, e *Expr) int {
	if place := slices.Index(*list, e); place >= 0 {
		return place
	}
	*list = append(*list, e)
	return len(*list) - 1
}
