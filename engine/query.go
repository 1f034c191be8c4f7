package engine

import (
	"errors"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/plan"
	"github.com/dolthub/go-mysql-server/sql/planbuilder"
	"github.com/dolthub/vitess/go/mysql"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"ccvfs/catalog"
	"ccvfs/engine/boxing"
	"ccvfs/engine/exact"
	"ccvfs/engine/syntax"
	"ccvfs/engine/vector"
	"ccvfs/tables"
)

// mode says how a statement deals with types that are only guessed.
type mode uint8

const (
	verifyLate   mode = iota // trust the guess until more rows come than can be held back
	verifyFirst              // verify before reading
	forEffect                // verify, then run a statement that gives no rows
	planOnly                 // plan on the guess, and read no rows
	describeOnly             // sample every file, and read no rows
)

// maxPlans is a guard only: each plan but the last settles the names or the types.
const maxPlans = 6

// query plans and starts a statement, again each time it learns that a guess was wrong.
func (r *run) query(statement ast.Statement, mode mode) (*Result, error) {
	a := attempt{run: r, mode: mode}
	for plans := 1; ; plans++ {
		tree := syntax.Clone(statement)
		var err error
		if a.columnNames, err = r.bind(tree, mode == describeOnly); err != nil {
			return nil, err
		}
		if assigns(tree) {
			if err := r.assignConstants(tree); err != nil {
				return nil, err
			}
			if mode == verifyLate { // a second plan would start from the variables that the first had changed
				a.mode = verifyFirst
			}
		}
		if err := exact.Rewrite(tree, r.heading); err != nil {
			return nil, err
		}
		warnings := len(r.session.state.Warnings())
		result, err := a.try(tree)
		if err == nil {
			for i, column := range result.Columns {
				result.Columns[i].Name = exact.ResultName(column.Name)
			}
			return result, nil
		} else if plans == maxPlans || r.ctx.Err() != nil {
			return nil, err
		}
		if err = a.learn(err); err != nil {
			return nil, err
		}
		r.session.state.keepWarnings(warnings)
	}
}

// attempt is one plan of a statement.
type attempt struct {
	*run
	mode mode
	// columnNames has every name that the statement uses for a column, in lower case.
	columnNames map[string]bool
	// planned is nil if planning failed.
	planned sql.Node
}

// errStale says that verifying changed a type that the plan was made for.
var errStale = errors.New("the types of a table keep changing")

func (a *attempt) try(tree ast.Statement) (*Result, error) {
	e := a.session.engine
	a.planned = nil
	varies := a.hooks.Carry != nil && dependsOnRun(tree)
	bound, flags, err := planbuilder.New(a.ctx, e.analyzer.Catalog, nil).BindOnly(tree, a.text, nil)
	if err == nil {
		err = a.checkVariables(bound)
	}
	if err != nil {
		return nil, err
	}
	analyzed, err := e.analyzer.Analyze(a.ctx, bound, nil, flags)
	if err != nil {
		return nil, err
	}
	schema := analyzed.Schema(a.ctx)
	result := &Result{Columns: boxing.Columns(schema), Tables: a.files, Plan: analyzed}
	result.Changes = !a.columnNames[tables.OpColumn] && slices.ContainsFunc(a.files, (*catalog.Table).HasChanges)
	for _, column := range schema {
		result.Origins = append(result.Origins, Origin{column.DatabaseSource, column.Source})
	}
	if a.mode == describeOnly {
		return result, nil
	}
	pushFilters(a.ctx, analyzed)
	if a.planned, err = e.planner.Plan(a.ctx, analyzed); err != nil {
		return nil, err
	}
	if a.hooks.Carry != nil && !varies {
		if carrying, ok := vector.RowByRow(a.ctx, a.planned, a.hooks.Carry...); ok {
			a.planned, result.RowByRow = carrying, true
		}
	}
	if result.planned = a.planned; a.mode == planOnly {
		return result, nil
	}
	a.hoards.Store(hoards(a.ctx, a.planned))
	return result, a.open(result)
}

// checkVariables fails where go-mysql-server has taken an unknown column, such as port, for the system variable of that name.
func (a *attempt) checkVariables(bound sql.Node) (err error) {
	eachNode(a.ctx, bound, func(node sql.Node) {
		eachExpression(a.ctx, node, func(e sql.Expression) {
			if variable, ok := e.(*expression.SystemVar); ok && variable.SpecifiedScope == "" {
				if name := strings.ToLower(variable.Name); a.columnNames[name] && !a.columnNames["@@"+name] {
					err = sql.ErrColumnNotFound.New(variable.Name)
				}
			}
		})
	})
	return err
}

