package exact

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/dolthub/vitess/go/mysql"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"ccvfs/engine/exact/aggregate"
	"ccvfs/engine/exact/value"
	"ccvfs/engine/syntax"
)

func call(name string, args ...ast.Expr) *ast.FuncExpr { return syntax.Call(name, args...) }

// argumentsOf leaves out a star.
func argumentsOf(f *ast.FuncExpr) (args []ast.Expr) {
	for _, arg := range f.Exprs {
		if arg, ok := arg.(*ast.AliasedExpr); ok {
			args = append(args, arg.Expr)
		}
	}
	return args
}

func word(text string) ast.Expr { return ast.NewStrVal([]byte(text)) }

func number(n int) ast.Expr { return ast.NewIntVal(strconv.AppendInt(nil, int64(n), 10)) }

func condition(e ast.Expr) ast.Expr {
	if e == nil {
		return nil
	}
	return call("truth", e)
}

// asCall restates an operator, whose operands are done already, as a function of package scalar.
func asCall(e ast.Expr) ast.Expr {
	switch e := e.(type) {
	case *ast.ParenExpr:
		if !isLiteral(e.Expr) { // ORDER BY (1) is no position
			return e.Expr
		}
	case *ast.SQLVal:
		return wideInteger(e)
	case *ast.BinaryExpr:
		return binary(e)
	case *ast.UnaryExpr:
		return unary(e)
	case *ast.ComparisonExpr:
		return comparison(e)
	case *ast.RangeCond:
		return negatedIf(strings.EqualFold(e.Operator, ast.NotBetweenStr), call("between", e.Left, e.From, e.To))
	case *ast.AndExpr:
		return &ast.AndExpr{Left: condition(e.Left), Right: condition(e.Right)}
	case *ast.OrExpr:
		return &ast.OrExpr{Left: condition(e.Left), Right: condition(e.Right)}
	case *ast.XorExpr:
		return &ast.XorExpr{Left: condition(e.Left), Right: condition(e.Right)}
	case *ast.NotExpr:
		return &ast.NotExpr{Expr: condition(e.Expr)}
	case *ast.IsExpr:
		if !strings.HasSuffix(e.Operator, "null") {
			e.Expr = condition(e.Expr)
		}
	case *ast.ExistsExpr:
		if !isPlainSelect(e.Subquery.Select) {
			return call("unplanned", e)
		}
	case *ast.CaseExpr:
		return caseCall(e)
	case *ast.ConvertExpr:
		return cast(e.Expr, e.Type)
	case *ast.ConvertUsingExpr:
		return convertUsing(e.Expr, strings.ToLower(e.Type))
	case *ast.CharExpr:
		if charset := strings.ToLower(e.Type); strings.HasPrefix(charset, "utf8") {
			return cast(&ast.CharExpr{Exprs: e.Exprs}, &ast.ConvertType{Type: "char"})
		} else if charset != "" {
			return convertUsing(&ast.CharExpr{Exprs: e.Exprs}, charset)
		}
	case *ast.TrimExpr:
		return call("trim", e.Str, e.Pattern, word(e.Dir))
	case *ast.ExtractFuncExpr:
		return call("extract", word(e.Unit), e.Expr)
	case *ast.TimestampFuncExpr:
		if e.Name == "timestampadd" {
			return call("date_add", e.Expr2, e.Expr1, word(e.Unit))
		}
		return call(e.Name, word(e.Unit), e.Expr1, e.Expr2)
	case *ast.GroupConcatExpr:
		return groupConcat(e)
	case *ast.FuncExpr:
		return functionCall(e)
	}
	return e
}

func negatedIf(isNegated bool, e ast.Expr) ast.Expr {
	if isNegated {
		return &ast.NotExpr{Expr: e}
	}
	return e
}

// wideInteger gives a literal beyond 64 bits the DECIMAL type that it has in MySQL.
func wideInteger(e *ast.SQLVal) ast.Expr {
	_, signedErr := strconv.ParseInt(string(e.Val), 10, 64)
	_, unsignedErr := strconv.ParseUint(string(e.Val), 10, 64)
	if e.Type != ast.IntVal || signedErr == nil || unsignedErr == nil {
		return e
	}
	return call("cast", word(string(e.Val)), word("decimal"), number(min(len(e.Val), value.MaxPrecision)), number(0))
}

