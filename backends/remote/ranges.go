package remote

import (
	"fmt"
	"io"

	"ccvfs/backends"
)

// Range is the HTTP Range header that asks for p at offset.
func Range(p []byte, offset int64) string {
	return fmt.Sprintf("bytes=%d-%d", offset, offset+int64(len(p))-1)
}

// Answer is the reply to a request for a range.
type Answer struct {
	Body         io.ReadCloser
	ContentRange string
	// Version is compared here too, since not every server heeds If-Match.
	Version string
}

// Fill reads the answer into p, if it is that range of that file, and closes it.
func (a Answer) Fill(file backends.Entry, p []byte, offset int64) (int, error) {
	defer a.Body.Close()
	// Without a Content-Range, the body is the whole file.
	first, last, size := int64(0), int64(0), file.Size
	if a.ContentRange != "" {
		if _, err := fmt.Sscanf(a.ContentRange, "bytes %d-%d/%d", &first, &last, &size); err != nil {
			return 0, Mark(ErrRefused, "the server sent the Content-Range %q", a.ContentRange)
		}
	}
	switch {
	case a.Version != file.Version, size != file.Size:
		return 0, backends.ErrChanged
	case first != offset:
		return 0, Mark(ErrRefused, "asked for bytes from %d, the server sent those from %d", offset, first)
	}
	return io.ReadFull(a.Body, p)
}
