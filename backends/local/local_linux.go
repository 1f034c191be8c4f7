package local

import (
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

func changeTime(stat *syscall.Stat_t) int64 { return stat.Ctim.Nano() }

// openBeneath is one system call where os.Root makes two for each folder. It gives nil for any failure.
func openBeneath(root *os.File, name string, flags int) (file *os.File) {
	// Control keeps the folder's descriptor from being closed and reused meanwhile.
	if folder, err := root.SyscallConn(); err == nil {
		_ = folder.Control(func(dir uintptr) {
			if fd, err := unix.Openat2(int(dir), name, &unix.OpenHow{Flags: uint64(flags | unix.O_CLOEXEC), Resolve: unix.RESOLVE_BENEATH}); err == nil {
				file = os.NewFile(uintptr(fd), name)
			}
		})
	}
	return file
}
