package group

import "ccvfs/batch"

// Func is an aggregate function.
type Func uint8

// The functions. All but First ignore NULL.
const (
	Count Func = iota
	Sum
	Min
	Max
	First
	// And, Or and Xor combine the bits of integers.
	And
	Or
	Xor
	// Moments gives the state of a variance of doubles, for MomentsIn.
	Moments
)

func (f Func) String() string {
	return [...]string{"count", "sum", "min", "max", "first", "bit_and", "bit_or", "bit_xor", "moments"}[f]
}

const (
	// None stands for no column.
	None = -1
	// Unwanted is the Rank of a Spec whose groups need none. It rules out First.
	Unwanted = -2
)

// Aggregate is a function of one input column. A Count of None counts rows.
type Aggregate struct {
	Func   Func
	Column int
	Type   batch.Type
	// Distinct, if set, starts with Column. The function then sees one row of a group for each value of these columns.
	Distinct []int

	residue  int  // the column with what a partial sum of doubles lost to rounding; 0 for none
	shuffled bool // the order of the rows differs from run to run, and must not show in a sum of doubles
}

// Spec says how to group a stream.
type Spec struct {
	// Types are those of the input, and Keys places among them.
	Types      []batch.Type
	Keys       []int
	Aggregates []Aggregate
	// Rank is a column of numbers that gives the order of the rows, None if they come in order, or Unwanted.
	Rank int
}

var rankType = batch.Type{Kind: batch.BigInt}

func (s Spec) keyTypes() []batch.Type {
	types := make([]batch.Type, len(s.Keys))
	for i, key := range s.Keys {
		types[i] = s.Types[key]
	}
	return types
}

func leading(count int) []int {
	places := make([]int, count)
	for i := range places {
		places[i] = i
	}
	return places
}

// merging is the Spec that combines the partial groups made under s. Its Types are those of the result, which residues may follow.
func (s Spec) merging() Spec {
	merged := Spec{Types: s.keyTypes(), Keys: leading(len(s.Keys)), Rank: Unwanted}
	for _, a := range s.Aggregates {
		if a.Func == Count {
			a.Func = Sum
		}
		merged.Aggregates = append(merged.Aggregates, Aggregate{Func: a.Func, Column: len(merged.Types), Type: a.Type})
		merged.Types = append(merged.Types, a.Type)
	}
	if s.Rank != Unwanted {
		merged.Rank, merged.Types = len(merged.Types), append(merged.Types, rankType)
	}
	residue := len(merged.Types)
	for i, a := range merged.Aggregates {
		if a.Func == Sum && a.Type.Kind == batch.Double {
			merged.Aggregates[i].residue = residue
			residue++
		}
	}
	return merged
}
