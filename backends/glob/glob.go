// Package glob finds the files of a store that match a pattern. Of this module it imports only backends.
package glob

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"ccvfs/backends"
)

// IsPattern reports whether a name has any of * ? [ {.
func IsPattern(name string) bool { return strings.ContainsAny(name, "*?[{") }

// Escape makes a pattern that matches only name.
func Escape(name string) string {
	return strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, "{", `\{`).Replace(name)
}

// Pattern is the choices, without braces, that a path from some folder may match. The zero Pattern matches nothing.
type Pattern []string

// Compile reads a pattern, in which * ? and [a-z] stay within a name, {a,b} is
// either, and ** is any number of folders. The suffix matches in any case.
func Compile(pattern string) (Pattern, error) {
	const most = 1024
	negations := strings.NewReplacer(`\\`, `\\`, `\[`, `\[`, "[!", "[^") // as shells spell them
	var p Pattern
	for open := []string{pattern}; len(open) > 0; open = open[1:] {
		if len(open)+len(p) > most {
			return nil, fmt.Errorf("%s has more than %d choices", pattern, most)
		}
		if before, choices, after, found := cutBraces(open[0]); found {
			for _, choice := range strings.SplitN(choices, ",", most+1) {
				open = append(open, before+choice+after)
			}
			continue
		}
		choice := path.Clean(negations.Replace(open[0]))
		parts := slices.CompactFunc(strings.Split(choice, "/"), func(a, b string) bool { return a == "**" && b == "**" })
		if !backends.ValidPath(choice) || slices.ContainsFunc(parts, malformed) {
			return nil, fmt.Errorf("%s is not a pattern for files within the source", pattern)
		}
		p = append(p, strings.Join(parts, "/"))
	}
	return p.closure(), nil
}

// cutBraces cuts around the first pair of braces that holds no other.
func cutBraces(pattern string) (before, within, after string, found bool) {
	for i, start := 0, -1; i < len(pattern); i++ {
		switch c := pattern[i]; {
		case c == '\\':
			i++
		case c == '{':
			start = i
		case c == '}' && start >= 0:
			return pattern[:start], pattern[start+1 : i], pattern[i+1:], true
		}
	}
	return pattern, "", "", false
}

func malformed(part string) bool {
	_, err := path.Match(part, "")
	return err != nil
}

// closure adds the choices in which a leading ** stands for no folder.
func (p Pattern) closure() Pattern {
	for _, choice := range p {
		if rest, deep := strings.CutPrefix(choice, "**/"); deep {
			p = append(p, rest)
		}
	}
	slices.Sort(p)
	return slices.Compact(p)
}

// Match reports whether Files would find a file with this path.
func (p Pattern) Match(name string) bool {
	dir, file := path.Split(name)
	for folder := range strings.FieldsFuncSeq(dir, func(r rune) bool { return r == '/' }) {
		p = p.enter(folder)
	}
	return p.takes(file)
}

// enter is what is left to match within a folder.
func (p Pattern) enter(folder string) (left Pattern) {
	for _, choice := range p {
		switch part, rest, deeper := strings.Cut(choice, "/"); {
		case part == "**":
			left = append(left, choice)
		case deeper && (isLiteral(part) && part == folder || !isLiteral(part) && matches(part, folder)):
			left = append(left, rest)
		}
	}
	return left.closure()
}

// takes reports whether a file directly in the folder matches.
func (p Pattern) takes(file string) bool {
	return slices.ContainsFunc(p, func(choice string) bool { return !strings.Contains(choice, "/") && matches(choice, file) })
}

// folders lists the only folders that can hold a match, if the pattern spells them out.
func (p Pattern) folders() (names []string) {
	for _, choice := range p {
		part, _, deeper := strings.Cut(choice, "/")
		if !deeper || !isLiteral(part) {
			return nil
		}
		names = append(names, part)
	}
	return slices.Compact(names)
}

func isLiteral(part string) bool { return !strings.ContainsAny(part, `*?[\`) }

func matches(part, name string) bool {
	suffix := part[strings.LastIndexAny(part, `*?]\`)+1:]
	if dot := strings.IndexByte(suffix, '.'); dot >= 0 && len(suffix)-dot <= len(name) {
		suffix = suffix[dot:]
		if stem := len(name) - len(suffix); name[stem:] != suffix && strings.EqualFold(name[stem:], suffix) {
			name = name[:stem] + suffix
		}
	}
	matched, _ := path.Match(part, name) // Compile has checked it
	return matched
}
