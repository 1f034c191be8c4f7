package parquet

import (
	"encoding/binary"
	"errors"
	"io"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

// footer is the part of format.FileMetaData that reading needs. It stays cached, so it is kept small.
type footer struct {
	Schema           thrift.Slice[format.SchemaElement] `thrift:"2,required"`
	RowGroups        thrift.Slice[rowGroup]             `thrift:"4,required"`
	KeyValueMetadata thrift.Slice[format.KeyValue]      `thrift:"5"`
	CreatedBy        string                             `thrift:"6"`
	ColumnOrders     thrift.Slice[format.ColumnOrder]   `thrift:"7"`
}

type rowGroup struct {
	Columns thrift.Slice[columnChunk] `thrift:"1,required"`
	NumRows int64                     `thrift:"3,required"`
}

type columnChunk struct {
	FilePath       string                      `thrift:"1"`
	MetaData       chunkMetaData               `thrift:"3"`
	CryptoMetadata format.ColumnCryptoMetaData `thrift:"8"`
}

type chunkMetaData struct {
	Type                 format.Type             `thrift:"1,required"`
	Codec                format.CompressionCodec `thrift:"4,required"`
	NumValues            int64                   `thrift:"5,required"`
	TotalCompressedSize  int64                   `thrift:"7,required"`
	DataPageOffset       int64                   `thrift:"9,required"`
	DictionaryPageOffset int64                   `thrift:"11"`
	Statistics           format.Statistics       `thrift:"12"`
}

// decodeThrift decodes the struct at the start of data, which it borrows, and
// returns its length. Data that ends too soon is io.ErrUnexpectedEOF.
func decodeThrift(data []byte, into any) (int, error) {
	// The library follows any depth, which can overflow the stack, so it gets only what has been walked.
	w := walker{rest: data}
	if w.value(thrift.STRUCT, 0); w.err != nil {
		return 0, w.err
	}
	size := len(data) - len(w.rest)
	var protocol thrift.CompactProtocol
	return size, thrift.NewDecoder(protocol.NewReaderFromBytes(data[:size])).Decode(into)
}

// walker passes over values in Thrift's compact protocol.
type walker struct {
	rest []byte
	err  error
}

const (
	maxThriftDepth = 32
	maxThriftList  = 1 << 20
)

var errThrift = errors.New("it is not Thrift")

func (w *walker) fail(err error) {
	if w.err == nil {
		w.rest, w.err = nil, err
	}
}

// skip passes over n bytes and returns the first.
func (w *walker) skip(n uint64) (first byte) {
	if n > uint64(len(w.rest)) {
		w.fail(io.ErrUnexpectedEOF)
	} else if n > 0 {
		first, w.rest = w.rest[0], w.rest[n:]
	}
	return first
}

func (w *walker) varint() uint64 {
	value, n := binary.Uvarint(w.rest)
	switch {
	case n == 0:
		w.fail(io.ErrUnexpectedEOF)
	case n < 0:
		w.fail(errThrift)
	default:
		w.rest = w.rest[n:]
	}
	return value
}

func (w *walker) value(t thrift.Type, depth int) {
	if depth > maxThriftDepth {
		w.fail(errThrift)
	}
	switch t {
	case thrift.TRUE, thrift.FALSE, thrift.I8:
		w.skip(1)
	case thrift.I16, thrift.I32, thrift.I64:
		w.varint()
	case thrift.DOUBLE:
		w.skip(8)
	case thrift.BINARY:
		w.skip(w.varint())
	case thrift.LIST, thrift.SET:
		w.list(depth)
	case thrift.STRUCT:
		for header := w.skip(1); header != 0; header = w.skip(1) {
			if header>>4 == 0 {
				w.varint()
			}
			if field := thrift.Type(header & 15); field != thrift.TRUE && field != thrift.FALSE {
				w.value(field, depth+1)
			}
		}
	default: // Parquet has no maps
		w.fail(errThrift)
	}
}

func (w *walker) list(depth int) {
	header := w.skip(1)
	size := uint64(header >> 4)
	if size == 15 {
		size = w.varint()
	}
	if size > maxThriftList {
		w.fail(errThrift)
	}
	for ; size > 0 && w.err == nil; size-- {
		w.value(thrift.Type(header&15), depth+1)
	}
}
