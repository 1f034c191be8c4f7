package scalar

import (
	"encoding/json"
	"math"
	"slices"
	"strings"

	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/dolthub/vitess/go/mysql"

	"ccvfs/engine/exact/value"
)

func jsonFunctions() library {
	return library{
		"json_array": func(s site) sql.Expression { return s.with(each(s.args, s.document)...).ofTrees(types.JSON, jsonArray) },
		"json_object": func(s site) sql.Expression {
			return s.with(each(s.args, s.document)...).ofTrees(types.JSON, JSONObject)
		},
		"json of": func(s site) sql.Expression { return s.document(s.args[0]) },
		"json_unquote": func(s site) sql.Expression {
			return fn1(types.LongText, func(text string) (any, error) {
				if len(text) < 2 || text[0] != '"' || !strings.HasSuffix(text, `"`) {
					return text, nil
				}
				if json.Unmarshal([]byte(text), &text) != nil {
					return nil, value.Incorrect("JSON", text)
				}
				return text, nil
			})(s)
		},
		"json_type":     ofDocuments(1, types.LongText, func(trees []any) (any, error) { return jsonType(trees[0]), nil }),
		"json_pretty":   prettyJSON,
		"json_extract":  jsonExtract,
		"json_contains": atPath(2, ofDocuments(2, types.Boolean, func(trees []any) (any, error) { return contains(trees[0], trees[1]), nil })),
		"json_length": atPath(1, ofDocuments(1, types.Int64, func(trees []any) (any, error) {
			if object, ok := trees[0].(map[string]any); ok {
				return int64(len(object)), nil
			}
			return int64(len(elementsOf(trees[0]))), nil
		})),
		"json_keys": atPath(1, ofDocuments(1, types.JSON, func(trees []any) (any, error) {
			object, ok := trees[0].(map[string]any)
			if !ok {
				return nil, nil
			}
			keys := []any{}
			for _, key := range keysOf(object) {
				keys = append(keys, key)
			}
			return jsonArray(keys)
		})),
		"json_contains_path": containsPaths,
		"json_search":        jsonSearch,
		"json_overlaps":      ofDocuments(2, types.Boolean, func(trees []any) (any, error) { return overlaps(trees[0], trees[1]), nil }),
		"member of": func(s site) sql.Expression {
			s.takes(2, 2)
			return s.once(s.args[0], func(e sql.Expression) sql.Expression {
				return s.bind("if", s.bind("isnull", e), literal(nil), s.bind("json_overlaps", s.bind("json_array", e), s.args[1]))
			})
		},
		"json_value": func(s site) sql.Expression {
			s.takes(2, 2)
			return Cast(s.ctx, ofDocuments(1, types.LongText, func(trees []any) (any, error) {
				if text, ok := trees[0].(string); ok {
					return text, nil
				} else if trees[0] == nil {
					return nil, nil
				}
				return value.Format(s.ctx, types.JSONDocument{Val: trees[0]}, types.JSON)
			})(s.with(s.bind("json_extract", s.args...))), types.LongText)
		},
	}
}

// document returns e as a value inside JSON, where text is a string and is not parsed.
func (s site) document(e sql.Expression) sql.Expression {
	from := e.Type(s.ctx)
	if value.KindOf(from) == value.JSON {
		return e
	}
	call := converted(s.ctx, e, types.JSON, func(v any) (any, error) { return value.Document(s.ctx, v, from) })
	call.Name = "json"
	return fold(s.ctx, call)
}

// ofTrees binds a function of the trees inside documents, where NULL is JSON's null.
func (s site) ofTrees(typ sql.Type, f func([]any) (any, error)) sql.Expression {
	return s.call(typ, func(ctx *sql.Context, args []sql.Expression, row sql.Row) (any, error) {
		values := make([]any, len(args))
		for i, arg := range args {
			v, err := arg.Eval(ctx, row)
			if err != nil {
				return nil, err
			}
			values[i] = value.Tree(ctx, v)
		}
		return f(values)
	})
}

// ofDocuments declares a strict function of the trees inside documents.
func ofDocuments(count int, typ sql.Type, f func(trees []any) (any, error)) binder {
	return func(s site) sql.Expression {
		s.takes(count, count)
		documents := each(s.args, func(e sql.Expression) sql.Expression { return Cast(s.ctx, e, types.JSON) })
		return s.with(documents...).strict(typ, func(values []any) (any, error) {
			for i, v := range values {
				values[i] = value.Tree(s.ctx, v)
			}
			return f(values)
		})
	}
}

// compareJSON orders two operands of which one or both are JSON.
func (s site) compareJSON() sql.Expression {
	order := ofDocuments(2, types.Int64, func(trees []any) (any, error) {
		return int64(value.CompareTrees(trees[0], trees[1])), nil
	})(site{s.ctx, "json_compare", each(s.args, s.document)})
	if s.name == "<=>" {
		return s.bind("coalesce", order, s.bind("-", literal(2), s.bind("+", s.bind("isnull", s.args[0]), s.bind("isnull", s.args[1]))))
	}
	return order
}

func jsonArray(elements []any) (any, error) { return types.JSONDocument{Val: elements}, nil }

// JSONObject builds a document from the trees of alternating keys and values.
func JSONObject(pairs []any) (any, error) {
	object := map[string]any{}
	for pair := range slices.Chunk(pairs, 2) {
		if len(pair) < 2 || pair[0] == nil {
			return nil, mysql.NewSQLError(3158, "22032", "A JSON member needs a name that is not NULL, and a value.")
		}
		key, err := value.Format(nil, pair[0], value.Loose)
		if err != nil {
			return nil, err
		}
		object[key] = pair[1]
	}
	return types.JSONDocument{Val: object}, nil
}

func jsonType(tree any) string {
	switch tree := tree.(type) {
	case int64:
		if tree > math.MaxUint32 {
			return "UNSIGNED INTEGER"
		}
	case nil:
		return "NULL"
	case map[string]any:
		return "OBJECT"
	case []any:
		return "ARRAY"
	case string:
		return "STRING"
	case bool:
		return "BOOLEAN"
	case float64, *apd.Decimal:
		return "DOUBLE"
	case uint64:
		return "UNSIGNED INTEGER"
	}
	return "INTEGER"
}

func elementsOf(tree any) []any {
	if array, ok := tree.([]any); ok {
		return array
	}
	return []any{tree}
}

func contains(whole, part any) bool {
	switch whole := whole.(type) {
	case []any:
		return !slices.ContainsFunc(elementsOf(part), func(wanted any) bool {
			return !slices.ContainsFunc(whole, func(element any) bool { return contains(element, wanted) })
		})
	case map[string]any:
		members, isObject := part.(map[string]any)
		for key, wanted := range members {
			if member, ok := whole[key]; !ok || !contains(member, wanted) {
				return false
			}
		}
		return isObject
	}
	return value.CompareTrees(whole, part) == 0
}

func overlaps(a, b any) bool {
	first, _ := a.(map[string]any)
	second, _ := b.(map[string]any)
	for key, member := range first {
		if other, ok := second[key]; ok && value.CompareTrees(member, other) == 0 {
			return true
		}
	}
	return slices.ContainsFunc(elementsOf(a), func(x any) bool {
		return slices.ContainsFunc(elementsOf(b), func(y any) bool { return value.CompareTrees(x, y) == 0 })
	})
}
