package compute

import (
	"math"
	"slices"

	"ccvfs/batch"
	"ccvfs/batch/column"
	"ccvfs/engine/vector/keys"
)

const (
	// maxMemo is the bytes of inputs and results that a worker remembers for one function.
	maxMemo = 4 << 20
	// A function whose inputs hardly repeated is called directly for so many times the rows it had, and then tried again.
	restFactor = 16
)

// memo remembers the results of a function for the inputs that one worker has met.
type memo struct {
	function Function
	inputs   *keys.Table
	results  batch.Vector
	rows     int // looked up since the memo was emptied
	resting  int // rows yet to pass it by
}

// call evaluates a node through its Function, once for each distinct row of s.args.
func (f *frame) call(n *node, s *slot) (*batch.Vector, error) {
	m := f.runner.memos[n.index]
	if m == nil {
		m = &memo{function: n.Function(), inputs: keys.New(Types(n.Args), maxMemo/32), results: batch.Vector{Type: n.Type}}
		f.runner.memos[n.index] = m
	}
	if m.inputs.Footprint()+int64(len(m.results.Data)) > maxMemo {
		if m.inputs.Len() > m.rows*7/8 {
			m.resting = restFactor * m.rows
		}
		m.inputs.Reset()
		// Other frames may still borrow the old results' text.
		m.results, m.rows = batch.Vector{Type: n.Type}, 0
	}
	if m.resting > 0 || slices.ContainsFunc(s.args, hasNegativeZero) {
		m.resting -= f.rows
		s.own.Reset(n.Type)
		s.rows[2] = column.Sequence(s.rows[2], f.rows)
		return &s.own, m.function(&s.own, s.args, s.rows[2])
	}
	m.rows += f.rows
	ids, fresh := m.inputs.Add(&s.scratch, s.args, f.rows)
	if err := m.function(&m.results, s.args, fresh); err != nil {
		f.runner.memos[n.index] = nil // it has inputs without results
		return nil, err
	}
	return s.gatherCoded(&m.results, ids), nil
}

// hasNegativeZero finds the one value that a function can tell from another that is the same key.
func hasNegativeZero(v *batch.Vector) bool {
	return slices.ContainsFunc(v.Floats, func(f float64) bool { return math.Float64bits(f) == 1<<63 })
}
