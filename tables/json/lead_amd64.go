package json

import "golang.org/x/sys/cpu"

func follow(text []byte, at int, next *lead, record uint64) (int, *lead) {
	if cpu.X86.HasAVX2 && cpu.X86.HasBMI2 {
		return followAVX2(text, at, next, record)
	}
	return followPortably(text, at, next, record)
}

func followAVX2(text []byte, at int, next *lead, record uint64) (stop int, last *lead)
