// Package early puts off the garbage collections that would run while the libraries build their
// tables. A short query then needs none. Go initializes packages in the
// order of their paths once their imports are ready, so this one must import only the standard library.
package early

import (
	"os"
	"runtime"
	"runtime/debug"
)

func init() {
	const first = 1600 // percent, of a heap of about 3 MiB, until the next collection
	if os.Getenv("GOGC") == "" {
		usual := debug.SetGCPercent(first)
		runtime.AddCleanup(new([64]byte), func(int) { debug.SetGCPercent(usual) }, 0)
	}
}
