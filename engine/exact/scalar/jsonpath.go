package scalar

import (
	"cmp"
	"encoding/json"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/dolthub/vitess/go/mysql"

	"ccvfs/engine/exact/value"
	scan "ccvfs/tables/json"
)

// A jsonPath leads from a document to some of its parts.
type jsonPath struct {
	steps []jsonStep
	// isPlural says that the path may match many parts, which then come as an array.
	isPlural bool
	// descends says that it has **, and so may reach a part in several ways.
	descends bool
}

type jsonStep struct {
	find func(*jsonPart) []*jsonPart
	// name or index is set for a step to a single place.
	name, index string
}

// namePattern matches the name of a member that needs no quotes.
const namePattern = `[\pL_$][\pL\pN\pM_$]*`

var plainName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("^" + namePattern + "$") })

var stepPattern = sync.OnceValue(func() *regexp.Regexp {
	const index = `(\d+|last(?:\s*-\s*\d+)?)`
	return regexp.MustCompile(`^\s*(?:\*\*|\.\s*(\*|"(?:[^"\\]|\\.)*"|` + namePattern + `)|\[\s*(?:\*|` + index + `(?:\s+to\s+` + index + `)?)\s*\])`)
})

func parseJSONPath(text, _ string) (path jsonPath, err error) {
	const maxSteps = 1000
	invalid := mysql.NewSQLError(3143, "42000", "Invalid JSON path expression, or one of more than %d steps: '%.128s'", maxSteps, text)
	rest, ok := strings.CutPrefix(strings.TrimSpace(text), "$")
	if !ok || strings.HasSuffix(rest, "**") {
		return path, invalid
	}
	for rest != "" {
		parts := stepPattern().FindStringSubmatch(rest)
		if parts == nil || len(path.steps) == maxSteps {
			return path, invalid
		}
		rest = rest[len(parts[0]):]
		step, isPlural := descendants, true
		name, from, to := parts[1], parts[2], parts[3]
		switch {
		case name == "*":
			step = members
		case name != "":
			if name[0] == '"' && json.Unmarshal([]byte(name), &name) != nil {
				return path, invalid
			}
			step, isPlural = member(name), false
		case to != "":
			step = elementRange(from, to)
		case from != "":
			step, isPlural = elementRange(from, from), false
		case strings.HasSuffix(parts[0], "]"):
			step = elements
		default:
			path.descends = true
		}
		path.steps, path.isPlural = append(path.steps, jsonStep{step, name, from}), path.isPlural || isPlural
	}
	return path, nil
}

// JSONSteps lists those of a path that names one place, counting from the start of arrays. For any other path it is empty.
func JSONSteps(text string) (steps []scan.Step) {
	path, err := parseJSONPath(text, "")
	if err != nil || path.isPlural {
		return nil
	}
	for _, step := range path.steps {
		index, err := strconv.ParseInt(cmp.Or(step.index, "-1"), 10, 32)
		if err != nil {
			return nil
		}
		steps = append(steps, scan.Step{Key: step.name, Index: int(index)})
	}
	return steps
}

// A jsonPart is a value within a document, and the way to it.
type jsonPart struct {
	tree   any
	parent *jsonPart
	name   string // in an object
	index  int    // in an array
}

// path spells the way from the top of the document.
func (p *jsonPart) path() string {
	if p.parent == nil {
		return "$"
	} else if _, ok := p.parent.tree.([]any); ok {
		return p.parent.path() + "[" + strconv.Itoa(p.index) + "]"
	}
	name := p.name
	if !plainName().MatchString(name) {
		name, _ = value.Format(nil, types.JSONDocument{Val: name}, types.JSON) // a string always has a spelling
	}
	return p.parent.path() + "." + name
}

func treesOf(parts []*jsonPart) (trees []any) {
	for _, part := range parts {
		trees = append(trees, part.tree)
	}
	return trees
}

func distinctParts(parts []*jsonPart) []*jsonPart {
	seen := map[string]bool{}
	return slices.DeleteFunc(parts, func(part *jsonPart) (isSeen bool) {
		path := part.path()
		isSeen, seen[path] = seen[path], true
		return isSeen
	})
}

