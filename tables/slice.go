package tables

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"

	"ccvfs/batch"
)

// Seam is a place between two records of a file, where one scan can end and another begin. Ledgers store it.
type Seam struct {
	// Offset counts the bytes before it, as an estimate in a format without lines.
	Offset int64 `json:"offset"`
	// Lines counts the lines before it, or the rows in a format without lines.
	Lines int64 `json:"lines"`
	// Seen is how far text has to be read to be sure of the records before it, which a footer makes more than Offset.
	Seen int64 `json:"seen,omitempty"`
}

// Slice is the records between two seams. A zero seam stands for that end of the file.
type Slice struct{ From, To Seam }

// Slices lists the slices that some seams cut a file into.
func Slices(seams []Seam) []Slice {
	all := make([]Slice, len(seams)+1)
	for i, seam := range seams {
		all[i].To, all[i+1].From = seam, seam
	}
	return all
}

// Seams passes over the file to find seams about so many bytes apart. There are none
// where it can be read only from its start, or where a slice might find other columns than the whole.
func (f *File) Seams(ctx context.Context, in Input, distance int64) (seams []Seam, err error) {
	known := f.snapshot()
	if known.discovered && (!known.outline.Keyed || hasRenamed(known.outline.Fields)) {
		return nil, nil
	}
	var last Seam
	var offered atomic.Bool
	in.OfferSeam = func(seam Seam) {
		offered.Store(true)
		if seam.Offset-last.Offset >= distance && in.Size()-seam.Offset >= distance/2 {
			seams, last = append(seams, seam), seam
		}
	}
	ctx = WithWarnings(ctx, func(string) {}) // the statement's own scan gives them
	errSeamless := errors.New("no seam")
	stream, err := known.layout.Scan(ctx, in, nil, nil)
	if err == nil {
		err = batch.Each(ctx, stream, func(*batch.Batch) error {
			if !offered.Load() {
				return errSeamless
			}
			return nil
		})
	}
	if errors.Is(err, errSeamless) || errors.Is(err, ErrGuess) {
		return nil, nil
	} else if err == nil {
		_, err = in.File.Check()
	}
	return seams, err
}

// hasRenamed reports whether the name of some column depends on the fields before it.
func hasRenamed(fields []Field) bool {
	var names Names
	return slices.ContainsFunc(fields, func(field Field) bool { return !field.Unlisted && names.Add(field.Name) != field.Name })
}
