package migrate

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"ccvfs/backends/database"
	"ccvfs/batch"
	"ccvfs/engine"
	"ccvfs/engine/syntax"
	"ccvfs/engine/write"
	"ccvfs/settings"
)

// Job is a series of steps that is run to its end once, however many attempts that takes.
type Job struct {
	// Name is for people. The job is known by its steps, its targets and Identity.
	Name     string
	Identity string
	Steps    []Step
	Pace     Pace
	// CheckFirst reads the whole input before anything is written, as a job that clears a table always does.
	CheckFirst bool

	// Restart begins a new run. Force lets it load on top of what other runs have loaded.
	Restart, Force bool
	DryRun         bool
	// Send, if set, has workers do the loading.
	Send Send
}

// Step is one statement.
type Step struct {
	SQL string
	// Target, if set, is the database that runs SQL, in its own dialect.
	Target string
	// Numerals are the positions of the query's text columns that must spell numbers.
	Numerals []int
	// Types, if set, are those of the columns of the files to write.
	Types []batch.Type
}

// Script makes the steps of an SQL script.
func Script(text string) (steps []Step) {
	for _, statement := range syntax.Split(text) {
		steps = append(steps, Step{SQL: statement})
	}
	return steps
}

// Host is what a job needs from the program that runs it.
type Host interface {
	// Session starts a session in which no statement of the job has run yet.
	Session(ctx context.Context) (*engine.Session, error)
	// Show runs a statement that writes nothing, and shows its result.
	Show(ctx context.Context, session *engine.Session, statement string) error
	// Track shows the progress of a pass over about so many rows.
	Track(label string, rows int64) (advance func(rows int), end func())
	// Say tells the user what the job does.
	Say(format string, args ...any)
}

// action is a step that changes a target.
type action struct {
	Step
	position int // among the steps
	target   *target
	// change is nil for a statement in the database's own dialect.
	change *change
	// late actions depend on what a target holds when their turn comes, so they cannot be planned ahead.
	late bool
	// clears says that running the action again does not add to what it loaded before.
	clears bool
}

func (a *action) shareName() string { return strconv.Itoa(a.position + 1) }

func (a *action) loads() bool { return a.change != nil && a.change.Loads() }

// survey goes through the steps without changing a target, and hands visit each action.
func (r *run) survey(ctx context.Context, visit func(*action) error) error {
	session, err := r.host.Session(ctx)
	if err != nil {
		return err
	}
	defer session.Close()
	readsTarget := func(tree ast.SQLNode) bool {
		return slices.ContainsFunc(write.Schemas(tree, session.Schema()), func(schema string) bool { return r.targets.find(schema) != nil })
	}
	unsure := false // whether a view or variable may come from a target
	return r.eachStep(func(position int, step Step) error {
		a := &action{Step: step, position: position}
		if step.Target != "" {
			a.target = r.targets.find(step.Target)
			return visit(a)
		}
		parsed, err := session.Parse(step.SQL)
		if err != nil {
			return err
		}
		statement, err := write.Read(parsed.AST, session.Schema())
		switch {
		case err != nil:
			return err
		case statement != nil && !session.DropsStream(parsed.AST):
			if a.late = unsure || statement.Query != nil && readsTarget(statement.Query); a.late {
				a.change, err = r.targets.aim(ctx, session, statement)
			} else {
				a.change, err = r.prepare(ctx, session, statement)
			}
			if err != nil {
				return err
			}
			a.target, a.change.step = a.change.target, step
			return visit(a)
		case !shapesSession(parsed.AST):
		case readsTarget(parsed.AST):
			unsure = true
		default:
			if _, err := session.Exec(ctx, parsed); !unsure {
				return err
			}
		}
		return nil
	})
}

// shapesSession reports whether a statement that changes no target can change what later ones mean.
func shapesSession(tree ast.Statement) bool {
	switch tree := tree.(type) {
	case ast.SelectStatement:
		return tree.GetInto() != nil
	case *ast.Show, *ast.Explain, *ast.Analyze, *ast.Execute, nil:
		return false
	}
	return true
}

// eachStep says in an error which statement of a script it comes from.
func (r *run) eachStep(visit func(position int, step Step) error) error {
	for position, step := range r.Steps {
		err := visit(position, step)
		switch {
		case err == nil:
		case step.Target != "":
			return fmt.Errorf("%s: %w", step.SQL, err)
		case r.Identity == "" && len(r.Steps) > 1:
			return fmt.Errorf("statement %d: %w", position+1, err)
		default:
			return err
		}
	}
	return nil
}

