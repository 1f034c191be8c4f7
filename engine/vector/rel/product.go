package rel

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"ccvfs/engine/vector/compute"
	"ccvfs/engine/vector/join"
)

// product is an inner join of any number of inputs, in an order yet to be chosen.
type product struct {
	inputs []Node
	on     []*Expr
}

// Product pairs all rows of two nodes. The conditions of a Filter above it make it a join.
func Product(left, right Node) Node {
	p := new(product)
	p.absorb(left)
	p.absorb(right)
	return p
}

// IsProduct reports whether the conditions of a Filter on the node would be those of a join.
func IsProduct(n Node) bool {
	_, ok := Unfiltered(n).(*product)
	return ok
}

func (p *product) absorb(n Node) {
	if !IsProduct(n) {
		p.inputs = append(p.inputs, n)
		return
	}
	switch n := n.(type) {
	case *filter:
		p.absorb(n.Node)
		p.on = append(p.on, n.conditions...)
	case *product:
		p.inputs, p.on = append(p.inputs, n.inputs...), append(p.on, n.on...)
	}
}

func (p *product) columns() (all []*Expr) {
	for _, input := range p.inputs {
		all = append(all, input.columns()...)
	}
	return all
}

func (p *product) plan(r request) *Step {
	joins := p.order(r.conditions)
	r.conditions = nil
	return joins.plan(r)
}

// order repeatedly joins the two inputs whose join is expected to be smallest.
func (p *product) order(more []*Expr) Node {
	conditions := factored(slices.Concat(p.on, more))
	parts, owners := make([]*sized, len(p.inputs)), map[*Expr]*sized{}
	for i, input := range p.inputs {
		var own []*Expr
		has := setOf(input.columns())
		own, conditions = split(conditions, has.covers)
		for _, e := range conditions {
			if e.Op != compute.Or {
				continue
			}
			if weak := weakened(e, has, setOf(own)); weak != nil {
				own = append(own, weak)
			}
		}
		input = Filter(input, own...)
		parts[i] = &sized{input, input.estimate()}
		for column := range has {
			owners[column] = parts[i]
		}
	}
	links := linksOf(conditions, owners)
	markCycles(links)
	for len(parts) > 1 {
		first, second, rows := smallestJoin(parts, links)
		a, b := parts[first], parts[second]
		joined := &joining{kind: join.Inner, left: a, right: b}
		parts[first] = &sized{joined, estimate{rows, max(a.size.unfiltered, b.size.unfiltered)}}
		links = slices.DeleteFunc(links, func(l *link) bool {
			if l.merge(a, b, parts[first]); len(l.parts) == 1 {
				joined.on = append(joined.on, l.condition)
			}
			return len(l.parts) == 1
		})
		parts = slices.Delete(parts, second, second+1)
	}
	return parts[0]
}

// sized is a node with what is known of it.
type sized struct {
	Node
	size estimate
}

func (s *sized) estimate() estimate { return s.size }

// link is a condition on several parts of a product.
type link struct {
	condition *Expr
	parts     []*sized
	// sides has the parts that each operand of an equality reads, and values a guess at how many distinct ones they have.
	sides  [2][]*sized
	values float64
	// closesCycle keeps the link from deciding which parts are joined next.
	closesCycle bool
}

// pairs reports whether the link is an equality between two parts.
func (l *link) pairs() bool { return len(l.sides[0]) == 1 && len(l.sides[1]) == 1 }

// markCycles finds the links between tables that larger ones already connect. Such a link seldom compares keys:
// customers and suppliers of one nation, say, are far more pairs than the orders between them.
func markCycles(links []*link) {
	size := func(l *link) float64 { return max(l.sides[0][0].size.unfiltered, l.sides[1][0].size.unfiltered) }
	links = slices.DeleteFunc(slices.Clone(links), func(l *link) bool { return !l.pairs() })
	slices.SortStableFunc(links, func(a, b *link) int { return cmp.Compare(size(b), size(a)) })
	joinedTo := map[*sized]*sized{}
	root := func(part *sized) *sized {
		for joinedTo[part] != nil {
			part = joinedTo[part]
		}
		return part
	}
	for _, l := range links {
		a, b := root(l.sides[0][0]), root(l.sides[1][0])
		if l.closesCycle = a == b; !l.closesCycle {
			joinedTo[a] = b
		}
	}
}

func linksOf(conditions []*Expr, owners map[*Expr]*sized) (links []*link) {
	partsOf := func(e *Expr) (parts []*sized) {
		for _, column := range compute.Columns(e) {
			if !slices.Contains(parts, owners[column]) {
				parts = append(parts, owners[column])
			}
		}
		return parts
	}
	// Operands that must equal each other have as many values as the smallest of their tables has rows.
	classes := map[*Expr][]*link{}
	for _, e := range conditions {
		l := &link{condition: e, parts: partsOf(e), values: math.MaxFloat32}
		if links = append(links, l); e.Op != compute.Equal && e.Op != compute.Same {
			continue
		}
		class := []*link{l}
		for i, operand := range e.Args {
			if l.sides[i] = partsOf(operand); len(l.sides[i]) == 1 {
				l.values = min(l.values, max(l.sides[i][0].size.unfiltered, 1))
			}
			if known := classes[operand]; len(known) > 0 && !slices.Contains(class, known[0]) {
				class, l.values = append(class, known...), min(l.values, known[0].values)
			}
		}
		for _, member := range class {
			member.values, classes[member.condition.Args[0]], classes[member.condition.Args[1]] = l.values, class, class
		}
	}
	return links
}

// merge puts the join of two parts in their place.
func (l *link) merge(a, b, joined *sized) {
	for _, parts := range []*[]*sized{&l.parts, &l.sides[0], &l.sides[1]} {
		count := len(*parts)
		if *parts = slices.DeleteFunc(*parts, func(part *sized) bool { return part == a || part == b }); len(*parts) < count {
			*parts = append(*parts, joined)
		}
	}
}

// smallestJoin picks among the pairs of parts that an equality links, or failing those among all.
func smallestJoin(parts []*sized, links []*link) (first, second int, rows float64) {
	values, proposed := map[[2]int]float64{}, map[[2]int]bool{}
	for _, l := range links {
		if l.pairs() {
			i, j := slices.Index(parts, l.sides[0][0]), slices.Index(parts, l.sides[1][0])
			pair := [2]int{min(i, j), max(i, j)}
			values[pair], proposed[pair] = max(values[pair], l.values), proposed[pair] || !l.closesCycle
		}
	}
	maps.DeleteFunc(values, func(pair [2]int, _ float64) bool { return !proposed[pair] })
	if len(values) == 0 {
		bySize := make([]int, len(parts))
		for i := range bySize {
			bySize[i] = i
		}
		slices.SortStableFunc(bySize, func(i, j int) int { return cmp.Compare(parts[i].size.rows, parts[j].size.rows) })
		values[[2]int{min(bySize[0], bySize[1]), max(bySize[0], bySize[1])}] = 1
	}
	rows = math.Inf(1)
	for _, pair := range slices.SortedFunc(maps.Keys(values), func(a, b [2]int) int { return slices.Compare(a[:], b[:]) }) {
		if next := min(parts[pair[0]].size.rows*parts[pair[1]].size.rows/values[pair], math.MaxFloat32); next < rows {
			first, second, rows = pair[0], pair[1], next
		}
	}
	return first, second, rows
}
