package main

import (
	"bytes"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"ccvfs/accounts"
	"ccvfs/tables"
)

func newSchemaCommand(o *options) *cobra.Command {
	return &cobra.Command{
		Use:   "schema [SOURCE...]",
		Short: "Print the tables and their types as dbsJson",
		Long:  "Read every file in full and print what was found, ready to edit and to give back with --dbs-json.",
		Example: `  ccvfs schema ./data > dbs.json
  ccvfs query ./data --dbs-json dbs.json -e "DESCRIBE orders"`,
		RunE: func(command *cobra.Command, sources []string) error {
			if err := o.needSource(sources); err != nil {
				return err
			}
			ctx := tables.WithWarnings(command.Context(), printWarning)
			a, err := o.open(ctx, sources)
			if err != nil {
				return err
			}
			defer a.Close()
			text, err := a.Catalog.View(accounts.Everything).DbsJSON(ctx)
			if err == nil {
				_, err = fmt.Printf("%s\n", bytes.TrimSpace(text))
			}
			return err
		},
	}
}

func printWarning(message string) { fmt.Fprintln(os.Stderr, "warning:", message) }
