// Package codec compresses and decompresses whole files. It imports nothing from this module.
package codec

import (
	"fmt"
	"io"
	"path"
	"strings"

	"github.com/dsnet/compress/bzip2"
	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"
	"github.com/klauspost/pgzip"
	"github.com/pierrec/lz4/v4"
)

// Codec is a value of the compress setting.
type Codec string

// The codecs. Deflate, LZ4 and Snappy each come in two framings. A reader tells
// them apart by their first bytes, so the choice matters only when writing.
const (
	None          Codec = ""
	Gzip          Codec = "gzip"
	Deflate       Codec = "deflate"
	Bzip2         Codec = "bzip2"
	Zstd          Codec = "zstd"
	LZ4           Codec = "lz4"
	HadoopLZ4     Codec = "hadoop-lz4"
	Snappy        Codec = "snappy"
	HadoopSnappy  Codec = "hadoop-snappy"
	FramingSnappy Codec = "framing-snappy"
	Zip           Codec = "zip"
)

// suffixes has each codec's usual suffix first.
var suffixes = []struct {
	suffix string
	codec  Codec
}{
	{".gz", Gzip}, {".gzip", Gzip}, {".deflate", Deflate}, {".zz", Deflate}, {".bz2", Bzip2}, {".bzip2", Bzip2},
	{".zst", Zstd}, {".zstd", Zstd}, {".lz4", LZ4}, {".lz4", HadoopLZ4},
	{".snappy", Snappy}, {".snappy", HadoopSnappy}, {".sz", FramingSnappy}, {".zip", Zip},
}

// For picks a file's codec by the compress setting or, when that is empty, by
// suffix. It also returns the name without a codec's suffix.
func For(name, compress string) (Codec, string) {
	found, suffix := None, path.Ext(name)
	for _, known := range suffixes {
		if strings.EqualFold(suffix, known.suffix) {
			found, name = known.codec, strings.TrimSuffix(name, suffix)
			break
		}
	}
	switch compress {
	case "":
		return found, name
	case "none":
		return None, name
	}
	return Codec(compress), name
}

// Suffix is what the names of the codec's files usually end in, with the dot.
func (c Codec) Suffix() string {
	for _, known := range suffixes {
		if known.codec == c {
			return known.suffix
		}
	}
	return ""
}

// Create compresses what is written into to. Closing it does not close to.
func (c Codec) Create(to io.Writer) (io.WriteCloser, error) {
	switch c {
	case Gzip:
		return pgzip.NewWriter(to), nil
	case Deflate:
		return zlib.NewWriter(to), nil
	case Bzip2:
		return bzip2.NewWriter(to, nil)
	case Zstd:
		return zstd.NewWriter(to, zstd.WithZeroFrames(true))
	case LZ4:
		return lz4.NewWriter(to), nil
	case HadoopLZ4:
		return newHadoopWriter(to, packLZ4), nil
	case Snappy, HadoopSnappy:
		return newHadoopWriter(to, packSnappy), nil
	case FramingSnappy:
		return s2.NewWriter(to, s2.WriterSnappyCompat()), nil
	}
	return nil, fmt.Errorf("%s files cannot be written; use gzip or zstd", c)
}
