//go:build !amd64

package columnar

import "github.com/klauspost/compress/s2"

// decodeSnappy fills dst, which is as long as the block says.
func decodeSnappy(dst, src []byte) error {
	_, err := s2.Decode(dst, src)
	return err
}
