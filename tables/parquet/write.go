package parquet

import (
	"context"
	"encoding/binary"
	"slices"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"ccvfs/batch"
	"ccvfs/tables"
	"ccvfs/tables/columnar"
)

// writer is a file being written.
type writer struct {
	*columnar.Sink
	footer format.FileMetaData
}

// Write writes a flat schema of optional columns, in the encodings that every reader knows.
func (Format) Write(ctx context.Context, out tables.Output) error {
	sink, err := columnar.Begin(out, magic, columnar.Gzip)
	if err != nil {
		return err
	}
	w := &writer{Sink: sink, footer: format.FileMetaData{
		Version:          1,
		Schema:           []format.SchemaElement{{Name: "schema", NumChildren: thrift.New(int32(len(out.Columns)))}},
		RowGroups:        []format.RowGroup{},
		KeyValueMetadata: []format.KeyValue{{Key: columnar.TypesKey, Value: columnar.ListTypes(out.Columns)}},
		CreatedBy:        columnar.Program,
	}}
	for _, column := range w.Columns {
		w.footer.Schema = append(w.footer.Schema, elementFor(column, out.Settings.TimeZone != nil))
		w.footer.ColumnOrders = append(w.footer.ColumnOrders, format.ColumnOrder{Value: new(format.TypeDefinedOrder)})
	}
	if err := w.WriteGroups(ctx, out.Rows, func() columnar.Encoder { return &encoder{writer: w} }); err != nil {
		return err
	}
	footer, err := thrift.Marshal(new(thrift.CompactProtocol), &w.footer)
	if err != nil {
		return err
	}
	return w.Append(append(binary.LittleEndian.AppendUint32(footer, uint32(len(footer))), magic...))
}

// elementFor describes a column. Times are instants if a time zone is set, which would otherwise shift them when read.
func elementFor(column batch.Column, instants bool) format.SchemaElement {
	e := format.SchemaElement{Name: column.Name, RepetitionType: thrift.New(format.Optional)}
	annotate := func(logical format.LogicalTypeValue, converted deprecated.ConvertedType) {
		e.LogicalType.Value, e.ConvertedType = logical, thrift.New(converted)
	}
	micros := format.TimeUnit{Value: new(format.MicroSeconds)}
	physical := format.Int64
	switch t := column.Type; t.Kind {
	case batch.Text:
		physical = format.ByteArray
		annotate(new(format.StringType), deprecated.UTF8)
	case batch.JSON:
		physical = format.ByteArray
		annotate(new(format.JsonType), deprecated.Json)
	case batch.Bytes:
		physical = format.ByteArray
	case batch.Boolean:
		physical = format.Boolean
	case batch.Integer:
		physical = format.Int32
	case batch.Double:
		physical = format.Double
	case batch.Date:
		physical = format.Int32
		annotate(new(format.DateType), deprecated.Date)
	case batch.Time:
		annotate(&format.TimeType{Unit: micros}, deprecated.TimeMicros)
	case batch.DateTime:
		annotate(&format.TimestampType{IsAdjustedToUTC: instants, Unit: micros}, deprecated.TimestampMicros)
	case batch.Decimal:
		annotate(&format.DecimalType{Precision: int32(t.Size), Scale: int32(t.Scale)}, deprecated.Decimal)
		e.Precision, e.Scale = thrift.New(int32(t.Size)), thrift.New(int32(t.Scale))
		if t.Size <= 9 {
			physical = format.Int32
		} else if t.Size > 18 {
			physical, e.TypeLength = format.FixedLenByteArray, thrift.New(int32(columnar.Pow10(t.Size).BitLen()/8+1))
		}
	}
	e.Type = thrift.New(physical)
	return e
}

// pageCodec is the inverse of codecs.
func (w *writer) pageCodec() format.CompressionCodec {
	if w.Codec == columnar.LZ4 {
		return format.Lz4Raw
	}
	return format.CompressionCodec(slices.Index(codecs[:], w.Codec))
}

func (e *encoder) Commit() error {
	e.group.FileOffset = e.Size
	for i := range e.group.Columns {
		meta := &e.group.Columns[i].MetaData
		if slices.Contains(meta.Encoding, format.RLEDictionary) {
			meta.DictionaryPageOffset += e.Size
		}
		meta.DataPageOffset += e.Size
	}
	e.group.Ordinal = int16(len(e.footer.RowGroups))
	e.footer.RowGroups = append(e.footer.RowGroups, e.group)
	e.footer.NumRows += e.group.NumRows
	return e.Append(e.out)
}
