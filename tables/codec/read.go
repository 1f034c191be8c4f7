package codec

import (
	"bufio"
	"bytes"
	"compress/bzip2"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
)

const (
	readSize = 256 << 10
	// maxWindow bounds the memory that a header can claim. It is the zstd tool's own limit.
	maxWindow = 128 << 20
)

// Open decompresses a file or, for Zip, the named entry. It reads every member
// of the stream, and one that is cut short is an error that no EOF matches.
func (c Codec) Open(file io.ReaderAt, size int64, entry string) (io.ReadCloser, error) {
	switch c {
	case None:
		return io.NopCloser(io.NewSectionReader(file, 0, size)), nil
	case Zip:
		archive, err := OpenArchive(file, size)
		if err != nil {
			return nil, err
		}
		return archive.Open(file, entry)
	}
	plain, err := c.decompress(io.NewSectionReader(source{file}, 0, size))
	if err != nil {
		return nil, c.explain(err)
	}
	return reader{plain, c}, nil
}

func (c Codec) decompress(file *io.SectionReader) (io.ReadCloser, error) {
	if c == Gzip {
		r := &gzipReader{inflater: newInflater(file)}
		return io.NopCloser(r), r.readHeader()
	}
	stored := bufio.NewReaderSize(file, int(min(file.Size(), readSize)))
	head, err := stored.Peek(4)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	switch c {
	case LZ4, HadoopLZ4:
		if isLZ4Frame(head) {
			return io.NopCloser(lz4.NewReader(stored)), nil
		}
		return io.NopCloser(&hadoopReader{stored: stored, unpack: unpackLZ4}), nil
	case Snappy, HadoopSnappy, FramingSnappy:
		if string(head) == "\xff\x06\x00\x00" {
			return io.NopCloser(snappy.NewReader(stored)), nil
		}
		return io.NopCloser(&hadoopReader{stored: stored, unpack: unpackSnappy}), nil
	}
	if len(head) == 0 {
		return nil, io.ErrUnexpectedEOF
	}
	switch c {
	case Deflate:
		if isZlib(head) {
			return members(stored, func() (io.Reader, error) { return zlib.NewReader(stored) })
		}
		return members(stored, func() (io.Reader, error) { return flate.NewReader(stored), nil })
	case Bzip2:
		return io.NopCloser(bzip2.NewReader(stored)), nil
	case Zstd:
		decoder, err := zstd.NewReader(stored, zstd.WithDecoderMaxWindow(maxWindow), zstd.WithDecoderConcurrency(1))
		if err != nil {
			return nil, err
		}
		return decoder.IOReadCloser(), nil
	}
	return nil, errors.ErrUnsupported
}

func isZlib(head []byte) bool {
	return len(head) >= 2 && head[0]&0x8f == 8 && (int(head[0])<<8|int(head[1]))%31 == 0
}

// isLZ4Frame knows current, legacy and skippable frames.
func isLZ4Frame(head []byte) bool {
	return string(head) == "\x04\x22\x4d\x18" || string(head) == "\x02\x21\x4c\x18" ||
		bytes.HasSuffix(head, []byte("\x2a\x4d\x18")) && head[0]>>4 == 5
}

// members joins streams that follow one another, for a library that stops after the first.
func members(stored *bufio.Reader, open func() (io.Reader, error)) (io.ReadCloser, error) {
	first, err := open()
	return io.NopCloser(&joined{first, stored, open}), err
}

type joined struct {
	member io.Reader
	stored *bufio.Reader
	open   func() (io.Reader, error)
}

func (j *joined) Read(p []byte) (int, error) {
	for {
		n, err := j.member.Read(p)
		if !errors.Is(err, io.EOF) {
			return n, err
		}
		if _, err := j.stored.Peek(1); err != nil {
			return n, err
		}
		next, err := j.open()
		if err != nil {
			return n, err
		}
		if j.member = next; n > 0 {
			return n, nil
		}
	}
}

// source marks the errors of the store, so that they are not blamed on the data.
type source struct{ io.ReaderAt }

type storeError struct{ error }

func (s source) ReadAt(p []byte, offset int64) (int, error) {
	n, err := s.ReaderAt.ReadAt(p, offset)
	if err != nil && err != io.EOF { // a wrapped EOF is a broken connection
		err = storeError{err}
	}
	return n, err
}

// reader explains a decompressor's errors.
type reader struct {
	io.ReadCloser
	codec Codec
}

func (r reader) Read(p []byte) (int, error) {
	n, err := r.ReadCloser.Read(p)
	if err != nil && err != io.EOF { //nolint:errorlint // a wrapped EOF is a cut stream
		err = r.codec.explain(err)
	}
	return n, err
}

func (c Codec) explain(err error) error {
	if failed, ok := errors.AsType[storeError](err); ok {
		return fmt.Errorf("reading %s data: %w", c, failed.error)
	}
	if errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) {
		return fmt.Errorf("the %s data is cut short", c)
	}
	if c == Zip {
		return fmt.Errorf("the zip data is damaged or cut short (%w)", err)
	}
	return fmt.Errorf("the %s data is damaged (%w); if the file is not %[1]s at all, set compress", c, err)
}
