// Package orc reads and writes Apache ORC, versions 0.11 and 0.12, from its
// specification. Of this module it imports batch, settings, tables,
// tables/columnar and tables/infer.
package orc

import (
	"bytes"
	"context"
	"errors"
	"fmt"

	"ccvfs/tables"
	"ccvfs/tables/columnar"
)

// Format is ORC.
type Format struct{}

const magic = "ORC"

// The calendars.
const (
	julianGregorian = 1
	proleptic       = 2
)

// The libraries whose habits matter.
const (
	javaLibrary  = 0
	trinoLibrary = 4
)

// codecs lists the codecs by ORC's numbers. LZO has none.
var codecs = [...]columnar.Codec{1: columnar.Deflate, 2: columnar.Snappy, 4: columnar.LZ4, 5: columnar.Zstd}

// file is what the tail of a file says.
type file struct {
	codec     columnar.Codec
	blockSize int
	// library wrote the file, and writerVersion says which of its faults had been fixed.
	library       int64
	writerVersion int64
	indexStride   int64

	kinds      []kind // by column id
	encrypted  map[int]bool
	stripes    []stripe
	statistics []message // of each stripe, or none
}

type stripe struct {
	start  int64
	footer columnar.Range
}

// Open reads the tail of the file.
func (Format) Open(_ context.Context, in tables.Input) (tables.Layout, error) {
	f := new(file)
	if in.Size() == 0 { // Hive leaves these for empty buckets
		return columnar.NewLayout(f, nil, nil, in.Settings), nil
	}
	footer, err := f.readTail(columnar.NewSource(in), in.Size())
	if err != nil {
		return nil, err
	}
	f.library, f.indexStride, f.encrypted = footer.number(footerWriter), footer.number(footerIndexStride), map[int]bool{}
	for variant := range footer.bytes(footerEncryption).all(encryptionVariants) {
		f.encrypted[int(variant.bytes.number(variantRoot))] = true
	}
	fields, err := f.parseSchema(footer, in.Settings)
	if err != nil {
		return nil, err
	}
	groups, err := f.parseStripes(footer, in.Size())
	if err != nil {
		return nil, err
	}
	for item := range footer.all(footerMetadata) {
		if string(item.bytes.bytes(itemName)) == columnar.TypesKey && string(footer.bytes(footerSoftware)) == columnar.Program {
			if err := columnar.RestoreTypes(fields, string(item.bytes.bytes(itemValue))); err != nil {
				return nil, err
			}
		}
	}
	return columnar.NewLayout(f, fields, groups, in.Settings), nil
}

// readTail reads the postscript and the statistics of stripes, and returns the footer.
func (f *file) readTail(source *columnar.Source, size int64) (message, error) {
	tail, err := source.Tail(nil, min(size, 64<<10))
	if err != nil {
		return nil, err
	}
	last := len(tail) - 1
	postscript := message(tail[max(0, last-int(tail[last])):last])
	if string(postscript.bytes(postscriptMagic)) != magic {
		head, err := source.Read(columnar.Range{End: min(size, int64(len(magic)))}) // the first writers marked only the start
		if err != nil {
			return nil, err
		}
		if string(head) != magic || postscript.check() != nil || postscript.number(postscriptFooterLength) == 0 {
			return nil, errors.New("the file has no postscript: it is not ORC, or it is cut short or still being written")
		}
	}
	if err := f.parsePostscript(postscript); err != nil {
		return nil, err
	}
	footerLength, metadataLength := postscript.number(postscriptFooterLength), postscript.number(postscriptMetadataLength)
	if tail, err = source.Tail(tail, metadataLength+footerLength+int64(len(postscript))+1); err != nil {
		return nil, err
	}
	blocks := blocks{file: f, source: source}
	metadata, err := blocks.message(tail[:metadataLength])
	if err != nil {
		return nil, err
	}
	for statistics := range metadata.all(metadataStripes) {
		if f.statistics = append(f.statistics, bytes.Clone(statistics.bytes)); int64(len(f.statistics)) > size {
			return nil, columnar.Damaged("it has statistics for too many stripes")
		}
	}
	return blocks.message(tail[metadataLength:][:footerLength])
}

func (f *file) parsePostscript(postscript message) error {
	const lzo, defaultBlock, largestBlock = 3, 256 << 10, 64 << 20
	codec, blockSize := postscript.number(postscriptCompression), postscript.number(postscriptBlockSize)
	switch version := postscript.numbers(postscriptVersion); {
	case len(version) > 0 && version[0] != 0:
		return fmt.Errorf("ORC version %v is not supported", version)
	case codec == lzo:
		return errors.New("codec LZO is not supported")
	case codec >= int64(len(codecs)):
		return fmt.Errorf("codec %d is not supported", codec)
	case blockSize == 0:
		blockSize = defaultBlock
	}
	f.codec, f.blockSize, f.writerVersion = codecs[codec], int(min(blockSize, largestBlock)), postscript.number(postscriptWriterVersion)
	return postscript.check()
}

func (f *file) parseStripes(footer message, size int64) (groups []columnar.Group, err error) {
	var end, total int64
	for info := range footer.all(footerStripes) {
		start, rows := info.bytes.number(stripeOffset), info.bytes.number(stripeRows)
		footerStart := start + info.bytes.number(stripeIndexLength) + info.bytes.number(stripeDataLength)
		s := stripe{start, columnar.Range{Start: footerStart, End: footerStart + info.bytes.number(stripeFooterLength)}}
		if start < end || s.footer.End <= start || s.footer.End > size || rows > 1<<40 {
			return nil, columnar.Damaged("stripe %d is not where its footer says", len(groups)+1)
		}
		end, total = s.footer.End, total+rows
		f.stripes, groups = append(f.stripes, s), append(groups, columnar.Group{Rows: rows, Stride: f.indexStride})
	}
	if rows := footer.number(footerRows); rows != total && rows != 0 {
		return nil, columnar.Damaged("it has %d rows, but its stripes have %d", rows, total)
	}
	return groups, nil
}
