package parquet

import (
	"cmp"
	"slices"
	"sync"

	"github.com/parquet-go/parquet-go/format"

	"ccvfs/batch"
	"ccvfs/tables/columnar"
)

type cursor struct {
	*file
	source       *columnar.Source
	decompressor columnar.Decompressor
	columns      []*columnar.Column
	readers      [][]*reader // of each column, one for each of its leaves
	ranges       []columnar.Range
}

// reader fills one Scalar column.
type reader struct {
	pages
	position int // among the leaves
	cells    *columnar.Cells
	nulls    batch.Nulls
	nested
}

func (f *file) NewCursor(source *columnar.Source, columns []*columnar.Column) columnar.Cursor {
	c := &cursor{file: f, source: source, columns: columns}
	for _, column := range columns {
		c.readers = append(c.readers, c.appendReaders(nil, column))
	}
	return c
}

func (c *cursor) appendReaders(readers []*reader, column *columnar.Column) []*reader {
	for _, kid := range column.Kids {
		readers = c.appendReaders(readers, kid)
	}
	if column.Shape != columnar.Scalar {
		return readers
	}
	at := c.nodes[column.ID].leaf
	return append(readers, &reader{
		leaf: &c.leaves[at], field: column.Field, source: c.source, decompressor: &c.decompressor,
		position: at, cells: &column.Cells,
	})
}

func (f *file) rangeOf(meta *chunkMetaData) columnar.Range {
	start := meta.DataPageOffset
	if at := meta.DictionaryPageOffset; at > 0 && (at < start || start == 0) {
		start = at
	}
	const uncounted = 100 // early writers left the dictionary's header out of the size
	end := start + meta.TotalCompressedSize
	return columnar.Range{Start: start, End: max(end, min(end+uncounted, f.dataEnd))}
}

func (c *cursor) Start(group int, row int64) error {
	chunks := c.RowGroups[group].Columns
	c.ranges = c.ranges[:0]
	for i, readers := range c.readers {
		for _, r := range readers {
			if chunks[r.position].CryptoMetadata.Value != nil {
				return c.columns[i].Blame(errEncrypted)
			}
			c.ranges = append(c.ranges, c.rangeOf(&chunks[r.position].MetaData))
		}
	}
	if err := c.source.Expect(c.ranges); err != nil {
		return err
	}
	for i, readers := range c.readers {
		for _, r := range readers {
			if err := c.seek(r, &chunks[r.position].MetaData, row); err != nil {
				return c.columns[i].Blame(err)
			}
		}
	}
	return nil
}

// Read ends a batch where a page ends, so that vectors can borrow text from pages and dictionaries.
func (c *cursor) Read(limit int) (int, error) {
	for i, column := range c.columns {
		if r := c.readers[i][0]; column.Shape == columnar.Scalar {
			if err := r.fill(); err != nil {
				return 0, column.Blame(err)
			}
			limit = min(limit, r.left)
		}
	}
	for i, column := range c.columns {
		var err error
		if column.Shape == columnar.Scalar {
			err = c.readers[i][0].readFlat(limit)
		} else {
			err = c.readNested(column, c.readers[i], limit)
		}
		if err != nil {
			return 0, column.Blame(err)
		}
	}
	return limit, nil
}

// readFlat reads rows of the current page.
func (r *reader) readFlat(rows int) error {
	r.left -= rows
	r.nulls = r.nulls[:0]
	full, err := r.definitions.skipEqual(r.defined, rows)
	if !full && err == nil {
		var levels []uint32
		levels, err = r.definitions.take(rows)
		r.nulls = findNulls(r.nulls, levels, r.defined)
	}
	if err != nil {
		return err
	}
	if err := r.values(r.cells, rows-r.nulls.Count()); err != nil {
		return err
	}
	r.cells.Spread(r.nulls, rows)
	return nil
}

// findNulls lists, in dst's memory, the rows whose level is not the one that stands for a value.
func findNulls(dst batch.Nulls, levels []uint32, present uint32) batch.Nulls {
	dst = dst[:0]
	for chunk := range slices.Chunk(levels, 64) {
		var word uint64
		for _, level := range chunk {
			var null uint64
			if level != present {
				null = 1 << 63
			}
			word = word>>1 | null
		}
		dst = append(dst, word>>(64-len(chunk)))
	}
	return dst
}

// directory lists the data pages of a flat column chunk, as far as anyone has needed them.
type directory struct {
	sync.Mutex
	pages []place
}

// place is the start of a page, or the end of the last that is known.
type place struct{ offset, row int64 }

// seek moves a reader to a row of a chunk.
func (c *cursor) seek(r *reader, meta *chunkMetaData, row int64) error {
	whole := c.rangeOf(meta)
	r.window.Open(c.source, whole)
	r.chunk, r.unread, r.left, r.pendingRepetitions, r.pendingDefinitions = meta, meta.NumValues, 0, nil, nil
	if row == 0 {
		return nil
	}
	if r.dictionaryOf != meta {
		err := readHeader(&r.window, &r.header)
		if err == nil && r.header.Type == format.DictionaryPage {
			err = r.load()
		}
		if err != nil {
			return err
		}
	}
	known, _ := c.directories.LoadOrStore(meta, &directory{pages: []place{{offset: whole.Start}}})
	page, err := known.(*directory).find(&r.pages, whole.End, row)
	if err != nil {
		return err
	}
	r.window.Open(c.source, columnar.Range{Start: page.offset, End: whole.End})
	r.unread -= page.row
	for skip := row - page.row; skip > 0 && err == nil; {
		if err = r.fill(); err == nil {
			rows := int(min(skip, int64(r.left), 4096))
			skip, err = skip-int64(rows), r.readFlat(rows)
		}
	}
	return err
}

// find returns the page that holds a row. It borrows the window of p.
func (d *directory) find(p *pages, end, row int64) (place, error) {
	d.Lock()
	defer d.Unlock()
	last := d.pages[len(d.pages)-1]
	p.window.Open(p.source, columnar.Range{Start: last.offset, End: end})
	for last.row <= row {
		if err := readHeader(&p.window, &p.header); err != nil {
			return place{}, err
		}
		if err := p.window.Skip(int(p.header.CompressedPageSize)); err != nil {
			return place{}, err
		}
		last = place{p.window.Offset(), last.row + int64(max(0, entries(&p.header)))}
		d.pages = append(d.pages, last)
	}
	after, _ := slices.BinarySearchFunc(d.pages, row+1, func(p place, row int64) int { return cmp.Compare(p.row, row) })
	return d.pages[after-1], nil
}
