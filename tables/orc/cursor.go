package orc

import (
	"errors"

	"ccvfs/tables/columnar"
)

// The kinds of stream that are used.
const (
	presentStream    = 0
	dataStream       = 1
	lengthStream     = 2
	dictionaryStream = 3
	secondaryStream  = 5
	indexStream      = 6
)

// The encodings of a column are made of these flags.
const (
	encodedByDictionary = 1
	encodedInVersion2   = 2
)

// storage is how one column is stored in one stripe.
type storage struct {
	streams  [indexStream + 1]columnar.Range
	encoding message
}

type cursor struct {
	blocks
	roots  []*reader
	ranges []columnar.Range

	// The current stripe.
	storage  []storage // by column id
	zoneName string
}

func (f *file) NewCursor(source *columnar.Source, columns []*columnar.Column) columnar.Cursor {
	return &cursor{file: f, source: source, roots: f.newReaders(columns)}
}

func (f *file) newReaders(columns []*columnar.Column) []*reader {
	readers := make([]*reader, len(columns))
	for i, column := range columns {
		readers[i] = &reader{Column: column, kind: f.kinds[column.ID], kids: f.newReaders(column.Kids)}
	}
	return readers
}

func (c *cursor) Start(group int, row int64) error {
	if len(c.roots) == 0 {
		return nil
	}
	if err := c.readStripeFooter(c.stripes[group]); err != nil {
		return err
	}
	c.ranges = c.ranges[:0]
	for _, r := range c.roots {
		if err := c.expect(r); err != nil {
			return r.Blame(err)
		}
	}
	if err := c.source.Expect(c.ranges); err != nil {
		return err
	}
	for _, r := range c.roots {
		if err := c.start(r, row); err != nil {
			return r.Blame(err)
		}
	}
	return nil
}

func (c *cursor) readStripeFooter(s stripe) error {
	footer, err := c.readMessage(s.footer)
	if err != nil {
		return err
	}
	c.storage, c.zoneName = c.storage[:0], string(footer.bytes(stripeFooterZone))
	for encoding := range footer.all(stripeFooterEncodings) {
		if len(c.storage) < len(c.kinds) {
			c.storage = append(c.storage, storage{encoding: encoding.bytes})
		}
	}
	if len(c.storage) < len(c.kinds) {
		return columnar.Damaged("a stripe has %d of %d columns", len(c.storage), len(c.kinds))
	}
	offset := s.start
	for stream := range footer.all(stripeFooterStreams) {
		span := columnar.Range{Start: offset, End: offset + stream.bytes.number(streamLength)}
		if offset = span.End; offset > s.footer.Start || stream.bytes.check() != nil {
			return columnar.Damaged("a stream is not within its stripe")
		}
		if column, kind := stream.bytes.number(streamColumn), stream.bytes.number(streamKind); column < int64(len(c.kinds)) && kind <= indexStream {
			c.storage[column].streams[kind] = span
		}
	}
	return nil
}

func (c *cursor) expect(r *reader) error {
	if c.encrypted[r.ID] {
		return errors.New("encrypted ORC cannot be read")
	}
	for _, span := range c.storage[r.ID].streams[:indexStream] {
		if span.End > span.Start {
			c.ranges = append(c.ranges, span)
		}
	}
	for _, kid := range r.kids {
		if err := c.expect(kid); err != nil {
			return err
		}
	}
	return nil
}

// start moves a column to a row: by the row index where that works, and otherwise by reading up to it.
func (c *cursor) start(r *reader, row int64) error {
	if row > 0 {
		index, err := c.readMessage(c.storage[r.ID].streams[indexStream])
		if err != nil {
			return err
		}
		entry, found := index.nth(indexEntries, int(row/c.indexStride))
		at := &positions{numbers: entry.bytes.numbers(entryPositions)}
		if found && r.open(c, at) == nil && !at.missing && len(at.numbers) == 0 {
			return nil
		}
	}
	err := r.open(c, nil)
	for ; row > 0 && err == nil; row -= skipRows {
		c.source.Refund()
		err = r.read(c.source, int(min(row, skipRows)))
	}
	return err
}

const skipRows = 1024

func (c *cursor) Read(limit int) (int, error) {
	for _, r := range c.roots {
		if err := r.read(c.source, limit); err != nil {
			return 0, r.Blame(err)
		}
	}
	return limit, nil
}
