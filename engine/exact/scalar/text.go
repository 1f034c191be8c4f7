package scalar

import (
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/dolthub/vitess/go/mysql"

	"ccvfs/engine/exact/value"
)

// longestText bounds what REPEAT and its like may build, as MySQL's default max_allowed_packet does.
const longestText = 64 << 20

func errTooLong() error {
	return mysql.NewSQLError(1301, "HY000", "Result is longer than %d bytes", longestText)
}

func textFunctions() library {
	text, number := types.LongText, types.Int64
	byCharacter := library{
		"char_length": fn1(number, func(s string) (int64, error) { return length(s), nil }),
		"left":        fn2(text, func(s string, n int64) (string, error) { return s[:offset(s, n)], nil }),
		"right":       fn2(text, func(s string, n int64) (string, error) { return s[offset(s, length(s)-max(n, 0)):], nil }),
		"substring":   optional(2, fn3(text, substring), math.MaxInt),
		"insert":      fn4(text, insert),
		"lpad":        fn3(text, pad(func(s, filler string) string { return filler + s })),
		"rpad":        fn3(text, pad(func(s, filler string) string { return s + filler })),
		"reverse": fn1(text, func(s string) (string, error) {
			characters := []rune(s)
			slices.Reverse(characters)
			return string(characters), nil
		}),
		"locate":          optional(2, locate, 1),
		"concat":          concat,
		"concat_ws":       concatWithSeparator,
		"repeat":          fn2(text, repeat),
		"replace":         fn3(text, replace),
		"substring_index": fn3(text, substringIndex),
		"ltrim":           fn1(text, func(s string) (string, error) { return strings.TrimLeft(s, " "), nil }),
		"rtrim":           fn1(text, func(s string) (string, error) { return strings.TrimRight(s, " "), nil }),
		"trim":            fn3(text, trim),
		"find_in_set":     findInSet,
		"strcmp": func(s site) sql.Expression {
			collation, _ := s.collation()
			typ := types.CreateLongText(collation)
			return fn2(number, func(a, b string) (any, error) {
				order, err := typ.Compare(s.ctx, a, b)
				return int64(order), err
			})(s)
		},
	}
	all := library{
		"upper": changeCase(strings.ToUpper),
		"lower": changeCase(strings.ToLower),
		"space": func(s site) sql.Expression {
			s.takes(1, 1)
			return s.bind("repeat", literal(" "), s.args[0])
		},
		"instr": func(s site) sql.Expression {
			s.takes(2, 2)
			return s.bind("locate", s.args[1], s.args[0])
		},
		"length":     fn1(number, func(s string) (int64, error) { return int64(len(s)), nil }),
		"bit_length": fn1(number, func(s string) (int64, error) { return int64(8 * len(s)), nil }),
		"ascii":      fn1(number, func(s string) (int64, error) { return int64((s + "\x00")[0]), nil }),
		"ucase":      alias("upper"), "lcase": alias("lower"),
		"substr": alias("substring"), "mid": alias("substring"),
		"octet_length": alias("length"), "character_length": alias("char_length"),
	}
	for name, bind := range byCharacter {
		all[name] = orByByte(bind)
	}
	return all
}

// text returns e as a string.
func (s site) text(e sql.Expression) sql.Expression {
	if value.KindOf(e.Type(s.ctx)).IsString() {
		return e
	}
	return Cast(s.ctx, e, types.LongText)
}

// orByByte makes a function of characters work on bytes where an argument is
// binary, by standing a character in for each byte of every string.
func orByByte(bind binder) binder {
	widen := fn1(types.LongText, func(s string) (any, error) {
		characters := make([]rune, len(s))
		for i := range characters {
			characters[i] = rune(s[i])
		}
		return string(characters), nil
	})
	narrow := fn1(types.LongBlob, func(s string) (any, error) {
		raw := make([]byte, 0, len(s))
		for _, character := range s {
			raw = append(raw, byte(character))
		}
		return raw, nil
	})
	return func(s site) sql.Expression {
		if s = s.constantsAsText(); !s.hasKind(value.Bytes) {
			return bind(s)
		}
		result := bind(s.with(each(s.args, func(e sql.Expression) sql.Expression {
			if kind := value.KindOf(e.Type(s.ctx)); !kind.IsString() && kind != value.JSON {
				return e
			}
			return widen(site{s.ctx, "characters", []sql.Expression{Cast(s.ctx, e, types.LongBlob)}})
		})...))
		if value.KindOf(result.Type(s.ctx)) != value.Text {
			return result
		}
		return narrow(site{s.ctx, "bytes", []sql.Expression{result}})
	}
}

func changeCase(change func(string) string) binder {
	return func(s site) sql.Expression {
		if s.takes(1, 1); s.kind(0) == value.Bytes {
			return s.args[0]
		}
		return fn1(types.LongText, func(s string) (string, error) { return change(s), nil })(s)
	}
}

func length(s string) int64 { return int64(utf8.RuneCountInString(s)) }

// offset returns the bytes that the first n characters of s take.
func offset(s string, n int64) int {
	if n >= int64(len(s)) {
		return len(s)
	}
	for i := range s {
		if n <= 0 {
			return i
		}
		n--
	}
	return len(s)
}

