package scalar

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/dolthub/vitess/go/mysql"

	"ccvfs/engine/exact/value"
)

// An edit gives the new contents of a place from the old, where a place holds one value or none.
type edit func(old []any, given any) []any

// jsonEdits never change a document, but copy the parts that they alter.
func jsonEdits() library {
	merging := func(merge func(a, b any) any) binder {
		return func(s site) sql.Expression {
			return ofDocuments(max(len(s.args), 2), types.JSON, func(trees []any) (any, error) {
				for _, next := range trees[1:] {
					trees[0] = merge(trees[0], next)
				}
				return types.JSONDocument{Val: trees[0]}, nil
			})(s)
		}
	}
	return library{
		"json_set":     editing(2, func(_ []any, given any) []any { return []any{given} }),
		"json_insert":  editing(2, func(old []any, given any) []any { return append(old, given)[:1] }),
		"json_replace": editing(2, func(old []any, given any) []any { return []any{given}[:len(old)] }),
		"json_remove":  editing(1, func([]any, any) []any { return nil }),
		"json_array_append": editing(2, func(old []any, given any) []any {
			if old == nil {
				return nil
			}
			return []any{append(slices.Clip(elementsOf(old[0])), given)}
		}),
		"json_array_insert": editing(2, func(old []any, given any) []any { return append([]any{given}, old...) }),
		"json_merge_patch": func(s site) sql.Expression {
			s.takes(2, unlimited)
			merged := s.args[0]
			for _, next := range s.args[1:] { // anything but an object replaces even NULL
				merged = s.once(Cast(s.ctx, next, types.JSON), func(next sql.Expression) sql.Expression {
					isObject := s.bind("=", s.bind("json_type", next), literal("OBJECT"))
					return s.bind("if", isObject, merging(patch)(s.with(merged, next)), next)
				})
			}
			return merged
		},
		"json_merge_preserve": merging(preserve),
		"json_merge":          alias("json_merge_preserve"),
	}
}

// editing binds a function of a document and groups of so many arguments: a path, and maybe a value.
func editing(group int, change edit) binder {
	return func(s site) sql.Expression {
		s.takes(max(1+group, len(s.args)+(len(s.args)-1)%group), unlimited)
		args := each(s.args, s.document)
		// In an array, a document that is JSON's null differs from NULL.
		args[0] = ofDocuments(1, types.JSON, jsonArray)(site{s.ctx, "json_array", s.args[:1]})
		parse := remembering(parseJSONPath)
		return s.with(args...).ofTrees(types.JSON, func(trees []any) (any, error) {
			if trees[0] == nil {
				return nil, nil
			}
			tree := elementsOf(trees[0])[0]
			for pair := range slices.Chunk(trees[1:], group) {
				text, ok := pair[0].(string)
				if !ok {
					return nil, nil
				}
				path, err := parse(text, "")
				if err != nil {
					return nil, err
				}
				var results []any
				if !path.isPlural {
					results = apply([]any{tree}, path.steps, s.name != "json_array_insert", func(old []any) []any { return change(old, pair[group-1]) })
				}
				if len(results) == 0 && len(path.steps) > 0 && !path.isPlural {
					continue // the whole document stays
				} else if len(results) != 1 {
					return nil, mysql.NewSQLError(3149, "42000", "The path '%s' is not allowed in %s", text, s.name)
				}
				tree = results[0]
			}
			return types.JSONDocument{Val: tree}, nil
		})
	}
}

// apply changes the place that steps lead to from a place.
func apply(place []any, steps []jsonStep, mayWrap bool, change func(old []any) []any) []any {
	if len(steps) == 0 {
		return change(place)
	} else if len(place) == 0 {
		return nil
	}
	step := steps[0]
	results := apply(treesOf(step.find(&jsonPart{tree: place[0]})), steps[1:], mayWrap, change)
	if object, ok := place[0].(map[string]any); ok && step.index == "" && len(results) < 2 {
		object = maps.Clone(object)
		if delete(object, step.name); len(results) == 1 {
			object[step.name] = results[0]
		}
		return []any{object}
	}
	array, isArray := place[0].([]any)
	if step.index == "" {
		return place
	} else if !isArray {
		array = place
	}
	at := position(step.index, len(array))
	start, end := max(0, min(at, len(array))), max(0, min(at+1, len(array)))
	if array = slices.Concat(array[:start], results, array[end:]); isArray {
		return []any{append([]any{}, array...)}
	}
	// A value that is no array stands for an array of one, and becomes one only to gain an element.
	if len(array) < 2 {
		return array
	} else if mayWrap {
		return []any{array}
	}
	return place
}

func patch(target, changes any) any {
	members, ok := changes.(map[string]any)
	if !ok {
		return changes
	}
	object, _ := target.(map[string]any)
	patched := map[string]any{}
	maps.Copy(patched, object)
	for key, member := range members {
		if patched[key] = patch(patched[key], member); member == nil {
			delete(patched, key)
		}
	}
	return patched
}

func preserve(a, b any) any {
	first, isFirstObject := a.(map[string]any)
	second, isSecondObject := b.(map[string]any)
	if !isFirstObject || !isSecondObject {
		return append(slices.Clone(elementsOf(a)), elementsOf(b)...)
	}
	merged := maps.Clone(first)
	for key, member := range second {
		if existing, ok := merged[key]; ok {
			member = preserve(existing, member)
		}
		merged[key] = member
	}
	return merged
}

func prettyJSON(s site) sql.Expression {
	return ofDocuments(1, types.LongText, func(trees []any) (any, error) {
		text, err := value.Format(s.ctx, types.JSONDocument{Val: trees[0]}, types.JSON)
		if err != nil {
			return nil, err
		}
		var indented bytes.Buffer
		err = json.Indent(&indented, []byte(text), "", "  ")
		return indented.String(), err
	})(s)
}
