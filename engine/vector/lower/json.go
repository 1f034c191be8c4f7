package lower

import (
	"bytes"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/types"

	"ccvfs/batch"
	"ccvfs/engine/exact/scalar"
	"ccvfs/engine/exact/value"
	"ccvfs/engine/vector/compute"
	"ccvfs/tables/json"
)

// The row path builds the tree of a whole document. Here a column's text is cut
// down to the part that a path names, and only what is not plain is left to it.

// called returns e, or what e casts, if that is a call of the function.
func called(e sql.Expression, name string) *scalar.Call {
	call, _ := e.(*scalar.Call)
	if call != nil && call.Name == "cast" && name != "cast" {
		call, _ = call.Args[0].(*scalar.Call)
	}
	if call == nil || call.Name != name {
		return nil
	}
	return call
}

// narrowed turns JSON_EXTRACT(column, path) into JSON_EXTRACT(part, '$'), if the path names one place.
// Text may be no JSON, so where e might be skipped it is left alone.
func (t *template) narrowed(e sql.Expression, lazy bool) (sql.Expression, bool) {
	extract, ok := e.(*scalar.Call)
	if !ok || extract.Name != "json_extract" || len(extract.Args) != 2 {
		return nil, false
	}
	source := extract.Args[0]
	if cast := called(source, "cast"); cast != nil && !lazy && value.KindOf(cast.Args[0].Type(t.ctx)) == value.Text {
		source = cast.Args[0]
	}
	path, _ := word(extract.Args[1])
	steps := scalar.JSONSteps(path)
	if _, isField := source.(*expression.GetField); !isField || len(steps) == 0 {
		return nil, false
	}
	whole := &template{binder: t.binder}
	slow := t.fromTemplate(compute.Direct, whole.absorbChildren(e, true), whole.args)
	part := t.shorten(slow, byDocument(func(f *json.Finder, out *batch.Vector, document []byte) bool {
		part, ok := f.Find(document, steps)
		if ok && part == nil {
			out.AppendNull()
		} else if ok {
			out.AppendBytes(part)
		}
		return ok
	}))
	return withArgs(t.ctx, e, t.take(typed{part, types.JSON}), expression.NewLiteral("$", types.LongText)), true
}

// ofJSON lowers ->> and JSON_LENGTH of a column or of a narrowed part, and returns nil for all else.
func (b *binder) ofJSON(e *scalar.Call) *compute.Expr {
	quick := map[string]jsonShortcut{"json_unquote": appendUnquoted, "json_length": appendLength}[e.Name]
	if quick == nil {
		return nil
	}
	_, isField := e.Args[0].(*expression.GetField)
	if isField = isField && value.KindOf(e.Args[0].Type(b.ctx)) == value.JSON; !isField {
		extract := called(e.Args[0], "json_extract")
		if extract == nil || e.Name == "json_unquote" && e.Args[0].Type(b.ctx) != types.LongText {
			return nil
		}
		if _, ok := (&template{binder: b}).narrowed(extract, false); !ok {
			return nil
		}
	}
	return b.shorten(b.call(e, nil), byDocument(quick))
}

// A jsonShortcut appends the result for a document, unless it reports false.
type jsonShortcut func(f *json.Finder, out *batch.Vector, document []byte) bool

// byDocument gives the row path only the rows that quick leaves to it.
func byDocument(quick jsonShortcut) func(rowPath compute.Function) compute.Function {
	return func(rowPath compute.Function) compute.Function {
		finder := new(json.Finder)
		return func(out *batch.Vector, args []*batch.Vector, rows []int32) error {
			for i, row := range rows {
				if args[0].Nulls.Has(int(row)) {
					out.AppendNull()
				} else if !quick(finder, out, args[0].Bytes(int(row))) {
					if err := rowPath(out, args, rows[i:i+1]); err != nil {
						return err
					}
				}
			}
			return nil
		}
	}
}

// appendUnquoted takes the scalars that MySQL prints as they are spelled.
func appendUnquoted(_ *json.Finder, out *batch.Vector, document []byte) bool {
	first, last := document[0], document[len(document)-1]
	switch {
	case first == '"' && last == '"' && bytes.IndexByte(document, '\\') < 0:
		document = document[1 : len(document)-1]
	case string(document) == "true", string(document) == "false", string(document) == "null":
	case len(document) > 20 || len(bytes.Trim(document, "0123456789-.")) > 0:
		return false
	case last == '0' && (first == '-' || bytes.IndexByte(document, '.') >= 0), bytes.Contains(document, []byte("0.00000")):
		return false
	}
	out.AppendBytes(document)
	return true
}

func appendLength(f *json.Finder, out *batch.Vector, document []byte) bool {
	count, ok := f.Elements(document)
	if ok {
		out.AppendInt(int64(count))
	}
	return ok
}
