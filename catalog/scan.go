package catalog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"ccvfs/batch"
	"ccvfs/catalog/cache"
	"ccvfs/settings"
	"ccvfs/tables"
)

// Scan is what a statement wants from a table.
type Scan struct {
	// Columns are picked from Table.Columns, in any order, with the types the plan was made for.
	Columns []batch.Column
	// KeepFiles, if set, gets a row for each file, with the table's PerFile
	// columns in their order, and returns the rows of the files to read.
	KeepFiles func(files *batch.Batch) ([]int32, error)
	Bounds    []batch.Bound
	// SameParts makes cached rows come in the parts that reading their file gives.
	SameParts bool
	// Peek, if set, asks only for some rows near one end of a column, and only if they are at hand.
	Peek *batch.End
	// Reject, if set, receives each bad row that errorLimit lets the scan skip,
	// with the context of the part that met it. Calls may overlap.
	Reject func(ctx context.Context, bad BadRow) error
	// Progress, if set, is told of rows read, bad ones included. Calls may overlap.
	Progress func(rows int)
}

// BadRow is a row that was skipped or, as an error, failed the statement.
type BadRow struct {
	File string
	batch.Fault
	// Unit is what Line counts; empty means "line".
	Unit string
}

func (b *BadRow) Error() string {
	column := ""
	if b.Column != "" {
		column = ", column " + b.Column
	}
	return fmt.Sprintf("%s, %s %d%s: %s", b.File, cmp.Or(b.Unit, "line"), b.Line, column, b.Reason)
}

// keep lists the members that a scan reads, and their rows in t.paths.
func (t *Table) keep(scan Scan) (members []*member, rows []int32, err error) {
	if scan.KeepFiles != nil {
		rows, err = scan.KeepFiles(t.paths())
	} else {
		rows = upTo[int32](len(t.members))
	}
	members = make([]*member, 0, len(rows))
	for _, row := range rows {
		members = append(members, t.members[row])
	}
	return members, rows, err
}

// matches reports whether the scan was planned for the columns as they are now.
func (t *Table) matches(scan Scan) bool {
	return !slices.ContainsFunc(scan.Columns, func(column batch.Column) bool {
		place := t.find(column.Name)
		return place < 0 || t.columns[place].Type != column.Type
	})
}

// Scan streams the rows in file order. It, or its stream, fails with
// tables.ErrGuess when the columns turn out to be wrong: then Verify and plan again.
func (t *Table) Scan(ctx context.Context, scan Scan) (batch.Stream, error) {
	return t.scan(ctx, scan, false)
}

// Cells streams the table for the mount: like a scan of all its visible
// columns, but inferred ones hold their cells' text, so no typing pass is needed.
func (t *Table) Cells(ctx context.Context) ([]batch.Column, batch.Stream, error) {
	if _, err := t.Discover(ctx); err != nil {
		return nil, nil, err
	}
	// Text is right only where every file's cells await a type.
	t.mu.Lock()
	verbatim := !slices.ContainsFunc(piecesOf(t.members), func(p *piece) bool { return !p.file.Spelled() })
	t.mu.Unlock()
	if !verbatim {
		if err := t.Analyze(ctx); err != nil {
			return nil, nil, err
		}
	}
	var planned, columns []batch.Column
	for _, column := range t.Columns() {
		if !column.Hidden {
			if planned = append(planned, column.Column); verbatim && !column.PerFile {
				column.Type = batch.Type{}
			}
			columns = append(columns, column.Column)
		}
	}
	stream, err := t.scan(ctx, Scan{Columns: planned}, verbatim)
	return columns, stream, err
}

// scanner is one running scan.
type scanner struct {
	Scan
	table    *Table
	schema   *tables.Schema
	verbatim bool
	// places are the columns that come from the files. outputs says for each of
	// Scan.Columns where it is among those or, counting down from -1, in Table.paths.
	places, outputs []int
	bounds          []batch.Bound // on places

	read, bad atomic.Int64
	firstBad  atomic.Pointer[BadRow]
}

