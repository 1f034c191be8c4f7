package scalar

import (
	"regexp"
	"strings"
	"sync/atomic"
	"unicode/utf8"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/dolthub/vitess/go/mysql"

	"ccvfs/engine/exact/value"
)

func patterns() library {
	return library{
		"like":           optional(2, orByByte(like), `\`),
		"regexp_like":    optional(2, regexpLike, ""),
		"regexp_instr":   optional(2, regular(types.Int64, "iii", regexpInstr), 1, 1, 0, ""),
		"regexp_substr":  optional(2, regular(types.LongText, "ii", regexpSubstr), 1, 1, ""),
		"regexp_replace": optional(3, regular(types.LongText, "tii", regexpReplace), 1, 0, ""),
	}
}

// remembering caches the last result of compile, as a pattern is nearly always the same for every row.
func remembering[T any](compile func(pattern, options string) (T, error)) func(pattern, options string) (T, error) {
	type entry struct {
		pattern, options string
		compiled         T
	}
	var last atomic.Pointer[entry]
	return func(pattern, options string) (T, error) {
		if e := last.Load(); e != nil && e.pattern == pattern && e.options == options {
			return e.compiled, nil
		}
		pattern, options = strings.Clone(pattern), strings.Clone(options) // they may be lent
		compiled, err := compile(pattern, options)
		if err == nil {
			last.Store(&entry{pattern, options, compiled})
		}
		return compiled, err
	}
}

// The wildcards of LIKE, among the weights of a compiled pattern.
const (
	anyCharacter rune = -1 - iota
	anyRun
)

func like(s site) sql.Expression {
	collation, _ := s.collation()
	if pattern := s.word(1); pattern != "" && s.word(2) == `\` && !strings.Contains(pattern, `\`) && strings.Count(pattern, "%") <= 2 &&
		s.kind(0) == value.Text && collation == sql.Collation_Default && value.Collation(s.typeOf(0)) == collation {
		return expression.NewLike(s.args[0], literal(pattern), nil) // the planner knows this one
	}
	return fn3(types.Boolean, s.matcher())(s)
}

// matcher is LIKE under the collation of the arguments.
func (s site) matcher() func(text, pattern, escape string) (bool, error) {
	weigh := s.weigher()
	compile := remembering(func(pattern, escape string) ([]rune, error) {
		if length(escape) > 1 {
			return nil, mysql.NewSQLError(1210, "HY000", "Incorrect arguments to ESCAPE")
		}
		var compiled []rune
		characters, weights := []rune(pattern), weigh(pattern)
		for i := 0; i < len(characters); i++ {
			switch c := characters[i]; {
			case c == '%':
				weights[i] = anyRun
			case string(c) == escape && i+1 < len(characters):
				i++
			case c == '_':
				weights[i] = anyCharacter
			}
			compiled = append(compiled, weights[i])
		}
		return compiled, nil
	})
	return func(text, pattern, escape string) (bool, error) {
		compiled, err := compile(pattern, escape)
		return isLike(weigh(text), compiled), err
	}
}

// isLike only ever goes back to the latest %, which bounds its time.
func isLike(text, pattern []rune) bool {
	t, p, resumeText, resumePattern := 0, 0, 0, -1
	for t < len(text) {
		switch {
		case p < len(pattern) && pattern[p] == anyRun:
			p++
			resumeText, resumePattern = t, p
		case p < len(pattern) && (pattern[p] == anyCharacter || pattern[p] == text[t]):
			t, p = t+1, p+1
		case resumePattern < 0:
			return false
		default:
			resumeText++
			t, p = resumeText, resumePattern
		}
	}
	for p < len(pattern) && pattern[p] == anyRun {
		p++
	}
	return p == len(pattern)
}

// A match is the arguments of a REGEXP function for one row.
type match struct {
	text        string
	pattern     *regexp.Regexp
	replacement string
	numbers     []int64 // position, occurrence and return option
}

// regexps returns how to compile a pattern with its flags. Without any, the collation says whether case matters.
func (s site) regexps() func(pattern, flags string) (*regexp.Regexp, error) {
	collation, _ := s.with(s.args[:2]...).collation()
	defaults := "c"
	if strings.HasSuffix(collation.Name(), "_ci") && !s.hasKind(value.Bytes) {
		defaults = "i"
	}
	return remembering(func(pattern, flags string) (*regexp.Regexp, error) { return compileRegexp(pattern, defaults+flags) })
}

func regexpLike(s site) sql.Expression {
	compile := s.regexps()
	return fn3(types.Boolean, func(text, pattern, flags string) (bool, error) {
		compiled, err := compile(pattern, flags)
		return err == nil && compiled.MatchString(text), err
	})(s)
}

// regular binds a function of text, a pattern, further parameters (t for text, i for an integer) and flags.
func regular(typ sql.Type, further string, f func(match) (any, error)) binder {
	return func(s site) sql.Expression {
		compile := s.regexps()
		parameters := "tt" + further + "t"
		var text func(any) string
		var number func(any) int64
		for i, letter := range parameters {
			if letter == 't' {
				text = parameter[string](&s, i)
			} else {
				number = parameter[int64](&s, i)
			}
		}
		return s.strict(typ, func(values []any) (_ any, err error) {
			m := match{text: text(values[0])}
			for i, letter := range further {
				if letter == 't' {
					m.replacement = text(values[2+i])
				} else {
					m.numbers = append(m.numbers, number(values[2+i]))
				}
			}
			if len(m.numbers) > 0 && (m.numbers[0] < 1 || m.numbers[0] > length(m.text)+1) {
				return nil, mysql.NewSQLError(3686, "HY000", "Index out of bounds in regular expression search.")
			}
			if m.pattern, err = compile(text(values[1]), text(values[len(values)-1])); err != nil {
				return nil, err
			}
			return f(m)
		})
	}
}

// unicodeClass gives the meaning in all scripts that ICU gives a class, and Go only in ASCII.
func unicodeClass(class string) (string, bool) {
	switch class {
	case `\w`, "[:word:]":
		return `\pL\pM\p{Nd}\p{Pc}`, true
	case `\d`, "[:digit:]":
		return `\p{Nd}`, true
	case `\s`, "[:space:]":
		return `\t-\r\pZ`, true
	case "[:alpha:]":
		return `\pL`, true
	case "[:alnum:]":
		return `\pL\p{Nd}`, true
	case "[:upper:]":
		return `\p{Lu}`, true
	case "[:lower:]":
		return `\p{Ll}`, true
	case "[:punct:]":
		return `\pP`, true
	}
	return class, false
}

// withUnicodeClasses spells out the classes of a pattern.
func withUnicodeClasses(pattern string) string {
	var out strings.Builder
	inSet := false
	for pattern != "" {
		size := 1
		if end := strings.Index(pattern, ":]"); inSet && strings.HasPrefix(pattern, "[:") && end > 0 {
			size = end + 2
		} else if pattern[0] == '\\' {
			size = min(2, len(pattern))
		}
		token := pattern[:size]
		class, isClass := unicodeClass(strings.ToLower(token))
		switch isNegated := token != strings.ToLower(token); {
		case !isClass || isNegated && inSet:
			out.WriteString(token)
		case inSet:
			out.WriteString(class)
		case isNegated:
			out.WriteString("[^" + class + "]")
		default:
			out.WriteString("[" + class + "]")
		}
		inSet = token == "[" || inSet && token != "]"
		pattern = pattern[size:]
	}
	return out.String()
}

func compileRegexp(pattern, flags string) (*regexp.Regexp, error) {
	var prefix string
	for _, flag := range flags {
		option, ok := map[rune]string{'c': "(?-i)", 'i': "(?i)", 'm': "(?m)", 'n': "(?s)", 'u': ""}[flag]
		if !ok {
			return nil, mysql.NewSQLError(3900, "HY000", "Invalid match mode flag in regular expression.")
		}
		prefix += option
	}
	compiled, err := regexp.Compile(prefix + withUnicodeClasses(pattern))
	if err != nil || pattern == "" {
		return nil, mysql.NewSQLError(3685, "HY000", "Invalid or unsupported regular expression '%s'", pattern)
	}
	return compiled, nil
}

// all returns the byte offsets of the matches from the position on, up to the wanted occurrence, and of their groups.
func (m match) all() (start int, matches [][]int) {
	start = offset(m.text, m.numbers[0]-1)
	limit := m.numbers[1]
	if limit < 1 {
		limit = -1
	}
	return start, m.pattern.FindAllStringSubmatchIndex(m.text[start:], int(limit))
}

// wanted returns the bounds of the wanted occurrence.
func (m match) wanted() (from, to int, found bool) {
	occurrence := max(m.numbers[1], 1)
	start, matches := m.all()
	if int64(len(matches)) < occurrence {
		return 0, 0, false
	}
	return start + matches[occurrence-1][0], start + matches[occurrence-1][1], true
}

func regexpInstr(m match) (any, error) {
	from, to, found := m.wanted()
	if !found {
		return int64(0), nil
	}
	if m.numbers[2] != 0 {
		from = to
	}
	return length(m.text[:from]) + 1, nil
}

func regexpSubstr(m match) (any, error) {
	if from, to, found := m.wanted(); found {
		return m.text[from:to], nil
	}
	return nil, nil
}

func regexpReplace(m match) (any, error) {
	start, matches := m.all()
	if occurrence := m.numbers[1]; occurrence > 0 {
		matches = matches[min(occurrence-1, int64(len(matches))):]
	}
	var template strings.Builder
	for rest := m.replacement; rest != ""; {
		switch {
		case rest[0] == '$' && (len(rest) == 1 || int(rest[1]-'0') > min(9, m.pattern.NumSubexp())):
			return nil, mysql.NewSQLError(3887, "HY000", "A capture group has an invalid name.")
		case rest[0] == '$':
			template.WriteString("${" + rest[1:2] + "}")
			rest = rest[2:]
		default:
			rest = strings.TrimPrefix(rest, `\`)
			_, size := utf8.DecodeRuneInString(rest)
			template.WriteString(strings.ReplaceAll(rest[:size], "$", "$$"))
			rest = rest[size:]
		}
	}
	out, searched, done := []byte(m.text[:start]), m.text[start:], 0
	for _, bounds := range matches {
		out = m.pattern.ExpandString(append(out, searched[done:bounds[0]]...), template.String(), searched, bounds)
		if done = bounds[1]; len(out) > longestText {
			return nil, errTooLong()
		}
	}
	return string(out) + searched[done:], nil
}
