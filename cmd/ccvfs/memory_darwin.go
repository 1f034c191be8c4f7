package main

import "golang.org/x/sys/unix"

// machineMemory is the size of the machine's memory.
func machineMemory() int64 {
	size, _ := unix.SysctlUint64("hw.memsize") // every release of macOS has it
	return int64(size)
}
