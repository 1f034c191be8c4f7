package delimited

import "golang.org/x/sys/cpu"

const (
	avx2 kernel = portable + 1 + iota
	avx512
)

// kernels lists those that this processor can run, the fastest first.
func kernels() []kernel {
	switch x := &cpu.X86; {
	case !x.HasAVX2 || !x.HasBMI1 || !x.HasPCLMULQDQ:
		return []kernel{portable}
	case !x.HasAVX512BW || !x.HasAVX512VBMI2:
		return []kernel{avx2, portable}
	}
	return []kernel{avx512, avx2, portable}
}

func (k kernel) run(m *marker, text []byte, marks []uint32) {
	switch k {
	case avx512:
		markAVX512(m, text, marks)
	case avx2:
		markAVX2(m, text, marks)
	default:
		markPortably(m, text, marks)
	}
}

//go:noescape
func markAVX2(m *marker, text []byte, marks []uint32)

//go:noescape
func markAVX512(m *marker, text []byte, marks []uint32)
