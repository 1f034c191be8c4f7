package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"runtime/debug"
	"strconv"
	"syscall"
	"time"
)

// Contender is one way of doing a case's work.
type Contender struct {
	Name string
	// Before, if set, runs untimed ahead of each run.
	Before func() error
	Run    func() (Result, error)
	// Answer, if set, runs untimed after each run and takes the place of Result.Answer.
	Answer func() (string, error)
}

// Result is the outcome of one run.
type Result struct {
	// Answer is CSV, in an order that every contender keeps.
	Answer string
	// Took replaces the time of the whole run, for a peer that times its work without its start-up.
	Took time.Duration
	// Memory is the peak resident size in bytes, where known.
	Memory int64
}

var ownTiming = regexp.MustCompile(`(?m)^seconds=(\S+)$`)

// Command runs a program, whose output is the answer. A line "seconds=1.5" on its stderr becomes Result.Took.
func Command(name, program string, args ...string) Contender {
	return Contender{Name: name, Run: func() (Result, error) {
		// On Linux a child's peak memory starts from its parent's, so that is reset first.
		debug.FreeOSMemory()
		_ = os.WriteFile("/proc/self/clear_refs", []byte("5"), 0)
		var stdout, stderr bytes.Buffer
		command := exec.Command(program, args...)
		command.Stdout, command.Stderr = &stdout, &stderr
		started := time.Now()
		if err := command.Run(); err != nil {
			return Result{}, fmt.Errorf("%w: %.2000s", err, &stderr)
		}
		result := Result{Took: time.Since(started), Answer: stdout.String(), Memory: command.ProcessState.SysUsage().(*syscall.Rusage).Maxrss}
		if runtime.GOOS == "linux" {
			result.Memory <<= 10
		}
		if timing := ownTiming.FindSubmatch(stderr.Bytes()); timing != nil {
			seconds, err := strconv.ParseFloat(string(timing[1]), 64)
			result.Took = time.Duration(seconds * float64(time.Second))
			return result, err
		}
		return result, nil
	}}
}

// withoutMemory drops a figure that is not that of the work.
func withoutMemory(c Contender) Contender {
	return Contender{Name: c.Name, Run: func() (Result, error) {
		result, err := c.Run()
		result.Memory = 0
		return result, err
	}}
}

// Query runs the whole command `ccvfs query --no-cache`; args has the sources and any flags.
func (b *Bench) Query(sql string, args ...string) Contender {
	return Command("ccvfs", b.Binary, append([]string{"query", "--no-cache", "--format", "csv", "-e", sql}, args...)...)
}

// DuckDB runs the whole duckdb command.
func DuckDB(sql string) Contender {
	return Command("DuckDB", "duckdb", "-csv", "-nullvalue", "", "-c", sql)
}

// Python times work, which prints the answer, without the interpreter's start or the imports in setup.
func Python(name, setup, work string) Contender {
	return Command(name, "python3", "-c", fmt.Sprintf(
		"import sys, time\n%s\nstarted = time.perf_counter()\n%s\nprint(f'seconds={time.perf_counter() - started}', file=sys.stderr)", setup, work))
}
