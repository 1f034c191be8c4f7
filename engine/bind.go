package engine

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/vitess/go/mysql"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"ccvfs/engine/syntax"
)

// bind settles the names in a tree before go-mysql-server sees them: views
// become subqueries, each use of a table gets a handle of its own, and hidden
// columns get their private names. It returns the names used for columns.
func (r *run) bind(tree ast.SQLNode, describe bool) (map[string]bool, error) {
	b := &binder{run: r, describe: describe, columnNames: map[string]bool{}, views: map[*ast.Subquery]bool{}}
	b.visit(tree, &scope{schema: r.session.Schema()})
	return b.columnNames, b.err
}

type binder struct {
	*run
	describe    bool
	columnNames map[string]bool
	views       map[*ast.Subquery]bool // bound already, in a scope of their own
	err         error
}

// scope is what the names in one SELECT can refer to.
type scope struct {
	outer  *scope
	schema string
	depth  int // of views within views
	ctes   []source
	from   []source
}

// source is a table, or else a subquery, under its name in a SELECT.
type source struct {
	alias string
	table sql.Table
	query ast.SQLNode
}

func (b *binder) fail(err error) { b.err = cmp.Or(b.err, err) }

func (b *binder) visit(tree ast.SQLNode, in *scope) {
	syntax.Inspect(tree, func(node any) bool {
		switch node := node.(type) {
		case *ast.Select:
			inner := b.enter(node.With, in)
			b.bindFrom(node.From, inner)
			for _, clause := range []ast.SQLNode{node.From, node.SelectExprs, node.Where, node.GroupBy, node.Having, node.Window, node.OrderBy, node.Limit, node.Into} {
				b.visit(clause, inner)
			}
			return false
		case *ast.SetOp:
			inner := b.enter(node.With, in)
			for _, clause := range []ast.SQLNode{node.Left, node.Right, node.OrderBy, node.Limit, node.Into} {
				b.visit(clause, inner)
			}
			return false
		case *ast.Subquery:
			return !b.views[node]
		case *ast.Into:
			if len(node.Variables) == 0 {
				b.fail(refuse("SELECT INTO a file"))
			}
		case *ast.AliasedExpr:
			if column, ok := node.Expr.(*ast.ColName); ok && node.As.IsEmpty() && b.hiddenName(column, in) != "" {
				node.As = column.Name
			}
		case *ast.ColName:
			b.columnNames[node.Name.Lowered()] = true
			if private := b.hiddenName(node, in); private != "" {
				node.Name = ast.NewColIdent(private)
			}
		}
		return b.err == nil
	})
}

// enter starts the scope of a SELECT with its common table expressions.
func (b *binder) enter(with *ast.With, outer *scope) *scope {
	in := &scope{outer: outer, schema: outer.schema, depth: outer.depth}
	if with == nil {
		return in
	}
	for _, cte := range with.Ctes {
		named := append(in.ctes, source{alias: cte.As.String(), query: cte.Expr})
		if with.Recursive {
			in.ctes = named
		}
		b.visit(cte.Expr, in)
		in.ctes = named
	}
	return in
}

func (b *binder) bindFrom(from ast.TableExprs, in *scope) {
	syntax.Inspect(from, func(node any) bool {
		item, ok := node.(*ast.AliasedTableExpr)
		if ok && b.err == nil {
			found, err := b.bindSource(item, in)
			found.alias = cmp.Or(item.As.String(), found.alias)
			in.from = append(in.from, found)
			b.fail(err)
		}
		_, inCondition := node.(*ast.Subquery)
		return !ok && !inCondition
	})
}

func (b *binder) bindSource(item *ast.AliasedTableExpr, in *scope) (source, error) {
	written, ok := item.Expr.(ast.TableName)
	if !ok {
		return source{query: item.Expr}, nil
	}
	name := written.Name.String()
	if table, ok := b.bound[name]; ok {
		return source{table: table}, nil
	}
	for s := in; s != nil && written.DbQualifier.IsEmpty(); s = s.outer {
		if i := slices.IndexFunc(s.ctes, func(cte source) bool { return strings.EqualFold(cte.alias, name) }); i >= 0 {
			return s.ctes[i], nil
		}
	}
	schema := cmp.Or(written.DbQualifier.String(), in.schema)
	space, err := b.session.namespace(b.ctx, schema)
	if err != nil {
		return source{}, noSuchTable(err, schema, name)
	}
	if view := b.session.engine.views.find(space.name(), name); view != nil {
		return b.expand(view, item, in)
	}
	table, err := space.open(b.run, reference{schema: schema, name: name, serial: len(b.bound), describe: b.describe})
	if err != nil {
		return source{}, noSuchTable(err, schema, name)
	}
	item.Expr = b.handle(schema, table)
	return source{alias: name, table: table}, nil
}

// handle is a name under which go-mysql-server finds exactly this table.
func (r *run) handle(schema string, table sql.Table) ast.TableName {
	handle := "\x00" + strconv.Itoa(len(r.bound))
	r.bound[handle] = table
	return ast.TableName{DbQualifier: ast.NewTableIdent(schema), Name: ast.NewTableIdent(handle)}
}

// expand puts a view's query in its place. The query runs under the grants of the session, not of its author.
func (b *binder) expand(v *view, item *ast.AliasedTableExpr, in *scope) (source, error) {
	if in.depth == maxViewDepth {
		return source{}, sqlError(mysql.ERUnknownError, "view %s refers to itself", v.name)
	}
	query := &ast.Subquery{Select: syntax.Clone(v.query), Columns: v.columns}
	b.visit(query, &scope{schema: v.base, depth: in.depth + 1})
	b.views[query] = true
	if item.Expr = query; item.As.IsEmpty() {
		item.As = ast.NewTableIdent(v.name)
	}
	return source{query: query}, nil
}

// hiddenName is the private name of the hidden column that a name refers to, or empty.
func (b *binder) hiddenName(column *ast.ColName, in *scope) string {
	name, qualifier := column.Name.Lowered(), column.Qualifier.Name.String()
	for ; in != nil && strings.HasPrefix(name, hiddenPrefix); in = in.outer {
		var private []string
		for _, s := range in.from {
			if qualifier == "" || strings.EqualFold(qualifier, s.alias) {
				if found, ok := s.column(name); ok {
					private = append(private, found)
				}
			}
		}
		if len(private) > 1 {
			b.fail(sqlError(mysql.ERNonUniq, "Column '%s' is ambiguous: say which table's", name))
		}
		if len(private) > 0 {
			return private[0]
		}
	}
	return ""
}

// column reports whether the source has a column that may be hidden, and its private name if it is.
func (s source) column(name string) (private string, ok bool) {
	if t, isTable := s.table.(*table); isTable {
		for i, column := range t.columns {
			if strings.EqualFold(column.Name, name) && column.Hidden {
				return t.schema[i].Name, true
			}
			ok = ok || strings.EqualFold(column.Name, name)
		}
	}
	syntax.Walk(s.query, func(item *ast.AliasedExpr) {
		column, _ := item.Expr.(*ast.ColName)
		ok = ok || item.As.EqualString(name) || item.As.IsEmpty() && column != nil && column.Name.EqualString(name)
	})
	return "", ok
}
