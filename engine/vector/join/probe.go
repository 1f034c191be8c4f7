package join

import (
	"context"

	"ccvfs/batch"
	"ccvfs/batch/column"
	"ccvfs/engine/vector/compute"
	"ccvfs/engine/vector/keys"
)

// prober is one worker's memory for looking up batches.
type prober struct {
	*joining
	scratch           keys.Scratch
	residual, verdict compute.Runner

	input   batch.Batch // the probed rows without their keys
	ids     []int32
	pairs   pairs
	padded  pairs
	settled int32 // a Left join has emitted the rows before this one
	marks   batch.Vector

	probedView, hashedView, out batch.Batch
}

// pairs lists rows of the probed batch, in order, with rows of the hashed side.
type pairs struct{ probed, hashed []int32 }

func (p *pairs) add(probed, hashed int32) {
	p.probed, p.hashed = append(p.probed, probed), append(p.hashed, hashed)
}

func (p *pairs) cut(n int) { p.probed, p.hashed = p.probed[:n], p.hashed[:n] }

// unknown is the mark of a row that is NULL so far.
const unknown = -1

func (j *joining) probe(ctx context.Context, p *prober, b *batch.Batch, emit batch.Emit) error {
	if b.Rows == 0 {
		return nil
	}
	p.joining, p.input, p.settled = j, batch.Batch{Rows: b.Rows, Cols: b.Cols[j.keyCount:]}, 0
	p.ids = j.table.Find(&p.scratch, b.Cols[:j.keyCount], b.Rows)
	for c, matches := range j.NullMatches {
		for row := range b.Cols[c].Nulls.All() {
			if !matches {
				p.ids[row] = keys.Missing
			}
		}
	}
	if j.Kind == Mark && !j.HashLeft {
		return p.mark(ctx, b, emit)
	}
	pad := j.Kind == Left && !j.HashLeft
	err := p.eachMatch(ctx, func() error {
		if j.matched != nil {
			for _, row := range p.pairs.hashed {
				if !j.matched[row].Load() {
					j.matched[row].Store(true)
				}
			}
		}
		switch {
		case j.Kind == Mark:
			return nil
		case pad:
			return emit(p.gather(p.pad(p.pairs.probed[len(p.pairs.probed)-1])))
		}
		return emit(p.gather(&p.pairs))
	})
	if err != nil || !pad || int(p.settled) == b.Rows {
		return err
	}
	return emit(p.gather(p.pad(int32(b.Rows))))
}

// eachMatch calls visit for each batch's worth of matching pairs.
func (p *prober) eachMatch(ctx context.Context, visit func() error) error {
	if p.starts == nil {
		p.pairUnique()
		return p.flush(visit)
	}
	for row, id := range p.ids {
		if id == keys.Missing {
			continue
		}
		var members []int32
		if p.Overlap {
			members = p.near(row)
		} else if members = p.members[p.starts[id]:p.starts[id+1]]; p.Kind == Mark && p.HashLeft && p.Residual == nil && p.matched[members[0]].Load() {
			continue
		}
		for _, member := range members {
			if p.pairs.add(int32(row), member); len(p.pairs.probed) < column.BatchRows {
				continue
			}
			if err := p.flush(visit); err != nil {
				return err
			}
			if err := context.Cause(ctx); err != nil {
				return err
			}
			if len(p.marks.Ints) > 0 && p.marks.Ints[row] == 1 {
				break
			}
		}
	}
	return p.flush(visit)
}

func (p *prober) pairUnique() {
	probed, hashed, count := batch.Resize(p.pairs.probed, len(p.ids)), batch.Resize(p.pairs.hashed, len(p.ids)), 0
	for row, id := range p.ids {
		probed[count], hashed[count] = int32(row), id
		count += column.Bit(id != keys.Missing)
	}
	p.pairs = pairs{probed[:count], hashed[:count]}
}

// flush visits the pairs that meet the residual conditions, if any do, and forgets them all.
func (p *prober) flush(visit func() error) error {
	defer p.pairs.cut(0)
	if p.Residual != nil && len(p.pairs.probed) > 0 {
		kept, err := p.residual.Select(p.Residual, p.gather(&p.pairs))
		if err != nil {
			return err
		}
		for i, pair := range kept {
			p.pairs.probed[i], p.pairs.hashed[i] = p.pairs.probed[pair], p.pairs.hashed[pair]
		}
		p.pairs.cut(len(kept))
	}
	if len(p.pairs.probed) == 0 {
		return nil
	}
	return visit()
}

// pad returns the pairs, and among them the rows before end that have none, each with the row of NULLs.
func (p *prober) pad(end int32) *pairs {
	p.padded.cut(0)
	padTo := func(end int32) {
		for ; p.settled < end; p.settled++ {
			p.padded.add(p.settled, int32(p.rows.Rows))
		}
	}
	for i, row := range p.pairs.probed {
		padTo(row)
		p.padded.add(row, p.pairs.hashed[i])
		p.settled = row + 1
	}
	padTo(end)
	return &p.padded
}

func (p *prober) gather(pairs *pairs) *batch.Batch {
	left, right := &p.input, &p.hashedView
	if p.starts != nil || len(pairs.probed) != p.input.Rows {
		left = &p.probedView
		left.Gather(&p.input, pairs.probed)
	}
	right.Gather(p.rows, pairs.hashed)
	if p.HashLeft {
		left, right = right, left
	}
	p.out.Rows, p.out.Cols = len(pairs.probed), append(append(p.out.Cols[:0], left.Cols...), right.Cols...)
	return &p.out
}

// mark emits the probed rows with their marks.
func (p *prober) mark(ctx context.Context, b *batch.Batch, emit batch.Emit) error {
	p.marks.Reset(compute.Boolean)
	p.marks.Ints = column.Extend(p.marks.Ints, b.Rows)
	marks := p.marks.Ints
	if p.Residual == nil && p.Verdict == nil {
		for row, id := range p.ids {
			marks[row] = int64(column.Bit(id != keys.Missing))
		}
	} else if err := p.eachMatch(ctx, p.markPairs); err != nil {
		return err
	}
	if p.KeyIsVerdict && p.rows.Rows > 0 {
		hashedNull := len(p.table.Keys.Cols[0].Nulls) > 0
		for row := range marks {
			if marks[row] == 0 && (hashedNull || b.Cols[0].Nulls.Has(row)) {
				marks[row] = unknown
			}
		}
	}
	for row := 0; (p.KeyIsVerdict || p.Verdict != nil) && row < len(marks); row++ {
		if marks[row] == unknown {
			marks[row] = 0
			p.marks.Nulls.Set(row)
		}
	}
	p.out.Rows, p.out.Cols = b.Rows, append(append(p.out.Cols[:0], p.input.Cols...), &p.marks)
	return emit(&p.out)
}

func (p *prober) markPairs() error {
	marks := p.marks.Ints
	if p.Verdict == nil {
		for _, row := range p.pairs.probed {
			marks[row] = 1
		}
		return nil
	}
	return p.verdict.Run(p.Verdict, p.gather(&p.pairs), func(b *batch.Batch) error {
		verdicts := b.Cols[0]
		for pair, row := range p.pairs.probed {
			if verdicts.Ints[pair] != 0 {
				marks[row] = 1
			} else if marks[row] == 0 && verdicts.Nulls.Has(pair) {
				marks[row] = unknown
			}
		}
		return nil
	})
}
