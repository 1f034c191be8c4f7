package scalar

import (
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression/function"
	"github.com/dolthub/go-mysql-server/sql/types"
)

// inherited are go-mysql-server's functions that are right once their arguments are cast as MySQL casts them.
func inherited() library {
	all := library{}
	for name, parameters := range map[string]string{
		"md5": "t", "sha": "t", "sha1": "t", "sha2": "ti", "crc32": "t", "to_base64": "t", "from_base64": "t", "unhex": "t",
		"ord": "t", "quote": "t", "soundex": "t", "conv": "tii", "bin": "i", "oct": "i", "make_set": "it", "inet_ntoa": "i",
		"json_depth": "j", "json_pretty": "j",
		"json_remove": "jt", "json_contains_path": "jt", "json_search": "jt",
		"json_merge": "j", "json_merge_patch": "j", "json_merge_preserve": "j",
		"json_set": "jtv", "json_insert": "jtv", "json_replace": "jtv", "json_array_append": "jtv", "json_array_insert": "jtv",
	} {
		all[name] = builtin(parameters)
	}
	return all
}

// builtin binds go-mysql-server's function. Each parameter is a letter: t for text, i for an integer, n for
// a number, j for a JSON document, v for a value to put in one. The last repeats, and v along with its path.
func builtin(parameters string) binder {
	return func(s site) sql.Expression {
		args := slices.Clone(s.args)
		period := 1
		if parameters[len(parameters)-1] == 'v' {
			period = 2
		}
		letters := parameters
		for i, arg := range args {
			if i == len(letters) {
				letters += letters[i-period:]
			}
			switch letters[i] {
			case 't':
				args[i] = s.text(arg)
			case 'i':
				args[i] = Cast(s.ctx, arg, types.Int64)
			case 'n':
				args[i] = Number(s.ctx, arg)
			case 'j':
				args[i] = Cast(s.ctx, arg, types.JSON)
			case 'v':
				args[i] = s.document(arg)
			}
		}
		i := slices.IndexFunc(function.BuiltIns, func(f sql.Function) bool { return f.FunctionName() == s.name })
		return must(function.BuiltIns[i].NewInstance(s.ctx, args))
	}
}
