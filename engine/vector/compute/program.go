package compute

import (
	"context"

	"ccvfs/batch"
	"ccvfs/batch/column"
	"ccvfs/engine/vector/keys"
)

// Program is expressions bound to the columns of a batch. It is shared by workers.
type Program struct {
	where   *node // nil keeps every row
	outputs [][]*node
	size    int
}

type node struct {
	*Expr
	index  int
	args   []*node
	column int         // of the input, for a Column
	list   *keys.Table // of an In
	like   pattern
}

// Compile binds expressions to input, which lists the expression that each vector of a
// batch holds. The program keeps the rows that meet all conditions, each tested
// only where those before it hold, and makes a batch of them for each list of outputs.
func Compile(input, conditions []*Expr, outputs ...[]*Expr) *Program {
	p := new(Program)
	nodes := map[*Expr]*node{}
	for i, e := range input {
		nodes[e] = &node{Expr: NewColumn(e.Name, e.Type), index: i, column: i}
	}
	p.size = len(input)
	var bind func([]*Expr) []*node
	bind = func(exprs []*Expr) []*node {
		bound := make([]*node, len(exprs))
		for i, e := range exprs {
			if nodes[e] == nil {
				nodes[e] = newNode(e, bind(e.Args))
				nodes[e].index = p.size
				p.size++
			}
			bound[i] = nodes[e]
		}
		return bound
	}
	if len(conditions) > 0 {
		p.where = bind([]*Expr{Test(And, fuseRanges(conditions)...)})[0]
	}
	for _, list := range outputs {
		p.outputs = append(p.outputs, bind(list))
	}
	return p
}

func newNode(e *Expr, args []*node) *node {
	n := &node{Expr: e, args: args}
	switch e.Op {
	case Column:
		panic("the input lacks the column " + e.Name)
	case In:
		n.list = keys.New([]batch.Type{e.Value.Type}, 1<<14)
		n.list.Add(new(keys.Scratch), []*batch.Vector{e.Value}, e.Value.Len())
	case Like:
		n.like = parsePattern(e.Value.Bytes(0))
	}
	return n
}

// Apply streams what the program makes of each batch. Its parts are those of input.
func (p *Program) Apply(input batch.Stream) batch.Stream {
	return batch.Map(input, func(_ context.Context, r *Runner, b *batch.Batch, emit batch.Emit) error {
		return r.Run(p, b, emit)
	})
}

// Runner is one worker's memory for one program. The zero Runner is ready.
type Runner struct {
	root    frame
	memos   []*memo
	resting []int // for each Sifted, the batches yet to pass it by
	out     batch.Batch
}

// Select returns the rows of b that meet the program's conditions, of which it must have one.
func (r *Runner) Select(p *Program, b *batch.Batch) ([]int32, error) {
	return r.start(p, b).where(p.where, true)
}

// Run emits the program's outputs for b, unless no row is kept.
func (r *Runner) Run(p *Program, b *batch.Batch, emit batch.Emit) error {
	f := r.start(p, b)
	if p.where != nil {
		kept, err := f.where(p.where, true)
		if err != nil {
			return err
		}
		f = f.narrow(kept)
	}
	if f.rows == 0 {
		return nil
	}
	for _, outputs := range p.outputs {
		var err error
		r.out.Rows = f.rows
		if r.out.Cols, err = f.evalAll(r.out.Cols, outputs); err != nil {
			return err
		}
		if err := emit(&r.out); err != nil {
			return err
		}
	}
	return nil
}

func (r *Runner) start(p *Program, b *batch.Batch) *frame {
	if r.root.runner == nil {
		r.root, r.memos, r.resting = frame{runner: r, slots: make([]*slot, p.size)}, make([]*memo, p.size), make([]int, p.size)
	}
	r.root.input, r.root.rows = b, b.Rows
	r.root.round++
	return &r.root
}

