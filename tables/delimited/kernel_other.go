//go:build !amd64

package delimited

func kernels() []kernel { return []kernel{portable} }

func (kernel) run(m *marker, text []byte, marks []uint32) { markPortably(m, text, marks) }
