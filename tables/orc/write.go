package orc

import (
	"context"
	"slices"

	"ccvfs/batch"
	"ccvfs/tables"
	"ccvfs/tables/columnar"
)

const (
	writtenBlockSize = 256 << 10
	// writtenVersion tells readers that the statistics have none of the known faults.
	writtenVersion = soundDecimals
)

// writer is a file being written. Its messages grow with each stripe.
type writer struct {
	*columnar.Sink
	kinds []kind // of each column

	rows             int64
	footer, metadata message
	summaries        []summary
}

// Write writes version 0.12, without a row index.
func (Format) Write(ctx context.Context, out tables.Output) error {
	sink, err := columnar.Begin(out, magic, columnar.Deflate)
	if err != nil {
		return err
	}
	w := &writer{Sink: sink, summaries: make([]summary, len(out.Columns))}
	for _, column := range out.Columns {
		w.kinds = append(w.kinds, kindFor(column.Type, out.Settings.TimeZone != nil))
	}
	if err := w.WriteGroups(ctx, out.Rows, func() columnar.Encoder { return &encoder{writer: w} }); err != nil {
		return err
	}
	return w.writeTail(w.Columns)
}

// kindFor falls back on strings for what ORC lacks. Times are instants if a time zone is set, which would otherwise shift them when read.
func kindFor(t batch.Type, instants bool) kind {
	switch {
	case t.Kind == batch.DateTime && instants:
		return kindInstant
	case t.Kind == batch.Decimal && t.Size > maxDecimalDigits:
		return kindString
	}
	return [...]kind{
		batch.Text: kindString, batch.Bytes: kindBinary, batch.JSON: kindString, batch.Boolean: kindBoolean,
		batch.Integer: kindInt, batch.BigInt: kindLong, batch.Decimal: kindDecimal, batch.Double: kindDouble,
		batch.Date: kindDate, batch.Time: kindString, batch.DateTime: kindTimestamp,
	}[t.Kind]
}

func (w *writer) writeTail(columns []batch.Column) error {
	footer := w.footer.with(footerHeaderLength, int64(len(magic))).with(footerContentLength, w.Size)
	root := message(nil).with(typeKind, int64(kindStruct))
	for i, column := range columns {
		root = root.with(typeSubtypes, int64(i+1)).withBytes(typeNames, []byte(column.Name))
	}
	footer = footer.withBytes(footerTypes, root)
	for i, column := range columns {
		t := message(nil).with(typeKind, int64(w.kinds[i]))
		if w.kinds[i] == kindDecimal {
			t = t.with(typePrecision, int64(column.Type.Size)).with(typeScale, int64(column.Type.Scale))
		}
		footer = footer.withBytes(footerTypes, t)
	}
	types := message(nil).withBytes(itemName, []byte(columnar.TypesKey)).withBytes(itemValue, []byte(columnar.ListTypes(columns)))
	footer = footer.withBytes(footerMetadata, types).with(footerRows, w.rows)
	footer = footer.withSummaries(footerStatistics, w.rows, w.summaries).with(footerIndexStride, 0)
	footer = footer.with(footerCalendar, proleptic).withBytes(footerSoftware, []byte(columnar.Program))

	e := encoder{writer: w}
	metadataLength := e.compress(w.metadata)
	postscript := message(nil).
		with(postscriptFooterLength, e.compress(footer)).
		with(postscriptCompression, int64(slices.Index(codecs[:], w.Codec))).
		with(postscriptBlockSize, writtenBlockSize).
		withBytes(postscriptVersion, []byte{0, 12}).
		with(postscriptMetadataLength, metadataLength).
		with(postscriptWriterVersion, writtenVersion).
		withBytes(postscriptMagic, []byte(magic))
	return w.Append(append(append(e.out, postscript...), byte(len(postscript))))
}

func (e *encoder) Commit() error {
	e.footer = e.footer.withBytes(footerStripes, message(nil).
		with(stripeOffset, e.Size).
		with(stripeIndexLength, 0).
		with(stripeDataLength, int64(len(e.out))-e.footerLength).
		with(stripeFooterLength, e.footerLength).
		with(stripeRows, e.stripeRows))
	e.metadata = e.metadata.withBytes(metadataStripes, message(nil).withSummaries(stripeColumns, e.stripeRows, e.stripeSummaries))
	for i := range e.summaries {
		e.summaries[i].add(&e.stripeSummaries[i])
	}
	e.rows += e.stripeRows
	return e.Append(e.out)
}