func (a *attempt) open(result *Result) (err error) {
	builder := a.session.engine.analyzer.ExecBuilder
	if err := a.awaitPlace(); err != nil {
		return err
	}
	if a.mode != verifyLate {
		if err := a.verify(); err != nil {
			return err
		}
	}
	if a.mode == forEffect {
		*result = Result{}
		rows, err := builder.Build(a.ctx, a.planned, nil)
		if err == nil {
			_, err = sql.RowIterToRows(a.ctx, rows)
		}
		return err
	}
	if result.Columns, result.Rows, err = vector.Open(a.ctx, builder, a.planned); err != nil || a.mode == verifyFirst {
		return err
	}
	held, err := holdBack(a.ctx, result.Rows)
	if err == nil && (!held.whole || !hasLimit(a.ctx, result.Plan)) { // EXISTS stops early too, but must not rely on a guess
		err = a.verify()
	}
	if err == nil && len(vector.Scans(a.ctx, a.planned)) == 0 {
		err = a.settleProbe(hasLimit(a.ctx, result.Plan))
	}
	if result.Rows = held; err != nil {
		_ = held.Close() // the first failure is the one to report
	}
	return err
}

// settleProbe settles the types of a query that reads nothing, such as WHERE 1=0.
// Spark and other loaders take their schema from one, and round later values to fit it.
// One with a LIMIT wants a quick answer, and gets a sample of every file.
func (a *attempt) settleProbe(isLimited bool) (err error) {
	settle := (*catalog.Table).Analyze
	if isLimited {
		settle = (*catalog.Table).Describe
	}
	for _, t := range a.files {
		before := t.Columns()
		if failure := settle(t, a.ctx); failure != nil {
			return failure
		}
		if !slices.Equal(before, t.Columns()) {
			err = errStale
		}
	}
	return err
}

func hasLimit(ctx *sql.Context, root sql.Node) (found bool) {
	eachNode(ctx, root, func(node sql.Node) {
		_, isLimit := node.(*plan.Limit)
		found = found || isLimit
	})
	return found
}

// verify checks the types of every scan of the plan, and returns errStale if any was wrong.
func (a *attempt) verify() (err error) {
	for _, scan := range vector.Scans(a.ctx, a.planned) {
		if t, ok := scan.Table.(*table); ok && t.files != nil {
			changed, failure := t.files.Verify(a.ctx, scan.Scan)
			if failure != nil {
				return failure
			}
			if changed {
				err = errStale
			}
		}
	}
	return err
}

// learn looks for a wrong guess behind a failure. It returns nil if another plan may do better.
func (a *attempt) learn(failure error) error {
	var bad *catalog.BadRow
	var mismatch *mysql.SQLError
	var lesson error
	switch {
	case errors.Is(failure, errStale):
		return nil
	case errors.As(failure, &bad):
	case errors.Is(failure, tables.ErrGuess) && a.planned != nil:
		if err := a.verify(); !errors.Is(err, errStale) {
			return err
		}
		return nil
	case a.planned != nil:
		lesson = a.verify()
	case isUnknownColumn(failure), isMiscount(failure):
		lesson = a.refine(func(t *catalog.Table) (bool, error) { return t.Discover(a.ctx) })
	case errors.As(failure, &mismatch) && a.mode != describeOnly:
		lesson = a.refine(func(t *catalog.Table) (bool, error) { return t.Verify(a.ctx, a.namedIn(t)) })
	}
	if errors.Is(lesson, errStale) {
		return nil
	}
	return failure
}

// refine applies step to each table of files, and returns errStale if it changed any.
func (a *attempt) refine(step func(*catalog.Table) (changed bool, err error)) (lesson error) {
	for _, t := range a.files {
		if changed, err := step(t); changed && err == nil {
			lesson = errStale
		}
	}
	return lesson
}

// namedIn is a scan of the columns of a table that the statement names.
func (a *attempt) namedIn(t *catalog.Table) (scan catalog.Scan) {
	for _, column := range t.Columns() {
		if a.columnNames[strings.ToLower(column.Name)] {
			scan.Columns = append(scan.Columns, column.Column)
		}
	}
	return scan
}
