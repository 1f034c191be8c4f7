package orc

import (
	"bytes"
	"encoding/binary"
	"math/big"
	"math/bits"
	"slices"

	"ccvfs/batch"
	"ccvfs/batch/column"
	"ccvfs/tables/columnar"
)

// encoder makes stripes.
type encoder struct {
	*writer
	out                      []byte
	stripeFooter             message
	footerLength, stripeRows int64
	stripeSummaries          []summary

	compressor   columnar.Compressor
	dictionary   column.Dictionary
	stream, bits []byte
	numbers      []int64
}

func (e *encoder) Encode(chunks []columnar.Chunk) error {
	e.out, e.stripeSummaries = e.out[:0], e.stripeSummaries[:0]
	e.stripeFooter = e.stripeFooter[:0].withBytes(stripeFooterEncodings, message(nil).with(encodingKind, 0))
	for i := range chunks {
		encoding := e.encodeColumn(i+1, e.kinds[i], &chunks[i])
		e.stripeFooter, e.stripeRows = e.stripeFooter.withBytes(stripeFooterEncodings, encoding), int64(chunks[i].Rows)
	}
	e.footerLength = e.compress(e.stripeFooter.withBytes(stripeFooterZone, []byte("GMT")))
	return nil
}

// compress adds data to out, and returns how long it has become.
func (e *encoder) compress(data []byte) int64 {
	before := len(e.out)
	if e.Codec == columnar.None {
		e.out = append(e.out, data...)
		return int64(len(data))
	}
	for block := range slices.Chunk(data, writtenBlockSize) {
		start := len(e.out) + blockHeader
		e.out = e.compressor.Append(e.Codec, append(e.out, 0, 0, 0), block)
		header := (len(e.out) - start) << 1
		if len(e.out)-start >= len(block) {
			e.out, header = append(e.out[:start], block...), len(block)<<1|1
		}
		copy(e.out[start-blockHeader:], []byte{byte(header), byte(header >> 8), byte(header >> 16)})
	}
	return int64(len(e.out) - before)
}

func (e *encoder) addStream(column int, kind int64, data []byte) {
	stream := message(nil).with(streamKind, kind).with(streamColumn, int64(column)).with(streamLength, e.compress(data))
	e.stripeFooter = e.stripeFooter.withBytes(stripeFooterStreams, stream)
}

func (e *encoder) addNumbers(column int, kind int64, numbers []int64, signed bool) {
	e.stream = appendV2(e.stream[:0], numbers, signed)
	e.addStream(column, kind, e.stream)
}

// addEach adds a stream of the n unsigned numbers that a function gives.
func (e *encoder) addEach(column int, kind int64, n int, number func(i int) int64) {
	e.numbers = batch.Resize(e.numbers, n)
	for i := range e.numbers {
		e.numbers[i] = number(i)
	}
	e.addNumbers(column, kind, e.numbers, false)
}

func (e *encoder) addBits(column int, kind int64) {
	e.stream = appendByteRuns(e.stream[:0], e.bits)
	e.addStream(column, kind, e.stream)
}

// encodeColumn adds the streams of a column, and returns its encoding.
func (e *encoder) encodeColumn(id int, k kind, chunk *columnar.Chunk) message {
	v := &chunk.Values
	if v.Len() < chunk.Rows {
		e.bits = e.bits[:0]
		for _, nulls := range columnar.Bytes(chunk.Nulls)[:(chunk.Rows+7)/8] {
			e.bits = append(e.bits, bits.Reverse8(^nulls))
		}
		e.addBits(id, presentStream)
	}
	if k == kindString && !v.Type.Kind.HasSpans() {
		chunk.Spell()
	}
	if k == kindString && e.dictionary.Build(v) {
		e.stripeSummaries = append(e.stripeSummaries, summarize(chunk, &e.dictionary.Entries))
		e.encodeDictionary(id)
		return message(nil).with(encodingKind, encodedByDictionary|encodedInVersion2).with(encodingDictionarySize, int64(e.dictionary.Entries.Len()))
	}
	e.stripeSummaries = append(e.stripeSummaries, summarize(chunk, v))
	switch k {
	case kindBoolean:
		e.bits = pack(e.bits[:0], v.Ints, 1)
		e.addBits(id, dataStream)
		return message(nil).with(encodingKind, 0)
	case kindDouble:
		e.addStream(id, dataStream, columnar.Bytes(v.Floats))
		return message(nil).with(encodingKind, 0)
	case kindString, kindBinary:
		e.addStream(id, dataStream, v.Data)
		e.addEach(id, lengthStream, v.Len(), func(i int) int64 { return int64(v.Spans[i].End - v.Spans[i].Start) })
	case kindDecimal:
		e.encodeDecimals(id, v)
	case kindTimestamp, kindInstant:
		e.encodeTimes(id, v.Ints)
	default:
		e.addNumbers(id, dataStream, v.Ints, true)
	}
	return message(nil).with(encodingKind, encodedInVersion2)
}

// encodeDictionary sorts the entries, as the specification asks.
func (e *encoder) encodeDictionary(id int) {
	entries, codes := &e.dictionary.Entries, e.dictionary.Codes
	order, ranks := make([]int, entries.Len()), make([]int64, entries.Len())
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int { return bytes.Compare(entries.Bytes(a), entries.Bytes(b)) })
	e.stream = e.stream[:0]
	for rank, entry := range order {
		e.stream, ranks[entry] = append(e.stream, entries.Bytes(entry)...), int64(rank)
	}
	e.addStream(id, dictionaryStream, e.stream)
	e.addEach(id, lengthStream, len(order), func(i int) int64 { return int64(len(entries.Bytes(order[i]))) })
	e.addEach(id, dataStream, len(codes), func(i int) int64 { return ranks[codes[i]] })
}

