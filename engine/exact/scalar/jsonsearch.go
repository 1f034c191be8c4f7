package scalar

import (
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/dolthub/vitess/go/mysql"

	"ccvfs/engine/exact/value"
)

// jsonSearch takes a document, 'one' or 'all', a pattern of LIKE, its escape, and the paths to look below.
func jsonSearch(s site) sql.Expression {
	s.takes(3, unlimited)
	args := each(s.args, s.text)
	args[0] = Cast(s.ctx, s.args[0], types.JSON)
	if len(args) == 3 {
		args = append(args, literal(nil))
	}
	if args[3] = s.bind("coalesce", args[3], literal(`\`)); len(args) == 4 {
		args = append(args, literal("$"))
	}
	// Strings within JSON have a binary collation, which only COLLATE overrules.
	if _, coercibility := s.with(args[2]).collation(); coercibility > 0 {
		args[2] = Cast(s.ctx, args[2], types.LongText)
	}
	matches, parse := s.with(args[2]).matcher(), remembering(parseJSONPath)
	return s.with(args...).strict(types.JSON, func(values []any) (any, error) {
		text := func(v any) string { spelled, _ := value.Format(s.ctx, v, types.LongText); return spelled }
		wantsAll, err := s.wantsAll(text(values[1]))
		if err != nil {
			return nil, err
		}
		var found []*jsonPart
		tree, pattern, escape := value.Tree(s.ctx, values[0]), text(values[2]), text(values[3])
		for _, v := range values[4:] {
			path, err := parse(text(v), "")
			if err != nil {
				return nil, err
			}
			for _, part := range stringsBelow(path, tree) {
				if isMatch, err := matches(part.tree.(string), pattern, escape); err != nil {
					return nil, err
				} else if isMatch {
					found = append(found, part)
				}
			}
		}
		var paths []any
		for _, part := range distinctParts(found) {
			paths = append(paths, part.path())
		}
		if len(paths) == 0 {
			return nil, nil
		} else if len(paths) == 1 || !wantsAll {
			return types.JSONDocument{Val: paths[0]}, nil
		}
		return jsonArray(paths)
	})
}

// stringsBelow gives the strings within what a path leads to. Here an index finds nothing in what is no array.
func stringsBelow(path jsonPath, tree any) (found []*jsonPart) {
	for _, start := range path.follow(tree, false) {
		for _, part := range descendants(start) {
			if _, ok := part.tree.(string); ok {
				found = append(found, part)
			}
		}
	}
	return found
}

// containsPaths takes a document, 'one' or 'all', and paths.
func containsPaths(s site) sql.Expression {
	s.takes(3, unlimited)
	args := each(s.args, s.text)
	args[0] = Cast(s.ctx, s.args[0], types.JSON)
	parse := remembering(parseJSONPath)
	return s.with(args...).strict(types.Boolean, func(values []any) (any, error) {
		mode, _ := value.Format(s.ctx, values[1], types.LongText)
		wantsAll, err := s.wantsAll(mode)
		if err != nil {
			return nil, err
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

func (s site) wantsAll(mode string) (bool, error) {
	if all := strings.EqualFold(mode, "all"); all || strings.EqualFold(mode, "one") {
		return all, nil
	}
	return false, mysql.NewSQLError(3154, "42000", "The second argument of %s must be 'one' or 'all'", strings.ToUpper(s.name))
}
