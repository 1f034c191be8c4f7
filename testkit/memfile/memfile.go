// Package memfile gives the tests of formats a file in memory. It may import backends, settings, tables and tables/codec.
package memfile

import (
	"strings"

	"ccvfs/backends"
	"ccvfs/settings"
	"ccvfs/tables"
	"ccvfs/tables/codec"
)

// File is a backends.File.
type File struct {
	*strings.Reader
	// Grown is what Check reports.
	Grown bool
}

// Entry has only the size.
func (f *File) Entry() backends.Entry { return backends.Entry{Size: f.Size()} }

// Check never fails.
func (f *File) Check() (bool, error) { return f.Grown, nil }

// Close does nothing.
func (*File) Close() error { return nil }

// Input is a file with the given content, under settings spelled key=value. It panics at a wrong setting.
func Input(name, content string, options ...string) tables.Input {
	var pairs []settings.Pair
	for _, option := range options {
		key, value, _ := strings.Cut(option, "=")
		pairs = append(pairs, settings.Pair{Key: key, Value: value})
	}
	s, err := settings.Default().With(pairs...)
	if err != nil {
		panic(err)
	}
	in := tables.Input{File: &File{Reader: strings.NewReader(content)}, Settings: s}
	in.Codec, in.Name = codec.For(name, s.Compress)
	return in
}
