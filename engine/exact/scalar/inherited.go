package scalar

import (
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression/function"
	"github.com/dolthub/go-mysql-server/sql/types"

	"ccvfs/engine/exact/value"
)

// inherited are go-mysql-server's functions that are right once their arguments are cast as MySQL casts them.
func inherited() library {
	all := library{"soundex": func(s site) sql.Expression {
		return s.bind("replace", builtin("t")(s), literal("0000"), literal("")) // of text without a letter
	}}
	for name, parameters := range map[string]string{
		"md5": "t", "sha": "t", "sha1": "t", "sha2": "ti", "crc32": "t", "to_base64": "t", "from_base64": "t", "unhex": "t",
		"make_set": "it", "inet_ntoa": "i", "json_depth": "j",
		"st_distance": "pp?", "st_length": "f?", "st_within": "f", "st_contains": "f", "st_intersects": "f", "st_disjoint": "f",
	} {
		all[name] = builtin(parameters)
	}
	for _, f := range function.BuiltIns {
		if name := f.FunctionName(); strings.HasPrefix(name, "st_") && strings.Contains(name, "from") {
			all[name] = builtin("g?")
		}
	}
	return all
}

// builtin binds go-mysql-server's function. Each parameter is a letter: t for text,
// i for an integer, n for a number, j for a JSON document, g for the spelling
// of a geometry, f for a geometry on a flat plane, p for a point, and ? for anything. The last one repeats.
func builtin(parameters string) binder {
	return func(s site) sql.Expression {
		args := slices.Clone(s.args)
		for i, arg := range args {
			switch parameters[min(i, len(parameters)-1)] {
			case 't':
				args[i] = s.text(arg)
			case 'i':
				args[i] = Cast(s.ctx, arg, types.Int64)
			case 'n':
				args[i] = Number(s.ctx, arg)
			case 'g':
				args[i] = shortGeometry(site{s.ctx, "geometry", []sql.Expression{s.text(arg)}})
			case 'f':
				args[i] = s.only(arg, "a geometry with an SRID", func(g types.GeometryValue) bool { return g.GetSRID() == 0 })
			case 'p':
				args[i] = s.only(arg, "a geometry that is no point", func(g types.GeometryValue) bool { _, ok := g.(types.Point); return ok })
			case 'j':
				args[i] = Cast(s.ctx, arg, types.JSON)
			}
		}
		i := slices.IndexFunc(function.BuiltIns, func(f sql.Function) bool { return f.FunctionName() == s.name })
		return must(function.BuiltIns[i].NewInstance(s.ctx, args))
	}
}

// shortGeometry bounds a geometry, as reading one takes stack for each collection within another.
func shortGeometry(s site) sql.Expression {
	const longest = 1 << 20
	return fn1(s.typeOf(0), func(v any) (any, error) {
		if spelled, _ := value.Format(s.ctx, v, types.LongText); len(spelled) > longest {
			return nil, value.Unsupported("A geometry of more than 1 MiB")
		}
		return v, nil
	})(s)
}

// only refuses the geometries for which go-mysql-server's function would give a wrong answer.
func (s site) only(e sql.Expression, others string, isRight func(types.GeometryValue) bool) sql.Expression {
	return fn1(e.Type(s.ctx), func(v any) (any, error) {
		if geometry, ok := v.(types.GeometryValue); ok && !isRight(geometry) {
			return nil, value.Unsupported(strings.ToUpper(s.name) + " of " + others)
		}
		return v, nil
	})(site{s.ctx, "geometry", []sql.Expression{e}})
}
