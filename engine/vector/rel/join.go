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
	return s.operands(e)
}

// operands is sides for any comparison.
func (s set) operands(e *Expr) (inside, outside *Expr, ok bool) {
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
		if moved := j.early(on); moved != nil {
			return moved.plan(r.substituted([]*Expr{j.mark}, []*Expr{compute.Int(1, compute.Boolean)}))
		}
	}
	left, right := r.ask(nil, nil), r.ask(nil, nil)
	left.anyOrder, right.anyOrder = r.anyOrder, r.anyOrder
	isSemi := j.kind == join.Mark && slices.Contains(r.conditions, j.mark)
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
	if len(spec.NullMatches) == 0 {
		findOverlap(&spec, residual, inLeft, &leftColumns, &rightColumns)
	}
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
		right.anyOrder = r.anyOrder || j.kind == join.Mark || !slices.ContainsFunc(groups.keyColumns, func(key *Expr) bool { return !rightKeys[key] })
	}
	if j.kind == join.Inner {
		shareSieves(&left, &right, spec.NullMatches)
	}
	if spec.HashLeft {
		spec.Sieves = right.sift(spec.NullMatches)
	} else if j.kind == join.Inner || isSemi {
		spec.Sieves = left.sift(spec.NullMatches)
	}
	spec.Left.Types, spec.Right.Types = compute.Types(left.outputs), compute.Types(right.outputs)

	held := map[bool]string{true: "sorting", false: "hashing"}[spec.Overlap] + " the " + map[bool]string{true: "first", false: "second"}[spec.HashLeft]
	step := &Step{
		Label:  fmt.Sprintf("%s join on (%s), %s", [...]string{"Inner", "Left", "Mark"}[j.kind], compute.List(on), held),
		Inputs: []*Step{j.left.plan(left), j.right.plan(right)},
	}
	step.Open = func() batch.Stream {
		spec := spec
		spec.Left.Rows, spec.Right.Rows = step.Inputs[0].Open(), step.Inputs[1].Open()
		return join.Hash(spec, r.budget)
	}
	return r.finish(step, columns)
}

// findOverlap looks for one condition that bounds the left row from above by the right, and one that bounds it from
// below, as those of BETWEEN do. It adds their operands to the columns of the two sides.
func findOverlap(spec *join.Spec, conditions []*Expr, inLeft set, leftColumns, rightColumns *[]*Expr) {
	var leftLow, leftHigh, rightLow, rightHigh *Expr
	for _, e := range conditions {
		if e.Op != compute.Less && e.Op != compute.LessOrEqual {
			continue
		}
		switch left, right, ok := inLeft.operands(e); {
		case ok && left == e.Args[0] && leftLow == nil:
			leftLow, rightHigh = left, right
		case ok && left == e.Args[1] && leftHigh == nil:
			rightLow, leftHigh = right, left
		}
	}
	if spec.Overlap = leftLow != nil && leftHigh != nil; spec.Overlap {
		spec.Left.Low, spec.Left.High = placeIn(leftColumns, leftLow), placeIn(leftColumns, leftHigh)
		spec.Right.Low, spec.Right.High = placeIn(rightColumns, rightLow), placeIn(rightColumns, rightHigh)
	}
}

// sift adds a sieve for each key of a join's side that can have one. The keys are the first outputs.
func (r *request) sift(nullMatches []bool) []*compute.Sieve {
	sieves := make([]*compute.Sieve, len(nullMatches))
	for i, key := range r.outputs[:len(sieves)] {
		if key.Op == compute.Column && key.Type.Kind.HasInts() && !nullMatches[i] {
			sieves[i] = new(compute.Sieve)
			r.conditions = append(slices.Clip(r.conditions), sieves[i].Sift(key))
		}
	}
	return sieves
}

// shareSieves applies the sieves that joins further up have for a key of an inner join to its other side too.
func shareSieves(left, right *request, nullMatches []bool) {
	sides := [2]request{*left, *right}
	for side, other := range []*request{right, left} {
		for _, e := range sides[side].conditions {
			if e.Op != compute.Sifted {
				continue
			}
			if key := slices.Index(sides[side].outputs[:len(nullMatches)], e.Args[0]); key >= 0 {
				other.conditions = append(slices.Clip(other.conditions), e.Sieve.Sift(other.outputs[key]))
			}
		}
	}
}

// early moves a semi join below the inner joins on its left, if it concerns only one
// of their inputs and is cheap beside that. Otherwise it returns nil.
func (j *joining) early(on []*Expr) Node {
	p := new(product)
	p.absorb(j.left)
	for i, input := range p.inputs {
		semi := &joining{kind: join.Mark, left: input, right: j.right, on: on, mark: compute.NewColumn(j.mark.Name, j.mark.Type)}
		pair := setOf(slices.Concat(input.columns(), j.right.columns()))
		if _, beyond := split(on, pair.covers); len(p.inputs) > 1 && len(beyond) == 0 && Rows(j.right) < Rows(input) {
			p.inputs[i] = Filter(semi, semi.mark)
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