func (t *Table) scan(ctx context.Context, scan Scan, verbatim bool) (batch.Stream, error) {
	before := t.Columns()
	members, rows, err := t.keep(scan)
	if err != nil {
		return nil, err
	}
	promising, err := t.sampleLeaders(ctx, members)
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.gained = t.gained || len(before) != len(t.columns); err != nil {
		return nil, err
	}
	if t.gained || !t.matches(scan) {
		t.outgrown = promising
		return nil, tables.ErrGuess
	}
	s := &scanner{Scan: scan, table: t, schema: t.schema, verbatim: verbatim}
	s.locateColumns()
	pieces := make([]piece, 0, len(members)) // copies, since a later Verify gives the pieces other readers
	pathRows := make([]int, 0, len(members))
	for i, m := range members {
		if m.pieces == nil && s.Peek == nil {
			pieces, pathRows = append(pieces, piece{member: m}), append(pathRows, int(rows[i]))
			t.trusted = cmp.Or(t.trusted, t.schema)
		}
		for _, p := range m.pieces {
			pieces, pathRows = append(pieces, *p), append(pathRows, int(rows[i]))
		}
	}
	ctx, stop := context.WithCancel(ctx)
	var fetching sync.WaitGroup
	fetched := 0
	stream := batch.Concat(len(pieces), func(i int) (batch.Stream, error) {
		for ; fetched < min(i+openAtOnce, 2*i+2, len(pieces)); fetched++ {
			if p := &pieces[fetched]; p.member.source.Remote && p.member.small() && s.Peek == nil && !s.cached(p) {
				fetching.Go(func() { p.member.hold(ctx) })
			}
		}
		if len(members) >= manyFiles && pieces[i].member.tiny() {
			return &wholePart{func() (batch.Stream, error) { return s.openTiny(ctx, pieces[i], pathRows[i]) }}, nil
		}
		return s.open(ctx, &pieces[i], pathRows[i])
	})
	return batch.Finally(stream, func(complete bool) error {
		stop()
		fetching.Wait()
		return s.finish(ctx, complete)
	}), nil
}

func (s *scanner) locateColumns() {
	t := s.table
	for _, column := range s.Columns {
		place := t.find(column.Name)
		switch column := t.columns[place]; {
		case column.PerFile:
			s.outputs = append(s.outputs, -1-(place-t.own))
			continue
		case column.Name == LineColumn:
			place = tables.LinePlace
		case column.Name == RecordColumn:
			place = tables.RecordPlace
		}
		s.outputs, s.places = append(s.outputs, len(s.places)), append(s.places, place)
	}
	for _, bound := range s.Bounds {
		if bound.Column = s.outputs[bound.Column]; bound.Column >= 0 {
			s.bounds = append(s.bounds, bound)
		}
	}
}

// open streams one piece, from the column cache or from its file.
func (s *scanner) open(ctx context.Context, p *piece, pathRow int) (batch.Stream, error) {
	if !s.verbatim {
		for _, warning := range p.reader.Warnings(s.places) {
			tables.Warn(ctx, p.path()+": "+warning)
		}
	}
	warn := func(message string) { tables.Warn(ctx, p.path()+": "+message) }
	request := s.cacheRequest(p)
	request.Warn = warn
	stream, err := s.throughCache(ctx, p, request)
	if err != nil {
		return nil, err
	}
	return batch.Map(stream, func(_ context.Context, state *arranged, b *batch.Batch, emit batch.Emit) error {
		s.count(b.Rows)
		return emit(state.arrange(b, s.outputs, s.table.paths, pathRow))
	}), nil
}

func (s *scanner) throughCache(ctx context.Context, p *piece, request cache.Request) (batch.Stream, error) {
	columns := p.member.source.catalog.columns
	if s.Peek != nil {
		return columns.Peek(request, batch.End{Column: s.outputs[s.Peek.Column], High: s.Peek.High}), nil
	}
	return columns.Scan(ctx, request, func(fill *cache.Fill) (batch.Stream, error) {
		return s.readFile(tables.WithWarnings(ctx, fill.Warn), p, fill)
	})
}

func (s *scanner) cacheRequest(p *piece) cache.Request {
	if s.verbatim || !p.member.source.catalog.keepsColumns || slices.ContainsFunc(s.places, func(place int) bool { return place < 0 }) {
		return cache.Request{}
	}
	request := cache.Request{File: p.key, Rows: p.file.Outline().Rows, Size: p.member.entry.Size, Bounds: s.bounds, SameParts: s.SameParts}
	for _, place := range s.places {
		request.Columns = append(request.Columns, p.reader.Signature(place))
	}
	return request
}

