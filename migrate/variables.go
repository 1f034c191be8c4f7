package migrate

import (
	"errors"
	"regexp"
	"strings"

	"ccvfs/engine/syntax"
)

// Variables fill in ${name} and $name in the text of a job.
type Variables map[string]string

// Add reads -Dname=value words, which may be quoted as in a shell.
func (v Variables) Add(words string) error {
	const quoted = `'[^']*'|"[^"]*"`
	for _, word := range regexp.MustCompile(`(?:`+quoted+`|\S)+`).FindAllString(words, -1) {
		word = regexp.MustCompile(quoted).ReplaceAllStringFunc(word, func(text string) string { return text[1 : len(text)-1] })
		name, value, ok := strings.Cut(word, "=")
		if name, defines := strings.CutPrefix(name, "-D"); ok && defines {
			v[name] = value
		} else {
			// The word is not shown, since it may be the rest of a password.
			return errors.New(`-p takes -Dname=value words, as in -p "-Dday=2025-01-31 -Dcity='New York'"`)
		}
	}
	return nil
}

// Expand pastes values in unescaped, as DataX does. It leaves a variable that is
// unset or blank as it stands, and lists those in braces.
func (v Variables) Expand(text string) (expanded string, unset []string) {
	return v.expand(text, strings.NewReplacer())
}

// ExpandSQL is Expand for a script, where no value can end the string, name or comment that it is in.
func (v Variables) ExpandSQL(script string) (expanded string, unset []string) {
	var text, bare strings.Builder
	add := func(piece string, escapes ...string) {
		piece, more := v.expand(piece, strings.NewReplacer(escapes...))
		text.WriteString(piece)
		unset = append(unset, more...)
	}
	for _, token := range syntax.Tokens(script) {
		if token.Kind != syntax.String && token.Kind != syntax.Name && token.Kind != syntax.Blank {
			bare.WriteString(token.Text) // ${name} is four tokens
			continue
		}
		add(bare.String())
		bare.Reset()
		switch quote := token.Text[:1]; token.Kind {
		case syntax.String:
			add(token.Text, quote, quote+quote, `\`, `\\`)
		case syntax.Name:
			add(token.Text, quote, quote+quote)
		default:
			add(token.Text, "\n", " ", "*/", "* /")
		}
	}
	add(bare.String())
	return text.String(), unset
}

var variableUse = regexp.MustCompile(`\$\{\w+\}|\$\w+`)

func (v Variables) expand(text string, escapes *strings.Replacer) (expanded string, unset []string) {
	expanded = variableUse.ReplaceAllStringFunc(text, func(use string) string {
		if value := v[strings.Trim(use, "${}")]; strings.TrimSpace(value) != "" {
			return escapes.Replace(value)
		}
		if strings.HasSuffix(use, "}") {
			unset = append(unset, use)
		}
		return use
	})
	return expanded, unset
}
