package main

import (
	"os"
	"runtime/debug"
)

// minMemory is the lowest --memory-limit under which a scan can work.
const minMemory = 64 << 20

// programSize is about what the mapped code takes, which the collector does not count.
const programSize = 48 << 20

// ballast is never touched, so it takes no memory. It spares a small heap from being collected over and over.
var ballast []byte

// tuneMemory makes the collector work harder as the process nears its limit.
func tuneMemory(limit int64) {
	ballast = make([]byte, min(limit/32, 32<<20))
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(limit - min(limit/4, programSize) + int64(len(ballast)))
	}
}
