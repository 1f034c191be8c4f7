// Package parquet reads and writes Apache Parquet. It takes the metadata types
// and bit packing from parquet-go, and decodes pages itself, straight into
// vectors and with every size checked. Of this module it imports batch,
// settings, tables, tables/columnar and tables/json.
package parquet

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/parquet-go/parquet-go/format"

	"ccvfs/batch"
	"ccvfs/tables"
	"ccvfs/tables/columnar"
)

// Format is Parquet.
type Format struct{}

const magic = "PAR1"

var errEncrypted = errors.New("encrypted Parquet cannot be read")

// file is a footer, and what has been learnt from it.
type file struct {
	footer
	schema
	dataEnd int64
	// directories has a *directory for each *chunkMetaData that was entered in the middle.
	directories sync.Map
}

// Open reads the footer.
func (Format) Open(_ context.Context, in tables.Input) (tables.Layout, error) {
	f, err := readFooter(in)
	if err != nil {
		return nil, err
	}
	fields, err := f.parse(f.Schema, in.Settings)
	if err != nil {
		return nil, err
	}
	groups := make([]columnar.Group, len(f.RowGroups))
	for i := range f.RowGroups {
		if err := f.checkGroup(&f.RowGroups[i]); err != nil {
			return nil, err
		}
		groups[i] = columnar.Group{Rows: f.RowGroups[i].NumRows, Stride: 1}
	}
	for _, pair := range f.KeyValueMetadata {
		switch {
		case pair.Key == columnar.TypesKey && f.CreatedBy == columnar.Program:
			if err := columnar.RestoreTypes(fields, pair.Value); err != nil {
				return nil, err
			}
		case pair.Key == "org.apache.spark.legacyDateTime":
			markJulian(fields)
		}
	}
	return columnar.NewLayout(f, fields, groups, in.Settings), nil
}

func markJulian(fields []columnar.Field) {
	for i := range fields {
		fields[i].Julian = true
		markJulian(fields[i].Kids)
	}
}

func readFooter(in tables.Input) (*file, error) {
	const trailer = 8
	source := columnar.NewSource(in)
	tail, err := source.Tail(nil, min(in.Size(), 64<<10))
	switch {
	case err != nil:
		return nil, err
	case bytes.HasSuffix(tail, []byte("PARE")):
		return nil, errEncrypted
	case len(tail) < len(magic)+trailer || !bytes.HasSuffix(tail, []byte(magic)):
		return nil, fmt.Errorf("the file does not end in %s: it is not Parquet, or it is cut short or still being written", magic)
	}
	size := int64(binary.LittleEndian.Uint32(tail[len(tail)-trailer:])) + trailer
	if tail, err = source.Tail(tail, size); err != nil {
		return nil, err
	}
	f := &file{dataEnd: in.Size() - size}
	if _, err := decodeThrift(bytes.Clone(tail[:size-trailer]), &f.footer); err != nil { // cached, unlike the tail
		return nil, columnar.Damaged("its footer cannot be read: %v", err)
	}
	return f, nil
}

func (f *file) checkGroup(group *rowGroup) error {
	if len(group.Columns) != len(f.leaves) || group.NumRows < 0 || group.NumRows > 1<<40 {
		return columnar.Damaged("a row group has %d columns and %d rows", len(group.Columns), group.NumRows)
	}
	for i := range group.Columns {
		switch chunk, leaf := &group.Columns[i], &f.leaves[i]; {
		case chunk.FilePath != "":
			return errors.New("the file only summarises other Parquet files")
		case chunk.CryptoMetadata.Value != nil: // refused only if it is read
		case chunk.MetaData.Type != leaf.physical:
			return columnar.Damaged("a column of %s holds %s", leaf.physical, chunk.MetaData.Type)
		case chunk.MetaData.NumValues < group.NumRows, chunk.MetaData.NumValues > group.NumRows && leaf.repeats == 0:
			return columnar.Damaged("a row group of %d rows has a column of %d", group.NumRows, chunk.MetaData.NumValues)
		}
	}
	return nil
}

// Extremes trusts statistics of unsigned numbers and bytes only if the file says how it ordered them.
func (f *file) Extremes(group int, field *columnar.Field, into *columnar.Cells) bool {
	at := f.nodes[field.ID].leaf
	leaf, stats := &f.leaves[at], &f.RowGroups[group].Columns[at].MetaData.Statistics
	ordered := len(f.ColumnOrders) == len(f.leaves) && f.ColumnOrders[at].Value != nil
	low, high := stats.MinValue, stats.MaxValue
	switch {
	case leaf.physical == format.Boolean, leaf.physical == format.Int96:
		return false
	case leaf.physical < format.ByteArray && leaf.meaning != unsigned:
		if low == nil && high == nil {
			low, high = stats.Min, stats.Max
		}
	case !ordered, field.Type.Kind == batch.Decimal && strings.HasPrefix(f.CreatedBy, "parquet-cpp version"): // it compared them wrongly
		return false
	}
	if len(high) == 0 || low == nil || leaf.width > 0 && (len(low) != leaf.width || len(high) != leaf.width) {
		return false
	}
	plain := slices.Concat(low, high)
	if leaf.physical == format.ByteArray {
		plain = appendSized(appendSized(nil, low), high)
	}
	_, err := leaf.decode(into, field.Type, plain, 2)
	return err == nil
}

// appendSized appends a value after its length, as the plain encoding does.
func appendSized(dst, value []byte) []byte {
	return append(binary.LittleEndian.AppendUint32(dst, uint32(len(value))), value...)
}
