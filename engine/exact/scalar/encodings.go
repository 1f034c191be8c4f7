package scalar

import (
	"compress/zlib"
	"io"
	"regexp"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"ccvfs/engine/exact/value"
)

// encodings are the functions that read or write some spelling of a string.
func encodings() library {
	return library{
		"ord": func(s site) sql.Expression {
			if s.kind(0) == value.Bytes {
				return s.bind("ascii", s.args...)
			}
			return fn1(types.Int64, func(text string) (code int64, _ error) {
				for _, b := range []byte(text[:offset(text, 1)]) {
					code = code<<8 | int64(b)
				}
				return code, nil
			})(s)
		},
		"quote": func(s site) sql.Expression {
			escape := strings.NewReplacer(`\`, `\\`, `'`, `\'`, "\x00", `\0`, "\x1a", `\Z`)
			quote := fn1(types.LongText, func(text string) (string, error) { return "'" + escape.Replace(text) + "'", nil })
			return s.bind("coalesce", orByByte(quote)(s), literal("NULL"))
		},
		"is_uuid": func(s site) sql.Expression {
			const grouped = `[[:xdigit:]]{8}(-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}`
			uuid := regexp.MustCompile(`^([[:xdigit:]]{32}|` + grouped + `|\{` + grouped + `\})$`)
			return fn1(types.Boolean, func(text string) (bool, error) { return uuid.MatchString(text), nil })(s)
		},
		"uncompress": fn1(types.LongBlob, uncompress),
	}
}

// uncompress gives NULL for what COMPRESS did not make.
func uncompress(packed string) (any, error) {
	const header = 4 // the length of the original
	if packed == "" {
		return []byte{}, nil
	}
	stream, err := zlib.NewReader(strings.NewReader(packed[min(header, len(packed)):]))
	if err != nil {
		return nil, nil
	}
	original, err := io.ReadAll(io.LimitReader(stream, longestText+1))
	if err != nil {
		return nil, nil
	} else if len(original) > longestText {
		return nil, errTooLong()
	}
	return original, nil
}
