package parquet

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"math/bits"

	"github.com/parquet-go/parquet-go/format"

	"ccvfs/batch"
	"ccvfs/tables/columnar"
)

// pages reads the pages of one leaf, a column chunk at a time.
type pages struct {
	*leaf
	field        *columnar.Field
	source       *columnar.Source
	decompressor *columnar.Decompressor

	window columnar.Window
	chunk  *chunkMetaData
	header format.PageHeader
	unread int64 // entries in the chunk's later pages

	dictionary     columnar.Cells
	dictionaryPage []byte
	dictionaryOf   *chunkMetaData

	// The current data page.
	left                     int // entries: values, NULLs and empty lists
	repetitions, definitions hybrid
	coded                    bool // the values are in codes, not in plain
	codes                    hybrid
	plain                    []byte
	buffer                   []byte
	transcoder               transcoder
}

// readHeader reads the header of the page at which a window stands.
func readHeader(window *columnar.Window, header *format.PageHeader) error {
	for want := 256; ; want *= 16 {
		data, err := window.Peek(want)
		if err != nil {
			return err
		}
		*header = format.PageHeader{}
		size, err := decodeThrift(data, header)
		if err == nil {
			return window.Skip(size)
		}
		if !errors.Is(err, io.ErrUnexpectedEOF) || len(data) < want || want >= 16<<20 {
			return columnar.Damaged("the page header at byte %d cannot be read: %v", window.Offset(), err)
		}
	}
}

// entries counts the levels of a page.
func entries(header *format.PageHeader) int {
	switch header.Type {
	case format.DataPage:
		return int(header.DataPageHeader.V.NumValues)
	case format.DataPageV2:
		return int(header.DataPageHeaderV2.V.NumValues)
	}
	return 0
}

// fill moves on to a page that has entries left.
func (p *pages) fill() error {
	for p.left == 0 {
		if err := readHeader(&p.window, &p.header); err != nil {
			return err
		}
		if err := p.load(); err != nil {
			return err
		}
	}
	return nil
}

// load reads the page whose header was just read.
func (p *pages) load() error {
	stored, err := p.window.Take(int(p.header.CompressedPageSize))
	if err != nil {
		return err
	}
	if p.header.CRC != 0 && uint32(p.header.CRC) != crc32.ChecksumIEEE(stored) {
		return columnar.Damaged("a page does not match its checksum")
	}
	if p.left = entries(&p.header); p.left < 0 || int64(p.left) > p.unread {
		return columnar.Damaged("a page has %d values, where %d are left", p.left, p.unread)
	}
	p.unread -= int64(p.left)
	switch size := int(p.header.UncompressedPageSize); {
	case p.header.Type == format.DictionaryPage:
		return p.loadDictionary(stored, size)
	case p.left == 0:
		return nil
	case p.header.Type == format.DataPage:
		return p.loadV1(&p.header.DataPageHeader.V, stored, size)
	default:
		return p.loadV2(&p.header.DataPageHeaderV2.V, stored, size)
	}
}

func (p *pages) loadDictionary(stored []byte, size int) error {
	p.dictionaryOf = nil
	data, err := p.expand(&p.dictionaryPage, stored, size)
	if err != nil {
		return err
	}
	if p.chunk.Codec == format.Uncompressed { // it must outlast the window's buffer
		p.dictionaryPage = append(p.dictionaryPage[:0], data...)
		data = p.dictionaryPage
	}
	if _, err := p.decode(&p.dictionary, p.field.Type, data, int(p.header.DictionaryPageHeader.V.NumValues)); err != nil {
		return err
	}
	if err := p.field.Finish(&p.dictionary); err != nil {
		return err
	}
	p.dictionaryOf = p.chunk
	return nil
}

func (p *pages) loadV1(header *format.DataPageHeader, stored []byte, size int) error {
	data, err := p.expand(&p.buffer, stored, size)
	if err != nil {
		return err
	}
	for _, part := range [...]struct {
		levels   *hybrid
		highest  uint32
		encoding format.Encoding
	}{{&p.repetitions, p.repeats, header.RepetitionLevelEncoding}, {&p.definitions, p.defined, header.DefinitionLevelEncoding}} {
		var runs []byte
		if part.highest > 0 {
			if part.encoding != format.RLE {
				return fmt.Errorf("levels in encoding %s are not supported", part.encoding)
			}
			if runs, data, err = cutSized(data); err != nil {
				return err
			}
		}
		p.startLevels(part.levels, runs, part.highest)
	}
	return p.startValues(header.Encoding, data)
}