func member(name string) func(*jsonPart) []*jsonPart {
	return func(of *jsonPart) []*jsonPart {
		object, _ := of.tree.(map[string]any)
		if found, ok := object[name]; ok {
			return []*jsonPart{{tree: found, parent: of, name: name}}
		}
		return nil
	}
}

// keysOf orders the names of an object as MySQL does, the shorter first.
func keysOf(object map[string]any) []string {
	keys := slices.Sorted(maps.Keys(object))
	slices.SortStableFunc(keys, func(a, b string) int { return len(a) - len(b) })
	return keys
}

func members(of *jsonPart) (parts []*jsonPart) {
	object, _ := of.tree.(map[string]any)
	for _, key := range keysOf(object) {
		parts = append(parts, &jsonPart{tree: object[key], parent: of, name: key})
	}
	return parts
}

func elements(of *jsonPart) []*jsonPart { return elementsBetween(of, 0, math.MaxInt) }

func elementsBetween(of *jsonPart, start, end int) (parts []*jsonPart) {
	array, _ := of.tree.([]any)
	for i := max(start, 0); i < min(end, len(array)); i++ {
		parts = append(parts, &jsonPart{tree: array[i], parent: of, index: i})
	}
	return parts
}

func descendants(of *jsonPart) []*jsonPart {
	all := []*jsonPart{of}
	for _, child := range append(elements(of), members(of)...) {
		all = append(all, descendants(child)...)
	}
	return all
}

// position reads an index, which may count back from the last element.
func position(index string, size int) int {
	distance, isFromEnd := strings.CutPrefix(index, "last")
	n, _ := strconv.ParseInt(strings.Trim(distance, "-"+value.Spaces), 10, 32)
	if isFromEnd {
		return size - 1 - int(n)
	}
	return int(n)
}

// elementRange treats anything but an array as an array of one.
func elementRange(from, to string) func(*jsonPart) []*jsonPart {
	return func(of *jsonPart) []*jsonPart {
		if array, ok := of.tree.([]any); ok {
			return elementsBetween(of, position(from, len(array)), position(to, len(array))+1)
		} else if position(from, 1) <= 0 && position(to, 1) >= 0 {
			return []*jsonPart{of}
		}
		return nil
	}
}

func (p jsonPath) find(tree any) []any { return treesOf(p.follow(tree, true)) }

// follow gives each part that the path leads to, once. Unless it may wrap, an index applies only to arrays.
func (p jsonPath) follow(tree any, mayWrap bool) []*jsonPart {
	found := []*jsonPart{{tree: tree}}
	for i, step := range p.steps {
		var next []*jsonPart
		for _, part := range found {
			if _, isArray := part.tree.([]any); isArray || mayWrap || step.index == "" {
				next = append(next, step.find(part)...)
			}
		}
		if found = next; p.descends && i > 0 {
			found = distinctParts(found)
		}
	}
	return found
}

func jsonExtract(s site) sql.Expression {
	s.takes(2, unlimited)
	args := each(s.args, s.text)
	args[0] = Cast(s.ctx, s.args[0], types.JSON)
	parsers := make([]func(string, string) (jsonPath, error), len(args))
	for i := range parsers {
		parsers[i] = remembering(parseJSONPath)
	}
	return s.with(args...).strict(types.JSON, func(values []any) (any, error) {
		var found []any
		isPlural := len(values) > 2
		for i, v := range values[1:] {
			text, _ := value.Format(s.ctx, v, types.LongText)
			path, err := parsers[i](text, "")
			if err != nil {
				return nil, err
			}
			found, isPlural = append(found, path.find(value.Tree(s.ctx, values[0]))...), isPlural || path.isPlural
		}
		if len(found) == 0 {
			return nil, nil
		} else if isPlural {
			return jsonArray(found)
		}
		return types.JSONDocument{Val: found[0]}, nil
	})
}

// atPath lets a function of some documents take a path into the first as one more argument.
func atPath(documents int, bind binder) binder {
	return func(s site) sql.Expression {
		if len(s.args) == documents+1 {
			s = s.with(append([]sql.Expression{s.bind("json_extract", s.args[0], s.args[documents])}, s.args[1:documents]...)...)
		}
		return bind(s)
	}
}
