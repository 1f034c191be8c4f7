package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"
	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"
	"golang.org/x/term"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"ccvfs/catalog"
	"ccvfs/engine"
	"ccvfs/engine/syntax"
	"ccvfs/migrate"
	"ccvfs/migrate/datax"
)

type runOptions struct {
	*options
	variables              []string
	restart, force, dryRun bool
	partRows               int
	temporal               temporalFlags
}

func newRunCommand(shared *options) *cobra.Command {
	o := &runOptions{options: shared}
	command := &cobra.Command{
		Use:   "run JOB [SOURCE...]",
		Short: "Run an SQL script or a DataX job, exactly once",
		Long: `Run a .sql script or a DataX .json job. A job that was interrupted resumes where
it stopped, and one that has already loaded its input does nothing.`,
		Example: `  ccvfs run load.sql ./data --target pg=postgres://etl@db/warehouse
  ccvfs run job.json -p "-Dday=2025-01-31"`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error { return o.run(command.Context(), args[0], args[1:]) },
	}
	flags := command.Flags()
	flags.StringArrayVarP(&o.variables, "params", "p", nil, "values for ${name} in the job, as `\"-Dname=value ...\"`")
	flags.BoolVar(&o.restart, "restart", false, "begin a new run, though the last is unfinished or loaded the same input")
	flags.BoolVar(&o.force, "force", false, "load even on top of rows that an earlier run left")
	flags.BoolVar(&o.dryRun, "dry-run", false, "read and check the whole input, and change nothing")
	flags.IntVar(&o.partRows, "part-rows", 0, "commit at most `N` rows at a time (default up to 16 MiB of them)")
	o.temporal.declare(command, "have workers load the rows")
	return command
}

func (o *runOptions) run(ctx context.Context, file string, sources []string) error {
	text, err := o.read(file)
	if err != nil {
		return err
	}
	job := migrate.Job{Steps: migrate.Script(text)}
	var plan *datax.Plan
	if isDataX(file, text) {
		if len(sources) > 0 {
			return usagef("a DataX job names its own input, so it takes no SOURCE")
		}
		if plan, err = o.translate(ctx, text); plan == nil {
			return err
		}
		job = plan.Job
	} else if err := syntax.CheckLineEnds(text); err != nil {
		return err
	} else if len(job.Steps) == 0 {
		return fmt.Errorf("%s has no statement", file)
	}
	host, err := o.host(ctx, sources, plan)
	if err != nil {
		return err
	}
	defer host.app.Close()
	job.Name, job.Restart, job.Force, job.DryRun = file, o.restart, o.force, o.dryRun || job.DryRun
	if o.partRows > 0 {
		job.Pace.PartRows = o.partRows
	}
	if o.temporal.Address != "" {
		client, err := o.temporal.dial(ctx)
		if err != nil {
			return err
		}
		defer client.Close()
		job.Send = client.Load
	}
	record, err := host.app.Writer.Run(ctx, &job, host)
	if summarize(record, err); plan != nil {
		return plan.Explain(err)
	}
	return err
}

// host opens the sources and targets, with those of a DataX job if there is a plan.
func (o *runOptions) host(ctx context.Context, sources []string, plan *datax.Plan) (host *jobHost, err error) {
	host = new(jobHost)
	host.app, err = o.open(ctx, sources, func(b *blueprint) {
		if host.blueprint = b; plan != nil {
			b.catalog.Sources, b.jobTargets = append(b.catalog.Sources, plan.Source), append(b.jobTargets, plan.Target)
		}
	})
	return host, err
}

func (o *runOptions) read(file string) (string, error) {
	variables := migrate.Variables{}
	for _, words := range o.variables {
		if err := variables.Add(words); err != nil {
			return "", usageError{err}
		}
	}
	content, err := os.ReadFile(file)
	if err == nil {
		content, _, err = transform.Bytes(unicode.BOMOverride(encoding.UTF8Validator), content)
	}
	if err != nil {
		return "", fmt.Errorf("reading the job: %w", err)
	}
	expand := variables.ExpandSQL
	if isDataX(file, string(content)) {
		expand = variables.Expand
	}
	text, unset := expand(string(content))
	for _, use := range unset {
		printWarning(use + " has no value, so it stays as it is; give it with -p")
	}
	return text, nil
}

