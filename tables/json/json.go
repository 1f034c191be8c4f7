// Package json reads JSON lines, arrays and objects as untyped cells, with a
// field for each key, and writes lines and arrays. It does the same for
// canal-json, and for messages of both kinds. It may import tables, its
// other subpackages and the packages below it.
package json

import (
	"bytes"
	"context"
	"errors"
	"io"
	"slices"
	"strings"

	"ccvfs/batch"
	"ccvfs/settings"
	"ccvfs/tables"
	"ccvfs/tables/blocks"
	"ccvfs/tables/codec"
)

// Format tells lines, arrays and single objects apart by content.
type Format struct{}

// layout is a file whose keys are known, as far as they matter.
type layout struct {
	framing framing
	keys    []string
	// bare says that the records are not objects, and each is the value of the one field.
	bare bool
	// changes says that the records are canal-json. The keys of its metadata come first.
	changes    bool
	inMessages bool
	// sampled says that later records may have more keys, and declared that those do not matter.
	sampled, declared bool
	outline           tables.Outline
}

// sampledLayout is a file whose later records may have more keys.
type sampledLayout struct{ *layout }

// Open takes the keys of the file's first block.
func (Format) Open(ctx context.Context, in tables.Input) (tables.Layout, error) {
	return open(ctx, in, new(layout))
}

func open(ctx context.Context, in tables.Input, l *layout) (tables.Layout, error) {
	framing, head, err := readHead(ctx, in)
	if err != nil {
		return nil, err
	}
	l.framing, l.sampled = framing, !head.Last
	if l.keys, err = l.keysIn(in, head); err != nil {
		return nil, err
	}
	if err := l.sample(in, head); err != nil {
		return nil, err
	}
	if l.outline.Rows == 0 && len(l.keys) == 0 {
		bare := &layout{framing: framing, keys: []string{"value"}, bare: true}
		if bare.sample(in, head) == nil && bare.outline.Rows > 0 {
			return bare, nil
		}
	}
	if l.declared = declares(in.Settings.Declared, l.keys); l.sampled && !l.declared {
		return sampledLayout{l}, nil
	}
	return l, nil
}

// declares reports whether there are declared columns, and each has its key.
func declares(columns []settings.Column, keys []string) bool {
	return len(columns) > 0 && !slices.ContainsFunc(columns, func(column settings.Column) bool {
		return !column.Constant.Given && !slices.ContainsFunc(keys, func(key string) bool { return strings.EqualFold(key, column.Name) })
	})
}

func readHead(ctx context.Context, in tables.Input) (framing, blocks.Block, error) {
	if whole, ok := oneBlock(in); ok {
		return detectFraming(in.Name, whole.Data, true), whole, nil
	}
	start, whole, err := readStart(in)
	if err != nil {
		return 0, blocks.Block{}, err
	}
	f := detectFraming(in.Name, start, whole)
	head, err := firstBlocks(ctx, in, f)
	return f, head, err
}

func firstBlocks(ctx context.Context, in tables.Input, f framing) (blocks.Block, error) {
	head := blocks.Block{Line: 1}
	stream, err := split(in, f, func(_ context.Context, _ *struct{}, block blocks.Block, _ batch.Emit) error {
		head.Data, head.Last = append(head.Data, block.Data...), block.Last
		return nil
	})
	if err != nil {
		return head, err
	}
	for read := 0; err == nil && !head.Last && len(head.Data) <= in.Settings.BlockSize/2; read += in.Settings.BlockSize {
		if read > blocks.Stretch(in.Settings) && len(bytes.TrimSpace(head.Data)) > 0 {
			break // the sample can do without a huge record
		}
		var part batch.Part
		if part, err = stream.Next(ctx); err == nil {
			err = part(ctx, nil)
		}
	}
	if err == io.EOF { //nolint:errorlint // a wrapped EOF is a cut file
		head.Last, err = true, nil
	}
	return head, errors.Join(err, stream.Close())
}

// makeRoom saves growing each vector step by step, which takes as long as parsing a small file.
func (p *parser) makeRoom(block blocks.Block) {
	rows := min(bytes.Count(block.Data, newline)+1, 256, batchCells/(len(p.wanted)+1))
	spans, marks := make([]batch.Span, rows*(len(p.wanted)+1)), make([]batch.Mark, rows*len(p.wanted))
	for _, v := range p.out.Cols {
		v.Spans, v.Marks, spans, marks = spans[:0:rows], marks[:0:rows], spans[rows:], marks[rows:]
	}
	p.records = spans[:0]
}