func (s *scanner) cached(p *piece) bool {
	return p.member.source.catalog.columns.Has(s.cacheRequest(p))
}

func (s *scanner) readFile(ctx context.Context, p *piece, fill *cache.Fill) (batch.Stream, error) {
	m := p.member
	in, _, err := m.open(ctx, p.name)
	if err != nil {
		return nil, m.explain(p.name, nil, err)
	}
	file := in.File // so that the rest need not outlive this call
	explain := func(err error) error { return p.note(m.explain(p.name, file, err)) }
	want := tables.Want{Columns: s.places, Verbatim: s.verbatim, Reject: func(ctx context.Context, fault batch.Fault) error {
		fill.Abandon()
		return s.reject(ctx, BadRow{File: p.path(), Fault: fault, Unit: p.file.Outline().Unit})
	}}
	want.Bounds = slices.DeleteFunc(slices.Clone(s.bounds), func(bound batch.Bound) bool { return bound.Nulls })
	if len(want.Bounds) > 0 && !p.file.Untyped() {
		fill.MaySkip()
	}
	var stream batch.Stream
	if err := batch.Guard(func() (err error) { stream, err = p.reader.Scan(ctx, in, want); return err }); err != nil {
		return nil, errors.Join(explain(err), file.Close())
	}
	return batch.Finally(batch.MapErrors(tables.WarnIn(ctx, stream), explain), func(bool) error {
		if len(s.table.members) > 1 {
			m.release()
		}
		return file.Close()
	}), nil
}

// note remembers why a file could not be read, for the system table files.
func (p *piece) note(err error) error {
	if err != nil && p.key != "" && !errors.Is(err, tables.ErrGuess) && !errors.Is(err, context.Canceled) && !errors.Is(err, context.DeadlineExceeded) {
		p.member.source.catalog.faults.Put(p.key, err, int64(len(p.key)+len(err.Error())))
	}
	return err
}

func (s *scanner) count(rows int) {
	s.read.Add(int64(rows))
	if s.Progress != nil {
		s.Progress(rows)
	}
}

func (s *scanner) reject(ctx context.Context, bad BadRow) error {
	limit := s.table.Settings.ErrorLimit
	s.count(1)
	s.firstBad.CompareAndSwap(nil, &bad)
	switch count := s.bad.Add(1); {
	case limit == settings.ErrorLimit{}:
		return &bad
	case limit.Fraction == 0 && count > limit.Rows:
		return fmt.Errorf("more bad rows than errorLimit (%s) allows: %w", limit, &bad)
	case s.Reject != nil:
		return s.Reject(ctx, bad)
	}
	return nil
}

func (s *scanner) finish(ctx context.Context, complete bool) error {
	limit, bad, read := s.table.Settings.ErrorLimit, s.bad.Load(), s.read.Load()
	switch {
	case limit.Allows(bad, read) && bad > 0:
		tables.Warn(ctx, fmt.Sprintf("%s: skipped %d bad of %d rows, listed in %s.rejects; one is %v", s.table.Path, bad, read, Name, s.firstBad.Load()))
	case bad > 0 && limit.Fraction > 0 && complete:
		return fmt.Errorf("%d of %d rows are bad, more than errorLimit (%s) allows: %w", bad, read, limit, s.firstBad.Load())
	case bad > 0 && limit.Fraction > 0:
		tables.Warn(ctx, fmt.Sprintf("%s: skipped %d bad of the first %d rows; one is %v", s.table.Path, bad, read, s.firstBad.Load()))
	}
	return nil
}

// arranged is the memory in which one running part puts a file's columns beside those of its path.
type arranged struct {
	out       batch.Batch
	constants []batch.Vector
}

func (a *arranged) arrange(b *batch.Batch, outputs []int, paths func() *batch.Batch, pathRow int) *batch.Batch {
	a.out.Rows, a.out.Cols = b.Rows, batch.Resize(a.out.Cols, len(outputs))
	a.constants = batch.Resize(a.constants, len(outputs))
	for i, output := range outputs {
		if output >= 0 {
			a.out.Cols[i] = b.Cols[output]
			continue
		}
		a.constants[i].Repeat(paths().Cols[-1-output], pathRow, b.Rows)
		a.out.Cols[i] = &a.constants[i]
	}
	return &a.out
}
