package tables

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"ccvfs/batch"
	"ccvfs/tables/infer"
)

// Places of columns that every file has, beside those of its Schema.
const (
	LinePlace   = -1 // a BigInt: Origin.Line
	RecordPlace = -2 // Text: Origin.Record
)

// Want is what a scan is for.
type Want struct {
	// Columns are places in the Schema.
	Columns []int
	Bounds  []batch.Bound
	// Verbatim leaves the cells of inferred columns as text, so that no type is guessed.
	Verbatim bool
	// Reject receives each bad row, in order within a batch. The row is left out unless Reject fails the scan.
	Reject func(context.Context, batch.Fault) error
}

// Scan streams the file's rows as the schema's types. It fails with ErrGuess when the sample misled.
func (r *Reader) Scan(ctx context.Context, in Input, want Want) (batch.Stream, error) {
	s := &scan{Reader: r, want: want, columns: make([]scanned, len(want.Columns))}
	var fields fieldSet
	var bounds []batch.Bound
	for i, place := range want.Columns {
		if place < 0 {
			continue
		}
		c, err := s.prepare(r.picks[place])
		if err != nil {
			return nil, err
		}
		if c.constant == nil && c.field != lineField {
			c.input = fields.add(c.field)
		}
		s.columns[i] = c
	}
	for _, bound := range want.Bounds {
		if c := s.columns[bound.Column]; c.column != nil && c.constant == nil && c.field >= 0 && c.stored == c.rule.Type && !c.untyped {
			bounds = append(bounds, batch.Bound{Column: c.input, Low: bound.Low, High: bound.High})
		}
	}
	guesses := r.guesses(want.Columns)
	stream, err := r.known.layout.Scan(ctx, in, fields.list, bounds)
	if err != nil {
		return nil, s.refuteLayout(err)
	}
	return batch.Finally(batch.Map(batch.MapErrors(stream, s.refuteLayout), s.convert), func(complete bool) error {
		_, err := in.File.Check()
		if err == nil && complete && len(guesses) > 0 && len(bounds) == 0 && !want.Verbatim {
			r.file.learn(func(known *knowledge) {
				for _, g := range guesses {
					known.proven[g] = true
				}
			})
		}
		return err
	}), nil
}

type scan struct {
	*Reader
	want    Want
	columns []scanned
}

type scanned struct {
	pick
	constant *batch.Vector
	input    int // its place among the fields that the format is asked for
	untyped  bool
	stored   batch.Type
}

func (s *scan) prepare(p pick) (scanned, error) {
	c := scanned{pick: p}
	if s.want.Verbatim && !p.rule.Declared && (p.column == nil || s.known.untyped(p.column)) {
		c.rule, c.provisional = infer.Rule{Declared: true}, false
	}
	switch {
	case p.column != nil && p.field == lineField:
	case p.column != nil && p.field != noField:
		c.untyped, c.stored = s.known.untyped(p.column), s.known.outline.Fields[p.field].Type
		if c.provisional && !p.exact {
			return c, s.refute(p.guess())
		}
	case p.column != nil && p.declared.Constant.Given:
		cell := new(batch.Vector)
		cell.AppendString(p.declared.Constant.Value)
		var misfits []int32
		if c.constant, misfits = c.rule.Convert(p.style, cell, new(batch.Vector), nil); len(misfits) > 0 {
			return c, fmt.Errorf("the value of column %s: %s", p.name, c.rule.Explain(p.style, cell.Data))
		}
	default:
		c.constant = &batch.Vector{Type: c.rule.Type}
		c.constant.AppendNull()
	}
	return c, nil
}

func (s *scan) refute(g guess) error {
	s.file.learn(func(known *knowledge) { known.refuted[g] = true })
	return ErrGuess
}

func (s *scan) refuteLayout(err error) error {
	if errors.Is(err, ErrGuess) {
		return s.refute(guess{})
	}
	return err
}

// scratch is the memory of one running part.
type scratch struct {
	converted, kept batch.Batch
	vectors         []batch.Vector
	lines           batch.Vector
	misfits         []int32
	faults          map[int32]batch.Fault // by row
}

