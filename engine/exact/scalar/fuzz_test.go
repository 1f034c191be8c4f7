package scalar_test

import (
	"testing"
	"unicode/utf8"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/dolthub/go-mysql-server/sql/variables"

	"ccvfs/engine/exact/scalar"
)

// FuzzParsers feeds text to every function that parses a number, a date, a format, a pattern or a path.
// Each must give an error, NULL, or a value that its type holds.
func FuzzParsers(f *testing.F) {
	for _, seed := range [][2]string{
		{"2024-02-29 23:59:59.9999995+08:00", "%Y-%m-%d %T.%f"}, {"202401 Sun", "%X%V %a"}, {"-1 10:30:00.5", "1:2:3"},
		{`{"a": [1.50, {"b": 1e400}]}`, "$**.a[0 to last-1]"}, {"-12.5e3", "7"}, {"café", `[[:alpha:]\d]+\W%_`},
	} {
		f.Add(seed[0], seed[1])
	}
	ctx := sql.NewContextWithVariables(f.Context(), variables.NewEngineVariables())
	text := func(s string) sql.Expression { return expression.NewLiteral(s, types.LongText) }
	f.Fuzz(func(t *testing.T, a, b string) {
		if !utf8.ValidString(a + b) {
			return
		}
		ctx.ClearWarnings()
		for name, further := range map[string][]sql.Expression{
			"+": nil, "/": nil, "round": nil, "timestamp": nil, "addtime": nil, "timediff": nil, "str_to_date": nil, "date_format": nil,
			"time_format": nil, "like": nil, "regexp_substr": nil, "json_extract": nil, "json_remove": nil, "json_contains": nil,
			"json_set": {text(a)}, "regexp_replace": {text(a)}, "convert_tz": {text("UTC")}, "date_add": {text("day_microsecond")},
		} {
			call, err := scalar.Bind(ctx, name, append([]sql.Expression{text(a), text(b)}, further...)...)
			if err != nil {
				t.Fatalf("%s: %v", name, err)
			}
			if v, err := call.Eval(ctx, nil); v != nil && err == nil {
				if _, err := call.Type(ctx).SQL(ctx, nil, v); err != nil {
					t.Errorf("%s gave %v, which is no %s: %v", name, v, call.Type(ctx), err)
				}
			}
		}
	})
}