func binary(e *ast.BinaryExpr) ast.Expr {
	operator := strings.ToLower(e.Operator)
	if by, ok := e.Left.(*ast.IntervalExpr); ok && operator == ast.PlusStr {
		return call("date_add", e.Right, by.Expr, word(by.Unit))
	}
	by, isInterval := e.Right.(*ast.IntervalExpr)
	switch {
	case isInterval && operator == ast.PlusStr:
		return call("date_add", e.Left, by.Expr, word(by.Unit))
	case isInterval && operator == ast.MinusStr:
		return call("date_sub", e.Left, by.Expr, word(by.Unit))
	case operator == ast.JSONExtractOp:
		return call("json_extract", e.Left, e.Right)
	case operator == ast.JSONUnquoteExtractOp:
		return call("json_unquote", call("json_extract", e.Left, e.Right))
	}
	return call(operator, e.Left, e.Right)
}

func unary(e *ast.UnaryExpr) ast.Expr {
	switch strings.ToLower(e.Operator) {
	case ast.MinusStr:
		return call("neg", e.Expr)
	case ast.TildaStr:
		return call("^", e.Expr, number(-1))
	case ast.BangStr:
		return &ast.NotExpr{Expr: condition(e.Expr)}
	case ast.BinaryStr:
		return cast(e.Expr, &ast.ConvertType{Type: "binary"})
	}
	return e
}

func comparison(e *ast.ComparisonExpr) ast.Expr {
	operator, isNegated := strings.CutPrefix(strings.ToLower(e.Operator), "not ")
	args := []ast.Expr{e.Left, e.Right}
	if quantified, ok := e.Right.(*ast.FuncExpr); ok && (quantified.Name.EqualString(syntax.Any) || quantified.Name.EqualString(syntax.All)) {
		operator = strings.Replace(operator, ast.NotEqualStr, "<>", 1)
		if isNegated = quantified.Name.EqualString(syntax.All); isNegated {
			operator = map[string]string{"=": "<>", "<>": "=", "<": ">=", "<=": ">", ">": "<=", ">=": "<"}[operator]
		}
		return negatedIf(isNegated, call("any", e.Left, quantified.Exprs[0].(*ast.AliasedExpr).Expr, word(operator)))
	}
	if array, ok := e.Right.(*ast.FuncExpr); ok && array.Name.EqualString(syntax.Member) {
		return call("member of", append(args[:1], argumentsOf(array)...)...)
	}
	list, isList := e.Right.(ast.ValTuple)
	if subquery, ok := cmp.Or(list...).(*ast.Subquery); ok && len(list) == 1 { // IN ((SELECT …))
		args[1], isList = subquery, false
	}
	switch {
	case operator == ast.NotEqualStr:
		operator, isNegated = ast.EqualStr, true
	case operator == ast.RegexpStr:
		operator = "regexp_like"
	case operator == ast.InStr && isList:
		args = append(args[:1], list...)
	case operator == ast.InStr:
		operator, args = "any", append(args, word("="))
	case e.Escape != nil:
		args = append(args, e.Escape)
	}
	return negatedIf(isNegated, call(operator, args...))
}

func caseCall(e *ast.CaseExpr) ast.Expr {
	name, args := "case", []ast.Expr(nil)
	if e.Expr != nil {
		name, args = "simple case", append(args, e.Expr)
	}
	for _, when := range e.Whens {
		args = append(args, when.Cond, when.Val)
	}
	if e.Else == nil {
		e.Else = &ast.NullVal{}
	}
	return call(name, append(args, e.Else)...)
}

func cast(e ast.Expr, to *ast.ConvertType) ast.Expr {
	size := func(written *ast.SQLVal) ast.Expr {
		if written == nil {
			return number(-1)
		}
		return written
	}
	if strings.EqualFold(to.Type, "binary") {
		e = encoded(e)
	}
	result := call("cast", e, word(strings.ToLower(to.Type)), size(to.Length), size(to.Scale))
	if strings.EqualFold(to.Charset, "binary") {
		return cast(result, &ast.ConvertType{Type: "binary"})
	}
	return result
}

