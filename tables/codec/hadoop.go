package codec

import (
	"encoding/binary"
	"errors"
	"io"
	"slices"

	"github.com/klauspost/compress/snappy"
	"github.com/pierrec/lz4/v4"
)

// Hadoop's framing is a series of blocks. Each is its plain length, then as
// many chunks as make up that length, each preceded by its packed length.
const (
	// chunkSize fits the 256 KiB buffer of Hadoop's readers, even when packing makes it larger.
	chunkSize = 192 << 10
	maxChunk  = 64 << 20
)

var errChunk = errors.New("a chunk is longer than its block")

type hadoopReader struct {
	stored io.Reader
	// unpack decodes a chunk into dst's memory, unless it holds more than most bytes.
	unpack func(dst, chunk []byte, most int) ([]byte, error)

	owed         int // plain bytes left in the block
	chunk, plain []byte
	served       int
}

func (h *hadoopReader) Read(p []byte) (int, error) {
	for h.served == len(h.plain) {
		var err error
		if h.owed == 0 {
			h.owed, err = h.length()
		} else if err = h.nextChunk(); err == io.EOF { //nolint:errorlint // only a bare EOF could pass for the end
			err = io.ErrUnexpectedEOF
		}
		if err != nil {
			return 0, err
		}
	}
	n := copy(p, h.plain[h.served:])
	h.served += n
	return n, nil
}

func (h *hadoopReader) length() (int, error) {
	var word [4]byte
	_, err := io.ReadFull(h.stored, word[:])
	return int(binary.BigEndian.Uint32(word[:])), err
}

func (h *hadoopReader) nextChunk() error {
	size, err := h.length()
	if err != nil {
		return err
	}
	if size > maxChunk {
		return errChunk
	}
	h.chunk = slices.Grow(h.chunk[:0], size)[:size]
	if _, err := io.ReadFull(h.stored, h.chunk); err != nil {
		return err
	}
	plain, err := h.unpack(h.plain[:0], h.chunk, min(h.owed, maxChunk))
	if err != nil {
		return err
	}
	h.plain, h.served, h.owed = plain, 0, h.owed-len(plain)
	return nil
}

func unpackSnappy(dst, chunk []byte, most int) ([]byte, error) {
	if size, _ := snappy.DecodedLen(chunk); size > most {
		return nil, errChunk
	}
	return snappy.Decode(dst[:cap(dst)], chunk)
}

func unpackLZ4(dst, chunk []byte, most int) ([]byte, error) {
	const bestRatio = 255
	most = min(most, bestRatio*len(chunk))
	dst = slices.Grow(dst, most)[:most]
	n, err := lz4.UncompressBlock(chunk, dst)
	return dst[:max(n, 0)], err
}

// hadoopWriter writes blocks of one chunk each.
type hadoopWriter struct {
	to io.Writer
	// pack encodes plain into dst's memory.
	pack         func(dst, plain []byte) ([]byte, error)
	plain, chunk []byte
}

func newHadoopWriter(to io.Writer, pack func(dst, plain []byte) ([]byte, error)) *hadoopWriter {
	return &hadoopWriter{to: to, pack: pack, plain: make([]byte, 0, chunkSize)}
}

func (h *hadoopWriter) Write(p []byte) (int, error) {
	for written := 0; written < len(p); {
		if len(h.plain) == chunkSize {
			if err := h.flush(); err != nil {
				return written, err
			}
		}
		n := min(len(p)-written, chunkSize-len(h.plain))
		h.plain = append(h.plain, p[written:written+n]...)
		written += n
	}
	return len(p), nil
}

func (h *hadoopWriter) Close() error { return h.flush() }

func (h *hadoopWriter) flush() (err error) {
	head := binary.BigEndian.AppendUint32(nil, uint32(len(h.plain)))
	if h.chunk = h.chunk[:0]; len(h.plain) > 0 {
		if h.chunk, err = h.pack(h.chunk, h.plain); err != nil {
			return err
		}
		head = binary.BigEndian.AppendUint32(head, uint32(len(h.chunk)))
	}
	h.plain = h.plain[:0]
	if _, err = h.to.Write(head); err == nil {
		_, err = h.to.Write(h.chunk)
	}
	return err
}

func packSnappy(dst, plain []byte) ([]byte, error) { return snappy.Encode(dst[:cap(dst)], plain), nil }

func packLZ4(dst, plain []byte) ([]byte, error) {
	dst = slices.Grow(dst, lz4.CompressBlockBound(len(plain)))
	n, err := lz4.CompressBlock(plain, dst[:cap(dst)], nil)
	return dst[:n], err
}
