package codec

import (
	"cmp"
	"errors"
	"hash/crc32"
	"io"
)

var (
	errChecksum   = errors.New("it does not match its checksum")
	errGzipHeader = errors.New("no gzip header")
)

// gzipReader reads the members of a gzip file (RFC 1952), one after another.
type gzipReader struct {
	*inflater
	sum, size uint32
}

func (g *gzipReader) Read(p []byte) (n int, err error) {
	for n == 0 && err == nil && len(p) > 0 {
		n, err = g.inflater.Read(p)
		g.sum, g.size = crc32.Update(g.sum, crc32.IEEETable, p[:n]), g.size+uint32(n)
		if err == io.EOF && g.lastBlock { //nolint:errorlint // the inflater's own
			g.err = g.nextMember()
			err = g.err
		}
	}
	return n, err
}

// field reads a little-endian number. At an error it sets err and gives 0.
func (g *gzipReader) field(size uint) int {
	if g.err == nil {
		g.err = g.fill()
	}
	if g.err == nil && g.left() < int(size) {
		g.err = io.ErrUnexpectedEOF
	}
	if g.err != nil {
		return 0
	}
	return g.take(8 * size)
}

// nextMember checks the trailer. It passes over the zeros that tape formats and some transfers pad a file with.
func (g *gzipReader) nextMember() error {
	g.restart()
	if sum, size := g.field(4), g.field(4); g.err == nil && (uint32(sum) != g.sum || uint32(size) != g.size) {
		return errChecksum
	}
	for g.sum, g.size = 0, 0; g.err == nil; g.field(1) {
		if g.left() == 0 {
			return io.EOF
		}
		if g.pending&0xff != 0 {
			return g.readHeader()
		}
	}
	return g.err
}

func (g *gzipReader) readHeader() error {
	const magic, hasSum, hasExtra, hasName, hasComment = 0x088b1f, 2, 4, 8, 16
	if g.field(3) != magic {
		return cmp.Or(g.err, errGzipHeader)
	}
	flags := g.field(1)
	g.field(4) // the time
	g.field(2) // the level and the system
	if flags&hasExtra != 0 {
		for range g.field(2) {
			g.field(1)
		}
	}
	for _, flag := range []int{hasName, hasComment} {
		for more := flags&flag != 0; more; {
			more = g.field(1) != 0
		}
	}
	if flags&hasSum != 0 {
		g.field(2)
	}
	return g.err
}
