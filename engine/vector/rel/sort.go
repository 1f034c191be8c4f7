package rel

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"ccvfs/batch"
	"ccvfs/engine/vector/compute"
	"ccvfs/engine/vector/flow"
	"ccvfs/engine/vector/order"
)

var rankType = batch.Type{Kind: batch.BigInt}

// rankOf returns the column that gives the order of a node's rows, if it would have to sort to keep that order.
func rankOf(n Node) *Expr {
	switch n := Unfiltered(n).(type) {
	case *grouping:
		if len(n.keys) > 0 {
			return n.rank
		}
	case *windowing:
		return n.rank()
	case *ranking:
		return n.rank
	}
	return nil
}

// SortKey is an expression to sort by.
type SortKey struct {
	*Expr
	Descending bool
}

type sorting struct {
	Node
	keys  []SortKey
	limit int64
}

// Sort orders the rows, and keeps those that tie in the order they had.
func Sort(input Node, keys []SortKey) Node { return &sorting{input, keys, order.All} }

// Unsorted is the node, without a Sort at its top.
func Unsorted(n Node) Node {
	if s, ok := n.(*sorting); ok {
		return s.Node
	}
	return n
}

func (s *sorting) plan(r request) *Step {
	columns := compute.Columns(r.outputs...)
	spec := order.Spec{Limit: s.limit}
	var labels []string
	for _, key := range s.keys {
		spec.Keys = append(spec.Keys, order.Key{Column: placeIn(&columns, key.Expr), Descending: key.Descending})
		if labels = append(labels, key.String()); key.Descending {
			labels[len(labels)-1] += " desc"
		}
	}
	below, rank := r.ask(columns, r.conditions), rankOf(s.Node)
	switch {
	case rank != nil && s.isTotal():
		below.anyOrder = true
	case rank != nil:
		spec.Keys = append(spec.Keys, order.Key{Column: placeIn(&columns, rank)})
		below.outputs, below.anyOrder = columns, true
	default:
		spec.Keys = append(spec.Keys, order.Key{Column: len(columns)})
		columns = append(slices.Clip(columns), compute.NewColumn("rank", rankType))
	}
	spec.Types = compute.Types(columns)
	input := s.narrowed(below)
	step := &Step{Label: "Sort by " + strings.Join(labels, ", "), Inputs: []*Step{input}, Open: func() batch.Stream {
		rows := input.Open()
		if rank == nil {
			rows = flow.Ranked(rows)
		}
		return order.By(rows, spec, r.budget)
	}}
	if s.limit != order.All {
		step.Label = fmt.Sprintf("Top %d by %s", s.limit, strings.Join(labels, ", "))
	}
	return r.ask(r.outputs, nil).finish(step, columns)
}

// isTotal reports whether no two groups can tie, as the sort has all the keys of the grouping below.
func (s *sorting) isTotal() bool {
	groups, ok := Unfiltered(s.Node).(*grouping)
	return ok && !slices.ContainsFunc(groups.keyColumns, func(column *Expr) bool {
		return !slices.ContainsFunc(s.keys, func(key SortKey) bool { return key.Expr == column })
	})
}

// NoLimit is the count that keeps every row.
const NoLimit = math.MaxInt64

type limiting struct {
	Node
	offset, count int64
}

// Limit skips offset rows and keeps the next count.
func Limit(input Node, offset, count int64) Node {
	if inner, ok := input.(*limiting); ok && offset <= NoLimit-inner.offset {
		input, count, offset = inner.Node, min(count, max(inner.count-offset, 0)), inner.offset+offset
	}
	if sorted, ok := input.(*sorting); ok && count < NoLimit-offset {
		input = &sorting{sorted.Node, sorted.keys, offset + count}
	} else if rank := rankOf(input); rank != nil && count < NoLimit-offset {
		input = &sorting{input, []SortKey{{Expr: rank}}, offset + count}
	}
	return &limiting{input, offset, count}
}

func (l *limiting) plan(r request) *Step {
	columns := r.reads()
	input := l.Node.plan(r.ask(columns, nil))
	return r.finish(&Step{
		Label:  fmt.Sprintf("Limit %d offset %d", l.count, l.offset),
		Inputs: []*Step{input},
		Open:   func() batch.Stream { return flow.Limit(input.Open(), l.offset, l.count) },
	}, columns)
}
