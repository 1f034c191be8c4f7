package blocks

import (
	"bufio"
	"errors"
	"io"

	"golang.org/x/text/encoding/unicode"

	"ccvfs/tables"
	"ccvfs/tables/codec"
)

// firstRead is how much Open reads at once. A smaller file takes no second read.
const firstRead = 64 << 10

// Text is a file as UTF-8: decompressed, decoded and without its byte order
// mark. What could not be decoded comes out as invalid UTF-8.
type Text struct {
	*bufio.Reader
	io.Closer
	// stored says that the text is the file's own bytes, after a mark of markSize.
	stored   bool
	markSize int
	fileSize int64
}

// Open reads a file from its start.
func Open(in tables.Input) (*Text, error) {
	plain, err := in.Plain()
	if err != nil {
		return nil, err
	}
	t := &Text{Closer: plain, stored: in.Codec == codec.None, fileSize: in.Size()}
	t.Reader = bufio.NewReaderSize(plain, t.Enough(firstRead))
	if _, err := t.Peek(len(byteOrderMark)); err != nil && err != io.EOF { //nolint:errorlint // a wrapped EOF is a cut file
		return nil, errors.Join(err, t.Close())
	}
	from := in.Settings.Encoding
	switch {
	case t.startsWith(byteOrderMark):
		from = nil
	case t.startsWith("\xff\xfe"):
		from = unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	case t.startsWith("\xfe\xff"):
		from = unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	}
	if from != nil {
		t.Reader, t.stored = bufio.NewReader(decode(t.Reader, from)), false
	}
	if t.startsWith(byteOrderMark) {
		t.markSize, _ = t.Discard(len(byteOrderMark))
	}
	return t, nil
}

const byteOrderMark = "\ufeff"

func (t *Text) startsWith(prefix string) bool {
	start, _ := t.Peek(len(prefix))
	return string(start) == prefix
}

// Enough is the given size of a buffer, or less where that will do to meet the end of a small file.
func (t *Text) Enough(size int) int {
	if t.stored {
		return int(min(int64(size), t.fileSize+1))
	}
	return size
}

// Fill reads until p is full or the text has ended. Unlike io.ReadFull, it
// tells the end of the text from the end of a compressed file that was cut.
func (t *Text) Fill(p []byte) (n int, ended bool, err error) {
	for n < len(p) && err == nil {
		var got int
		got, err = t.Read(p[n:])
		n += got
	}
	if err == io.EOF { //nolint:errorlint // a wrapped EOF is a cut file
		return n, true, nil
	}
	return n, false, err
}
