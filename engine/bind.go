package engine

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/vitess/go/mysql"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"ccvfs/engine/syntax"
)

// bind settles the names in a tree before go-mysql-server sees them: views and
// common table expressions become subqueries, each use of a table gets a handle of
// its own, and hidden columns get their private names. It returns the names used for columns.
func (r *run) bind(tree ast.SQLNode, describe bool) (map[string]bool, error) {
	b := &binder{run: r, describe: describe, columnNames: map[string]bool{}, expanded: map[*ast.Subquery]bool{}}
	b.visit(tree, &scope{schema: r.session.Schema()})
	return b.columnNames, b.err
}

type binder struct {
	*run
	describe    bool
	columnNames map[string]bool
	expanded    map[*ast.Subquery]bool // bound already, in the scope of their definition
	expanding   []ast.SelectStatement  // the definitions around the node being visited
	// nodes is the size of all the definitions expanded, and depth that of those in expanding.
	nodes, depth int
	err          error
}

// scope is what the names in one SELECT can refer to.
type scope struct {
	outer  *scope
	schema string
	from   []source
	// cte is set in a scope that only brings in a common table expression.
	cte *ast.CommonTableExpr
	// recursive says that cte refers to itself, and so stays in the tree.
	recursive bool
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
			inner := b.enter(&node.With, in)
			b.bindFrom(node.From, inner)
			for _, clause := range []ast.SQLNode{node.From, node.SelectExprs, node.Where, node.GroupBy, node.Having, node.Window, node.OrderBy, node.Limit, node.Into} {
				b.visit(clause, inner)
			}
			return false
		case *ast.SetOp:
			inner := b.enter(&node.With, in)
			for _, clause := range []ast.SQLNode{node.Left, node.Right, node.OrderBy, node.Limit, node.Into} {
				b.visit(clause, inner)
			}
			return false
		case *ast.Subquery:
			return !b.expanded[node]
		case *ast.Into:
			if len(node.Variables) == 0 {
				b.fail(refuse("SELECT INTO a file"))
			}
		case *ast.AliasedExpr:
			if column, ok := node.Expr.(*ast.ColName); ok && node.As.IsEmpty() && b.hiddenName(column, in) != "" {
				node.As = column.Name
			}
		case *ast.ColName:
			if in.outer != nil { // outside a SELECT, a bare name may be a variable
				b.columnNames[node.Name.Lowered()] = true
			}
			if private := b.hiddenName(node, in); private != "" {
				node.Name = ast.NewColIdent(private)
			}
		}
		return b.err == nil
	})
}

// enter starts the scope of a SELECT, and takes out the common table expressions
// that will be expanded. go-mysql-server mixes up the columns of one that is used twice.
func (b *binder) enter(with **ast.With, in *scope) *scope {
	if clause := *with; clause != nil {
		*with = nil
		var kept []*ast.CommonTableExpr
		for _, cte := range clause.Ctes {
			in = &scope{outer: in, schema: in.schema, cte: cte, recursive: clause.Recursive && reads(cte.Expr, cte.As.String())}
			if in.recursive {
				b.visit(cte.Expr, in)
				kept = append(kept, cte)
				*with = &ast.With{Ctes: kept, Recursive: true}
			}
		}
	}
	return &scope{outer: in, schema: in.schema}
}

// reads reports whether a query names a table without its schema.
func reads(query ast.SQLNode, name string) (found bool) {
	syntax.Walk(query, func(item *ast.AliasedTableExpr) {
		table, ok := item.Expr.(ast.TableName)
		found = found || ok && table.DbQualifier.IsEmpty() && strings.EqualFold(table.Name.String(), name)
	})
	return found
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
	} else if len(item.Partitions) > 0 {
		return source{}, sqlError(mysql.ERNotSupportedYet, "PARTITION is not supported: filter on a folder column or on __cc_src_file")
	}
	name := written.Name.String()
	if table, ok := b.bound[name]; ok {
		return source{table: table}, nil
	}
	for s := in; s != nil && written.DbQualifier.IsEmpty(); s = s.outer {
		switch {
		case s.cte == nil || !strings.EqualFold(s.cte.As.String(), name):
		case s.recursive:
			return source{alias: name, query: s.cte.Expr}, nil
		default:
			return b.expand(item, name, s.cte.Expr.(*ast.Subquery).Select, s.cte.Columns, s.outer)
		}
	}
	schema := cmp.Or(written.DbQualifier.String(), in.schema)
	space, err := b.session.namespace(b.ctx, schema)
	if err != nil {
		return source{}, noSuchTable(err, schema, name)
	}
	if view := b.session.engine.views.find(space.name(), name); view != nil {
		return b.expand(item, name, view.query, view.columns, &scope{schema: view.base})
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

// heading gives the name of the table behind a handle, and those of the columns that * stands for.
func (r *run) heading(handle ast.TableName) (name string, columns []string) {
	table, ok := r.bound[handle.Name.String()]
	if !ok {
		return "", nil
	}
	for _, column := range table.Schema(r.ctx) {
		if !column.Hidden {
			columns = append(columns, column.Name)
		}
	}
	return table.Name(), columns
}

// expand puts a named query in the place of its name. A view thus runs under the grants of its reader.
func (b *binder) expand(item *ast.AliasedTableExpr, name string, query ast.SelectStatement, columns ast.Columns, defined *scope) (source, error) {
	const maxUses, maxNodes = 1000, 1_000_000
	nodes, depth := syntax.Measure(query)
	b.nodes, b.depth = b.nodes+nodes, b.depth+depth
	defer func() { b.depth -= depth }()
	switch {
	case slices.Contains(b.expanding, query):
		return source{}, sqlError(codeViewRecursion, "view %s refers to itself", name)
	case b.depth > syntax.MaxDepth:
		return source{}, syntax.ErrTooDeep
	case len(b.expanded) == maxUses, b.nodes > maxNodes:
		return source{}, fmt.Errorf("the statement uses views and common table expressions more than %d times, or they come to more than %d parts", maxUses, maxNodes)
	}
	subquery := &ast.Subquery{Select: syntax.Clone(query), Columns: columns}
	b.expanded[subquery] = true
	b.expanding = append(b.expanding, query)
	b.visit(subquery.Select, defined)
	b.expanding = b.expanding[:len(b.expanding)-1]
	if item.Expr = subquery; item.As.IsEmpty() {
		item.As = ast.NewTableIdent(name)
	}
	return source{query: subquery}, nil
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
