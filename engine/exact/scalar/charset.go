package scalar

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression/function"
	"github.com/dolthub/go-mysql-server/sql/types"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"

	"ccvfs/engine/exact/value"
)

// charsets are the steps of CONVERT … USING. The name of the character set comes second.
func charsets() library {
	return library{
		"encode text": func(s site) sql.Expression {
			charset, isASCII := s.charset(), s.word(1) == "ascii"
			if s.kind(0) == value.Bytes {
				return s.args[0]
			}
			return fn2(types.LongBlob, func(text, _ string) (any, error) {
				encoded, encoder := []byte{}, charset.NewEncoder()
				for _, character := range text {
					spelled, err := encoder.String(string(character))
					if err != nil || isASCII && character >= utf8.RuneSelf {
						spelled = "?"
					}
					encoded = append(encoded, spelled...)
				}
				return encoded, nil
			})(s)
		},
		"ignoring case": func(s site) sql.Expression { // as the default collation of each character set does
			return Cast(s.ctx, s.args[0], types.CreateLongText(sql.Collation_utf8mb4_0900_ai_ci))
		},
		"decode text": func(s site) sql.Expression {
			charset := s.charset()
			return fn2(types.LongText, func(encoded []byte, _ string) (any, error) {
				text, err := charset.NewDecoder().Bytes(encoded)
				return string(text), err
			})(s)
		},
	}
}

func (s site) charset() encoding.Encoding {
	name := s.word(1)
	webNames := map[string]string{"utf16": "utf-16be", "ucs2": "utf-16be", "utf16le": "utf-16le", "cp932": "sjis", "ujis": "euc-jp", "euckr": "euc-kr", "koi8r": "koi8-r"}
	charset, err := htmlindex.Get(cmp.Or(webNames[name], name))
	if err != nil {
		fail(value.Unsupported("The character set " + name))
	}
	return charset
}

// validText reads bytes as text, which is NULL unless they are UTF-8.
func validText(s site) sql.Expression {
	return fn1(types.LongText, func(text string) (any, error) {
		if !utf8.ValidString(text) {
			value.Warn(s.ctx, "utf8mb4", strings.ToValidUTF8(text, "?"))
			return nil, nil
		}
		return text, nil
	})(s)
}

// constantsAsText reads constant bytes, such as CHAR(10), as text where they meet a column of text.
func (s site) constantsAsText() site {
	if _, coercibility := s.collation(); coercibility >= 4 {
		return s
	}
	return s.with(each(s.args, func(e sql.Expression) sql.Expression {
		if _, isChar := e.(*function.Char); isConstant(e) || isChar && !slices.ContainsFunc(e.Children(), isVarying) {
			if v, _ := e.Eval(s.ctx, nil); v != nil && value.KindOf(e.Type(s.ctx)) == value.Bytes {
				if text := must(value.Format(s.ctx, v, types.LongBlob)); utf8.ValidString(text) {
					return literal(text)
				}
			}
		}
		return e
	})...)
}
