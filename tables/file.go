package tables

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"ccvfs/batch"
	"ccvfs/settings"
	"ccvfs/tables/infer"
)

// File is what is known of one version of one file, or sheet, under one set of
// settings. It learns from each complete pass, and is safe for concurrent use.
type File struct {
	declared, appended []settings.Column
	maxColumns         int
	style              *infer.Style
	metadata           map[settings.Metadata]string

	mu    sync.Mutex
	known *knowledge
}

// knowledge is a snapshot, so that a statement's plan and scan agree.
type knowledge struct {
	layout  Layout
	outline Outline
	columns []column
	// proven holds the guesses that a complete scan has borne out, and refuted those that a scan has not.
	proven, refuted map[guess]bool
	discovered      bool // the layout is not the sample's
}

// guess is that a rule holds for a whole field, counted from 1. The zero guess is that the layout has every field.
type guess struct {
	field int
	rule  infer.Rule
}

// column is one column that a file offers.
type column struct {
	name     string
	field    int // noField for a constant, or for a declared key that the file lacks
	declared *settings.Column
	style    *infer.Style
	evidence infer.Evidence
	exact    bool // the evidence is of the whole file
	appended bool
}

const noField = -1

// Open samples a file.
func Open(ctx context.Context, format Format, in Input) (*File, error) {
	in.Slice = Slice{} // every slice goes by the file's start
	var layout Layout
	err := batch.Guard(func() (err error) {
		layout, err = format.Open(ctx, in)
		return err
	})
	if err != nil {
		return nil, err
	}
	outline := layout.Outline()
	spelled := in.Settings
	if len(outline.Detected) > 0 {
		if spelled, err = spelled.With(outline.Detected...); err != nil {
			return nil, err
		}
	}
	f := &File{declared: spelled.Declared, appended: spelled.Appended, maxColumns: spelled.MaxColumns, style: infer.NewStyle(spelled)}
	if f.metadata, err = fileMetadata(ctx, format, in); err != nil {
		return nil, err
	}
	if outline.Trimmed {
		f.style.KeepPadding()
	}
	known := &knowledge{layout: layout, outline: outline}
	if known.columns, err = f.columnsOf(outline); err != nil {
		return nil, err
	}
	evidence := make([]infer.Evidence, len(known.columns))
	for i := range known.columns {
		if c := &known.columns[i]; known.untyped(c) && outline.Sample != nil {
			c.evidence.Heading = c.name
			c.evidence.ObserveAll(c.style, outline.Sample.Cols[c.field])
			c.exact, evidence[i] = outline.Whole, c.evidence
		}
	}
	f.style.Lean(evidence)
	if f.known = known; outline.Sample != nil {
		*outline.Sample = batch.Batch{} // or a table of small files would hold them all in memory
	}
	return f, nil
}

func (k *knowledge) untyped(c *column) bool {
	return c.field >= 0 && k.outline.Fields[c.field].Untyped
}

// columnsOf lists the declared columns, or else the file's own.
func (f *File) columnsOf(outline Outline) ([]column, error) {
	if len(outline.Fields) > f.maxColumns {
		return nil, fmt.Errorf("%d columns are more than maxColumns (%d)", len(outline.Fields), f.maxColumns)
	}
	own := make([]column, 0, len(outline.Fields))
	var names Names
	for _, field := range outline.Fields {
		names.Reserve(field.Name)
	}
	for i, field := range outline.Fields {
		if !field.Unlisted {
			own = append(own, column{name: names.Add(field.Name), field: i, style: f.style})
		}
	}
	if len(f.declared) == 0 {
		return f.withMetadata(own, outline)
	}
	columns := make([]column, len(f.declared))
	for i := range columns {
		declared := &f.declared[i]
		c := column{name: declared.Name, field: declared.Field, declared: declared, style: f.style}
		if declared.DateFormat != "" {
			c.style = f.style.WithDateFormats(declared.DateFormat)
		}
		switch {
		case declared.Metadata != "":
			var err error
			if c, err = f.metadataColumn(*declared, outline); err != nil {
				return nil, err
			}
		case declared.Constant.Given, len(outline.Fields) == 0:
			c.field = noField
		case outline.Keyed:
			c.field = keyFor(declared.Name, own, outline.Fields)
		case c.field >= len(outline.Fields):
			return nil, fmt.Errorf("column %s has idx %d, but the file has %d columns, counted from 0", c.name, c.field, len(outline.Fields))
		}
		columns[i] = c
	}
	return f.withMetadata(columns, outline)
}

// keyFor finds the field of a declared name. A key that is spelled just so wins over one in another case.
func keyFor(name string, own []column, fields []Field) int {
	at := slices.IndexFunc(own, func(c column) bool { return fields[c.field].Name == name })
	if at < 0 {
		at = slices.IndexFunc(own, func(c column) bool { return strings.EqualFold(c.name, name) })
	}
	if at < 0 {
		return noField
	}
	return own[at].field
}

