package rel

import (
	"fmt"
	"slices"

	"ccvfs/batch"
	"ccvfs/engine/vector/compute"
	"ccvfs/engine/vector/join"
)

type joining struct {
	kind        join.Kind
	left, right Node
	on          []*Expr
	// mark is the column that a Mark adds. With a verdict, it has the three values of IN.
	mark, verdict *Expr
}

// LeftJoin pairs each left row with the right rows that meet the conditions, or else with NULLs.
func LeftJoin(left, right Node, on []*Expr) Node {
	return &joining{kind: join.Left, left: left, right: right, on: on}
}

// Mark returns the left rows, and a column that tells for each whether any right row meets the
// conditions and the verdict, which may be nil. It is NULL if a verdict is NULL and none is true.
func Mark(left, right Node, on []*Expr, verdict *Expr) (Node, *Expr) {
	mark := compute.NewColumn("matched", compute.Boolean)
	return &joining{kind: join.Mark, left: left, right: right, on: on, mark: mark, verdict: verdict}, mark
}

func (j *joining) columns() []*Expr {
	if j.kind == join.Mark {
		return append(slices.Clip(j.left.columns()), j.mark)
	}
	return slices.Concat(j.left.columns(), j.right.columns())
}

// Sides returns the operands of an equality, if the first reads only the columns of n and the second only others.
func Sides(e *Expr, n Node) (inside, outside *Expr, ok bool) { return setOf(n.columns()).sides(e) }

func (s set) sides(e *Expr) (inside, outside *Expr, ok bool) {
	if e.Op != compute.Equal && e.Op != compute.Same {
		return nil, nil, false
	}
	for i, inside := range e.Args {
		outside := e.Args[1-i]
		others := compute.Columns(outside)
		if s.covers(inside) && len(compute.Columns(inside)) > 0 && len(others) > 0 && !slices.ContainsFunc(others, func(c *Expr) bool { return s[c] }) {
			return inside, outside, true
		}
	}
	return nil, nil, false
}

func (j *joining) plan(r request) *Step {
	inLeft, inRight := setOf(j.left.columns()), setOf(j.right.columns())
	if j.kind == join.Mark && !slices.Contains(r.reads(), j.mark) {
		return j.left.plan(r)
	}
	on, verdict := j.on, j.verdict
	if slices.Contains(r.conditions, j.mark) {
		if verdict != nil { // only rows with a true mark are kept, so NULL need not be told from false
			on, verdict = append(slices.Clip(on), verdict), nil
		}
		if early := j.sifting(on); early != nil {
			return early.plan(r.substituted([]*Expr{j.mark}, []*Expr{compute.Int(1, compute.Boolean)}))
		}
	}
	left, right := r.ask(nil, nil), r.ask(nil, nil)
	left.conditions, r.conditions = split(r.conditions, inLeft.covers)
	right.conditions, on = split(factored(on), inRight.covers)

	spec := join.Spec{Kind: j.kind}
	if verdict != nil && len(on) == 0 && verdict.Op == compute.Equal {
		if _, _, spec.KeyIsVerdict = inLeft.sides(verdict); spec.KeyIsVerdict {
			on, verdict = []*Expr{verdict}, nil
		}
	}
	_, residual := split(on, func(e *Expr) bool {
		leftKey, rightKey, isKey := inLeft.sides(e)
		if isKey {
			left.outputs, right.outputs = append(left.outputs, leftKey), append(right.outputs, rightKey)
			spec.NullMatches = append(spec.NullMatches, e.Op == compute.Same)
		}
		return isKey
	})
	rightKeys := setOf(right.outputs)
	read := slices.Concat(r.reads(), residual)
	if verdict != nil {
		read = append(read, verdict)
	}
	read = compute.Columns(read...)
	leftColumns, _ := split(read, inLeft.covers)
	rightColumns, _ := split(read, inRight.covers)
	left.outputs, right.outputs = append(left.outputs, leftColumns...), append(right.outputs, rightColumns...)
	columns := slices.Concat(leftColumns, rightColumns)
	if len(residual) > 0 {
		spec.Residual = compute.Compile(columns, residual)
	}
	if verdict != nil {
		spec.Verdict = compute.Compile(columns, nil, []*Expr{verdict})
	}
	if j.kind == join.Mark {
		columns = append(leftColumns, j.mark)
	}
	spec.HashLeft = verdict == nil && !spec.KeyIsVerdict && hashesLeft(j.kind, Filter(j.left, left.conditions...), Filter(j.right, right.conditions...))
	if groups, ok := Unfiltered(j.right).(*grouping); ok && !spec.HashLeft {
		// The order of the hashed rows shows only among those with one key.
		right.anyOrder = j.kind == join.Mark || !slices.ContainsFunc(groups.keyColumns, func(key *Expr) bool { return !rightKeys[key] })
	}
	spec.Left.Types, spec.Right.Types = compute.Types(left.outputs), compute.Types(right.outputs)

	hashed := map[bool]string{true: "first", false: "second"}[spec.HashLeft]
	step := &Step{
		Label:  fmt.Sprintf("%s join on (%s), hashing the %s", [...]string{"Inner", "Left", "Mark"}[j.kind], compute.List(on), hashed),
		Inputs: []*Step{j.left.plan(left), j.right.plan(right)},
	}
	step.Open = func() batch.Stream {
		spec := spec
		spec.Left.Rows, spec.Right.Rows = step.Inputs[0].Open(), step.Inputs[1].Open()
		return join.Hash(spec, r.budget)
	}
	return r.finish(step, columns)
}

// sifting moves a semi join below the inner joins on its left, if it concerns only one
// of their inputs and is cheap beside that. Otherwise it returns nil.
func (j *joining) sifting(on []*Expr) Node {
	p := new(product)
	p.absorb(j.left)
	for i, input := range p.inputs {
		sifted := &joining{kind: join.Mark, left: input, right: j.right, on: on, mark: compute.NewColumn(j.mark.Name, j.mark.Type)}
		pair := setOf(slices.Concat(input.columns(), j.right.columns()))
		if _, beyond := split(on, pair.covers); len(p.inputs) > 1 && len(beyond) == 0 && Rows(j.right) < Rows(input) {
			p.inputs[i] = Filter(sifted, sifted.mark)
			return p
		}
	}
	return nil
}

// hashesLeft prefers the right side while that is small, as rows then keep the order of the left.
func hashesLeft(kind join.Kind, left, right Node) bool {
	const small = 20_000
	leftRows, rightRows := left.estimate().rows, right.estimate().rows
	if kind != join.Inner {
		leftRows *= 2
	}
	return rightRows > small && rightRows > leftRows
}

// factored splits conditions into conjuncts, and adds those that all alternatives of an OR share.
func factored(conditions []*Expr) (all []*Expr) {
	for _, condition := range conditions {
		for _, e := range compute.Conjuncts(condition) {
			if e.Op == compute.Or {
				shared, _ := split(implied(e), (*Expr).Safe)
				all = append(all, shared...)
			}
			all = append(all, e)
		}
	}
	return all
}

// implied lists conjuncts that hold wherever e does.
func implied(e *Expr) []*Expr {
	if e.Op != compute.Or {
		return compute.Conjuncts(e)
	}
	shared := implied(e.Args[0])
	for _, alternative := range e.Args[1:] {
		others := implied(alternative)
		shared, _ = split(shared, func(e *Expr) bool { return slices.Contains(others, e) })
	}
	return shared
}
