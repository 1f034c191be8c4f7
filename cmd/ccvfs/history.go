package main

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// history is the shell's earlier lines, oldest first, kept between runs in a private file.
// A shell works without it, so failures to read or write it are ignored.
type history struct {
	file  string
	lines []string
}

func openHistory(file string) *history {
	text, _ := os.ReadFile(file)
	return &history{file, strings.FieldsFunc(string(text), func(letter rune) bool { return letter == '\n' })}
}

func (h *history) Len() int { return len(h.lines) }

func (h *history) At(age int) string { return h.lines[len(h.lines)-1-age] }

func (h *history) Add(line string) {
	const most = 1000
	if strings.TrimSpace(line) == "" {
		return
	}
	h.lines = append(h.lines[max(len(h.lines)+1-most, 0):], line)
	mayHoldSecret := regexp.MustCompile(`(?i)password|secret|jaas|://\S*@`).MatchString
	_ = os.MkdirAll(filepath.Dir(h.file), 0o700)
	_ = os.WriteFile(h.file, []byte(strings.Join(slices.DeleteFunc(slices.Clone(h.lines), mayHoldSecret), "\n")), 0o600)
}
