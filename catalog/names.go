package catalog

import (
	"crypto/sha256"
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"ccvfs/tables/codec"
)

const (
	maxName    = 64 // characters, as in MySQL
	hashLength = 8
	maxStem    = maxName - len("_") - hashLength
)

// plainName replaces what would need quoting.
func plainName(text string) string {
	name := strings.Map(func(letter rune) rune {
		if letter <= 0xffff && unicode.In(letter, unicode.Letter, unicode.Digit, unicode.Mark) {
			return letter
		}
		return '_'
	}, text)
	if strings.Trim(name, "0123456789") == "" {
		return "_" + name
	}
	return name
}

// hashedName is a name that depends only on the path, for one that is too long or clashes.
func hashedName(plain, path string) string {
	sum := sha256.Sum256([]byte(path))
	return fmt.Sprintf("%.*s_%x", maxStem, plain, sum[:hashLength/2])
}

func sourceName(text string) string { return named{plainName(text), text}.listed(false) }

// named is something to be listed.
type named struct{ plain, path string }

func (n named) listed(clashes bool) string {
	if clashes || utf8.RuneCountInString(n.plain) > maxName {
		return hashedName(n.plain, n.path)
	}
	return n.plain
}

// answersTo reports whether name is the plain or the hashed name.
func (n named) answersTo(name string) bool {
	return strings.EqualFold(name, n.plain) || n.leadsTo(name) && strings.EqualFold(name, hashedName(n.plain, n.path))
}

// leadsTo reports whether name could belong to this or to something whose plain name continues it.
func (n named) leadsTo(name string) bool {
	stem := n.plain
	if len(stem) > maxStem {
		stem = fmt.Sprintf("%.*s", maxStem, stem)
	}
	return len(name) >= len(stem) && strings.EqualFold(name[:len(stem)], stem)
}

// nameIndex finds things by name without a look at each. Its values are places in the list that it was made from.
type nameIndex map[string][]int

func (x nameIndex) add(plain string, place int) {
	key := strings.ToLower(fmt.Sprintf("%.*s", maxStem, plain))
	x[key] = append(x[key], place)
}

// leadingTo lists what was added under the start of name, in order.
func (x nameIndex) leadingTo(name string) (places []int) {
	name = strings.ToLower(fmt.Sprintf("%.*s", maxStem, name))
	for end := range len(name) {
		places = append(places, x[name[:end+1]]...)
	}
	slices.Sort(places)
	return slices.Compact(places)
}

// plainStem is the plain name of a file without its suffixes.
func plainStem(file string) string {
	_, base := codec.For(path.Base(file), "")
	return plainName(strings.TrimSuffix(base, path.Ext(base)))
}

// listedNames names things apart, and apart from the reserved names.
func listedNames(things []named, reserved ...string) []string {
	uses := make(map[string]int, len(things))
	for _, name := range reserved {
		uses[strings.ToLower(name)]++
	}
	for _, thing := range things {
		uses[strings.ToLower(thing.plain)]++
	}
	names := make([]string, len(things))
	for i, thing := range things {
		names[i] = thing.listed(uses[strings.ToLower(thing.plain)] > 1)
	}
	return names
}

// clashError lists the things that one name could mean.
func clashError(name string, things []named) error {
	choices := make([]string, len(things))
	for i, listed := range listedNames(things) {
		choices[i] = fmt.Sprintf("%s (%s)", things[i].path, listed)
	}
	return fmt.Errorf("%s could mean %s; use a path or one of these names", name, strings.Join(choices, " or "))
}
