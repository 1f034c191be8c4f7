package main

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// TestMain makes the test binary act as ccvfs, and puts it on PATH under that name.
func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"ccvfs": main})
}

// TestScripts runs testdata/scripts. Besides testscript's commands, they have
//
//	status N ARGS...            runs ccvfs and checks its exit code
//	repeat FILE TEXT N [TEXT N...]   writes each Go-quoted TEXT N times
func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: "../../testdata/scripts",
		Setup: func(env *testscript.Env) error {
			env.Vars = append(env.Vars, privateHome(filepath.Join(env.WorkDir, ".home"))...)
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"status": checkStatus, "repeat": writeRepeated},
	})
}

func checkStatus(ts *testscript.TestScript, _ bool, args []string) {
	got := "0"
	if err := ts.Exec("ccvfs", args[1:]...); err != nil {
		got = err.Error()[len("exit status "):]
	}
	if got != args[0] {
		ts.Fatalf("exit code %s, want %s", got, args[0])
	}
}

func writeRepeated(ts *testscript.TestScript, _ bool, args []string) {
	var content []byte
	for i := 1; i+1 < len(args); i += 2 {
		text, err := strconv.Unquote(`"` + args[i] + `"`)
		ts.Check(err)
		count, err := strconv.Atoi(args[i+1])
		ts.Check(err)
		content = append(content, bytes.Repeat([]byte(text), count)...)
	}
	ts.Check(os.MkdirAll(filepath.Dir(ts.MkAbs(args[0])), 0o755))
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), content, 0o644))
}

func privateHome(dir string) []string {
	return []string{
		"XDG_CACHE_HOME=" + filepath.Join(dir, "cache"), "XDG_STATE_HOME=" + filepath.Join(dir, "state"), "AWS_EC2_METADATA_DISABLED=true",
	}
}

// ccvfs prepares a run of the program with a cache and a state folder of its own. It is killed when the test ends.
func ccvfs(t testing.TB, args ...string) *exec.Cmd {
	t.Helper()
	command := exec.CommandContext(t.Context(), "ccvfs", args...)
	command.Env = append(os.Environ(), privateHome(t.TempDir())...)
	return command
}

// output runs a command that must succeed, and returns what it printed on standard output.
func output(t testing.TB, command *exec.Cmd) string {
	t.Helper()
	var stderr bytes.Buffer
	command.Stderr = &stderr
	stdout, err := command.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", command, err, stdout, &stderr)
	}
	return string(stdout)
}

// query runs SQL that must succeed, and returns its rows as JSON lines unless args give another format.
func query(t testing.TB, sql string, args ...string) string {
	t.Helper()
	return output(t, ccvfs(t, append([]string{"query", "--format", "jsonl", "-e", sql}, args...)...))
}

// folder writes files, given by their relative paths, into a new folder named data.
func folder(t testing.TB, files map[string]string) string {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "data")
	if err := os.Mkdir(dir, 0o755); err != nil {
		t.Fatal(err)
	}
	for name, content := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}
