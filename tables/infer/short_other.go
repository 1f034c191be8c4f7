//go:build !amd64

package infer

import "ccvfs/batch"

func canReadShort() bool { return false }

func readShort(*[window]int64, *[window]batch.Span, []byte, *plainRule) (left uint64) {
	return ^uint64(0)
}