func isDataX(file, text string) bool {
	return strings.EqualFold(filepath.Ext(file), ".json") || strings.HasPrefix(strings.TrimSpace(text), "{")
}

// translate returns no plan if there is nothing to run.
func (o *runOptions) translate(ctx context.Context, text string) (*datax.Plan, error) {
	base, err := o.settings()
	if err != nil {
		return nil, err
	}
	plan, err := datax.Translate(text, base, os.Stdout)
	if err != nil {
		return nil, err
	}
	for _, note := range plan.Notes {
		printWarning(note)
	}
	if found, err := plan.FindInput(ctx); err != nil {
		return nil, err
	} else if !found {
		printWarning("no object matches, so nothing was done")
		return nil, nil
	}
	return plan, nil
}

func summarize(r migrate.Record, failure error) {
	counts, took := r.Counts, time.Since(r.Started)
	switch {
	case r.Status == migrate.AlreadyLoaded:
		fmt.Fprintf(os.Stderr, "job %s has already loaded this input; --restart runs it again\n", r.Job)
	case failure != nil && counts.Written > 0 && r.Status != migrate.Checked:
		fmt.Fprintf(os.Stderr, "job %s stopped with %d rows written; running it again resumes it\n", r.Job, counts.Written)
	case failure == nil && len(r.Targets) > 0:
		written := "written"
		if r.Status == migrate.Checked {
			written = "would be written"
		}
		fmt.Fprintf(os.Stderr, "job %s %s in %s (%s rows/s): %d read, %d %s, %d filtered out, %d rejected\n", r.Job, r.Status, took.Round(time.Millisecond),
			humanize.Comma(int64(float64(counts.Read)/took.Seconds())), counts.Read, counts.Written, written, counts.Filtered, counts.Rejected)
		if counts.Rejected > 0 && r.Status == migrate.Finished {
			fmt.Fprintf(os.Stderr, "list them with: ccvfs query -e \"SELECT * FROM %s.rejects WHERE job = '%s'\"\n", catalog.Name, r.Job)
		}
	}
}

// jobHost runs a job on the terminal.
type jobHost struct {
	app       *app
	blueprint *blueprint
}

// Session makes a new engine too, because views belong to the engine.
func (h *jobHost) Session(ctx context.Context) (_ *engine.Session, err error) {
	a := h.app
	if a.Engine, err = engine.New(h.blueprint.engine); err == nil {
		err = a.Engine.Init(ctx, a.firstSchema(), a.config.init)
	}
	if err != nil {
		return nil, err
	}
	return a.session(ctx)
}

func (*jobHost) Show(ctx context.Context, session *engine.Session, statement string) error {
	return runScript(ctx, session, statement, "table")
}

func (*jobHost) Say(format string, args ...any) {
	fmt.Fprintln(os.Stderr, printable(fmt.Sprintf(format, args...)))
}

func (*jobHost) Track(label string, rows int64) (advance func(int), end func()) {
	if rows == 0 || !term.IsTerminal(int(os.Stderr.Fd())) {
		return nil, func() {}
	}
	display := mpb.New(mpb.WithOutput(os.Stderr), mpb.WithWidth(30))
	bar := display.AddBar(0, mpb.BarRemoveOnComplete(), mpb.PrependDecorators(decor.Name(label+" ")), mpb.AppendDecorators(
		decor.CountersNoUnit("%d of about %d rows, "), decor.AverageSpeed(0, "%.0f rows/s, "), decor.AverageETA(decor.ET_STYLE_GO)))
	bar.SetTotal(rows, false) // an estimate, so reaching it does not end the bar
	return bar.IncrBy, func() {
		bar.Abort(true)
		display.Wait()
	}
}
