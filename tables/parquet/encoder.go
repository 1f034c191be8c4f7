package parquet

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"math/big"
	"math/bits"
	"slices"

	"github.com/parquet-go/bitpack/unsafecast"
	"github.com/parquet-go/parquet-go/encoding/rle"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"ccvfs/batch"
	"ccvfs/batch/column"
	"ccvfs/tables/columnar"
)

const pageBytes = 1 << 20

// encoder makes row groups. Until Commit, offsets count from the start of out.
type encoder struct {
	*writer
	group format.RowGroup
	out   []byte

	compressor             columnar.Compressor
	dictionary             column.Dictionary
	page, runs, compressed []byte
}

func (e *encoder) Encode(chunks []columnar.Chunk) error {
	e.out, e.group = e.out[:0], format.RowGroup{Columns: make([]format.ColumnChunk, len(chunks))}
	for i := range chunks {
		meta := &e.group.Columns[i].MetaData
		if err := e.encodeChunk(&chunks[i], &e.footer.Schema[i+1], meta); err != nil {
			return fmt.Errorf("column %s: %w", chunks[i].Name, err)
		}
		e.group.NumRows = meta.NumValues
		e.group.TotalByteSize += meta.TotalUncompressedSize
	}
	e.group.TotalCompressedSize = int64(len(e.out))
	return nil
}

func (e *encoder) encodeChunk(chunk *columnar.Chunk, element *format.SchemaElement, meta *format.ColumnMetaData) error {
	values := &chunk.Values
	*meta = format.ColumnMetaData{
		Type: element.Type.V, Encoding: []format.Encoding{format.Plain, format.RLE}, PathInSchema: []string{element.Name},
		Codec: e.pageCodec(), NumValues: int64(chunk.Rows), Statistics: format.Statistics{NullCount: int64(chunk.Rows - values.Len())},
	}
	distinct, encoding := values, format.Plain
	if meta.Type != format.Boolean && e.dictionary.Build(values) {
		distinct, encoding = &e.dictionary.Entries, format.RLEDictionary
		meta.Encoding, meta.DictionaryPageOffset = append(meta.Encoding, encoding), int64(len(e.out))
		e.page = appendPlain(e.page[:0], element, distinct, 0, distinct.Len())
		header := format.DictionaryPageHeader{NumValues: int32(distinct.Len()), Encoding: format.Plain}
		if err := e.endPage(format.PageHeader{Type: format.DictionaryPage, DictionaryPageHeader: thrift.New(header)}, meta); err != nil {
			return err
		}
	}
	if extremes := columnar.Extremes(distinct); extremes != nil {
		if extremes.Type.Kind == batch.Time && (extremes.Ints[0] < 0 || extremes.Ints[1] >= batch.Day) {
			return fmt.Errorf("times run from %s to %s, but Parquet holds only times of day: cast them to text",
				extremes.AppendShortText(nil, 0), extremes.AppendShortText(nil, 1))
		}
		meta.Statistics.MinValue, meta.Statistics.MaxValue = statistic(element, extremes, 0), statistic(element, extremes, 1)
	}
	meta.DataPageOffset = int64(len(e.out))
	return e.encodePages(chunk, element, encoding, meta)
}

func statistic(element *format.SchemaElement, v *batch.Vector, row int) []byte {
	plain := appendPlain(nil, element, v, row, row+1)
	if element.Type.V == format.ByteArray {
		return plain[4:]
	}
	return plain
}

