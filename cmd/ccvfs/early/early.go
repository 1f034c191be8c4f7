// Package early spares the start of the program its first garbage collections, which would
// run while the libraries build tables that stay. Go initializes packages in the order of their
// paths once their imports are ready, so this one must import only the standard library.
package early

import (
	"os"
	"runtime"
	"runtime/debug"
)

func init() {
	// The first collection comes at this percentage of 4 MiB.
	const first = 1600
	if os.Getenv("GOGC") == "" {
		usual := debug.SetGCPercent(first)
		runtime.AddCleanup(new([64]byte), func(int) { debug.SetGCPercent(usual) }, 0)
	}
}
