package rel

import "ccvfs/engine/vector/compute"

// estimate is a guess at the rows of a node, and at those it would have without its filters.
type estimate struct{ rows, unfiltered float64 }

// Rows guesses how many rows a node has.
func Rows(n Node) float64 { return n.estimate().rows }

func (s *Source) estimate() estimate { return estimate{s.Rows, s.Rows} }

func (f *filter) estimate() estimate {
	if p, ok := f.Node.(*product); ok {
		return p.order(f.conditions).estimate()
	}
	size, kept := f.Node.estimate(), 1.0
	for _, e := range f.conditions {
		switch e.Op {
		case compute.Sifted: // the join that it serves counts for it
		case compute.Equal, compute.In, compute.Like:
			kept *= 0.15
		default:
			kept *= 0.5
		}
	}
	size.rows *= max(kept, 0.02)
	return size
}

func (p *product) estimate() estimate {
	return p.order(nil).estimate()
}

func (j *joining) estimate() estimate { return j.left.estimate() }

func (u *union) estimate() (total estimate) {
	for _, branch := range u.branches {
		size := branch.Node.estimate()
		total = estimate{total.rows + size.rows, total.unfiltered + size.unfiltered}
	}
	return total
}

func (g *grouping) estimate() estimate {
	if len(g.keys) == 0 {
		return estimate{1, 1}
	}
	const rowsPerGroup = 10
	size := g.input.estimate()
	return estimate{size.rows / rowsPerGroup, size.unfiltered / rowsPerGroup}
}

func (l *limiting) estimate() estimate {
	size := l.Node.estimate()
	size.rows = min(size.rows, float64(l.count))
	return size
}
