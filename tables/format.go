// Package tables turns bytes into batches and back. Each format is a subpackage
// that implements Format. A format finds records and cells; what is common to
// all of them (inference, declared types, bad rows) is done once, by File and Schema.
//
// Nothing under tables knows a particular store or the SQL engine.
package tables

import (
	"context"
	"errors"
	"io"

	"ccvfs/backends"
	"ccvfs/batch"
	"ccvfs/settings"
	"ccvfs/tables/codec"
)

// Format reads one kind of file.
type Format interface {
	// Open reads as little as it takes to describe the file. Its errors, and
	// those of its Layout, say where in the file the trouble is; the caller adds the file's name.
	Open(ctx context.Context, in Input) (Layout, error)
}

// Workbook is a Format whose files hold several tables.
type Workbook interface {
	Format
	// Sheets lists the tables in the file's own order. Input.Member picks one;
	// when it is empty, Open takes the first that is not hidden.
	Sheets(ctx context.Context, in Input) ([]Sheet, error)
}

// Sheet is one table of a Workbook.
type Sheet struct {
	Name   string
	Hidden bool
}

// Writer is a Format that can be written.
type Writer interface {
	// Write consumes and closes out.Rows, keeping their order. What it writes reads back the same.
	Write(ctx context.Context, out Output) error
}

// Input is a file to read.
type Input struct {
	File backends.File
	// Path and URL are the file's full names, for metadata columns.
	Path, URL string
	// Name is the name of the file, or of its entry in a zip, without a codec's suffix.
	Name string
	// Member is the sheet, or the entry of a zip, to read.
	Member string
	// Codec is how File is compressed as a whole.
	Codec codec.Codec
	// Archive, if set, is the directory of a zip, which saves reading it for each entry.
	Archive  *codec.Archive
	Settings settings.Settings
	// OfferSeam, if set, is told in order of the seams of a scan, the first before any batch.
	// A format that offers seams scans only the Slice.
	OfferSeam func(Seam)
	Slice     Slice
}

// Size is the size of the file as stored.
func (in Input) Size() int64 { return in.File.Entry().Size }

// Plain reads the file from its start, decompressed. Without a Codec, File can be read in ranges instead.
func (in Input) Plain() (io.ReadCloser, error) {
	if in.Archive != nil {
		return in.Archive.Open(in.File, in.Member)
	}
	return in.Codec.Open(in.File, in.Size(), in.Member)
}

// Output is a file to write.
type Output struct {
	To io.Writer
	// Name is the name of the file, without a codec's suffix.
	Name     string
	Columns  []batch.Column
	Rows     batch.Stream
	Settings settings.Settings
}

// Layout is what a Format has learnt of one version of a file under one set of
// settings. It is cached and shared, so it never changes and holds no open file.
type Layout interface {
	Outline() Outline
	// Scan streams the given fields of every record, from a fresh Input for the
	// same version. Batches have an Origin. Records that cannot be rows are left
	// out and listed there; the caller decides whether they fail the statement.
	// Text is valid UTF-8, unless the field is declared as bytes.
	Scan(ctx context.Context, in Input, fields []int, bounds []batch.Bound) (batch.Stream, error)
}

// AllFields lists so many fields, from the first on.
func AllFields(count int) []int {
	fields := make([]int, count)
	for i := range fields {
		fields[i] = i
	}
	return fields
}

// Discoverer is a Layout whose fields came from a sample, such as the keys of
// JSON. Its Scan fails with ErrGuess at a record that has a field it lacks, or
// at a value that a Guessed field cannot hold.
type Discoverer interface {
	Layout
	// Discover reads the whole file, and returns a Layout that is no Discoverer,
	// with the same fields in the same places and any others after them.
	Discover(ctx context.Context, in Input) (Layout, error)
}

// ErrGuess says that something taken from a sample does not hold for the whole
// file. The statement verifies its tables and is planned again; no user sees it.
var ErrGuess = errors.New("the sampled schema does not fit the whole file")

// Outline describes a Layout.
type Outline struct {
	Fields []Field
	// Keyed says that a declared column finds its field by name, not by idx.
	Keyed bool
	// Sample holds the first records, with a vector for each field, when any is Untyped. Open empties it.
	Sample *batch.Batch
	// Trimmed says that the format applies trim itself, since it spares quoted text.
	Trimmed bool
	// Whole says that Sample is the whole file.
	Whole bool
	// Rows is the number of records, or an estimate.
	Rows int64
	// Unit is what Origin.Line counts, for messages: "line", "row" or "offset".
	Unit string
	// Detected has the settings that were not given but found, such as colSep,
	// header and skipRows. Giving them, with the columns declared, reads the same rows.
	Detected []settings.Pair
	// Warnings are repeated to each statement that reads the file.
	Warnings []string
}

// Field is one field of every record. Its position is what idx counts.
type Field struct {
	// Column has the name as the file spells it, which may be empty or repeat
	// another, and the type of the field's vectors.
	batch.Column
	// Untyped says that the vectors are cells of text whose type is yet to be inferred or declared.
	Untyped bool
	// Guessed says that a typed field of a Discoverer may turn out to need another type.
	Guessed bool
	// Unlisted says that an inferred schema leaves the field out, as it does a sheet's empty outer columns.
	Unlisted bool
	// Metadata is set on an Unlisted field that comes from the envelope of a record.
	Metadata settings.Metadata
}
