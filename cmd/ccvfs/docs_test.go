package main

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const repository = "../.."

var (
	// shellBlock matches an example, and its output if a plain block follows at once.
	shellBlock = regexp.MustCompile("(?ms)^```sh\n(.*?)^```\n(?:```\n(.*?)^```)?")
	shellQuote = regexp.MustCompile(`'[^']*'|"[^"]*"`)
	// shellWord leaves out comments, redirections and pipes, so a command ends before them.
	shellWord    = regexp.MustCompile(`(?:[^\s'"#<>|&;\\]|` + shellQuote.String() + `)+`)
	shellCommand = regexp.MustCompile(`(?m)^(?:\w+=\S* )*ccvfs((?:(?: |\\\n)+` + shellWord.String() + `)+)`)
)

// TestExamples checks every ccvfs command in the manual against the real
// commands and flags. It also runs the queries of the demo folder.
func TestExamples(t *testing.T) {
	readmes, _ := filepath.Glob(filepath.Join(repository, "README*.md"))
	pages, _ := filepath.Glob(filepath.Join(repository, "docs", "*.md"))
	checked := 0
	for _, page := range slices.Concat(readmes, pages) {
		text, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		for _, block := range shellBlock.FindAllStringSubmatch(string(text), -1) {
			var printed string
			for _, line := range shellCommand.FindAllStringSubmatch(block[1], -1) {
				args := shellWords(line[1])
				if checked++; strings.Contains(line[1], " [-") { // a synopsis
					continue
				}
				if err := checkCommandLine(args); err != nil {
					t.Errorf("%s: %s: %v", page, line[0], err)
				} else if len(args) > 2 && args[0] == "query" && strings.HasPrefix(args[1], "testdata/demo") {
					command := ccvfs(t, args...)
					command.Dir = repository
					printed += output(t, command)
				}
			}
			if printed != "" && block[2] != "" && printed != block[2] {
				t.Errorf("%s: %sprints\n%sand not\n%s", page, block[1], printed, block[2])
			}
		}
	}
	if checked == 0 {
		t.Error("no example was found")
	}
}

func shellWords(line string) (words []string) {
	for _, word := range shellWord.FindAllString(line, -1) {
		words = append(words, shellQuote.ReplaceAllStringFunc(word, func(quoted string) string { return quoted[1 : len(quoted)-1] }))
	}
	return words
}

func checkCommandLine(args []string) error {
	root := newRootCommand()
	root.InitDefaultVersionFlag()
	root.InitDefaultCompletionCmd()
	command, args, err := root.Find(args)
	if err != nil {
		return err
	}
	command.InitDefaultHelpFlag()
	if err := command.ParseFlags(args); err != nil {
		return err
	}
	if err := command.ValidateRequiredFlags(); err != nil {
		return err
	}
	return command.ValidateArgs(command.Flags().Args())
}
