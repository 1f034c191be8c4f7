package columnar

import (
	"encoding/binary"

	"github.com/klauspost/compress/s2"
	"golang.org/x/sys/cpu"
)

// decodeCommon decodes tags until it meets a rare or invalid one, or nears the
// end of either slice. A column of numbers is short literals and copies in no
// order that a processor can predict, so it tells them apart without branches.
//
//go:noescape
func decodeCommon(dst, src []byte, written, read int) (newWritten, newRead int)

// decodeSnappy fills dst, which is as long as the block says. Most of a scan's time is spent here.
func decodeSnappy(dst, src []byte) error {
	if !cpu.X86.HasBMI2 {
		_, err := s2.Decode(dst, src)
		return err
	}
	_, read := binary.Uvarint(src)
	written := 0
	for read < len(src) {
		written, read = decodeCommon(dst, src, written, read)
		length, offset, size := parseTag(src[read:])
		switch read += size; {
		case length > len(dst)-written || read > len(src):
			return s2.ErrCorrupt
		case offset < 0 && length <= len(src)-read:
			read += copy(dst[written:], src[read:read+length])
		case offset <= 0 || offset > written:
			return s2.ErrCorrupt
		default:
			for done := 0; done < length; { // a copy that overlaps itself repeats its start
				done += copy(dst[written+done:written+length], dst[written-offset:written+done])
			}
		}
		written += length
	}
	if written != len(dst) {
		return s2.ErrCorrupt
	}
	return nil
}

// parseTag gives a literal the offset -1.
func parseTag(src []byte) (length, offset, size int) {
	var word [8]byte
	if len(src) >= len(word) {
		word = [8]byte(src)
	} else {
		copy(word[:], src)
	}
	high, rest := int(word[0]>>2), int(binary.LittleEndian.Uint32(word[1:]))
	switch word[0] & 3 {
	case 1:
		return 4 + high&7, high>>3<<8 | rest&0xff, 2
	case 2:
		return high + 1, rest & 0xffff, 3
	case 3:
		return high + 1, rest, 5
	}
	if extra := high - 59; extra > 0 {
		return rest&(1<<(8*extra)-1) + 1, -1, 1 + extra
	}
	return high + 1, -1, 1
}
