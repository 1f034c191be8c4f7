package local

import (
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

func changeTime(stat *syscall.Stat_t) int64 { return stat.Ctim.Nano() }

// openBeneath is one system call where os.Root makes two for each folder. It gives nil for any failure.
func openBeneath(root *os.File, name string, flags int) *os.File {
	fd, err := unix.Openat2(int(root.Fd()), name, &unix.OpenHow{Flags: uint64(flags | unix.O_CLOEXEC), Resolve: unix.RESOLVE_BENEATH})
	if err != nil {
		return nil
	}
	return os.NewFile(uintptr(fd), name)
}
