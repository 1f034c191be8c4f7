package infer

import (
	"golang.org/x/sys/cpu"

	"ccvfs/batch"
)

func canReadShort() bool { return cpu.X86.HasAVX2 }

// readShort is readExact for cells of up to eight bytes without thousands
// marks, four at a time. It returns a bit for each that it cannot read.
//
//go:noescape
func readShort(values *[window]int64, spans *[window]batch.Span, data []byte, rule *plainRule) (left uint64)
