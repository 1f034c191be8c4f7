package rel

import (
	"math"
	"slices"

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

func (p *product) absorb(n Node) {
	if _, nested := Unfiltered(n).(*product); !nested {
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

func (p *product) plan(r request) *Step { return p.order(r.conditions).plan(r.ask(r.outputs, nil)) }

// order repeatedly joins the two inputs whose join is expected to be smallest.
func (p *product) order(more []*Expr) Node {
	var conditions []*Expr
	for _, e := range factored(slices.Concat(p.on, more)) {
		placeIn(&conditions, e)
	}
	values := p.keyValues(conditions)
	parts := make([]*sized, len(p.inputs))
	for i, input := range p.inputs {
		var own []*Expr
		has := setOf(input.columns())
		own, conditions = split(conditions, has.covers)
		input = Filter(input, own...)
		parts[i] = &sized{input, input.estimate(), has}
	}
	for len(parts) > 1 {
		first, second, best := 0, 1, pairing{rows: math.Inf(1)}
		for i := range parts {
			for j := i + 1; j < len(parts); j++ {
				if next := pair(parts[i], parts[j], conditions, values); next.keyed && !best.keyed || next.keyed == best.keyed && next.rows < best.rows {
					first, second, best = i, j, next
				}
			}
		}
		a, b := parts[first], parts[second]
		joined := &joining{kind: join.Inner, left: a, right: b}
		has := setOf(joined.columns())
		joined.on, conditions = split(conditions, has.covers)
		parts[first] = &sized{joined, estimate{best.rows, max(a.size.unfiltered, b.size.unfiltered)}, has}
		parts = slices.Delete(parts, second, second+1)
	}
	return parts[0]
}

// sized is a node with what is known of it.
type sized struct {
	Node
	size estimate
	has  set
}

func (s *sized) estimate() estimate { return s.size }

// keyValues guesses the number of distinct values of each side of an equality:
// columns that must equal each other have as many as the smallest of their tables has rows.
func (p *product) keyValues(conditions []*Expr) map[*Expr]float64 {
	values := map[*Expr]float64{}
	var equalities []*Expr
	for _, input := range p.inputs {
		has, rows := setOf(input.columns()), input.estimate().unfiltered
		for _, e := range conditions {
			if inside, _, ok := has.sides(e); ok {
				values[inside], equalities = max(rows, 1), append(equalities, e)
			}
		}
	}
	for range p.inputs {
		for _, e := range equalities {
			a, b := e.Args[0], e.Args[1]
			least := min(values[a], values[b])
			if least == 0 {
				least = max(values[a], values[b])
			}
			values[a], values[b] = least, least
		}
	}
	return values
}

type pairing struct {
	keyed bool
	rows  float64
}

func pair(a, b *sized, conditions []*Expr, values map[*Expr]float64) pairing {
	keyed, most := false, 1.0
	for _, e := range conditions {
		if inside, outside, ok := a.has.sides(e); ok && b.has.covers(outside) {
			keyed, most = true, max(most, values[inside])
		}
	}
	return pairing{keyed, min(a.size.rows*b.size.rows/most, math.MaxFloat32)}
}
