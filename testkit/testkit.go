// Package testkit finds the outside programs and servers that tests need, and
// skips a test visibly where one is missing. Only tests import it.
package testkit

import (
	"os"
	"os/exec"
	"strings"
	"testing"
)

// Program returns the path of a program on PATH. A name with a slash is taken
// below CCVFS_TOOLS, where .ci/install puts those that would hide another.
func Program(t testing.TB, name string) string {
	t.Helper()
	if strings.Contains(name, "/") {
		name = Env(t, "CCVFS_TOOLS") + "/" + name
	}
	path, err := exec.LookPath(name)
	if err != nil {
		t.Skipf("needs %s: see .ci/install", name)
	}
	return path
}

// Env returns a variable that .ci/with-servers sets.
func Env(t testing.TB, name string) string {
	t.Helper()
	value := os.Getenv(name)
	if value == "" {
		t.Skipf("needs %s: see .ci/with-servers", name)
	}
	return value
}

// Python returns the path of a Python that has the given modules.
func Python(t testing.TB, modules ...string) string {
	t.Helper()
	python := Program(t, "python3")
	const probe = "import importlib.util, sys; sys.exit(not all(map(importlib.util.find_spec, sys.argv[1:])))"
	if exec.CommandContext(t.Context(), python, append([]string{"-c", probe}, modules...)...).Run() != nil {
		t.Skipf("needs Python with %s: see .ci/install", strings.Join(modules, ", "))
	}
	return python
}
