// Command ccvfs serves, queries, mounts and moves files as SQL tables. It holds
// flags, wiring and terminal output, and may import any package of this module.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/spf13/cobra"

	_ "ccvfs/cmd/ccvfs/early"
	"ccvfs/engine"
)

// version is set by the linker for a release.
var version string

func main() { os.Exit(execute()) }

func newRootCommand() *cobra.Command {
	o := new(options)
	root := &cobra.Command{
		Use:   "ccvfs",
		Short: "Files as SQL tables",
		Long: `ccvfs turns folders of files into SQL tables, for the terminal and for any MySQL client.

A SOURCE is [NAME=]PATH or [NAME=]URL: a folder or a single file. Each folder is
a schema and each file a table, so data/orders.csv is data.orders_csv.`,
		Example: `  ccvfs query ./data -e "SELECT region, SUM(amount) FROM orders GROUP BY region"
  ccvfs serve ./data archive=s3://bucket/2024`,
		Version:       buildVersion(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	o.declare(root)
	root.AddCommand(
		newServeCommand(o),
		newQueryCommand(o),
		newSchemaCommand(o),
		newPasswordCommand(),
		newRunCommand(o),
		newCopyCommand(o),
		newWorkerCommand(o),
		newMountCommand(o),
	)
	return root
}

// usageError is a fault in the command line, for which the exit code is 2.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

func execute() (exitCode int) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal ends the process at once

	root := newRootCommand()
	started := false // cobra's own errors all come before this
	root.PersistentPreRunE = func(command *cobra.Command, _ []string) error {
		err := errors.Join(command.ValidateRequiredFlags(), command.ValidateFlagGroups())
		started = err == nil
		return err
	}
	command, err := root.ExecuteContextC(ctx)
	if err == nil {
		return 0
	}
	fmt.Fprintln(os.Stderr, "ccvfs:", engine.SQLError(err).Message)
	if !started || errors.As(err, new(usageError)) {
		fmt.Fprintf(os.Stderr, "See '%s --help'.\n", command.CommandPath())
		return 2
	}
	return 1
}

func buildVersion() string {
	if version != "" {
		return version
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "dev"
}