func (e *encoder) encodeDecimals(id int, v *batch.Vector) {
	e.stream = e.stream[:0]
	for _, n := range v.Ints {
		e.stream = binary.AppendVarint(e.stream, n)
	}
	var rest big.Int
	for _, n := range v.Big {
		if rest.Lsh(n, 1); n.Sign() < 0 {
			rest.Not(&rest)
		}
		for ; rest.BitLen() > 7; rest.Rsh(&rest, 7) {
			e.stream = append(e.stream, byte(rest.Bits()[0])|0x80)
		}
		e.stream = append(e.stream, byte(rest.Uint64()))
	}
	e.addStream(id, dataStream, e.stream)
	e.addEach(id, secondaryStream, v.Len(), func(int) int64 { return zigzag(int64(v.Type.Scale)) })
}

// encodeTimes overwrites the times with their seconds.
func (e *encoder) encodeTimes(id int, times []int64) {
	e.addEach(id, secondaryStream, len(times), func(i int) int64 {
		seconds, micros := times[i]/batch.Second, times[i]%batch.Second
		// Before 1970, readers take a second off a time whose fraction is a millisecond or more.
		// In the last such second that cannot work, and the fraction stays negative.
		if micros < 0 && micros+batch.Second < 1000 {
			seconds, micros = seconds-1, micros+batch.Second
		} else if micros < 0 && seconds < 0 {
			micros += batch.Second
		}
		times[i] = seconds - epoch
		if micros == 0 {
			return 0
		}
		zeros := int64(3)
		for ; micros%10 == 0; micros /= 10 {
			zeros++
		}
		return micros<<3 | (zeros - 1)
	})
	e.addNumbers(id, dataStream, times, true)
}

func zigzag(n int64) int64 { return n<<1 ^ n>>63 }

func appendByteRuns(dst, data []byte) []byte {
	const leastRepeat, mostRepeat, mostLiterals = 3, 130, 128
	repeats := func(at int) bool {
		return at+leastRepeat <= len(data) && data[at] == data[at+1] && data[at] == data[at+2]
	}
	for len(data) > 0 {
		n := 1
		if repeats(0) {
			for n < min(len(data), mostRepeat) && data[n] == data[0] {
				n++
			}
			dst = append(dst, byte(n-leastRepeat), data[0])
		} else {
			for n < min(len(data), mostLiterals) && !repeats(n) {
				n++
			}
			dst = append(append(dst, byte(-n)), data[:n]...)
		}
		data = data[n:]
	}
	return dst
}

// appendV2 makes each 512 numbers one run: of their differences if they only rise or only fall, and otherwise of themselves.
func appendV2(dst []byte, numbers []int64, signed bool) []byte {
	var space [maxRun]int64
	for run := range slices.Chunk(numbers, maxRun) {
		header := func(kind, code int) { dst = binary.BigEndian.AppendUint16(dst, uint16(kind<<14|code<<9|(len(run)-1))) }
		stored := space[:len(run)]
		if gaps, even := findGaps(stored, run); gaps != nil {
			code := 0
			if !even {
				code = max(1, alignedCode(gaps[1:])) // 0 stands for even steps
			}
			if header(delta, code); signed {
				dst = binary.AppendVarint(dst, run[0])
			} else {
				dst = binary.AppendUvarint(dst, uint64(run[0]))
			}
			if dst = binary.AppendVarint(dst, run[1]-run[0]); !even {
				dst = pack(dst, gaps[1:], widths[code])
			}
			continue
		}
		if copy(stored, run); signed {
			for i, n := range run {
				stored[i] = zigzag(n)
			}
		}
		code := alignedCode(stored)
		header(direct, code)
		dst = pack(dst, stored, widths[code])
	}
	return dst
}

// findGaps returns the distances between neighbours, in dst, or nil if a run of differences cannot hold them.
func findGaps(dst, run []int64) (gaps []int64, even bool) {
	if len(run) < 3 {
		return nil, false
	}
	gaps, even = dst[:len(run)-1], true
	sign := (run[1]-run[0])>>63 | 1
	for i := range gaps {
		gaps[i] = sign * (run[i+1] - run[i])
		if gaps[i] < 0 || gaps[i] > 0 && (run[i+1] > run[i]) != (sign > 0) { // a turn, or an overflow
			return nil, false
		}
		even = even && gaps[i] == gaps[0]
	}
	if gaps[0] == 0 && !even { // readers differ on which way such a run goes
		return nil, false
	}
	return gaps, even
}

// alignedCode is the code of the narrowest width that holds the numbers and divides bytes evenly.
func alignedCode(numbers []int64) int {
	var all int64
	for _, n := range numbers {
		all |= n
	}
	width := bits.Len64(uint64(all))
	if width > 4 {
		width = (width + 7) &^ 7
	} else if width == 3 {
		width = 4
	}
	return widthCode(width)
}

// pack is the inverse of unpack, for widths that divide bytes evenly.
func pack(dst []byte, numbers []int64, width int) []byte {
	if width >= 8 {
		dst = slices.Grow(dst, len(numbers)*width/8+8)
		for _, n := range numbers {
			dst = binary.BigEndian.AppendUint64(dst, uint64(n)<<(64-width))[:len(dst)+width/8]
		}
		return dst
	}
	for some := range slices.Chunk(numbers, 8/width) {
		var packed byte
		for i, n := range some {
			packed |= byte(n) << (8 - width*(i+1))
		}
		dst = append(dst, packed)
	}
	return dst
}