// frame is some rows of a batch. Kernels work on all rows of a frame, so what
// must be evaluated for certain rows only is evaluated in a narrower one.
type frame struct {
	runner *Runner
	rows   int
	input  *batch.Batch // of the root
	parent *frame
	picked []int32 // the parent's rows that this frame has
	child  *frame
	slots  []*slot
	round  int
}

// slot is the value of a node in a frame, and the memory to compute it in.
type slot struct {
	round    int
	value    *batch.Vector
	own      batch.Vector
	borrowed batch.Vector // its text is another vector's
	args     []*batch.Vector
	ints     [2][]int64
	rows     [3][]int32
	scratch  keys.Scratch
	coded    column.Coded
	varying  []*batch.Vector // the args that are not constant
	every    []int32         // the rows from 0
}

func (f *frame) slot(n *node) *slot {
	if f.slots[n.index] == nil {
		f.slots[n.index] = new(slot)
	}
	return f.slots[n.index]
}

// narrow returns a frame of the given rows, which lasts until f is narrowed again.
func (f *frame) narrow(rows []int32) *frame {
	if len(rows) == f.rows {
		return f
	}
	if f.child == nil {
		f.child = &frame{runner: f.runner, parent: f, slots: make([]*slot, len(f.slots))}
	}
	f.child.rows, f.child.picked = len(rows), rows
	f.child.round++
	return f.child
}

// known reports whether f or a wider frame has the value of n.
func (f *frame) known(n *node) bool {
	for ; f != nil; f = f.parent {
		if s := f.slots[n.index]; n.Op == Column || s != nil && s.round == f.round {
			return true
		}
	}
	return false
}

func (f *frame) evalAll(values []*batch.Vector, nodes []*node) (_ []*batch.Vector, err error) {
	values = batch.Resize(values, len(nodes))
	for i, n := range nodes {
		if values[i], err = f.eval(n); err != nil {
			return nil, err
		}
	}
	return values, nil
}

func (f *frame) eval(n *node) (v *batch.Vector, err error) {
	if n.Op == Column && f.parent == nil {
		return f.input.Cols[n.column], nil
	}
	s := f.slot(n)
	switch {
	case s.round == f.round:
		return s.value, nil
	case n.Op == Constant:
		v = s.repeat(n.Value, f.rows)
	case f.parent.known(n):
		if v, err = f.parent.eval(n); err == nil {
			s.borrowed.Gather(v, f.picked)
			v = &s.borrowed
		}
	case n.Op >= Equal && n.Op <= Or:
		v, err = f.truth(n, s)
	case n.Op == Case || n.Op == Coalesce:
		v, err = f.choose(n, s)
	default:
		v, err = f.calculate(n, s)
	}
	if err == nil {
		s.value, s.round = v, f.round
	}
	return v, err
}

// repeat returns a constant for so many rows. It is written out once, and cut to length afterwards.
func (s *slot) repeat(value *batch.Vector, rows int) *batch.Vector {
	if s.own.Len() < rows || len(value.Nulls) > 0 && s.own.Len() != rows {
		s.own.Repeat(value, 0, rows)
	}
	v := &s.borrowed
	*v = s.own
	v.Ints, v.Floats = v.Ints[:min(rows, len(v.Ints))], v.Floats[:min(rows, len(v.Floats))]
	v.Big, v.Spans, v.Codes = v.Big[:min(rows, len(v.Big))], v.Spans[:min(rows, len(v.Spans))], v.Codes[:min(rows, len(v.Codes))]
	return v
}

// all lists every one of so many rows.
func (s *slot) all(rows int) []int32 {
	if len(s.every) < rows {
		s.every = column.Sequence(nil, rows)
	}
	return s.every[:rows]
}

// findVarying fills varying from the values of a node's arguments.
func (s *slot) findVarying(args []*node) {
	s.varying = s.varying[:0]
	for i, arg := range args {
		if arg.Op != Constant {
			s.varying = append(s.varying, s.args[i])
		}
	}
}
