package compute

import (
	"math"
	"slices"

	"ccvfs/batch"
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
	s.findVarying(n.args)
	m := f.runner.memos[n.index]
	if m == nil {
		var types []batch.Type
		for _, arg := range n.args { // not Args, of which a constant may come as a column of the input
			if arg.Op != Constant {
				types = append(types, arg.Type)
			}
		}
		m = &memo{function: n.Function(), inputs: keys.New(types, maxMemo/32), results: batch.Vector{Type: n.Type}}
		f.runner.memos[n.index] = m
	}
	if n.Op == Direct {
		return s.callDirectly(n, m.function, f.rows)
	}
	if m.inputs.Footprint()+int64(len(m.results.Data)) > maxMemo {
		if m.inputs.Len() > m.rows*7/8 {
			m.resting = restFactor * m.rows
		}
		m.inputs.Reset()
		// Other frames may still borrow the old results' text.
		m.results, m.rows = batch.Vector{Type: n.Type}, 0
	}
	if m.resting > 0 || slices.ContainsFunc(s.varying, hasNegativeZero) {
		m.resting -= f.rows
		return s.callDirectly(n, m.function, f.rows)
	}
	m.rows += f.rows
	ids, fresh := m.inputs.Add(&s.scratch, s.varying, f.rows)
	if err := m.function(&m.results, s.args, fresh); err != nil {
		f.runner.memos[n.index] = nil // it has inputs without results
		return nil, err
	}
	return s.gatherCoded(&m.results, ids), nil
}

// callDirectly remembers nothing, though it calls the function only once for each entry of a dictionary.
func (s *slot) callDirectly(n *node, function Function, rows int) (*batch.Vector, error) {
	s.own.Reset(n.Type)
	if !s.coded.Reduce(s.varying, rows) {
		return &s.own, function(&s.own, s.args, s.all(rows))
	}
	if err := function(&s.own, s.args, s.coded.Firsts); err != nil {
		return nil, err
	}
	s.rows[2] = s.coded.Spread(s.rows[2], s.all(len(s.coded.Firsts)))
	return s.gatherCoded(&s.own, s.rows[2]), nil
}

// hasNegativeZero finds the one value that a function can tell from another that is the same key.
func hasNegativeZero(v *batch.Vector) bool {
	return slices.ContainsFunc(v.Floats, func(f float64) bool { return math.Float64bits(f) == 1<<63 })
}
