package local

import (
	"os"
	"syscall"
)

func changeTime(stat *syscall.Stat_t) int64 { return stat.Ctimespec.Nano() }

func openBeneath(*os.File, string, int) *os.File { return nil }
