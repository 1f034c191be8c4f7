package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/term"

	"ccvfs/engine"
	"ccvfs/engine/syntax"
)

// shell reads statements from the terminal until Ctrl-D or exit. A failure, or Ctrl-C, ends only its statement.
func shell(ctx context.Context, session *engine.Session, format string) error {
	ctx = context.WithoutCancel(ctx)
	signal.Reset(syscall.SIGTERM)
	fmt.Fprintln(os.Stderr, "Statements end with ;  Try SHOW TABLES;  Tab completes a table's name, and Ctrl-D leaves.")
	editor := term.NewTerminal(keyboard{}, "")
	editor.History = openHistory(filepath.Join(stateDir(), "history"))
	editor.AutoCompleteCallback = func(line string, at int, key rune) (string, int, bool) {
		if key != '\t' {
			return "", 0, false
		}
		head := complete(line[:at], tableNames(ctx, session))
		return head + line[at:], len(head), true
	}
	for script := ""; ; {
		if editor.SetPrompt(session.Schema() + "> "); script != "" {
			editor.SetPrompt("... ")
		}
		line, err := readLine(editor)
		if errors.Is(err, io.EOF) || script == "" && slices.Contains([]string{"exit", "quit", `\q`}, strings.Trim(line, " ;")) {
			return nil
		}
		if err != nil {
			return err
		}
		if script = strings.TrimLeft(script+line+"\n", " \n"); !syntax.Ended(script) {
			continue
		}
		ctx, stop := signal.NotifyContext(ctx, os.Interrupt)
		if err := runScript(ctx, session, script, format); err != nil {
			fmt.Fprintln(os.Stderr, "error:", engine.SQLError(err).Message)
		}
		stop()
		script = ""
	}
}

func readLine(editor *term.Terminal) (string, error) {
	stdin := int(os.Stdin.Fd())
	cooked, err := term.MakeRaw(stdin)
	if err != nil {
		return "", err
	}
	if width, height, _ := term.GetSize(stdin); width > 0 {
		_ = editor.SetSize(width, height) // a failure to draw shows in ReadLine too
	}
	line, err := editor.ReadLine()
	return line, errors.Join(err, term.Restore(stdin, cooked))
}

// keyboard is the terminal, with Ctrl-C clearing the line where the editor would end.
type keyboard struct{}

func (keyboard) Write(data []byte) (int, error) { return os.Stderr.Write(data) }

func (keyboard) Read(data []byte) (int, error) {
	n, err := os.Stdin.Read(data)
	return copy(data, bytes.ReplaceAll(data[:n], []byte("\x03"), []byte("\x15"))), err
}

// tableNames lists the current schema, or nothing if it cannot be read.
func tableNames(ctx context.Context, session *engine.Session) (names []string) {
	if schema, err := session.View().Schema(ctx, session.Schema()); err == nil {
		tables, _ := schema.Tables(ctx)
		for _, table := range tables {
			names = append(names, table.Name)
		}
	}
	return names
}

// complete extends the last word of a line as far as the names that start with it agree.
func complete(line string, names []string) string {
	word := line[strings.LastIndexAny(line, " ,.(`")+1:]
	names = slices.DeleteFunc(names, func(name string) bool { return !strings.HasPrefix(name, word) })
	if len(names) == 0 {
		return line
	}
	common, last := []rune(slices.Min(names)), slices.Max(names)
	for !strings.HasPrefix(last, string(common)) {
		common = common[:len(common)-1]
	}
	return line + string(common)[len(word):]
}
