package compute

import (
	"golang.org/x/sys/cpu"

	"ccvfs/batch"
	"ccvfs/batch/column"
)

// findEnds lists in out the rows that have the bytes first and last so far apart, and those at the very end of data.
//
//go:noescape
func findEnds(out []int32, spans []batch.Span, data []byte, first, last byte, distance int) (count int)

// mayContain returns, in out, at least the rows of v that contain text, which is not empty.
func mayContain(out []int32, v *batch.Vector, text []byte) []int32 {
	if !cpu.X86.HasAVX2 {
		return column.Sequence(out, len(out))
	}
	return out[:findEnds(out, v.Spans[:len(out)], v.Data, text[0], text[len(text)-1], len(text)-1)]
}
