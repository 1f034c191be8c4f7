package codec

import (
	"bytes"
	"io"
)

// Inflater reads deflated blocks that are in memory, one after another, with the same buffers.
type Inflater struct {
	block bytes.Reader
	inner *inflater
}

// Raw reads a block that has no header.
func (b *Inflater) Raw(block []byte) io.Reader {
	if b.inner == nil {
		b.inner = &inflater{in: make([]byte, 0, readSize)}
	}
	b.block.Reset(block)
	f := b.inner
	f.input, f.inHuffman, f.stored, f.fixed = input{source: &b.block, in: f.in[:0]}, false, 0, false
	f.restart()
	return f
}

// Gzip reads a block of gzip members.
func (b *Inflater) Gzip(block []byte) (io.Reader, error) {
	b.Raw(block)
	r := &gzipReader{inflater: b.inner}
	return r, r.readHeader()
}
