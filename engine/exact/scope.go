package exact

import (
	"cmp"
	"slices"
	"strings"

	"github.com/dolthub/vitess/go/mysql"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"
)

// Heading gives the name that a table goes by, and those of its visible columns.
type Heading func(ast.TableName) (name string, columns []string)

// names knows the columns of the tables that a statement names.
type names struct {
	heading   Heading
	recursive map[string]*ast.CommonTableExpr // no others are left in a bound statement
}

func (n names) declare(with *ast.With) {
	if with != nil {
		for _, cte := range with.Ctes {
			n.recursive[strings.ToLower(cte.As.String())] = cte
		}
	}
}

// A column is one that a FROM clause offers.
type column struct {
	table ast.TableIdent
	name  ast.ColIdent
}

// A scope is the columns of a FROM clause.
type scope struct {
	all  []column // table by table
	star []column // as * gives them: those that a join shares once, and first
	// shares says that a join has USING or NATURAL.
	shares bool
	tables int
	counts map[string]int // of the tables with each lower-case name in star
}

func (n names) scopeOf(from ast.TableExprs) *scope {
	s := &scope{}
	for _, item := range from {
		s.star = append(s.star, n.add(s, item)...)
	}
	return s
}

// add puts the tables of an item of FROM into a scope, and returns its part of *.
func (n names) add(s *scope, item ast.TableExpr) (star []column) {
	var table ast.TableIdent
	var columns ast.Columns
	switch item := item.(type) {
	case *ast.ParenTableExpr:
		for _, inner := range item.Exprs {
			star = append(star, n.add(s, inner)...)
		}
		return star
	case *ast.JoinTableExpr:
		left := n.add(s, item.LeftExpr)
		return s.join(item, left, n.add(s, item.RightExpr))
	case *ast.JSONTableExpr:
		table, columns = item.Alias, jsonColumns(item.Spec)
	case *ast.AliasedTableExpr:
		table, columns = item.As, n.columnsOf(item.Expr)
		if named, ok := item.Expr.(ast.TableName); ok {
			name, _ := n.heading(named)
			table = cmp.Or(table, ast.NewTableIdent(name), named.Name)
		}
	}
	if s.tables++; s.tables > maxJoined {
		refuse(tooLarge("it joins more than %d tables", maxJoined))
	}
	for _, name := range columns {
		star = append(star, column{table, name})
	}
	s.all = append(s.all, star...)
	return star
}

func sharesColumns(join *ast.JoinTableExpr) bool {
	return join.Condition.Using != nil || strings.HasPrefix(join.Join, "natural")
}

// join gives the * of a join from those of its sides.
func (s *scope) join(join *ast.JoinTableExpr, left, right []column) []column {
	if !sharesColumns(join) {
		return append(left, right...)
	}
	if s.shares = true; strings.Contains(join.Join, "right") {
		left, right = right, left
	}
	inRight := map[string]bool{}
	for _, c := range right {
		inRight[c.name.Lowered()] = true
	}
	var shared, others []column
	isShared := map[string]bool{}
	for _, c := range left {
		if inRight[c.name.Lowered()] && (join.Condition.Using == nil || slices.ContainsFunc(join.Condition.Using, c.name.Equal)) {
			shared, isShared[c.name.Lowered()] = append(shared, c), true
		} else {
			others = append(others, c)
		}
	}
	if kind, isNatural := strings.CutPrefix(join.Join, "natural "); isNatural && shared == nil && kind != ast.JoinStr {
		join.Join, join.Condition.On = kind, ast.BoolVal(true) // the planner would make it an inner join
	}
	return slices.Concat(shared, others, slices.DeleteFunc(right, func(c column) bool { return isShared[c.name.Lowered()] }))
}

