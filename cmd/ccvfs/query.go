package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"ccvfs/engine"
	"ccvfs/engine/syntax"
)

func newQueryCommand(o *options) *cobra.Command {
	var scripts []string
	var format string
	command := &cobra.Command{
		Use:   "query [SOURCE...]",
		Short: "Run SQL on files, with no server",
		Long: `Run the statements given with -e, or those on standard input. The first source is
the current schema. The first statement that fails ends the run.
On a terminal and without -e, this is a shell.`,
		Example: "  ccvfs query ./data -e 'SHOW TABLES'\n" +
			"  ccvfs query ./data -e 'SELECT * FROM `logs/**/*.csv.gz` LIMIT 10' --format jsonl\n" +
			"  ccvfs query export.csv -o encoding=gbk -o errorLimit=10 < report.sql",
		RunE: func(command *cobra.Command, sources []string) error {
			if !slices.Contains(outputFormats, format) {
				return usagef("--format takes one of %s", strings.Join(outputFormats, ", "))
			}
			ctx := command.Context()
			interactive := len(scripts) == 0 && term.IsTerminal(int(os.Stdin.Fd()))
			a, err := o.open(ctx, sources, func(b *blueprint) {
				if interactive {
					o.withCache(b)
				}
			})
			if err != nil {
				return err
			}
			defer a.Close()
			session, err := a.session(ctx)
			if err != nil {
				return err
			}
			defer session.Close()
			if interactive {
				return shell(ctx, session, format)
			}
			if len(scripts) == 0 {
				text, err := io.ReadAll(os.Stdin)
				if err != nil {
					return err
				}
				scripts = []string{string(text)}
			}
			for _, script := range scripts {
				if err := runScript(ctx, session, script, format); err != nil {
					return err
				}
			}
			return nil
		},
	}
	command.Flags().StringArrayVarP(&scripts, "execute", "e", nil, "`SQL` to run; statements end with ;")
	command.Flags().StringVar(&format, "format", "table", "how to print results: "+strings.Join(outputFormats, ", "))
	return command
}

func runScript(ctx context.Context, session *engine.Session, script, format string) error {
	if err := syntax.CheckLineEnds(script); err != nil {
		return err
	}
	for _, text := range syntax.Split(script) {
		statement, err := session.Parse(text)
		if err != nil {
			return err
		}
		result, err := session.Exec(ctx, statement)
		if err == nil && result.Rows != nil {
			err = printResult(ctx, os.Stdout, result, format)
		}
		if !statement.ShowsWarnings() {
			for _, warning := range session.Warnings() {
				printWarning(warning)
			}
		}
		if err != nil {
			return err
		}
		if result.Affected > 0 {
			fmt.Fprintln(os.Stderr, "rows written:", result.Affected)
		}
	}
	return nil
}