// convertUsing keeps all text in UTF-8, so another character set means a round trip through its bytes.
func convertUsing(e ast.Expr, charset string) ast.Expr {
	switch {
	case charset == "binary":
		return cast(e, &ast.ConvertType{Type: "binary"})
	case strings.HasPrefix(charset, "utf8"):
		return call("ignoring case", cast(e, &ast.ConvertType{Type: "char"}))
	}
	return call("ignoring case", call("decode text", call("encode text", e, word(charset)), word(charset)))
}

// encoding finds the call that gives the bytes of text which CONVERT has put into another character set, or returns nil.
func encoding(e ast.Expr) *ast.FuncExpr {
	for _, name := range []string{"ignoring case", "decode text"} {
		f, ok := e.(*ast.FuncExpr)
		if !ok || !f.Name.EqualString(name) {
			return nil
		}
		e = cmp.Or(argumentsOf(f)...)
	}
	f, _ := e.(*ast.FuncExpr)
	return f
}

// encoded is e for a reader of its bytes.
func encoded(e ast.Expr) ast.Expr {
	if f := encoding(e); f != nil {
		return f
	}
	return e
}

// sortKey sorts text by its codes in the character set that CONVERT names, which for gbk is by pinyin.
func sortKey(e ast.Expr) ast.Expr {
	if f := encoding(e); f != nil {
		text := f.Exprs[0].(*ast.AliasedExpr)
		text.Expr = call("upper", text.Expr)
	}
	return encoded(e)
}

func groupConcat(e *ast.GroupConcatExpr) ast.Expr {
	separator := e.Separator.SeparatorString
	if e.Separator.DefaultSeparator {
		separator = ","
	}
	var directions string
	var keys []ast.Expr
	for _, order := range e.OrderBy {
		directions += order.Direction[:1]
		keys = append(keys, sortKey(duplicate(cmp.Or(atPosition(order.Expr, e.Exprs), order.Expr))))
	}
	text := &ast.FuncExpr{Name: ast.NewColIdent("concat"), Exprs: e.Exprs}
	if len(keys) == 0 && e.Distinct != "" { // MySQL sorts to find repeats
		keys = argumentsOf(duplicate(text))
		directions = strings.Repeat("a", len(keys))
	}
	joined := ast.Expr(text)
	if values := argumentsOf(text); len(values) == 1 {
		joined = values[0]
	}
	f := call("group_concat", append([]ast.Expr{joined, word(separator), word(directions)}, keys...)...)
	f.Distinct = e.Distinct != ""
	return functionCall(f)
}

func functionCall(f *ast.FuncExpr) ast.Expr {
	name := f.Name.Lowered()
	if name == "rand" && len(f.Exprs) > 0 {
		return call("seeded rand", argumentsOf(f)...)
	}
	if name == "avg" {
		sum, count := *f, duplicate(f)
		sum.Name, count.Name = ast.NewColIdent("sum"), ast.NewColIdent("count")
		return call("avg of", functionCall(&sum), functionCall(count))
	}
	if f.Distinct && f.Over == nil && aggregate.IsAggregate(name) {
		if f.Distinct = false; name != "min" && name != "max" {
			f.Name = ast.NewColIdent(name + aggregate.Distinct)
		}
	}
	if len(f.Exprs) == 0 {
		return f
	}
	last, ok := f.Exprs[len(f.Exprs)-1].(*ast.AliasedExpr)
	if !ok { // COUNT(*)
		if f.Over != nil {
			f.Exprs = call("", number(1)).Exprs
		}
		return f
	}
	if slices.Contains([]string{"hex", "length", "octet_length", "bit_length", "ascii", "md5", "sha", "sha1", "sha2", "crc32", "to_base64"}, name) {
		first := f.Exprs[0].(*ast.AliasedExpr)
		first.Expr = encoded(first.Expr)
	}
	if by, ok := last.Expr.(*ast.IntervalExpr); ok {
		if !slices.Contains([]string{"date_add", "date_sub", "adddate", "subdate"}, name) {
			refuse(mysql.NewSQLError(mysql.ERParseError, "42000", "INTERVAL is no argument of %s", f.Name))
		}
		last.Expr = by.Expr
		f.Exprs = append(f.Exprs, &ast.AliasedExpr{Expr: word(by.Unit)})
	}
	return f
}
