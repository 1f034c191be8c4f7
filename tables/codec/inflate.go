package codec

import (
	"encoding/binary"
	"errors"
	"io"
)

const (
	windowSize   = 32 << 10
	longestMatch = 258
	outputSize   = 256 << 10
)

var errDeflate = errors.New("invalid deflate stream")

// inflater decodes deflate (RFC 1951), for containers that check the result
// against a checksum. Inflating cannot be shared among cores, so it sets the
// pace of a whole scan, and the libraries' decoders take over twice as long.
type inflater struct {
	input
	// out holds the window, then what was decoded and is yet to be served.
	out             [outputSize]byte
	served, written int
	err             error

	lastBlock, inHuffman bool
	stored               int // bytes left of a stored block
	lengths, distances   table
	fixed                bool // the tables hold the fixed codes, which streams that are flushed often use for every block
}

func newInflater(source *io.SectionReader) *inflater { return &inflater{input: newInput(source)} }

// restart prepares for a stream that starts at the input's next byte.
func (f *inflater) restart() {
	f.served, f.written, f.err, f.lastBlock = 0, 0, nil, false
}

func (f *inflater) Read(p []byte) (int, error) {
	for f.served == f.written && f.err == nil {
		if f.written > outputSize/2 {
			f.written = copy(f.out[:], f.out[f.written-windowSize:f.written])
			f.served = f.written
		}
		if f.err = f.step(); f.overrun() {
			f.written, f.err = f.served, io.ErrUnexpectedEOF
		}
	}
	n := copy(p, f.out[f.served:f.written])
	if f.served += n; f.served < f.written {
		return n, nil
	}
	return n, f.err
}

func (f *inflater) step() error {
	if err := f.fill(); err != nil {
		return err
	}
	switch {
	case f.inHuffman:
		return f.decode()
	case f.stored > 0:
		n := copy(f.out[f.written:min(f.written+f.stored, outputSize)], f.in[f.at:])
		f.at, f.written, f.stored = f.at+n, f.written+n, f.stored-n
		return nil
	case f.lastBlock:
		f.align()
		return io.EOF
	}
	return f.startBlock()
}

func (f *inflater) startBlock() error {
	const stored, fixed, dynamic = 0, 1, 2
	var lengths [maxSymbols + 32]uint8
	symbols, distances := maxSymbols, 32
	f.lastBlock = f.take(1) == 1
	switch f.take(2) {
	case stored:
		f.align()
		if f.stored = f.take(16); f.stored^f.take(16) != 0xffff {
			return errDeflate
		}
		f.align()
		return nil
	case fixed:
		if f.inHuffman = f.fixed; f.fixed {
			return nil
		}
		f.fixed = true
		at := 0
		for _, run := range [][2]int{{144, 8}, {256, 9}, {280, 7}, {maxSymbols, 8}, {len(lengths), 5}} {
			for ; at < run[0]; at++ {
				lengths[at] = uint8(run[1])
			}
		}
	case dynamic:
		f.fixed = false
		if symbols, distances = 257+f.take(5), 1+f.take(5); !f.readLengths(lengths[:symbols+distances]) {
			return errDeflate
		}
	default:
		return errDeflate
	}
	if f.inHuffman = f.lengths.build(lengths[:symbols], lengthSymbol) && f.distances.build(lengths[symbols:][:distances], distanceSymbol); !f.inHuffman {
		return errDeflate
	}
	return nil
}

// readLengths reads the lengths of a block's codes, which have a code of their own.
func (f *inflater) readLengths(lengths []uint8) bool {
	var own [19]uint8
	for _, symbol := range []int{16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15}[:4+f.take(4)] {
		own[symbol] = uint8(f.take(3))
	}
	codes := &f.lengths
	if !codes.build(own[:], plainSymbol) {
		return false
	}
	for at := 0; at < len(lengths); {
		f.take(0)
		e := codes.root[f.pending&rootMask]
		f.take(e.size())
		length, times := uint8(e>>16), 1
		switch {
		case length == 16 && at > 0:
			length, times = lengths[at-1], 3+f.take(2)
		case length == 17:
			length, times = 0, 3+f.take(3)
		case length == 18:
			length, times = 0, 11+f.take(7)
		}
		if e == 0 || length > longestCode || at+times > len(lengths) {
			return false
		}
		for ; times > 0; at, times = at+1, times-1 {
			lengths[at] = length
		}
	}
	return true
}

// decode goes on until the block ends, or the input or the room for output runs low.
func (f *inflater) decode() (err error) {
	in, at, pending, count, written := f.in, f.at, f.pending, f.count, f.written
	for at+8 <= len(in) && uint(written) < outputSize-longestMatch-32 {
		// 56 bits are enough for three short literals, or a length and a distance.
		pending |= binary.LittleEndian.Uint64(in[at:at+8]) << (count & 63)
		at, count = at+int(63-count)>>3, count|56
		e := f.lengths.root[pending&rootMask]
		if e&literal != 0 {
			for range 3 {
				f.out[written&(outputSize-1)] = byte(e >> 16)
				written, pending, count = written+1, pending>>e.size(), count-e.size()
				if e = f.lengths.root[pending&rootMask]; e&literal == 0 {
					break
				}
			}
			continue
		}
		if e&subtable != 0 {
			e = f.lengths.long(e, pending)
		}
		length := e.value(pending)
		pending, count = pending>>e.size(), count-e.size()
		if e&ranged == 0 {
			if e&literal != 0 {
				f.out[written], written = byte(length), written+1
				continue
			}
			if f.inHuffman = false; e&endOfBlock == 0 {
				err = errDeflate
			}
			break
		}
		if e = f.distances.root[pending&rootMask]; e&subtable != 0 {
			e = f.distances.long(e, pending)
		}
		distance := e.value(pending)
		pending, count = pending>>e.size(), count-e.size()
		if uint(distance-1) >= uint(written) {
			err = errDeflate
			break
		}
		from, end := written-distance, written+length
		if distance >= 16 {
			for ; written < end; written, from = written+16, from+16 {
				*(*[16]byte)(f.out[written : written+16]) = [16]byte(f.out[from : from+16])
			}
		}
		for ; written < end; written, from = written+1, from+1 {
			f.out[written] = f.out[from]
		}
		written = end
	}
	f.at, f.pending, f.count, f.written = at, pending, count, written
	return err
}