func substring(s string, position, n int64) (string, error) {
	if position < 0 {
		position += length(s) + 1
	}
	if position <= 0 {
		return "", nil
	}
	s = s[offset(s, position-1):]
	return s[:offset(s, n)], nil
}

func insert(s string, position, n int64, inserted string) (any, error) {
	if position < 1 || position > length(s) {
		return s, nil
	}
	if n < 0 {
		n = math.MaxInt
	}
	start := offset(s, position-1)
	return s[:start] + inserted + s[start+offset(s[start:], n):], nil
}

func pad(join func(s, filler string) string) func(string, int64, string) (string, error) {
	return func(s string, n int64, filler string) (string, error) {
		missing := n - length(s)
		switch {
		case n < 0:
			return "", errNull
		case missing <= 0:
			return s[:offset(s, n)], nil
		case filler == "":
			return s, nil
		case n > longestText:
			return "", errTooLong()
		}
		filler = strings.Repeat(filler, int(missing/length(filler))+1)
		return join(s, filler[:offset(filler, missing)]), nil
	}
}

func repeat(s string, n int64) (string, error) {
	if n <= 0 || s == "" {
		return "", nil
	}
	if n > int64(longestText/len(s)) {
		return "", errTooLong()
	}
	return strings.Repeat(s, int(n)), nil
}

func replace(s, old, with string) (string, error) {
	if old == "" {
		return s, nil
	}
	if len(with) > len(old) && strings.Count(s, old)*(len(with)-len(old)) > longestText {
		return "", errTooLong()
	}
	return strings.ReplaceAll(s, old, with), nil
}

func substringIndex(s, separator string, n int64) (string, error) {
	if separator == "" || n == 0 {
		return "", nil
	}
	if n < 0 { // separators are found from the left even so, which shows where they overlap
		n += int64(strings.Count(s, separator)) + 1
		for ; n > 0; n-- {
			_, s, _ = strings.Cut(s, separator)
		}
		return s, nil
	}
	rest := s
	for range n {
		var found bool
		if _, rest, found = strings.Cut(rest, separator); !found {
			return s, nil
		}
	}
	return s[:len(s)-len(rest)-len(separator)], nil
}

// trim takes the side as the parser spells it: l, r or b.
func trim(s, unwanted, side string) (string, error) {
	for unwanted != "" && side != "r" && strings.HasPrefix(s, unwanted) {
		s = s[len(unwanted):]
	}
	for unwanted != "" && side != "l" && strings.HasSuffix(s, unwanted) {
		s = s[:len(s)-len(unwanted)]
	}
	return s, nil
}

func concat(s site) sql.Expression {
	s.takes(1, unlimited)
	return Unboxed(concatUnboxed).with(s.with(each(s.args, s.text)...).strict(types.LongText, func(values []any) (any, error) {
		var joined strings.Builder
		for _, v := range values {
			part, _ := value.Format(s.ctx, v, types.LongText)
			joined.WriteString(part)
		}
		return joined.String(), nil
	}))
}

func concatWithSeparator(s site) sql.Expression {
	s.takes(2, unlimited)
	return s.with(each(s.args, s.text)...).call(types.LongText, func(ctx *sql.Context, args []sql.Expression, row sql.Row) (any, error) {
		var parts []string
		for i, arg := range args {
			v, err := arg.Eval(ctx, row)
			if err != nil || v == nil && i == 0 {
				return nil, err
			}
			if v != nil {
				part, _ := value.Format(ctx, v, types.LongText)
				parts = append(parts, part)
			}
		}
		return strings.Join(parts[1:], parts[0]), nil
	})
}

// weigher returns a function that gives characters which the collation holds equal the same number.
func (s site) weigher() func(string) []rune {
	collation, _ := s.collation()
	weigh := collation.Sorter()
	return func(text string) []rune {
		weights := []rune(text)
		if collation != sql.Collation_Default {
			for i, character := range weights {
				weights[i] = weigh(character)
			}
		}
		return weights
	}
}

func locate(s site) sql.Expression {
	weigh := s.weigher()
	collation, _ := s.collation()
	return fn3(types.Int64, func(needle, haystack string, position int64) (int64, error) {
		if collation == sql.Collation_Default && position == 1 {
			if before, _, ok := strings.Cut(haystack, needle); ok {
				return length(before) + 1, nil
			}
			return 0, nil
		}
		wanted, weights := weigh(needle), weigh(haystack)
		for ; position > 0 && position-1 <= int64(len(weights)-len(wanted)); position++ {
			if slices.Equal(weights[position-1:][:len(wanted)], wanted) {
				return position, nil
			}
		}
		return 0, nil
	})(s)
}

func findInSet(s site) sql.Expression {
	weigh := s.weigher()
	return fn2(types.Int64, func(needle, list string) (any, error) {
		if list == "" {
			return int64(0), nil
		}
		wanted := weigh(needle)
		return int64(1 + slices.IndexFunc(strings.Split(list, ","), func(member string) bool {
			return slices.Equal(weigh(member), wanted)
		})), nil
	})(s)
}
