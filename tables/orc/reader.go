package orc

import (
	"math"

	"ccvfs/batch"
	"ccvfs/tables/columnar"
)

// reader fills one column, a stripe at a time.
type reader struct {
	*columnar.Column
	kind kind
	kids []*reader

	nullable bool
	present  runs
	data     runs
	second   runs // lengths, scales or nanoseconds

	coded      bool
	dictionary columnar.Cells
	entries    stream
	entriesAt  columnar.Range // in the file, once the dictionary is complete
	zone       zone

	nulls, falses batch.Nulls
	numbers       []int64
	codes         []uint32
}

func (r *reader) open(c *cursor, at *positions) error {
	stored := &c.storage[r.ID]
	present := stored.streams[presentStream]
	if r.nullable = present.End > present.Start; r.nullable {
		if err := r.present.openBooleans(&c.blocks, present, at); err != nil {
			return err
		}
	}
	for _, kid := range r.kids {
		if err := kid.open(c, nil); err != nil {
			return err
		}
	}
	return r.openValues(c, stored, at)
}

func (r *reader) openValues(c *cursor, stored *storage, at *positions) error {
	b, data, encoding := &c.blocks, stored.streams[dataStream], stored.encoding.number(encodingKind)
	version := version1
	if encoding&encodedInVersion2 != 0 {
		version = version2
	}
	r.coded = encoding&encodedByDictionary != 0
	if encoding > encodedByDictionary|encodedInVersion2 || r.coded && (r.Shape != columnar.Scalar || !r.Type.Kind.HasSpans()) {
		return columnar.Damaged("type %d has encoding %d", r.kind, encoding)
	}
	switch r.kind {
	case kindStruct:
		return nil
	case kindBoolean:
		return r.data.openBooleans(b, data, at)
	case kindByte, kindUnion:
		return r.data.open(b, data, at, byteRuns, false)
	case kindShort, kindInt, kindLong, kindDate:
		return r.data.open(b, data, at, version, true)
	case kindFloat, kindDouble:
		return r.data.stream.open(b, data, at)
	case kindList, kindMap:
		return r.second.open(b, stored.streams[lengthStream], at, version, false)
	case kindDecimal:
		if err := r.data.stream.open(b, data, at); err != nil {
			return err
		}
		return r.second.open(b, stored.streams[secondaryStream], at, version, true)
	case kindTimestamp, kindInstant:
		zoneName := "UTC"
		if r.kind == kindTimestamp {
			zoneName = c.zoneName
		}
		if err := r.zone.load(zoneName, c.library); err != nil {
			return err
		}
		if err := r.data.open(b, data, at, version, true); err != nil {
			return err
		}
		return r.second.open(b, stored.streams[secondaryStream], at, version, false)
	}
	if r.coded {
		if err := r.readDictionary(b, stored, version); err != nil {
			return err
		}
		return r.data.open(b, data, at, version, false)
	}
	if err := r.data.stream.open(b, data, at); err != nil {
		return err
	}
	return r.second.open(b, stored.streams[lengthStream], at, version, false)
}

func (r *reader) readDictionary(b *blocks, stored *storage, version scheme) error {
	size, at := stored.encoding.number(encodingDictionarySize), stored.streams[dictionaryStream]
	if at == r.entriesAt && at.End > at.Start { // another part of the same stripe
		return nil
	}
	r.entriesAt = columnar.Range{}
	b.source.Refund()
	if err := b.source.SpendOnElements(size); err != nil {
		return err
	}
	if err := r.entries.open(b, at, nil); err != nil {
		return err
	}
	if err := r.second.open(b, stored.streams[lengthStream], nil, version, false); err != nil {
		return err
	}
	r.dictionary.Reset(r.Type)
	if err := r.readStrings(b.source, &r.dictionary, &r.entries, int(size)); err != nil {
		return err
	}
	r.entriesAt = at
	return r.Finish(&r.dictionary)
}

func (r *reader) read(source *columnar.Source, rows int) (err error) {
	if r.nulls = r.nulls[:0]; r.nullable {
		if r.nulls, err = r.present.readFalse(r.nulls, rows); err != nil {
			return err
		}
	}
	n := rows - r.nulls.Count()
	r.Cells.Reset(r.Type)
	if r.Shape != columnar.Scalar {
		r.Cells.Nulls = append(r.Cells.Nulls, r.nulls...)
		return r.readKids(source, n)
	}
	if r.coded {
		err = r.readCodes(n)
	} else if err = r.readValues(source, n); err == nil {
		err = r.Finish(&r.Cells)
	}
	if err == nil {
		r.Cells.Spread(r.nulls, rows)
	}
	return err
}

