//go:build !amd64

package blocks

func validPrefix(text []byte) int { return validPrefixPortably(text) }
