package columnar

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"

	"ccvfs/batch"
	"ccvfs/tables"
)

const (
	batchRows  = 4096
	batchBytes = 8 << 20
	// probeRows is the size of a part's first batch, which shows how large the values are.
	probeRows = 16

	// A file with fewer than fewGroups is split into about twice as many parts, of at least leastPartRows.
	fewGroups     = 8
	leastPartRows = 256 << 10
)

// stretch is the rows of one part.
type stretch struct {
	group      int
	start, end int64 // within the group
	before     int64 // the rows of the file before the group
	parts      int64 // of the group
}

type scan struct {
	*layout
	in        tables.Input
	wanted    []int
	stretches []stretch
	readers   batch.Locals[reader]
}

func (l *layout) Scan(_ context.Context, in tables.Input, fields []int, bounds []batch.Bound) (batch.Stream, error) {
	return l.scan(in, fields, bounds), nil
}

func (l *layout) scan(in tables.Input, fields []int, bounds []batch.Bound) *scan {
	s := &scan{layout: l, in: in, wanted: fields}
	var before int64
	all := l.Outline().Rows
	first, end := in.Slice.From.Lines, cmp.Or(in.Slice.To.Lines, all)
	for g, group := range l.groups {
		if in.OfferSeam != nil && group.Rows > 0 {
			in.OfferSeam(tables.Seam{Offset: int64(float64(in.Size()) * float64(before) / float64(all)), Lines: before})
		}
		excludes := func(bound batch.Bound) bool { return l.excludes(g, &l.fields[fields[bound.Column]], bound) }
		if group.Rows > 0 && first <= before && before < end && !slices.ContainsFunc(bounds, excludes) {
			step := s.partRows(group)
			for start := int64(0); start < group.Rows; start += step {
				s.stretches = append(s.stretches, stretch{g, start, min(start+step, group.Rows), before, (group.Rows + step - 1) / step})
			}
		}
		before += group.Rows
	}
	return s
}

// partRows does not depend on the number of workers, so that a job can resume on another machine.
func (s *scan) partRows(group Group) int64 {
	nested := slices.ContainsFunc(s.wanted, func(i int) bool { return s.fields[i].Shape != Scalar })
	if nested || group.Stride == 0 || len(s.groups) >= fewGroups {
		return group.Rows
	}
	parts := max(1, min(group.Rows/leastPartRows, int64(2*fewGroups/len(s.groups))))
	return (group.Rows/parts/group.Stride + 1) * group.Stride
}

// excludes reports whether the statistics of a group rule out every row within a bound.
func (l *layout) excludes(group int, field *Field, bound batch.Bound) bool {
	var extremes Cells
	extremes.Reset(field.Type)
	if field.Shape != Scalar || field.zone != nil || field.shown.Kind != field.Type.Kind || !l.file.Extremes(group, field, &extremes) {
		return false
	}
	extremes.Nanos = nil // bounds are whole microseconds
	if field.Finish(&extremes) != nil || len(extremes.Faults) > 0 {
		return false
	}
	return bound.Low != nil && less(&extremes.Vector, 1, bound.Low, 0) || bound.High != nil && less(bound.High, 0, &extremes.Vector, 0)
}

func (s *scan) Next(context.Context) (batch.Part, error) {
	if len(s.stretches) == 0 {
		return nil, io.EOF
	}
	next := s.stretches[0]
	s.stretches = s.stretches[1:]
	return func(ctx context.Context, emit batch.Emit) error {
		r := s.readers.Take()
		defer s.readers.Give(r)
		if r.cursor == nil {
			r.init(s)
		}
		return r.run(ctx, next, emit)
	}, nil
}

func (*scan) Close() error { return nil }

// reader is the state of one worker.
type reader struct {
	source     *Source
	cursor     Cursor
	columns    []*Column
	values     []*Cells // of each column: its own cells, or its JSON
	firstRows  int
	all, sound batch.Batch
	origin     origin
}

func (r *reader) init(s *scan) {
	r.source, r.firstRows = NewSource(s.in), batchRows
	for _, i := range s.wanted {
		column := newColumn(&s.fields[i])
		values := &column.Cells
		if column.Shape != Scalar {
			values = new(Cells)
		}
		if column.shown.Kind.HasSpans() {
			r.firstRows = probeRows
		}
		r.columns, r.values, r.all.Cols = append(r.columns, column), append(r.values, values), append(r.all.Cols, &values.Vector)
	}
	r.cursor = s.file.NewCursor(r.source, r.columns)
}

func (r *reader) run(ctx context.Context, s stretch, emit batch.Emit) error {
	r.source.parts = s.parts
	if err := r.cursor.Start(s.group, s.start); err != nil {
		return fmt.Errorf("from row %d: %w", s.before+s.start+1, err)
	}
	limit := int64(r.firstRows)
	for row := s.start; row < s.end; row += int64(r.all.Rows) {
		if err := context.Cause(ctx); err != nil {
			return err
		}
		if err := r.read(int(min(limit, s.end-row))); err != nil {
			return fmt.Errorf("from row %d: %w", s.before+row+1, err)
		}
		if err := emit(r.withoutFaults(s.before + row + 1)); err != nil {
			return err
		}
		limit = max(1, min(batchRows, int64(r.all.Rows)*batchBytes/(r.source.spent+1)))
	}
	return nil
}

func (r *reader) read(limit int) (err error) {
	r.source.Refund()
	if r.all.Rows, err = r.cursor.Read(limit); err != nil {
		return err
	}
	for i, column := range r.columns {
		if column.Shape != Scalar {
			if err := column.render(r.values[i], r.all.Rows, r.source); err != nil {
				return column.Blame(err)
			}
		}
	}
	return nil
}

// withoutFaults returns the rows just read, less those that hold a faulty value.
func (r *reader) withoutFaults(first int64) *batch.Batch {
	o := &r.origin
	*o = origin{first: first}
	faulty := slices.ContainsFunc(r.values, func(c *Cells) bool { return len(c.Faults) > 0 })
	if !faulty {
		r.all.Origin = o
		return &r.all
	}
	for row := range r.all.Rows {
		if i := slices.IndexFunc(r.values, func(c *Cells) bool { return c.Faults[row] != "" }); i >= 0 {
			o.faults = append(o.faults, batch.Fault{Line: first + int64(row), Column: r.columns[i].Name, Reason: r.values[i].Faults[row]})
		} else {
			o.kept = append(o.kept, int32(row))
		}
	}
	r.sound.Gather(&r.all, o.kept)
	r.sound.Origin = o
	return &r.sound
}

type origin struct {
	first  int64
	kept   []int32 // nil when every row is
	faults []batch.Fault
}

func (o *origin) Line(row int) int64 {
	if o.kept != nil {
		row = int(o.kept[row])
	}
	return o.first + int64(row)
}

func (*origin) Record(int) []byte { return nil }

func (o *origin) Unread() []batch.Fault { return o.faults }
