package backends

import (
	"bytes"
	"context"
	"io"
)

// Held is a File in memory, which stays as it was whatever happens in its store. It can be shared.
type Held struct {
	Version Entry
	Data    []byte
	// Grown says that the file had been appended to when it was read.
	Grown bool
}

// Hold reads the whole of a file.
func Hold(ctx context.Context, store Store, entry Entry) (*Held, error) {
	file, err := store.Open(ctx, entry)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if held, ok := file.(*Held); ok {
		return held, nil
	}
	held := &Held{Version: file.Entry(), Data: make([]byte, file.Entry().Size)}
	if _, err = io.ReadFull(io.NewSectionReader(file, 0, held.Version.Size), held.Data); err == nil {
		held.Grown, err = file.Check()
	}
	if err != nil {
		return nil, err
	}
	return held, nil
}

// ReadAt implements File.
func (h *Held) ReadAt(p []byte, offset int64) (int, error) {
	return bytes.NewReader(h.Data).ReadAt(p, offset)
}

// Entry implements File.
func (h *Held) Entry() Entry { return h.Version }

// Check implements File.
func (h *Held) Check() (bool, error) { return h.Grown, nil }

// Close leaves the file readable.
func (*Held) Close() error { return nil }
