// Package columnar is what Parquet and ORC share: the scan of groups of rows,
// the checks on values, nested values as JSON, block codecs, and the cutting of
// a stream into groups to write. Of this module it imports batch, settings,
// tables, tables/blocks, tables/codec, tables/infer and tables/json.
package columnar

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"ccvfs/batch"
	"ccvfs/settings"
	"ccvfs/tables"
)

// Shape says how a field is made of its kids.
type Shape uint8

// The shapes.
const (
	Scalar Shape = iota
	Struct
	List    // of its one kid
	Map     // from its first kid to its second
	Union   // one of its kids
	Variant // any JSON value, in Parquet's way
)

// Field is a node of a file's schema.
type Field struct {
	Name string
	// ID is the format's own number for the node.
	ID            int
	Shape         Shape
	Kids          []Field
	Leaf          // of a Scalar
	DecodeVariant VariantDecoder
}

// Group is a row group or a stripe.
type Group struct {
	Rows int64
	// Stride is the distance between the rows at which a cursor over Scalar
	// fields can start, or 0 if it can start only at the first.
	Stride int64
}

// File is a format's knowledge of one file. It is used concurrently.
type File interface {
	// Extremes decodes the least and the greatest value of a Scalar field in a
	// group, unfinished. It reports false if the file has none that can be trusted.
	Extremes(group int, field *Field, into *Cells) bool
	// NewCursor returns a cursor that fills the given columns.
	NewCursor(source *Source, columns []*Column) Cursor
}

// Cursor reads some columns of a file in step, and keeps its buffers from one group to the next.
type Cursor interface {
	// Start moves to a row of a group.
	Start(group int, row int64) error
	// Read fills the columns with the next rows, at least one and at most limit, and counts them.
	Read(limit int) (int, error)
}

type layout struct {
	file   File
	fields []Field
	groups []Group
}

// NewLayout describes a file. It settles the type in which each field is shown.
func NewLayout(file File, fields []Field, groups []Group, s settings.Settings) tables.Layout {
	for i := range fields {
		fields[i].settle(s.TimeZone, false)
	}
	l := layout{file, fields, groups}
	if slices.ContainsFunc(fields, Field.guessed) {
		return &guess{l}
	}
	return &l
}

func (f *Field) settle(zone *time.Location, nested bool) {
	for i := range f.Kids {
		f.Kids[i].settle(zone, true)
	}
	if f.Local {
		f.zone = zone
	}
	switch {
	case f.Shape != Scalar:
		f.shown = batch.Type{Kind: batch.JSON}
	case f.written != nil:
		f.shown, f.Nanos = *f.written, false
	case nested && f.Nanos,
		!nested && f.Type.Kind == batch.Decimal && (f.Type.Size > batch.MaxPrecision || f.Type.Scale > batch.MaxScale):
		f.shown = batch.Type{Kind: batch.Text}
	default:
		f.shown = f.Type
	}
}

// guessed reports whether the field is shown in microseconds though the file may hold finer digits.
func (f Field) guessed() bool { return f.Nanos && f.shown.Kind != batch.Text }

func (l *layout) Outline() tables.Outline {
	outline := tables.Outline{Unit: "row"}
	for _, field := range l.fields {
		outline.Fields = append(outline.Fields, tables.Field{Name: field.Name, Type: field.shown, Guessed: field.guessed()})
	}
	for _, group := range l.groups {
		outline.Rows += group.Rows
	}
	return outline
}

// guess is a layout that takes times in nanoseconds for whole microseconds, as nearly all are.
type guess struct{ layout }

// Discover reads only the guessed columns, and each only as far as its first finer digit.
func (g *guess) Discover(ctx context.Context, in tables.Input) (tables.Layout, error) {
	known := layout{g.file, slices.Clone(g.fields), g.groups}
	for i, field := range g.fields {
		if !field.guessed() {
			continue
		}
		err := batch.Each(ctx, g.scan(in, []int{i}, nil), func(*batch.Batch) error { return nil })
		if errors.Is(err, tables.ErrGuess) {
			known.fields[i].shown = batch.Type{Kind: batch.Text}
		} else if err != nil {
			return nil, err
		}
	}
	return &known, nil
}

// Damaged describes a file that breaks the rules of its format.
func Damaged(format string, args ...any) error {
	return fmt.Errorf("the file is damaged: "+format, args...)
}

// CheckDepth refuses a schema whose values would be JSON nested too deep.
func CheckDepth(depth int, s settings.Settings) error {
	if depth > s.MaxJSONDepth {
		return fmt.Errorf("a column is nested deeper than maxJsonDepth, %d", s.MaxJSONDepth)
	}
	return nil
}
