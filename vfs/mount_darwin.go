package vfs

import "golang.org/x/sys/unix"

const (
	detachFlag     = unix.MNT_FORCE
	mapDirectFiles = 0
	installAdvice  = "mounting needs macFUSE"
)
