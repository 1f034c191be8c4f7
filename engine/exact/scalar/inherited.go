package scalar

import (
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression/function"
	"github.com/dolthub/go-mysql-server/sql/types"
)

// inherited are go-mysql-server's functions that are right once their arguments are cast as MySQL casts them.
func inherited() library {
	all := library{"quote": func(s site) sql.Expression { return s.bind("coalesce", builtin("t")(s), literal("NULL")) }}
	for name, parameters := range map[string]string{
		"md5": "t", "sha": "t", "sha1": "t", "sha2": "ti", "crc32": "t", "to_base64": "t", "from_base64": "t", "unhex": "t",
		"ord": "t", "soundex": "t", "make_set": "it", "inet_ntoa": "i",
		"json_depth": "j", "json_contains_path": "jt", "json_search": "jt",
	} {
		all[name] = builtin(parameters)
	}
	return all
}

// builtin binds go-mysql-server's function. Each parameter is a letter: t for text,
// i for an integer, n for a number, j for a JSON document. The last one repeats.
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
			case 'j':
				args[i] = Cast(s.ctx, arg, types.JSON)
			}
		}
		i := slices.IndexFunc(function.BuiltIns, func(f sql.Function) bool { return f.FunctionName() == s.name })
		return must(function.BuiltIns[i].NewInstance(s.ctx, args))
	}
}
