package migrate

import (
	"errors"
	"regexp"
	"strings"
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

// Expand leaves a variable that is unset or blank as it stands, and lists those in braces.
func (v Variables) Expand(text string) (expanded string, unset []string) {
	expanded = regexp.MustCompile(`\$\{\w+\}|\$\w+`).ReplaceAllStringFunc(text, func(use string) string {
		if value := v[strings.Trim(use, "${}")]; strings.TrimSpace(value) != "" {
			return value
		}
		if strings.HasSuffix(use, "}") {
			unset = append(unset, use)
		}
		return use
	})
	return expanded, unset
}
