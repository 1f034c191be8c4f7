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
	all := library{"quote": func(s site) sql.Expression { return s.bind("coalesce", builtin("t")(s), literal("NULL")) }}
	for name, parameters := range map[string]string{
		"md5": "t", "sha": "t", "sha1": "t", "sha2": "ti", "crc32": "t", "to_base64": "t", "from_base64": "t", "unhex": "t",
		"ord": "t", "soundex": "t", "make_set": "it", "inet_ntoa": "i", "inet6_aton": "t",
		"json_depth": "j", "json_search": "jt",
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
// of a geometry, and ? for anything. The last one repeats.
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
