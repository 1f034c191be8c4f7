package blocks

import "unicode/utf8"

func validPrefix(text []byte) int {
	if utf8.Valid(text) {
		return len(text)
	}
	return 0
}
