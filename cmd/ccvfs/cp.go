package main

import (
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"
	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"
	"golang.org/x/term"

	"ccvfs/migrate/filecopy"
)

func newCopyCommand(o *options) *cobra.Command {
	var job filecopy.Job
	var temporal temporalFlags
	command := &cobra.Command{
		Use:   "cp FROM TO",
		Short: "Copy whole files, from any store to any store",
		Long: `Copy a file, the contents of a folder, or the files that match a glob.

Each file appears whole or not at all. Files that are already there with the
same content are skipped, so a copy that was interrupted can simply be run again.
Other content under the same name is an error, unless -o writeMode= is overwrite
or append.`,
		Example: `  ccvfs cp ./exports s3://bucket/2025/
  ccvfs cp 'sftp://etl@host/out/**/*.csv.gz' ./inbox -o writeMode=overwrite`,
		Args: cobra.ExactArgs(2),
		RunE: func(command *cobra.Command, args []string) (err error) {
			job.From, job.To = args[0], args[1]
			if job.Settings, err = o.settings(); err != nil {
				return err
			}
			if cache, err := os.UserCacheDir(); err == nil && !o.noCache {
				job.Memos = filepath.Join(cache, "ccvfs", "cp")
			}
			if temporal.Address != "" {
				client, err := temporal.dial(command.Context())
				if err != nil {
					return err
				}
				defer client.Close()
				job.Send = client.Copy
			}
			endBar := func() {}
			if term.IsTerminal(int(os.Stderr.Fd())) {
				job.Start = func(bytes int64) (progress func(int)) {
					progress, endBar = showCopyBar(bytes)
					return progress
				}
			}
			started := time.Now()
			summary, err := filecopy.Run(command.Context(), job)
			if endBar(); err == nil || summary.Copied > 0 {
				fmt.Fprintf(os.Stderr, "%d copied (%s), %d already there, in %s\n",
					summary.Copied, humanize.IBytes(uint64(summary.Bytes)), summary.Skipped, time.Since(started).Round(time.Millisecond))
			}
			return err
		},
	}
	command.Flags().BoolVar(&job.Verify, "checksum", false, "read each copy back and compare its content, not only its size")
	temporal.declare(command, "have workers copy the files")
	return command
}

func showCopyBar(total int64) (progress func(bytes int), end func()) {
	display := mpb.New(mpb.WithOutput(os.Stderr), mpb.WithWidth(40))
	bar := display.AddBar(total, mpb.BarRemoveOnComplete(), mpb.AppendDecorators(
		decor.CountersKibiByte("% .1f of % .1f, "), decor.AverageSpeed(decor.SizeB1024(0), "% .1f, "), decor.AverageETA(decor.ET_STYLE_GO)))
	return bar.IncrBy, func() {
		bar.Abort(true)
		display.Wait()
	}
}