func (n names) columnsOf(table ast.SimpleTableExpr) (columns ast.Columns) {
	switch table := table.(type) {
	case ast.TableName:
		name := strings.ToLower(table.Name.String())
		if cte := n.recursive[name]; cte != nil {
			delete(n.recursive, name) // lest its first SELECT refer to it
			defer func() { n.recursive[name] = cte }()
			return n.columnsOf(&ast.Subquery{Select: cte.Expr.(*ast.Subquery).Select, Columns: cte.Columns})
		}
		_, visible := n.heading(table)
		for _, name := range visible {
			columns = append(columns, ast.NewColIdent(name))
		}
	case *ast.ValuesStatement:
		for i := range table.Rows[0] {
			columns = append(columns, ast.NewColIdent(valuesName(i)))
		}
		return firstOf(table.Columns, columns)
	case *ast.Subquery:
		first := firstSelect(table.Select)
		n.declare(first.With)
		var from *scope
		for _, item := range first.SelectExprs {
			star, isStar := item.(*ast.StarExpr)
			if !isStar {
				columns = append(columns, nameOf(item))
				continue
			} else if from == nil {
				from = n.scopeOf(first.From)
			}
			for _, c := range from.behind(star) {
				columns = append(columns, c.name)
			}
		}
		return firstOf(table.Columns, columns)
	}
	return columns
}

func firstOf(declared, selected ast.Columns) ast.Columns {
	if declared != nil {
		return declared
	}
	return selected
}

func jsonColumns(spec *ast.JSONTableSpec) (columns ast.Columns) {
	for _, c := range spec.Columns {
		if c.Spec != nil {
			columns = append(columns, jsonColumns(c.Spec)...)
		} else {
			columns = append(columns, c.Name)
		}
	}
	return columns
}

// behind gives the columns that * or t.* stands for.
func (s *scope) behind(star *ast.StarExpr) []column {
	if star.TableName.IsEmpty() {
		return s.star
	}
	return slices.DeleteFunc(slices.Clone(s.all), func(c column) bool { return !strings.EqualFold(c.table.String(), star.TableName.Name.String()) })
}

// count tells how many tables offer a column under a name without a table.
func (s *scope) count(name ast.ColIdent) int {
	if s.counts == nil {
		s.counts = map[string]int{}
		seen := map[[2]string]bool{}
		for _, c := range s.star {
			if key := [2]string{c.table.String(), c.name.Lowered()}; !seen[key] {
				seen[key] = true
				s.counts[c.name.Lowered()]++
			}
		}
	}
	return s.counts[name.Lowered()]
}

// expandStars names the columns of each *. After USING, the planner would reorder or drop some.
func (s *scope) expandStars(query *ast.Select) {
	var items ast.SelectExprs
	for _, item := range query.SelectExprs {
		star, ok := item.(*ast.StarExpr)
		if !ok || len(s.behind(star)) == 0 {
			items = append(items, item)
			continue
		}
		seen := map[[2]string]bool{}
		for _, c := range s.behind(star) {
			key := [2]string{c.table.String(), c.name.Lowered()}
			if seen[key] {
				return // no name tells it from the other
			}
			seen[key], items = true, append(items, &ast.AliasedExpr{Expr: &ast.ColName{Qualifier: ast.TableName{Name: c.table}, Name: c.name}})
		}
	}
	query.SelectExprs = items
}

// checkAmbiguity refuses a name that several tables have, where the planner of groups would take the first.
// As in MySQL, one that is selected settles which is meant after FROM.
func (s *scope) checkAmbiguity(query *ast.Select) {
	if s.tables < 2 {
		return
	}
	check := func(node any) {
		if c, ok := node.(*ast.ColName); ok && c.Qualifier.IsEmpty() && s.count(c.Name) > 1 {
			refuse(mysql.NewSQLError(mysql.ERNonUniq, "23000", "Column '%s' is ambiguous: say which table's", c.Name))
		}
	}
	inspectLevel(query.SelectExprs, check)
	eachCall(query, func(f *ast.FuncExpr) {
		if isAggregateCall(f) {
			inspectLevel(f, check)
		}
	})
	for i, key := range query.GroupBy {
		if c, ok := key.(*ast.ColName); ok && c.Qualifier.IsEmpty() && s.count(c.Name) > 1 {
			for _, item := range query.SelectExprs {
				if selected, ok := item.(*ast.AliasedExpr); ok && writtenName(selected).Equal(c.Name) {
					query.GroupBy[i] = duplicate(selected.Expr)
				}
			}
		}
		inspectLevel(query.GroupBy[i], check)
	}
}