func (p *pages) loadV2(header *format.DataPageHeaderV2, stored []byte, size int) (err error) {
	split := int(header.RepetitionLevelsByteLength)
	end := split + int(header.DefinitionLevelsByteLength)
	if split < 0 || end < split || end > len(stored) {
		return columnar.Short()
	}
	p.startLevels(&p.repetitions, stored[:split], p.repeats)
	p.startLevels(&p.definitions, stored[split:end], p.defined)
	data := stored[end:]
	if header.IsCompressed.V || !header.IsCompressed.Valid {
		if data, err = p.expand(&p.buffer, data, size-end); err != nil {
			return err
		}
	}
	return p.startValues(header.Encoding, data)
}

// cutSized splits off a value that follows its length.
func cutSized(data []byte) (value, rest []byte, err error) {
	var span [1]batch.Span
	end := findSpans(span[:], data)
	if end > len(data) {
		return nil, nil, columnar.Short()
	}
	return data[4:end], data[end:], nil
}

func (p *pages) startLevels(levels *hybrid, runs []byte, highest uint32) {
	if highest == 0 {
		levels.resetConstant(p.left)
	} else {
		levels.reset(runs, bits.Len32(highest))
	}
}

func (p *pages) startValues(encoding format.Encoding, data []byte) (err error) {
	p.coded, p.plain = encoding == format.RLEDictionary || encoding == format.PlainDictionary, data //nolint:staticcheck // old files have it
	switch {
	case len(data) == 0: // every entry is NULL
		p.codes.reset(nil, 0)
	case p.coded && p.dictionaryOf != p.chunk:
		return columnar.Damaged("a column lacks its dictionary")
	case p.coded:
		p.codes.reset(data[1:], int(data[0]))
	case p.physical == format.Boolean && encoding == format.Plain:
		p.codes.resetPacked(data)
	case p.physical == format.Boolean && encoding == format.RLE:
		data, _, err = cutSized(data)
		p.codes.reset(data, 1)
	case encoding != format.Plain:
		p.plain, err = p.transcoder.toPlain(p.leaf, encoding, data, p.left, p.source.Limit(len(data)))
	}
	return err
}

// values makes c the next n values of the page, finished.
func (p *pages) values(c *columnar.Cells, n int) (err error) {
	if n == 0 || !p.coded && p.physical != format.Boolean {
		if c.Reset(p.field.Type); n > 0 {
			p.plain, err = p.decode(c, p.field.Type, p.plain, n)
		}
		if err != nil {
			return err
		}
		return p.field.Finish(c)
	}
	codes, err := p.codes.take(n)
	if err != nil {
		return err
	}
	if p.coded {
		return c.Lookup(&p.dictionary, codes)
	}
	c.Reset(p.field.Type)
	c.Ints = batch.Resize(c.Ints, n)
	for i, bit := range codes {
		c.Ints[i] = int64(bit & 1)
	}
	return nil
}

var codecs = [...]columnar.Codec{
	format.Snappy: columnar.Snappy, format.Gzip: columnar.Gzip, format.Brotli: columnar.Brotli,
	format.Lz4: columnar.LZ4, format.Zstd: columnar.Zstd, format.Lz4Raw: columnar.LZ4,
}

// expand decompresses, if need be, into a buffer.
func (p *pages) expand(buffer *[]byte, stored []byte, size int) ([]byte, error) {
	codec := p.chunk.Codec
	switch {
	case codec == format.Uncompressed || len(stored) == 0:
		return stored, nil
	case codec < 0 || int(codec) >= len(codecs) || codec == format.LZO:
		return nil, fmt.Errorf("codec %s is not supported", codec)
	case size < 0 || size > p.source.Limit(len(stored)):
		return nil, columnar.TooLarge("a page")
	}
	*buffer = columnar.Buffer(*buffer, size)
	if codec == format.Lz4 && p.expandFrames(*buffer, stored) {
		return *buffer, nil
	}
	data, err := p.decompressor.Decompress(codecs[codec], *buffer, stored)
	if err == nil && len(data) != size {
		err = columnar.Short()
	}
	return data, err
}

// expandFrames tries Hadoop's framing of LZ4, which only some writers mean by that codec.
func (p *pages) expandFrames(dst, src []byte) bool {
	for len(src) >= 8 {
		size, stored := int(binary.BigEndian.Uint32(src)), int(binary.BigEndian.Uint32(src[4:]))
		if size > len(dst) || stored > len(src)-8 {
			return false
		}
		if block, err := p.decompressor.Decompress(columnar.LZ4, dst[:size], src[8:8+stored]); err != nil || len(block) != size {
			return false
		}
		dst, src = dst[size:], src[8+stored:]
	}
	return len(dst) == 0 && len(src) == 0
}
