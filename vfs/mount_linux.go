package vfs

import (
	"syscall"

	"github.com/hanwen/go-fuse/v2/fuse"
)

const (
	detachFlag     = syscall.MNT_DETACH
	mapDirectFiles = fuse.CAP_DIRECT_IO_ALLOW_MMAP
	installAdvice  = "fusermount3 is missing; install the package fuse3"
)