func (e *encoder) encodePages(chunk *columnar.Chunk, element *format.SchemaElement, encoding format.Encoding, meta *format.ColumnMetaData) (err error) {
	pages := 1
	if encoding == format.Plain {
		pages += (len(chunk.Values.Data) + 8*chunk.Values.Len() - 1) / pageBytes
	}
	start, rowsLeft := 0, chunk.Rows
	for nulls := range slices.Chunk(chunk.Nulls, (len(chunk.Nulls)+pages-1)/pages) {
		rows, nullCount := min(rowsLeft, 64*len(nulls)), nulls.Count()
		end := start + rows - nullCount
		e.runs = appendDefinitions(e.runs[:0], nulls, rows)
		e.page = appendSized(e.page[:0], e.runs)
		if encoding == format.Plain {
			e.page = appendPlain(e.page, element, &chunk.Values, start, end)
		} else {
			packing := rle.Encoding{BitWidth: max(1, bits.Len(uint(e.dictionary.Entries.Len()-1)))}
			if e.runs, err = packing.EncodeInt32(e.runs, unsafecast.Slice[int32](e.dictionary.Codes[start:end])); err != nil {
				return err
			}
			e.page = append(append(e.page, byte(packing.BitWidth)), e.runs...)
		}
		header := format.DataPageHeader{
			NumValues: int32(rows), Encoding: encoding, DefinitionLevelEncoding: format.RLE, RepetitionLevelEncoding: format.RLE,
			Statistics: format.Statistics{NullCount: int64(nullCount)},
		}
		if err := e.endPage(format.PageHeader{Type: format.DataPage, DataPageHeader: thrift.New(header)}, meta); err != nil {
			return err
		}
		start, rowsLeft = end, rowsLeft-rows
	}
	return nil
}

// appendDefinitions appends one run: of equal levels, or of a bit for each row.
func appendDefinitions(dst []byte, nulls batch.Nulls, rows int) []byte {
	if nulls.Count() == 0 {
		return append(binary.AppendUvarint(dst, uint64(rows)<<1), 1)
	}
	size := (rows + 7) / 8
	dst = binary.AppendUvarint(dst, uint64(size)<<1|1)
	for _, null := range columnar.Bytes(nulls)[:size] {
		dst = append(dst, ^null)
	}
	dst[len(dst)-1] &= 0xff >> (8*size - rows)
	return dst
}

func (e *encoder) endPage(header format.PageHeader, meta *format.ColumnMetaData) error {
	e.compressed = e.compressor.Append(e.Codec, e.compressed[:0], e.page)
	header.UncompressedPageSize, header.CompressedPageSize = int32(len(e.page)), int32(len(e.compressed))
	header.CRC = int32(crc32.ChecksumIEEE(e.compressed))
	encoded, err := thrift.Marshal(new(thrift.CompactProtocol), &header)
	e.out = append(append(e.out, encoded...), e.compressed...)
	meta.TotalUncompressedSize += int64(len(encoded) + len(e.page))
	meta.TotalCompressedSize += int64(len(encoded) + len(e.compressed))
	return err
}

// appendPlain appends values start to end in the plain encoding.
func appendPlain(dst []byte, element *format.SchemaElement, v *batch.Vector, start, end int) []byte {
	if v.Wide() && element.Type.V != format.FixedLenByteArray { // they fit, as their digits were checked
		narrow := batch.Vector{Type: v.Type}
		for _, n := range v.Big[start:end] {
			narrow.AppendBig(n)
		}
		return appendPlain(dst, element, &narrow, 0, end-start)
	}
	switch element.Type.V {
	case format.Boolean:
		for eight := range slices.Chunk(v.Ints[start:end], 8) {
			var packed byte
			for i, bit := range eight {
				packed |= byte(bit) << i
			}
			dst = append(dst, packed)
		}
	case format.Int32:
		for _, n := range v.Ints[start:end] {
			dst = binary.LittleEndian.AppendUint32(dst, uint32(n))
		}
	case format.Int64:
		dst = append(dst, columnar.Bytes(v.Ints[start:end])...)
	case format.Double:
		dst = append(dst, columnar.Bytes(v.Floats[start:end])...)
	case format.ByteArray:
		for _, span := range v.Spans[start:end] {
			dst = appendSized(dst, v.Data[span.Start:span.End])
		}
	default:
		for row := start; row < end; row++ {
			dst = appendDecimal(dst, v, row, int(element.TypeLength.V))
		}
	}
	return dst
}

// appendDecimal appends a number in big-endian two's complement, in more than eight bytes.
func appendDecimal(dst []byte, v *batch.Vector, row, width int) []byte {
	if !v.Wide() {
		for range width - 8 {
			dst = append(dst, byte(v.Ints[row]>>63))
		}
		return binary.BigEndian.AppendUint64(dst, uint64(v.Ints[row]))
	}
	n := v.Big[row]
	if n.Sign() < 0 {
		modulus := new(big.Int).Lsh(big.NewInt(1), uint(8*width))
		n = modulus.Add(modulus, n)
	}
	dst = slices.Grow(dst, width)[:len(dst)+width]
	n.FillBytes(dst[len(dst)-width:])
	return dst
}
