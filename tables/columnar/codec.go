package columnar

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"

	"ccvfs/tables/codec"
)

// Codec compresses blocks, each on its own.
type Codec uint8

// The codecs. Brotli is only read.
const (
	None Codec = iota
	Snappy
	Gzip
	Deflate // without zlib's header
	Zstd
	LZ4 // a bare block
	Brotli
)

func codecFor(compress string, deflating Codec) (Codec, error) {
	switch compress {
	case "none":
		return None, nil
	case "", "snappy", "hadoop-snappy", "framing-snappy":
		return Snappy, nil
	case "gzip", "deflate":
		return deflating, nil
	case "zstd":
		return Zstd, nil
	case "lz4", "hadoop-lz4":
		return LZ4, nil
	}
	return None, fmt.Errorf("compress=%s does not exist in this format: use snappy, zstd, gzip, lz4 or none", compress)
}

// The constructors fail only on invalid options.
var (
	zstdDecoder = sync.OnceValue(func() *zstd.Decoder {
		decoder, _ := zstd.NewReader(nil, zstd.WithDecoderConcurrency(0), zstd.WithDecodeAllCapLimit(true))
		return decoder
	})
	zstdEncoder = sync.OnceValue(func() *zstd.Encoder {
		encoder, _ := zstd.NewWriter(nil,
			zstd.WithEncoderLevel(zstd.SpeedFastest),
			zstd.WithAllLitEntropyCompression(true), // numbers often have no matches, but many equal bytes
			zstd.WithSingleSegment(true),            // Trino needs the size that this records
		)
		return encoder
	})
)

// Decompressor keeps the state of codecs from one block to the next.
type Decompressor struct{ inflater codec.Inflater }

var errOverflow = errors.New("it is longer than declared")

// Decompress expands a block into dst, which must be long enough, and returns the part of dst that it fills.
func (d *Decompressor) Decompress(codec Codec, dst, src []byte) ([]byte, error) {
	n, err := d.decompress(codec, dst, src)
	if err == nil && n > len(dst) {
		err = errOverflow
	}
	if err != nil {
		return nil, Damaged("a block cannot be decompressed: %v", err)
	}
	return dst[:n], nil
}

func (d *Decompressor) decompress(codec Codec, dst, src []byte) (int, error) {
	switch codec {
	case Snappy:
		n, err := s2.DecodedLen(src)
		if err == nil && n <= len(dst) {
			err = decodeSnappy(dst[:n], src)
		}
		return n, err
	case Zstd:
		out, err := zstdDecoder().DecodeAll(src, dst[:0])
		if len(out) > 0 && len(dst) > 0 && &out[0] != &dst[0] {
			copy(dst, out)
		}
		return len(out), err
	case LZ4:
		return lz4.UncompressBlock(src, dst)
	case Brotli:
		return drain(dst, brotli.NewReader(bytes.NewReader(src)))
	case Gzip:
		members, err := d.inflater.Gzip(src)
		if err != nil {
			return 0, err
		}
		return drain(dst, members)
	case Deflate:
		return drain(dst, d.inflater.Raw(src))
	}
	copy(dst, src)
	return len(src), nil
}

// drain reads to the end, where checksums are, or to one byte more than dst holds.
func drain(dst []byte, r io.Reader) (n int, err error) {
	for err == nil && n <= len(dst) {
		free := dst[n:]
		if len(free) == 0 {
			free = make([]byte, 1)
		}
		var read int
		read, err = r.Read(free)
		n += read
	}
	if errors.Is(err, io.EOF) {
		return n, nil
	}
	return n, err
}

// Compressor keeps the state of codecs from one block to the next.
type Compressor struct {
	piece  []byte
	lz4    *lz4.Compressor
	stream interface {
		io.WriteCloser
		Reset(io.Writer)
	}
}

// Append compresses a block onto dst. A Compressor serves one codec.
func (c *Compressor) Append(codec Codec, dst, src []byte) []byte {
	switch codec {
	case Snappy:
		// Pieces of 64 KiB keep offsets within two bytes, which is what decoders are fast at.
		dst = binary.AppendUvarint(dst, uint64(len(src)))
		for piece := range slices.Chunk(src, 64<<10) {
			c.piece = s2.EncodeSnappyBetter(c.piece[:cap(c.piece)], piece)
			_, header := binary.Uvarint(c.piece)
			dst = append(dst, c.piece[header:]...)
		}
		return dst
	case Zstd:
		return zstdEncoder().EncodeAll(src, dst)
	case LZ4:
		if c.lz4 == nil {
			c.lz4 = new(lz4.Compressor)
		}
		dst = slices.Grow(dst, lz4.CompressBlockBound(len(src)))
		n, _ := c.lz4.CompressBlock(src, dst[len(dst):cap(dst)]) // it fails only for want of room
		return dst[:len(dst)+n]
	case Gzip, Deflate:
		if c.stream == nil && codec == Gzip {
			c.stream = gzip.NewWriter(nil)
		} else if c.stream == nil {
			c.stream, _ = flate.NewWriter(nil, flate.DefaultCompression)
		}
		out := bytes.NewBuffer(dst)
		c.stream.Reset(out)
		_, _ = c.stream.Write(src) // writing to memory does not fail
		_ = c.stream.Close()
		return out.Bytes()
	}
	return append(dst, src...)
}
