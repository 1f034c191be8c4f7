// Package temporal takes the orders of jobs and copies to workers, through a
// Temporal server. Each order is a workflow of one activity, so no history
// grows with the job. It may import migrate and below.
package temporal

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/contrib/envconfig"
	"go.temporal.io/sdk/converter"
	"go.temporal.io/sdk/log"
	sdk "go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"ccvfs/backends"
	"ccvfs/engine"
	"ccvfs/migrate"
	"ccvfs/migrate/filecopy"
)

const (
	workflowName = "ccvfs.Share"
	loadName     = "ccvfs.Load"
	copyName     = "ccvfs.Copy"

	// A worker that has been silent for so long loses its share to another.
	silence      = 10 * time.Second
	pulse        = time.Second
	mostAttempts = 10
)

// Config says where jobs and their workers meet.
type Config struct {
	Address, Namespace, Queue string
}

// Client is a connection to the server.
type Client struct {
	Config
	server client.Client
}

// Dial connects. TLS and credentials come from the variables and profiles that all of Temporal's clients read.
func Dial(ctx context.Context, config Config) (*Client, error) {
	options, err := envconfig.LoadDefaultClientOptions()
	if err != nil {
		return nil, fmt.Errorf("the settings for Temporal: %w", err)
	}
	options.HostPort, options.Namespace = config.Address, cmp.Or(config.Namespace, options.Namespace)
	// Failures reach the user as errors, so the SDK need not log them too.
	options.Logger = log.NewStructuredLogger(slog.New(slog.DiscardHandler))
	server, err := client.DialContext(ctx, options)
	if err != nil {
		return nil, fmt.Errorf("the Temporal server at %s: %w", config.Address, err)
	}
	return &Client{config, server}, nil
}

// Close ends the connection.
func (c *Client) Close() { c.server.Close() }

// HasWorkers reports whether any worker has asked for orders lately.
func (c *Client) HasWorkers(ctx context.Context) (bool, error) {
	queue, err := c.server.DescribeTaskQueue(ctx, c.Queue, enums.TASK_QUEUE_TYPE_ACTIVITY)
	return len(queue.GetPollers()) > 0, err
}

// Load is a migrate.Send.
func (c *Client) Load(ctx context.Context, order migrate.Order, progress func(rows int64)) (warnings []string, err error) {
	id := "ccvfs-" + order.Job + "-" + order.Share
	if progress != nil {
		defer eachPulse(ctx, func(ctx context.Context) { progress(c.rowsRead(ctx, id)) })()
	}
	return send[[]string](ctx, c, id, loadName, order)
}

// rowsRead is what the latest heartbeat for an order said, or 0.
func (c *Client) rowsRead(ctx context.Context, id string) (rows int64) {
	state, err := c.server.DescribeWorkflow(ctx, id, "")
	if err != nil {
		return 0 // the order's own result tells of failures
	}
	for _, running := range state.RawResponse.GetPendingActivities() {
		_ = converter.GetDefaultDataConverter().FromPayloads(running.GetHeartbeatDetails(), &rows)
	}
	return rows
}

// eachPulse calls beat in the background until stop has returned.
func eachPulse(ctx context.Context, beat func(context.Context)) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var beating sync.WaitGroup
	beating.Go(func() {
		for ticks := time.Tick(pulse); ; {
			select {
			case <-ticks:
				beat(ctx)
			case <-ctx.Done():
				return
			}
		}
	})
	return func() {
		cancel()
		beating.Wait()
	}
}

// Copy is a filecopy.Send.
func (c *Client) Copy(ctx context.Context, order filecopy.Order) (copies []backends.Entry, err error) {
	return send[[]backends.Entry](ctx, c, "ccvfs-cp-"+rand.Text(), copyName, order)
}

// send waits for an order's result, and withdraws the order if ctx ends first.
func send[Result, Order any](ctx context.Context, c *Client, id, kind string, order Order) (result Result, err error) {
	run, err := c.server.ExecuteWorkflow(ctx, client.StartWorkflowOptions{
		ID: id, TaskQueue: c.Queue,
		WorkflowIDConflictPolicy: enums.WORKFLOW_ID_CONFLICT_POLICY_TERMINATE_EXISTING, // that of a job that was killed
	}, workflowName, kind, order)
	if err == nil {
		err = run.Get(ctx, &result)
	}
	if cause := context.Cause(ctx); err != nil && cause != nil {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), silence)
		defer cancel()
		_ = c.server.TerminateWorkflow(ctx, id, "", "the job has stopped") // an order that stays is harmless
		return result, cause
	}
	if failure, ok := errors.AsType[*sdk.ApplicationError](err); ok {
		err = errors.New(failure.Message())
	}
	return result, err
}

// share is the workflow.
func share(ctx workflow.Context, kind string, order json.RawMessage) (result json.RawMessage, err error) {
	ctx = workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		StartToCloseTimeout: 30 * 24 * time.Hour, // one is required, but only silence counts
		HeartbeatTimeout:    silence,
		RetryPolicy:         &sdk.RetryPolicy{MaximumAttempts: mostAttempts},
	})
	err = workflow.ExecuteActivity(ctx, kind, order).Get(ctx, &result)
	return result, err
}

// Work takes orders until ctx ends, one at a time, since each uses all cores.
func (c *Client) Work(ctx context.Context, load migrate.Send, copyFiles filecopy.Send) error {
	failed := make(chan error, 1)
	w := worker.New(c.server, c.Queue, worker.Options{
		MaxConcurrentActivityExecutionSize: 1,
		MaxHeartbeatThrottleInterval:       pulse,
		WorkerStopTimeout:                  pulse,
		DisableEagerActivities:             true,
		OnFatalError:                       func(err error) { failed <- err },
	})
	w.RegisterWorkflowWithOptions(share, workflow.RegisterOptions{Name: workflowName})
	w.RegisterActivityWithOptions(asActivity(load), activity.RegisterOptions{Name: loadName})
	w.RegisterActivityWithOptions(asActivity(func(ctx context.Context, order filecopy.Order, _ func(int64)) ([]backends.Entry, error) {
		return copyFiles(ctx, order)
	}), activity.RegisterOptions{Name: copyName})
	if err := w.Start(); err != nil {
		return err
	}
	defer w.Stop()
	select {
	case <-ctx.Done():
		return nil
	case err := <-failed:
		return err
	}
}

// asActivity shows that the worker is alive and how far it has come, and says which failures are worth another attempt.
func asActivity[Order, Result any](work func(context.Context, Order, func(rows int64)) (Result, error)) func(context.Context, Order) (Result, error) {
	return func(ctx context.Context, order Order) (Result, error) {
		var rows atomic.Int64
		defer eachPulse(ctx, func(ctx context.Context) { activity.RecordHeartbeat(ctx, rows.Load()) })()
		result, err := work(ctx, order, rows.Store)
		if err != nil {
			host, _ := os.Hostname()
			err = sdk.NewApplicationErrorWithOptions(fmt.Sprintf("on the worker at %s: %s", host, engine.SQLError(err).Message), "",
				sdk.ApplicationErrorOptions{NonRetryable: ctx.Err() == nil && !migrate.Retryable(err)})
		}
		return result, err
	}
}