// plan finds the job's actions, and what it is known by.
func (r *run) plan(ctx context.Context) error {
	var inputs, addresses []string
	err := r.survey(ctx, func(a *action) error {
		if r.actions = append(r.actions, a); !slices.Contains(r.record.Targets, a.target.Name) {
			r.record.Targets, addresses = append(r.record.Targets, a.target.Name), append(addresses, a.target.address())
		}
		if a.loads() {
			inputs = append(inputs, fingerprint(a.change.files))
			a.clears = a.target.db == nil && a.change.settings.WriteMode == settings.Overwrite || slices.ContainsFunc(r.actions, a.isClearedBy)
		}
		return nil
	})
	if err == nil && slices.ContainsFunc(r.Steps, func(step Step) bool { return verb(step.SQL) == "execute" && step.Target == "" }) {
		err = errors.New("a job cannot EXECUTE a prepared statement")
	}
	var texts []string
	for _, step := range r.Steps {
		texts = append(texts, strings.ReplaceAll(strings.TrimSpace(step.SQL), "\r\n", "\n"))
	}
	r.record.Job, r.input = digest(r.Identity, texts, addresses), digest(inputs)
	return err
}

// isClearedBy reports whether an earlier action removes what a loads. SQL in
// the database's own dialect is taken to, unless its verb says otherwise.
func (a *action) isClearedBy(earlier *action) bool {
	if earlier.change == nil {
		return earlier.target == a.target && !slices.Contains([]string{"insert", "set", "create", "analyze", "grant", "comment"}, verb(earlier.SQL))
	}
	return earlier.change.Query == nil && a.sharesTable(earlier)
}

func (a *action) sharesTable(other *action) bool {
	return other.target == a.target && other.change != nil && strings.EqualFold(other.change.Table, a.change.Table)
}

func verb(statement string) string {
	for _, token := range syntax.Tokens(statement) {
		if token.Kind == syntax.Word {
			return strings.ToLower(token.Text)
		}
	}
	return ""
}

// check reads the input of every action that can be planned ahead.
func (r *run) check(ctx context.Context) (total Counts, err error) {
	err = r.survey(ctx, func(a *action) error {
		if !a.loads() || a.late {
			if r.DryRun {
				r.host.Say("would run: %s", a.SQL)
			}
			return nil
		}
		table, err := r.tableAhead(ctx, a)
		if err != nil {
			return err
		}
		c := a.change
		if !r.DryRun {
			c.tally.log = r.targets.history.rejectLog(r.record.Job, r.record.Run, a.shareName())
		}
		err = r.track(c, "checking", func() error { return c.check(ctx, table) })
		if total.add(c.tally.counts()); err == nil && r.DryRun {
			r.host.Say("would write %d rows to %s", c.tally.counts().Written, c.title())
		}
		return err
	})
	return total, err
}

// tableAhead describes the table that an action loads, unless it is no database's or may yet be made anew.
func (r *run) tableAhead(ctx context.Context, a *action) (table *database.Table, err error) {
	remade := slices.ContainsFunc(r.actions, func(earlier *action) bool {
		if earlier.position >= a.position || earlier.target != a.target {
			return false
		} else if earlier.change == nil {
			return slices.Contains([]string{"create", "drop", "alter"}, verb(earlier.SQL))
		}
		return a.sharesTable(earlier) && earlier.change.Action == write.Create
	})
	if c := a.change; remade || a.target.db == nil || c.Action == write.Create || c.changes {
		return nil, nil
	}
	err = r.connected(ctx, a.target, func(conn database.Conn) error {
		table, err = a.target.describe(ctx, conn, a.change.Table)
		return err
	})
	return table, err
}

func (r *run) track(c *change, label string, work func() error) error {
	advance, end := r.host.Track(label+" "+c.title(), c.tally.expected)
	defer end()
	c.tally.progress = advance
	return work()
}

// title names the table for people.
func (c *change) title() string {
	switch names := c.target.Names; {
	case c.target.Stream != nil:
		return "standard output"
	case names != nil:
		full, _ := c.target.store.Locate(names.path("", 0))
		return full
	}
	return c.String()
}
