package main

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"ccvfs/backends"
	"ccvfs/backends/stores"
	"ccvfs/migrate"
	"ccvfs/migrate/datax"
	"ccvfs/migrate/filecopy"
	"ccvfs/migrate/temporal"
)

// temporalFlags say where jobs and workers meet.
type temporalFlags struct{ temporal.Config }

func (f *temporalFlags) declare(command *cobra.Command, purpose string) {
	flags := command.Flags()
	flags.StringVar(&f.Address, "temporal", "", purpose+", through the Temporal server at `HOST:PORT`")
	flags.StringVar(&f.Namespace, "temporal-namespace", "", "Temporal's `NAMESPACE` (default TEMPORAL_NAMESPACE, or default)")
	flags.StringVar(&f.Queue, "temporal-queue", "ccvfs", "Temporal's task `QUEUE`, whose workers must all have the job's sources and targets")
}

// dial connects a job to its workers.
func (f *temporalFlags) dial(ctx context.Context) (*temporal.Client, error) {
	client, err := temporal.Dial(ctx, f.Config)
	if err != nil {
		return nil, err
	}
	if found, err := client.HasWorkers(ctx); err != nil {
		client.Close()
		return nil, err
	} else if !found {
		printWarning(fmt.Sprintf("the queue %s has no worker yet, so the job will wait for `ccvfs worker --temporal %s`", f.Queue, f.Address))
	}
	return client, nil
}

func newWorkerCommand(shared *options) *cobra.Command {
	o := &runOptions{options: shared}
	var job string
	command := &cobra.Command{
		Use:   "worker [SOURCE...] --temporal HOST:PORT",
		Short: "Take shares of jobs and copies from a Temporal server",
		Long: `Work on what 'ccvfs run --temporal' and 'ccvfs cp --temporal' hand out, until stopped.

A worker reads only its own sources and writes only its own targets, with its
own credentials. Give it those of the jobs, under the same names.`,
		Example: `  ccvfs worker data=s3://bucket/in --target pg=postgres://etl@db/warehouse --temporal temporal:7233`,
		RunE:    func(command *cobra.Command, sources []string) error { return o.work(command.Context(), job, sources) },
	}
	o.temporal.declare(command, "take shares of jobs")
	_ = command.MarkFlagRequired("temporal") // fails only for a flag that is not declared
	command.Flags().StringVar(&job, "job", "", "a DataX job `FILE`, whose reader and writer become a source and a target")
	command.Flags().StringArrayVarP(&o.variables, "params", "p", nil, "values for ${name} in the DataX job, as `\"-Dname=value ...\"`")
	return command
}

func (o *runOptions) work(ctx context.Context, job string, sources []string) (err error) {
	var plan *datax.Plan
	if job == "" {
		if err := o.needSource(sources); err != nil {
			return err
		}
	} else if text, err := o.read(job); err != nil {
		return err
	} else if plan, err = o.translate(ctx, text); plan == nil {
		return err
	}
	host, err := o.host(ctx, sources, plan)
	if err != nil {
		return err
	}
	defer host.app.Close()
	client, err := temporal.Dial(ctx, o.temporal.Config)
	if err != nil {
		return err
	}
	defer client.Close()
	host.Say("taking shares from the queue %s at %s", client.Queue, client.Address)
	return client.Work(ctx, host.load, host.copyFiles)
}

func (h *jobHost) load(ctx context.Context, order migrate.Order, progress func(int64)) (warnings []string, err error) {
	defer h.announce(fmt.Sprintf("job %s, share %s", order.Job, order.Share))(&err)
	session, err := h.Session(ctx)
	if err != nil {
		return nil, err
	}
	defer session.Close()
	return h.app.Writer.Work(ctx, session, order, progress)
}

func (h *jobHost) copyFiles(ctx context.Context, order filecopy.Order) (copies []backends.Entry, err error) {
	defer h.announce(fmt.Sprintf("copy of %d files from %s", len(order.Files), order.From))(&err)
	var sources, targets []stores.Root
	for _, source := range h.app.Catalog.Sources() {
		sources = append(sources, source.Root)
		if slices.ContainsFunc(h.app.Targets, func(target location) bool { return strings.EqualFold(target.Name, source.Name) }) {
			targets = append(targets, source.Root)
		}
	}
	return filecopy.Work(ctx, order, sources, targets)
}

// announce logs the start of some work, and returns what logs its end.
func (h *jobHost) announce(work string) (end func(*error)) {
	h.Say("%s: started", work)
	return func(err *error) {
		if *err != nil {
			h.Say("%s: failed: %v", work, *err)
		} else {
			h.Say("%s: done", work)
		}
	}
}