func (s *scan) convert(ctx context.Context, state *scratch, b *batch.Batch, emit batch.Emit) error {
	if state.vectors == nil {
		state.vectors, state.faults = make([]batch.Vector, len(s.columns)), map[int32]batch.Fault{}
	}
	clear(state.faults)
	out := &state.converted
	out.Rows, out.Cols = b.Rows, batch.Resize(out.Cols, len(s.columns))
	for i := range s.columns {
		var err error
		if out.Cols[i], err = s.convertColumn(state, b, i); err != nil {
			return err
		}
	}
	faults := b.Origin.Unread()
	if len(state.faults) > 0 {
		faults = slices.Clone(faults)
		good, spoiled := state.misfits[:0], s.spoiledMessages(state.faults)
		for row := range int32(b.Rows) {
			if fault, bad := state.faults[row]; bad {
				faults = append(faults, fault)
			} else if spoiled == nil || !spoiled[b.Origin.Line(int(row))] {
				good = append(good, row)
			}
		}
		slices.SortStableFunc(faults, func(a, b batch.Fault) int { return cmp.Compare(a.Line, b.Line) })
		state.kept.Gather(out, good)
		out = &state.kept
	}
	for _, fault := range faults {
		if err := s.want.Reject(ctx, fault); err != nil {
			return err
		}
	}
	return emit(out)
}

func (s *scan) convertColumn(state *scratch, b *batch.Batch, i int) (*batch.Vector, error) {
	c, to := &s.columns[i], &state.vectors[i]
	blame := func(row int32, reason string) {
		if _, known := state.faults[row]; !known {
			state.faults[row] = batch.Fault{Line: b.Origin.Line(int(row)), Column: c.name, Reason: reason, Record: string(b.Origin.Record(int(row)))}
		}
	}
	switch place := s.want.Columns[i]; {
	case place < 0:
		fromOrigin(to, b, place)
	case c.constant != nil:
		to.Repeat(c.constant, 0, b.Rows)
	case c.field == lineField:
		fromOrigin(&state.lines, b, LinePlace)
		castAll(to, &state.lines, c.rule.Type, blame)
	case c.untyped:
		cells := b.Cols[c.input]
		to, state.misfits = c.rule.Convert(c.style, cells, to, state.misfits[:0])
		if len(state.misfits) > 0 && !c.rule.Declared && !c.exact {
			return nil, s.refute(c.guess())
		}
		for _, row := range state.misfits {
			blame(row, c.rule.Explain(c.style, cells.Bytes(int(row))))
		}
	case c.stored == c.rule.Type:
		return b.Cols[c.input], nil
	default:
		castAll(to, b.Cols[c.input], c.rule.Type, blame)
	}
	return to, nil
}

func castAll(to, from *batch.Vector, t batch.Type, blame func(row int32, reason string)) {
	to.Reset(t)
	for row := range from.Len() {
		if err := infer.Cast(to, from, row); err != nil {
			to.AppendNull()
			blame(int32(row), err.Error())
		}
	}
}

func fromOrigin(to *batch.Vector, b *batch.Batch, place int) {
	if place == LinePlace {
		to.Reset(batch.Type{Kind: batch.BigInt})
		for row := range b.Rows {
			to.Ints = append(to.Ints, b.Origin.Line(row))
		}
		return
	}
	to.Reset(batch.Type{})
	for row := range b.Rows {
		if record := b.Origin.Record(row); record == nil {
			to.AppendNull()
		} else {
			to.AppendBytes(record)
		}
	}
}

// Verify proves the guesses about the columns, or else learns better. In the
// second case the Schema is out of date, and the next one may need verifying too.
func (r *Reader) Verify(ctx context.Context, in Input, columns []int) error {
	ctx = WithWarnings(ctx, func(string) {}) // the statement's own scan gives them
	refuted := func(g guess) bool { return r.file.snapshot().refuted[g] }
	guesses := r.guesses(columns)
	if len(guesses) == 0 || r.outdated() {
		return nil
	}
	open := map[guess]bool{}
	for _, g := range guesses {
		open[g] = true
	}
	columns = slices.DeleteFunc(slices.Clone(columns), func(place int) bool {
		return place < 0 || r.Field(place) == noField || !open[r.picks[place].guess()]
	})
	if !refuted(guess{}) && !slices.ContainsFunc(guesses, refuted) {
		stream, err := r.Scan(ctx, in, Want{Columns: columns, Reject: func(context.Context, batch.Fault) error { return nil }})
		if err == nil {
			err = batch.Each(ctx, stream, func(*batch.Batch) error { return nil })
		}
		if !errors.Is(err, ErrGuess) {
			return err
		}
	}
	if refuted(guess{}) {
		return r.file.Discover(ctx, in)
	}
	names := map[string]bool{}
	for _, place := range columns {
		names[r.picks[place].name] = r.guessed(r.picks[place])
	}
	return r.file.examine(ctx, in, names)
}
