//go:build !amd64

package compute

import (
	"ccvfs/batch"
	"ccvfs/batch/column"
)

func mayContain(out []int32, _ *batch.Vector, _ []byte) []int32 {
	return column.Sequence(out, len(out))
}
