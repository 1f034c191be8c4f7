package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// minMemory is the lowest --memory-limit under which a scan can work.
const minMemory = 64 << 20

// programSize is about what the mapped code takes, which the collector does not count.
const programSize = 48 << 20

// tuneMemory makes the collector work harder as the process nears its limit.
func tuneMemory(limit int64) {
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(limit - min(limit/4, programSize))
	}
	if os.Getenv("GOGC") == "" {
		paceCollector(uint64(min(limit/32, 32<<20)))
	}
}

// paceCollector sets, after each collection, how much garbage may pile up before the next. Go would allow as much as
// is alive. But most of that is columns, which cost nothing to trace, and reusing memory is far cheaper than touching more.
func paceCollector(least uint64) {
	const smallestHeap = 4 << 20 // to which Go applies the percentage
	heap := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/heap:bytes"}}
	metrics.Read(heap)
	live, traced := max(heap[0].Value.Uint64(), smallestHeap), heap[1].Value.Uint64()
	debug.SetGCPercent(int(100 * (least + traced + live/8) / live))
	runtime.AddCleanup(new(*byte), paceCollector, least)
}