// keysIn lists the layout's keys, and then the others that a block has.
func (l *layout) keysIn(in tables.Input, block blocks.Block) ([]string, error) {
	p := parser{learning: true}
	p.init(l, in.Settings, nil)
	p.makeRoom(block)
	err := p.parse(block, func(*batch.Batch) error { return nil })
	return p.keys, err
}

// sample fills in the outline.
func (l *layout) sample(in tables.Input, head blocks.Block) error {
	l.outline = tables.Outline{Keyed: true, Unit: "line", Sample: new(batch.Batch)}
	var p parser
	p.init(l, in.Settings, tables.AllFields(len(l.keys)))
	p.makeRoom(head)
	size := in.Size()
	if in.Codec != codec.None {
		size *= 8 // as JSON tends to shrink
	}
	errEnough := errors.New("enough")
	err := p.parse(head, func(b *batch.Batch) error {
		l.outline.Sample.Rows, l.outline.Sample.Cols, l.outline.Rows = b.Rows, b.Cols, int64(b.Rows)
		b.Cols = nil // the parser has no more use for them
		if l.outline.Whole = head.Last && p.done == len(head.Data); !l.outline.Whole {
			l.outline.Rows = max(l.outline.Rows, l.outline.Rows*size/int64(p.done+1))
		}
		return errEnough
	})
	if l.describeKeys(); errors.Is(err, errEnough) {
		return nil
	}
	return err
}

// describeKeys gives the outline a field, and the sample a vector, for each key that has none yet.
func (l *layout) describeKeys() {
	sample := *l.outline.Sample
	sample.Cols, l.outline.Sample = slices.Clip(sample.Cols), &sample
	var nulls batch.Vector
	for nulls.Len() < sample.Rows && len(sample.Cols) < len(l.keys) {
		nulls.AppendNull()
	}
	l.outline.Fields = make([]tables.Field, len(l.keys))
	for i, key := range l.keys {
		l.outline.Fields[i] = fieldOf(key)
		if i >= len(sample.Cols) {
			sample.Cols = append(sample.Cols, &nulls)
		}
	}
}

func fieldOf(key string) tables.Field {
	if metadata, ok := strings.CutPrefix(key, metadataMark); ok {
		return tables.Field{Untyped: true, Unlisted: true, Metadata: settings.Metadata(metadata)}
	}
	return tables.Field{Name: key, Untyped: true}
}

func (l *layout) Outline() tables.Outline { return l.outline }

func (l *layout) Scan(_ context.Context, in tables.Input, fields []int, _ []batch.Bound) (batch.Stream, error) {
	parse := func(_ context.Context, p *parser, block blocks.Block, emit batch.Emit) error {
		if p.layout == nil {
			p.init(l, in.Settings, fields)
			p.makeRoom(block)
		}
		return p.parse(block, emit)
	}
	if whole, ok := oneBlock(in); ok {
		return batch.Map(batch.Of(nil), func(ctx context.Context, p *parser, _ *batch.Batch, emit batch.Emit) error {
			return parse(ctx, p, whole, emit)
		}), nil
	}
	return split(in, l.framing, parse)
}

// Discover lists new keys in the order of their first use.
func (s sampledLayout) Discover(ctx context.Context, in tables.Input) (tables.Layout, error) {
	// Each block's new keys travel as a batch, so that they can be merged in order.
	stream, err := split(in, s.framing, func(_ context.Context, names *batch.Vector, block blocks.Block, emit batch.Emit) error {
		keys, err := s.keysIn(in, block)
		if err != nil || len(keys) == len(s.keys) {
			return err
		}
		names.Reset(batch.Type{})
		for _, key := range keys[len(s.keys):] {
			names.AppendString(key)
		}
		return emit(&batch.Batch{Rows: names.Len(), Cols: []*batch.Vector{names}})
	})
	if err != nil {
		return nil, err
	}
	l, added := *s.layout, map[string]bool{}
	l.keys, l.sampled = slices.Clip(l.keys), false
	err = batch.InOrder(ctx, stream, func(b *batch.Batch) error {
		for row := range b.Rows {
			if key := string(b.Cols[0].Bytes(row)); !added[key] {
				added[key], l.keys = true, append(l.keys, key)
			}
		}
		return checkWidth(len(l.keys), in.Settings.MaxColumns)
	})
	l.describeKeys()
	return &l, err
}
