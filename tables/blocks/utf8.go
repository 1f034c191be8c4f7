package blocks

import (
	"bytes"
	"fmt"
	"unicode/utf8"
)

// Invalid is the place of the first byte that is not UTF-8, or -1.
func Invalid(text []byte) int {
	for at := validPrefix(text); at < len(text); {
		letter, size := utf8.DecodeRune(text[at:])
		if letter == utf8.RuneError && size == 1 {
			return at
		}
		at += size
	}
	return -1
}

func validPrefixPortably(text []byte) int {
	if utf8.Valid(text) {
		return len(text)
	}
	return 0
}

// EncodingError reports invalid bytes on a line.
func EncodingError(line int64) error {
	return fmt.Errorf("line %d: the bytes are not text in the encoding being read; set encoding to the file's own, such as gbk, big5, shift_jis or windows-1252", line)
}

// Check fails unless the block is UTF-8.
func (b Block) Check() error {
	if at := Invalid(b.Data); at >= 0 {
		return EncodingError(b.Line + int64(bytes.Count(b.Data[:at], newline)))
	}
	return nil
}
