package value

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/dolthub/vitess/go/mysql"
)

// ParseJSON reads a document and keeps every digit of its numbers, which become
// int64, uint64 or *apd.Decimal, and float64 only when written with an exponent.
func ParseJSON(text []byte) (types.JSONDocument, error) {
	var tree any
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	if err := decoder.Decode(&tree); err == nil && len(bytes.TrimSpace(text[decoder.InputOffset():])) == 0 {
		if tree, ok := withNumbers(tree); ok {
			return types.JSONDocument{Val: tree}, nil
		}
	}
	return types.JSONDocument{}, mysql.NewSQLError(3141, "22032", "Invalid JSON text, or too large an exponent: '%.128s'", text)
}

func withNumbers(tree any) (_ any, ok bool) {
	switch tree := tree.(type) {
	case map[string]any:
		for key, member := range tree {
			if tree[key], ok = withNumbers(member); !ok {
				return nil, false
			}
		}
	case []any:
		for i, element := range tree {
			if tree[i], ok = withNumbers(element); !ok {
				return nil, false
			}
		}
	case json.Number:
		number := jsonNumber(string(tree))
		return number, number != nil
	}
	return tree, true
}

func jsonNumber(text string) any {
	if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		return n
	}
	if n, err := strconv.ParseUint(text, 10, 64); err == nil {
		return n
	}
	d, _, err := apd.NewFromString(text)
	if err != nil || max(d.Exponent, -d.Exponent) > longestNumber {
		return nil
	}
	if strings.ContainsAny(text, "eE") {
		f, err := d.Float64()
		if back, _ := AsDecimal(f); err == nil && back.Cmp(d) == 0 {
			return f
		}
		return d
	}
	if d.Exponent < -1 {
		return Round(d, max(significantScale(d), 1), Nearest) // MySQL shows 1.50 as 1.5
	}
	return d
}

// Document wraps a value of type t as a JSON scalar. Text becomes a JSON string.
func Document(ctx *sql.Context, v any, t sql.Type) (sql.JSONWrapper, error) {
	switch v := v.(type) {
	case sql.JSONWrapper:
		return v, nil
	case nil, bool:
		return types.JSONDocument{Val: v}, nil
	case time.Time:
		if KindOf(t) != Date {
			t = DateTimeType(ClockScale)
		}
	case types.Timespan:
		t = TimeType(ClockScale)
	}
	if KindOf(t).IsNumber() {
		return types.JSONDocument{Val: plain(v)}, nil
	}
	text, err := Format(ctx, v, t)
	return types.JSONDocument{Val: text}, err
}

// scalarIn returns the scalar that a document holds, or else the document's text.
func scalarIn(ctx *sql.Context, v any) (any, error) {
	document, ok := v.(sql.JSONWrapper)
	if !ok {
		return v, nil
	}
	tree, err := document.ToInterface(ctx)
	switch tree.(type) {
	case map[string]any, []any:
		return types.JsonToMySqlString(ctx, document)
	}
	return tree, err
}

// Tree returns the maps, slices and scalars inside a document.
func Tree(ctx *sql.Context, document any) any {
	if wrapper, ok := document.(sql.JSONWrapper); ok {
		tree, _ := wrapper.ToInterface(ctx) // fails only for documents kept in storage
		return tree
	}
	return document
}

// CompareTrees orders JSON values as MySQL does: by type, and numbers by all their digits.
func CompareTrees(a, b any) int {
	if order := cmp.Compare(rank(a), rank(b)); order != 0 || a == nil {
		return order
	}
	switch a := a.(type) {
	case string:
		return strings.Compare(a, b.(string))
	case []any:
		return slices.CompareFunc(a, b.([]any), CompareTrees)
	case map[string]any:
		return CompareTrees(members(a), members(b.(map[string]any)))
	}
	x, _ := AsDecimal(a)
	y, _ := AsDecimal(b)
	return x.Cmp(y)
}

func rank(tree any) int {
	switch tree.(type) {
	case nil:
		return 0
	case string:
		return 2
	case map[string]any:
		return 3
	case []any:
		return 4
	case bool:
		return 5
	}
	return 1
}

func members(object map[string]any) (pairs []any) {
	for _, key := range slices.Sorted(maps.Keys(object)) {
		pairs = append(pairs, key, object[key])
	}
	return pairs
}
