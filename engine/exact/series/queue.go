package series

// Queue holds the state of an aggregate for a span that moves forward, in constant time for each row.
type Queue[S any] struct {
	// Lift returns the state of one row, unless the aggregate ignores that row.
	Lift func(row int) (S, bool)
	// Merge returns the state of two neighbouring runs of rows.
	Merge func(a, b S) S

	span Span
	// suffixes has the state from each of the earlier rows up to the later ones, the first row last.
	suffixes []state[S]
	later    state[S]
}

type state[S any] struct {
	value S
	ok    bool
}

// Slide returns the state of a span, if any of its rows has one.
func (q *Queue[S]) Slide(to Span) (S, bool) {
	if to.Start >= q.span.End || to.Start < q.span.Start || to.End < q.span.End {
		q.span, q.suffixes, q.later = Span{to.Start, to.Start}, q.suffixes[:0], state[S]{}
	}
	if dropped := to.Start - q.span.Start; dropped <= len(q.suffixes) {
		q.suffixes = q.suffixes[:len(q.suffixes)-dropped]
	} else {
		q.suffixes, q.later = q.suffixes[:0], state[S]{}
		var suffix state[S]
		for row := q.span.End - 1; row >= to.Start; row-- {
			suffix = q.combine(q.lift(row), suffix)
			q.suffixes = append(q.suffixes, suffix)
		}
	}
	for row := q.span.End; row < to.End; row++ {
		q.later = q.combine(q.later, q.lift(row))
	}
	all := q.later
	if q.span = to; len(q.suffixes) > 0 {
		all = q.combine(q.suffixes[len(q.suffixes)-1], all)
	}
	return all.value, all.ok
}

func (q *Queue[S]) lift(row int) (s state[S]) {
	s.value, s.ok = q.Lift(row)
	return s
}

func (q *Queue[S]) combine(a, b state[S]) state[S] {
	if !a.ok {
		return b
	} else if b.ok {
		a.value = q.Merge(a.value, b.value)
	}
	return a
}