// unreadKey finds a key that differs from a declared column's only in case, and that no column reads.
func (k *knowledge) unreadKey(c *column) (key string, found bool) {
	if !k.outline.Keyed || c.field < 0 {
		return "", false
	}
	for i, field := range k.outline.Fields {
		if strings.EqualFold(field.Name, c.name) && !slices.ContainsFunc(k.columns, func(c column) bool { return c.field == i }) {
			return field.Name, true
		}
	}
	return "", false
}

// Outline describes the file.
func (f *File) Outline() Outline { return f.snapshot().outline }

// Untyped reports whether the file holds cells whose types are inferred or declared.
func (f *File) Untyped() bool {
	return !slices.ContainsFunc(f.Outline().Fields, func(field Field) bool { return !field.Untyped && field.Metadata == "" })
}

// Spelled reports whether the file is text whose cells are all left to inference.
func (f *File) Spelled() bool {
	return f.Untyped() && len(f.declared)+len(f.appended) == 0
}

// Footprint is about the number of bytes that the File holds.
func (f *File) Footprint() int64 {
	const perFile, perField = 2048, 512
	return int64(perFile + perField*len(f.Outline().Fields))
}

func (f *File) snapshot() *knowledge {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.known
}

// learn replaces the knowledge with a changed copy.
func (f *File) learn(change func(*knowledge)) {
	f.mu.Lock()
	defer f.mu.Unlock()
	known := *f.known
	known.columns, known.proven, known.refuted = slices.Clone(known.columns), map[guess]bool{}, map[guess]bool{}
	maps.Copy(known.proven, f.known.proven)
	maps.Copy(known.refuted, f.known.refuted)
	change(&known)
	f.known = &known
}

// Complete reports whether the file is known to have no more columns than it has shown.
func (f *File) Complete() bool {
	known := f.snapshot()
	_, sampled := known.layout.(Discoverer)
	return !sampled || !f.Untyped() || known.proven[guess{}] && !known.refuted[guess{}]
}

// Discover reads the whole file for columns that its sample lacked.
func (f *File) Discover(ctx context.Context, in Input) error {
	discoverer, sampled := f.snapshot().layout.(Discoverer)
	if !sampled {
		return nil
	}
	layout, err := discoverer.Discover(ctx, in)
	if err != nil {
		return err
	}
	outline := layout.Outline()
	columns, err := f.columnsOf(outline)
	if err != nil {
		return err
	}
	f.learn(func(known *knowledge) {
		for i, c := range columns {
			if at := slices.IndexFunc(known.columns, func(old column) bool { return old.field == c.field }); at >= 0 {
				columns[i].evidence = known.columns[at].evidence
			}
		}
		*known = knowledge{layout: layout, outline: outline, columns: columns, discovered: true}
	})
	return nil
}

// examine gathers the evidence of whole columns, given by name.
func (f *File) examine(ctx context.Context, in Input, names map[string]bool) error {
	known := f.snapshot()
	var columns []column
	var fields fieldSet
	for _, c := range known.columns {
		if names[c.name] && known.untyped(&c) && !c.exact {
			columns = append(columns, c)
			fields.add(c.field)
		}
	}
	if len(columns) == 0 {
		return nil
	}
	stream, err := known.layout.Scan(ctx, in, fields.list, nil)
	if err != nil {
		return err
	}
	var mu sync.Mutex
	err = batch.Each(ctx, stream, func(b *batch.Batch) error {
		for i := range columns {
			c := &columns[i]
			evidence := infer.Evidence{Heading: c.name}
			evidence.ObserveAll(c.style, b.Cols[fields.places[c.field]])
			mu.Lock()
			c.evidence.Merge(evidence)
			mu.Unlock()
		}
		return nil
	})
	if errors.Is(err, ErrGuess) {
		if err = f.Discover(ctx, in); err == nil && f.Complete() {
			return f.examine(ctx, in, names)
		}
	}
	if err == nil {
		_, err = in.File.Check()
	}
	if err != nil {
		return err
	}
	evidence := map[string]infer.Evidence{}
	for _, c := range columns {
		evidence[c.name] = c.evidence
	}
	f.learn(func(known *knowledge) {
		for i, c := range known.columns {
			if found, ok := evidence[c.name]; ok {
				known.columns[i].evidence, known.columns[i].exact = found, true
			}
		}
	})
	return nil
}

// fieldSet is the fields that a format is asked for, each once.
type fieldSet struct {
	list   []int
	places map[int]int
}

// add returns the field's place in the list.
func (s *fieldSet) add(field int) int {
	if s.places == nil {
		s.places = map[int]int{}
	}
	if _, ok := s.places[field]; !ok {
		s.places[field], s.list = len(s.list), append(s.list, field)
	}
	return s.places[field]
}
