package orc

import (
	"iter"

	"google.golang.org/protobuf/encoding/protowire"

	"ccvfs/tables/columnar"
)

// The fields of the specification's messages, each prefixed with its message.
const (
	postscriptFooterLength   = 1
	postscriptCompression    = 2
	postscriptBlockSize      = 3
	postscriptVersion        = 4
	postscriptMetadataLength = 5
	postscriptWriterVersion  = 6
	postscriptMagic          = 8000

	footerHeaderLength  = 1
	footerContentLength = 2
	footerStripes       = 3
	footerTypes         = 4
	footerMetadata      = 5
	footerRows          = 6
	footerStatistics    = 7
	footerIndexStride   = 8
	footerWriter        = 9
	footerEncryption    = 10
	footerCalendar      = 11
	footerSoftware      = 12

	encryptionVariants = 3
	variantRoot        = 1

	itemName  = 1
	itemValue = 2

	stripeOffset       = 1
	stripeIndexLength  = 2
	stripeDataLength   = 3
	stripeFooterLength = 4
	stripeRows         = 5

	typeKind      = 1
	typeSubtypes  = 2
	typeNames     = 3
	typeLength    = 4
	typePrecision = 5
	typeScale     = 6

	stripeFooterStreams   = 1
	stripeFooterEncodings = 2
	stripeFooterZone      = 3

	streamKind   = 1
	streamColumn = 2
	streamLength = 3

	encodingKind           = 1
	encodingDictionarySize = 2

	indexEntries   = 1
	entryPositions = 1

	metadataStripes = 1
	stripeColumns   = 1

	statisticsValues     = 1
	statisticsIntegers   = 2
	statisticsDoubles    = 3
	statisticsStrings    = 4
	statisticsBooleans   = 5
	statisticsDecimals   = 6
	statisticsDates      = 7
	statisticsTimestamps = 9
	statisticsHasNull    = 10

	booleansTrue = 1

	extremeLow     = 1
	extremeHigh    = 2
	extremeLowUTC  = 3
	extremeHighUTC = 4
)

// message is an encoded protocol buffer. Its getters stop at damage, which check reports.
type message []byte

// value is a field: a number, or bytes.
type value struct {
	number uint64
	bytes  message
}

// next splits off the first field. Its id is 0 if it is damaged.
func (m message) next() (id protowire.Number, v value, rest message) {
	id, wire, size := protowire.ConsumeField(m)
	if size < 0 {
		return 0, v, nil
	}
	switch _, _, tag := protowire.ConsumeTag(m); wire {
	case protowire.VarintType:
		v.number, _ = protowire.ConsumeVarint(m[tag:])
	case protowire.Fixed64Type:
		v.number, _ = protowire.ConsumeFixed64(m[tag:])
	case protowire.BytesType:
		v.bytes, _ = protowire.ConsumeBytes(m[tag:])
	}
	return id, v, m[size:]
}

func (m message) check() error {
	for len(m) > 0 {
		var id protowire.Number
		if id, _, m = m.next(); id == 0 {
			return columnar.Damaged("its metadata cannot be read")
		}
	}
	return nil
}

func (m message) all(id protowire.Number) iter.Seq[value] {
	return func(yield func(value) bool) {
		for rest := m; len(rest) > 0; {
			found, v, after := rest.next()
			if rest = after; found == id && !yield(v) {
				return
			}
		}
	}
}

func (m message) find(id protowire.Number) (value, bool) { return m.nth(id, 0) }

func (m message) nth(id protowire.Number, n int) (value, bool) {
	for v := range m.all(id) {
		if n--; n < 0 {
			return v, true
		}
	}
	return value{}, false
}

// number returns a field that is never negative. A huge one is cut to a size at which sums cannot overflow.
func (m message) number(id protowire.Number) int64 {
	v, _ := m.find(id)
	return int64(min(v.number, 1<<56))
}

func (m message) bytes(id protowire.Number) message {
	v, _ := m.find(id)
	return v.bytes
}

// numbers returns a repeated field, packed or not.
func (m message) numbers(id protowire.Number) (numbers []int64) {
	for v := range m.all(id) {
		if v.bytes == nil {
			numbers = append(numbers, int64(v.number))
		}
		for packed := v.bytes; len(packed) > 0; {
			n, size := protowire.ConsumeVarint(packed)
			if size < 0 {
				break
			}
			numbers, packed = append(numbers, int64(n)), packed[size:]
		}
	}
	return numbers
}

func (m message) with(id protowire.Number, n int64) message {
	return protowire.AppendVarint(protowire.AppendTag(m, id, protowire.VarintType), uint64(n))
}

func (m message) withBytes(id protowire.Number, bytes []byte) message {
	return protowire.AppendBytes(protowire.AppendTag(m, id, protowire.BytesType), bytes)
}
