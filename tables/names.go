package tables

import (
	"strconv"
	"strings"
)

// Names gives columns names that are not empty and differ in more than case. The zero value has given none.
type Names struct {
	taken    map[string]int
	reserved map[string]bool
}

// Reserve keeps a header for its own column, so that Add makes up no such name for another.
func (n *Names) Reserve(header string) {
	if n.reserved == nil {
		n.reserved = map[string]bool{}
	}
	n.reserved[strings.ToLower(strings.TrimSpace(header))] = true
}

// Add names the next column: c3 for an unnamed third one, id_2 for a second id.
func (n *Names) Add(header string) string {
	if n.taken == nil {
		n.taken = map[string]int{}
	}
	header = strings.TrimSpace(header)
	base := header
	if base == "" {
		base = "c" + strconv.Itoa(len(n.taken)+1)
	}
	name, count := base, max(n.taken[strings.ToLower(base)], 1)
	for n.taken[strings.ToLower(name)] > 0 || name != header && n.reserved[strings.ToLower(name)] {
		count++
		name = base + "_" + strconv.Itoa(count)
	}
	if key := strings.ToLower(base); n.taken[key] > 0 {
		n.taken[key] = count // where the next repeat starts counting
	}
	n.taken[strings.ToLower(name)] = 1
	return name
}