func (r *reader) readKids(source *columnar.Source, n int) (err error) {
	var variants [256]int
	switch r.kind {
	case kindUnion:
		if r.Counts, err = r.data.read(r.Counts, n); err != nil {
			return err
		}
		for i, tag := range r.Counts {
			if r.Counts[i] = tag & 255; tag&255 >= int64(len(r.kids)) {
				return columnar.Damaged("a union of %d types has tag %d", len(r.kids), tag&255)
			}
			variants[tag&255]++
		}
	case kindList, kindMap:
		if r.Counts, err = r.second.read(r.Counts, n); err != nil {
			return err
		}
		n = total(r.Counts)
	}
	for i, kid := range r.kids {
		if r.kind == kindUnion {
			n = variants[i&255]
		}
		if err := source.SpendOnElements(int64(n)); err != nil {
			return err
		}
		if err := kid.read(source, n); err != nil {
			return err
		}
	}
	return nil
}

// total adds up lengths. It is beyond any limit if one is negative.
func total(lengths []int64) (sum int) {
	for _, length := range lengths {
		sum += int(min(uint64(length), math.MaxUint32))
	}
	return sum
}

func (r *reader) readCodes(n int) (err error) {
	if r.numbers, err = r.data.read(r.numbers, n); err != nil {
		return err
	}
	r.codes = batch.Resize(r.codes, n)
	for i, code := range r.numbers {
		r.codes[i] = uint32(min(uint64(code), math.MaxUint32))
	}
	return r.Cells.Lookup(&r.dictionary, r.codes)
}

func (r *reader) readValues(source *columnar.Source, n int) (err error) {
	switch c := &r.Cells; r.Type.Kind {
	case batch.Text, batch.Bytes:
		return r.readStrings(source, c, &r.data.stream, n)
	case batch.Decimal:
		return r.readDecimals(n)
	case batch.DateTime:
		return r.readTimes(n)
	case batch.Double:
		width := 4 << (r.kind - kindFloat)
		data, err := r.data.take(n * width)
		c.SetFloats(data, width)
		return err
	case batch.Boolean:
		if r.falses, err = r.data.readFalse(r.falses, n); err != nil {
			return err
		}
		c.Ints = batch.Resize(c.Ints, n)
		for i := range c.Ints {
			c.Ints[i] = int64(^r.falses[i/64] >> (uint(i) % 64) & 1)
		}
	default:
		c.Ints, err = r.data.read(c.Ints, n)
	}
	return err
}

func (r *reader) readStrings(source *columnar.Source, c *columnar.Cells, data *stream, n int) (err error) {
	if r.numbers, err = r.second.read(r.numbers, n); err != nil {
		return err
	}
	size := total(r.numbers)
	if err := source.Spend(int64(size)); err != nil {
		return err
	}
	c.Spans = batch.Resize(c.Spans, n)
	spans, end := c.Spans[:len(r.numbers)], uint32(0)
	for i, length := range r.numbers {
		spans[i] = batch.Span{Start: end, End: end + uint32(length)}
		end += uint32(length)
	}
	c.Data, err = data.take(size)
	return err
}

func (r *reader) readTimes(n int) (err error) {
	c := &r.Cells
	if c.Ints, err = r.data.read(c.Ints, n); err != nil {
		return err
	}
	if c.Nanos, err = r.second.read(c.Nanos, n); err != nil {
		return err
	}
	for i, packed := range c.Nanos {
		seconds, nanos := c.Ints[i]+r.zone.epoch, packed>>3
		if zeros := packed & 7; zeros > 0 {
			nanos *= batch.Pow10[zeros+1]
		}
		if nanos <= -1e9 || nanos >= 1e9 {
			return columnar.Damaged("a time has %d nanoseconds", nanos)
		}
		// Writers round toward zero: Trino the time itself, and the others its milliseconds.
		if seconds < 0 && (nanos >= 1e6 || nanos > 0 && r.zone.library == trinoLibrary) {
			seconds--
		}
		c.SetTime(i, seconds+r.zone.offsetAt(seconds), nanos)
	}
	return nil
}
