package main

import (
	"log/slog"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"ccvfs/vfs"
)

func newMountCommand(o *options) *cobra.Command {
	var at string
	command := &cobra.Command{
		Use:   "mount [SOURCE...] --at DIR",
		Short: "Show files and tables as a read-only folder",
		Long: `Mount the sources until interrupted.

  DIR/files/<source>/...              the files as stored
  DIR/tables/<schema>/<table>.csv     any table or view as UTF-8 CSV
  DIR/tables/<schema>/<table>.jsonl   the same as JSON lines
  DIR/tables/<schema>/<table>.sql     its CREATE TABLE`,
		Example: `  ccvfs mount ./data logs=s3://bucket/logs --at ~/mnt
  grep -c error ~/mnt/tables/logs/events_parquet.csv`,
		RunE: func(command *cobra.Command, sources []string) error {
			if err := o.needSource(sources); err != nil {
				return err
			}
			slog.SetDefault(slog.New(slog.NewTextHandler(os.Stderr, nil)))
			a, err := o.open(command.Context(), sources)
			if err != nil {
				return err
			}
			defer a.Close()
			mount, err := a.mount(at)
			if err != nil {
				return err
			}
			select {
			case <-command.Context().Done():
			case <-mount.Gone():
			}
			return mount.Close()
		},
	}
	command.Flags().StringVar(&at, "at", "", "empty `DIR` to mount at; it is made if missing")
	_ = command.MarkFlagRequired("at") // it has just been declared
	return command
}

func (a *app) mount(at string) (*vfs.Mount, error) {
	// The cache is on a disk, where the folder for temporary files is often in memory.
	scratch := os.TempDir()
	if cache, err := os.UserCacheDir(); err == nil {
		scratch = filepath.Join(cache, "ccvfs", "mount")
	}
	mount, err := vfs.Start(vfs.Config{At: at, Catalog: a.Catalog, Engine: a.Engine, Scratch: scratch})
	if err == nil {
		slog.Info("mounted", "at", at)
	}
	return mount, err
}
