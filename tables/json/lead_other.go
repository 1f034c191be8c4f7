//go:build !amd64

package json

func follow(text []byte, at int, next *lead, record uint64) (int, *lead) {
	return followPortably(text, at, next, record)
}
