package scalar

import (
	"cmp"
	"encoding/json"
	"maps"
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
}

type jsonStep struct {
	find func(tree any) []any
	// name or index is set for a step to a single place.
	name, index string
}

var stepPattern = sync.OnceValue(func() *regexp.Regexp {
	const index = `(\d+|last(?:\s*-\s*\d+)?)`
	return regexp.MustCompile(`^\s*(?:\*\*|\.\s*(\*|"(?:[^"\\]|\\.)*"|[\pL_$][\pL\pN\pM_$]*)|\[\s*(?:\*|` + index + `(?:\s+to\s+` + index + `)?)\s*\])`)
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
			step = memberValues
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
			step = func(tree any) []any { array, _ := tree.([]any); return array }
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

func member(name string) func(any) []any {
	return func(tree any) []any {
		object, _ := tree.(map[string]any)
		if found, ok := object[name]; ok {
			return []any{found}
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

func memberValues(tree any) (values []any) {
	object, _ := tree.(map[string]any)
	for _, key := range keysOf(object) {
		values = append(values, object[key])
	}
	return values
}

func descendants(tree any) []any {
	all := []any{tree}
	children, isArray := tree.([]any)
	if !isArray {
		children = memberValues(tree)
	}
	for _, child := range children {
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
func elementRange(from, to string) func(any) []any {
	return func(tree any) []any {
		array := elementsOf(tree)
		start, end := max(position(from, len(array)), 0), min(position(to, len(array))+1, len(array))
		if start >= end {
			return nil
		}
		return array[start:end]
	}
}

func (p jsonPath) find(tree any) []any {
	found := []any{tree}
	for _, step := range p.steps {
		var next []any
		for _, part := range found {
			next = append(next, step.find(part)...)
		}
		found = next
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

// containsPaths takes a document, 'one' or 'all', and paths.
func containsPaths(s site) sql.Expression {
	s.takes(3, unlimited)
	args := each(s.args, s.text)
	args[0] = Cast(s.ctx, s.args[0], types.JSON)
	parse := remembering(parseJSONPath)
	return s.with(args...).strict(types.Boolean, func(values []any) (any, error) {
		mode, _ := value.Format(s.ctx, values[1], types.LongText)
		wantsAll := strings.EqualFold(mode, "all")
		if !wantsAll && !strings.EqualFold(mode, "one") {
			return nil, mysql.NewSQLError(3154, "42000", "The second argument of JSON_CONTAINS_PATH must be 'one' or 'all'")
		}
		for _, v := range values[2:] {
			text, _ := value.Format(s.ctx, v, types.LongText)
			path, err := parse(text, "")
			if isFound := len(path.find(value.Tree(s.ctx, values[0]))) > 0; err != nil || isFound != wantsAll {
				return isFound, err
			}
		}
		return wantsAll, nil
	})
}
